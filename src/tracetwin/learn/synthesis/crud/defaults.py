"""What a new entity gets for a member that every recorded call sent, when a call leaves it out."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from tracetwin.core.evidence import Example, WriteEvidence
from tracetwin.core.parts import members_read
from tracetwin.core.state import Row
from tracetwin.language.guards.naming import NAMES, has_an_identity, plain
from tracetwin.learn import lexicon
from tracetwin.learn.structure.payloads import is_id_name
from tracetwin.learn.synthesis.crud.habits import Habits, spell_alike
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, frozen, kind
from tracetwin.values.text import is_word


class Default(NamedTuple):
    value: Json  # ABSENT to store nothing
    is_sure: bool = False  # whether it needs no inference
    place: str = ""  # where a row keeps the member, if that is known


def default_of(write: WriteEvidence, habits: Habits, member: str, sent: list[Json]) -> Default | None:
    """The blank that entities hold, else the value that most do, else the application's blank."""
    name, place = pointers.last_name(member), _place(write, member)
    held = [value for row in write.history.rows[write.type.name] if (value := _at(row, place)) is not UNKNOWN]
    blanks = distinct(filter(is_blank, held))
    if len(blanks) == 1 and place not in write.type.address:
        default: Default | None = Default(blanks[0], is_sure=True)
    elif is_essential(write, member) or _is_chosen_for_each(write, name, place, sent):
        return None
    elif write.type.id_field is None and held:
        default = Default(_without_flags(held[0]))  # a document starts out with its defaults
    elif habits.keeps_just_what_it_is_sent:
        default = Default(ABSENT)
    else:
        default = _usual(write, name, place) or _blank(write, habits, name, [*held, *sent])
    if default is None:
        return None
    return Default(default.value, default.is_sure and _is_stored(write, member, default.value, place), place)


def is_essential(write: WriteEvidence, member: str) -> bool:
    """Whether a member is all that its entity holds, or says what the entity is called or is about."""
    name, holders = pointers.last_name(member), pointers.parent(member)
    objects = (sent for case in write.cases for sent in pointers.gather(case.context.body, holders))
    beside = next((sent for sent in objects if isinstance(sent, dict) and name in sent), {name: None})
    address = set(map(pointers.last_name, write.type.address))
    if beside.keys() - address == {name} and kind(beside[name]) not in ("number", "boolean"):
        return True
    if plain(name) in NAMES:
        return plain(name) == "slug" or not has_an_identity(beside)
    is_titled = any(plain(other) in (*NAMES, "subject") for other in beside)
    return lexicon.suggests(name, lexicon.ESSENTIAL if is_titled else lexicon.ESSENTIAL | lexicon.MAIN_TEXT)


def is_blank(value: Json) -> bool:
    return value is ABSENT or (not value and kind(value) not in ("number", "boolean"))


def _is_chosen_for_each(write: WriteEvidence, name: str, place: str, sent: list[Json]) -> bool:
    """An application makes up a key or a position, and may take a reference from the caller."""
    links = [reference.cell for reference in write.schema.references_from(write.type.name)]
    is_a_position = kind(sent[0]) == "number" and lexicon.suggests(name, lexicon.ORDINAL)
    is_a_link = bool(place) and pointers.head(place) in links
    return is_id_name(name) or is_a_position or is_a_link or place in write.type.address


def _usual(write: WriteEvidence, name: str, place: str) -> Default | None:
    """The flag, number or word with the best score: its share of the entities, and how customary it is."""
    # Recorded creates all sent the member, so only the entities that were there before can show its default.
    rows = write.history.before[0].tables[write.type.name]
    held = [value for row in rows if (value := _at(row, place)) is not UNKNOWN]
    if not held or not all(is_word(value) or isinstance(value, int | float) for value in held):
        return None
    counts = Counter(map(frozen, held))
    words = {value.lower(): value for value in held if is_word(value) and len(counts) < len(held)}
    first_state = next((words[state] for state in lexicon.FIRST_STATES if state in words), ABSENT)

    def score(value: Json) -> float:
        is_neutral = value is lexicon.suggests(name, lexicon.ON_BY_DEFAULT) or frozen(value) in (0, 1)
        custom = 1 if value == first_state else lexicon.NEUTRAL_DEFAULT * is_neutral
        return counts[frozen(value)] / len(held) + custom

    best, *others = sorted(distinct(held), key=score, reverse=True)
    lead = score(best) - max(map(score, others), default=0)
    if not lead or (counts[frozen(best)] == 1 and score(best) < 1):
        return None
    return Default(best, len(held) >= lexicon.ENOUGH_VALUES and lead >= lexicon.SURE_DEFAULT_LEAD)


def _blank(write: WriteEvidence, habits: Habits, name: str, values: list[Json]) -> Default | None:
    """It is sure only of prose, which an application with any unset text can do without."""
    filled = [value for value in values if not is_blank(value)]
    if not filled:
        return None
    blank = habits.blank(write.type.name, kind(filled[0]))
    if read_clock(filled[0]):
        return Default(None) if habits.has_only_nulls else None
    is_a_choice = is_word(filled[0]) and filled[0].islower() and len(distinct(filled)) * 2 < len(filled)
    if is_a_choice or (isinstance(filled[0], list) and filled == values):
        return None
    return Default(blank, isinstance(filled[0], str) and lexicon.suggests(name, lexicon.PROSE))


def _without_flags(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _without_flags(member) for name, member in value.items()}
    return False if value is True else value


def _place(write: WriteEvidence, member: str) -> str:
    """Where each call's row holds what it sent for a member; else the cell that follows that member alone."""
    calls = [(pointers.get(case.context.body, member), case.after) for case in write.cases]
    stored = [(sent, row.cells) for sent, row in calls if sent is not ABSENT and row]
    readers = sorted(
        _readers(write, member), key=lambda cell: plain(cell) != plain(pointers.last_name(member))
    )
    for cell in readers if stored else ():
        for at, _ in pointers.walk({cell: stored[0][1].get(cell)}, arrays=False):
            if at and all(spell_alike(pointers.get(cells, at), sent) for sent, cells in stored):
                return at
    alone = (cell for cell in readers if members_read(write.assignments[cell]) == [member])
    return next((pointers.child("", cell) for cell in alone), "")


def _readers(write: WriteEvidence, member: str) -> list[str]:
    return [
        cell
        for cell, rule in write.assignments.items()
        if any(pointers.within(member, at) or pointers.within(at, member) for at in members_read(rule))
    ]


def _at(row: Row, place: str) -> Json:
    """What a row holds at a place. All of an object that is null is null."""
    if not place:
        return UNKNOWN
    cell = row.cells.get(pointers.head(place), ABSENT)
    return None if cell is None else pointers.get(cell, pointers.tail(place))


def _is_stored(write: WriteEvidence, member: str, default: Json, place: str) -> bool:
    """Whether the write's rule, when it is sent a default, leaves the row as the held entities show it."""
    if not place:
        return False
    context, cell = write.cases[0].context, pointers.head(place)
    sending = replace(context, body=pointers.put(context.body, member, default), assumptions=[])
    outcome = Example(sending, ABSENT, 0).outcome(write.assignments[cell])
    is_a_reference = default is None and outcome is not None
    return not is_a_reference and equal(_at(Row("", 0, {cell: outcome}), place), default)
