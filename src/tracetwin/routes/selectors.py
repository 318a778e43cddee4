"""Operations that share one path, and the selectors that tell them apart.

A selector's keys say where a call names its operation:

    body:NAME     a member of the body, such as JSON-RPC's `method`
    query:NAME    a query parameter, such as `action`
    header:NAME   a header, such as `X-Amz-Target` or `Accept`
    graphql       the operation's name, or else its first root field
    field         the first root field of a GraphQL operation, such as `query.post`
    selection     a digest of the GraphQL document, where several were sent under one name

A key `default:NAME` selects nothing. It holds a body member that every recorded call spelled alike, such as
a GraphQL document, and that a tool's caller may therefore leave out.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from tracetwin.capture.variants import choosing_headers_of, variant_of
from tracetwin.core.messages import Call, Exchange
from tracetwin.core.route import Route
from tracetwin.routes.graphql import operation_of, root_field_of, selection_of
from tracetwin.routes.shapes import outline
from tracetwin.routes.templates import segments
from tracetwin.values.data import grouped
from tracetwin.values.text import words

Selector = dict[str, str]

_OPERATION_NAMES = frozenset(
    {"action", "method", "op", "operation", "cmd", "command", "do", "fn", "func", "function", "wsfunction"}
)
_OPERATION_HEADER = "x-amz-target"
_DISPATCHER_WORDS = frozenset({"api", "rpc", "jsonrpc", "ajax", "php", "cgi", "aspx", "ashx", "do"})
_OPERATION = re.compile(r"[A-Za-z_][\w./:-]{0,99}", re.ASCII)
_PROTOCOL_MEMBERS = ("jsonrpc", "operationName", "query")


def selects(selector: Mapping[str, str], call: Call) -> bool:
    return all(_read(key, call) == value for key, value in selector.items() if not key.startswith("default:"))


def operation_name(selector: Mapping[str, str]) -> str:
    return " ".join(_brief(key, value) for key, value in selector.items() if _names(key))


def action_name(selector: Mapping[str, str]) -> str:
    """The operation's name, without the "query" or "mutation" that stands before a root field."""
    return selector.get("field", "").partition(".")[2] or operation_name(selector)


def _names(key: str) -> bool:
    return key != "selection" and not key.startswith("default:")


def _brief(key: str, name: str) -> str:
    """A header qualifies each operation by its service, as in `Queues_20240101.GetQueue`."""
    return name.rpartition(".")[2] if key == f"header:{_OPERATION_HEADER}" else name


def line_of(route: Route) -> str:
    """A route as messages name it: `GET /users/{id}`, or `POST /graphql GetUser`."""
    return f"{route.method} {route.template} {operation_name(route.selector)}".rstrip()


def named_operation(selector: Mapping[str, str], call: Call) -> str:
    """The operation that a call names where this selector would look."""
    return " ".join(_brief(key, _read(key, call) or "") for key in selector if _names(key))


def members_at(selector: Mapping[str, str], place: str) -> dict[str, str]:
    """The names and values of one sort of key: "body", "query", "header" or "default"."""
    return {key.partition(":")[2]: value for key, value in selector.items() if key.startswith(f"{place}:")}


def split_operations(template: str, exchanges: Sequence[Exchange]) -> list[tuple[Selector, list[Exchange]]]:
    """The exchanges of one method and template, by operation. Those that name none stay together."""
    by_field = grouped(exchanges, lambda exchange: next(iter(exchange.call.selection), ""))
    others = by_field.pop("", [])
    operations = [({"field": name}, group) for name, group in by_field.items()]
    # Beside the routes of root fields, only the very document that was recorded has a route of its own.
    operations += _named_operations(template, others, exact=bool(operations))
    return [
        (selector | variant, alike) for selector, named in operations for variant, alike in _variants(named)
    ]


