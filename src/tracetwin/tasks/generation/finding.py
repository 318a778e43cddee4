"""Reads by which an agent can find an entity. A task names nothing that it could not look up."""

from collections.abc import Iterator
from itertools import combinations

from tracetwin.core.messages import Answer
from tracetwin.core.schema import EntityType, shown_name
from tracetwin.core.state import Row
from tracetwin.engine.catalog import Tool
from tracetwin.engine.episode import Episode
from tracetwin.tasks.generation.forms import path_arguments, recorded
from tracetwin.tasks.task import ToolCall
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, canonical, equal, is_scalar
from tracetwin.values.text import words

_RECORDED_READS = 6


class Finder:
    """Reads one state, and remembers the answers."""

    def __init__(self, episode: Episode) -> None:
        self._episode, self._model = episode.fork(), episode._model
        self._answers: dict[bytes, Answer] = {}

    def read_showing(self, row: Row, pointer: str, value: Json, *, by_id: bool = False) -> ToolCall | None:
        """A read whose answer shows a row with this value. Unless `by_id`, it does not need the row's id."""
        type = self._model.schema.types[row.type]
        for tool in self._tools(type, by_id):
            for arguments in self._arguments(tool, row, pointer, value, by_id):
                if _shows(self._answer(tool, arguments), type, row, pointer, value):
                    return ToolCall(tool.name, arguments)
        return None

    def _tools(self, type: EntityType, by_id: bool) -> list[Tool]:
        found = []
        for tool in self._episode._tools.values():
            verdict = self._model.verdict_of[tool.name]
            lists = tool.route.template.rstrip("/") == type.collection_template
            if (
                tool.read_only
                and (verdict.type == type.name or lists)
                and (by_id or verdict.effect != "item")
            ):
                found.append(tool)
        return sorted(found, key=lambda tool: self._model.verdict_of[tool.name].effect != "item")

    def _arguments(
        self, tool: Tool, row: Row, pointer: str, value: Json, by_id: bool
    ) -> Iterator[JsonObject]:
        """A filter on the value first, then the plain read, then the recorded ones."""
        type, in_path = self._model.schema.types[row.type], path_arguments(tool)
        field = words(pointers.head(pointer))
        filters = [
            {name: value}
            for name in tool.input_schema["properties"]
            if name not in in_path and not by_id and words(name) in (field, (*field, "id"))
        ]
        earlier = [
            {name: sent for name, sent in arguments.items() if name not in in_path}
            for arguments in recorded(self._model, tool)[:_RECORDED_READS]
        ]
        for path in paths_to(tool, row, type.address if by_id else type.scope):
            yield from (path | rest for rest in (*filters, {}, *earlier))

    def _answer(self, tool: Tool, arguments: JsonObject) -> Answer:
        key = canonical([tool.name, arguments])
        if key not in self._answers:
            self._answers[key] = self._episode.fork().call(tool.name, arguments)
        return self._answers[key]


def paths_to(tool: Tool, row: Row, address: tuple[str, ...]) -> Iterator[JsonObject]:
    """The ways to fill a tool's path from a row's address. A route may leave parts of the address out."""
    names = path_arguments(tool)
    values = [value for pointer in address if is_scalar(value := pointers.get(row.cells, pointer))]
    for chosen in reversed(list(combinations(values, len(names)))):
        yield dict(zip(names, chosen, strict=True))


def _shows(answer: Answer, type: EntityType, row: Row, pointer: str, value: Json) -> bool:
    id = row.cells.get(type.id_field or "")
    shown_at = pointers.child("", shown_name(pointers.head(pointer))) + pointers.tail(pointer)
    for _, item in pointers.walk(answer.body) if answer.ok else ():
        if not isinstance(item, dict):
            continue
        is_it = type.id_field is None or (is_scalar(id) and as_text(item.get(type.id_field)) == as_text(id))
        if is_it and any(equal(value, each) for each in pointers.gather(item, shown_at)):
            return True
    return False
