"""Links that no field shows: lists of them, and the folder that an entity lies in."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.parts import Expression, is_generated
from tracetwin.core.schema import FACET, Reference
from tracetwin.core.state import Row
from tracetwin.language.apply import applied
from tracetwin.language.cases import unless_empty
from tracetwin.language.doubts import Unknown
from tracetwin.language.follow import Follow
from tracetwin.language.inputs import Constant, Field, Keep
from tracetwin.language.links import id_member, id_of
from tracetwin.learn.history.folders import FOLDER, has_folders, to_the_folder
from tracetwin.learn.structure.link_lists import is_at_the_path_of
from tracetwin.learn.structure.variants import Resource, Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.effects.references import are_mirrored
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN
from tracetwin.values.text import stems


def unobserved_links(
    background: Background, variant: Variant, cell: str, cases: list[RecordedCall]
) -> Expression | None:
    """What a write does to a list of links that no answer showed after it.

    If the list has a path of its own, only a write at that path changes it. A new entity has none, unless it
    is sent some, or no list was ever empty, as where everyone joins a default group.
    """
    for listing in background.layout.variants:
        if listing.links_at is not None and listing.facet == cell and listing.resource is variant.resource:
            if cases[0].context.before:
                return None if is_at_the_path_of(variant, listing) else Keep(pointers.child("", cell))
            along = background.layout.places_along(variant.shape[:-1])
            if any(place.resource is variant.resource for place in along):
                return None  # a copy may take the links along
            sent = {at for case in cases for at, _ in pointers.walk(case.context.body, arrays=False)}
            shown = [pointers.get(exchange.answer.body, listing.links_at) for exchange in listing.exchanges]
            return Constant([]) if [] in shown and not any(stems(at) & stems(cell) for at in sent) else None
    return None


def with_other_ends(background: Background) -> Iterator[Row]:
    """The first rows. A list of links that was never read is known if every list at the other end was."""
    context, schema = background.history.context(background.schema, 0), background.schema
    lists = [
        reference for reference in schema.references if reference.cell.startswith(FACET) and reference.many
    ]
    mirrors = [
        (near, far)
        for near in lists
        for far in lists
        if (far.type, far.target) == (near.target, near.type) and far != near
        if schema.types[far.type].coverage.includes(()) and are_mirrored(context, near, far)
        if not context.state.tables[far.type].has_unknown(far.pointers)
    ]
    for row in context.state.rows():
        for near, far in mirrors:
            if row.type == near.type and row.cells.get(near.cell) is UNKNOWN:
                row = _with_links(context, row, near, far)
        yield row


def _with_links(context: EvalContext, row: Row, near: Reference, far: Reference) -> Row:
    """The other end does not say in which order several links stand, so their view must sort them."""
    ids, member = [id_of(near, other) for other in context.referrers(far, row)], id_member(near)
    view = context.schema.types[row.type].formulas.get(near.cell)
    links = [{member: id} for id in ids]
    if ids and not (view and member and view.stored(links) == view.stored(links[::-1])):
        return row
    return replace(row, cells=row.cells | {near.cell: view.stored(links) if view else []})


def with_folder_rule(resource: Resource, rules: dict[str, Expression]) -> dict[str, Expression]:
    """A write that gives an entity its path puts it in a folder, and is refused if that is not there."""
    if not (resource.id_field and resource.id_field in rules and has_folders(resource)):
        return rules
    if is_generated(rules[resource.id_field]):
        return rules | {resource.id_field: Unknown(resource.id_pointer)}  # a path is no random token
    folder = applied("folder", id := Field(resource.id_pointer))
    return rules | {
        FOLDER: unless_empty(folder, Follow(to_the_folder(resource), id, key=folder), Constant(""))
    }