def _variants(exchanges: list[Exchange]) -> Iterator[tuple[Selector, list[Exchange]]]:
    """The exchanges by the headers that choose their answer. The usual variant takes calls that send none."""
    groups = grouped(exchanges, lambda exchange: _variant(exchange.call))
    usual = max(groups, key=lambda variant: (not variant, len(groups[variant])), default=())
    for variant, alike in groups.items():
        yield {f"header:{name}": value for name, value in variant if variant != usual}, alike


def _variant(call: Call) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name, value) for name in sorted(choosing_headers_of(call)) if (value := variant_of(call, name))
    )


def _named_operations(
    template: str, exchanges: Sequence[Exchange], *, exact: bool
) -> list[tuple[Selector, list[Exchange]]]:
    for key in _candidate_keys(exchanges):
        groups = grouped(exchanges, partial(_operation_at, key))
        named = [group for name, group in groups.items() if name]
        if named and (_is_protocol(key, named) or _is_dispatcher(template) or _answer_differently(named)):
            return [
                operation
                for name, group in groups.items()
                for operation in _operations(key, name, group, exact)
            ]
    return [({}, list(exchanges))]


def _operation_at(key: str, exchange: Exchange) -> str | None:
    name = _read(key, exchange.call)
    return name if name and _OPERATION.fullmatch(name) else None


def _operations(
    key: str, name: str | None, exchanges: list[Exchange], exact: bool
) -> list[tuple[Selector, list[Exchange]]]:
    """Two GraphQL documents of one name may ask for different fields, and then each is an operation."""
    if not name:
        return [({}, exchanges)]
    groups = grouped(exchanges, lambda exchange: selection_of(exchange.call) if key == "graphql" else None)
    if len(groups.keys() - {None}) < 2 and not exact:
        groups = {None: exchanges}
    return [
        ({key: name} | ({"selection": selection} if selection else {}) | _defaults(key, group), group)
        for selection, group in groups.items()
    ]


def _read(key: str, call: Call) -> str | None:
    place, _, name = key.partition(":")
    if place == "graphql":
        return operation_of(call)
    if place == "field":
        return next(iter(call.selection), None) or root_field_of(call)
    if place == "selection":
        return selection_of(call)
    if place == "header":
        return variant_of(call, name) or None
    if place == "query":
        return next((value for sent, value in call.query if sent == name), None)
    value = call.body.get(name) if isinstance(call.body, dict) else None
    return value if isinstance(value, str) else None


def _candidate_keys(exchanges: Sequence[Exchange]) -> list[str]:
    calls = [exchange.call for exchange in exchanges]
    in_query = {name for call in calls for name, _ in call.query}
    has_the_header = any(_OPERATION_HEADER in call.headers for call in calls)
    in_body = {name for call in calls if isinstance(call.body, dict) for name in call.body}
    return [
        *([f"header:{_OPERATION_HEADER}"] if has_the_header else []),
        *(["body:_method"] if "_method" in in_body else []),
        *(["graphql"] if "query" in in_query | in_body or "operationName" in in_query | in_body else []),
        *sorted(f"query:{name}" for name in in_query if name.lower() in _OPERATION_NAMES),
        *sorted(f"body:{name}" for name in in_body if name.lower() in _OPERATION_NAMES),
    ]


def _is_protocol(key: str, groups: list[list[Exchange]]) -> bool:
    if key != "body:method":
        return key in ("graphql", "body:_method") or key.startswith("header:")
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
        {name for other in group if other.answer.ok for name in outline(other.answer.body)}
        for group in groups
    ]
    fullest = max(outlines, key=len)
    return any(2 * len(other & fullest) < len(other) for other in outlines)


def _defaults(key: str, exchanges: list[Exchange]) -> Selector:
    names = {"graphql": _PROTOCOL_MEMBERS[1:], "body:method": _PROTOCOL_MEMBERS[:1]}.get(key, ())
    sent = {name: {_read(f"body:{name}", exchange.call) for exchange in exchanges} for name in names}
    alike = {name: values.pop() for name, values in sent.items() if len(values) == 1}
    return {f"default:{name}": value for name, value in alike.items() if value}
