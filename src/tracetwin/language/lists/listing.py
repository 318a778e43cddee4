"""The address of a list: from a call's arguments to a page of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Page, Pager, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Expression
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.addresses.one import One, bound_values
from tracetwin.language.aggregates import counters_of
from tracetwin.language.lists.arguments import Arguments, arguments_of
from tracetwin.language.lists.conventions import Conventions
from tracetwin.language.lists.matching import describe_condition, meeting, select
from tracetwin.language.lists.order import Order
from tracetwin.language.lists.ordering import Ordering
from tracetwin.language.lists.pages import Head, Paging
from tracetwin.language.lists.reading import ListRequest, Parameter, Reading
from tracetwin.language.lists.schemas import body_schema, query_schema
from tracetwin.language.lists.terms import Texts
from tracetwin.values.data import JsonObject, quoted

Sent = list[tuple[Parameter, Texts]]
DefaultFilter = Condition | None


@dataclass(frozen=True)
class Listing(Address):
    """The entities of a collection that a call's arguments keep, in order, a page at a time."""

    type: str
    bindings: dict[str, Expression]
    parents: tuple[One, ...]
    ordering: Ordering | None = field(default_factory=Ordering)  # None if the answer only counts
    parameters: tuple[Parameter, ...] = ()  # the first that takes an argument reads it
    compound: tuple[str, ...] = ()  # the arguments that hold several terms
    required: tuple[str, ...] = ()  # those that every recorded call sent
    default_filter: tuple[DefaultFilter, ...] = (None,)  # the filter that applies by default, and its rivals
    paging: Paging = field(default_factory=Paging)
    heads: tuple[Head, ...] = ()
    conventions: Conventions | None = None
    rejected: tuple[dict[str, Texts | None], ...] = ()  # arguments turned down together; None is any value
    no_match: Reply | None = None  # the error that stands for an empty list
    no_page: Reply | None = None  # and for a page after the last

    def locate(self, context: EvalContext) -> Iterator[None]:
        sent, request, rows, head = self.match(context)
        if self.ordering is None:
            context.rows, context.page = (
                [],
                Page(len(rows) + _unseen(head), matching=None if head else rows),
            )
        else:
            page = context.page = self._page(context, sent, request, rows, head)
            context.rows = list(page.shown)
        yield

    def match(self, context: EvalContext) -> tuple[Sent, ListRequest, list[Row], Head | None]:
        """The rows on all pages; with a head, if those are only the rows that are known."""
        for parent in self.parents:
            parent.require(context)
        sent = self.read(context)
        request = self.request(context, sent)
        conditions = self.conditions(context, request)
        if not context.knows_members(self.type):
            refuse("unknown-entity", f"An earlier write may have changed which {self.type} there are.")
        head = self._check_coverage(context, request, conditions)
        rows = select(context, self.type, conditions)
        self._check_rivals(context, sent, request, rows)
        return sent, request, rows, head

    def read(self, context: EvalContext) -> Sent:
        """Each argument with the parameter that takes it."""
        arguments = arguments_of(context.call, self.compound)
        for name in self.lacks(arguments):
            context.assume("query-not-accepted", f"Every recorded call of this list sends {quoted(name)}.")
        for together in self.rejected:
            if all(
                name in arguments and texts in (None, arguments[name]) for name, texts in together.items()
            ):
                named = " with ".join(quoted(f"{n}={','.join(t)}" if t else n) for n, t in together.items())
                refuse("query-not-accepted", f"The application rejected a recorded call that sent {named}.")
        sent = []
        for name, texts in arguments.items():
            parameter = self.parameter(name, texts)
            if not parameter and self.conventions and context.infer:
                parameter = self.conventions.parameter(name, texts, context)
            if not parameter:
                self._turn_down(name, arguments)
            if parameter.assumption:
                context.assume("query-not-accepted", parameter.assumption)
            sent.append((parameter, texts))
        return sent

    def lacks(self, arguments: Arguments) -> list[str]:
        sent = {*arguments, *(name.partition("[")[0] for name in arguments)}
        return [name for name in self.required if name not in sent]

    def parameter(self, name: str, texts: Texts) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.takes(name, texts)), None)

    def request(
        self, context: EvalContext, sent: Sent, rival: tuple[Parameter, Reading] | None = None
    ) -> ListRequest:
        request = ListRequest(self.type)
        for parameter, texts in sorted(sent, key=lambda pair: pair[0].readings[0].late):
            reading = rival[1] if rival and rival[0] is parameter else parameter.readings[0]
            reading.apply(texts, request, context)
        return request

    def conditions(self, context: EvalContext, request: ListRequest, reading: int = 0) -> list[Condition]:
        values = bound_values(self.bindings, context)
        scope = [Condition(at, "in", (value,)) for at, value in zip(self.bindings, values, strict=True)]
        default = self.default_filter[reading]
        named = [condition.pointer for condition in request.conditions]
        applies = default and not request.lifted and default.pointer not in named
        return [*scope, *request.conditions, *([default] if default and applies else [])]

    def _turn_down(self, name: str, arguments: Arguments) -> NoReturn:
        sure = [taken for taken in self.parameters if taken.readings[0].is_known and not taken.assumption]
        values = [",".join(texts) for taken in sure if taken.name == name for texts in taken.values or ()]
        if values:
            sent, recorded = quoted(",".join(arguments[name])), ", ".join(map(quoted, values[:8]))
            refuse("query-not-accepted", f"{quoted(name)} is {sent}, and is understood only as {recorded}.")
        names = list(dict.fromkeys(parameter.name for parameter in sure))
        taken = ", ".join(map(quoted, names[:20])) or "no argument"
        refuse(
            "query-not-accepted", f"The recording does not explain {quoted(name)}. This list takes {taken}."
        )

    def _check_coverage(
        self, context: EvalContext, request: ListRequest, conditions: list[Condition]
    ) -> Head | None:
        coverage = context.schema.types[self.type].coverage
        if coverage.includes(conditions) or any(self._knows_children(context, asked) for asked in conditions):
            return None
        asked = set(conditions), tuple(request.keys), request.falling
        for head in () if request.reverse else self.heads:
            if (set(head.conditions), head.keys, head.falling) == asked:
                return head
        refuse("unknown-entity", f"The recording does not show all of these {self.type}.")

    def _knows_children(self, context: EvalContext, condition: Condition) -> bool:
        """Whether a condition names parents that a call created, or whose counters count only known rows."""
        for reference in context.schema.references_from(self.type) if condition.operator == "in" else ():
            if reference.pointers == (condition.pointer,) and not reference.by_path:
                table = context.state.tables[reference.target]
                parents = [table.any_of(reference.target_pointers, (id,)) for id in condition.values]
                return all(parent and _has_no_unseen(context, parent, reference) for parent in parents)
        return False

    def _check_rivals(self, context: EvalContext, sent: Sent, request: ListRequest, rows: list[Row]) -> None:
        chosen = self.conditions(context, request)
        for reading in range(1, len(self.default_filter)):
            if self._differs(context, chosen, self.conditions(context, request, reading), rows):
                context.assume("in-doubt", f"Which entities are listed is in doubt: {self.doubt()}")
        for parameter, _ in sent:
            for rival in parameter.readings[1:] if parameter.aspect == "rows" else ():
                lenient = replace(context, infer=True, assumptions=[])
                other = self.conditions(context, self.request(lenient, sent, (parameter, rival)))
                if self._differs(context, chosen, other, rows):
                    readings = f"{parameter.describe()}, or it {rival.describe()}"
                    context.assume("in-doubt", f"Which entities are listed is in doubt: {readings}.")
                    break

    def _differs(
        self, context: EvalContext, chosen: list[Condition], other: list[Condition], rows: list[Row]
    ) -> bool:
        if other == chosen:
            return False
        try:
            if all(condition in other for condition in chosen):
                further = [condition for condition in other if condition not in chosen]
                return len(meeting(context, rows, further)) != len(rows)
            return _keys(select(context, self.type, other)) != _keys(rows)
        except Stop:
            return True

    def _page(
        self, context: EvalContext, sent: Sent, request: ListRequest, rows: list[Row], head: Head | None
    ) -> Page:
        assert self.ordering
        for parameter, _ in sent if len(rows) > 1 and not request.keys else ():
            if parameter.reorders:
                refuse("in-doubt", f"No rule explains the order of what {quoted(parameter.name)} finds.")
        keys, falling = request.keys, request.falling
        arrangements = self.ordering.arrange(context, rows, keys, falling, reverse=request.reverse)
        rows = next(arrangements)
        offset, limit = self.paging.cut(context, request, rows, head)
        if offset >= len(rows) and (error := self.no_page if offset else self.no_match):
            raise Stop(error.render(context, {"view": "missing", "type": self.type}))
        end = len(rows) if limit is None else offset + limit
        if any(_keys(other[offset:end]) != _keys(rows[offset:end]) for other in arrangements):
            context.assume("in-doubt", f"The order is in doubt: {self.ordering.why_unsure(bool(keys))}")
        following = rows[end] if end < (head.reach(context, rows) if head else len(rows)) else None
        pagers: dict[str, Pager] = {
            parameter.name: parameter.readings[0]
            for parameter in self.parameters
            if parameter.aspect == "window" and parameter.values is None
        }
        paged_by = tuple(parameter.name for parameter, _ in sent if parameter.aspect == "window")
        return Page(
            total=len(rows) + _unseen(head),
            offset=offset,
            limit=limit,
            following=following,
            matching=None if head else rows,
            shown=rows[offset:end],
            fields=request.fields,
            pagers=pagers,
            sent=paged_by,
        )

    def for_a_write(self) -> Address:
        return Selecting(self)

    def usual_orders(self) -> tuple[Order, ...]:
        return self.ordering.usual if self.ordering else ()

    def query_schema(self, *, infer: bool = False) -> dict[str, JsonObject]:
        return query_schema(self.parameters, self.compound, infer=infer)

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        return body_schema(self.parameters, self.compound, infer=infer) or schema

    def doubt(self) -> str | None:
        if len(self.default_filter) < 2:
            return None
        readings = (
            f"those whose {describe_condition(condition)}" if condition else "all"
            for condition in self.default_filter
        )
        return f"by default the list shows {', or '.join(readings)}."

    def describe(self) -> str:
        default = self.default_filter[0]
        whose = f" whose {describe_condition(default)} by default" if default else ""
        return f"the {self.type}{whose}, {self.ordering.describe() if self.ordering else 'counted'}"


