"""A form: one recorded call of a served write, as a pattern for new ones."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from tracetwin.api import Twin
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression, cells_read, members_read, parts_of
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import Row
from tracetwin.engine.catalog import Tool
from tracetwin.language.addresses.enveloped import Enveloped
from tracetwin.language.addresses.one import One
from tracetwin.language.addresses.several import Several
from tracetwin.routes import ArgumentError, to_arguments
from tracetwin.tasks.incidentals import assignments, assigns
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject

_FORMS_PER_OPERATION = 12
_FORMS: WeakKeyDictionary[Twin, list["Form"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Form:
    tool: Tool
    operation: Operation
    arguments: JsonObject  # as recorded

    @cached_property
    def members(self) -> JsonObject:
        """The values that were sent for one target, by pointer, without the one that names it."""
        body = self._body_of_one
        leaves = {} if body is ABSENT else dict(pointers.leaves(body, arrays=False))
        return {at: value for at, value in leaves.items() if at not in self.id_members and value != {}}

    @cached_property
    def key(self) -> dict[str, Expression]:
        """The pointers by whose values the operation finds its entity, and where the call holds each."""
        addresses = (part for part in parts_of(self.operation.address) if isinstance(part, One))
        return next((each.bindings for each in addresses if each.type == self.operation.type), {})

    @cached_property
    def id_members(self) -> dict[str, str]:
        """The members that name the entity, each with the pointer whose value it takes."""
        if self.operation.kind == "create" or not self.key:
            return {}
        direct = {member: at for at, source in self.key.items() for member in members_read(source)}
        return dict.fromkeys(members_read(self.operation.address), list(self.key)[-1]) | direct

    @property
    def is_bulk(self) -> bool:
        return isinstance(self.operation.address, Several)

    def cells_fed_by(self, member: str) -> list[str]:
        """The pointers of the entity that take their values from a member."""
        fed = [
            cell + member.removeprefix(read)
            for cell, reads in self._reads.items()
            for read in reads
            if pointers.within(member, read)
        ]
        for assign in assigns(self.operation):
            if assign.open_at is not None and pointers.within(member, assign.open_at):
                fed.append(member.removeprefix(assign.open_at))
        named_alike = sorted(fed, key=lambda cell: pointers.last_name(cell) != pointers.last_name(member))
        return [cell for cell in dict.fromkeys(named_alike) if cell]

    def derives(self, pointer: str) -> bool:
        """Whether the operation works a value out from the entity's other cells."""
        return any(
            pointers.within(pointer, at) and cells_read(rule) for at, rule in assignments(self.operation)
        )

    def reference_at(self, schema: Schema, member: str) -> Reference | None:
        fed = self.cells_fed_by(member)
        for reference in schema.references_from(self.operation.type):
            if any(pointers.within(reference.pointers[-1], cell) for cell in fed):
                return reference
        return None

    def schema_at(self, member: str) -> JsonObject:
        schema = self._schema_of_one
        for step in pointers.steps(member):
            schema = schema.get("properties", {}).get(step, {})
        return schema

    def body(self, targets: list[JsonObject]) -> Json:
        """The body that sends these members for each target."""
        bodies = [self._assembled(members) for members in targets]
        address = self.operation.address
        if isinstance(address, Enveloped):
            return {address.member: bodies}
        if not isinstance(address, Several):
            return bodies[0]
        if address.element_kind == "object":
            return pointers.put(self.arguments["body"], address.pointer, bodies)
        return pointers.put(bodies[0], address.pointer, [members[address.pointer] for members in targets])

    def _assembled(self, members: JsonObject) -> Json:
        body: Json = {} if isinstance(self._body_of_one, dict) else ABSENT
        for pointer, value in members.items():
            body = pointers.put(body, pointer, value)
        return body

    @cached_property
    def _reads(self) -> dict[str, list[str]]:
        return {pointer: members_read(expression) for pointer, expression in assignments(self.operation)}

    @cached_property
    def _body_of_one(self) -> Json:
        body, address = self.arguments.get("body", ABSENT), self.operation.address
        if isinstance(address, Enveloped):
            return pointers.get(body, pointers.child(pointers.child("", address.member), 0))
        if isinstance(address, Several) and address.element_kind == "object":
            return pointers.get(body, pointers.child(address.pointer, 0))
        return body

    @cached_property
    def _schema_of_one(self) -> JsonObject:
        schema: JsonObject = {}
        for guard in (*self.operation.when, *self.operation.guards):
            schema = guard.body_schema(schema, infer=False)
        return schema


def forms_of(twin: Twin) -> list[Form]:
    if twin not in _FORMS:
        tools = twin.episode()._tools
        _FORMS[twin] = [
            Form(tools[operation.tool], operation, arguments)
            for operation in served_writes(twin)
            for arguments in [
                each for each in recorded(twin._model, tools[operation.tool]) if _suits(operation, each)
            ][:_FORMS_PER_OPERATION]
        ]
    return _FORMS[twin]


def served_writes(twin: Twin) -> list[Operation]:
    """A batch has no effect of its own. Tasks ask for the calls that it carries, and it may carry them."""
    model, infer = twin._model, twin.episode()._mode.infer
    writes = (each for each in model.operations if each.writes and each.effects)
    return [each for each in writes if not each.assumption or (infer and model.route_of[each.tool].ordinals)]


def recorded(model: Model, tool: Tool, *, accepted: bool = True) -> list[JsonObject]:
    """The arguments of a tool's recorded calls: those that the application accepted, or the others."""
    found = []
    for exchange in (model.exchanges[ordinal] for ordinal in tool.route.ordinals):
        if (200 <= exchange.answer.status < 400) == accepted:
            try:
                found.append(to_arguments(tool.route, exchange.call, query=tool.query, headers=tool.headers))
            except ArgumentError:
                continue
    return found


def matters(operations: list[Operation], member: str) -> bool:
    """Whether a member of a body can change the outcome. A note that the application drops cannot.

    A bulk write reads from each element, so what is read may begin anywhere in the member's pointer.
    """
    if any(not each.effects or any(a.open_at is not None for a in assigns(each)) for each in operations):
        return True
    sent = _names_in(member)
    tails = [sent[start:] for start in range(len(sent))] or [sent]
    read = map(_names_in, members_read(operations))
    return any(tail[: len(each)] == each[: len(tail)] for each in read for tail in tails)


def is_lost(operations: list[Operation], member: str, row: Row) -> bool:
    """Whether all that a member goes into is unknown in a written row, so that no grade can see it."""
    fed = [
        cell
        for operation in operations
        for cell, rule in (assignments(operation) if operation.type == row.type else ())
        if any(pointers.within(member, at) or pointers.within(at, member) for at in members_read(rule))
    ]
    return bool(fed) and all(row.cells.get(pointers.head(cell)) is UNKNOWN for cell in fed)


def _names_in(pointer: str) -> list[str]:
    return [step for step in pointers.steps(pointer) if step != "*" and not step.isdecimal()]


def path_arguments(tool: Tool) -> list[str]:
    return list(tool.input_schema["properties"])[: len(tool.route.parameters)]


def _suits(operation: Operation, arguments: JsonObject) -> bool:
    if not isinstance(operation.address, Several):
        return True
    elements = pointers.get(arguments.get("body"), operation.address.pointer)
    return isinstance(elements, list) and bool(elements)
