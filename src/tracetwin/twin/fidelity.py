"""How faithful a twin was on a fresh sample of live calls. The figure holds until the twin changes."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import msgspec

from tracetwin.core.errors import TwinFileError
from tracetwin.twin.folder import Folder
from tracetwin.values.files import write_atomically
from tracetwin.values.text import count

Outcome = Literal["faithful", "refused", "misleading"]

OUTCOMES: tuple[Outcome, ...] = ("faithful", "refused", "misleading")
NEVER_MEASURED = "Not measured against the application since it last changed. `tracetwin measure` does that."

_Z_95 = 1.96


@dataclass(frozen=True)
class Tally:
    faithful: int = 0
    refused: int = 0  # and what differs only because the twin refused a write before
    misleading: int = 0

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> Self:
        return cls(*map(list(outcomes).count, OUTCOMES))

    @property
    def calls(self) -> int:
        return self.faithful + self.refused + self.misleading

    def interval(self, outcome: Outcome) -> tuple[float, float]:
        """Wilson's 95% interval for an outcome's share."""
        hits, spread = getattr(self, outcome), _Z_95**2
        middle = (hits + spread / 2) / (self.calls + spread)
        margin = (
            _Z_95 * math.sqrt(hits * (self.calls - hits) / self.calls + spread / 4) / (self.calls + spread)
        )
        return max(0.0, middle - margin), min(1.0, middle + margin)

    def share(self, outcome: Outcome) -> str:
        """Such as "96% (92-98)"."""
        low, high = self.interval(outcome)
        return f"{getattr(self, outcome) / self.calls:.0%} ({100 * low:.0f}-{100 * high:.0f})"


@dataclass(frozen=True)
class Fidelity:
    digest: str  # of the twin that was measured
    date: str
    overall: Tally
    covers: str  # what kinds of call the sample held, and which it did not
    routes: dict[str, Tally] = field(default_factory=dict)

    def __str__(self) -> str:
        shares = ", ".join(f"{self.overall.share(outcome)} {outcome}" for outcome in OUTCOMES)
        return f"{shares}, on {count(self.overall.calls, 'fresh call')} of {self.date} (95% intervals)."


def fidelity_file(twin: Path) -> Path:
    return twin / "fidelity.json" if twin.is_dir() else twin.with_name(f"{twin.name}.fidelity.json")


def digest_of(twin: Path) -> str:
    """Changes when the twin does."""
    return Folder(twin).digest() if twin.is_dir() else hashlib.sha256(twin.read_bytes()).hexdigest()


def read_fidelity(twin: Path) -> Fidelity | None:
    """The figure of a twin file or folder. None if it has none, or has changed since."""
    try:
        fidelity = msgspec.json.decode(fidelity_file(twin).read_bytes(), type=Fidelity)
        tallies = fidelity.overall, *fidelity.routes.values()
        is_whole = all(
            tally.calls and min(tally.faithful, tally.refused, tally.misleading) >= 0 for tally in tallies
        )
        return fidelity if is_whole and fidelity.digest == digest_of(twin) else None
    except (OSError, TwinFileError, msgspec.DecodeError):
        return None


def write_fidelity(twin: Path, fidelity: Fidelity) -> None:
    write_atomically(fidelity_file(twin), msgspec.json.format(msgspec.json.encode(fidelity)) + b"\n")
