"""Reading what writes changed: sparingly for a repair, and write by write for the learner."""

from collections import Counter
from collections.abc import Hashable, Iterator

from tracetwin.live.explore.binding import Cast
from tracetwin.live.explore.drafts import slots_of, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity, Key
from tracetwin.live.explore.names import STATE_NAMES, squashed
from tracetwin.live.explore.session import Result
from tracetwin.live.explore.writing import Writer
from tracetwin.values import pointers

_TRUSTED_AFTER = 3  # answers of a write that the read after them bore out
_RELATED_READS = 3
_REVIEWED = 8  # reads at the end of a sequence

_CLOSELY_READ = 3  # of each endpoint's first writes
_MOST_RELATED_READS = 6
_UNMOVED_READS = 2  # after which a write is taken to leave that read alone


class ReadBack:
    """For a repair. Each endpoint's first write is read back, and `review` reads the rest together."""

    def __init__(self, writer: Writer) -> None:
        self._session, self._reader, self._random = writer.session, writer.reader, writer.binder.random
        self._writes: Counter[Endpoint] = Counter()  # that were accepted
        self._borne_out: Counter[Endpoint] = Counter()

    def before(self, example: Example, cast: Cast) -> None:
        """Read what must be known of the entities that a write is about to change."""

    def after(self, write: Result, *, closely: bool = False) -> None:
        """`closely` asks for what is related too."""
        if write.accepted and not write.endpoint.reads:
            self._writes[write.endpoint] += 1
            self._after(write, closely)

    def review(self) -> None:
        """Read what this sequence's writes may have changed and no later answer showed: lists, if many."""
        session, stale = self._session, self._stale()
        end = session.client.calls + _REVIEWED
        for kind, number in Counter(key.kind for key in stale).most_common():
            keys = [key for key in reversed(stale) if key.kind == kind]
            has_calls = session.client.calls < end
            listed = self._reader.list_of(kind, keys[0].scope) if number > 1 and has_calls else None
            shown = {entity.key for entity in listed.shown} if listed else set()
            for key in [key for key in keys if key not in shown][:2]:
                unread = session.inventory.held.get(key) or session.inventory.deleted.get(key)
                if unread and session.client.calls < end:
                    self._reader.item(unread)

    def related_reads(self, write: Result) -> list[tuple[Example, Entity]]:
        """The reads of what a write's entities refer to, of what belongs to them, and of their dependents."""
        held, reader, subjects = self._session.inventory.held, self._reader, write.subjects
        keys = [entity.key for entity in write.named]
        keys += [key for entity in subjects for key in sorted(held.get(entity.key, entity).refers_to)]
        own = {entity.key for entity in subjects}
        others = [held[key] for key in dict.fromkeys(keys) if key in held and key not in own]

        reads = [(read, entity) for entity in subjects[:1] for read in reader.child_reads(entity.key.kind)]
        reads += [(read, other) for other in others for read in reader.item_reads(other.key.kind)[:1]]
        self._random.shuffle(reads)
        for dependent in self._dependents(write):
            reads += [(read, dependent) for read in reader.item_reads(dependent.key.kind)[:1]]
        for other in others:
            lists = reader.child_reads(other.key.kind)
            reads += [(read, other) for read in lists if read.endpoint.kind == write.endpoint.kind]
        return reads

    def _after(self, write: Result, closely: bool) -> None:
        is_first = self._writes[write.endpoint] == 1
        if is_first or not write.subjects:
            self._read_subjects(write)
        for example, entity in self.related_reads(write)[:_RELATED_READS] if is_first else ():
            self._reader.about(example, entity)

    def _read_subjects(self, write: Result, *, with_list: bool = False) -> None:
        endpoint, reader = write.endpoint, self._reader
        reads = [read for entity in write.subjects[:2] if (read := reader.item(entity))]
        if with_list or not reads:
            reads += filter(None, [reader.list_around(endpoint, write.draft)])
        if not reads or (endpoint.route.parameters and not endpoint.ends_with_parameter):
            reads += filter(None, [reader.same_path(endpoint, write.draft)])
        seen = [
            (sighting.entity.key, sighting.entity.fields) for read in reads for sighting in read.sightings
        ]
        is_true = all((shown.key, shown.fields) in seen for shown in write.shown)
        self._borne_out[endpoint] += 1 if is_true else -1

    def _dependents(self, write: Result) -> list[Entity]:
        """One of each kind that refers to the write's subject."""
        keys = {subject.key for subject in write.subjects[:1]}
        referring = (entity for entity in self._session.inventory.held.values() if keys & entity.refers_to)
        return list({entity.key.kind: entity for entity in referring}.values())

    def _stale(self) -> list[Key]:
        session, stale = self._session, dict[Key, None]()
        for result in session.sequence:
            if result in session.writes:
                keys = [entity.key for entity in (*result.named, *result.shown)]
                near = [key for entity in result.subjects for key in sorted(entity.refers_to)]
                if result.endpoint.effect != "create":
                    held = session.inventory.held.values()
                    near += [entity.key for entity in held if not entity.refers_to.isdisjoint(keys[:1])]
                stale |= dict.fromkeys([*keys, *near])
            for entity in result.shown:
                stale.pop(entity.key, None)
        return list(stale)


