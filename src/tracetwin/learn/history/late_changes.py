"""The writes that may change an entity's cell though they are aimed at something else.

An edit of a project is followed by a new task, and only then does a read show a longer `task_ids`. Where such
a write lies between two reads, the history does not lay the change to the entity's own write.
"""

from collections.abc import Iterable, Iterator, Mapping

from tracetwin.core.evidence import Drift
from tracetwin.learn.history.entities import Entity
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.link_lists import is_at_the_path_of
from tracetwin.learn.structure.variants import Resource, Variant
from tracetwin.values import pointers
from tracetwin.values.data import Json


class OtherWriters:
    """Those of one resource's cells. `deleted` has the entities of any resource, by id."""

    def __init__(
        self,
        layout: Layout,
        resource: Resource,
        drifts: Iterable[Drift],
        deleted: Mapping[str | None, list[Entity]],
    ) -> None:
        self._deleted = deleted
        self._seen: dict[str, set[int]] = {}  # all calls of the routes that were seen to change each cell
        for drift in (drift for drift in drifts if len(drift.suspects) == 1):
            self._seen.setdefault(drift.cell, set()).update(layout.route_of[drift.suspects[0]].ordinals)
        self._relinking = {
            cell: set(_from_the_other_end(layout, read))
            for read in layout.variants_of(resource)
            for cell in _arrays_of_links(read)
        }

    def of(self, cell: str, old: Json, new: Json, *, is_edited: bool) -> set[int]:
        """The writes that could explain a change. A cell that no write touched is trusted more."""
        writes = self._relinking.get(cell, set())
        if is_edited:
            lost = _texts_in(old) - _texts_in(new) if isinstance(old, list) else ()
            deletes = (entity.writes[-1].ordinal for id in lost for entity in self._deleted.get(id, ()))
            return writes.union(deletes, self._seen.get(cell, ()))
        return writes


def _texts_in(value: Json) -> set[str]:
    return {str(leaf) for _, leaf in pointers.leaves(value)}


def _arrays_of_links(read: Variant) -> set[str]:
    """The cell of a list of links, or the arrays of objects that a GraphQL selection shows."""
    if read.facet and read.links_at is not None:
        return {read.facet}
    shown = read.all_objects() if "field" in read.route.selector else ()
    members = (pair for entity in shown for pair in entity.items())
    return {
        name for name, value in members if value and isinstance(value, list) and isinstance(value[0], dict)
    }


def _from_the_other_end(layout: Layout, read: Variant) -> Iterator[int]:
    """The writes to other resources: in GraphQL any, and else those at or below a list of links to this."""
    lists = [other for other in layout.variants if other.links_at is not None and _links_to(other, read)]
    for write in (write for write in layout.variants if write.writes and write.resource is not read.resource):
        if read.links_at is None or any(is_at_the_path_of(write, other) for other in lists):
            yield from write.ordinals


def _links_to(listing: Variant, read: Variant) -> bool:
    assert read.resource
    at = f"{listing.links_at}/*{read.resource.id_pointer}"
    ids = (id for exchange in listing.exchanges for id in pointers.gather(exchange.answer.body, at))
    return any(str(id) in read.resource.ids for id in ids)
