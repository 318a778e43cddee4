from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression, cells_read, members_read, parts_of
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.inputs import Field, Sent
from tracetwin.rules.fields.keep import Keep
from tracetwin.rules.fields.sources import pointers_relate, sources, telling
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_empty

_MAX_DECIDERS = 4


@dataclass(frozen=True)
class UnlessEmpty(Expression):
    """A field follows one rule while another field is empty, and a second rule while it is not.

    Example: an entity has an `"up"` link exactly when it has a `"parent"`.
    Near miss: only one entity stands on one side, so any of its empty fields could be the cause.
    """

    chooses = True

    source: Expression
    filled: Expression
    empty: Expression

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if cls in question.asked_by:
            return
        readings = []
        for source in _deciders(question):
            filled, empty = _sides(question, source)
            otherwise = question.ask(cls, empty)
            if otherwise and (then := question.ask(cls, filled)):
                reading = cls(source, then, otherwise)
                if _uses(then, source):
                    yield reading
                readings.append(reading)
        if len(readings) == 1 and not readings[0].may_be_two_families(question):
            yield readings[0]

    def may_be_two_families(self, question: Question) -> bool:
        """Built-in entities differ from the others in many fields, none of which causes another."""
        is_empty_too = isinstance(self.empty, Constant) and is_empty(self.empty.value)
        if is_empty_too or any(cells_read(each) for each in (self.filled, self.empty)):
            return False
        written = {target.key for targets in question.history.targets.values() for target in targets}
        sides = _sides(question, self.source)
        return not all(
            any(each.scene.row and each.scene.row.key in written for each in side) for side in sides
        )

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        if value is UNKNOWN:
            return UNKNOWN
        return (self.empty if is_empty(value) else self.filled).evaluate(scene, seen)

    def describe(self) -> str:
        return f"{self.filled.describe()}, or {self.empty.describe()} if {self.source.describe()} is empty"


class Wrapped(Expression):
    """A value is stored or shown inside an object, and a null as null.

    Example: `"tenant": 3` is stored as `{"id": 3}`.
    Near miss: an object that is built from several members.
    """

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        objects = [each for each in question.examples if isinstance(each.value, dict)]
        if not objects or cls in question.asked_by or None not in [*question.values, *question.held]:
            return
        for source in sources(question, objects[0]):
            inner = Field if question.purpose == "formula" else Sent
            if isinstance(source.expression, inner) and pointers_relate(question.pointer, source.pointer):
                wrapping = question.ask(cls, objects)
                read = members_read(wrapping) or [pointers.child("", cell) for cell in cells_read(wrapping)]
                if wrapping and read == [source.pointer] and wrapping != source.expression:
                    yield UnlessEmpty(source.expression, wrapping, Constant(None))
                return


class Blanked(Expression):
    """A member that is sent empty is stored as another blank, or is ignored.

    Example: `"note": ""` is read back as null, and any other note as it was sent.
    Near miss: it is stored as a default that is not blank.
    """

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if cls in question.asked_by:
            return
        for source in sources(question, telling(question)):
            if isinstance(source.expression, Sent) and source.name == question.name:
                filled, empty = _sides(question, source.expression)
                sent = [each.outcome(source.expression) for each in empty]
                if not filled or not empty or ABSENT in sent:
                    continue
                blank = [Constant(empty[0].value)] if is_empty(empty[0].value) else []
                if then := question.ask(cls, filled):
                    ignored = [Keep(question.pointer)] if question.purpose == "update" else []
                    yield from (UnlessEmpty(source.expression, then, rest) for rest in (*blank, *ignored))


def _sides(question: Question, source: Expression) -> tuple[list[Example], list[Example]]:
    filled: list[Example] = []
    empty: list[Example] = []
    for example in question.examples:
        (empty if is_empty(example.outcome(source)) else filled).append(example)
    return filled, empty


def _deciders(question: Question) -> list[Expression]:
    """The fields whose being empty goes with one outline of the value, on two entities at least each way."""
    found: list[Expression] = []
    for source in sources(question, question.examples[0]):
        if isinstance(source.expression, Field) and source.pointer.count("/") == 1:
            sides = _sides(question, source.expression)
            entities = [{each.scene.row.key for each in side if each.scene.row} for side in sides]
            outlines = [{_outline(each.value) for each in side} for side in sides]
            left_out = any(each.outcome(source.expression) is ABSENT for each in sides[1])
            if (
                min(map(len, entities)) > 1
                and not left_out
                and len(outlines[1]) == 1
                and outlines[0].isdisjoint(outlines[1])
            ):
                found.append(source.expression)
    return found[:_MAX_DECIDERS]


def _outline(value: Json) -> Json:
    if isinstance(value, str):
        return "".join(char for char in value if char in "/?#=")
    return frozenset(value) if isinstance(value, dict) else type(value)


def _uses(expression: Expression, source: Expression) -> bool:
    return any(set(part.cells_read()) & set(source.cells_read()) for part in parts_of(expression))
