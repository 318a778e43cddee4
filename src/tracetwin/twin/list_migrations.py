"""From the lists of format 1 to today's. Each function is named for a class of that format."""

from dataclasses import dataclass, replace

import msgspec

from tracetwin.core.conditions import Condition
from tracetwin.core.parts import Part
from tracetwin.language.lists.arguments import Texts
from tracetwin.language.lists.filters import Filter
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.order import Order, Ordering
from tracetwin.language.lists.paging import Place
from tracetwin.language.lists.reading import Flag, Parameter, Reading
from tracetwin.language.pages import next_cursor, page_figure, page_link, page_range, when_paged
from tracetwin.values.data import Json, JsonObject


@dataclass(frozen=True)
class _FilterWithExceptions(Reading):
    """Carries the values that a filter refused up to its listing, which now holds them."""

    filter: Filter
    unexplained: Texts


def _filter(
    several: bool = False,
    single: bool = False,
    heeds: int | None = None,
    separator: str = "",
    plain_commas: bool = False,
    closed: bool = False,
    rejects_unknown: bool = False,
    ignores_unknown: bool = False,
    unexplained: Texts = (),
    **fields: Json,
) -> Part:
    counting = {None: "all" if several else "unrecorded", 0: "first", -1: "last"}[heeds]
    fields |= {
        "several": "unexplained" if single else counting,
        "separator": separator or ("" if plain_commas else None),
        "choices": () if closed else None,
        "unheld": "unexplained" if rejects_unknown else "ignored" if ignores_unknown else "unrecorded",
    }
    return _FilterWithExceptions(msgspec.convert(fields, Filter), unexplained)


def _listing(
    parameters: tuple[Parameter, ...] = (), standing: Json = (None,), rejected: Json = (), **fields: Json
) -> Part:
    refused, migrated = list(rejected), []
    for parameter in parameters:
        carriers = [old for old in parameter.readings if isinstance(old, _FilterWithExceptions)]
        refused += [{parameter.name: (text,)} for old in carriers[:1] for text in old.unexplained]
        readings = (
            old.filter if isinstance(old, _FilterWithExceptions) else old for old in parameter.readings
        )
        migrated.append(replace(parameter, readings=tuple(readings)))
    fields |= {"parameters": migrated, "default_filter": standing, "refused": refused}
    return msgspec.convert(fields, Listing)


def _ordering(
    usual: tuple[JsonObject, ...] = ({},),
    manners: tuple[JsonObject, ...] = ({},),
    turns_usual: bool = False,
    loose_ties: bool = False,
) -> Part:
    tie_breaks = (_order(manner | manner.get("ties", {}) | {"loose_ties": loose_ties}) for manner in manners)
    return Ordering(tuple(map(_order, usual)), tuple(tie_breaks), turns_usual)


def _order(fields: JsonObject) -> Order:
    order, pin = msgspec.convert(fields, Order), fields.get("pin")
    if pin:
        return replace(order, last=Condition(pin["pointer"], "in" if pin["last"] else "not in", (pin["id"],)))
    return order


def _offset(base: int = 0) -> Part:
    return Place("offset", base)


def _page_number(base: int = 1) -> Part:
    return Place("number", base)


def _end(inclusive: bool = False, both: bool = False) -> Part:
    return Place("range" if both else "end", -inclusive)


def _inert() -> Part:
    return Flag()


def _wildcard() -> Part:
    return Flag(lifts=True)


MIGRATIONS = (
    *(_listing, _filter, _ordering, _offset, _page_number, _end, _inert, _wildcard),
    *(page_figure, page_range, page_link, next_cursor, when_paged),
)
