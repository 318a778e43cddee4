"""Views: which cell each member of a variant shows. Two variants that disagree on a field show two cells."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import chain, pairwise

from tracetwin.core.schema import BESIDE, FACET, SCOPE, VARIANT, shown_name
from tracetwin.language.views import Shown
from tracetwin.learn.history.entities import Entity, Occurrence
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.lexicon import SAMPLE_OF_ENTITIES
from tracetwin.learn.structure.packing import holder_of, inner_places
from tracetwin.learn.structure.variants import Resource, Variant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, distinct, equal, grouped, is_integer

Pairs = list[tuple[Occurrence, Occurrence]]  # of one entity, with no write between the two


@dataclass
class Views:
    """The views of one resource."""

    shown: dict[Variant, Shown] = field(default_factory=dict)
    beside: dict[Variant, list[str]] = field(default_factory=dict)  # envelope members that are the entity's
    volatile: list[str] = field(default_factory=list)
    marks: dict[Variant, JsonObject] = field(default_factory=dict)  # what reading an entity sets on it
    irregular: bool = False  # whether its entities have differing fields
    varying: set[Variant] = field(default_factory=set)  # those whose calls decide which fields are shown
    presence: dict[str, str] = field(default_factory=dict)  # by facet, the cell that says if it is there
    all_cells: list[str] = field(default_factory=list)
    numbered: set[str] = field(default_factory=set)  # the cells that hold whole numbers

    def without(self, variant: Variant) -> JsonObject:
        """What a read shows when it does not find its facet."""
        return {self.presence[variant.facet or ""]: False}

    def cells(self, occurrence: Occurrence) -> JsonObject:
        if facet := occurrence.variant.facet:
            return occurrence.members | ({self.presence[facet]: True} if facet in self.presence else {})
        cells = {
            cell: occurrence.members.get(name, ABSENT)
            for name, cell in self.shown[occurrence.variant].members.items()
        }
        if occurrence.variant in self.varying:
            cells = {cell: value for cell, value in cells.items() if value is not ABSENT}
        envelope = occurrence.exchange.answer.body
        cells |= self.marks.get(occurrence.variant, {})
        return cells | {
            BESIDE + name: envelope.get(name, ABSENT) for name in self.beside.get(occurrence.variant, ())
        }


def learn_views(resource: Resource, entities: list[Entity], timeline: Timeline) -> Views:
    shown = (occurrence for entity in entities for occurrence in entity.occurrences)
    ranked = sorted(
        shown, key=lambda found: (found.variant.writes, not found.variant.addressed, found.variant.route.tool)
    )
    by_variant = grouped((found for found in ranked if not found.variant.facet), lambda found: found.variant)
    counts = {
        variant: Counter(name for occurrence in occurrences for name in occurrence.members)
        for variant, occurrences in by_variant.items()
    }
    pairs = [
        (one, other)
        for entity in entities
        for one, other in _neighbours(entity)
        if not other.variant.writes and timeline.none_between(one.ordinal, other.ordinal)
    ]
    compared, changed = _changes_unasked(pairs)
    # A field that changed once may have been changed by someone else. One that mostly changes is volatile.
    views = Views(volatile=[name for name in changed if changed[name] * 2 >= compared[name]])
    views.varying = {one.variant for one, other in pairs if _differ_by_call(one, other)}
    views.varying |= {variant for variant in by_variant if "field" in variant.route.selector}
    optional = {
        variant: tuple(name for name in count if count[name] < len(by_variant[variant]))
        for variant, count in counts.items()
    }
    views.irregular = any(optional[variant] for variant in counts.keys() - views.varying)
    rival_cells = _rival_cells(by_variant, pairs, list(changed), counts, views.varying)
    read = dict.fromkeys(name for variant, count in counts.items() if not variant.writes for name in count)
    is_free_form = views.irregular or not resource.id_field
    if is_free_form:
        rival_cells |= _only_answered(pairs, counts, read)
    usual = [
        set(counts[variant]) - set(optional[variant])
        for variant in counts
        if not (variant.projection or variant.removes)
    ]
    for variant, count in counts.items():
        # A projection, such as `fields=id`, may lack what every plain answer shows.
        is_narrowed = bool(usual) and not set.intersection(*usual) <= count.keys()
        is_open = is_free_form and not is_narrowed and not _hides(variant, count, entities)
        members = {
            name: rival_cells.get((variant, name), name) for name in (*count, *(read if is_open else ()))
        }
        views.shown[variant] = Shown(members, optional[variant], is_open, *_nesting(variant))
    lacked = (variant.facet or "" for entity in entities for _, variant in entity.lacking)
    views.presence = {facet: f"{FACET}has_{shown_name(facet)}" for facet in lacked}
    views.beside = _beside(by_variant, pairs)
    views.marks = _marks(entities, pairs)
    views.volatile = [
        name for name in views.volatile if all(name not in marks for marks in views.marks.values())
    ]
    _note_cells(views, entities)
    return views


def _only_answered(
    pairs: Pairs, counts: dict[Variant, Counter[str]], read: Container[str]
) -> dict[tuple[Variant, str], str]:
    """A member of a write's answer that the next read lacks is no field, or open views would show it."""
    checked = (
        one
        for one, other in pairs
        if one.variant.writes and not (other.variant.projection or other.variant.facet)
    )
    names = {name for answer in checked for name in answer.members if name not in read}
    return {(variant, name): f"{name}{VARIANT}2" for variant in counts for name in names}


