"""Failures on demand, to test how a client copes with them."""

import hashlib
import math
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, get_args

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer, Call

Kind = Literal["rate-limit", "error", "delay", "lost-answer"]

NO_ANSWER = 0  # the status of an answer that never came

_MAX_SECONDS = 3600


@dataclass(frozen=True)
class Fault:
    """A failure that strikes some of an episode's calls.

    rate-limit    429 with `Retry-After: seconds`; the call is not applied
    error         `status`, a 5xx; the call is not applied
    delay         the usual answer, `seconds` later
    lost-answer   a write is applied, and no answer comes
    """

    kind: Kind
    on: str = "*"  # a glob over the tool's name, or over "METHOD /path"
    rate: float = 1.0  # the chance that it strikes a call that matches
    times: int | None = None  # how often it strikes at most
    seconds: float = 1.0
    status: int = 503

    def __post_init__(self) -> None:
        demands = {
            f"kind is one of {', '.join(get_args(Kind))}": self.kind in get_args(Kind),
            "on is a pattern such as 'post_*'": isinstance(self.on, str),
            "rate is between 0 and 1": _between(self.rate, 0, 1),
            "times is a count": self.times is None or (type(self.times) is int and self.times >= 0),
            f"seconds is between 0 and {_MAX_SECONDS}": _between(self.seconds, 0, _MAX_SECONDS),
            "status is between 500 and 599": type(self.status) is int and 500 <= self.status <= 599,
        }
        for demand, met in demands.items():
            if not met:
                raise TracetwinError(f"A fault's {demand}.")

    @property
    def stops_the_call(self) -> bool:
        return self.kind in ("rate-limit", "error")

    def strikes(self, call: Call, tool: str | None, writes: bool, draw: str) -> bool:
        """`draw` names the chance taken, so that the same name always has the same luck."""
        if self.kind == "lost-answer" and not writes:
            return False
        if not any(fnmatchcase(name, self.on) for name in (tool or "", f"{call.method} {call.path}")):
            return False
        return int.from_bytes(hashlib.sha256(draw.encode()).digest()[:6]) < self.rate * 2**48

    def answer(self) -> Answer:
        """What the caller gets instead of the twin's answer."""
        if self.kind == "lost-answer":
            return Answer(NO_ANSWER, source="fault")
        limited = self.kind == "rate-limit"
        status = 429 if limited else self.status
        problem = {"title": "Too many requests" if limited else "The server failed", "status": status}
        headers = {"retry-after": str(math.ceil(self.seconds))} if limited else {}
        return Answer(status, problem, "application/problem+json", headers, "fault")


def _between(value: object, lowest: float, highest: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and lowest <= value <= highest
