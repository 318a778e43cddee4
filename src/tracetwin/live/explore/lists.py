"""Guessing a list's filters, searches, sorts and pages. A guess that has an effect is then varied."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from tracetwin.live.explore.crawl import Crawler
from tracetwin.live.explore.drafts import is_graphql, setting
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.members import Members
from tracetwin.live.explore.trials import Question, Trials
from tracetwin.live.explore.unsent import rarest, writable_fields
from tracetwin.live.explore.variations import (
    FAULTY,
    MISSING,
    ORDINARY,
    PAGING,
    SEARCHING,
    SORTING,
    search_words,
)
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, is_integer, is_scalar
from tracetwin.values.text import singular, words

# Each family of frameworks has its own names. `{}` stands for a member's.
_SIZES = ("limit", "_limit", "per_page", "page_size", "pageSize", "size")
_POSITIONS = ("page", "_page", "offset", "_start", "skip")
_SORTS = ("sort", "_sort", "ordering", "order_by", "sort_by", "order")
_DIRECTIONS = ("order", "_order", "direction", "sort_dir")
_SEARCHES = ("q", "search", "query")
_AT_LEAST = ("{}_gte", "min_{}", "{}__gte")
_AT_MOST = ("{}_lte", "max_{}", "{}__lte")
_CONTAINS = ("{}_like", "like_{}", "{}__ic", "{}__icontains")
_OTHER_THAN = ("{}_ne", "not_{}", "{}__n")
_AMONG = ("in_{}", "{}__in")

_MISSES = 2  # of one name, on different lists
_FAILURES = 2  # answers of 500 or more to guesses; fewer than make the client stop
_MOST_FILTERS = 7


class Lists:
    def __init__(self, trials: Trials, members: Members, crawler: Crawler) -> None:
        self._trials, self._session, self._members, self._crawler = trials, trials.session, members, crawler
        self._misses: Counter[str] = Counter()
        self._failures = 0

    def questions(self, endpoint: Endpoint) -> Iterator[Question]:
        entities = self._session.inventory.of(endpoint.kind)
        longest = max(
            (len(r.shown) for r in self._session.results if r.endpoint is endpoint), default=len(entities)
        )
        if not endpoint.is_list or longest < 2:
            return
        # A repair needs what the application does with known names more than it needs further names.
        later = 0 if self._session.teaches else MISSING if longest > 4 else FAULTY
        if endpoint.route.method == "GET" and not is_graphql(endpoint.route):
            for title, names, member, value, rank in self._guesses(endpoint, entities):
                yield Question(
                    rank + later, endpoint, title, partial(self._guess, endpoint, names, member, value)
                )
            yield Question(
                MISSING + later, endpoint, "in each direction", partial(self._directions, endpoint)
            )
        yield Question(MISSING + 0.5, endpoint, "page by page", partial(self._pages, endpoint))

    def _guesses(
        self, endpoint: Endpoint, entities: list[Entity]
    ) -> Iterator[tuple[str, tuple[str, ...], str, Json, float]]:
        values = {name: rarest(entities, name) for name in writable_fields(entities)}
        values = {name: value[0] if isinstance(value, list) else value for name, value in values.items()}
        values = {name: value for name, value in values.items() if is_scalar(value) and not read_clock(value)}
        by_variety = sorted(values, key=lambda name: len({repr(e.fields.get(name)) for e in entities}))
        telling = [name for name in by_variety if len({repr(e.fields.get(name)) for e in entities}) > 1]
        found = search_words(entities)
        prose = [name for name in found if any(" " in str(e.fields.get(name)) for e in entities)] or list(
            found
        )

        yield "a size", self._usual(_SIZES, PAGING - {"page", "offset", "skip", "start"}), "", 2, ORDINARY
        for name in telling[-1:]:
            yield "a sort", self._usual(_SORTS, SORTING), "", name, ORDINARY
        for name in prose[:1]:
            yield (
                "a search",
                self._usual(_SEARCHES, SEARCHING - {"like", "contains"}),
                "",
                found[name],
                ORDINARY,
            )
            yield f"{name} in part", _CONTAINS, name, found[name], FAULTY
        style = self._filter_style()
        for index, name in enumerate(telling[:_MOST_FILTERS]):
            is_embedded = any(isinstance(e.fields.get(name), dict | list) for e in entities)
            by_id = (f"{singular(name)}_id",) if is_embedded and is_integer(values[name]) else ()
            plain = dict.fromkeys(
                style.format(spelling) for spelling in (name, singular(name))[: 1 + is_embedded]
            )
            yield (
                f"by {name}",
                (*by_id, *plain),
                "",
                values[name],
                ORDINARY + 0.3 * index,
            )
        for name in [name for name in telling if is_integer(values[name]) and "id" not in words(name)][-1:]:
            middle = sorted(v for e in entities if isinstance(v := e.fields.get(name), int))
            for names in (_AT_LEAST, _AT_MOST) if middle else ():
                yield f"{name} by {names[0]}", names, name, middle[len(middle) // 2], MISSING
        for name in [name for name in telling if isinstance(values[name], str)][:1]:
            yield f"{name} other than", _OTHER_THAN, name, values[name], FAULTY
            yield f"{name} among", _AMONG, name, values[name], FAULTY

    def _recorded(self) -> list[str]:
        lists = (endpoint for endpoint in self._session.guide.usable("read") if endpoint.is_list)
        return list(
            dict.fromkeys(name for e in lists for example in e.examples for name in example.draft["query"])
        )

    def _usual(self, names: tuple[str, ...], meaning: frozenset[str]) -> tuple[str, ...]:
        """The name that this application has for something, or else the usual ones."""
        known = [name for name in self._recorded() if name in names or set(words(name)[-1:]) & meaning]
        return tuple(known[:1]) or names

    def _filter_style(self) -> str:
        return "filter[{}]" if any(name.startswith("filter[") for name in self._recorded()) else "{}"

    def _guess(self, endpoint: Endpoint, patterns: tuple[str, ...], member: str, value: Json) -> None:
        taken = {name for example in endpoint.examples for name in example.draft["query"]}
        for pattern in patterns if taken.isdisjoint(p.replace("{}", member) for p in patterns) else ():
            if self._misses[pattern] >= _MISSES or self._failures >= _FAILURES:
                continue
            failures = self._session.client.failures
            slot = pointers.child("/query", pattern.replace("{}", member))
            works = self._members.try_unsent(endpoint, slot, as_text(value))
            self._failures += self._session.client.failures - failures
            self._misses[pattern] += -_MISSES if works else 1
            if works:
                return

    def _directions(self, endpoint: Endpoint) -> None:
        """Where a minus sign does not turn a sort round, another parameter may."""
        names = {name for example in endpoint.examples for name in example.draft["query"]}
        sorted_ones = [e for e in endpoint.examples if any(SORTING & set(words(n)) for n in e.draft["query"])]
        if sorted_ones and names.isdisjoint(_DIRECTIONS):
            self._beside(sorted_ones[0], self._known_or(_DIRECTIONS), "desc")

    def _pages(self, endpoint: Endpoint) -> None:
        sizes = PAGING - {"page", "offset", "skip", "start"}
        for example in endpoint.examples:
            for slot in example.slots:
                if not slot.startswith("/path") and sizes & set(words(pointers.last_name(slot))):
                    result = self._trials.attempt(example, setting({slot: 2}))
                    for _ in range(3):
                        if following := self._crawler.next_page(result, smallest=1):
                            result = self._session.send(endpoint, following)
                    if slot.startswith("/query") and not any(
                        set(e.draft["query"]) & set(_POSITIONS) for e in endpoint.examples
                    ):
                        self._beside(example, self._known_or(_POSITIONS), "2")
                    return

    def _known_or(self, names: tuple[str, ...]) -> list[str]:
        return [name for name in self._recorded() if name in names] or list(names)

    def _beside(self, example: Example, names: list[str], value: str) -> None:
        for name in names:
            if (
                self._misses[name] < _MISSES
                and self._failures < _FAILURES
                and name not in example.draft["query"]
            ):
                if self._members.try_unsent(example.endpoint, f"/query/{name}", value, example):
                    return
                self._misses[name] += 1
