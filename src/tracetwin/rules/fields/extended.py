from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression, members_read
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.inputs import PathValue, Sent
from tracetwin.rules.fields.sources import sources
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, quoted


@dataclass(frozen=True)
class Extended(Expression):
    """What is sent is added to the end of an array, or taken out of it.

    Example: `{"add": ["calm"]}` takes `"moods"` from `["keen"]` to `["keen", "calm"]`.
    Near miss: the array was empty, so it may as well have been replaced.
    """

    pointer: str
    source: Expression
    removes: bool = False

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = next((each for each in question.examples if _is_resized(question, each)), None)
        for source in sources(question, example) if example else ():
            if isinstance(source.expression, Sent | PathValue) and not source.name.isdecimal():
                yield from (cls(question.pointer, source.expression, removes) for removes in (False, True))
        if example and cls not in question.asked_by and all(map(_ends_in_an_object, question.values)):
            added = question.ask(
                cls, (replace(each, value=each.value[-1]) for each in question.examples), "*"
            )
            if added and members_read(added):
                yield cls(question.pointer, added)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        old = scene.held_before(self.pointer)
        sent = self.source.evaluate(scene, seen[-1] if isinstance(seen, list) and seen else ABSENT)
        if old is UNKNOWN or sent is ABSENT or sent is UNKNOWN:
            return old if sent is ABSENT else UNKNOWN
        held = old if isinstance(old, list) else []
        named = sent if isinstance(sent, list) else [sent]
        if self.removes:
            return [each for each in held if not any(equal(each, other) for other in named)]
        new = [*held, *named]
        if len(distinct(new)) < len(new) and not equal(new, seen):
            new = distinct(new)
            if not equal(new, seen):
                scene.assume("in-doubt", f"{quoted(self.pointer)} may or may not hold an element twice.")
        return new

    def describe(self) -> str:
        return f"what it was, {'without' if self.removes else 'and then'} {self.source.describe()}"


def _ends_in_an_object(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[-1], dict)


def _is_resized(question: Question, example: Example) -> bool:
    old = example.scene.held_before(question.pointer)
    return isinstance(old, list) and isinstance(example.value, list) and 0 < len(old) != len(example.value)
