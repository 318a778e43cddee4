from collections.abc import Iterator

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.rules.fields.sequence import Sequence
from tracetwin.rules.fields.token import Token
from tracetwin.rules.fields.unique import Uuid
from tracetwin.values import pointers
from tracetwin.values.data import is_integer
from tracetwin.values.ids import is_digits, is_uuid
from tracetwin.values.text import token_spans, words


class Identity(Expression):
    """An id is generated: the next number, a UUID, or a token of the same length and characters.

    Example: after `"id": "1041"` comes `"id": "1042"`.
    Near miss: an id that the call sent is an echo.
    """

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        type, values = question.type, question.values
        if type is None or (question.asked_by and len(pointers.steps(question.pointer)) > 1):
            return
        if question.name != type.id_field and words(question.name) not in (("id",), ("pk",)):
            return
        if all(is_integer(value) or is_digits(value) for value in values):
            yield from Sequence.propose(question)
            yield Sequence(question.name, text=isinstance(values[0], str), gaps=True, floor=_floor(question))
        elif all(map(is_uuid, values)):
            yield Uuid.like(values)
        elif any(map(question.survives, serials := list(Sequence.propose(question)))):
            yield from serials
        elif all(isinstance(value, str) and " " not in value and len(value) > 3 for value in values):
            if all(map(_holds_a_sent_text, question.examples)):
                return  # it is made from that text, not at random
            held = [each for each in question.held if isinstance(each, str)]
            arrived = [*sorted(each for each in held if each not in values), *values]
            for token in Token.like([*values, *held]):
                yield token.rising_if(arrived) if len(values) > 1 else token


def _holds_a_sent_text(example: Example) -> bool:
    sent = (value for _, value in pointers.leaves(example.scene.body) if isinstance(value, str))
    return any(len(text) > 3 and token_spans(example.value.lower(), text.lower()) for text in sent)


def _floor(question: Question) -> int:
    """Entities that no answer showed may hold any number below that of the first recorded create."""
    first = question.examples[0]
    all_shown = question.type is not None and question.type.coverage.includes(())
    return 0 if all_shown or question.history.capture_of(first.ordinal) else int(first.value) - 1
