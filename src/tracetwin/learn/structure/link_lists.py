"""Lists of links that no field shows, such as `/groups/7/users` where a user may be in several groups.

Such a list is no collection of its own. It is an array of its parent's, which only this route shows.
"""

from dataclasses import replace

from tracetwin.language.inputs import PathValue
from tracetwin.learn.structure.arguments import Parameters
from tracetwin.learn.structure.forms import PARAMETER, Form, Kind
from tracetwin.learn.structure.kinds import cluster, collection_shape, same_noun
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import PLAIN
from tracetwin.learn.structure.payloads import identities, matching_fields
from tracetwin.values.data import Json


def lists_of_links(showing: list[Form], parameters: Parameters) -> list[Form]:
    collections = {collection_shape(form) for form in showing}
    nested = [
        form
        for form in showing
        if form.many and form.packing is PLAIN and not form.projection
        if form.shape[-2:-1] == (PARAMETER,) and form.shape[:-2] in collections
        if not matching_fields(form, PathValue(form.route.parameters[-1]), parameters)
    ]
    found = []
    for group in cluster(showing) if nested else ():
        for form in (other for other in group if other in nested):
            parent = form.shape[:-1]
            elsewhere = [
                other for other in group if other.shape[: len(parent)] != parent and other not in nested
            ]
            if elsewhere and _shares_or_gains_entities(form, elsewhere):
                found.append(form)
    return found


def as_array_of_its_parent(form: Form) -> Form:
    return replace(form, links_at=form.pointer, pointer=None, many=False)


def relinking_writes(layout: Layout, kind: Kind) -> dict[str, set[int]]:
    """By each of a kind's arrays of links, the writes to the arrays that other kinds have of its entities."""
    if selected := _selected_arrays(kind):
        others = (form for form in layout.forms if form.writes and form.kind is not kind)
        elsewhere = {ordinal for form in others for ordinal in form.ordinals}
        return dict.fromkeys(selected, elsewhere)
    if all(form.links_at is None for form in layout.forms_of(kind)):
        return {}
    arrays = [form for form in layout.forms if form.links_at is not None]
    opposite = [
        form.shape for form in arrays if form.kind is not kind and same_noun(form.shape[-1], kind.name)
    ]
    writes = {
        exchange.ordinal
        for form in layout.forms
        if form.writes and any(form.shape[: len(shape)] == shape for shape in opposite)
        for exchange in form.exchanges
    }
    return {form.facet: writes for form in arrays if form.kind is kind and form.facet}


def _selected_arrays(kind: Kind) -> list[str]:
    """The arrays of objects that only some GraphQL selections show."""
    shown = (entity for form in kind.forms if "field" in form.route.selector for entity in form.all_objects())
    arrays = ((name, value) for entity in shown for name, value in entity.items() if isinstance(value, list))
    return list(dict.fromkeys(name for name, array in arrays if array and isinstance(array[0], dict)))


def _shares_or_gains_entities(form: Form, elsewhere: list[Form]) -> bool:
    """Whether an entity is listed under two parents, or joins a list when it has long been there."""
    ids = identities(
        [other.objects(exchange) for other in (form, *elsewhere) for exchange in other.exchanges]
    )
    if not ids:
        return False
    first_seen: dict[Json, int] = {}
    for other in elsewhere:
        for exchange in other.exchanges:
            for id in (entity[ids[0]] for entity in other.objects(exchange)):
                first_seen[id] = min(exchange.ordinal, first_seen.get(id, exchange.ordinal))
    parents: dict[Json, set[str]] = {}
    last_read: dict[str, int] = {}
    for exchange in form.exchanges:
        path = exchange.call.path
        for id in (entity[ids[0]] for entity in form.objects(exchange) if entity[ids[0]] in first_seen):
            joins = path not in parents.get(id, ()) and first_seen[id] < last_read.get(path, -1)
            parents.setdefault(id, set()).add(path)
            if joins or len(parents[id]) > 1:
                return True
        if not exchange.call.query:
            last_read[path] = exchange.ordinal
    return False
