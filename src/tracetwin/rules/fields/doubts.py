"""Expressions that keep what the recording left open."""

from dataclasses import dataclass

from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values.data import ABSENT, Json, equal, quoted


@dataclass(frozen=True)
class Agreed(Expression):
    """Rivals that all explain the recording. A call on which they differ is in doubt."""

    readings: tuple[Expression, ...]

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        first, *others = (reading.evaluate(scene, seen) for reading in self.readings)
        for other in others:
            if not equal(first, other):
                values = f"{quoted(first)} or {quoted(other)}"
                scene.assume("in-doubt", f"A value here could be {values}: {self.doubt()}")
                break
        return first

    def doubt(self) -> str:
        return f"the recording fits {self.describe()}."

    def describe(self) -> str:
        return " and also ".join(reading.describe() for reading in self.readings)


@dataclass(frozen=True)
class Assumed(Expression):
    """A likely reading that the recording does not confirm."""

    expression: Expression
    why: str

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        scene.assume("unconfirmed", self.why)
        return self.expression.evaluate(scene, seen)

    def doubt(self) -> str:
        return self.why

    def describe(self) -> str:
        return f"by inference, {self.expression.describe()}"
