"""Where a twin says that each type's entities are read and written."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tracetwin.capture.scrubbing.names import Secrecy, secrecy
from tracetwin.core.messages import Call, Exchange
from tracetwin.core.route import Route
from tracetwin.core.schema import SCOPE, EntityType, is_field
from tracetwin.learn.structure.forms import PARAMETER, shape_of
from tracetwin.routes import fill, parameters_of
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, as_text, dumps, is_scalar

Scope = tuple[str, ...]


@dataclass(eq=False)
class Thing:
    """An entity of the live application, as it was last read."""

    type: str
    scope: Scope
    id: str
    fields: JsonObject
    sent: JsonObject = field(default_factory=dict)  # the members that the explorer gave it

    @property
    def address(self) -> Scope:
        return (*self.scope, self.id)

    def path(self, template: str) -> str:
        """A template's last parameter is the id. An id may need less of the scope than its list does."""
        return filled(template, (*self.scope[: len(parameters_of(template)) - 1], self.id))


@dataclass(eq=False)
class Collection:
    type: EntityType
    item: str  # the template of one entity's path, recorded or implied
    lists: list[Route]  # those that show one scope; its own first
    create: Route | None

    @property
    def name(self) -> str:
        return self.type.name

    @property
    def id_field(self) -> str:
        return self.type.id_field or ""

    @property
    def is_created_by_name(self) -> bool:
        """Whether a create is sent to the new entity's own path."""
        return self.create is not None and _names_one(self.create.template, self.type)

    @property
    def create_template(self) -> str:
        """Without the new entity's name."""
        template = self.create.template if self.create else self.type.collection_template
        return template.rstrip("/").rpartition("/")[0] or "/" if self.is_created_by_name else template

    def things_in(self, body: Json, path_values: Sequence[str]) -> list[Thing]:
        things = []
        for fields in objects_in(body, self.id_field):
            scope = [
                dict(enumerate(path_values)).get(index)
                if pointer.startswith("/" + SCOPE)
                else pointers.get(fields, pointer)
                for index, pointer in enumerate(self.type.scope)
            ]
            if all(map(is_scalar, scope)):
                id = as_text(fields[self.id_field])
                things.append(Thing(self.name, tuple(map(as_text, scope)), id, fields))
        return things


