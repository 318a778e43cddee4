from collections.abc import Iterator

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.rules.fields.doubts import Agreed
from tracetwin.rules.fields.inputs import Element, Sent
from tracetwin.rules.fields.merge import Merge
from tracetwin.rules.fields.sources import equal_sources, telling
from tracetwin.values import pointers
from tracetwin.values.text import words


class Echo(Expression):
    """A field holds the body member of the same name.

    Example: `{"title": "Tides"}` is stored as `"title": "Tides"`.
    Near miss: a second call sends `" Tides "`, and the spaces are gone.
    """

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        matches = [
            source
            for source in equal_sources(question, example)
            if isinstance(source.expression, Sent | Element) and _same_place(source.pointer, question.pointer)
        ]
        matches.sort(key=lambda source: -_shared_steps(source.pointer, question.pointer))
        for source in matches:
            merge = Merge(source.expression, question.pointer)
            patches = question.purpose == "update" and example.scene.call.method != "PUT"
            in_doubt = patches and isinstance(source.value, dict) and question.survives(merge)
            yield Agreed((source.expression, merge)) if in_doubt else source.expression


def _same_place(sent: str, stored: str) -> bool:
    """The body may wrap its members in an envelope, but a member of another object is another member."""
    ours, theirs = pointers.steps(stored), pointers.steps(sent)
    depth = min(len(ours), len(theirs))
    return depth > 0 and _shared_steps(sent, stored) == depth and len(theirs) - len(ours) <= 2


def _shared_steps(one: str, other: str) -> int:
    pairs = zip(reversed(pointers.steps(one)), reversed(pointers.steps(other)), strict=False)
    same = [_plain(left) == _plain(right) for left, right in pairs]
    return [*same, False].index(False)


def _plain(step: str) -> tuple[str, ...] | str:
    return words(step.partition("#")[0]) or step
