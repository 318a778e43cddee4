"""The scenes in which errors are worded.

An error reads the call through `scene.element`, so that nothing in it counts as a member of the body whose
effect is known.
"""

from dataclasses import dataclass, replace

from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.state import Row
from tracetwin.values.data import ABSENT, UNKNOWN, Json
from tracetwin.values.ids import is_digits


@dataclass(frozen=True)
class Numeral(Expression):
    """A text of the path that an error gives back as a number."""

    source: Expression

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        return int(value) if is_digits(value) else UNKNOWN

    def describe(self) -> str:
        return f"{self.source.describe()} as a number"


def at_fault(scene: Scene, value: Json = ABSENT, holder: Row | None = None) -> Scene:
    """The scene in which an error is worded."""
    return replace(scene, before=holder, row=holder, element={"value": value, "body": scene.body})


def lacking(scene: Scene, address: list[str]) -> Scene:
    """The scene in which an error says that no entity has an address. Routes name its parts differently."""
    outer = {str(depth): value for depth, value in enumerate(reversed(address[:-1]))}
    element = {"value": address[-1] if address else ABSENT, "body": scene.body, "outer": outer}
    return replace(scene, before=None, row=None, element=element)