def _note_cells(views: Views, entities: list[Entity]) -> None:
    in_paths = (pointers.head(at) for entity in entities for at in entity.named if at.startswith("/" + SCOPE))
    latest = {shown.variant: shown for entity in entities for shown in entity.occurrences}
    ranked = sorted(latest, key=lambda variant: (variant.writes, not variant.addressed, bool(variant.facet)))
    in_views = (cell for variant in ranked for cell in views.cells(latest[variant]))
    views.all_cells = list(dict.fromkeys([*in_paths, *in_views]))
    members = (
        pair for entity in entities for shown in entity.occurrences[:2] for pair in shown.members.items()
    )
    views.numbered = {name for name, value in members if is_integer(value)}


def _nesting(variant: Variant) -> tuple[dict[str, str], str]:
    """Where a variant puts each member, and any that it never showed, if its entities are not flat."""
    objects = [entity for exchange in variant.exchanges for entity in variant.objects_as_nested(exchange)]
    nested = [(entity, places) for entity in objects if (places := inner_places(entity))]
    if not nested:
        return {}, ""
    at_the_top = {name: pointers.child("", name) for other, _ in nested for name in other}
    inner = {name: at for _, places in nested for name, at in places.items()}
    return at_the_top | inner, holder_of(nested[0][0])


def _neighbours(entity: Entity) -> Pairs:
    """Each occurrence with the latest before it through each variant."""
    latest: dict[Variant, Occurrence] = {}
    pairs = []
    for occurrence in entity.settled_occurrences():
        pairs += [(earlier, occurrence) for earlier in latest.values()]
        latest[occurrence.variant] = occurrence
    return pairs


def _differ_by_call(one: Occurrence, other: Occurrence) -> bool:
    asked_otherwise = one.exchange.call.query != other.exchange.call.query
    return one.variant is other.variant and asked_otherwise and one.members.keys() != other.members.keys()


def _changes_unasked(pairs: Pairs) -> tuple[Counter[str], Counter[str]]:
    """How often one variant showed each field twice with no write between, and how often it differed."""
    compared: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    for one, other in pairs:
        if one.variant is other.variant and not one.variant.facet:
            is_selected = bool(one.exchange.call.selection)
            names = [name for name in one.members if name in other.members or not is_selected]
            compared.update(names)
            changed.update(name for name in names if not equal(one.members[name], other.members.get(name)))
    return compared, changed


def _marks(entities: list[Entity], pairs: Pairs) -> dict[Variant, JsonObject]:
    """A flag that changes with no write only where an item read came between, as a mail's `read` does."""
    owner = {occurrence: entity for entity in entities for occurrence in entity.occurrences}
    causes: dict[str, list[tuple[Variant | None, bool]]] = {}
    for one, other in pairs:
        for name, value in other.members.items() if one.variant is other.variant else ():
            if isinstance(value, bool) and one.members.get(name) is (not value):
                between = (
                    read for read in owner[one].occurrences if one.ordinal < read.ordinal < other.ordinal
                )
                cause = next((read.variant for read in between if read.variant.addressed), None)
                causes.setdefault(name, []).append((cause, value))
    marks: dict[Variant, JsonObject] = {}
    for name, found in causes.items():
        variant, value = found[0]
        if variant and len(set(found)) == 1 and not any(name in entity for entity in variant.all_objects()):
            marks.setdefault(variant, {})[name] = value
    return marks


