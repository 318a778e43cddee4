"""What a new entity gets for a member that every recorded call sent, when a call leaves it out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from tracetwin.core.evidence import Example, WriteEvidence
from tracetwin.core.parts import members_read
from tracetwin.core.state import Row
from tracetwin.learn import lexicon
from tracetwin.learn.structure.payloads import is_id_name
from tracetwin.learn.synthesis.crud.habits import Habits
from tracetwin.learn.synthesis.guards.members import members_of
from tracetwin.learn.synthesis.naming import NAMES, has_an_identity, plain
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, distinct, equal, frozen, kind
from tracetwin.values.text import is_word


class Default(NamedTuple):
    value: Json  # ABSENT to store nothing
    is_sure: bool = False  # whether it needs no inference
    place: str = ""  # where a row keeps the member, if that is known


class Defaults:
    """Of the members of one write."""

    def __init__(self, write: WriteEvidence, habits: Habits) -> None:
        self._write, self._habits = write, habits
        self._members = {member.pointer: member for member in members_of(write)}

    def of(self, pointer: str) -> Default | None:
        """The blank that entities hold, else the value that most do, else the application's blank."""
        if (member := self._members.get(pointer)) is None:
            return None
        rules = self._write.assignments
        follows_it = (cell for cell in member.cells if members_read(rules.get(cell)) == [pointer])
        place = member.stored or next((pointers.child("", cell) for cell in follows_it), "")
        if (default := self._at_place(pointer, place, member.sent)) is None:
            return None
        return Default(
            default.value, default.is_sure and self._is_stored(pointer, default.value, place), place
        )

    def takes_null(self, member: str, sent: list[Json]) -> bool:
        """Whether a member that is stored as sent would be a nullable column."""
        place = pointers.child("", pointers.last_name(member))
        default = self._at_place(member, place, sent) if self._habits.has_only_nulls else None
        return default is not None and default.value is None

    def is_essential(self, member: str) -> bool:
        """Whether a member is all that its entity holds, or says what the entity is called or is about."""
        name, write = pointers.last_name(member), self._write
        holders = (
            sent
            for case in write.cases
            for sent in pointers.gather(case.context.body, pointers.parent(member))
        )
        holder = next((sent for sent in holders if isinstance(sent, dict) and name in sent), {})
        beside = holder.keys() - set(map(pointers.last_name, write.type.address))
        if write.operation.kind == "create" and beside == {name}:
            return kind(holder[name]) not in ("number", "boolean")
        if plain(name) in NAMES:
            return plain(name) == "slug" or not has_an_identity(
                holder if write.operation.kind == "create" else beside
            )
        is_titled = any(plain(other) in (*NAMES, "subject") for other in beside)
        return lexicon.suggests(
            name, lexicon.ESSENTIAL if is_titled else lexicon.ESSENTIAL | lexicon.MAIN_TEXT
        )

    def _at_place(self, member: str, place: str, sent: list[Json]) -> Default | None:
        name, type = pointers.last_name(member), self._write.type
        held = _held(self._write.history.rows[type.name], place)
        # The recorded creates all sent the member, so only the older entities can show its default.
        older = _held(self._write.history.before[0].tables[type.name], place)
        if len(blanks := distinct(filter(is_blank, held))) == 1 and place not in type.address:
            # A status that can be cleared may still start as "Todo".
            if (first := _first_state(older)) is not ABSENT:
                return Default(first if older.count(first) > older.count(blanks[0]) else blanks[0])
            return Default(blanks[0], is_sure=True)
        if self.is_essential(member) or self._is_made_up(name, place, sent):
            return None
        if type.id_field is None and held:
            return Default(_without_flags(held[0]))  # a document starts out with its defaults
        if self._habits.keeps_just_what_it_is_sent:
            return Default(ABSENT)
        return _usual(name, older) or self._blank(name, [*held, *sent])

    def _is_made_up(self, name: str, place: str, sent: list[Json]) -> bool:
        """An application makes up a key or a position, and may take a reference from the caller."""
        type, schema = self._write.type, self._write.schema
        links = (pointers.child("", reference.cell) for reference in schema.references_from(type.name))
        is_a_position = "number" in map(kind, sent) and lexicon.suggests(name, lexicon.ORDINAL)
        return (
            is_id_name(name)
            or is_a_position
            or any(pointers.within(place, at) for at in (*links, *type.address))
        )

    def _blank(self, name: str, values: list[Json]) -> Default | None:
        """It is sure only of prose, which an application that has unset texts can do without."""
        if not (filled := [value for value in values if not is_blank(value)]):
            return None
        if read_clock(sample := filled[0]):
            return Default(None) if self._habits.has_only_nulls else None
        blank = self._habits.blank(self._write.type.name, kind(sample))
        is_a_choice = is_word(sample) and sample.islower() and len(distinct(filled)) * 2 < len(filled)
        is_a_code = blank == "" and not any(" " in str(text) or str(text).istitle() for text in filled)
        if is_a_choice or is_a_code or (isinstance(sample, list) and filled == values):
            return None
        return Default(blank, isinstance(sample, str) and lexicon.suggests(name, lexicon.PROSE))

    def _is_stored(self, member: str, default: Json, place: str) -> bool:
        """Whether the write's rule, when it is sent a default, leaves the row as the entities show it."""
        if not place or pointers.head(place) not in self._write.assignments:
            return False
        context, cell = self._write.cases[0].context, pointers.head(place)
        sending = replace(context, body=pointers.put(context.body, member, default), assumptions=[])
        outcome = Example(sending, ABSENT, 0).outcome(self._write.assignments[cell])
        return outcome is None if default is None else equal(_at({cell: outcome}, place), default)


