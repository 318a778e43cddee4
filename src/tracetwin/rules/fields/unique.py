import uuid
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.freshness import are_fresh, draw_unused
from tracetwin.values.data import ABSENT, Json
from tracetwin.values.ids import is_uuid


@dataclass(frozen=True)
class Uuid(Expression):
    """A field is a new UUID.

    Example: each device has a `pairing_uuid` of its own.
    Near miss: `tenant_uuid` is the same on all devices.
    """

    generated = True

    upper: bool = False

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if all(map(is_uuid, question.values)) and are_fresh(question):
            yield cls.like(question.values)

    @classmethod
    def like(cls, samples: list[str]) -> Expression:
        return cls(upper="".join(samples).isupper())

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        def draw() -> str:
            text = str(uuid.UUID(bytes=scene.random_bytes(16), version=4))
            return text.upper() if self.upper else text

        return seen if is_uuid(seen) else draw_unused(scene, draw)

    def describe(self) -> str:
        return "a new UUID"
