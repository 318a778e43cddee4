from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_integer
from tracetwin.values.ids import is_digits, split_serial


@dataclass(frozen=True)
class Sequence(Expression):
    """A number is one more than the highest so far, in the collection or else in the type.

    Example: issues 1 to 7 are held, and the new one is number 8, even if 7 was deleted. After `"INV-009"`
    comes `"INV-010"`.
    Near miss: the second create skips a number.
    """

    generated = True

    cell: str
    scope: tuple[str, ...] = ()
    text: bool = False
    gaps: bool = False  # an id may jump, since other things draw on its sequence
    floor: int = 0  # the numbers up to this may be taken
    prefix: str = ""
    width: int = 0  # to which zeros pad it

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        type, values = question.type, question.values
        if type is None or len(pointers.steps(question.pointer)) != 1:
            return
        prefixes = {serial[0] if (serial := split_serial(value)) else None for value in values}
        if len(prefixes) > 1 or (prefix := prefixes.pop()) is None:
            return
        digits = as_text(values[0]).removeprefix(prefix)
        width = len(digits) if digits.startswith("0") else 0
        cell = pointers.head(question.pointer)
        scopes = [type.scope, ()] if _repeats(question, ()) else [(), type.scope]
        if cell != type.id_field and _repeats(question, ()):
            scopes += _parents(question)
        for scope in dict.fromkeys(scopes):
            if not _repeats(question, scope) and (len(question.held) > 1 or cell == type.id_field):
                yield cls(cell, scope, isinstance(values[0], str), prefix=prefix, width=width)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        if self.gaps and (is_digits(seen) if self.text else is_integer(seen)):
            return seen
        addresses = scene.row.addresses(self.scope)
        if not addresses or addresses[0] is None:
            return UNKNOWN
        peak = scene.state.tables[scene.row.type].peak(self.cell, self.scope, addresses[0], self.prefix)
        number = max(peak or 0, self.floor) + 1 + scene.mint.counter_offset
        return self.prefix + as_text(number).zfill(self.width) if self.text else number

    def cells_read(self) -> tuple[str, ...]:
        return tuple(map(pointers.head, self.scope))

    def describe(self) -> str:
        return f"the next number in its {'collection' if self.scope else 'type'}"


def _parents(question: Question) -> list[tuple[str, ...]]:
    """What a row refers to, as tasks are numbered within their project."""
    assert question.type
    references = question.examples[0].scene.schema.references_from(question.type.name)
    return [each.pointers for each in references if not each.many and each.cell in (question.settled or ())]


def _repeats(question: Question, scope: tuple[str, ...]) -> bool:
    """Whether two rows that stood at the start share a number within a scope."""
    assert question.type
    rows = question.history.before[0].tables[question.type.name]
    addresses = [each for row in rows for each in row.addresses((*scope, question.pointer)) if each]
    return len(set(addresses)) < len(addresses)
