"""Which tools show which entities, as their recorded calls tell."""

from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.api import Twin
from tracetwin.core.context import EvalContext
from tracetwin.core.schema import Reference, is_field, shown_name
from tracetwin.core.state import Row
from tracetwin.engine.catalog import Tool
from tracetwin.routes.selectors import operation_name
from tracetwin.tasks.changes import context_of, flatten
from tracetwin.tasks.examples import examples_of, once_per_twin
from tracetwin.tasks.playing import Played, attempt
from tracetwin.tasks.sources import Source, agreed, path_arguments, path_sources, sources_of
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, distinct, equal, is_scalar
from tracetwin.values.text import stems, words

_EXAMPLES_READ = 8
_ELEMENTS_READ = 3
_MAX_ENVELOPE_DEPTH = 4
_SEARCH_WORDS = (("q",), ("search",), ("query",), ("keyword",))


@dataclass(frozen=True, eq=False)
class Reader:
    """A tool whose answer shows an entity, or an array of them, at a pointer."""

    tool: Tool
    type: str
    at: str
    lists: bool
    sources: dict[str, Source]  # by the pointer of the argument
    constants: JsonObject  # the parts of the path that no entity holds, such as the id of a workspace
    variants: tuple[JsonObject, ...]  # the other arguments, as they were recorded

    def arguments(self, context: EvalContext, row: Row, others: JsonObject) -> JsonObject | None:
        """The call that should show a row, if the row has what it needs."""
        others = self.constants | others
        for pointer, source in self.sources.items():
            if not is_scalar(value := source.value(context, row)):
                return None
            others = pointers.put(others, pointer, value)
        return self.tool.typed(others)

    def filters(self, pointer: str, value: Json) -> list[JsonObject]:
        """The arguments by which an agent would ask for the entities that hold a value."""
        field = words(pointers.head(pointer))
        meant = [
            field,
            (*field, "id"),
            ("filter", *field),
            *(_SEARCH_WORDS if isinstance(value, str) else ()),
        ]
        names = [name for name in self.tool.input_schema.get("properties", ()) if words(name) in meant]
        names.sort(key=lambda name: meant.index(words(name)))
        return [{name: value} for name in names if pointers.child("", name) not in self.sources]

    def shown(self, body: Json) -> list[tuple[str, JsonObject]]:
        found = pointers.get(body, self.at)
        if not self.lists:
            return [(self.at, found)] if isinstance(found, dict) else []
        elements = enumerate(found) if isinstance(found, list) else ()
        return [(f"{self.at}/{index}", element) for index, element in elements if isinstance(element, dict)]


@once_per_twin
def readers_of(twin: Twin) -> dict[str, list[Reader]]:
    """The readers of each type, those that need the least first."""
    schema = twin._model.schema
    readers: dict[str, list[Reader]] = {name: [] for name in schema.types}
    for tool in (tool for tool in twin.episode()._tools.values() if tool.read_only):
        plain = [] if tool.input_schema.get("required") else [attempt(twin.episode(), tool.name, {})]
        examples = [played for played in (*plain, *examples_of(twin)[tool.name]) if played.succeeded]
        sightings: dict[tuple[str, str, bool], list[tuple[Played, Row]]] = {}
        for played in examples[:_EXAMPLES_READ]:
            for at, lists, row in _rows_shown(context_of(schema, played.after), played.answer.body):
                sightings.setdefault((row.type, at, lists), []).append((played, row))
        tried = (_reader(twin, tool, at, lists, seen, examples) for (_, at, lists), seen in sightings.items())
        made = [reader for reader in tried if reader]
        # A part of the path that one type explains is no constant for another, which is only embedded.
        for reader in made:
            if len(reader.constants) == min(len(other.constants) for other in made):
                readers[reader.type].append(reader)
    for type, found in readers.items():
        found.sort(key=lambda reader: (not _is_own(type, reader), len(reader.sources)))
    return readers


@once_per_twin
def parents_of(twin: Twin) -> dict[str, Reference]:
    """For each type whose entities are listed under another entity, the reference to that one."""
    schema, parents = twin._model.schema, {}
    for type, readers in readers_of(twin).items():
        references = [reference for reference in schema.references_from(type) if reference.by_path]
        listers = [reader for reader in readers if reader.lists]
        if not references and listers and all(reader.sources for reader in listers):
            sources = (source.through_reference(schema, type) for source in listers[0].sources.values())
            references = [source.hops[0] for source in sources if source.hops][-1:]
        if references := [reference for reference in references if reference.target != type]:
            parents[type] = max(references, key=lambda reference: len(reference.pointers))
    return parents


