"""GraphQL in a program: a schema and resolvers, run by graphql-core, with a tool for each root field."""

import inspect
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

import graphql
from graphql import GraphQLError, GraphQLField, GraphQLObjectType, GraphQLResolveInfo

from tracetwin.core.messages import Answer
from tracetwin.program.context import Context
from tracetwin.program.declarations import Declaration, OverridesError, ToolSpec, caller
from tracetwin.program.graphql_tools import body_schema, default_document
from tracetwin.values.data import JsonObject, UnusableJsonError, loads, quoted

_Resolver = TypeVar("_Resolver", bound=Callable[..., Any])
_OnErrors = Callable[[Context, JsonObject], Answer]


class Endpoint:
    """One path that takes GraphQL."""

    def __init__(
        self,
        subject: tuple[str, str],
        schema: str,
        declare: Callable[[tuple[Declaration, Callable[..., Any]]], None],
        place: str,
    ) -> None:
        try:
            self._schema = graphql.build_schema(schema)
        except (GraphQLError, TypeError) as error:
            raise OverridesError(f"The GraphQL schema cannot be used: {error}") from None
        if errors := graphql.validate_schema(self._schema):
            raise OverridesError(f"The GraphQL schema cannot be used: {errors[0].message}")
        self._subject, self._declare = subject, declare
        self._resolvers: dict[tuple[str, str], Callable[..., Any]] = {}
        self._on_errors: _OnErrors = _usual_answer
        self._parsed = lru_cache(maxsize=256)(self._parse)
        declare((Declaration("route", subject, True, place, tool=ToolSpec(offered=False)), self._answer))

    def resolver(self, field: str, *, checked: bool = True) -> Callable[[_Resolver], _Resolver]:
        """Resolve a field, such as "Query.post" or "Post.author".

        A root field's function takes the call and the field's arguments by name. Any other takes the call,
        the parent and the arguments. A field with no resolver is read from its parent.
        """
        place = caller()
        owner, _, name = field.partition(".")
        type = self._schema.get_type(owner)
        if not isinstance(type, GraphQLObjectType) or name not in type.fields:
            raise OverridesError(f"The GraphQL schema has no field {quoted(field)}.")

        def declare(function: _Resolver) -> _Resolver:
            self._resolvers[owner, name] = function
            if operation := self._operation_on(type):
                described = inspect.getdoc(function) or type.fields[name].description
                self._offer(operation, name, type.fields[name], described, checked, place)
            return function

        return declare

    def on_errors(self, function: _OnErrors) -> _OnErrors:
        """Make the answer to a call with errors, from graphql-core's: `{"data": …, "errors": […]}`.

        It has no "data" if the document or its variables do not fit the schema.
        """
        self._on_errors = function
        return function

    def _operation_on(self, type: GraphQLObjectType) -> str | None:
        roots = {"query": self._schema.query_type, "mutation": self._schema.mutation_type}
        return next((operation for operation, root in roots.items() if root is type), None)

    def _offer(
        self,
        operation: str,
        name: str,
        field: GraphQLField,
        description: str | None,
        checked: bool,
        place: str,
    ) -> None:
        selector = {"field": f"{operation}.{name}", "default:query": default_document(operation, name, field)}
        tool = ToolSpec(
            description=description, read_only=operation == "query", body_schema=body_schema(field)
        )
        self._declare(
            (Declaration("route", self._subject, checked, place, selector, tool=tool), self._answer)
        )

    def _answer(self, call: Context) -> Answer:
        request = _request(call)
        document = self._parsed(request["query"])
        if isinstance(document, list):
            return self._on_errors(call, {"errors": [error.formatted for error in document]})
        result = graphql.execute_sync(
            self._schema,
            document,
            context_value=call,
            variable_values=request.get("variables"),
            operation_name=request.get("operationName") or None,
            field_resolver=self._resolve,
        )
        for error in result.errors or ():
            if error.original_error and not isinstance(error.original_error, GraphQLError):
                raise error.original_error
        if not result.errors:
            return Answer(200, result.formatted)
        has_run = any(error.path for error in result.errors)
        errors = [error.formatted for error in result.errors]
        return self._on_errors(call, ({"data": result.data} if has_run else {}) | {"errors": errors})

    def _parse(self, text: str) -> graphql.DocumentNode | list[GraphQLError]:
        """A valid document, or what is wrong with it."""
        try:
            document = graphql.parse(text)
            return graphql.validate(self._schema, document) or document
        except GraphQLError as error:
            return [error]
        except RecursionError:
            return [GraphQLError("The document nests too deeply.")]

    def _resolve(self, parent: Any, info: "GraphQLResolveInfo[Context]", /, **arguments: Any) -> Any:
        call: Context = info.context
        resolver = self._resolvers.get((info.parent_type.name, info.field_name))
        if resolver is None:
            if isinstance(parent, Mapping) and info.field_name in parent:
                return parent[info.field_name]
            call.refuse(f"The twin does not know {info.parent_type.name}.{info.field_name}.")
        before = call._context.state
        try:
            return resolver(call, **arguments) if parent is None else resolver(call, parent, **arguments)
        except GraphQLError:
            call._context.state = before  # a field that fails changes nothing, as a rejected call does not
            raise


def _usual_answer(call: Context, result: JsonObject) -> Answer:
    if "data" not in result:
        # The schema may hold only a part of the application's, so the caller is not known to be at fault.
        call.refuse(f"The twin's schema does not take this call: {result['errors'][0]['message']}")
    return Answer(200, result)


def _request(call: Context) -> JsonObject:
    members: JsonObject = {"query": ""} | (call.body if isinstance(call.body, dict) else call.query)
    if isinstance(variables := members.get("variables"), str):
        try:
            members["variables"] = loads(variables or "{}")
        except UnusableJsonError as error:
            call.refuse(f"The variables cannot be read: {error}.")
    if (
        not isinstance(members.get("query"), str)
        or not isinstance(members.get("variables"), dict | None)
        or not isinstance(members.get("operationName"), str | None)
    ):
        call.refuse('A GraphQL call has a "query", and may have "variables" and an "operationName".')
    return members
