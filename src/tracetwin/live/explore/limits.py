"""What the user allows the explorer."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import quoted
from tracetwin.values.text import decode_segment

_METHODS = ("*", "GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
_ORIGIN = re.compile(r"^https?://[^/]*", re.IGNORECASE)
_PARAMETER = re.compile(r"\{[^/{}]*\}|(?<=/):\w+")
# A query, a regular expression, or several patterns in one.
_NOT_A_GLOB = re.compile(r"\?.*=|^\^|\$$|[\\|{}#]|[,\s]\s*/|\s$")


@dataclass(frozen=True)
class Exclusion:
    """Where a spelling leaves doubt, it excludes more."""

    given: str
    method: str
    glob: str

    @classmethod
    def parse(cls, given: str) -> Self:
        method, _, path = " ".join(given.split()).partition(" ")
        if method.startswith("/") or not (path or method.upper() in _METHODS):
            method, path = "*", given.strip()
        glob = _PARAMETER.sub("*", _ORIGIN.sub("", path))
        if not given.strip() or method.upper() not in _METHODS or _NOT_A_GLOB.search(glob):
            raise TracetwinError(
                f"--exclude {quoted(given)} can match no call. It takes one glob over a path, "
                "with no query, and perhaps a method before it: '/admin/*' or 'DELETE /users/*'."
            )
        anchored = glob if glob.startswith(("/", "*")) else f"*/{glob}" if glob else "*"
        return cls(given, method.upper(), anchored.rstrip("/").lower())

    def covers(self, path: str) -> bool:
        spellings = {path.lower(), decode_segment(path).lower()}
        spellings |= {spelling.rstrip("/") for spelling in spellings}
        return any(fnmatchcase(spelling, self.glob) for spelling in spellings)


@dataclass(frozen=True)
class Limits:
    max_calls: int
    writes: bool = False
    excluded: tuple[Exclusion, ...] = ()
    reset: str | None = None  # a shell command that puts the seed back, so that anything may be written

    def excludes(self, method: str, path: str) -> bool:
        return any(rule.method in ("*", method) and rule.covers(path) for rule in self.excluded)
