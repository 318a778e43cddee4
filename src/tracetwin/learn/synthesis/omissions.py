"""By inference, what an application takes for a member that every recorded call sent, when it is left out."""

from collections import Counter
from functools import cached_property

from tracetwin.core.evidence import History, WriteEvidence
from tracetwin.core.parts import members_read
from tracetwin.core.schema import is_field
from tracetwin.language.guards.naming import NAMES, has_an_identity, plain
from tracetwin.learn import lexicon
from tracetwin.learn.structure.payloads import is_id_name
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, distinct, equal, frozen, kind
from tracetwin.values.text import is_word, stems

_ZEROS: dict[str, Json] = {"string": "", "number": 0, "boolean": False, "array": [], "object": {}}
_ROWS_PER_TYPE = 50


class Defaults:
    """Of one write's members. UNKNOWN stands for no likely default, and ABSENT for storing nothing."""

    def __init__(self, evidence: WriteEvidence) -> None:
        self._lesson = evidence

    def of(self, member: str, sent: list[Json], siblings: list[str]) -> Json:
        """From the values that were sent for it, and the names of the members beside it."""
        name, place = pointers.last_name(member), self._place(member)
        if self.is_essential(member, sent, siblings) or not self._is_read(member):
            return UNKNOWN
        if self._is_a_key(name, place) or "slug" in stems(name):
            return UNKNOWN  # the application may make one up, or take that of the caller
        held = self._held(place) if place else []
        if len(blanks := distinct(filter(is_blank, held))) == 1 or ABSENT in blanks:
            return ABSENT if ABSENT in blanks else blanks[0]
        sample = next((value for value in (*held, *sent) if not is_blank(value)), sent[0])
        if isinstance(sample, dict) and self._lesson.type.id_field is None:
            return self._of_each(member, sample)
        if sample is None or read_clock(sample):
            return UNKNOWN
        if self._blank("string") is ABSENT or isinstance(sample, list | dict):
            return self._blank(kind(sample))
        if (usual := self._usual(held)) is not UNKNOWN:
            return usual
        is_a_choice = is_word(sample) and sample.islower() and len(distinct(held)) < len(held)
        is_a_place = kind(sample) == "number" and not lexicon.ORDINAL.isdisjoint(stems(name))
        return UNKNOWN if is_a_choice or is_a_place else self._blank(kind(sample))

    def _of_each(self, member: str, sample: dict[str, Json]) -> Json:
        inner = {name: self.of(pointers.child(member, name), [sample[name]], []) for name in sample}
        return UNKNOWN if UNKNOWN in inner.values() else {n: v for n, v in inner.items() if v is not ABSENT}

    def _is_read(self, member: str) -> bool:
        return any(pointers.within(at, member) or pointers.within(member, at) for at in self._read if at)

    @cached_property
    def _read(self) -> list[str]:
        return members_read(self._lesson.assignments)

    def _is_a_key(self, name: str, place: str | None) -> bool:
        type, schema = self._lesson.type, self._lesson.schema
        links = (reference.cell for reference in schema.references_from(type.name) if not reference.many)
        return is_id_name(name) or bool(place and (place in type.address or pointers.head(place) in links))

    def is_essential(self, member: str, sent: list[Json], siblings: list[str]) -> bool:
        name = pointers.last_name(member)
        address = {pointers.last_name(at) for at in self._lesson.type.address}
        if set(siblings) - address == {name} and kind(sent[0]) not in ("number", "boolean"):
            return True  # it is all that the entity holds
        if plain(name) in NAMES[:-1]:
            return not has_an_identity(siblings)
        titled = any(plain(other) in (*NAMES, "subject") for other in siblings)
        essential = lexicon.ESSENTIAL if titled else lexicon.ESSENTIAL | lexicon.MAIN_TEXT
        return not essential.isdisjoint(stems(name))

    def _place(self, member: str) -> str | None:
        """Where in its row each call's value for a member was stored."""
        calls = [(pointers.gather(case.context.body, member), case.after) for case in self._lesson.cases]
        stored = [(sent, row.cells) for sent, row in calls if sent and row]
        name = pointers.last_name(member)
        for cell, rule in self._lesson.assignments.items() if stored else ():
            if any(pointers.within(member, at) or pointers.within(at, member) for at in members_read(rule)):
                for at, _ in pointers.walk({cell: stored[0][1].get(cell)}, arrays=False):
                    named = any(stems(step) & stems(name) for step in pointers.steps(at))
                    if named and all(
                        _spell_alike(pointers.gather(cells, at), sent) for sent, cells in stored
                    ):
                        return at
        return None

    def _held(self, place: str) -> list[Json]:
        rows = self._lesson.history.rows[self._lesson.type.name]
        known = (row for row in rows if row.cells.get(pointers.head(place)) is not UNKNOWN)
        holders = (pointers.get(row.cells, pointers.parent(place)) for row in known)
        return [
            holder.get(pointers.steps(place)[-1], ABSENT) for holder in holders if isinstance(holder, dict)
        ]

    def _usual(self, held: list[Json]) -> Json:
        """A first state, or the flag, number or word that most entities hold."""
        words = {value.lower(): value for value in held if is_word(value)}
        if len(words) < len(held) and (
            first := [words[state] for state in lexicon.FIRST_STATES if state in words]
        ):
            return first[0]
        if len(held) == 1:  # a document starts out with its defaults
            is_a_setting = self._lesson.type.id_field is None and not isinstance(held[0], bool)
            return held[0] if is_a_setting else UNKNOWN
        counts = Counter(map(frozen, held))
        most, second, *_ = *sorted(counts.values(), reverse=True), 1, 1
        value = next((value for value in held if counts[frozen(value)] == most), UNKNOWN)
        return value if most > second and (is_word(value) or isinstance(value, int | float)) else UNKNOWN

    def _blank(self, of_kind: str) -> Json:
        """What the application shows in a field of some kind that was not set."""
        fields = self._fields
        has_empty_texts, has_nulls = (any(blank in values for _, values in fields) for blank in ("", None))
        if not has_empty_texts and not has_nulls:
            return ABSENT  # a store that keeps just what it is sent
        if of_kind in ("boolean", "object"):
            return _ZEROS[of_kind]
        alike = [(type, values) for type, values in fields if of_kind in map(kind, values)]
        for witnesses in ([field for field in alike if field[0] == self._lesson.type.name], alike):
            nulled = sum(None in values for _, values in witnesses)
            zeroed = sum(_ZEROS[of_kind] in values for _, values in witnesses if of_kind != "number")
            if nulled != zeroed:
                return None if nulled > zeroed else _ZEROS[of_kind]
        return _ZEROS[of_kind] if has_empty_texts or of_kind == "array" else None

    @cached_property
    def _fields(self) -> list[tuple[str, list[Json]]]:
        """The values of each field of the application, with its type. An unset time is null everywhere."""
        shared = self._lesson.siblings[0].memo
        if _untimed_fields not in shared:
            shared[_untimed_fields] = _untimed_fields(self._lesson.history)
        fields: list[tuple[str, list[Json]]] = shared[_untimed_fields]
        return fields


def _untimed_fields(history: History) -> list[tuple[str, list[Json]]]:
    fields: dict[tuple[str, str], list[Json]] = {}
    for type, rows in history.rows.items():
        for row in rows[:_ROWS_PER_TYPE]:
            for cell in filter(is_field, row.cells):
                fields.setdefault((type, cell), []).append(row.cells[cell])
    return [(type, values) for (type, _), values in fields.items() if not any(map(read_clock, values))]


def _spell_alike(stored: list[Json], sent: list[Json]) -> bool:
    """A form sends its numbers and flags as text."""
    return equal(stored, sent) or list(map(as_text, stored)) == sent


def is_blank(value: Json) -> bool:
    return value is ABSENT or (not value and kind(value) not in ("number", "boolean"))
