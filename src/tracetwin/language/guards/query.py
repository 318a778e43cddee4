from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression, Guard, members_read
from tracetwin.core.route import Route
from tracetwin.language.lists.arguments import arguments_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, equal, quoted
from tracetwin.values.text import Query, by_name, format_query


@dataclass(frozen=True)
class SameQuery(Guard):
    """Another query makes another operation: with `?dry_run=true` an edit may do nothing."""

    pinned: Query = ()
    free: tuple[str, ...] = ()  # the parameters that a rule reads
    exact: bool = True  # or other parameters are left to the address
    locks: tuple[str, ...] = ()  # the parameters that quote a revision, which another guard checks

    def check(self, context: EvalContext) -> None:
        sent = by_name(pair for pair in context.call.query if pair[0] not in (*self.free, *self.locks))
        if sent != by_name(self.pinned) if self.exact else not set(self.pinned) <= set(sent):
            recorded = f"only with {quoted(format_query(self.pinned))}" if self.pinned else "without one"
            query = quoted(format_query(context.call.query))
            refuse("query-not-accepted", f"The query is {query}, and this call was recorded {recorded}.")

    def revision_parameters(self) -> tuple[str, ...]:
        return self.locks

    def describe(self) -> str:
        return f"takes the query {quoted(format_query(self.pinned))}" if self.pinned else ""


@dataclass(frozen=True)
class WithArguments(Guard):
    """Some arguments make another operation whatever their values: with `page`, a list gains an envelope."""

    names: tuple[str, ...]

    def check(self, context: EvalContext) -> None:
        if lacking := [name for name in self.names if name not in arguments_of(context.call)]:
            refuse("query-not-accepted", f"The call does not send {quoted(lacking[0])}.")

    def describe(self) -> str:
        return f"takes calls that send {' and '.join(map(quoted, self.names))}"


@dataclass(frozen=True)
class SameBody(Guard):
    """A read that takes a body answers only that body, apart from the members that name its entity."""

    body: Json
    free: tuple[str, ...] = ()

    @classmethod
    def like(cls, body: Json, bindings: dict[str, Expression], route: Route) -> "SameBody":
        free = (*members_read(bindings), *(["/id"] if "body:method" in route.selector else []))
        return cls(_without(body, free), free)

    def check(self, context: EvalContext) -> None:
        if not equal(_without(context.call.body, self.free), self.body):
            refuse(
                "body-not-accepted",
                f"The body is {quoted(context.call.body)}, and only {quoted(self.body)} was recorded.",
            )

    def describe(self) -> str:
        return f"takes the body {quoted(self.body)}"


def _without(body: Json, members: tuple[str, ...]) -> Json:
    for pointer in members if isinstance(body, dict) else ():
        body = pointers.put(body, pointer, ABSENT)
    return body


@dataclass(frozen=True)
class NamedQuery(Guard):
    """A write that a list's parameters aim must send one. Those never recorded with it are inferred."""

    names: tuple[str, ...]

    def check(self, context: EvalContext) -> None:
        if not any(value for _, value in context.call.query):
            refuse("query-not-accepted", "The call has no filter, and no recorded call shows what that does.")
        for name, _ in context.call.query:
            if name not in self.names:
                context.assume("query-not-accepted", f"This write was never recorded with {quoted(name)}.")

    def describe(self) -> str:
        return f"takes the filter {' or '.join(map(quoted, self.names))}"
