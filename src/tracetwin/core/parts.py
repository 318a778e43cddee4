"""The pieces that an operation is made of. Each rule is a frozen dataclass under one of these interfaces.

A rule's docstring is its entry in the rule reference: what it does, with an example.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject

if TYPE_CHECKING:
    from tracetwin.core.context import EvalContext
    from tracetwin.core.messages import Answer
    from tracetwin.core.operation import Reply
    from tracetwin.core.rows import Rows
    from tracetwin.core.schema import Reference


class Argument(NamedTuple):
    place: Literal["path", "query", "body", "element"]
    name: str  # a parameter, or a pointer
    default: Json = ABSENT


class Presence(NamedTuple):
    """What an expression is when a member is sent, and when it is left out."""

    member: str
    then: Expression
    otherwise: Expression


class Part:
    """Plain data that a twin file stores under its class's name."""

    kinds: ClassVar[dict[str, type[Part]]] = {}
    about_other_rows: ClassVar[bool] = False  # whether the expressions inside it read another row
    about_the_page: ClassVar[bool] = False  # whether it says where a list's page stands
    generated: ClassVar[bool] = False  # whether the application makes the value up, as it does ids
    changes_links: ClassVar[bool] = False  # whether it adds to an array or takes from it, and keeps the rest

    def __init_subclass__(cls) -> None:
        assert cls.__name__ not in Part.kinds, f"two parts are named {cls.__name__}"
        Part.kinds[cls.__name__] = cls

    @property
    def is_known(self) -> bool:
        """Or else it stands for something that nothing explains."""
        return True

    @property
    def was_seen_to_change(self) -> bool:
        """Whether it stands for a change that an answer showed, and that nothing explains."""
        return False

    def describe(self) -> str:
        """What it does, as a phrase for a person."""
        raise NotImplementedError

    def doubt(self) -> str | None:
        """What the recording left open about it, if anything."""
        return None

    def member_at_fault(self) -> str:
        """Where it stands for an unexplained object, the pointer to the member that nothing explains."""
        return ""

    def members_read(self) -> tuple[str, ...]:
        """The pointers of the request body whose values it takes, whatever they are."""
        return ()

    def elements_read(self) -> dict[str, tuple[str, ...]]:
        """For each array of the body that it reads element by element, the pointers into an element."""
        return {}

    def presence(self) -> Presence | None:
        """Its two sides, if it turns on whether a member is sent."""
        return None

    def argument(self) -> Argument | None:
        """The part of the call that it gives unchanged, if it does."""
        return None

    def pins(self) -> dict[str, tuple[Json, ...]]:
        """The only values that it takes, for those members of the body where it has such a list."""
        return {}

    def constant(self) -> Json:
        """The value, if nothing has a part in it; else UNKNOWN."""
        return UNKNOWN

    def fixed(self) -> tuple[Json, ...]:
        """The values that it gives just because the recording showed them."""
        return ()

    def per_response(self) -> tuple[str, ...]:
        """The members of an answer that it serves as recorded, though they are new each time."""
        return ()

    def places_kept(self) -> tuple[str, ...]:
        """The pointers of its own row whose earlier values it needs."""
        return ()

    def cells_read(self) -> tuple[str, ...]:
        """The cells of its own row that it needs."""
        return ()

    def types_named(self) -> set[str]:
        """The types whose rows it may read or write: its own `type` and `target`, and its references'."""
        holders = (self, *vars(self).values())
        names = (getattr(holder, end, None) for holder in holders for end in ("type", "target"))
        return {name for name in names if name and isinstance(name, str)}

    def rows_read(self) -> tuple[Rows, ...]:
        """The sets of rows that it sums up."""
        return ()

    def unseen_rows(self) -> dict[str, int | None] | None:
        """If it counts those: by address, how many more there are than the state holds."""
        return None

    def values_listed(self) -> tuple[tuple[str, str], ...]:
        """The (type, cell) of which it shows the set of all values."""
        return ()

    def shared_counter(self) -> str | None:
        """The name under which it shows the counter of the whole application."""
        return None

    def assignments(self) -> dict[str, Expression]:
        """The expression for each cell that it sets on the call's own target."""
        return {}


class Expression(Part):
    """Explains a value: of a field, a header or a member of an answer."""

    is_written: ClassVar[bool] = False  # whether it runs a function of the user's

    @property
    def stores(self) -> bool:
        """Whether, as a formula, it works on what its own cell holds."""
        return False

    @property
    def shows_dangling_links(self) -> bool:
        """Whether, as a formula, it shows a link in full though no entity is behind it."""
        return False

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        """The value; ABSENT or UNKNOWN if need be.

        `seen` is what the recording shows at this place, when a recorded call is played again. Only a
        generated value may use it, and only if it could have generated it.
        """
        raise NotImplementedError

    def select(self, context: EvalContext, names: tuple[str, ...] | None, seen: Json = ABSENT) -> Json:
        """The value; of an object, only the members that are named, if any are."""
        value = self.evaluate(context, seen)
        if names is None or not isinstance(value, dict):
            return value
        return {name: member for name, member in value.items() if name in names}

    def member_tested(self) -> str | None:
        """The member of the body, if it says whether that is sent."""
        return None

    def by_member(self) -> dict[str, Expression] | None:
        """The expression of each member, if it builds an object from those."""
        return None

    def in_order(self, order: Any) -> Expression:
        """The same, with its rows in some order, if it lists rows."""
        return self

    def shown_as(self, reference: Reference) -> Reference | None:
        """As a formula: where it shows the links that its row keeps elsewhere."""
        return None

    def implied(self, cells: JsonObject) -> JsonObject:
        """As a formula: what the cells that a read showed say of the cells that the row keeps."""
        return {}

    def stored(self, value: Json) -> Json:
        """As a formula that `stores`: what its cell must keep of a value that a read showed."""
        return value


