"""A GraphQL document as its root fields, each with its arguments worked out and its fragments spread."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import graphql
from graphql import DocumentNode, FieldNode, FragmentDefinitionNode, OperationDefinitionNode, SelectionSetNode

from tracetwin.core.messages import Call
from tracetwin.values.data import Json, JsonObject, canonical

LINK_TYPE = "__type"  # in a link to an entity, which the learner puts in place of a copy of it
PART = "OneField"  # the name of an operation that was split off from one with several root fields

_MAX_CHARACTERS = 65_536
_MAX_FIELDS = 5_000  # fragments that spread each other twice over double at every step


class _Unusable(Exception):
    """The application would not run this document, or the twin cannot tell what it asks for."""


@dataclass(frozen=True)
class Selected:
    key: str  # in the answer: its alias, or else its name
    name: str
    arguments: JsonObject
    fields: tuple[Selected, ...]  # none for a scalar
    only_on: str = ""  # the type that it is asked of, where fragments name several

    @property
    def member(self) -> str:
        """What the state calls it. With other arguments, it is another member."""
        return f"{self.name}({canonical(self.arguments).decode()})" if self.arguments else self.name


@dataclass(frozen=True)
class RootField:
    operation: OperationDefinitionNode
    nodes: tuple[FieldNode, ...]
    document: DocumentNode
    selected: Selected

    @property
    def name(self) -> str:
        """As a route's selector has it, such as "mutation.createPost"."""
        return f"{self.operation.operation.value}.{self.selected.name}"

    @property
    def location(self) -> JsonObject:
        """Where it stands in the document, as errors say."""
        assert self.nodes[0].loc
        return {"line": self.nodes[0].loc.start_token.line, "column": self.nodes[0].loc.start_token.column}

    def as_call(self, call: Call, selection: Json) -> Call:
        """The call that operations take: one field, with its arguments by their own names."""
        body = {"variables": self.selected.arguments} if self.selected.arguments else {}
        return replace(call, body=body, selection={self.name: selection})

    def alone(self, call: Call) -> Call:
        """The same call, with a document that asks for this field only, and has nothing left unused."""
        fragments = [node for node in self.document.definitions if isinstance(node, FragmentDefinitionNode)]
        (needed,) = graphql.separate_operations(
            DocumentNode(definitions=(self._only(()), *fragments))
        ).values()
        used = set(re.findall(r"\$(\w+)", graphql.print_ast(needed)))
        declared = self.operation.variable_definitions or ()
        operation = self._only(tuple(node for node in declared if node.variable.name.value in used))
        query = graphql.print_ast(DocumentNode(definitions=(operation, *needed.definitions[1:])))
        sent = call.body.get("variables") or {}
        variables = {name: value for name, value in sent.items() if name in used}
        return replace(call, body={"query": query, "variables": variables}, raw=None)

    def _only(self, variables: tuple[graphql.VariableDefinitionNode, ...]) -> OperationDefinitionNode:
        return OperationDefinitionNode(
            operation=self.operation.operation,
            name=graphql.NameNode(value=PART),
            variable_definitions=variables,
            directives=(),
            selection_set=SelectionSetNode(selections=self.nodes),
        )


def root_fields(call: Call) -> list[RootField]:
    """Empty if the call posts no document that could be run."""
    body = call.body if isinstance(call.body, dict) and call.method == "POST" else {}
    text, name, variables = body.get("query"), body.get("operationName") or None, body.get("variables") or {}
    if not (isinstance(text, str) and isinstance(name, str | None) and isinstance(variables, dict)):
        return []
    document = _parsed(text) if len(text) <= _MAX_CHARACTERS else None
    operation = document and graphql.get_operation_ast(document, name)
    if not document or not operation or operation.operation is graphql.OperationType.SUBSCRIPTION:
        return []
    try:
        collector = _Collector(document, _variable_values(operation, variables))
        groups = collector.by_key([operation.selection_set])
        return [
            RootField(operation, tuple(nodes), document, collector.selected(nodes))
            for nodes, _ in groups.values()
        ]
    except (_Unusable, RecursionError):
        return []