def _hides(variant: Variant, shown: Counter[str], entities: list[Entity]) -> bool:
    """Whether a variant never shows some field that reads showed on the very same entities."""
    for entity in entities:
        occurrences = [occurrence for occurrence in entity.occurrences if not occurrence.variant.facet]
        ours = [occurrence for occurrence in occurrences if occurrence.variant is variant]
        if ours and entity.deleted and entity.writes[-1].variant is variant:
            return True
        for one, other in pairwise(occurrences) if ours else ():
            # A field that is left out while it is unset may have been set or unset in between.
            is_settled = variant.writes or not entity.is_written_between(one.ordinal, other.ordinal)
            for own, read in [(one, other)] if variant.writes else [(one, other), (other, one)]:
                shows_more = not read.variant.writes and read.members.keys() - shown.keys()
                if own.variant is variant and is_settled and shows_more:
                    return True
    return False


def _rival_cells(
    by_variant: dict[Variant, list[Occurrence]],
    pairs: Pairs,
    volatile: list[str],
    counts: dict[Variant, Counter[str]],
    varying: set[Variant],
) -> dict[tuple[Variant, str], str]:
    conflicts: set[tuple[str, Variant, Variant]] = set()
    for one, other in pairs:
        if one.variant is not other.variant and not (one.variant.facet or other.variant.facet):
            # A write's answer may leave out a field that it shows at other times, and that reads show.
            names = counts[one.variant] if one.variant.writes and one.variant not in varying else one.members
            for name in names.keys() & other.members.keys():
                if name not in volatile and not equal(one.members.get(name, ABSENT), other.members[name]):
                    conflicts |= {(name, one.variant, other.variant), (name, other.variant, one.variant)}
    rival_cells = {}
    for name in sorted({name for name, _, _ in conflicts}):
        outlines = {
            variant: _outline(by_variant[variant], name) for variant in counts if name in counts[variant]
        }
        groups: list[list[Variant]] = []
        for variant, outline in outlines.items():
            fitting = [
                group for group in groups if all((name, variant, other) not in conflicts for other in group)
            ]
            alike = [group for group in fitting if any(outline & outlines[other] for other in group)]
            # A search that shows nulls, as a list does and an item read does not, goes with the list.
            alike.sort(key=lambda group: not any(outline <= outlines[other] for other in group))
            of_objects = all(isinstance(shape, frozenset) for shape in outline)
            if not (group := next(iter(alike if of_objects else alike or fitting), [])):
                groups.append(group)
            group.append(variant)
            if number := groups.index(group):
                rival_cells[variant, name] = f"{name}{VARIANT}{number + 1}"
    return rival_cells


def _outline(occurrences: list[Occurrence], name: str) -> set[Json]:
    values = (
        occurrence.members.get(name)
        for occurrence in occurrences[:: len(occurrences) // SAMPLE_OF_ENTITIES + 1]
    )
    return {frozenset(value) if isinstance(value, dict) else type(value) for value in values}


def _beside(by_variant: dict[Variant, list[Occurrence]], pairs: Pairs) -> dict[Variant, list[str]]:
    """The members of item envelopes that differ between entities, and not from one answer to the next."""
    envelopes = {variant: [*map(_envelope, shown)] for variant, shown in by_variant.items()}
    names_of = {variant: dict.fromkeys(chain(*found)) for variant, found in envelopes.items()}
    values = grouped(
        (pair for found in chain(*envelopes.values()) for pair in found.items()), lambda pair: pair[0]
    )
    steadiness: Counter[str] = Counter()
    for one, other in ((_envelope(one), _envelope(other)) for one, other in pairs):
        for name in one.keys() & other.keys():
            steadiness[name] += 1 if equal(one[name], other[name]) else -1
    read = {name for variant, names in names_of.items() if not variant.writes for name in names}
    own = {
        name
        for name in read
        if steadiness[name] >= 0 and len(distinct(value for _, value in values[name])) > 1
    }
    return {variant: [name for name in names if name in own] for variant, names in names_of.items()}


def _envelope(occurrence: Occurrence) -> JsonObject:
    variant, body = occurrence.variant, occurrence.exchange.answer.body
    if not variant.pointer or variant.many or variant.route.selector or not isinstance(body, dict):
        return {}
    return {
        name: value
        for name, value in body.items()
        if name not in (pointers.head(variant.pointer), "included")
    }
