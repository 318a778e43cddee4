"""The rulebook's entries for relations."""

from tracetwin.core.parts import Effect, Expression, Guard
from tracetwin.rules.effects.forget import Forget
from tracetwin.rules.relations.children import Children
from tracetwin.rules.relations.count import Count
from tracetwin.rules.relations.lookup import Lookup
from tracetwin.rules.relations.resolve import Resolve

EMBED: tuple[type[Expression], ...] = (Lookup,)
FORMULA: tuple[type[Expression], ...] = (Count, Children)
CREATE: tuple[type[Expression], ...] = (Resolve,)
UPDATE: tuple[type[Expression], ...] = (Resolve,)
REPLY: tuple[type[Expression], ...] = (Count,)
GUARDS: tuple[type[Guard], ...] = ()
EFFECTS: tuple[type[Effect], ...] = (Forget,)
