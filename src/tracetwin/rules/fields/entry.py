from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.sources import equal_sources
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, equal, is_scalar


@dataclass(frozen=True)
class MapEntry(Expression):
    """A write sets one entry of a map, under a key that it was sent or has made.

    Example: a new user has `"acl": {"u7Kq": {"read": true}}` beside `"id": "u7Kq"`.
    Near miss: the key is the same in every call, so it may be a plain member.
    """

    pointer: str
    key: Expression
    value: Expression

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if cls in question.asked_by or not all(isinstance(value, dict) for value in question.values):
            return
        changed = [
            [key for key, value in each.value.items() if not equal(value, old.get(key, ABSENT))]
            for each in question.examples
            for old in [_held(each.scene, question.pointer)]
        ]
        if any(len(keys) != 1 for keys in changed) or len({keys[0] for keys in changed}) < 2:
            return
        pairs = list(zip(question.examples, (keys[0] for keys in changed), strict=True))
        sources = equal_sources(question, replace(pairs[0][0], value=pairs[0][1]))
        entries = (replace(each, value=each.value[key]) for each, key in pairs)
        if sources and (value := question.ask(cls, entries, "*")):
            yield from (cls(question.pointer, source.expression, value) for source in sources)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        key = self.key.evaluate(scene)
        if not is_scalar(key) or (scene.before and pointers.get(scene.before.cells, self.pointer) is UNKNOWN):
            return UNKNOWN
        value = self.value.evaluate(scene, pointers.get(seen, pointers.child("", as_text(key))))
        return UNKNOWN if value in (UNKNOWN, ABSENT) else _held(scene, self.pointer) | {as_text(key): value}

    def describe(self) -> str:
        return f"a map in which {self.key.describe()} has {self.value.describe()}"


def _held(scene: Scene, pointer: str) -> JsonObject:
    old = scene.held_before(pointer)
    return old if isinstance(old, dict) else {}
