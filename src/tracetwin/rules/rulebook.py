"""The rules, in the order that they are tried. The first guess that survives the evidence wins."""

from dataclasses import dataclass

from tracetwin.core.parts import Effect, Expression, Guard, Part
from tracetwin.rules.addresses import batch, enveloped, new, several
from tracetwin.rules.effects import assign, remove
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
from tracetwin.rules.fields.unknown import Unknown
from tracetwin.rules.fields.unless_empty import Blanked, UnlessEmpty, Wrapped
from tracetwin.rules.fields.usual import Usual
from tracetwin.rules.guards import choice, members, query, undisturbed
from tracetwin.rules.guards import entries as guarding
from tracetwin.rules.queries import entries as lists
from tracetwin.rules.relations import entries as relations
from tracetwin.rules.replies.per_response import PerResponse
from tracetwin.rules.replies.per_target import PerTarget

# The learner builds these parts itself, and a twin file names them.
STRUCTURAL = (assign, batch, choice, enveloped, members, new, query, remove, several, undisturbed)


@dataclass(frozen=True)
class Rulebook:
    create: tuple[type[Expression], ...]  # for the fields of a new entity
    update: tuple[type[Expression], ...]  # for those of one that is changed
    reply: tuple[type[Expression], ...]  # for envelopes and headers
    embed: tuple[type[Expression], ...] = ()  # for fields that hold copies of other entities
    formula: tuple[type[Expression], ...] = ()  # for fields that follow from others, on every entity
    last_resort: tuple[type[Expression], ...] = ()  # for a written field that no other rule explains
    guards: tuple[type[Guard], ...] = ()
    effects: tuple[type[Effect], ...] = ()
    parameters: tuple[type[Part], ...] = ()  # for the parameters of lists
    generalises: bool = False  # whether held entities and sibling writes may widen what a write accepts


_TEXTS = (Slug, Transform, Unwrapped, Respelled, Delimited)
_RANDOM = (Uuid, Token)
_STRUCTURES = (Each, Wrapped, Blanked, MapEntry, Object, Array)

FULL = Rulebook(
    create=(
        *(Sorted, Decimals, Echo, IfNamed, Copy, FromPath, *relations.CREATE, *_TEXTS),
        *(Identity, Expiry, Clock, Sequence, Revision, Numbered, *_RANDOM),
        *(Template, Expansion, Sibling, *_STRUCTURES, Constant, IfSent, Switch),
    ),
    update=(
        *(Keep, Sorted, Decimals, Echo, IfNamed, Copy, KeptFirst, *relations.UPDATE, *_TEXTS),
        *(Expiry, Clock, Increment, Added, Extended, Revision, Numbered, *_RANDOM, Toggle),
        *(Template, Expansion, Merge, *_STRUCTURES, Stamp, IfChanged, IfSent, Switch),
    ),
    reply=(
        PerResponse,
        *lists.REPLY,
        *relations.REPLY,
        *guarding.REPLY,
        Copy,
        Length,
        Respelled,
        Clock,
        Revision,
        Numbered,
        *_RANDOM,
        Template,
        PerTarget,
        Object,
        Array,
        Constant,
    ),
    embed=relations.EMBED,
    formula=(
        *relations.FORMULA,
        Copy,
        Length,
        First,
        Slug,
        Transform,
        Unwrapped,
        Digest,
        Template,
        *(Arithmetic, Piece, Delimited, Whether, Caption),
        Wrapped,
        Object,
        Array,
        UnlessEmpty,
        Switch,
        Usual,
        Constant,
    ),
    last_resort=(Unknown,),
    guards=(*guarding.GUARDS, *relations.GUARDS, *guarding.LAST),
    effects=(*relations.EFFECTS, Stride),
    parameters=lists.PARAMETERS,
    generalises=True,
)

SPECIFIED = Rulebook(
    create=(
        Sorted,
        Echo,
        Copy,
        FromPath,
        Slug,
        Identity,
        Clock,
        Sequence,
        *_RANDOM,
        Template,
        Object,
        Constant,
        Switch,
    ),
    update=(Keep, Sorted, Echo, Slug, Clock, Increment, *_RANDOM, IfNamed, Object, Stamp, IfSent, Switch),
    reply=(
        PerResponse,
        *lists.SPECIFIED_REPLY,
        Copy,
        Clock,
        *_RANDOM,
        Template,
        PerTarget,
        Object,
        Array,
        Constant,
    ),
    guards=guarding.SPECIFIED,
    parameters=lists.SPECIFIED_PARAMETERS,
)
