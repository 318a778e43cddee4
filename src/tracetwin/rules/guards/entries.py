"""The rulebook's entries for guards."""

from tracetwin.core.parts import Expression, Guard
from tracetwin.rules.guards.matches import Matches
from tracetwin.rules.guards.own_address import OwnAddress
from tracetwin.rules.guards.pinned import Pinned
from tracetwin.rules.guards.rejects import Doubts, Rejects
from tracetwin.rules.guards.turned_down import TurnedDown
from tracetwin.rules.guards.unconditional import Unconditional

SPECIFIED: tuple[type[Guard], ...] = (Matches, Pinned, OwnAddress)
GUARDS: tuple[type[Guard], ...] = (*SPECIFIED, Rejects, Doubts, Unconditional)
LAST: tuple[type[Guard], ...] = (TurnedDown,)  # these take up the rejections that no other guard explains
REPLY: tuple[type[Expression], ...] = ()
