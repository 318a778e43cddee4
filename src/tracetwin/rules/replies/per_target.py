from collections.abc import Iterator

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression, cells_read
from tracetwin.rules.replies.shown import Listed


class PerTarget(Expression):
    """An array in an answer has one element for each entity that the call wrote.

    Example: a bulk delete answers `{"deleted": [101, 103]}`.
    Near miss: an array of the same length that names none of them.
    """

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        examples = question.examples
        if cls in question.asked_by or not any(question.values):
            return
        if all(isinstance(each.value, list) and len(each.value) == len(each.scene.rows) for each in examples):
            elements = [
                Example(each.scene.about(row), value, each.ordinal)
                for each in examples
                for row, value in zip(each.scene.rows, each.value, strict=True)
            ]
            if (element := question.ask(cls, elements, "*")) and cells_read(element):
                yield Listed(element)