def is_blank(value: Json) -> bool:
    return value is ABSENT or (not value and kind(value) not in ("number", "boolean"))


def _usual(name: str, held: list[Json]) -> Default | None:
    """The flag, number or word with the best score: its share of the entities, and how customary it is."""
    if not held or not all(is_word(value) or isinstance(value, int | float) for value in held):
        return None
    counts, first_state = Counter(map(frozen, held)), _first_state(held)

    def score(value: Json) -> float:
        is_neutral = value is lexicon.suggests(name, lexicon.ON_BY_DEFAULT) or frozen(value) in (0, 1)
        custom = 1 if value == first_state else lexicon.NEUTRAL_DEFAULT * is_neutral
        return counts[frozen(value)] / len(held) + custom

    best, *others = sorted(distinct(held), key=score, reverse=True)
    lead = score(best) - max(map(score, others), default=0)
    if not lead or (counts[frozen(best)] == 1 and best != first_state):
        return None
    is_common = best == first_state or 2 * counts[frozen(best)] >= len(held)
    is_clear = len(held) >= lexicon.ENOUGH_VALUES and lead >= lexicon.SURE_DEFAULT_LEAD
    return Default(best, is_common and is_clear)


def _first_state(held: list[Json]) -> Json:
    """A word such as `draft`, in a field whose values recur."""
    words = {value.lower(): value for value in held if is_word(value)}
    first = next((words[state] for state in lexicon.FIRST_STATES if state in words), ABSENT)
    return first if first is not ABSENT and len(distinct(held)) < len(held) else ABSENT


def _without_flags(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _without_flags(member) for name, member in value.items()}
    return False if value is True else value


def _held(rows: Iterable[Row], place: str) -> list[Json]:
    values = (_at(row.cells, place) for row in (rows if place else ()))
    return [value for value in values if value is not UNKNOWN]


def _at(cells: JsonObject, place: str) -> Json:
    """All of an object that is null is null."""
    cell = cells.get(pointers.head(place), ABSENT)
    return None if cell is None else pointers.get(cell, pointers.tail(place))
