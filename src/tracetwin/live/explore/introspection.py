"""What a GraphQL schema suggests: the members of recorded variables, and calls for what none has asked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import graphql
from graphql import GraphQLError, GraphQLSchema, get_named_type, get_nullable_type, is_leaf_type

from tracetwin.capture.openapi import Described, member_slots
from tracetwin.live.explore.endpoints import Endpoint
from tracetwin.live.explore.session import Session
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject

_SCALARS: dict[str, JsonObject] = {
    "Int": {"type": "integer"},
    "Float": {"type": "number"},
    "Boolean": {"type": "boolean"},
    "ID": {"type": "string", "format": "id"},
    "Date": {"type": "string", "format": "date"},
    "DateTime": {"type": "string", "format": "date-time"},
}
_DEEPEST = 2  # filters hold themselves, under AND and OR
_VARIABLES = "/body/variables"


def introspect(session: Session, like: Endpoint) -> GraphQLSchema | None:
    """The schema at an endpoint's path. The exchange is not stored: no twin is asked to repeat it."""
    draft = like.plainest.draft | {"body": {"query": graphql.get_introspection_query()}}
    answer = session.send_aside(like.route, draft)
    with suppress(GraphQLError, TypeError, KeyError, AttributeError):
        return graphql.build_client_schema(pointers.get(answer.body, "/data"))
    return None


def suggest(schema: GraphQLSchema, endpoints: Sequence[Endpoint]) -> Iterator[Described]:
    """Note what each endpoint's variables take. Give each root field that has something never asked for."""
    used = _Used(schema)
    for endpoint in endpoints:
        for text in dict.fromkeys(
            pointers.get(example.draft, "/body/query") for example in endpoint.examples
        ):
            with suppress(GraphQLError, TypeError):
                document = graphql.parse(text)
                graphql.visit(document, graphql.TypeInfoVisitor(used.types, used))
                if text == pointers.get(endpoint.plainest.draft, "/body/query"):
                    endpoint.suggested |= _variable_slots(schema, document)
    for keyword, root in (("query", schema.query_type), ("mutation", schema.mutation_type)):
        for name, field in root.fields.items() if root else ():
            assert root
            shown = get_named_type(field.type)
            wanted = {(root.name, name), *((root.name, name, argument) for argument in field.args)}
            if keyword == "query":
                wanted |= {(shown.name, member) for member in _plain_fields(shown)}
            if not wanted <= used.names:
                yield _described(endpoints[0], keyword, name, field)


class _Used(graphql.Visitor):
    """The fields and arguments that documents hold."""

    def __init__(self, schema: GraphQLSchema) -> None:
        super().__init__()
        self.types = graphql.TypeInfo(schema)
        self.names: set[tuple[str, ...]] = set()

    def enter_field(self, node: graphql.FieldNode, *_: object) -> None:
        if parent := self.types.get_parent_type():
            self.names.add((parent.name, node.name.value))
            for argument in node.arguments or ():
                if isinstance(argument.value, graphql.VariableNode):  # a literal cannot be varied
                    self.names.add((parent.name, node.name.value, argument.name.value))


def _variable_slots(schema: GraphQLSchema, document: graphql.DocumentNode) -> dict[str, JsonObject]:
    operation = graphql.get_operation_ast(document)
    types = {
        definition.variable.name.value: graphql.type_from_ast(schema, definition.type)
        for definition in (operation.variable_definitions if operation else None) or ()
    }
    return dict(
        member_slots(_VARIABLES, {"properties": {name: _schema(type) for name, type in types.items()}})
    )


def _described(like: Endpoint, keyword: str, name: str, field: graphql.GraphQLField) -> Described:
    declared = ", ".join(f"${argument}: {given.type}" for argument, given in field.args.items())
    passed = ", ".join(f"{argument}: ${argument}" for argument in field.args)
    title = f"{name[0].upper()}{name[1:]}InFull"
    heading, call = (f"{title}({declared})", f"{name}({passed})") if field.args else (title, name)
    document = f"{keyword} {heading} {{ {call}{_selection(get_named_type(field.type))} }}"
    variables = {"properties": {argument: _schema(given.type) for argument, given in field.args.items()}}
    return Described(
        replace(like.route, tool=title, selector={"field": f"{keyword}.{name}"}),
        slots=dict(member_slots(_VARIABLES, variables)),
        required=tuple(
            f"{_VARIABLES}/{a}" for a, given in field.args.items() if graphql.is_non_null_type(given.type)
        ),
        fixed={"body": {"query": document, "operationName": title, "variables": {}}},
        shows=get_named_type(field.type).name,
    )


def _plain_fields(type: Json) -> list[str]:
    """Those that need no argument."""
    fields = getattr(type, "fields", {})
    return [
        name
        for name, field in fields.items()
        if not any(map(graphql.is_required_argument, field.args.values()))
    ]


def _selection(type: Json, depth: int = 0, is_inside: bool = False) -> str:
    """Every field of a type, and of the entities in it their ids."""
    if is_leaf_type(type):
        return ""
    names = _plain_fields(type)
    if is_inside and "id" in names:
        return " { id }"
    inner = {name: get_named_type(type.fields[name].type) for name in names}
    selected = [
        name + _selection(inner[name], depth + 1, is_inside or "id" in names)
        for name in names
        if is_leaf_type(inner[name]) or depth <= _DEEPEST
    ]
    return f" {{ {' '.join(selected or ['__typename'])} }}"


def _schema(type: Json, depth: int = 0) -> JsonObject:
    type = get_nullable_type(type)
    if isinstance(type, graphql.GraphQLList):
        return {"type": "array", "items": _schema(type.of_type, depth)}
    if isinstance(type, graphql.GraphQLEnumType):
        return {"type": "string", "enum": list(type.values)}
    if isinstance(type, graphql.GraphQLInputObjectType):
        fields = type.fields if depth < _DEEPEST else {}
        return {
            "type": "object",
            "properties": {name: _schema(field.type, depth + 1) for name, field in fields.items()},
            "required": [name for name, field in fields.items() if graphql.is_required_input_field(field)],
        }
    return _SCALARS.get(getattr(type, "name", ""), {"type": "string"})
