"""The rulebook's entries for lists."""

from tracetwin.core.parts import Expression, Part
from tracetwin.rules.order.ordering import Ordering
from tracetwin.rules.queries.conventions import Conventions
from tracetwin.rules.queries.cursor import Cursor
from tracetwin.rules.queries.filter import Filter
from tracetwin.rules.queries.flag import Flag, Inert, Wildcard
from tracetwin.rules.queries.listing import Listing, Selecting
from tracetwin.rules.queries.paging import End, Limit, Offset, PageNumber
from tracetwin.rules.queries.search import Search
from tracetwin.rules.queries.selection import Selection
from tracetwin.rules.queries.sort import Direction, Sort
from tracetwin.rules.replies.entity_tag import EntityTag
from tracetwin.rules.replies.links import LinkHeader, NextCursor, PageLink
from tracetwin.rules.replies.page_figure import Asked, PageFigure, PageRange, WhenPaged
from tracetwin.rules.replies.total import Subtotal, Total

STRUCTURAL = (Listing, Selecting, Ordering, Conventions)
SPECIFIED_REPLY: tuple[type[Expression], ...] = (Total,)
REPLY: tuple[type[Expression], ...] = (
    *(Total, PageFigure, PageRange, PageLink, LinkHeader, NextCursor),
    *(Asked, Subtotal, WhenPaged, EntityTag),
)
SPECIFIED_PARAMETERS: tuple[type[Part], ...] = (Inert,)
PARAMETERS: tuple[type[Part], ...] = (
    *(Limit, Offset, PageNumber, End, Cursor, Direction, Sort, Selection),
    *(Search, Filter, Wildcard, Flag, Inert),
)
