"""What an expression can read: the call, the row, and the element in hand."""

from dataclasses import dataclass

from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, quoted


@dataclass(frozen=True)
class Sent(Expression):
    pointer: str

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return pointers.get(scene.body, self.pointer)

    def members_read(self) -> tuple[str, ...]:
        return (self.pointer,)

    def describe(self) -> str:
        return f"the sent {quoted(self.pointer)}" if self.pointer else "the body"


@dataclass(frozen=True)
class PathValue(Expression):
    parameter: str

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return scene.parameters.get(self.parameter, ABSENT)

    def describe(self) -> str:
        return f"the path's {self.parameter}"


@dataclass(frozen=True)
class QueryValue(Expression):
    parameter: str
    default: Json = ABSENT

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return next((value for name, value in scene.call.query if name == self.parameter), self.default)

    def describe(self) -> str:
        return f"the query's {quoted(self.parameter)}"


@dataclass(frozen=True)
class Field(Expression):
    """A value of the row, as the call has left it so far."""

    pointer: str

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return scene.value(scene.row, self.pointer) if scene.row else ABSENT

    def cells_read(self) -> tuple[str, ...]:
        return (pointers.head(self.pointer),)

    def describe(self) -> str:
        return f"the field {quoted(self.pointer)}"


@dataclass(frozen=True)
class Element(Expression):
    pointer: str = ""

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return pointers.get(scene.element, self.pointer)

    def describe(self) -> str:
        return f"its {quoted(self.pointer)}" if self.pointer else "itself"
