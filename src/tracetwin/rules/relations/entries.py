"""The rulebook's entries for relations."""

from tracetwin.core.parts import Effect, Expression, Guard
from tracetwin.rules.effects.forget import Forget
from tracetwin.rules.relations import respell
from tracetwin.rules.relations.ancestry import Depth, Lineage
from tracetwin.rules.relations.children import Children
from tracetwin.rules.relations.count import Count
from tracetwin.rules.relations.dependents import Dependents
from tracetwin.rules.relations.first_link import FirstLink
from tracetwin.rules.relations.in_use import InUse
from tracetwin.rules.relations.inherited import Inherited
from tracetwin.rules.relations.link import Link, OnlyWhileEmpty
from tracetwin.rules.relations.lookup import Lookup
from tracetwin.rules.relations.mirror import Mirror
from tracetwin.rules.relations.no_dangling import NoDangling
from tracetwin.rules.relations.other_view import OtherView
from tracetwin.rules.relations.rename import Rename
from tracetwin.rules.relations.resolve import Resolve
from tracetwin.rules.relations.restrict import Restrict
from tracetwin.rules.relations.spawn import Spawn
from tracetwin.rules.relations.sum import Sum
from tracetwin.rules.relations.touch import Touch

# The learner builds these parts itself, and a twin file names them.
STRUCTURAL = (respell,)

EMBED: tuple[type[Expression], ...] = (Children, FirstLink, Lookup)
FORMULA: tuple[type[Expression], ...] = (OtherView, Depth, Count, Sum, Children, InUse, Lineage, Inherited)
CREATE: tuple[type[Expression], ...] = (Resolve,)
UPDATE: tuple[type[Expression], ...] = (Link, Resolve)
REPLY: tuple[type[Expression], ...] = (Count, InUse)
GUARDS: tuple[type[Guard], ...] = (Restrict, OnlyWhileEmpty, NoDangling)
EFFECTS: tuple[type[Effect], ...] = (Touch, Dependents, Rename, Mirror, Spawn, Forget)
