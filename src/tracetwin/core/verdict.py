"""A verdict: whether a tool is served from the state, and the exchanges that decided it."""

from dataclasses import dataclass

from tracetwin.values.data import ABSENT, Json


@dataclass(frozen=True)
class Difference:
    """One place where the twin and the recording part."""

    pointer: str
    recorded: Json = ABSENT
    served: Json = ABSENT


@dataclass(frozen=True)
class Verdict:
    tool: str
    writes: bool
    effect: (
        str  # a write's: create, update, delete, document or none; a read's: item, list, document, recorded
    )
    served: bool
    type: str | None = None
    inferred: bool = False  # not served, unless inferences are
    reason: str | None = None  # a stable code
    explanation: str = ""  # the reason, in plain words
    difference: Difference | None = None
    ordinals: tuple[int, ...] = ()  # the calls that it was learned from
    contradicted_by: int | None = None
    checked_record_ordinals: tuple[int, ...] = ()
    per_response_members: tuple[str, ...] = ()
    record_next: tuple[str, ...] = ()
    unexplained_ordinals: tuple[int, ...] = ()  # the calls that its operations would answer otherwise

    @property
    def withheld(self) -> bool:
        return self.writes and not (self.served or self.inferred)
