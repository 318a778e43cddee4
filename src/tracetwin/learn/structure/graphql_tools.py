"""The name of a root field's tool, and the document that it sends unless its caller gives one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import graphql

from tracetwin.core.messages import Call, Exchange
from tracetwin.core.route import Route
from tracetwin.routes import name_tool, operation_name
from tracetwin.routes.graphql import operation_of
from tracetwin.routes.graphql_fields import PART, RootField, Selected, root_fields
from tracetwin.values.data import Json

_SCALARS: dict[type, str] = {bool: "Boolean", int: "Int", float: "Float", str: "String"}


def with_documents(routes: Sequence[Route], recorded: Sequence[Exchange]) -> tuple[Route, ...]:
    """A recorded document that passes each argument on under its own name gives the tool its name."""
    tools, taken = [route.tool for route in routes], set[str]()
    named = {}
    # A root field comes before a document that the application could not run, and that bore the same name.
    for route in sorted(routes, key=lambda route: "field" not in route.selector):
        tool, selector = route.tool, route.selector
        if "field" in selector:
            calls = [recorded[ordinal].call for ordinal in route.ordinals]
            if model := _model_call(calls):
                tool = name_tool(route.method, route.template, taken, operation_of(model) or "")
            document = model.body["query"] if model else _written([root_fields(call)[0] for call in calls])
            selector = selector | {"default:query": document}
        if tool in taken:
            tool = name_tool(route.method, route.template, {*taken, *tools}, operation_name(selector))
        taken.add(tool)
        named[route.tool] = replace(route, tool=tool, selector=selector)
    return tuple(named[route.tool] for route in routes)


def _model_call(calls: list[Call]) -> Call | None:
    """The first call whose document has a variable for every argument that was ever sent."""
    fields = [root_fields(call)[0] for call in calls]
    arguments = {name for field in fields for name in field.selected.arguments}
    opaque = {PART} | {
        operation_of(call) for call, field in zip(calls, fields, strict=True) if not _passes_on(field)
    }
    for call, field in zip(calls, fields, strict=True):
        operations = [node for node in field.document.definitions if node.kind == "operation_definition"]
        if (
            operation_of(call) not in opaque
            and len(operations) == 1
            and arguments <= _variables(field).keys()
        ):
            return call
    return None


def _variables(field: RootField) -> dict[str, str]:
    """The name of the variable that each argument is given, if it is given one."""
    arguments = field.nodes[0].arguments or ()
    return {a.name.value: a.value.name.value for a in arguments if isinstance(a.value, graphql.VariableNode)}


def _passes_on(field: RootField) -> bool:
    arguments = (argument.name.value for argument in field.nodes[0].arguments or ())
    return all(_variables(field).get(name) == name for name in arguments)


def _written(fields: list[RootField]) -> str:
    """A document with a variable for each argument, and the selection that was sent most often."""
    types = {
        name: _type_of(name, value) for field in fields for name, value in field.selected.arguments.items()
    }
    for field in fields:
        definitions = field.operation.variable_definitions or ()
        declared = {node.variable.name.value: graphql.print_ast(node.type) for node in definitions}
        types |= {name: declared[variable] for name, variable in _variables(field).items()}
    variables = ", ".join(f"${name}: {type}" for name, type in types.items())
    arguments = ", ".join(f"{name}: ${name}" for name in types)
    selection = Counter(_printed(field.selected.fields) for field in fields).most_common(1)[0][0]
    operation, _, name = fields[0].name.partition(".")
    if not types:
        return f"{operation} {{ {name}{selection} }}"
    return f"{operation} ({variables}) {{ {name}({arguments}){selection} }}"


def _type_of(name: str, literal: Json) -> str:
    """A literal does not say its type. The twin does not check it, so the likeliest will do."""
    return "ID" if name.lower().endswith("id") else _SCALARS.get(type(literal), "JSON")


def _printed(fields: tuple[Selected, ...]) -> str:
    texts = [
        f"... on {field.only_on} {{ {field.name}{_printed(field.fields)} }}"
        if field.only_on
        else field.name + _printed(field.fields)
        for field in fields
        if not field.arguments
    ]
    return f" {{ {' '.join(dict.fromkeys(texts)) or '__typename'} }}" if fields else ""