class CloseReadBack(ReadBack):
    """For the learner, which can tell what a write did only from reads just before and after it."""

    def __init__(self, writer: Writer) -> None:
        super().__init__(writer)
        self._seen: set[Hashable] = set()  # the traits of the writes so far
        self._unmoved: Counter[tuple[Endpoint, Endpoint]] = Counter()  # by write and related read

    def before(self, example: Example, cast: Cast) -> None:
        session = self._session
        if example.endpoint.reads:
            return
        items = (result for result in session.sequence if not result.endpoint.is_list)
        known = {entity.key for result in items for entity in result.shown}
        for slot, recorded in example.named.items():
            entity = session.inventory.held.get(cast.get(recorded.key, recorded.key))
            if entity and starred(slot) in example.endpoint.targets and entity.key not in known:
                self._reader.item(entity)
        if session.guide.counts_whole_seconds and self._writes[example.endpoint] < 2:
            session.await_next_second()  # or no read would show which clocks the write moves

    def review(self) -> None:
        """Each write was read back when it was made."""

    def _after(self, write: Result, closely: bool) -> None:
        endpoint = write.endpoint
        news = {trait: reaches for trait, reaches in _traits(write) if (endpoint, trait) not in self._seen}
        self._seen.update((endpoint, trait) for trait in news)
        may_reach_others = any(news.values())
        closely = closely or may_reach_others or self._writes[endpoint] <= _CLOSELY_READ
        if closely or news or not write.shown or self._borne_out[endpoint] < _TRUSTED_AFTER:
            self._read_subjects(write, with_list=closely)
        for dependent in self._dependents(write) if endpoint.effect == "delete" else ():
            read = self._reader.item(dependent)
            self._reader.list_of(dependent.key.kind, dependent.key.scope)
            if read and not read.accepted:
                self._forget_the_gone(dependent.key.kind, write.subjects[0])
        if closely:
            self._read_related(write, may_reach_others)

    def _forget_the_gone(self, kind: str, deleted: Entity) -> None:
        inventory = self._session.inventory
        for dependent in [entity for entity in inventory.of(kind) if deleted.key in entity.refers_to]:
            if (read := self._reader.item(dependent)) and not read.accepted:
                inventory.remove(dependent.key)

    def _read_related(self, write: Result, even_unmoved: bool) -> None:
        def unmoved(read: tuple[Example, Entity]) -> int:
            return self._unmoved[write.endpoint, read[0].endpoint]

        for read in sorted(self.related_reads(write), key=unmoved)[:_MOST_RELATED_READS]:
            if (even_unmoved or unmoved(read) < _UNMOVED_READS) and (result := self._reader.about(*read)):
                moved = self._has_moved(result)
                self._unmoved[write.endpoint, result.endpoint] += -_UNMOVED_READS if moved else 1

    def _has_moved(self, read: Result) -> bool:
        """Whether it shows other than the last time, or at its first time anything."""
        for earlier in reversed(self._session.results):
            if earlier is not read and earlier.exchange.call == read.exchange.call:
                return bool(earlier.answer.body != read.answer.body)
        return bool(read.shown)


def _traits(write: Result) -> Iterator[tuple[Hashable, bool]]:
    """What may set a write apart from others, and whether that may change what it does to other entities."""
    slots = list(slots_of(write.endpoint.route, write.draft))
    yield frozenset(starred(slot) for slot, _ in slots), False
    for entity in write.named:
        yield (entity.key.kind, entity.state), True
    for slot, value in slots:
        if squashed(pointers.last_name(slot)) in STATE_NAMES:
            yield (slot, repr(value)), True
        else:
            is_plain = isinstance(value, bool) or not value
            shape = repr(value) if is_plain else type(value).__name__
            yield (starred(slot), shape), starred(slot) in write.endpoint.references
