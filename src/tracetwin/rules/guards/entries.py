"""The rulebook's entries for guards."""

from tracetwin.core.parts import Expression, Guard
from tracetwin.rules.guards.matches import Matches
from tracetwin.rules.guards.own_address import OwnAddress
from tracetwin.rules.guards.pinned import Pinned

SPECIFIED: tuple[type[Guard], ...] = (Matches, Pinned, OwnAddress)
GUARDS: tuple[type[Guard], ...] = SPECIFIED
LAST: tuple[type[Guard], ...] = ()  # these take up the rejections that no other guard explains
REPLY: tuple[type[Expression], ...] = ()
