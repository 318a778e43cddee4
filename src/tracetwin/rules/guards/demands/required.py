from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.scene import Scene
from tracetwin.rules.guards.demands.demand import Demand, Offence
from tracetwin.rules.guards.demands.inputs import Input
from tracetwin.rules.guards.naming import NAMES, foremost_name, has_an_identity, plain
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, kind, quoted

_MAIN_TEXTS = ("subject", "summary", "label", "text", "message")


def _is_essential(input: Input, names: tuple[str, ...] = NAMES) -> bool:
    """Whether the member says what an entity is called, and no entity does without it."""
    own = input.stored.count("/") == 1 or input.member.count("/") == 1
    return own and plain(input.name) in names and bool(input.held) and all(input.seen)


@dataclass(frozen=True)
class Required(Demand):
    """A member must be sent.

    Example: the one create without `"title"` was answered `title is required`.
    Near miss: that create left out `"notes"` too, which the error does not name.
    """

    code = "member-missing"
    cues = frozenset({"required", "missing", "blank", "empty", "provide", "must", "set"})
    habitual = True
    of_the_type = False
    stands_alone = False

    member: str
    foremost: bool = False  # whether it is the name that the entity can least do without

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        for each in filter(_is_essential, inputs) if lesson.operation.kind == "create" else ():
            holder = pointers.parent(each.member)
            beside = [other.name for other in inputs if pointers.parent(other.member) == holder]
            if plain(each.name) != "name" or not has_an_identity(beside):
                yield cls(each.member, foremost=each.name == foremost_name(beside))

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        bodies = [case.scene.body for case in lesson.cases]
        for each in inputs:
            if any(pointers.get(body, each.member) is not ABSENT for body in bodies):
                yield cls(each.member)

    def offence(self, scene: Scene) -> Offence | None:
        holder = pointers.get(scene.body, pointers.parent(self.member))
        if isinstance(holder, dict) and pointers.steps(self.member)[-1] not in holder:
            return Offence(f"{quoted(self.member)} is missing.")
        return None

    def reads_like(self, other: Demand) -> bool:
        """A slug beside a title may well be made from it, unless another type was seen to need its slug."""
        return isinstance(other, Required) and (self.foremost or other.name == self.name)

    def describe(self) -> str:
        return f"{quoted(self.member)} must be sent"


@dataclass(frozen=True)
class Filled(Demand):
    """A text must not be blank.

    Example: every entity has a `"name"`, so `"name": ""` is in doubt.
    Near miss: one entity's `"title"` is empty.
    """

    cues = frozenset({"blank", "empty", "required", "short", "least"})
    habitual = basic = customary = True

    member: str

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        return (cls(each.member) for each in inputs if _is_essential(each, (*NAMES, *_MAIN_TEXTS)))

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        return (cls(each.member) for each in inputs if "" not in each.sent)

    def offence(self, scene: Scene) -> Offence | None:
        value = pointers.get(scene.body, self.member)
        if isinstance(value, str) and not value.strip():
            return Offence(f"{quoted(self.member)} is blank.", value)
        return None

    def describe(self) -> str:
        return f"{quoted(self.member)} must not be blank"


@dataclass(frozen=True)
class NotOfType(Demand):
    """A member must not be of a JSON type that the application turned down.

    Example: `"seats": "many"` was answered `seats must be an integer`.
    Near miss: `"seats": "4"` is text too, but many applications read it as a number.
    """

    code = "wrong-type"
    cues = frozenset({"type", "integer", "number", "string", "boolean", "array", "list", "null", "expected"})
    habitual = True
    stands_alone = False

    member: str
    wanted: str
    unwanted: str

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        for each in inputs:
            kinds = {kind(value) for value in each.seen if value is not None}
            if kinds in ({"number"}, {"boolean"}, {"array"}):
                yield cls(each.member, kinds.pop(), "string")

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        for each in inputs:
            value = pointers.get(rejected.body, each.member)
            if value is not ABSENT and kind(value) not in map(kind, each.sent):
                yield cls(each.member, kind(each.sent[0]), kind(value))

    def offence(self, scene: Scene) -> Offence | None:
        value = pointers.get(scene.body, self.member)
        if value is ABSENT or kind(value) != self.unwanted or self._may_be_converted(value):
            return None
        return Offence(f"{quoted(self.member)} is {quoted(value)}, which is no {self.wanted}.", value)

    def _may_be_converted(self, value: object) -> bool:
        if not isinstance(value, str) or self.wanted not in ("number", "boolean"):
            return False
        return value.lstrip("-").replace(".", "", 1).isdecimal() or value.lower() in ("true", "false")

    def reads_like(self, other: Demand) -> bool:
        return isinstance(other, NotOfType) and (other.wanted, other.unwanted) == (self.wanted, self.unwanted)

    def describe(self) -> str:
        return f"{quoted(self.member)} must not be of type {self.unwanted}"
