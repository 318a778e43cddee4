"""Reads by which an agent can find an entity. A task names nothing that it could not look up."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tracetwin.api import Twin
from tracetwin.core.messages import Answer
from tracetwin.core.state import Row, State
from tracetwin.tasks.changes import context_of
from tracetwin.tasks.examples import episode_at
from tracetwin.tasks.readers import Reader, place_in, readers_of
from tracetwin.tasks.task import ToolCall
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text, canonical
from tracetwin.values.text import words

# More pages than this make a task long, and no more interesting.
_MAX_PAGES = 5
_LARGE_PAGE = 100
_ROWS_CONFIRMED = 12
_SIZE_WORDS = (("limit",), ("per", "page"), ("page", "size"), ("size",), ("page", "limit"))
_PAGE_WORDS = (("page",), ("page", "number"))
_OFFSET_WORDS = (("offset",), ("skip",), ("start",), ("page", "offset"))


class Sighting(NamedTuple):
    """An entity as the answer to a call shows it."""

    call: ToolCall
    at: str
    shown: JsonObject


class Found(NamedTuple):
    calls: tuple[ToolCall, ...]
    sightings: dict[int, Sighting]  # by the key of the row


class Finder:
    """Reads one state, and remembers the answers."""

    def __init__(self, twin: Twin, state: State) -> None:
        self._episode, self._readers = episode_at(twin, state), readers_of(twin)
        self._context = context_of(twin._model.schema, state)
        self._answers: dict[bytes, Answer] = {}
        self._pages: dict[tuple[Reader, bytes], dict[str, tuple[str, JsonObject]]] = {}

    def in_list(self, rows: Sequence[Row], pointer: str, value: Json = ABSENT) -> Found | None:
        """Reads that show some rows and their cell at a pointer, without their ids. All may hold `value`."""
        for reader in (reader for reader in self._readers[rows[0].type] if reader.lists):
            filters = [] if value is ABSENT else reader.filters(pointer, value)
            for others in (*filters, *reader.variants):
                arguments = reader.arguments(self._context, rows[0], others)
                found = None if arguments is None else self._page_through(reader, arguments, rows)
                if found and all(_shows(found, row, pointer, value) for row in rows[:_ROWS_CONFIRMED]):
                    return found
        return None

    def by_id(self, row: Row, pointer: str, value: Json = ABSENT) -> Found | None:
        """A read that shows a row's cell to an agent that knows which row it is."""
        for reader in (reader for reader in self._readers[row.type] if not reader.lists):
            for others in reader.variants[:2]:
                if (arguments := reader.arguments(self._context, row, others)) is None:
                    continue
                call = ToolCall(reader.tool.name, arguments)
                for at, shown in self._page(reader, arguments).values():
                    found = Found((call,), {row.key: Sighting(call, at, shown)})
                    if self._id_of(row.type, shown) == self._id_of(row.type, row.cells) and _shows(
                        found, row, pointer, value
                    ):
                        return found
        return self.in_list([row], pointer, value)

    def answer(self, tool: str, arguments: JsonObject) -> Answer:
        key = canonical([tool, arguments])
        if key not in self._answers:
            self._answers[key] = self._episode.fork()._use(tool, arguments).answer
        return self._answers[key]

    def _page_through(self, reader: Reader, arguments: JsonObject, rows: Sequence[Row]) -> Found | None:
        wanted = {self._id_of(row.type, row.cells): row.key for row in rows}
        for pages in self._ways_to_page(reader, arguments):
            calls: list[ToolCall] = []
            sightings: dict[int, Sighting] = {}
            for page in pages:
                calls.append(call := ToolCall(reader.tool.name, page))
                if not (shown := self._page(reader, page)):
                    break
                sightings |= {wanted[id]: Sighting(call, *shown[id]) for id in wanted if id in shown}
                if len(sightings) == len(rows):
                    return Found(tuple(calls), sightings)
        return None

    def _ways_to_page(self, reader: Reader, arguments: JsonObject) -> Iterator[list[JsonObject]]:
        yield [arguments]
        names = [name for name in reader.tool.input_schema.get("properties", ()) if name not in arguments]
        larger = [arguments | {name: _LARGE_PAGE} for name in names if words(name) in _SIZE_WORDS]
        for first in map(reader.tool.typed, (*larger, arguments)):
            size = len(self._page(reader, first))
            turns = range(1, _MAX_PAGES if size else 0)
            yield [first]
            for name in names:
                if words(name) in _PAGE_WORDS:
                    yield [first, *(reader.tool.typed(first | {name: turn + 1}) for turn in turns)]
                elif words(name) in _OFFSET_WORDS:
                    yield [first, *(reader.tool.typed(first | {name: turn * size}) for turn in turns)]

    def _page(self, reader: Reader, arguments: JsonObject) -> dict[str, tuple[str, JsonObject]]:
        key = reader, canonical(arguments)
        if key not in self._pages:
            answer = self.answer(reader.tool.name, arguments)
            shown = reader.shown(answer.body) if answer.ok else []
            self._pages[key] = {self._id_of(reader.type, entity): (at, entity) for at, entity in shown}
        return self._pages[key]

    def _id_of(self, type: str, fields: JsonObject) -> str:
        return as_text(fields.get(self._context.schema.types[type].id_field or ""))


class _Same:
    """A state as a key, by its identity."""

    def __init__(self, state: State) -> None:
        self.state = state

    def __hash__(self) -> int:
        return id(self.state)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.state is self.state


def finder_of(twin: Twin, state: State) -> Finder:
    """Tasks that start from one state share what was read of it."""
    return _finder(twin, _Same(state))


@lru_cache(maxsize=8)
def _finder(twin: Twin, same: _Same) -> Finder:
    return Finder(twin, same.state)


def _shows(found: Found, row: Row, pointer: str, value: Json) -> bool:
    held = pointers.get(row.cells, pointer) if value is ABSENT else value
    return place_in(found.sightings[row.key].shown, pointer, held) is not None