def place_in(shown: JsonObject, pointer: str, value: Json) -> str | None:
    """Where an object of an answer shows a cell's value: at its pointer, or deeper under its name."""
    own = pointers.child("", shown_name(pointers.head(pointer))) + pointers.tail(pointer)
    if equal(pointers.get(shown, own), value):
        return own
    name = stems(pointers.last_name(own)) - {"id"} or stems(pointers.head(own))
    for at, found in pointers.leaves(shown) if is_scalar(value) else ():
        if equal(found, value) and name <= stems(at) and (name != {"id"} or len(pointers.steps(at)) == 1):
            return at
    return None


def row_shown(context: EvalContext, shown: JsonObject, types: list[str]) -> Row | None:
    """The row of one of some types that an object of an answer stands for."""
    best, most = None, 0.0
    values = {
        (pointers.last_name(at), as_text(value)) for at, value in flatten(shown).items() if is_scalar(value)
    }
    names = {name for name, _ in values}
    for type in (context.schema.types[name] for name in types):
        table = context.state.tables[type.name]
        id = shown.get(type.id_field or "")
        rows = table.find(type.address[-1:], [as_text(id)]) if is_scalar(id) else []
        for row in rows if type.id_field else table:
            cells = flatten({cell: value for cell, value in row.cells.items() if is_field(cell)})
            held = {
                (pointers.last_name(at), as_text(value)) for at, value in cells.items() if is_scalar(value)
            }
            same = len(held & values)
            likeness = same - sum(name in names for name, _ in held - values) + same / (len(held) + 1)
            if same >= min(2, len(held)) and likeness > max(most, same / 2):
                best, most = row, likeness
    return best


def _rows_shown(context: EvalContext, value: Json, at: str = "") -> Iterator[tuple[str, bool, Row]]:
    types = list(context.schema.types)
    if isinstance(value, list):
        for element in value[:_ELEMENTS_READ]:
            if isinstance(element, dict) and (row := row_shown(context, element, types)):
                yield at, True, row
    elif isinstance(value, dict) and len(pointers.steps(at)) < _MAX_ENVELOPE_DEPTH:
        if row := row_shown(context, value, types):
            yield at, False, row
        for name, member in value.items():
            # An object inside an entity is a copy of another, but an array may be its only list.
            if row is None or isinstance(member, list):
                yield from _rows_shown(context, member, pointers.child(at, name))


def _reader(
    twin: Twin, tool: Tool, at: str, lists: bool, seen: list[tuple[Played, Row]], examples: list[Played]
) -> Reader | None:
    schema, in_path = twin._model.schema, path_arguments(tool)
    type = schema.types[seen[0][1].type]
    candidates: dict[str, list[list[Source]]] = {}
    for played, row in seen:
        context = context_of(schema, played.after)
        for name, sources in path_sources(context, row, tool, played.arguments).items():
            candidates.setdefault(pointers.child("", name), []).append(sources)
        for pointer, value in pointers.leaves(played.arguments) if not lists and not in_path else ():
            if sources := sources_of(context, row, value, stems(pointer)):
                candidates.setdefault(pointer, []).append(sources)
    constants = {name: seen[0][0].arguments[name] for name in in_path if not any(candidates[f"/{name}"])}
    candidates = {at: found for at, found in candidates.items() if at[1:] not in constants}
    if any(played.arguments[name] != value for played, _ in seen for name, value in constants.items()):
        return None
    bound = {pointer: source for pointer, found in candidates.items() if (source := agreed(found))}
    # A member that most examples do not allow is there by chance, as a label inside one issue is.
    if any(
        2 * sum(bound.get(at) in sources for sources in found) <= len(found)
        for at, found in candidates.items()
    ):
        return None
    if not lists and type.id_field and not bound:
        return None
    if lists and any(source == Source((), type.address[-1]) for source in bound.values() if type.address):
        if len({row.key for _, row in seen}) > len({id(played) for played, _ in seen}):
            return None
        at, lists = f"{at}/0", False  # one entity, in an array of its own
    others = (
        {name: sent for name, sent in played.arguments.items() if name not in in_path} for played in examples
    )
    return Reader(
        tool, type.name, at, lists, bound, constants, tuple(distinct([{}, *others])[:_EXAMPLES_READ])
    )


def _is_own(type: str, reader: Reader) -> bool:
    """Whether a route is named for a type, and does not show it only inside another."""
    route = reader.tool.route
    literals = ["", *(part for part in route.template.split("/") if part and "{" not in part)]
    return not stems(type).isdisjoint(
        stems(operation_name(route.selector) if route.selector else literals[-1])
    )
