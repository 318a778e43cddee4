"""Any credential is accepted, and stays out of the log.

Headers and cookies never reach a call. In a query or a body, the recorded stand-in takes the place of what
the client sent.
"""

from collections import Counter
from dataclasses import replace

from tracetwin.capture.scrubbing.looks import is_opaque
from tracetwin.capture.scrubbing.names import Secrecy, secrecy
from tracetwin.core.messages import Call, Exchange, Refusal
from tracetwin.core.route import Route
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, equal

_HIDDEN = "[hidden]"
_SHORTEST_SOUGHT = 4  # a shorter value would be found in ordinary words


def with_recorded_credentials(model: Model, route: Route, call: Call, *, keep_body: bool = False) -> Call:
    """The call as the recorded client would have signed it."""
    if call.query or route.query:
        call = _with_recorded_query(model, route, call)
    if isinstance(call.body, dict) and model.credentials_of[route.tool] and not keep_body:
        call = replace(call, body=_with_recorded_members(model, route, call.body))
    return call


def without_credentials(call: Call, refusal: Refusal) -> tuple[Call, Refusal]:
    """A refused call, for the log. It is never replayed, so it needs nothing that is named like a secret."""
    message = refusal.message

    def hide(name: str, value: Json) -> Json:
        nonlocal message
        if isinstance(value, dict):
            return {inner: hide(inner, member) for inner, member in value.items()}
        if isinstance(value, list):
            return [hide(name, element) for element in value]
        if not isinstance(value, str) or not value or secrecy(name) < Secrecy.TOKEN:
            return value
        if len(value) >= _SHORTEST_SOUGHT:
            message = message.replace(value, _HIDDEN)
        return _HIDDEN

    query, body = tuple((name, hide(name, value)) for name, value in call.query), hide("", call.body)
    return replace(call, query=query, body=body), replace(refusal, message=message)


def _with_recorded_query(model: Model, route: Route, call: Call) -> Call:
    names = [name for name in (*route.query, *(name for name, _ in call.query)) if secrecy(name)]
    for name in dict.fromkeys(names):
        queries = [dict(model.exchanges[ordinal].call.query) for ordinal in route.ordinals]
        recorded = Counter(query[name] for query in queries if name in query)
        sent = dict(call.query).get(name)
        if sent in recorded or not _is_credential(model, name, list(recorded)):
            continue
        query = tuple(pair for pair in call.query if pair[0] != name)
        if recorded and (sent is not None or recorded.total() == len(queries)):
            query += ((name, recorded.most_common(1)[0][0]),)
        call = replace(call, query=query)
    return call


def _is_credential(model: Model, name: str, recorded: list[str]) -> bool:
    """`token` or `key` may as well choose what is read, unless the client sent it to most routes."""
    if secrecy(name) is Secrecy.ALWAYS:
        return True
    carriers = sum(name in route.query for route in model.routes)
    everywhere = carriers > max(1, len(model.routes) // 2)
    return everywhere and (secrecy(name) is Secrecy.TOKEN or all(map(is_opaque, recorded)))


def _with_recorded_members(model: Model, route: Route, body: Json) -> Json:
    """A recorded credential stays, so that the stand-in of a wrong password still meets its rejection."""
    recorded = [model.exchanges[ordinal] for ordinal in route.ordinals]
    accepted = (
        exchange for exchange in recorded if exchange.succeeded or 300 <= exchange.answer.status < 400
    )
    leaves = list(pointers.leaves(body))
    closest = max(accepted, key=lambda exchange: sum(_sent(exchange, *leaf) for leaf in leaves), default=None)
    if closest is None:
        return body
    for at in model.credentials_of[route.tool]:
        sent, stand_in = pointers.get(body, at), pointers.get(closest.call.body, at)
        is_new = (
            isinstance(sent, str) and sent and not any(_sent(exchange, at, sent) for exchange in recorded)
        )
        if is_new and stand_in is not ABSENT:
            body = pointers.put(body, at, stand_in)
    return body


def _sent(exchange: Exchange, at: str, value: Json) -> bool:
    return equal(pointers.get(exchange.call.body, at), value)
