"""Which values of a state say how and when it was reached, and not what an agent achieved.

They are found by making each call again with another seed, clock and counters, and looking at what differs.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeAlias

from tracetwin.api import Twin
from tracetwin.core.context import ValueSource
from tracetwin.core.state import Row
from tracetwin.tasks.examples import episode_at, examples_of, once_per_twin
from tracetwin.tasks.playing import Played, attempt, written_rows
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, SECOND
from tracetwin.values.data import ABSENT, Json, as_text, equal, is_integer, is_scalar
from tracetwin.values.ids import is_digits, split_serial

Place: TypeAlias = tuple[str, str]  # a type, and a pointer into its cells, with * for an array's elements

# A day on changes every part of a clock. A call that is only valid today gets a second.
_DELAYS = (DAY + 3661 * SECOND + 123_456_789, SECOND + 123_456_789)
_COUNTER_OFFSET = 1000


class Incidentals:
    """Generated ids, clocks and tokens, revision counts, marks that reading leaves, and copies of those."""

    def __init__(self) -> None:
        self._on_create: set[Place] = set()
        self._on_update: set[Place] = set()
        self._marks: dict[Place, list[Json]] = {}  # the fixed values that reading leaves

    def __or__(self, other: Incidentals) -> Incidentals:
        both = Incidentals()
        both._on_create = self._on_create | other._on_create
        both._on_update = self._on_update | other._on_update
        both._marks = other._marks | self._marks
        return both

    def including(self, twin: Twin, calls: Iterable[Played]) -> Incidentals:
        """These, and what some more calls generate."""
        more = self | Incidentals()
        for played in calls:
            if played.after is not played.before:
                more._observe(twin, played)
        return more

    def cover(self, type: str, pointer: str, *, created: bool = True) -> bool:
        """What only a create generates, such as a default date, is graded on an entity that was there."""
        while pointer:
            if (type, pointer) in self._on_update or (created and (type, pointer) in self._on_create):
                return True
            pointer = pointers.parent(pointer)
        return False

    def excuse(self, type: str, pointer: str, value: Json) -> bool:
        """Whether a value may have come about unasked. Reading marks a mail as read, and never as unread."""
        marks = self._marks.get((type, pointer))
        return (
            any(equal(value, mark) for mark in marks) if marks else self.cover(type, pointer, created=False)
        )

    def masked(self, type: str, pointer: str, value: Json) -> Json:
        """An array without the generated values inside its elements."""
        if not isinstance(value, list):
            return value
        for owner, place in self._on_create | self._on_update:
            if owner == type and place.startswith(f"{pointer}/*"):
                value = _without(value, pointers.steps(place.removeprefix(pointer)))
        return value

    def _observe(self, twin: Twin, played: Played) -> None:
        schema, only_reads = twin._model.schema, not twin._model.verdict_of[played.tool].writes
        shifted = _shifted(twin, played)
        for old, new in written_rows(played):
            if new is None:
                continue
            other = shifted.after.row(new.type, new.key) if shifted else None
            generated = set(_differing(new.cells, other.cells)) if other else set()
            if old and only_reads:
                for pointer in set(_differing(old.cells, new.cells)):
                    self._note_mark(
                        (new.type, pointer), pointers.get(new.cells, pointer), pointer in generated
                    )
            elif old:
                generated.update(_revisions(played, old, new))
            else:
                generated.update(_serials(twin, played, new))
            # A reference to a new entity differs too, and is graded by the entity that it names.
            generated -= {at for reference in schema.references_from(new.type) for at in reference.pointers}
            (self._on_update if old else self._on_create).update((new.type, at) for at in generated)

    def _note_mark(self, place: Place, value: Json, is_generated: bool) -> None:
        self._on_update.add(place)
        if not is_generated and not is_integer(value):  # a number is a count of views
            self._marks[place] = [*self._marks.get(place, []), value]


@once_per_twin
def incidentals_of(twin: Twin) -> Incidentals:
    declared = Incidentals()
    for type in twin._model.schema.types.values():
        declared._on_update.update((type.name, pointers.child("", cell)) for cell in type.volatile)
        declared._on_update.update((type.name, pointer) for pointer in type.ungraded)
    return declared.including(twin, (played for calls in examples_of(twin).values() for played in calls))


def was_sent(played: Played, pointer: str, value: Json, *, is_id: bool = False) -> bool:
    """A number may equal a generated one by chance, so it must be sent by name, or as an id in the path."""
    if isinstance(value, list):
        return any(equal(sent, value) for _, sent in pointers.walk(played.arguments))
    is_text = isinstance(value, str) and value != "" and not is_digits(value)
    for at, sent in pointers.leaves(played.arguments):
        if equal(sent, value) and (is_text or pointers.last_name(at) == pointers.last_name(pointer)):
            return True
        if (
            is_id
            and not pointers.within(at, "/body")
            and is_scalar(value)
            and as_text(sent) == as_text(value)
        ):
            return True
    return False


def _shifted(twin: Twin, played: Played) -> Played | None:
    before = played.before
    for delay in _DELAYS:
        episode = episode_at(twin, replace(before, clock=before.clock + delay, writes=before.writes + 7))
        episode._value_source = ValueSource("shifted")
        episode._value_source.counter_offset = _COUNTER_OFFSET
        if (shifted := attempt(episode, played.tool, played.arguments)).succeeded:
            return shifted
    return None


def _revisions(played: Played, old: Row, new: Row) -> list[str]:
    """The counts that an edit raised by one. An action that only counts, such as a vote, means its count."""
    changed = {at: pointers.get(new.cells, at) for at in _differing(old.cells, new.cells)}
    sent = [at for at, value in changed.items() if was_sent(played, at, value)]
    amounts = [value for _, value in pointers.leaves(played.arguments.get("body")) if equal(value, 1)]
    counts = [
        at
        for at, value in changed.items()
        if at not in sent and is_integer(value) and equal(pointers.get(old.cells, at), value - 1)
    ]
    is_lock = any(was_sent(played, at, 1) for at in counts)
    return counts if sent and (is_lock or not amounts) else []


def _serials(twin: Twin, played: Played, new: Row) -> list[str]:
    """The id of a new row, and the numbers that are higher when the same is created again."""
    id_field = twin._model.schema.types[new.type].id_field
    id = pointers.child("", id_field or "")
    found = [id] if id_field and not was_sent(played, id, new.cells.get(id_field), is_id=True) else []
    repeat = attempt(episode_at(twin, played.after), played.tool, played.arguments)
    second = repeat.after.row(new.type, new.key + played.after.next_key - played.before.next_key)
    for pointer in _differing(new.cells, second.cells) if second else ():
        value = pointers.get(new.cells, pointer)
        if split_serial(value) and not was_sent(played, pointer, value):
            found.append(pointer)
    return found


def _differing(one: Json, other: Json, at: str = "") -> Iterator[str]:
    if equal(one, other):
        return
    if isinstance(one, dict) and isinstance(other, dict) and (not at or one.keys() & other.keys()):
        for name in one | other:
            yield from _differing(one.get(name, ABSENT), other.get(name, ABSENT), pointers.child(at, name))
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for element, counterpart in zip(one, other, strict=True):
            yield from _differing(element, counterpart, f"{at}/*")
    else:
        yield at


def _without(value: Json, steps: tuple[str, ...]) -> Json:
    """An element keeps its place as null, so that the length of its array still counts."""
    if not steps:
        return None
    if steps[0] == "*" and isinstance(value, list):
        return [_without(element, steps[1:]) for element in value]
    if not isinstance(value, dict) or steps[0] not in value:
        return value
    if len(steps) == 1:
        return {name: member for name, member in value.items() if name != steps[0]}
    return value | {steps[0]: _without(value[steps[0]], steps[1:])}
