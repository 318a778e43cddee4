"""All the orders that a list may have, as far as the recording tells."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.parts import Part
from tracetwin.core.state import Row
from tracetwin.language.lists.order import Order

Keys = Sequence[tuple[str, bool | None]]


@dataclass(frozen=True)
class TieBreak:
    """How a list carries out a sort that a call asks for."""

    ties: Order = field(default_factory=Order)  # its keys follow the call's, and its collation holds for all
    mirrored: bool = False  # whether ties run the other way when the call's first key falls

    def order(self, keys: Sequence[tuple[str, bool]]) -> Order:
        ties = turned(self.ties) if self.mirrored and keys[0][1] else self.ties
        return replace(ties, keys=(*keys, *ties.keys), tree=None, pin=None, ranks=())


@dataclass(frozen=True)
class Ordering(Part):
    """The order of a list. Rivals are kept, and a call on which they differ is in doubt.

    Example: posts stand by `updated_at` falling, so an edited post moves to the top.
    Near miss: three names happen to be in alphabetical order.
    """

    usual: tuple[Order, ...] = (Order(),)  # none if no order explains the recording
    tie_breaks: tuple[TieBreak, ...] = (TieBreak(),)
    turns_usual: bool = False  # whether a direction was recorded without a field to sort by
    contradicted: bool = (
        False  # whether some recorded lists stand otherwise than the usual order, or that of arrival, says
    )
    as_first_listed: bool = False  # whether, with no usual order, rows stand as the recording first had them
    filters_keep_order: bool = False  # whether recorded lists of different rows all stand so

    def arrange(
        self,
        context: EvalContext,
        rows: list[Row],
        keys: Keys,
        falling: bool | None,
        *,
        reverse: bool = False,
    ) -> Iterator[list[Row]]:
        """The rows in the likeliest order, and then in each rival order."""
        if len(rows) < 2:
            yield rows
            return
        if (reverse or falling) and not keys and any(order.tree or order.pin for order in self.usual):
            refuse("in-doubt", "No recorded call shows this list in another direction.")
        if falling is not None and not keys and not self.turns_usual:
            context.assume("in-doubt", "No recorded call sends a direction without a field to sort by.")
        orders = self.orders(keys, falling, reverse=reverse)
        if not orders:
            orders = [self._recorded_order(context, rows, turned=reverse or falling is not None)]
        arranged = orders[0].sort(context, rows)
        if orders[0].loose_ties and orders[0].has_ties(context, arranged):
            refuse("in-doubt", "Some entities tie in this order, and the recorded ties follow no rule.")
        if self.contradicted and self.usual and not keys:
            context.assume("in-doubt", f"Only most of the recorded lists stand {self.describe()}.")
        yield arranged
        for rival in _that_may_differ(context, arranged, orders):
            with suppress(Stop):  # a rival that needs an unknown value says nothing
                yield rival.sort(context, arranged)

    def _recorded_order(self, context: EvalContext, rows: list[Row], *, turned: bool) -> Order:
        """Whatever sorts the rows, those that nothing has changed keep their places."""
        message = "No order that the twin knows explains the recorded lists."
        first_rows = context.state.tables[rows[0].type].root.rows
        has_no_place = self.contradicted and any(row.key not in first_rows for row in rows)
        if turned or has_no_place or not self.as_first_listed:
            refuse("in-doubt", message)
        may_follow_others = context.state.written and context.schema.types[rows[0].type].formulas
        if not self.filters_keep_order or may_follow_others or not all(row.ordinals for row in rows):
            context.assume("in-doubt", message)
        return Order()

    def orders(self, keys: Keys, falling: bool | None, *, reverse: bool = False) -> list[Order]:
        if keys:
            settled = [(pointer, bool(falling) if own is None else own) for pointer, own in keys]
            orders = [tie_break.order(settled) for tie_break in self.tie_breaks]
        else:
            orders = [turned(order) if falling == (not order.falls) else order for order in self.usual]
        return list(dict.fromkeys(map(turned, orders) if reverse else orders))

    def why_unsure(self, asked: bool) -> str:
        if (
            asked
            or not (doubt := self.doubt())
            or len({order.keys[:1] or order for order in self.usual}) == 1
        ):
            return (
                "no recorded list shows where such a text (in lower case, with an accent or with digits), "
                "tie or empty value stands. Record one that holds it."
            )
        return doubt

    def doubt(self) -> str | None:
        readings = list(dict.fromkeys(order.describe() for order in self.usual))
        return f"the recorded lists stand {', and also '.join(readings[:4])}." if readings[1:] else None

    def describe(self) -> str:
        return self.usual[0].describe() if self.usual else "in an unexplained order"


def turned(order: Order) -> Order:
    keys = tuple((pointer, not falling) for pointer, falling in order.keys)
    return replace(order, keys=keys, newest_first=not order.newest_first)


def _that_may_differ(context: EvalContext, rows: list[Row], orders: list[Order]) -> Iterator[Order]:
    """Distinct numbers stand alike in any collation and need no tie broken, which saves a sort for each."""
    first, *rivals = orders
    values = [context.value(row, first.keys[0][0]) for row in rows] if first.keys and rivals else [None]
    settled = all(isinstance(value, (int, float)) for value in values) and len(set(values)) == len(values)
    return (
        rival
        for rival in rivals
        if not (settled and (rival.keys[:1], rival.tree) == (first.keys[:1], first.tree))
    )
