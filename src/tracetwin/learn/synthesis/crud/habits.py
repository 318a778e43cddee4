"""What an application does with the fields of all its types, as evidence for what it does with one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from tracetwin.core.evidence import History, RecordedCall, WriteEvidence
from tracetwin.core.parts import is_generated, members_read
from tracetwin.core.schema import is_field
from tracetwin.learn import lexicon
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, equal, is_empty, is_scalar, kind

_ZEROS: dict[str, Json] = {"string": "", "number": 0, "boolean": False, "array": [], "object": {}}


class Habits:
    def __init__(
        self, history: History, writes: Sequence[WriteEvidence], whole: Sequence[WriteEvidence]
    ) -> None:
        """`whole` are the updates that may well replace their entity: those by PUT, and upserts."""
        self._history, self._writes = history, writes
        self.merges = merges(whole)

    def stores_as_sent(self, type: str) -> bool:
        """Whether enough fields were stored as they were sent, few were not, and the type ignored none."""
        counts = Counter(self._outcomes.values())
        needed = lexicon.STORED_FOR_EACH_ALTERED * (counts["altered"] + counts["ignored"])
        return counts["stored"] >= max(lexicon.ENOUGH_VALUES, needed) and type not in self._ignoring

    @property
    def expands_values(self) -> bool:
        """Whether some id or word was stored as an object, as one for a field that is always null may be."""
        return "expanded" in self._outcomes.values()

    @cached_property
    def _ignoring(self) -> set[str]:
        return {type for (type, _), outcome in self._outcomes.items() if outcome == "ignored"}

    @cached_property
    def _outcomes(self) -> dict[tuple[str, str], str]:
        """What mostly became of each (type, cell) that was sent, since an explorer sends odd values too."""
        counts: dict[tuple[str, str], Counter[str]] = {}
        for write in self._writes:
            for cell, outcome in outcomes_of(write):
                counts.setdefault((write.type.name, cell), Counter())[outcome] += 1
        return {field: outcomes.most_common(1)[0][0] for field, outcomes in counts.items()}

    @cached_property
    def moves_entities(self) -> bool:
        """Whether some update was sent a reference, and stored it."""
        return any(
            members_read(write.assignments.get(link.cell))
            for write in self._writes
            for link in write.schema.references_from(write.type.name)
            if write.operation.kind == "update" and not link.many
        )

    @cached_property
    def keeps_just_what_it_is_sent(self) -> bool:
        """Whether no entity holds a blank, and no create fills in a default."""
        return not (self._shows("") or self._shows(None) or any(map(filled_in, self._writes)))

    def blank(self, type: str, of_kind: str) -> Json:
        """What the application shows in a field that was not set."""
        if of_kind in ("boolean", "object"):
            return _ZEROS[of_kind]
        for types in ([type], self._blanks):
            votes = sum((self._blanks[name] for name in types), Counter[tuple[str, str]]())
            if votes[of_kind, "null"] != votes[of_kind, "zero"]:
                return None if votes[of_kind, "null"] > votes[of_kind, "zero"] else _ZEROS[of_kind]
        return _ZEROS[of_kind] if self._shows("") or of_kind == "array" else None

    @property
    def has_only_nulls(self) -> bool:
        """Whether unset fields are null and no text is empty, as in a table whose columns are nullable."""
        return self._shows(None) and not self._shows("")

    def _shows(self, blank: str | None) -> bool:
        vote = ("null", "null") if blank is None else ("string", "zero")
        return any(votes[vote] for votes in self._blanks.values())

    @cached_property
    def _blanks(self) -> dict[str, Counter[tuple[str, str]]]:
        """By type, how many fields of each kind were seen null, and how many empty."""
        blanks: dict[str, Counter[tuple[str, str]]] = {}
        for type, rows in self._history.rows.items():
            votes, sample = blanks.setdefault(type, Counter()), rows[: lexicon.SAMPLE]
            for cell in {cell for row in sample for cell in row.cells if is_field(cell)}:
                values = [row.cells.get(cell, ABSENT) for row in sample]
                if not any(map(read_clock, values)):  # an unset time is null everywhere
                    votes.update((name, "zero") for name in ("string", "array") if _ZEROS[name] in values)
                    votes.update({(kind(value), "null") for value in values} if None in values else ())
        return blanks


def envelope_of(write: WriteEvidence) -> str:
    """The object in the body that holds the entity's fields: most of those of their own names, if any."""
    read = [
        (at, cell) for cell, rule in write.assignments.items() for at in members_read(rule) if is_field(cell)
    ]
    namesakes = [at for at, cell in read if pointers.last_name(at) == cell]
    if not namesakes:
        holders_of_any = (
            at.split(f"/{cell}/")[0] if f"/{cell}/" in at else pointers.parent(at) for at, cell in read
        )
        return min(holders_of_any, key=len, default="")
    holders = Counter(map(pointers.parent, namesakes))
    return max(holders, key=lambda at: (holders[at], at.count("/")))


def sent_fields(write: WriteEvidence) -> Iterator[tuple[RecordedCall, JsonObject]]:
    """Each call, with the object that it sent for the entity's fields."""
    envelope = envelope_of(write)
    for case in write.cases if write.operation.kind != "delete" else ():
        if isinstance(sent := pointers.get(case.context.body, envelope), dict):
            yield case, sent


def filled_in(write: WriteEvidence) -> set[str]:
    """The cells that a create gives a constant."""
    rules = write.assignments if write.operation.kind == "create" else {}
    return {cell for cell, rule in rules.items() if rule.constant() is not UNKNOWN}


def outcomes_of(write: WriteEvidence) -> Iterator[tuple[str, str]]:
    """What became of each member that is named for a field: "stored", "expanded", "altered" or "ignored"."""
    own = {cell for cell, rule in write.assignments.items() if is_generated(rule)}
    own |= {*write.type.formulas, *map(pointers.head, write.type.address)}
    for case, members in sent_fields(write):
        for cell, sent in members.items():
            assert case.after
            old = case.context.held_before(pointers.child("", cell))
            new = case.after.cells.get(cell, UNKNOWN)
            if new is UNKNOWN or sent is None or cell in own or _spell_alike(old, sent):
                continue
            if _spell_alike(new, sent):
                yield cell, "stored"
            elif is_scalar(sent) and isinstance(new, dict):
                yield cell, "expanded"
            elif is_scalar(sent):
                yield cell, "altered" if members_read(write.assignments.get(cell)) else "ignored"


def merges(writes: Sequence[WriteEvidence]) -> bool | None:
    """Whether updates kept the fields that callers set, when they were not sent. None if they always were."""
    kept = []
    for write in writes:
        settable = write.history.sent[write.type.name] - set(map(pointers.head, write.type.address))
        for case in write.cases if write.operation.kind == "update" else ():
            assert case.context.before and case.after
            sent = {pointers.last_name(at) for at, _ in pointers.walk(case.context.body, arrays=False)}
            for cell in settable - sent:
                old, new = case.context.before.cells.get(cell), case.after.cells.get(cell, ABSENT)
                if not is_empty(old) and new is not UNKNOWN and (equal(old, new) or is_empty(new)):
                    kept.append(equal(old, new))
    return all(kept) if kept else None


def _spell_alike(stored: Json, sent: Json) -> bool:
    """A form sends its numbers and flags as text, and SQLite keeps a flag as 0 or 1."""
    return bool(stored == sent) or (
        is_scalar(stored) and sent in (as_text(stored), as_text(stored).removesuffix(".0"))
    )
