"""The recorded ways to read an entity, its list, and what belongs to it. Each gives None if there is none."""

from collections.abc import Iterable
from contextlib import suppress

from tracetwin.live.explore.binding import Binder
from tracetwin.live.explore.drafts import Draft
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Result
from tracetwin.values.data import Json


class Reader:
    def __init__(self, binder: Binder) -> None:
        self._binder, self._session = binder, binder.session

    def item(self, entity: Entity) -> Result | None:
        examples = self.item_reads(entity.key.kind)
        return self.about(examples[0], entity) if examples else None

    def about(self, example: Example, entity: Entity) -> Result | None:
        with suppress(DeclinedError):
            return self._session.send(example.endpoint, self._binder.about(example, entity))
        return None

    def list_of(self, kind: str, path_values: Iterable[Json]) -> Result | None:
        """The plainest list of a kind, below the given path."""
        values = list(path_values)
        lists = [
            endpoint
            for endpoint in self._session.guide.usable("read")
            if endpoint.is_list and endpoint.kind == kind and len(endpoint.route.parameters) <= len(values)
        ]
        if not lists:
            return None
        plainest = min(lists, key=lambda listing: (len(listing.plainest.slots), listing.noun != kind))
        return self.at(plainest, values)

    def list_around(self, write: Endpoint, draft: Draft) -> Result | None:
        """The list that a write's entity is in, as far as the write's own path leads to it."""
        values = list(draft["path"].values())
        return self.list_of(write.kind, values[:-1] if write.ends_with_parameter else values)

    def same_path(self, write: Endpoint, draft: Draft) -> Result | None:
        read = self._session.guide.has_route("GET", write.route.template)
        return self.at(read, draft["path"].values()) if read and read.examples and read.reads else None

    def at(self, read: Endpoint, path_values: Iterable[Json]) -> Result | None:
        path = dict(zip(read.route.parameters, path_values, strict=False))
        with suppress(DeclinedError):
            return self._session.send(read, read.plainest.draft | {"path": path})
        return None

    def item_reads(self, kind: str) -> list[Example]:
        return [example for example in self._reads_about(kind) if _shows_its_subject(example)]

    def child_reads(self, kind: str) -> list[Example]:
        """The reads of what belongs to an entity of a kind, or is filtered by one."""
        return [example for example in self._reads_about(kind) if not _shows_its_subject(example)]

    def _reads_about(self, kind: str) -> list[Example]:
        """For each way to read with one entity of a kind and no other, its plainest example."""
        found: dict[tuple[Endpoint, str], Example] = {}
        for endpoint in self._session.guide.usable("read"):
            for example in endpoint.plainest_first:
                subject = example.subject
                is_alone = all(slot == subject or slot.startswith("/path/") for slot in example.named)
                if subject and example.subject_kind == kind and is_alone:
                    found.setdefault((endpoint, subject), example)
        return list(found.values())


def _shows_its_subject(example: Example) -> bool:
    return example.endpoint.kind == example.subject_kind and not example.endpoint.is_list
