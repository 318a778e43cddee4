"""From a capture's exchanges to its routes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.core.route import Route
from tracetwin.routes.mentions import Mentions
from tracetwin.routes.names import name_tool
from tracetwin.routes.router import Router
from tracetwin.routes.schemas import describe
from tracetwin.routes.selectors import operation_name, split_operations
from tracetwin.routes.templates import parameters_of
from tracetwin.routes.templating import Templates, find_templates
from tracetwin.values.data import Blank, grouped

_METHOD_ORDER = {method: rank for rank, method in enumerate(("GET", "POST", "PUT", "PATCH", "DELETE"))}


def find_routes(exchanges: Sequence[Exchange]) -> tuple[Route, ...]:
    return routes_of(find_templates(exchanges, Mentions(exchanges)), exchanges)


def routes_of(templates: Templates, exchanges: Sequence[Exchange]) -> tuple[Route, ...]:
    """The routes, in the order of their templates. Each exchange is listed by the one that it matches."""
    drafts = sorted(_drafts(templates), key=_order)
    # Templates can overlap, and the router has the last word on where a call goes.
    router = Router(drafts)
    matched: dict[int, list[Exchange]] = {}
    for exchange in exchanges:
        found = router.match(exchange.call)
        assert found, f"no template fits {exchange.call}"
        matched.setdefault(id(found[0]), []).append(exchange)
    routes = []
    taken: set[str] = set()
    for draft in drafts:
        if recorded := matched.get(id(draft)):
            tool = name_tool(draft.method, draft.template, taken, operation_name(draft.selector))
            taken.add(tool)
            routes.append(as_recorded(replace(draft, tool=tool), recorded))
    return tuple(routes)


def _drafts(templates: Templates) -> Iterator[Route]:
    for template, recorded in templates.items():
        for method, alike in grouped(recorded, lambda exchange: exchange.call.method).items():
            for selector, _ in split_operations(template, alike):
                yield Route("", method, template, parameters_of(template), selector)


def _order(route: Route) -> tuple[str, int, str, str]:
    rank = _METHOD_ORDER.get(route.method, len(_METHOD_ORDER))
    return route.template, rank, route.method, operation_name(route.selector)


def as_recorded(route: Route, exchanges: list[Exchange]) -> Route:
    """A route with what its exchanges show of it."""
    sent = [exchange for exchange in exchanges if not isinstance(exchange.call.body, Blank)]
    # A rejected body may have been rejected for its types.
    accepted = [exchange for exchange in sent if exchange.succeeded] or sent
    return replace(
        route,
        query=tuple(sorted({name for exchange in exchanges for name, _ in exchange.call.query})),
        body_schema=describe([exchange.call.body for exchange in accepted]) if sent else None,
        ordinals=tuple(exchange.ordinal for exchange in exchanges),
    )
