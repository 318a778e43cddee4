"""The rules, in the order that they are tried. The first guess that survives the evidence wins."""

from tracetwin.core.parts import Effect, Expression, Guard
from tracetwin.rules.effects.forget import Forget
from tracetwin.rules.fields.added import Added
from tracetwin.rules.fields.arithmetic import Arithmetic, Decimals
from tracetwin.rules.fields.clock import Clock
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.copy import Copy
from tracetwin.rules.fields.digest import Digest
from tracetwin.rules.fields.each import Each
from tracetwin.rules.fields.echo import Echo
from tracetwin.rules.fields.entry import MapEntry
from tracetwin.rules.fields.expansion import Expansion
from tracetwin.rules.fields.expiry import Expiry
from tracetwin.rules.fields.extended import Extended
from tracetwin.rules.fields.first import First
from tracetwin.rules.fields.follows import Caption, Whether
from tracetwin.rules.fields.identity import Identity
from tracetwin.rules.fields.if_changed import IfChanged
from tracetwin.rules.fields.if_sent import IfNamed, IfSent
from tracetwin.rules.fields.increment import Increment
from tracetwin.rules.fields.keep import Keep
from tracetwin.rules.fields.length import Length
from tracetwin.rules.fields.merge import Merge
from tracetwin.rules.fields.numbered import Numbered
from tracetwin.rules.fields.path import FromPath
from tracetwin.rules.fields.pieces import Delimited, Piece
from tracetwin.rules.fields.revision import Revision, Stride
from tracetwin.rules.fields.sequence import Sequence
from tracetwin.rules.fields.sibling import Sibling
from tracetwin.rules.fields.slug import Slug
from tracetwin.rules.fields.sorted import KeptFirst, Sorted
from tracetwin.rules.fields.stamp import Stamp, Toggle
from tracetwin.rules.fields.structure import Array, Object
from tracetwin.rules.fields.switch import Switch
from tracetwin.rules.fields.template import Template
from tracetwin.rules.fields.token import Token
from tracetwin.rules.fields.transform import Respelled, Transform, Unwrapped
from tracetwin.rules.fields.unique import Uuid
from tracetwin.rules.fields.unless_empty import Blanked, UnlessEmpty, Wrapped
from tracetwin.rules.fields.usual import Usual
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
from tracetwin.rules.relations.tally import Tally
from tracetwin.rules.relations.touch import Touch
from tracetwin.rules.replies.entity_tag import EntityTag
from tracetwin.rules.replies.links import LinkHeader, NextCursor, PageLink
from tracetwin.rules.replies.page_figure import Asked, PageFigure, PageRange, WhenPaged
from tracetwin.rules.replies.per_response import PerResponse
from tracetwin.rules.replies.per_target import PerTarget
from tracetwin.rules.replies.total import Subtotal, Total

_TEXTS = (Slug, Transform, Unwrapped, Respelled, Delimited)
_RANDOM = (Uuid, Token)
_STRUCTURES = (Each, Wrapped, Blanked, MapEntry, Object, Array)
_PAGING = (Total, PageFigure, PageRange, PageLink, LinkHeader, NextCursor, Asked, Subtotal, WhenPaged)

EXPRESSIONS: dict[str, tuple[type[Expression], ...]] = {
    "create": (
        *(Sorted, Decimals, Echo, IfNamed, Copy, FromPath, Resolve, *_TEXTS),
        *(Identity, Expiry, Clock, Sequence, Revision, Numbered, *_RANDOM),
        *(Template, Expansion, Sibling, *_STRUCTURES, Constant, IfSent, Switch),
    ),
    "update": (
        *(Keep, Sorted, Decimals, Echo, IfNamed, Copy, KeptFirst, Link, Resolve, *_TEXTS),
        *(Expiry, Clock, Increment, Added, Extended, Revision, Numbered, *_RANDOM, Toggle),
        *(Template, Expansion, Merge, *_STRUCTURES, Stamp, IfChanged, IfSent, Switch),
    ),
    "reply": (
        *(PerResponse, *_PAGING, EntityTag, Count, InUse, Copy, Length, Respelled),
        *(Clock, Revision, Numbered, *_RANDOM),
        *(Template, PerTarget, Object, Array, Constant),
    ),
    "formula": (
        *(OtherView, Depth, Count, Sum, Children, InUse, Lineage, Inherited),
        *(Copy, Length, Tally, First, Slug, Transform, Unwrapped, Digest, Template),
        *(Arithmetic, Piece, Delimited, Whether, Caption),
        *(Wrapped, Object, Array, UnlessEmpty, Switch, Usual, Constant),
    ),
}
EMBEDS = (Children, FirstLink, Lookup)
GUARDS: tuple[type[Guard], ...] = (Restrict, OnlyWhileEmpty, NoDangling)
EFFECTS: tuple[type[Effect], ...] = (Touch, Dependents, Rename, Mirror, Spawn, Forget, Stride)
