from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.data import (
    ABSENT,
    Json,
    as_text,
    distinct,
    equal,
    is_empty,
    is_integer,
    is_scalar,
    quoted,
)
from tracetwin.values.text import token_spans


@dataclass(frozen=True)
class Constant(Expression):
    """A value is always the same.

    Example: every new board has `"likes": 0`.
    Near miss: the one recorded create has `"size": 512`, and no two entities held have the same size.
    """

    value: Json

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        value = question.values[0]
        if question.purpose == "formula" and not question.asked_by:
            return  # a field that never varied is no less a field
        if is_empty(value) or isinstance(value, bool) or not _may_follow_the_call(question):
            yield cls(value)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return self.value

    def fixed(self) -> tuple[Json, ...]:
        return (self.value,)

    def describe(self) -> str:
        return quoted(self.value)


def _may_follow_the_call(question: Question) -> bool:
    value = question.values[0]
    if question.purpose == "reply":
        return _counts_the_targets(question) or _names_a_target(question)
    if question.purpose == "formula":
        return len({example.scene.row.key for example in question.examples if example.scene.row}) < 2
    if any(rule.chooses for rule in question.asked_by) or value == 1:
        return False
    if len(distinct(example.scene.body for example in question.examples)) > 1:
        return False
    held = [each for each in question.held if not is_empty(each)]
    return len(held) > 2 and len(distinct(held)) == len(held)


def _counts_the_targets(question: Question) -> bool:
    return (
        all(
            is_integer(each.value) and each.value == len(each.scene.rows) and each.scene.row is None
            for each in question.examples
        )
        and question.examples[0].scene.page is None
    )


def _names_a_target(question: Question) -> bool:
    """Whether the value holds the id of the entity that was called, in every example."""
    type = question.type
    if type is None or type.id_field is None:
        return False
    ids = [[row.cells.get(type.id_field) for row in each.scene.rows] for each in question.examples]
    if not all(ids) or not all(equal(each, ids[0]) for each in ids) or question.examples[0].scene.page:
        return False
    texts = [as_text(leaf) for _, leaf in pointers.leaves(question.values[0]) if leaf is not True]
    return any(token_spans(text, as_text(id)) for id in ids[0] if is_scalar(id) and id != 1 for text in texts)
