"""Just enough GraphQL to tell which operation a call runs."""

import hashlib
import re
from functools import lru_cache

from tracetwin.core.messages import Call
from tracetwin.values.data import JsonObject

_TOKEN = re.compile(r'#[^\n]*|"(?:\\.|[^"\\])*+"?|[_A-Za-z]\w*|[{}():@]|\.\.\.', re.ASCII)
_OPENING = re.compile(r"(?:\s|#[^\n]*+)*+(?:\{|(?:query|mutation|subscription|fragment)\b)")
_READ_CHARACTERS = 65_536


def _members(call: Call) -> JsonObject:
    return call.body if isinstance(call.body, dict) else dict(call.query)


def operation_of(call: Call) -> str | None:
    """The operation's name, or its first root field if it has none; None if the call is not GraphQL."""
    members = _members(call)
    document, name = members.get("query"), members.get("operationName")
    # A persisted query is sent as a digest in `extensions`, with no document.
    found = _first_operation(document[:_READ_CHARACTERS]) if isinstance(document, str) else None
    if isinstance(name, str) and name and (found or "extensions" in members or "variables" in members):
        return name
    return found


def root_field_of(call: Call) -> str | None:
    """The first root field that the call selects, such as "mutation.createPost"."""
    members = _members(call)
    document, name = members.get("query"), members.get("operationName")
    if not isinstance(document, str) or len(document) > _READ_CHARACTERS:
        return None
    return _root_field(document, name if isinstance(name, str) and name else None)


@lru_cache(maxsize=256)
def _root_field(document: str, operation_name: str | None) -> str | None:
    import graphql

    try:
        operation = graphql.get_operation_ast(graphql.parse(document, no_location=True), operation_name)
    except (graphql.GraphQLError, RecursionError):
        return None
    for selected in operation.selection_set.selections if operation else ():
        if operation and isinstance(selected, graphql.FieldNode) and selected.name.value != "__typename":
            return f"{operation.operation.value}.{selected.name.value}"
    return None


def selection_of(call: Call) -> str | None:
    """A digest of what the call's document asks for, whatever its layout and its literal arguments."""
    document = _members(call).get("query")
    return _digest(document[:_READ_CHARACTERS]) if isinstance(document, str) else None


@lru_cache(maxsize=256)
def _digest(document: str) -> str:
    tokens = (token for token in _TOKEN.findall(document) if token[0] not in '#"')
    return hashlib.sha256(" ".join(tokens).encode()).hexdigest()[:12]


@lru_cache(maxsize=256)
def _first_operation(document: str) -> str | None:
    if not _OPENING.match(document):
        return None
    tokens = [token for token in _TOKEN.findall(document) if token[0] != "#"]
    heading: list[str] = []  # what stands before a definition's first brace, outside parentheses
    braces = parentheses = 0
    for index, token in enumerate(tokens):
        parentheses += (token == "(") - (token == ")")
        if parentheses or token == ")":
            continue
        if token == "{" and not braces and heading[:1] != ["fragment"]:
            return _name(heading, tokens[index + 1 : index + 4])
        braces += (token == "{") - (token == "}")
        if not braces:
            heading = [] if token == "}" else [*heading[:2], token]
    return None


def _name(heading: list[str], selection: list[str]) -> str | None:
    if len(heading) > 1 and heading[1].isidentifier():
        return heading[1]
    field = selection[2:] if selection[1:2] == [":"] else selection  # an alias comes before its field
    return field[0] if field and field[0].isidentifier() else None