class Address(Part):
    """Finds what a call is about."""

    def locate(self, context: EvalContext) -> Iterable[None]:
        """Point the context at each target in turn, yielding once for each."""
        raise NotImplementedError

    def has_its_parents(self, context: EvalContext) -> bool:
        """Whether it names one entity, and those that its path runs through are there."""
        return False

    def check_rejection(self, context: EvalContext, answer: Answer) -> None:
        """Refuse, if what the guards answer for one target may not be the answer to the whole call."""

    def missing_reply(self) -> Reply | None:
        """The application's answer when the entity is not there."""
        return None

    def query_schema(self, *, infer: bool = False) -> dict[str, JsonObject]:
        """The query parameters that it takes, each with JSON Schema keywords for its tool."""
        return {}

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        """A tool's body schema, given that of what is sent for each target."""
        return schema

    def for_a_write(self) -> Address:
        """The address of a write to all that this one finds."""
        return self

    def usual_orders(self) -> tuple[Any, ...]:
        """Each `Order` in which it may find its targets, the likeliest first."""
        return ()


class Guard(Part):
    """Stops a call, with a refusal or with the application's own rejection."""

    answers: bool = False  # whether it gives the application's own rejection, and so goes first
    late: bool = False  # whether it looks at the state after the effects

    def check(self, context: EvalContext) -> None:
        raise NotImplementedError

    def body_schema(self, schema: JsonObject, *, infer: bool) -> JsonObject:
        """A tool's body schema, narrowed to what it lets through."""
        return schema

    def rejections(self) -> tuple[tuple[Part, int | None], ...]:
        """The constraints that the application was seen to enforce, each with an exchange that shows it."""
        return ()

    def headers_read(self) -> tuple[str, ...]:
        return ()

    def members_required(self) -> tuple[str, ...]:
        """The members of the body without which the application rejects a call."""
        return ()

    def revision_parameters(self) -> tuple[str, ...]:
        """The query parameters that quote the revision which a write expects."""
        return ()


class Effect(Part):
    """Changes the state."""

    def apply(self, context: EvalContext) -> None:
        raise NotImplementedError

    def stores_any_member(self) -> bool:
        """Whether it stores members that it has no rule for."""
        return False

    def cells_changed(self) -> tuple[str, ...]:
        """Of the row in hand; MEMBERSHIP if it goes."""
        return ()

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        """The (type, cell) of other entities whose changes it explains."""
        return ()


def parts_of(value: Any, *, own_row: bool = False) -> Iterator[Part]:
    """Every part inside a value, outermost first. `own_row` leaves out those about other rows."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Part):
            yield value
            if own_row and value.about_other_rows:
                continue
        kind: type = type(value)
        if names := _members_that_may_hold_parts(kind):
            pending += [getattr(value, name) for name in reversed(names)]
        elif isinstance(value, (dict, tuple, list)):
            pending += reversed(value.values() if isinstance(value, dict) else value)


@cache
def _members_that_may_hold_parts(kind: type) -> tuple[str, ...]:
    members = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return tuple(member.name for member in members if member.type not in ("Json", Json, str, int, bool))


def places_read(parts: Sequence[Part]) -> set[str]:
    """The pointers of the body that some parts read, with `*` where they read an array element by element."""
    read = {pointer for part in parts for pointer in part.members_read()}
    for array, inner in (pair for part in parts for pair in part.elements_read().items()):
        read = read - {array} | {f"{array}/*{pointer}" for pointer in inner}
    return read


def members_read(value: Any) -> list[str]:
    return list(dict.fromkeys(pointer for part in parts_of(value) for pointer in part.members_read()))


def takes_from(source: Part, *places: str) -> bool:
    """Whether an expression gives an argument from one of some places of the call."""
    return (argument := source.argument()) is not None and argument.place in places


def cells_read(value: Any) -> list[str]:
    return list(dict.fromkeys(cell for part in parts_of(value, own_row=True) for cell in part.cells_read()))


def types_named(value: Any) -> set[str]:
    return {name for part in parts_of(value) for name in part.types_named()}


def rows_read(value: Any) -> list[Rows]:
    return [rows for part in parts_of(value) for rows in part.rows_read()]


def is_generated(value: Any) -> bool:
    return any(part.generated for part in parts_of(value))