@dataclass(frozen=True)
class Selecting(Address):
    """Each entity that a list with the same arguments would match, on any page."""

    listing: Listing

    def locate(self, context: EvalContext) -> Iterator[None]:
        sent, _, rows, head = self.listing.match(context)
        if head:
            refuse("unknown-entity", f"The recording does not show all of these {self.listing.type}.")
        if paging := [parameter.name for parameter, _ in sent if parameter.aspect == "window"]:
            refuse("query-not-accepted", f"No recording shows what {quoted(paging[0])} does to a write.")
        if self.listing.ordering:
            rows = next(self.listing.ordering.arrange(context, rows, [], None))
        for row in rows:
            # An effect on an earlier target may have changed or removed this one.
            if current := context.state.row(row.type, row.key):
                context.before = context.row = current
                yield
        context.before = context.row = None

    def query_schema(self, *, infer: bool = False) -> dict[str, JsonObject]:
        return self.listing.query_schema(infer=infer)

    def usual_orders(self) -> tuple[Order, ...]:
        return self.listing.usual_orders()

    def describe(self) -> str:
        return f"each of the {self.listing.type} that the arguments match"


def _has_no_unseen(context: EvalContext, parent: Row, reference: Reference) -> bool:
    counters = counters_of(context.schema.types[parent.type], reference)
    known = len(context.referrers(reference, parent))
    is_new = parent.key not in context.state.tables[parent.type].root.rows
    return is_new or any(context.field(parent, cell) == known for cell in counters)


def _unseen(head: Head | None) -> int:
    """Where no answer gives a total, one more row is enough to say that the list goes on."""
    return 0 if head is None else 1 if head.unseen is None else head.unseen


def _keys(rows: Sequence[Row]) -> list[int]:
    return [row.key for row in rows]
