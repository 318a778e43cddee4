from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

from tracetwin.core.evidence import Example, History, Lesson, Question
from tracetwin.core.parts import Effect, Expression, parts_of
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, is_integer
from tracetwin.values.text import words

_WORDS = frozenset({"index", "revision", "rev", "version", "seq", "generation", "txid"})
_TICKET_WORDS = frozenset({"task", "job", "operation", "update"})  # of the number that queued work is given
_ENOUGH_TICKETS = 3


@dataclass(frozen=True)
class Revision(Expression):
    """A number comes from one counter that the application's writes all advance.

    Example: three writes to three kinds of entity are given `"modifyIndex"` 47, 48 and 49.
    Near miss: a number that is below one already held.
    """

    generated = True

    start: int  # the counter before the first write
    name: str = ""  # of the member that shows it

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        values, history, name = question.values, question.history, question.name
        if not all(map(is_integer, values)) or read_clock(values[0]) or not _rises(question):
            return
        is_reply = question.purpose == "reply"
        if is_reply and not all(each.ordinal in history.targets for each in question.examples):
            return
        if is_reply and _is_a_ticket(history, name):
            yield cls(_start(history, _readings(history, {name})), name)
        elif not _WORDS.isdisjoint(words(name)) and (readings := _readings(history, None)):
            start = _start(history, readings)
            tops = (_tops_all_held(question, each) for each in question.examples)
            if (start > 1 and min(values) > 1) if is_reply else all(tops):
                yield cls(start, name)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return seen if is_integer(seen) else self.start + scene.state.writes + scene.state.skipped + 1

    def describe(self) -> str:
        return "the next revision of the whole application"


@dataclass(frozen=True)
class Stride(Effect):
    """A write moves the application's counter by more than one, or not at all.

    Example: each deploy is given a revision, and the write after it gets one that is three higher.
    Near miss: another write came between the two, and may have taken the numbers.
    """

    steps: int

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Effect]:
        shared = lesson.siblings[0].memo if lesson.siblings else {}
        if "strides" not in shared:
            parts = parts_of([each.operation for each in lesson.siblings])
            names = {part.name for part in parts if isinstance(part, Revision)}
            shared["strides"] = _strides(lesson.history, _readings(lesson.history, names)) if names else {}
        known = shared["strides"]
        strides = [known[case.exchange.ordinal] for case in lesson.cases if case.exchange.ordinal in known]
        # What an application does in the background only adds to a stride.
        if strides and min(strides) != 1 and not lesson.operation.bulk:
            yield cls(min(strides))

    def apply(self, scene: Scene) -> None:
        scene.skips = self.steps - 1

    def describe(self) -> str:
        return f"the application's revision moves by {self.steps}"


def _rises(question: Question) -> bool:
    """Each capture has a counter of its own."""
    steps = [(question.history.capture_of(each.ordinal), each.value) for each in question.examples]
    return steps == sorted(set(steps))


def _tops_all_held(question: Question, example: Example) -> bool:
    """With several examples its own type will do, for others may have been first shown after a write."""
    tables = question.history.before[example.ordinal].tables
    types = [question.type.name] if question.type and len(question.examples) > 1 else tables
    rows = (row for type in types for row in islice(tables[type].rows.values(), 200))
    held = [value for row in rows if is_integer(value := pointers.get(row.cells, question.pointer))]
    return bool(held) and example.value > max(held)


def _is_a_ticket(history: History, name: str) -> bool:
    """Whether each write whose answer has this member is given the next number."""
    if _TICKET_WORDS.isdisjoint(words(name)):
        return False
    numbers = [
        value for ordinal, value in _readings(history, {name}).items() if not history.capture_of(ordinal)
    ]
    return len(numbers) >= _ENOUGH_TICKETS and all(one + 1 == other for one, other in pairwise(numbers))


def _readings(history: History, names: set[str] | None) -> dict[int, int]:
    """The counter as each write left it: in members with these names, or else in a field named like it."""
    readings = {}
    for ordinal in history.writes:
        places = [history.outcomes.get((ordinal, target.key), {}) for target in history.targets[ordinal]]
        if names and isinstance(answer := history.exchanges[ordinal].answer.body, dict):
            places.append(answer)
        found = [
            value
            for place in places
            for name, value in place.items()
            if is_integer(value) and (name in names if names else not _WORDS.isdisjoint(words(name)))
        ]
        if found:
            readings[ordinal] = max(found)
    return readings


def _start(history: History, readings: dict[int, int]) -> int:
    """One less than the first reading, less the writes before that one."""
    first = min(readings)
    return readings[first] - 1 - history.writes.index(first)


def _strides(history: History, readings: dict[int, int]) -> dict[int, int]:
    """How far each write moved the counter, where the next reading shows that."""
    strides = {}
    highest = accumulate(readings.values(), max)
    # A lower number is an old one, which the write left alone.
    current = [ordinal for ordinal, peak in zip(readings, highest, strict=True) if readings[ordinal] == peak]
    for one, other in pairwise(current):
        between, gap = history.writes_between(one, other), readings[other] - readings[one]
        if history.capture_of(one) == history.capture_of(other) and gap > 0:
            if not between:
                strides[one] = gap
            elif gap == 1:
                strides |= {one: 1} | dict.fromkeys(between, 0)
    return strides
