"""The values that a recorded call names: in its path, its query and its body."""

from collections.abc import Iterator, Sequence

from tracetwin.core.context import EvalContext, ValueSource
from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.schema import Schema
from tracetwin.core.state import State
from tracetwin.language.inputs import QueryValue, Sent
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text, is_integer

Parameters = Sequence[dict[str, str]]  # of each exchange's path

_MAX_ARGUMENTS = 12  # that are tried as an id, the outermost first
_NO_SCHEMA, _NO_STATE, _NO_VALUES = Schema(), State(), ValueSource()


def is_id_value(value: Json) -> bool:
    return is_integer(value) or (isinstance(value, str) and value != "")


def argument(source: Expression, exchange: Exchange, parameters: Parameters) -> str | None:
    """The text that a recorded call gave for a path parameter, a query parameter or a member."""
    call, in_path = exchange.call, parameters[exchange.ordinal] if parameters else {}
    value = source.evaluate(
        EvalContext(_NO_SCHEMA, _NO_STATE, call, in_path, _NO_VALUES, 0, infer=True, body=call.body)
    )
    return as_text(value) if is_id_value(value) else None


def shared_arguments(route: Route, exchanges: Sequence[Exchange]) -> list[tuple[Expression, str]]:
    """The query parameters and members that could name an entity in every call, each with its name."""
    shared = [
        (source, name)
        for source, name in _arguments_of(exchanges[0])
        if not _is_request_id(route, source) and all(argument(source, call, ()) for call in exchanges)
    ]
    return shared[:_MAX_ARGUMENTS]


def _arguments_of(exchange: Exchange) -> Iterator[tuple[Expression, str]]:
    yield from ((QueryValue(name), name) for name, _ in exchange.call.query)
    for at, value in pointers.leaves(exchange.call.body, arrays=False):
        if at and is_id_value(value):
            yield Sent(at), pointers.last_name(at)


def _is_request_id(route: Route, source: Expression) -> bool:
    """JSON-RPC gives each request an id, which names no entity."""
    return source == Sent("/id") and "body:method" in route.selector
