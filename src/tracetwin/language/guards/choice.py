"""Guards that say which calls an operation takes. Most are a constraint over one predicate."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Guard
from tracetwin.language.addresses.one import One, bound_values
from tracetwin.language.guards.errors import lacking
from tracetwin.language.guards.rejects import Constraint, Constraints, refusing_if
from tracetwin.language.lists.arguments import RANGE_HEADER
from tracetwin.language.predicates import Is, Predicate, Subject, without
from tracetwin.values.data import Json, quoted
from tracetwin.values.text import Query, by_name, format_query


def sending(member: str, kind: str, wanted: bool = True) -> Guard:
    """Takes the calls that send a member, or a body, of some type; or else the others."""
    fault = Is(Subject("call", member), "not of type" if wanted else "of type", [kind])
    return refusing_if("member-not-accepted" if member else "body-not-accepted", fault)


def same_body(body: Json, free: tuple[str, ...] = ()) -> Guard:
    """A read that takes a body answers only that body, apart from the members that name its entity."""
    fault = Is(Subject("call", ignoring=free), "unequal to", without(body, free))
    return refusing_if("body-not-accepted", fault)


def with_arguments(names: tuple[str, ...]) -> Guard:
    """Some arguments make another operation whatever their values: with `page`, a list gains an envelope."""
    places = (Subject("call" if name.startswith("/") else "query", name) for name in names)
    subjects = (Subject("header", "range") if place.name == RANGE_HEADER else place for place in places)
    return refusing_if("query-not-accepted", *(Is(subject, "missing") for subject in subjects))


def named_query(names: tuple[str, ...]) -> Guard:
    """A write that a list's parameters aim must send one. Those never recorded with it are inferred."""
    unaimed = Constraint(Is(Subject("query"), "missing"), code="query-not-accepted")
    return Constraints((unaimed, Constraint(Is(Subject("query"), "none of", list(names)), "possible")))


def undisturbed(types: tuple[str, ...]) -> Guard:
    """A read that seems to sum up other entities, by no known rule, holds until one of them is written."""
    return refusing_if("stale-recording", Is(Subject("written"), "one of", list(types)))


@dataclass(frozen=True)
class Exists(Guard):
    """Tells calls apart by whether their entity exists, or exists and meets one of some predicates.

    Example: a `PUT` creates what it does not find. Deleting a coach who has classes retires her, and deleting
    one who has none removes her.
    """

    address: One
    wanted: bool
    taken: Reply | None = None  # the application's error, where the route only creates
    whose: tuple[Predicate, ...] = ()

    def check(self, context: EvalContext) -> None:
        row = self.address.find(context)
        if row and self.taken:
            named = lacking(context, bound_values(self.address.bindings, context))
            raise Stop(self.taken.render(named, {"view": "rejection", "type": self.address.type}))
        if self.whose and row is None:
            return  # the address answers for a missing entity
        matches = [match for test in self.whose if (match := test.match(context.about(row)))]
        holds = any(match.is_sure for match in matches) if self.whose else row is not None
        if holds != self.wanted:
            refuse("in-doubt", self._doubt)
        if matches and not holds:
            context.assume("referenced-entity", matches[0].message)
        if row is None and self.address.has_its_parents(context):
            self.address.check_absent(context, likely=True)

    @property
    def _doubt(self) -> str:
        if self.whose:
            return f"This call is known only {self._condition}."
        return f"This call is not known on an entity that {'does not exist' if self.wanted else 'exists'}."

    @property
    def _condition(self) -> str:
        test = " or ".join(test.describe() for test in self.whose) or "the entity exists"
        return f"{'if' if self.wanted else 'unless'} {test}"

    def describe(self) -> str:
        return f"that is {self._condition}"


@dataclass(frozen=True)
class SameQuery(Guard):
    """Another query makes another operation: with `?dry_run=true` an edit may do nothing."""

    pinned: Query = ()
    free: tuple[str, ...] = ()  # the parameters that a rule reads
    exact: bool = True  # or other parameters are left to the address
    locks: tuple[str, ...] = ()  # the parameters that quote a revision, which another guard checks
    stored: tuple[str, ...] = ()  # the parameters that a call must send, and whose values the entity takes

    def check(self, context: EvalContext) -> None:
        open_names = (*self.free, *self.locks, *self.stored)
        sent = by_name(pair for pair in context.call.query if pair[0] not in open_names)
        if lacking := [name for name in self.stored if name not in dict(context.call.query)]:
            refuse("query-not-accepted", f"The query lacks {quoted(lacking[0])}, which such calls sent.")
        if sent != by_name(self.pinned) if self.exact else not set(self.pinned) <= set(sent):
            recorded = f"only with {quoted(format_query(self.pinned))}" if self.pinned else "without one"
            query = quoted(format_query(context.call.query))
            refuse("query-not-accepted", f"The query is {query}, and this call was recorded {recorded}.")

    def revision_parameters(self) -> tuple[str, ...]:
        return self.locks

    def describe(self) -> str:
        return f"takes the query {quoted(format_query(self.pinned))}" if self.pinned else ""
