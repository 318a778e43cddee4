"""The address of a list: from a call's arguments to a page of rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Page, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Expression
from tracetwin.core.state import Row
from tracetwin.language.addresses.one import One, bound_values
from tracetwin.language.lists.arguments import Arguments, Texts, arguments_of, is_member
from tracetwin.language.lists.conventions import Conventions
from tracetwin.language.lists.matching import describe_condition, select
from tracetwin.language.lists.order import Order, Ordering
from tracetwin.language.lists.paging import Head, Paging
from tracetwin.language.lists.reading import ListRequest, Parameter, Sent
from tracetwin.language.lists.schemas import keywords_by_name, nested
from tracetwin.values.data import JsonObject, quoted

UNRECORDED = "No recorded call of this list shows what {} does."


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
    # Those that the application rejected together, or whose answer nothing explains. None is any value.
    refused: tuple[dict[str, Texts | None], ...] = ()
    default_filter: tuple[Condition | None, ...] = (None,)  # the one that applies by default, and its rivals
    paging: Paging = field(default_factory=Paging)
    heads: tuple[Head, ...] = ()
    conventions: Conventions | None = None
    no_match: Reply | None = None  # the error that stands for an empty list
    no_page: Reply | None = None  # and for a page after the last

    def locate(self, context: EvalContext) -> Iterator[None]:
        request, rows, head = self.match(context)
        if self.ordering:
            context.page = self._cut(context, request, rows, head)
        else:
            context.page = Page(_total(rows, head), matching=None if head else rows)
        context.rows = list(context.page.shown)
        yield

    def match(self, context: EvalContext) -> tuple[ListRequest, list[Row], Head | None]:
        """The rows on all pages; with a head, if those are only the rows that are known."""
        for parent in self.parents:
            parent.require(context)
        request = self.request(context, self._read(context))
        conditions = self.conditions(context, request)
        head = self._head(context, request, conditions)
        rows = select(context, self.type, conditions)
        for rival, why in self._rivals(context, request):
            if rival != conditions and not _selects(context, self.type, rival, rows):
                context.assume("in-doubt", f"Which entities are listed is in doubt: {why}")
                break
        return request, rows, head

    def parameter(self, name: str, texts: Texts) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.takes(name, texts)), None)

    def request(self, context: EvalContext, sent: Sent) -> ListRequest:
        request = ListRequest(self.type, sent)
        for parameter, texts in sorted(sent, key=lambda pair: pair[0].readings[0].late):
            parameter.readings[0].apply(texts, request, context)
        return request

    def conditions(self, context: EvalContext, request: ListRequest, rival: int = 0) -> list[Condition]:
        values = bound_values(self.bindings, context)
        scope = [Condition(at, "in", (value,)) for at, value in zip(self.bindings, values, strict=True)]
        default = None if request.lifted else self.default_filter[rival]
        if default and all(asked.pointer != default.pointer for asked in request.conditions):
            return [*scope, *request.conditions, default]
        return [*scope, *request.conditions]

    def _read(self, context: EvalContext) -> Sent:
        """Each argument with the parameter that takes it."""
        arguments = arguments_of(context.call, self.compound)
        for name in self.required:
            if not any(name in (sent, sent.partition("[")[0]) for sent in arguments):
                context.assume("query-not-accepted", f"Every recorded call sends {quoted(name)}.")
        for together in self.refused:
            if all(_sends(arguments, name, texts) for name, texts in together.items()):
                named = " with ".join(quoted(f"{name}={','.join(arguments[name])}") for name in together)
                refuse("query-not-accepted", f"A call like {named} was rejected, or is not explained.")
        return [(self._taking(context, name, texts), texts) for name, texts in arguments.items()]

    def _taking(self, context: EvalContext, name: str, texts: Texts) -> Parameter:
        if parameter := self.parameter(name, texts):
            if parameter.assumption:
                context.assume("query-not-accepted", parameter.assumption)
            return parameter
        if context.infer and self.conventions and (reading := self.conventions.reading(name, texts, context)):
            context.assume("query-not-accepted", UNRECORDED.format(quoted(name)))
            return Parameter(name, (reading,))
        sure = [parameter for parameter in self.parameters if not parameter.assumption]
        pinned = (value for taken in sure if taken.name == name for value in taken.values or ())
        if values := list(map(",".join, pinned)):
            sent, recorded = quoted(",".join(texts)), ", ".join(map(quoted, values[:8]))
            refuse("query-not-accepted", f"{quoted(name)} is {sent}, and is understood only as {recorded}.")
        names = ", ".join([*dict.fromkeys(quoted(taken.name) for taken in sure)][:20]) or "no argument"
        known = f"This list takes {names}."
        refuse("query-not-accepted", f"The recording does not explain {quoted(name)}. {known}")

    def _head(self, context: EvalContext, request: ListRequest, conditions: list[Condition]) -> Head | None:
        """None if the state holds every row that is asked for."""
        if not context.knows_members(self.type):
            refuse("unknown-entity", f"An earlier write may have changed which {self.type} there are.")
        is_covered = context.schema.types[self.type].coverage.includes(conditions)
        if is_covered or any(_names_new_parents(context, self.type, asked) for asked in conditions):
            return None
        for head in () if request.reverse else self.heads:
            is_same_order = head.keys == request.keys and head.falling == request.falling
            if is_same_order and set(head.conditions) == set(conditions):
                return head
        refuse("unknown-entity", f"The recording does not show all of these {self.type}.")

    def _rivals(self, context: EvalContext, request: ListRequest) -> Iterator[tuple[list[Condition], str]]:
        """The conditions under each other default filter, and each other reading of one argument."""
        for index in range(1, len(self.default_filter)):
            yield self.conditions(context, request, index), str(self.doubt())
        for parameter, _ in request.sent:
            for rival in parameter.readings[1:] if parameter.role == "filter" else ():
                lenient = replace(context, infer=True, assumptions=[])
                changed = replace(parameter, readings=(rival,))
                other = [(changed if old is parameter else old, texts) for old, texts in request.sent]
                why = f"{parameter.describe()}, or it {rival.describe()}."
                yield self.conditions(context, self.request(lenient, other)), why

    def _cut(self, context: EvalContext, request: ListRequest, rows: list[Row], head: Head | None) -> Page:
        assert self.ordering
        for parameter, _ in request.sent:
            if parameter.reorders and len(rows) > 1 and not request.keys:
                refuse("in-doubt", f"No rule explains the order of what {quoted(parameter.name)} finds.")
        arrangements = self.ordering.arrange(context, rows, request)
        rows = next(arrangements)
        page = self.page_of(context, request, rows, head)
        if any(other[page.offset : page.end] != page.shown for other in arrangements):
            context.assume("in-doubt", f"The order is in doubt: {self.ordering.why_unsure(request)}")
        return page

    def page_of(self, context: EvalContext, request: ListRequest, rows: list[Row], head: Head | None) -> Page:
        """The part that a call asks for, of rows that are in order."""
        offset, limit = self.paging.cut(context, request, rows)
        end = offset + (limit or _total(rows, head))
        reach = head.reach(context, rows) if head else len(rows)
        if head and end > reach:
            refuse("unknown-entity", f"This page needs some {self.type} that the recording does not show.")
        if offset >= len(rows) and (error := self.no_page if offset else self.no_match):
            raise Stop(error.render(context, {"view": "missing", "type": self.type}))
        pagers = (parameter for parameter in self.parameters if parameter.pages and not parameter.values)
        return Page(
            _total(rows, head),
            offset,
            limit,
            shown=rows[offset:end],
            following=rows[end] if end < reach else None,
            matching=None if head else rows,
            fields=request.fields,
            pagers={pager.name: pager.readings[0] for pager in pagers},
            sent=request.paged_by,
        )

    def for_a_write(self) -> Address:
        return Selecting(self)

    def usual_orders(self) -> tuple[Order, ...]:
        return self.ordering.usual if self.ordering else ()

    def query_schema(self, *, infer: bool = False) -> dict[str, JsonObject]:
        taken = keywords_by_name(self.parameters, self.compound, infer)
        return {name: taken[name] for name in taken if not is_member(name)}

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        taken = keywords_by_name(self.parameters, self.compound, infer)
        return nested({name: taken[name] for name in taken if is_member(name) and name != "/"}) or schema

    def doubt(self) -> str | None:
        shown = [f"those whose {describe_condition(test)}" if test else "all" for test in self.default_filter]
        return f"by default the list shows {', or '.join(shown)}." if shown[1:] else None

    def describe(self) -> str:
        default = self.default_filter[0]
        whose = f" whose {describe_condition(default)} by default" if default else ""
        return f"the {self.type}{whose}, {self.ordering.describe() if self.ordering else 'counted'}"


@dataclass(frozen=True)
class Selecting(Address):
    """Each entity that a list with the same arguments would match, on any page."""

    listing: Listing

    def locate(self, context: EvalContext) -> Iterator[None]:
        request, rows, head = self.listing.match(context)
        if head:
            refuse("unknown-entity", f"The recording does not show all of these {request.type}.")
        if paging := request.paged_by:
            refuse("query-not-accepted", f"No recording shows what {quoted(paging[0])} does to a write.")
        if self.listing.ordering:
            rows = next(self.listing.ordering.arrange(context, rows, ListRequest(request.type)))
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


def _total(rows: list[Row], head: Head | None) -> int:
    """Where no answer gives a total, one more row is enough to say that the list goes on."""
    return len(rows) + (0 if head is None else 1 if head.unseen is None else head.unseen)


def _sends(arguments: Arguments, name: str, texts: Texts | None) -> bool:
    """Whether a call sends a value, alone or among others."""
    sent = arguments.get(name)
    return sent is not None and (texts in (None, sent) or set() < set(texts or ()) <= set(sent))


def _selects(context: EvalContext, type: str, conditions: list[Condition], rows: list[Row]) -> bool:
    with suppress(Stop):
        return select(context, type, conditions) == rows
    return False


def _names_new_parents(context: EvalContext, type: str, condition: Condition) -> bool:
    """An entity that a call created has no children but those that calls gave it."""
    for link in context.schema.references_from(type) if condition.operator == "in" else ():
        if link.pointers == (condition.pointer,) and not link.by_path:
            table = context.state.tables[link.target]
            parents = (table.any_of(link.target_pointers, (id,)) for id in condition.values)
            return all(parent and parent.key not in table.root.rows for parent in parents)
    return False
