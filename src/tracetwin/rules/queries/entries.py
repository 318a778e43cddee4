"""The rulebook's entries for lists."""

from tracetwin.core.parts import Expression, Part
from tracetwin.rules.queries.listing import Listing
from tracetwin.rules.replies.total import Total

STRUCTURAL = (Listing,)
SPECIFIED_REPLY: tuple[type[Expression], ...] = (Total,)
REPLY: tuple[type[Expression], ...] = (Total,)
SPECIFIED_PARAMETERS: tuple[type[Part], ...] = ()
PARAMETERS: tuple[type[Part], ...] = ()
