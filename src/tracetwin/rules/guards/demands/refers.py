from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tracetwin.core.conditions import Condition
from tracetwin.core.evidence import Lesson
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.rules.guards.demands.demand import Certainty, Demand, Offence
from tracetwin.rules.guards.demands.inputs import Input, writes_of_the_type
from tracetwin.rules.guards.wording import mentions
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text, is_empty, is_scalar, quoted
from tracetwin.values.text import stems, words

_NAMES = ("/name", "/slug", "/login", "/username")


@dataclass(frozen=True)
class Refers(Demand):
    """A sent reference must name an entity that exists.

    Example: `"site": 999` was answered `no site has the id 999`.
    Near miss: a create named a tag that did not exist, and the application made it.
    """

    cues = frozenset({"found", "exist", "unknown", "invalid", "related", "foreign", "such"})
    habitual = basic = customary = True

    member: str
    inner: str  # where the ids lie inside the member, such as "/*/id"
    target: str
    by: str  # what they are of the target
    scope: tuple[str, ...] = ()  # the cells that the two entities share

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        scenes = [case.scene for each in writes_of_the_type(lesson) for case in each.cases]
        for reference in _references(lesson):
            for each in (each for each in inputs if reference.cell in each.cells):
                guesses = list(cls._guesses(reference, each))
                if not any(each.sent) and stems(each.name) | {"id"} == stems(reference.cell) | {"id"}:
                    yield guesses[0]  # it was only ever sent empty, but its name says that it takes an id
                tried = (guess for guess in guesses if any(map(guess._ids, scenes)))
                yield from islice((guess for guess in tried if not any(map(guess.offence, scenes))), 1)
        for each in (each for each in inputs if not each.cells):
            yield from cls._unstored(lesson, each, scenes)

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        yield from cls.suspect(lesson, inputs)
        known = {reference.cell for reference in _references(lesson)}
        for each in inputs:
            if known.isdisjoint(each.cells) and any("id" in words(cell) for cell in each.cells[:1]):
                targets = list(cls._holding_all(lesson, each))
                yield from targets if len(targets) == 1 and mentions(said, each.name) else ()

    @classmethod
    def _holding_all(cls, lesson: Lesson, input: Input) -> Iterator["Refers"]:
        """A `payer_id` is named for no type, but may hold only the ids of one."""
        seen = {as_text(value) for value in input.seen if is_scalar(value)}
        for type in lesson.schema.types.values():
            ids = {as_text(row.cells.get(type.id_field or "")) for row in lesson.history.rows[type.name]}
            is_within_reach = type is not lesson.type and set(type.scope) <= set(lesson.type.scope)
            if type.id_field and is_within_reach and len(seen) > 2 and seen <= ids:
                yield cls(input.member, "", type.name, type.address[-1], type.scope)

    @classmethod
    def _unstored(cls, lesson: Lesson, input: Input, scenes: list[Scene]) -> Iterator["Refers"]:
        """A member such as the `user_id` of an action names an entity, though no field keeps it."""
        noun = stems(input.name) - {"id"}
        for type in lesson.schema.types.values():
            if type.id_field and noun and noun == stems(type.name) and type is not lesson.type:
                guess = cls(
                    input.member, "/*" if isinstance(input.sent[0], list) else "", type.name, type.address[-1]
                )
                if any(map(guess._ids, scenes)) and not any(map(guess.offence, scenes)):
                    yield guess

    @classmethod
    def _guesses(cls, reference: Reference, input: Input) -> Iterator["Refers"]:
        *scope, id = reference.target_pointers
        keys = (id, *_NAMES)
        if any(isinstance(value, list) for value in input.sent):
            places = [*(("/*", key) for key in keys), *((f"/*{key}", key) for key in keys)]
        else:
            places = [("", key) for key in keys]
        return (cls(input.member, inner, reference.target, by, tuple(scope)) for inner, by in places)

    def _ids(self, scene: Scene) -> list[Json]:
        values = pointers.gather(scene.body, self.member + self.inner)
        return [value for value in values if is_scalar(value) and not is_empty(value)]

    def offence(self, scene: Scene) -> Offence | None:
        own = scene.row.cells if scene.row else {}
        scope = {at: as_text(value) for at in self.scope if is_scalar(value := pointers.get(own, at))}
        table = scene.state.tables[self.target]
        for id in self._ids(scene):
            wanted = scope | {self.by: as_text(id)}
            if not table.count(tuple(wanted), tuple(wanted.values())):
                message = f"{quoted(self.member)} names {quoted(id)}, which is none of the {self.target}."
                certainty = Certainty.PLAIN if self._knows_all(scene, wanted) else Certainty.OPEN
                return Offence(message, id, certainty=certainty)
        return None

    def _knows_all(self, scene: Scene, wanted: dict[str, str]) -> bool:
        conditions = [Condition(at, "in", (value,)) for at, value in wanted.items()]
        covered = scene.schema.types[self.target].coverage.includes(conditions)
        removed = (self.target, wanted[self.by]) in scene.state.removed
        unknown = scene.state.tables[self.target].has_unknown((self.by,))
        return (covered or removed) and not unknown and scene.knows_members(self.target)

    def names(self) -> tuple[str, ...]:
        return (self.name, self.target)

    def reads_like(self, other: Demand) -> bool:
        return isinstance(other, Refers) and (other.by in _NAMES) == (self.by in _NAMES)

    def describe(self) -> str:
        return f"{quoted(self.member)} must name one of the {self.target}"


def _references(lesson: Lesson) -> list[Reference]:
    """The type's references, and its `parent` even if no entity was seen to have one."""
    type = lesson.type
    references = lesson.schema.references_from(type.name)
    for cell in ("parent", "parent_id", "parentId"):
        if type.id_field and cell in lesson.assignments and all(each.cell != cell for each in references):
            references.append(Reference(type.name, (pointers.child("", cell),), type.name, type.address[-1:]))
    return references
