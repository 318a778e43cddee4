from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, is_integer
from tracetwin.values.text import words

_WORDS = frozenset({"index", "revision", "rev", "version", "seq", "generation", "txid"})


@dataclass(frozen=True)
class Revision(Expression):
    """A number comes from one counter that the application's writes all advance.

    Example: three writes to three kinds of entity are given `"modifyIndex"` 47, 48 and 49.
    Near miss: a number that is below one already held.
    """

    generated = True

    start: int  # the counter before the first write

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        values = question.values
        if (
            _WORDS.isdisjoint(words(question.name))
            or not all(map(is_integer, values))
            or read_clock(values[0])
        ):
            return
        if not _rises(question) or (start := _start(question)) is None:
            return
        if question.purpose == "reply":
            if all(
                each.ordinal in question.history.targets and each.value > 1 and start > 1
                for each in question.examples
            ):
                yield cls(start)
        elif all(_tops_all_held(question, each) for each in question.examples):
            yield cls(start)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return seen if is_integer(seen) else self.start + scene.state.writes + 1

    def describe(self) -> str:
        return "the next revision of the whole application"


def _rises(question: Question) -> bool:
    """Each capture has a counter of its own."""
    steps = [(question.history.capture_of(each.ordinal), each.value) for each in question.examples]
    return steps == sorted(set(steps))


def _tops_all_held(question: Question, example: Example) -> bool:
    tables = question.history.before[example.ordinal].tables.values()
    rows = (row for table in tables for row in islice(table.rows.values(), 200))
    held = [value for row in rows if is_integer(value := pointers.get(row.cells, question.pointer))]
    return bool(held) and example.value > max(held)


def _start(question: Question) -> int | None:
    """One less than the first revision that a recorded write was given, less the writes before that one."""
    history = question.history
    for earlier, ordinal in enumerate(sorted(history.targets)):
        for target in history.targets[ordinal]:
            cells = history.outcomes.get((ordinal, target.key), {})
            found = [v for name, v in cells.items() if is_integer(v) and not _WORDS.isdisjoint(words(name))]
            if found:
                return int(max(found)) - 1 - earlier
    return None
