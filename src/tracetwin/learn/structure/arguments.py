"""The values that a recorded call names: in its path, its query and its body."""

from collections.abc import Sequence

from tracetwin.core.context import EvalContext, ValueSource
from tracetwin.core.messages import Call, Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.schema import Schema
from tracetwin.core.state import State
from tracetwin.language.inputs import QueryValue, Sent
from tracetwin.learn.lexicon import EQUALS_PREFIX, MOST_ARGUMENTS
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text, is_integer

Parameters = Sequence[dict[str, str]]  # of each exchange's path

_NO_SCHEMA, _NO_STATE, _NO_VALUES = Schema(), State(), ValueSource()


def is_id_value(value: Json) -> bool:
    return is_integer(value) or (isinstance(value, str) and value != "")


def argument(source: Expression, exchange: Exchange, parameters: Parameters = ()) -> str | None:
    """The text that a recorded call gave for a path parameter, a query parameter or a member."""
    call, in_path = exchange.call, parameters[exchange.ordinal] if parameters else {}
    value = source.evaluate(
        EvalContext(_NO_SCHEMA, _NO_STATE, call, in_path, _NO_VALUES, 0, infer=True, body=call.body)
    )
    return as_text(value) if is_id_value(value) else None


def is_aimed_by_a_filter(call: Call) -> bool:
    """Whether an edit names its entity as a list would filter for it: `PATCH /boats?id=eq.4`."""
    return call.method in ("PATCH", "PUT") and any(text.startswith(EQUALS_PREFIX) for _, text in call.query)


def shared_arguments(route: Route, exchanges: Sequence[Exchange]) -> list[tuple[Expression, str]]:
    """The query parameters and members that could name an entity in every call, each with its name."""
    first = exchanges[0].call
    sent: list[tuple[Expression, str]] = [
        (QueryValue(name, prefix=EQUALS_PREFIX * is_aimed_by_a_filter(first)), name)
        for name, _ in first.query
    ]
    for at, value in pointers.leaves(first.body, arrays=False):
        is_request_id = at == "/id" and "body:method" in route.selector  # JSON-RPC's
        if at and is_id_value(value) and not is_request_id:
            sent.append((Sent(at), pointers.last_name(at)))
    return [pair for pair in sent if all(argument(pair[0], call) for call in exchanges)][:MOST_ARGUMENTS]
