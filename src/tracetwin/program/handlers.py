"""A program's handlers as routes of a model, in place of the learned ones that they cover."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from tracetwin.core.messages import Exchange, may_write
from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.core.verdict import Verdict
from tracetwin.program.declarations import Declaration, no_such
from tracetwin.program.parts import Function, HandledReply, HandlersChoice, Unrendered
from tracetwin.routes import Router, name_tool, operation_name, parameters_of
from tracetwin.routes.finder import as_recorded
from tracetwin.routes.templates import parse
from tracetwin.twin.model import Model


def covered_routes(model: Model, handlers: Sequence[Declaration], *, by_calls: bool) -> set[str]:
    """The learned tools that the handlers stand in for.

    With `by_calls`, that includes each route whose recorded calls would all go to a handler.
    """
    covered = {route.tool for handler in handlers for route in routes_named(model, handler)}
    for handler in handlers:
        for subject in handler.replaces:
            routes = routes_named(model, replace(handler, subject=subject, selector={}), required=True)
            covered.update(route.tool for route in routes)
    if by_calls:
        router = Router(map(_new_route, handlers))
        for route in model.routes:
            calls = [model.exchanges[ordinal].call for ordinal in route.ordinals]
            if calls and all(map(router.match, calls)):
                covered.add(route.tool)
    return covered


def with_handlers(
    model: Model, functions: Sequence[Function], covered: set[str]
) -> tuple[Model, dict[str, Function]]:
    """The model with a route for each handler and none of those covered, and each new tool's handler."""
    if not functions:
        return model, {}
    inherited = {
        route.tool: (route, function)
        for function in sorted(functions, key=lambda function: bool(function.declaration.selector))
        for route in routes_named(model, function.declaration)
        if function.declaration.tool.offered
    }
    routes = {
        route.tool: route for route in model.routes if route.tool in inherited or route.tool not in covered
    }
    handler_of = {tool: function for tool, (_, function) in inherited.items()}
    for function in functions:
        # A handler of a whole shared path takes the operations that were never recorded too.
        taken = [route for route, handler in inherited.values() if handler is function]
        if not taken or (not function.declaration.selector and all(route.selector for route in taken)):
            route = _new_route(function.declaration)
            tool = name_tool(route.method, route.template, routes, operation_name(route.selector))
            routes[tool], handler_of[tool] = replace(route, tool=tool), function

    recorded = _exchanges_by_tool(routes.values(), model.exchanges)
    operations = [operation for operation in model.operations if operation.tool not in covered]
    verdicts = {verdict.tool: verdict for verdict in model.verdicts if verdict.tool in routes}
    for tool, function in handler_of.items():
        route = as_recorded(routes[tool], recorded.get(tool, []))
        routes[tool] = replace(route, selector=route.selector | function.declaration.selector)
        verdicts[tool] = _verdict(model, routes[tool], function.declaration)
        operations.append(_operation(routes[tool], verdicts[tool], function))
    model = replace(
        model, routes=tuple(routes.values()), verdicts=tuple(verdicts.values()), operations=tuple(operations)
    )
    return model, handler_of


def routes_named(model: Model, declaration: Declaration, *, required: bool = False) -> list[Route]:
    """A rebuild may name a route's parameters otherwise, so their names do not count."""
    method, template = declaration.subject
    selector = {key: value for key, value in declaration.selector.items() if not key.startswith("default:")}
    routes = [
        route
        for route in model.routes
        if (route.method, shape(route.template)) == (method, shape(template))
        and selector.items() <= route.selector.items()
    ]
    if required and not routes:
        lines = [f"{route.method} {route.template}" for route in model.routes]
        raise no_such(declaration.place, "route", " ".join(declaration.subject), lines)
    return routes


def shape(template: str) -> tuple[object, ...]:
    return tuple(part if isinstance(part, str) else part._replace(name="") for part in parse(template))


def _new_route(declaration: Declaration) -> Route:
    method, template = declaration.subject
    return Route("", method, template, parameters_of(template), declaration.selector)


def _exchanges_by_tool(routes: Iterable[Route], exchanges: Iterable[Exchange]) -> dict[str, list[Exchange]]:
    router, by_tool = Router(routes), dict[str, list[Exchange]]()
    for exchange in exchanges:
        if match := router.match(exchange.call):
            by_tool.setdefault(match[0].tool, []).append(exchange)
    return by_tool


def _verdict(model: Model, route: Route, declaration: Declaration) -> Verdict:
    learned = model.verdict_of.get(route.tool)
    writes = learned.writes if learned else may_write(route.method)
    if declaration.tool.read_only is not None:
        writes = not declaration.tool.read_only
    type = learned.type if learned and learned.type in model.schema.types else None
    explanation = f"The program answers it, at {declaration.place}."
    return Verdict(
        route.tool, writes, "override", True, type, explanation=explanation, ordinals=route.ordinals
    )


def _operation(route: Route, verdict: Verdict, function: Function) -> Operation:
    tool = function.declaration.tool
    takes_a_body = {"type": ["object", "array"]} if route.method in ("POST", "PUT", "PATCH") else {}
    schema = tool.body_schema or ({} if route.ordinals else takes_a_body)
    return Operation(
        route.tool,
        "handled-write" if verdict.writes else "handled",
        verdict.type or "",
        HandlersChoice(schema, tool.query),
        HandledReply(200, "", Unrendered(), function=function),
    )
