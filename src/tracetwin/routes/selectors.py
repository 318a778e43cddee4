"""Operations that share one path, and the selectors that tell them apart.

A selector's keys say where a call names its operation:

    body:NAME     a member of the body, such as JSON-RPC's `method`
    query:NAME    a query parameter, such as `action`
    graphql       the operation's name, or else its first root field

A key `default:NAME` selects nothing. It holds a body member that every recorded call spelled alike, such as
a GraphQL document, and that a tool's caller may therefore leave out.
"""

import re
from collections.abc import Mapping, Sequence

from tracetwin.core.messages import Call, Exchange
from tracetwin.routes.graphql import operation_of
from tracetwin.routes.shapes import outline
from tracetwin.routes.templates import segments
from tracetwin.values.text import words

Selector = dict[str, str]

_OPERATION_NAMES = frozenset(
    {"action", "method", "op", "operation", "cmd", "command", "do", "fn", "func", "function", "wsfunction"}
)
_DISPATCHER_WORDS = frozenset({"api", "rpc", "jsonrpc", "ajax", "php", "cgi", "aspx", "ashx", "do"})
_OPERATION = re.compile(r"[A-Za-z_][\w./:-]{0,99}", re.ASCII)
_PROTOCOL_MEMBERS = ("jsonrpc", "operationName", "query")


def selects(selector: Mapping[str, str], call: Call) -> bool:
    return all(_read(key, call) == value for key, value in selector.items() if not key.startswith("default:"))


def operation_name(selector: Mapping[str, str]) -> str:
    return " ".join(value for key, value in selector.items() if not key.startswith("default:"))


def members_at(selector: Mapping[str, str], place: str) -> dict[str, str]:
    """The names and values of one sort of key: "body", "query" or "default"."""
    return {key.partition(":")[2]: value for key, value in selector.items() if key.startswith(f"{place}:")}


def split_operations(template: str, exchanges: Sequence[Exchange]) -> list[tuple[Selector, list[Exchange]]]:
    """The exchanges of one method and template, by operation. Those that name none stay together."""
    for key in _candidate_keys(exchanges):
        groups: dict[str | None, list[Exchange]] = {}
        for exchange in exchanges:
            name = _read(key, exchange.call)
            groups.setdefault(name if name and _OPERATION.fullmatch(name) else None, []).append(exchange)
        named = [group for name, group in groups.items() if name]
        if named and (_is_protocol(key, named) or _is_dispatcher(template) or _answer_differently(named)):
            return [
                ({key: name} | _defaults(key, group) if name else {}, group) for name, group in groups.items()
            ]
    return [({}, list(exchanges))]


def _read(key: str, call: Call) -> str | None:
    place, _, name = key.partition(":")
    if place == "graphql":
        return operation_of(call)
    if place == "query":
        return next((value for sent, value in call.query if sent == name), None)
    value = call.body.get(name) if isinstance(call.body, dict) else None
    return value if isinstance(value, str) else None


def _candidate_keys(exchanges: Sequence[Exchange]) -> list[str]:
    calls = [exchange.call for exchange in exchanges]
    in_query = {name for call in calls for name, _ in call.query}
    in_body = {name for call in calls if isinstance(call.body, dict) for name in call.body}
    return [
        *(["graphql"] if "query" in in_query | in_body or "operationName" in in_query | in_body else []),
        *sorted(f"query:{name}" for name in in_query if name.lower() in _OPERATION_NAMES),
        *sorted(f"body:{name}" for name in in_body if name.lower() in _OPERATION_NAMES),
    ]


def _is_protocol(key: str, groups: list[list[Exchange]]) -> bool:
    if key != "body:method":
        return key == "graphql"
    bodies = [exchange.call.body for group in groups for exchange in group]
    return all("jsonrpc" in body or body.keys() <= {"id", "method", "params"} for body in bodies) and any(
        "jsonrpc" in body or "params" in body for body in bodies
    )


def _is_dispatcher(template: str) -> bool:
    """Whether a path, such as `/api.php`, names a program and no kind of thing."""
    last = words(segments(template.rstrip("/"))[-1])[-1:]
    return not last or last[0] in _DISPATCHER_WORDS


def _answer_differently(groups: list[list[Exchange]]) -> bool:
    """`?action=login` on an audit log is a filter: whatever its value, the answers are much alike."""
    outlines = [
        {name for each in group if each.answer.ok for name in outline(each.answer.body)} for group in groups
    ]
    fullest = max(outlines, key=len)
    return any(2 * len(other & fullest) < len(other) for other in outlines)


def _defaults(key: str, exchanges: list[Exchange]) -> Selector:
    names = {"graphql": _PROTOCOL_MEMBERS[1:], "body:method": _PROTOCOL_MEMBERS[:1]}.get(key, ())
    sent = {name: {_read(f"body:{name}", each.call) for each in exchanges} for name in names}
    return {
        f"default:{name}": value
        for name, values in sent.items()
        if len(values) == 1
        for value in values
        if value
    }
