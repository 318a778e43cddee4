"""What the rules for embedded entities share: how a copy is drawn from its source."""

from dataclasses import dataclass, replace

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.state import Row
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.inputs import Field
from tracetwin.rules.relations.links import address_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, equal, frozen, is_empty

Members = dict[str, Expression | None]  # None for a member that each copy keeps for itself


@dataclass(frozen=True)
class PerEntity(Expression):
    """A value that only copies of an entity show, as they showed it."""

    values: dict[str, Json]  # by address

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return self.values.get(address_of(scene), UNKNOWN)

    def describe(self) -> str:
        return "as recorded for that entity"


def learn_copy(question: Question, copies: list[Example]) -> Members:
    """A rule for each member of some copies, whose scenes point at their sources."""
    copies = list({(id(each.scene.row), frozen(each.value)): each for each in copies}.values())
    assert copies[0].scene.row
    source_type = copies[0].scene.schema.types[copies[0].scene.row.type]
    about_source = replace(question, type=source_type, settled=None, asked_by=(*question.asked_by, PerEntity))
    members: Members = {}
    for name in dict.fromkeys(name for copy in copies for name in copy.value):
        examples = [replace(copy, value=copy.value.get(name, ABSENT)) for copy in copies]
        members[name] = _member(replace(about_source, pointer=pointers.child("", name), examples=examples))
    return members


def render_copy(scene: Scene, source: Row, members: Members, kept: JsonObject) -> Json:
    copy = {}
    for name, expression in members.items():
        # Most members are the source's own fields, and a list renders very many of them.
        if isinstance(expression, Field) and expression.pointer[1:] == name:
            value = scene.field(source, name)
        else:
            value = expression.evaluate(scene.about(source)) if expression else UNKNOWN
        if value is UNKNOWN:
            value = kept.get(name, UNKNOWN)
        if value is UNKNOWN:
            return UNKNOWN
        if value is not ABSENT:
            copy[name] = value
    return copy


def _member(question: Question) -> Expression | None:
    if question.survives(same_field := Field(question.pointer)):
        return same_field
    rule = question.answer(question)
    by_source = {address_of(each.scene): each.value for each in question.examples}
    # What the copies of one source show says nothing of the copies of another.
    untested = isinstance(rule, Constant) and len(by_source) == 1 and not is_empty(rule.value)
    if rule and not untested:
        return rule
    if all(equal(by_source[address_of(each.scene)], each.value) for each in question.examples):
        return PerEntity(by_source)
    return None
