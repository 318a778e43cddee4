"""The exchanges behind each rule. The gate checks a route's rules together, but a call uses only some."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Guard, Part, members_read, parts_of
from tracetwin.core.schema import is_field, shown_name
from tracetwin.core.verdict import Verdict
from tracetwin.twin.model import Model
from tracetwin.twin.summary import roles_of
from tracetwin.values import pointers
from tracetwin.values.data import Json

_MAX_SEARCHED = 200  # exchanges of one route; the first few that use a rule are proof enough


class Rule(NamedTuple):
    role: str
    description: str
    shown_by: Sequence[int]  # with no exchange, the rule is assumed
    is_in_doubt: bool = False


class Evidence:
    def __init__(self, model: Model, verdict: Verdict) -> None:
        self._model, self._verdict = model, verdict
        exchanges = (model.exchanges[ordinal] for ordinal in verdict.ordinals)
        self._accepted = [exchange for exchange in exchanges if exchange.succeeded][:_MAX_SEARCHED]
        self._names: dict[int, set[str]] = {}

    def with_query(self, name: str) -> list[int]:
        return [
            exchange.ordinal
            for exchange in self._accepted
            if any(name in (sent, sent.partition("[")[0]) for sent, _ in exchange.call.query)
        ]

    def with_members(self, members: Sequence[str]) -> list[int]:
        return [exchange.ordinal for exchange in self._accepted if _sends(exchange, members)]

    def rules(self, operation: Operation) -> Iterator[Rule]:
        calls = self._calls_of(operation) if not operation.assumption else []
        ordinals = [exchange.ordinal for exchange in calls]
        guards = {id(guard): guard for guard in operation.guards}
        for role, part in roles_of(operation):
            lines = part.describe().splitlines()
            guard = guards.get(id(part))
            if guard and guard.answers:
                for constraint, ordinal in guard.rejections():
                    shown_by = self._rejected() if ordinal is None else [ordinal]
                    yield Rule("guard", f"rejects a call if {constraint.describe()}", shown_by)
            elif guard and _is_a_precaution(guard):
                yield from (Rule("precaution", line, ()) for line in lines)
            elif cells := part.assignments():
                for line, (cell, expression) in zip(lines, cells.items(), strict=False):
                    yield Rule(role, line, self._showing(cell, expression, calls), _is_in_doubt(expression))
                yield from (Rule(role, line, ordinals) for line in lines[len(cells) :])
            else:
                yield from (Rule(role, line, ordinals, _is_in_doubt(part)) for line in lines)

    def _calls_of(self, operation: Operation) -> list[Exchange]:
        """Of a route's several operations, each is credited with the calls that are like its model."""
        if len(self._model.operations_of[operation.tool]) == 1:
            return self._accepted
        if (ordinal := operation.reply.ordinal) is None:
            return []
        form = _form_of(self._model.exchanges[ordinal])
        return [exchange for exchange in self._accepted if _form_of(exchange) == form]

    def _rejected(self) -> list[int]:
        return [ordinal for ordinal in self._verdict.ordinals if not self._model.exchanges[ordinal].succeeded]

    def _showing(self, cell: str, expression: Part, calls: list[Exchange]) -> list[int]:
        """Each call that sent what the rule reads, with the read that first showed its field, if need be."""
        members, name, found = members_read(expression), shown_name(cell), []
        for exchange in calls:
            if members and not _sends(exchange, members):
                continue
            if not is_field(cell) or name in self._names_in(exchange.ordinal):
                found.append(exchange.ordinal)
                continue
            later = (
                ordinal for ordinal in self._verdict.checked_record_ordinals if ordinal > exchange.ordinal
            )
            if (
                read := next((ordinal for ordinal in later if name in self._names_in(ordinal)), None)
            ) is not None:
                found += [exchange.ordinal, read]
        return list(dict.fromkeys(found))

    def _names_in(self, ordinal: int) -> set[str]:
        if ordinal not in self._names:
            body = self._model.exchanges[ordinal].answer.body
            self._names[ordinal] = {
                pointers.last_name(pointer) for pointer, _ in pointers.walk(body) if pointer
            }
        return self._names[ordinal]


def closed_sets(operations: Sequence[Operation]) -> dict[str, set[str]]:
    """The members whose every choice the application itself listed, in an error."""
    known = [guard.rejections() for operation in operations for guard in operation.guards]
    return {member: set(words) for part in parts_of(known) for member, words in part.pins().items()}


def unknown_cells(operations: Sequence[Operation]) -> list[str]:
    """The fields that a write leaves with a value that no rule explains."""
    cells = (
        cell
        for operation in operations
        for part in parts_of(operation.effects)
        for cell, expression in part.assignments().items()
        if not expression.is_known
    )
    return list(dict.fromkeys(map(shown_name, cells)))


def _is_a_precaution(guard: Guard) -> bool:
    """Whether it refuses what the recording never tried, and says nothing of what was recorded."""
    return not guard.answers and not guard.body_schema({}, infer=False)


def _is_in_doubt(part: Part) -> bool:
    return any(inner.doubt() for inner in parts_of(part))


def _form_of(exchange: Exchange) -> tuple[int, type, set[str]]:
    return exchange.answer.status, type(exchange.call.body), {name for name, _ in exchange.call.query}


def _sends(exchange: Exchange, members: Sequence[str]) -> bool:
    """A member may lie in an element of a bulk call, so only the end of its pointer counts."""
    wanted = tuple(_without_elements(member) for member in members)
    body: Json = exchange.call.body
    return any(_without_elements(pointer).endswith(wanted) for pointer, _ in pointers.walk(body))


def _without_elements(pointer: str) -> str:
    return "".join(f"/{step}" for step in pointers.steps(pointer) if step != "*" and not step.isdecimal())
