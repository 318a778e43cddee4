"""The layout of an application: its kinds of entity, and what each read shows of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.schema import SCOPE
from tracetwin.learn.structure.forms import PARAMETER, Form, Kind, Shape
from tracetwin.learn.structure.payloads import (
    Parameters,
)
from tracetwin.rules.fields.inputs import PathValue
from tracetwin.values import pointers


@dataclass(frozen=True)
class Place:
    """A path that names one entity."""

    kind: Kind
    pointers: tuple[str, ...]  # that its parameters give, in order

    def bindings(self, route: Route) -> dict[str, Expression]:
        by_path = {at: PathValue(name) for at, name in zip(self.pointers, route.parameters, strict=False)}
        return self.kind.defaults | by_path


@dataclass
class Layout:
    exchanges: Sequence[Exchange]
    parameters: Parameters
    routes: Sequence[Route]
    writing: set[str] = field(default_factory=set)  # tools
    idle: set[int] = field(default_factory=set)  # the exchanges that look like writes and changed nothing
    kinds: list[Kind] = field(default_factory=list)
    forms: list[Form] = field(default_factory=list)
    places: dict[Shape, Place] = field(default_factory=dict)
    aliases: dict[Shape, Place] = field(default_factory=dict)  # paths that name an entity and are not its own
    collections: dict[Shape, Place] = field(default_factory=dict)  # a path that lists a kind, or would

    def recorded(self, route: Route) -> list[Exchange]:
        return [self.exchanges[ordinal] for ordinal in route.ordinals]

    def places_along(self, shape: Shape) -> list[Place]:
        """The entities that a path runs through, outermost first."""
        return [place for end in range(1, len(shape) + 1) if (place := self.named_by(shape[:end]))]

    def named_by(self, shape: Shape) -> Place | None:
        return self.places.get(shape) or self.aliases.get(shape)


def prefixes(shape: Shape) -> list[Shape]:
    """A path up to each of its parameters."""
    return [shape[: end + 1] for end, each in enumerate(shape) if each == PARAMETER]


def scope_cell(shape: Shape, index: int) -> str:
    """The pointer of the cell that holds a path's parameter, named after the segment before it."""
    nouns = [[each for each in ("path", *prefix) if each != PARAMETER][-1] for prefix in prefixes(shape)]
    number = nouns[: index + 1].count(nouns[index])
    return pointers.child("", SCOPE + nouns[index] + (f".{number}" if number > 1 else ""))