def members_of(fields: tuple[Selected, ...]) -> JsonObject | None:
    """A selection as nested members, with None for a scalar."""
    by_member: dict[str, tuple[Selected, ...]] = {}
    for field in fields:
        by_member[field.member] = by_member.get(field.member, ()) + field.fields
    return {member: members_of(inner) for member, inner in by_member.items()} or None


@lru_cache(maxsize=256)
def _parsed(text: str) -> DocumentNode | None:
    try:
        return graphql.parse(text)
    except (graphql.GraphQLError, RecursionError):
        return None


def _variable_values(operation: OperationDefinitionNode, sent: JsonObject) -> JsonObject:
    """One for each variable that is declared. An optional one that was not sent is undefined."""
    values = {}
    for definition in operation.variable_definitions or ():
        name, default = definition.variable.name.value, definition.default_value
        values[name] = sent.get(
            name, graphql.value_from_ast_untyped(default) if default else graphql.Undefined
        )
        if isinstance(definition.type, graphql.NonNullTypeNode) and values[name] in (None, graphql.Undefined):
            raise _Unusable
    return values


class _Collector:
    def __init__(self, document: DocumentNode, variables: JsonObject) -> None:
        self._variables = variables
        self._fragments = {
            node.name.value: node for node in document.definitions if isinstance(node, FragmentDefinitionNode)
        }
        self._count = 0

    def selected(self, nodes: list[FieldNode], only_on: str = "") -> Selected:
        """The fields of one key are merged into one."""
        first = nodes[0]
        groups = self.by_key([node.selection_set for node in nodes if node.selection_set])
        has_alternatives = len({condition for _, condition in groups.values()} - {""}) > 1
        fields = (self.selected(inner, type if has_alternatives else "") for inner, type in groups.values())
        key = (first.alias or first.name).value
        return Selected(key, first.name.value, self._members(first.arguments or ()), tuple(fields), only_on)

    def by_key(self, selections: list[SelectionSetNode]) -> dict[str, tuple[list[FieldNode], str]]:
        """The fields under each key of the answer, and the type that all of them are asked of, if any."""
        groups: dict[str, tuple[list[FieldNode], str]] = {}
        for node, condition in (found for selection in selections for found in self._spread(selection, "")):
            key = (node.alias or node.name).value
            nodes, earlier = groups.get(key, ([], condition))
            if nodes and nodes[0].name.value != node.name.value:
                raise _Unusable
            groups[key] = [*nodes, node], condition if earlier == condition else ""
        return groups

    def _spread(self, selection: SelectionSetNode, condition: str) -> Iterator[tuple[FieldNode, str]]:
        for node in filter(self._is_included, selection.selections):
            self._count += 1
            if self._count > _MAX_FIELDS:
                raise _Unusable
            if isinstance(node, FieldNode):
                yield node, condition
                continue
            fragment = (
                self._fragments.get(node.name.value) if isinstance(node, graphql.FragmentSpreadNode) else node
            )
            if not isinstance(fragment, FragmentDefinitionNode | graphql.InlineFragmentNode):
                raise _Unusable
            inner = fragment.type_condition.name.value if fragment.type_condition else condition
            yield from self._spread(fragment.selection_set, inner)

    def _is_included(self, node: graphql.SelectionNode) -> bool:
        tests = {
            use.name.value: self._members(use.arguments or ()).get("if") for use in node.directives or ()
        }
        if not tests.keys() <= {"include", "skip"}:
            raise _Unusable
        return bool(tests.get("include", True)) and not tests.get("skip")

    def _members(self, nodes: tuple[graphql.ArgumentNode | graphql.ObjectFieldNode, ...]) -> JsonObject:
        values = ((node.name.value, self._value(node.value)) for node in nodes)
        return {name: value for name, value in values if value is not graphql.Undefined}

    def _value(self, node: graphql.ValueNode) -> Json:
        if isinstance(node, graphql.ObjectValueNode):
            return self._members(node.fields)
        if isinstance(node, graphql.ListValueNode):
            return [None if value is graphql.Undefined else value for value in map(self._value, node.values)]
        if not isinstance(node, graphql.VariableNode):
            return graphql.value_from_ast_untyped(node)
        if node.name.value not in self._variables:
            raise _Unusable
        return self._variables[node.name.value]
