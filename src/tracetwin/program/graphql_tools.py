"""A GraphQL root field as a tool: the schema of its body, and the document that it sends by default."""

import graphql
from graphql import GraphQLArgument, GraphQLField, GraphQLInputField

from tracetwin.values.data import JsonObject

_SCALARS = {"Int": "integer", "Float": "number", "Boolean": "boolean", "String": "string", "ID": "string"}
_INPUT_DEPTH = 4  # input types may nest themselves
_SELECTION_DEPTH = 3  # enough for a connection's edges and their nodes


def default_document(operation: str, name: str, field: GraphQLField) -> str:
    """A document with a variable for each argument, which selects the fields that take none."""
    if not field.args:
        return f"{operation} {{ {name}{_selection(field.type, ())} }}"
    variables = ", ".join(f"${argument}: {given.type}" for argument, given in field.args.items())
    arguments = ", ".join(f"{argument}: ${argument}" for argument in field.args)
    return f"{operation} ({variables}) {{ {name}({arguments}){_selection(field.type, ())} }}"


def body_schema(field: GraphQLField) -> JsonObject:
    variables = _object_schema(field.args, _INPUT_DEPTH)
    return {
        "type": "object",
        "properties": {"variables": variables, "query": {"type": "string"}},
        "required": ["variables"] if variables["required"] else [],
    }


def _selection(type: graphql.GraphQLOutputType, above: tuple[object, ...]) -> str:
    named = graphql.get_named_type(type)
    if graphql.is_leaf_type(named):
        return ""
    selected = []
    for name, field in getattr(named, "fields", {}).items():
        inner = graphql.get_named_type(field.type)
        too_deep = len(above) + 1 >= _SELECTION_DEPTH or inner in (*above, named)
        if any(map(graphql.is_required_argument, field.args.values())):
            continue
        if graphql.is_leaf_type(inner) or not too_deep:
            selected.append(name + _selection(field.type, (*above, named)))
    return f" {{ {' '.join(selected) or '__typename'} }}"


def _object_schema(
    members: dict[str, GraphQLArgument] | dict[str, GraphQLInputField], depth: int
) -> JsonObject:
    properties, required = {}, []
    for name, member in members.items():
        described = {"description": member.description} if member.description else {}
        properties[name] = _input_schema(member.type, depth) | described
        if graphql.is_non_null_type(member.type) and not (member.ast_node and member.ast_node.default_value):
            required.append(name)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _input_schema(type: graphql.GraphQLInputType, depth: int) -> JsonObject:
    if isinstance(type, graphql.GraphQLNonNull):
        return _input_schema(type.of_type, depth)
    if isinstance(type, graphql.GraphQLList):
        return {"type": "array", "items": _input_schema(type.of_type, depth)}
    if isinstance(type, graphql.GraphQLEnumType):
        return {"type": "string", "enum": list(type.values)}
    if isinstance(type, graphql.GraphQLInputObjectType):
        return _object_schema(type.fields, depth - 1) if depth else {"type": "object"}
    return {"type": _SCALARS[type.name]} if type.name in _SCALARS else {}