class Chart:
    def __init__(self, model: Model, recorded: Sequence[Exchange]) -> None:
        """`recorded` is what the user recorded, which shows how the application is meant to be called."""
        self.model = model
        self._recorded: dict[str, list[Exchange]] = {}
        for exchange in recorded:
            if (match := model.router.match(exchange.call)) and exchange.call.body is not UNKNOWN:
                call = replace(exchange.call, query=_without_credentials(exchange.call))
                self._recorded.setdefault(match[0].tool, []).append(replace(exchange, call=call))
        # Where several operations share a path, a changed body could select any of them.
        self.routes = [route for route in model.routes if route.ordinals and not route.selector]
        self.reads = [route for route in self.routes if self._only_reads(route)]
        self.writes = [route for route in self.routes if model.verdict_of[route.tool].writes]
        types = sorted(model.schema.types.values(), key=lambda type: len(type.scope))
        self.collections = {type.name: self._collection(type) for type in types if type.id_field}

    def tried(self, route: Route) -> list[Exchange]:
        return self._recorded.get(route.tool, [])

    def accepted(self, route: Route | None) -> list[Exchange]:
        return [exchange for exchange in self.tried(route) if exchange.answer.ok] if route else []

    def effect(self, route: Route) -> tuple[str, str | None]:
        verdict = self.model.verdict_of[route.tool]
        return verdict.effect, verdict.type

    def owner(self, template: str) -> Collection | None:
        """The collection whose entity a path names, or lies below."""
        shape = shape_of(template)
        owners = [each for each in self.collections.values() if _starts(shape, shape_of(each.item))]
        return max(owners, key=lambda each: len(shape_of(each.item)), default=None)

    def at_item(self, collection: Collection) -> list[Route]:
        """The writes to an entity's own path."""
        return [route for route in self.writes if shape_of(route.template) == shape_of(collection.item)]

    def listing(self, route: Route, scope: Scope) -> Call:
        """The plainest call of a list."""
        path = filled(route.template, scope)
        if route.method == "GET":
            # A switch that every recorded call sent, such as `list=true`, may be what makes it a list.
            queries = [each.call.query for each in self.accepted(route)] or [()]
            shared = (pair for pair in queries[0] if all(pair in query for query in queries))
            return Call("GET", path, tuple(pair for pair in shared if pair[1] == "true" and queries[1:]))
        calls = [each.call for each in self.accepted(route)] or [Call(route.method, path)]
        return replace(min(calls, key=lambda call: len(dumps(call.body or None))), path=path)

    def recorded_things(self) -> dict[str, dict[Scope, Thing]]:
        """The entities that the recording began with."""
        held: dict[str, dict[Scope, Thing]] = {name: {} for name in self.collections}
        for row in self.model.rows:
            known = {
                cell: value for cell, value in row.cells.items() if is_field(cell) and value is not UNKNOWN
            }
            for address in row.addresses(self.model.schema.types[row.type].address):
                if address and row.type in held:
                    held[row.type][address] = Thing(row.type, address[:-1], address[-1], known)
        return held

    def _only_reads(self, route: Route) -> bool:
        verdict = self.model.verdict_of[route.tool]
        if verdict.writes or any(each.effects for each in self.model.operations_of[route.tool]):
            return False
        return route.method == "GET" or (verdict.served and verdict.effect == "list")

    def _collection(self, type: EntityType) -> Collection:
        own = shape_of(type.collection_template)
        about = [route for route in self.routes if self.effect(route)[1] == type.name]
        lists = [route for route in self.reads if shape_of(route.template) == own]
        lists += [each for each in about if self.effect(each)[0] == "list" and each in self.reads]
        items = [
            route.template
            for route in about
            if self.effect(route)[0] in ("item", "update", "delete")
            and shape_of(route.template)[-1:] == (PARAMETER,)
            and len(parameters_of(route.template)) <= len(type.address)
        ]
        creates = [route for route in about if self._creates(route, type) and self.accepted(route)]
        deleted = {shape_of(route.template) for route in about if route.method == "DELETE"}
        implied = item_template(type.collection_template)

        def likelihood(item: str) -> tuple[bool, bool, int]:
            """An action may end in the id too, as `POST /join/{id}` does."""
            return shape_of(item) == shape_of(implied), shape_of(item) in deleted, -len(item)

        return Collection(
            type,
            max(items, key=likelihood, default=implied),
            list({route.tool: route for route in lists}.values()),
            min(
                creates,
                key=lambda route: (_names_one(route.template, type), shape_of(route.template) != own),
                default=None,
            ),
        )

    def _creates(self, route: Route, type: EntityType) -> bool:
        if not _names_one(route.template, type):
            return route.method == "POST" and self.effect(route)[0] == "create"
        kinds = {self.effect(route)[0], *(each.kind for each in self.model.operations_of[route.tool])}
        return route.method in ("POST", "PUT") and "create" in kinds


def filled(template: str, values: Sequence[str]) -> str:
    return fill(template, dict(zip(parameters_of(template), values, strict=False)))


def item_template(template: str) -> str:
    """The item route that a list implies, which ends as the list's does."""
    stem = template.removesuffix("/").removesuffix(".json")
    return f"{stem}/{{implied}}{template[len(stem) :]}"


def objects_in(body: Json, id_field: str) -> list[JsonObject]:
    """The outermost objects of an answer that have an id."""
    for _, value in pointers.walk(body, arrays=False):
        found = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
        if found and all(is_scalar(each.get(id_field)) for each in found):
            return found
    return []


def _names_one(template: str, type: EntityType) -> bool:
    more_than_its_list = len(parameters_of(template)) > len(parameters_of(type.collection_template))
    return more_than_its_list and shape_of(template)[-1:] == (PARAMETER,)


def _starts(shape: tuple[str, ...], start: tuple[str, ...]) -> bool:
    return shape[: len(start)] == start


def _without_credentials(call: Call) -> tuple[tuple[str, str], ...]:
    return tuple(pair for pair in call.query if secrecy(pair[0]) is not Secrecy.ALWAYS)
