"""From the lists of format 1 to today's. Each function is named for a class of that format."""

from dataclasses import replace

import msgspec

from tracetwin.core.parts import Part
from tracetwin.language.lists.flag import Flag
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.ordering import Ordering
from tracetwin.language.pages import next_cursor, page_figure, page_link, page_range, when_paged
from tracetwin.values.data import Json, JsonObject


def _renamed(fields: JsonObject, old: str, new: str) -> JsonObject:
    return {new if name == old else name: value for name, value in fields.items()}


def _ordering(loose_ties: bool = False, **fields: Json) -> Part:
    ordering = msgspec.convert(_renamed(fields, "manners", "tie_breaks"), Ordering)
    loose = (replace(old, ties=replace(old.ties, loose_ties=loose_ties)) for old in ordering.tie_breaks)
    return replace(ordering, tie_breaks=tuple(loose))


def _inert() -> Part:
    return Flag()


def _wildcard() -> Part:
    return Flag(lifts=True)


def _listing(**fields: Json) -> Part:
    return msgspec.convert(_renamed(fields, "standing", "default_filter"), Listing)


MIGRATIONS = (
    *(_listing, _ordering, _inert, _wildcard),
    *(page_figure, page_range, page_link, next_cursor, when_paged),
)
