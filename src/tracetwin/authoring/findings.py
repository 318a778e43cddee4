"""What `check` found, grouped by cause."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import asdict, dataclass, field
from typing import Literal, get_args

from tracetwin.values.data import JsonObject

# In the order in which they are best mended.
Kind = Literal["crash", "outside-state", "memorised", "differs", "refused", "knock-on"]


@dataclass(frozen=True)
class Example:
    exchange: str  # as `show` labels it
    call: str
    detail: str
    lines: tuple[str, ...]  # of the handlers that took part


@dataclass
class Finding:
    kind: Kind
    summary: str
    examples: list[Example] = field(default_factory=list)


@dataclass
class Findings:
    counts: Counter[str] = field(default_factory=Counter)  # of the exchanges, by result
    by_cause: dict[Hashable, Finding] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)  # routes to know about, which fail no check

    def add(self, kind: Kind, summary: str, example: Example) -> None:
        self.by_cause.setdefault((kind, summary), Finding(kind, summary)).examples.append(example)

    def note(self, heading: str, lines: list[str]) -> None:
        if lines:
            self.notes[heading] = lines

    def __bool__(self) -> bool:
        return bool(self.by_cause)

    def in_order(self) -> list[Finding]:
        """By kind, and within a kind as they arose: an early difference often causes the later ones."""
        return sorted(self.by_cause.values(), key=lambda finding: get_args(Kind).index(finding.kind))

    def to_json(self) -> JsonObject:
        return {
            "counts": dict(self.counts),
            "findings": list(map(asdict, self.in_order())),
            "notes": self.notes,
        }
