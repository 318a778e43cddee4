"""Guards that choose among the operations of one route."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Guard
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.addresses.one import One, bound_values
from tracetwin.language.guards.errors import lacking
from tracetwin.language.links import knows_referrers
from tracetwin.values import pointers
from tracetwin.values.data import Json, kind, quoted


@dataclass(frozen=True)
class BodyKind(Guard):
    kind: str

    def check(self, context: EvalContext) -> None:
        if kind(context.call.body) != self.kind:
            refuse("body-not-accepted", f"The body is of type {kind(context.call.body)}, not {self.kind}.")

    def describe(self) -> str:
        return ""


@dataclass(frozen=True)
class Sends(Guard):
    """Tells the calls that send a member in some form from those that do not."""

    member: str
    kind: str
    wanted: bool = True

    def is_in(self, body: Json) -> bool:
        return kind(pointers.get(body, self.member)) == self.kind

    def check(self, context: EvalContext) -> None:
        if self.is_in(context.call.body) != self.wanted:
            calls = f"calls that {'do not ' * self.wanted}send {quoted(self.member)} as {self.kind}"
            refuse("member-not-accepted", f"No rule explains the recorded {calls}.")

    def describe(self) -> str:
        return f"that is {'if' if self.wanted else 'unless'} {quoted(self.member)} is sent as {self.kind}"


@dataclass(frozen=True)
class Referenced(Guard):
    """Tells the calls on an entity that others refer to from those on one that none do.

    Example: deleting a coach who has classes retires her, and deleting one who has none removes her.
    Near miss: a coach with classes was removed too.
    """

    address: One
    references: tuple[Reference, ...]
    wanted: bool

    def holds(self, context: EvalContext, row: Row) -> bool:
        return any(context.referrers(reference, row) for reference in self.references)

    def check(self, context: EvalContext) -> None:
        if (row := self.address.find(context)) is None:
            return  # the address answers for a missing entity
        is_referenced = self.holds(context, row)
        if is_referenced != self.wanted:
            refuse("in-doubt", f"This call is known only for an entity {self._phrase()}.")
        if not is_referenced and not all(knows_referrers(context, known, row) for known in self.references):
            context.assume("referenced-entity", "Some entities that no answer showed may refer to this one.")

    def _phrase(self) -> str:
        types = " or ".join(dict.fromkeys(reference.type for reference in self.references))
        return f"that {'some' if self.wanted else 'no'} {types} refer to"

    def describe(self) -> str:
        return f"that is for an entity {self._phrase()}"


@dataclass(frozen=True)
class Exists(Guard):
    """Tells the halves of an upsert apart."""

    address: One
    wanted: bool
    taken: Reply | None = None  # the application's error, where the route only creates

    def check(self, context: EvalContext) -> None:
        found = self.address.find(context) is not None
        if found and self.taken:
            named = lacking(context, bound_values(self.address.bindings, context))
            raise Stop(self.taken.render(named, {"view": "rejection", "type": self.address.type}))
        if found != self.wanted:
            state = "exists" if found else "does not exist"
            refuse("in-doubt", f"This call was never recorded on an entity that {state}.")
        if not found and self.address.has_its_parents(context):
            self.address.check_absent(context, likely=True)

    def describe(self) -> str:
        return f"that is if the entity {'exists' if self.wanted else 'does not exist yet'}"
