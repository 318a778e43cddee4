"""Views: which cell each member of a form shows. Two forms that disagree on a field show two cells."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from tracetwin.core.schema import BESIDE, VARIANT
from tracetwin.language.views import Shown
from tracetwin.learn.history.entities import Entity, Glimpse
from tracetwin.learn.history.timeline import Writes
from tracetwin.learn.structure.flattening import holder_of, inner_places
from tracetwin.learn.structure.forms import Form, Kind
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, distinct, equal


@dataclass
class Views:
    """The views of one kind."""

    shown: dict[Form, Shown] = field(default_factory=dict)
    beside: dict[Form, list[str]] = field(default_factory=dict)  # envelope members that belong to the entity
    volatile: list[str] = field(default_factory=list)
    marks: dict[Form, JsonObject] = field(default_factory=dict)  # what reading an entity sets on it
    irregular: bool = False  # whether its entities have differing fields
    varying: set[Form] = field(default_factory=set)  # those whose calls decide which fields are shown

    def cells(self, glimpse: Glimpse) -> JsonObject:
        if glimpse.form.facet:
            return glimpse.members
        cells = {
            cell: glimpse.members.get(name, ABSENT) for name, cell in self.shown[glimpse.form].members.items()
        }
        if glimpse.form in self.varying:
            cells = {cell: value for cell, value in cells.items() if value is not ABSENT}
        envelope = glimpse.exchange.answer.body
        cells |= self.marks.get(glimpse.form, {})
        return cells | {
            BESIDE + name: envelope.get(name, ABSENT) for name in self.beside.get(glimpse.form, ())
        }


def learn_views(kind: Kind, entities: list[Entity], writes: Writes) -> Views:
    by_form: dict[Form, list[Glimpse]] = {}
    for entity in entities:
        for glimpse in entity.glimpses:
            if not glimpse.form.facet:
                by_form.setdefault(glimpse.form, []).append(glimpse)
    by_form = dict(
        sorted(by_form.items(), key=lambda item: (item[0].writes, not item[0].addressed, item[0].route.tool))
    )
    counts = {
        form: Counter(name for glimpse in glimpses for name in glimpse.members)
        for form, glimpses in by_form.items()
    }
    pairs = [
        (one, other)
        for entity in entities
        for one, other in _neighbours([glimpse for glimpse in entity.glimpses if not glimpse.overlapped])
        if not other.form.writes and writes.none_between(one.exchange.ordinal, other.exchange.ordinal)
    ]
    compared, changed = _changes_unasked(pairs)
    # A field that changed once may have been changed by someone else. One that mostly changes is volatile.
    views = Views(volatile=[name for name in changed if changed[name] * 2 >= compared[name]])
    views.varying = {one.form for one, other in pairs if _differ_by_call(one, other)}
    views.varying |= {form for form in by_form if "field" in form.route.selector}
    views.irregular = any(
        min(counts[form].values()) < len(by_form[form])
        for form in by_form.keys() - views.varying
        if counts[form]
    )
    variants = _variants(by_form, pairs, list(changed))
    everything = list(dict.fromkeys(name for count in counts.values() for name in count))
    for form, count in counts.items():
        is_open = (views.irregular or kind.id_field is None) and not _hides(form, count, entities)
        names = [
            *count,
            *(name for name in everything if is_open and name not in count and _is_read(name, counts)),
        ]
        optional = tuple(name for name in count if count[name] < len(by_form[form]))
        members = {name: variants.get((form, name), name) for name in names}
        views.shown[form] = Shown(members, optional, is_open, *_nesting(form))
    views.beside = _beside(by_form, pairs)
    views.marks = _marks(entities, pairs)
    views.volatile = [
        name for name in views.volatile if all(name not in value for value in views.marks.values())
    ]
    return views


def _nesting(form: Form) -> tuple[dict[str, str], str]:
    """Where a form puts each member, and any that it never showed, if its entities are not flat."""
    objects = [entity for exchange in form.exchanges for entity in form.objects_as_nested(exchange)]
    nested = [(entity, places) for entity in objects if (places := inner_places(entity))]
    if not nested:
        return {}, ""
    at_the_top = {name: pointers.child("", name) for other, _ in nested for name in other}
    inner = {name: at for _, places in nested for name, at in places.items()}
    return at_the_top | inner, holder_of(nested[0][0])


def _neighbours(glimpses: list[Glimpse]) -> list[tuple[Glimpse, Glimpse]]:
    """Each glimpse with the latest before it through each form."""
    latest: dict[Form, Glimpse] = {}
    pairs = []
    for glimpse in glimpses:
        pairs += [(earlier, glimpse) for earlier in latest.values()]
        latest[glimpse.form] = glimpse
    return pairs


def _differ_by_call(one: Glimpse, other: Glimpse) -> bool:
    asked_otherwise = one.exchange.call.query != other.exchange.call.query
    return one.form is other.form and asked_otherwise and one.members.keys() != other.members.keys()


def _changes_unasked(pairs: list[tuple[Glimpse, Glimpse]]) -> tuple[Counter[str], Counter[str]]:
    """How often one form showed each field twice with no write between, and how often it differed."""
    compared: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    for one, other in pairs:
        if one.form is other.form and not one.form.facet:
            is_selected = bool(one.exchange.call.selection)
            names = [name for name in one.members if name in other.members or not is_selected]
            compared.update(names)
            changed.update(name for name in names if not equal(one.members[name], other.members.get(name)))
    return compared, changed


def _marks(entities: list[Entity], pairs: list[tuple[Glimpse, Glimpse]]) -> dict[Form, JsonObject]:
    """A flag that changes with no write only where an item read came between, as a mail's `read` does."""
    owner = {glimpse: entity for entity in entities for glimpse in entity.glimpses}
    causes: dict[str, list[tuple[Form | None, bool]]] = {}
    for one, other in pairs:
        for name, value in other.members.items() if one.form is other.form else ():
            if isinstance(value, bool) and one.members.get(name) is (not value):
                span = range(one.exchange.ordinal + 1, other.exchange.ordinal)
                between = (
                    glimpse.form for glimpse in owner[one].glimpses if glimpse.exchange.ordinal in span
                )
                causes.setdefault(name, []).append((next((f for f in between if f.addressed), None), value))
    marks: dict[Form, JsonObject] = {}
    for name, found in causes.items():
        form, value = found[0]
        if form and len(set(found)) == 1 and not any(name in entity for entity in form.all_objects()):
            marks.setdefault(form, {})[name] = value
    return marks


