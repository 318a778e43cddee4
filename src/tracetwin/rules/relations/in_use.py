from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import is_field
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_integer, quoted


@dataclass(frozen=True)
class InUse(Expression):
    """An array holds, sorted, each value that a field has on any entity. Or an object counts each value.

    Example: `GET /tags` gives `["alert", "ferry"]`, and loses `"ferry"` with the last mail that has it.
    Near miss: a tag stays in the list when no mail has it.
    """

    type: str
    pointer: str
    counts: bool

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        scene, longest = question.examples[0].scene, max(question.values, key=_size)
        about_one_entity = scene.row and scene.schema.types[scene.row.type].id_field
        if about_one_entity or _size(longest) < 2 or not all(isinstance(each, str) for each in longest):
            return
        counts = isinstance(longest, dict)
        if counts and not all(map(is_integer, longest.values())):
            return
        for type, rows in question.history.rows.items():
            places = (
                pointers.child("", cell) + ("/*" if isinstance(value, list) else "")
                for row in (rows if scene.schema.types[type].id_field else ())
                for cell, value in row.cells.items()
                if is_field(cell) and _holds_one_of(value, longest)
            )
            yield from (cls(type, pointer, counts) for pointer in dict.fromkeys(places))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        if not scene.knows_members(self.type):
            return UNKNOWN
        values = [value for row in scene.state.tables[self.type] for value in scene.values(row, self.pointer)]
        if any(value is UNKNOWN for value in values):
            return UNKNOWN
        tally = Counter(value for value in values if value and isinstance(value, str))
        names = sorted(tally, key=lambda name: (name.lower(), name))
        if not self.counts and names != sorted(tally) and names != seen:
            scene.assume("in-doubt", f"The recording does not show how {quoted(names)} sort, by case or not.")
        return {name: tally[name] for name in names} if self.counts else names

    def describe(self) -> str:
        what = "how many have each value" if self.counts else "the values"
        return f"{what} of {quoted(self.pointer)} among the {self.type}"


def _size(value: Json) -> int:
    return len(value) if isinstance(value, list | dict) else 0


def _holds_one_of(value: Json, names: Json) -> bool:
    return any(
        isinstance(each, str) and each in names for each in (value if isinstance(value, list) else [value])
    )
