"""What the rules for embedded entities share: how a copy is drawn from its source."""

from dataclasses import dataclass, replace

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.state import Row
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.inputs import Field
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, distinct, equal


@dataclass(frozen=True)
class PerEntity(Expression):
    """A value that only copies of an entity show, as they showed it."""

    values: dict[str, Json]  # by address

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return self.values.get(_address(scene), UNKNOWN)

    def describe(self) -> str:
        return "as recorded for that entity"


def learn_copy(question: Question, copies: list[Example]) -> dict[str, Expression | None]:
    """A rule for each member of some copies, whose scenes point at their sources."""
    assert copies[0].scene.row
    target = copies[0].scene.schema.types[copies[0].scene.row.type]
    members: dict[str, Expression | None] = {}
    for name in dict.fromkeys(name for copy in copies for name in copy.value):
        examples = [replace(copy, value=copy.value.get(name, ABSENT)) for copy in copies]
        pointer = pointers.child("", name)
        inner = replace(question, pointer=pointer, examples=examples, type=target, settled=None)
        inner = replace(inner, asked_by=(*question.asked_by, PerEntity))
        guesses = (guess for guess in (Field(pointer), Constant(examples[0].value)) if inner.survives(guess))
        members[name] = next(guesses, None) or question.answer(inner) or _per_entity(examples)
    return members


def render_copy(scene: Scene, source: Row, members: dict[str, Expression | None], kept: JsonObject) -> Json:
    scene, copy = scene.about(source), {}
    for name, expression in members.items():
        value = expression.evaluate(scene) if expression else UNKNOWN
        if value is UNKNOWN:
            value = kept.get(name, UNKNOWN)
        if value is UNKNOWN:
            return UNKNOWN
        if value is not ABSENT:
            copy[name] = value
    return copy


def _address(scene: Scene) -> str:
    assert scene.row
    address = scene.schema.types[scene.row.type].address
    return "/".join(as_text(pointers.get(scene.row.cells, pointer)) for pointer in address)


def _per_entity(examples: list[Example]) -> Expression | None:
    values = {_address(each.scene): each.value for each in examples}
    steady = all(equal(values[_address(each.scene)], each.value) for each in examples)
    return PerEntity(values) if steady and distinct(values.values()) else None