def _is_read(name: str, counts: dict[Form, Counter[str]]) -> bool:
    return any(name in count for form, count in counts.items() if not form.writes)


def _hides(form: Form, shown: Counter[str], entities: list[Entity]) -> bool:
    """Whether a form never shows some field that reads showed on the very same entities."""
    for entity in entities:
        ours = [glimpse for glimpse in entity.glimpses if glimpse.form is form]
        if form.projection and any(_is_narrowed(glimpse, entity) for glimpse in ours):
            return True
        if ours and entity.writes and entity.writes[-1].kind == "delete" and entity.writes[-1].form is form:
            return True
        for one, other in (
            pairwise(glimpse for glimpse in entity.glimpses if not glimpse.form.facet) if ours else ()
        ):
            theirs = other if one.form is form else one if other.form is form and not form.writes else None
            # A field that is left out while it is unset may have been set or unset in between.
            span = range(one.exchange.ordinal + 1, other.exchange.ordinal + 1)
            was_written = not form.writes and any(write.exchange.ordinal in span for write in entity.writes)
            if theirs and not theirs.form.writes and not was_written and theirs.members.keys() - shown.keys():
                return True
    return False


def _is_narrowed(glimpse: Glimpse, entity: Entity) -> bool:
    """Whether a projection, such as `fields=id`, lacks a field that every plain answer showed."""
    plain = [
        set(other.members)
        for other in entity.glimpses
        if not (other.form.projection or other.form.facet or other.form.removes)
    ]
    return bool(plain) and not set.intersection(*plain) <= glimpse.members.keys()


def _variants(
    by_form: dict[Form, list[Glimpse]], pairs: list[tuple[Glimpse, Glimpse]], volatile: list[str]
) -> dict[tuple[Form, str], str]:
    conflicts: set[tuple[str, Form, Form]] = set()
    for one, other in pairs:
        if one.form is not other.form and not (one.form.facet or other.form.facet):
            for name in one.members.keys() & other.members.keys():
                if name not in volatile and not equal(one.members[name], other.members[name]):
                    conflicts |= {(name, one.form, other.form), (name, other.form, one.form)}
    variants = {}
    for name in sorted({name for name, _, _ in conflicts}):
        groups: list[list[Form]] = []
        for form in (form for form in by_form if any(name in glimpse.members for glimpse in by_form[form])):
            fitting = [
                group for group in groups if not any((name, form, other) in conflicts for other in group)
            ]
            outline = _outline(by_form[form], name)
            alike = [
                group for group in fitting if any(outline & _outline(by_form[other], name) for other in group)
            ]
            # A search that shows nulls, as a list does and an item read does not, goes with the list.
            alike.sort(
                key=lambda group: not any(outline <= _outline(by_form[other], name) for other in group)
            )
            of_objects = all(isinstance(form, frozenset) for form in outline)
            if not (group := next(iter(alike if of_objects else alike or fitting), [])):
                groups.append(group)
            group.append(form)
            if number := groups.index(group):
                variants[form, name] = f"{name}{VARIANT}{number + 1}"
    return variants


def _outline(glimpses: list[Glimpse], name: str) -> set[Json]:
    values = (glimpse.members.get(name) for glimpse in glimpses[:: len(glimpses) // 200 + 1])
    return {frozenset(value) if isinstance(value, dict) else type(value) for value in values}


def _beside(
    by_form: dict[Form, list[Glimpse]], pairs: list[tuple[Glimpse, Glimpse]]
) -> dict[Form, list[str]]:
    """The members of item envelopes that differ between entities, and not from one answer to the next."""
    values: dict[str, list[Json]] = {}
    names_of: dict[Form, dict[str, None]] = {}
    for glimpse in (glimpse for glimpses in by_form.values() for glimpse in glimpses):
        for name, value in _envelope(glimpse).items():
            values.setdefault(name, []).append(value)
            names_of.setdefault(glimpse.form, {})[name] = None
    steadiness: Counter[str] = Counter()
    for one, other in ((_envelope(one), _envelope(other)) for one, other in pairs):
        for name in one.keys() & other.keys():
            steadiness[name] += 1 if equal(one[name], other[name]) else -1
    read = {name for form, names in names_of.items() if not form.writes for name in names}
    own = {name for name in read if steadiness[name] >= 0 and len(distinct(values[name])) > 1}
    return {form: [name for name in names if name in own] for form, names in names_of.items()}


def _envelope(glimpse: Glimpse) -> JsonObject:
    form, body = glimpse.form, glimpse.exchange.answer.body
    if not form.pointer or form.many or form.route.selector or not isinstance(body, dict):
        return {}
    return {
        name: value for name, value in body.items() if name not in (pointers.head(form.pointer), "included")
    }
