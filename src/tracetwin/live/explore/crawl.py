"""Reading all that there is: each recorded read, with every id that the answers show."""

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from tracetwin.core.messages import Call
from tracetwin.live.explore.binding import Binder
from tracetwin.live.explore.drafts import Draft, call_of, draft_of, put
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Result, identity
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text
from tracetwin.values.ids import is_digits
from tracetwin.values.text import parse_query, words

_NEXT_LINK = re.compile(r'<([^>]*)>[^,]*rel="?next')
_INCLUDING = frozenset({"all", "include", "show", "with"})
_MOST_PAGES = 20
_MOST_ENTITIES = 40  # for one way of reading
_DULL_READS = 2  # item reads in a row that show nothing which a list had not
_SMALLEST_PAGE = 5


class Crawler:
    def __init__(self, binder: Binder) -> None:
        self._binder, self._session, self._guide = binder, binder.session, binder.session.guide
        self._sent: set[str] = set()
        self._counts: dict[Example, int] = {}
        self._dull: dict[Example, int] = {}
        self._cursors = dict(self._find_cursors())

    def run(self) -> None:
        """Each round reads with the ids that the round before it showed."""
        while reads := list(self.pending()):
            for example, draft in reads:
                if self._session.teaches or self._dull.get(example, 0) < _DULL_READS:
                    self._read(example, draft)

    def read_again(self) -> None:
        """One read of each endpoint a second time, which shows what changes by itself."""
        first = {result.endpoint: result for result in reversed(self._session.sequence) if result.accepted}
        for result in reversed(first.values()):
            self._session.send(result.endpoint, result.draft, again=True)

    def pending(self) -> Iterator[tuple[Example, Draft]]:
        rounds = [[(example, draft) for draft in self._drafts(example)] for example in self._ways_to_read()]
        rounds.sort(key=lambda reads: (not any(read.endpoint.is_list for read, _ in reads), len(reads)))
        for example, draft in (read for reads in rounds for read in reads):
            if self._counts.get(example, 0) < _MOST_ENTITIES and self._is_new(example.endpoint, draft):
                self._counts[example] = self._counts.get(example, 0) + 1
                yield example, draft

    def next_page(self, result: Result, smallest: int = _SMALLEST_PAGE) -> Draft | None:
        """By the answer's link, a cursor that it holds, or a position that recorded lists take."""
        call, draft, answer = result.exchange.call, result.draft, result.answer
        members = [value for at, value in pointers.leaves(answer.body, arrays=False) if "next" in words(at)]
        links = [
            *_NEXT_LINK.findall(answer.headers.get("link", "")),
            answer.headers.get("next-page"),
            *members,
        ]
        for link in filter(_is_link, links):
            here = self._session.client.origin.url + call.path
            with suppress(ValueError):
                url = urlsplit(urljoin(here, link))
                if f"{url.scheme}://{url.netloc}{url.path}" == here:
                    return draft | {"query": draft_of(Call("GET", "", parse_query(url.query)), {})["query"]}
        for slot, pointer in self._cursors.items():
            if isinstance(cursor := pointers.get(answer.body, pointer), str):
                return put(draft, slot, cursor) if cursor else None
        is_last = None in members or ("rel=" in answer.headers.get("link", "") and not any(links))
        if len(result.shown) >= smallest and not is_last:
            return self._next_position(result)
        return None

    def _ways_to_read(self) -> Iterator[Example]:
        """Each endpoint's plainest read, and the others that showed the recording something new."""
        for endpoint in sorted(self._guide.usable("read"), key=lambda endpoint: not endpoint.is_list):
            yield endpoint.plainest
            for example in endpoint.examples:
                is_paged = any(slot in self._cursors for slot in example.slots)
                found = [entity for entity in example.revealed if entity.key not in self._guide.created]
                is_missing = any(entity.key not in self._session.inventory.held for entity in found)
                is_wider = is_missing or _asks_for_all(example)
                if example is not endpoint.plainest and is_wider and not is_paged and self._sent:
                    yield example

    def _drafts(self, example: Example) -> Iterator[Draft]:
        slot = example.subject
        if not slot:
            yield example.draft
            return
        recorded = example.named[slot]
        entities = self._session.inventory.of(recorded.key.kind)
        if not entities and self._sent and recorded.key not in self._guide.created:
            yield example.draft  # nothing lists these
        is_lookup = all(other.startswith("/path/") or other == slot for other in example.slots)
        if entities and not (is_lookup or example is example.endpoint.plainest or _asks_for_all(example)):
            entities = [self._binder.preferred(recorded, entities)]
        for entity in entities:
            with suppress(DeclinedError):
                yield self._binder.about(example, entity)

    def _read(self, example: Example, draft: Draft | None) -> None:
        endpoint, seen = example.endpoint, set[object]()
        for _ in range(_MOST_PAGES):
            try:
                # A page that turns out to hold nothing new was a guess.
                keep = (lambda page: bool(page.revealed)) if seen else None
                result = self._session.send(endpoint, draft, keep=keep) if draft else None
            except DeclinedError:
                return
            if result and not endpoint.is_list and example.subject:
                is_dull = result.agrees and not any(sighting.has_news for sighting in result.sightings)
                is_dull &= not _shows_more_than_its_entity(result)
                is_dull &= bool(result.sightings) or not all(s.startswith("/path/") for s in example.slots)
                self._dull[example] = self._dull.get(example, 0) + 1 if is_dull else 0
            if not result or not endpoint.is_list or seen.issuperset(keys := _keys(result.shown)):
                return
            seen.update(keys)
            draft = self.next_page(result)
            if draft and not self._is_new(endpoint, draft):
                return

    def _is_new(self, endpoint: Endpoint, draft: Draft) -> bool:
        call = identity(call_of(endpoint.route, draft))
        is_new = call not in self._sent
        self._sent.add(call)
        return is_new

    def _next_position(self, result: Result) -> Draft | None:
        lists = [endpoint for endpoint in self._guide.usable("read") if endpoint.is_list]
        for endpoint in sorted(lists, key=lambda endpoint: endpoint is not result.endpoint):
            for slot in (slot for example in endpoint.examples for slot in example.slots):
                name = set(words(slot)) - {"query", "body", "variables"}
                counts_pages = "page" in name and name <= {"page", "number"}
                if counts_pages or name & {"offset", "skip"}:
                    held = as_text(pointers.get(result.draft, slot))
                    position = int(held) if is_digits(held) else int(counts_pages)
                    return put(result.draft, slot, position + (1 if counts_pages else len(result.shown)))
        return None

    def _find_cursors(self) -> Iterator[tuple[str, str]]:
        """The slots of lists that were sent what an earlier page showed outside its rows, and where."""
        for endpoint in self._guide.usable("read"):
            shown: dict[str, str] = {}
            for example in endpoint.examples if endpoint.is_list else ():
                for slot, value in example.slots.items():
                    if (
                        isinstance(value, str)
                        and len(value) > 5
                        and value in shown
                        and not slot.startswith("/path")
                    ):
                        yield slot, shown[value]
                body = example.exchange.answer.body if example.exchange else None
                sent = set(map(as_text, example.slots.values()))
                leaves = pointers.leaves(body, arrays=False)
                shown |= {value: at for at, value in leaves if isinstance(value, str) and value not in sent}


def _asks_for_all(example: Example) -> bool:
    """Whether a read only adds to the plainest one what lifts a default filter, such as `state=all`."""
    plainest = example.endpoint.plainest.slots
    added = {slot: as_text(value).lower() for slot, value in example.slots.items() if slot not in plainest}
    return bool(added) and all(
        value in ("all", "any", "*") or (value == "true" and not _INCLUDING.isdisjoint(words(slot)))
        for slot, value in added.items()
    )


def _shows_more_than_its_entity(result: Result) -> bool:
    """Whether an object stands beside the entity, as its permissions may. No list has shown that."""
    body, holders = result.answer.body, {pointers.head(s.pointer) for s in result.sightings if s.pointer}
    if not isinstance(body, dict) or any(not sighting.pointer for sighting in result.sightings):
        return False
    return any(isinstance(value, dict) and value for name, value in body.items() if name not in holders)


def _is_link(value: Json) -> bool:
    return isinstance(value, str) and "?" in value


def _keys(entities: list[Entity]) -> set[object]:
    return {entity.key for entity in entities}
