"""A form: one recorded write, as a pattern for new ones. What each argument is for is read off its diff."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from tracetwin.api import Twin
from tracetwin.core.context import EvalContext
from tracetwin.core.messages import WRITE_METHODS
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.engine.catalog import Tool
from tracetwin.tasks.assertions import is_permutation
from tracetwin.tasks.changes import context_of, flatten, own_cells
from tracetwin.tasks.examples import again, examples_of, once_per_twin, recorded
from tracetwin.tasks.incidentals import incidentals_of
from tracetwin.tasks.playing import Played, written_rows
from tracetwin.tasks.sources import Source, agreed, path_arguments, path_sources, sources_of, split_locator
from tracetwin.tasks.targets import Written, either, is_pinned, kind_of, matters, schema_at, targets_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, JsonObject, as_text, distinct, equal, is_scalar, kind
from tracetwin.values.ids import is_digits
from tracetwin.values.text import stems

_ROWS_SAMPLED = 60
# A call with more arguments makes an instruction that nobody would write.
_MAX_SLOTS = 60


class Link(NamedTuple):
    """An argument that names another entity, or an array that names several."""

    reference: Reference
    source: Source  # from the entity that it names
    member: str = ""  # where each element of an array holds the value
    removes: bool = False


@dataclass(frozen=True)
class Slot:
    """One argument, or one member of the body."""

    pointer: str
    sample: Json
    source: Source | None = None  # if it says which entity is meant, or repeats its lock value
    link: Link | None = None
    cell: str | None = None  # where the entity stores it
    matters: bool = True  # whether the agent must be told its value
    prefix: str = ""  # what stands before the value, where an entity is named by its URL
    seen: tuple[Json, ...] = ()  # what was sent for it, and what entities hold

    @property
    def name(self) -> str:
        return pointers.last_name(self.pointer)

    @property
    def in_body(self) -> bool:
        return pointers.within(self.pointer, "/body")


@dataclass(frozen=True, eq=False)
class Form:
    tool: Tool
    kind: str  # create, update or delete
    type: str
    arguments: JsonObject  # as recorded
    slots: tuple[Slot, ...]

    @property
    def members(self) -> list[Slot]:
        """The slots that do not say which entity is meant."""
        return [slot for slot in self.slots if not slot.source]

    @property
    def constants(self) -> JsonObject:
        """The parts of the path that no entity holds, such as the id of a workspace."""
        free = {slot.pointer[1:] for slot in self.slots}
        return {name: self.arguments[name] for name in path_arguments(self.tool) if name not in free}

    def schema_at(self, slot: Slot) -> JsonObject:
        return schema_at(self.tool.input_schema, slot.pointer)


@once_per_twin
def forms_of(twin: Twin) -> list[Form]:
    return [form for tool in write_tools(twin) for form in _forms(twin, tool)]


def write_tools(twin: Twin) -> list[Tool]:
    """The recorded writes that may change something. A batch is left to the calls that it carries."""
    tools = []
    for tool in twin.episode()._tools.values():
        examples = examples_of(twin)[tool.name]
        changes = (bool(targets_of(twin, played)) and not _is_batch(played) for played in examples)
        if not tool.read_only and tool.route.ordinals and (not examples or any(changes)):
            tools.append(tool)
    return tools


def why_refused(twin: Twin, tool: Tool) -> str | None:
    """The twin's reason, if it refuses a tool's recorded calls on the entities that it starts with."""
    if not path_arguments(tool):
        return None  # its recorded bodies may name entities that came only later
    model, refusals = twin._model, []
    type = model.schema.types.get(model.verdict_of[tool.name].type or "")
    for row in islice(model.initial.tables[type.name], _ROWS_SAMPLED) if type else ():
        address = [pointers.get(row.cells, pointer) for pointer in model.schema.types[row.type].address]
        path = dict(zip(path_arguments(tool), filter(is_scalar, address), strict=False))
        refusals += [
            twin.episode().call(tool.name, sent | path).refusal for sent in recorded(model, tool)[:2]
        ]
    return refusals[0].message if refusals and refusals[0] and all(refusals) else None


def _forms(twin: Twin, tool: Tool) -> Iterator[Form]:
    """One form for each set of members that was sent. Examples of one kind share what they tell."""
    groups: dict[tuple[str, str], list[tuple[Played, Written]]] = {}
    for example in examples_of(twin)[tool.name]:
        played = _for_one_target(twin, example)
        for pair in targets_of(twin, played)[:1]:
            groups.setdefault((kind_of(pair), either(pair).type), []).append((played, pair))
    for (write, type), examples in groups.items():
        in_path = _agreed_path(twin, tool, examples)
        readings = [(played, _Reading(twin, tool, played, pair).slots(in_path)) for played, pair in examples]
        every = [slot for _, slots in readings for slot in slots]
        shapes = {
            tuple((slot.pointer, kind(slot.sample)) for slot in slots): (played, slots)
            for played, slots in readings
        }
        for played, slots in (shape for shape in shapes.values() if len(shape[1]) <= _MAX_SLOTS):
            completed = tuple(_completed(twin, tool, type, played, slot, every) for slot in slots)
            # A member that seems to set the id names another entity, in a way that no reference tells.
            id = twin._model.schema.types[type].address[-1:]
            sets_id = any(slot.cell in id and not slot.link for slot in completed)
            has_ids = twin._model.schema.types[type].id_field is not None
            is_aimless = has_ids and not any(slot.source or not slot.in_body for slot in completed)
            if write == "create" or not (sets_id or is_aimless):
                yield Form(tool, write, type, played.arguments, _without_constants(tool, write, completed))


def _without_constants(tool: Tool, write: str, slots: tuple[Slot, ...]) -> tuple[Slot, ...]:
    """A part of the path that means nothing to the entity stays as recorded, unless it alone selects."""
    if write != "create" and not any(slot.source and slot.in_body for slot in slots):
        last = path_arguments(tool)[-1:]
        if not any(slot.source and slot.pointer[1:] in last for slot in slots):
            return slots
    unexplained = (slot for slot in slots if not (slot.source or slot.link or slot.cell))
    constants = [slot for slot in unexplained if slot.pointer[1:] in path_arguments(tool)]
    return tuple(slot for slot in slots if slot not in constants)


def _for_one_target(twin: Twin, played: Played) -> Played:
    """A bulk write, cut down to its first element."""
    count = len(targets_of(twin, played))
    for pointer, value in pointers.walk(played.arguments) if count > 1 else ():
        if isinstance(value, list) and len(value) == count:
            single = again(twin, played, pointers.put(played.arguments, pointer, value[:1]))
            if single.succeeded and len(targets_of(twin, single)) == 1:
                return single
    return played


def _is_batch(played: Played) -> bool:
    leaves = pointers.leaves(played.arguments.get("body"))
    texts = [(pointers.last_name(at), value) for at, value in leaves if isinstance(value, str)]
    names_paths = any(name in ("path", "url") and text.startswith("/") for name, text in texts)
    return names_paths and any(name == "method" and text in WRITE_METHODS for name, text in texts)


def _agreed_path(twin: Twin, tool: Tool, examples: list[tuple[Played, Written]]) -> dict[str, Source | None]:
    found = [
        path_sources(
            context_of(twin._model.schema, played.before if old else played.after),
            old or either((old, new)),
            tool,
            played.arguments,
        )
        for played, (old, new) in examples
    ]
    return {name: agreed([sources[name] for sources in found]) for name in path_arguments(tool)}


def _completed(twin: Twin, tool: Tool, type: str, played: Played, slot: Slot, every: list[Slot]) -> Slot:
    """A slot with what the other examples tell of it: one may send null where another names an entity."""
    if slot.source:
        return slot
    alike = [other for other in every if other.pointer == slot.pointer and not other.source]
    link = slot.link or next((other.link for other in alike if other.link), None)
    cell = slot.cell or next((other.cell for other in alike if other.cell), None)
    rows = islice(twin._model.initial.tables[type], _ROWS_SAMPLED if cell else 0)
    held = (pointers.get(row.cells, cell or "") for row in rows)
    seen = [value for value in (*(other.sample for other in alike), *held) if is_known(value)]
    is_free = not is_pinned(tool.input_schema, slot.pointer)
    is_stored = any(other.cell and other.matters for other in alike)
    told = is_free and (bool(link) or is_stored or matters(twin, played, slot.pointer))
    return replace(slot, link=link if is_free else None, cell=cell, matters=told, seen=tuple(seen))


def is_known(value: Json) -> bool:
    return not any(isinstance(leaf, Blank) for _, leaf in pointers.leaves(value))


class _Reading:
    """What the arguments of one call were for."""

    def __init__(self, twin: Twin, tool: Tool, played: Played, pair: Written) -> None:
        self._tool, self._played, (self._old, self._new) = tool, played, pair
        self._schema, self._incidentals = twin._model.schema, incidentals_of(twin)
        self._type = self._schema.types[either(pair).type]
        self._before, self._after = (
            context_of(self._schema, state) for state in (played.before, played.after)
        )
        self._was = _cells(self._before, self._old)
        self._now = _cells(self._after, self._new)

    def slots(self, in_path: dict[str, Source | None]) -> list[Slot]:
        """Where no argument holds the entity's id, one that holds a text of its own names it."""
        slots = list(self._slots(in_path))
        if not self._old or not self._type.id_field or any(slot.source for slot in slots):
            return slots
        for index, slot in enumerate(slots):
            value = slot.sample[0] if isinstance(slot.sample, list) and len(slot.sample) == 1 else slot.sample
            for source in (
                sources_of(self._before, self._old, value, stems(slot.name)) if _is_text(value) else ()
            ):
                holders = self._before.state.tables[self._type.name].count((source.pointer,), [value])
                if not source.hops and holders == 1 and stems(slot.name) & stems(source.pointer):
                    return [*slots[:index], Slot(slot.pointer, slot.sample, source), *slots[index + 1 :]]
        return slots

    def _slots(self, in_path: dict[str, Source | None]) -> Iterator[Slot]:
        for pointer, value in _arguments(self._played.arguments):
            if located := self._located(pointer, value):
                yield located
                continue
            source = in_path.get(pointers.head(pointer))
            if self._old and (source or (source := self._address(pointer, value))):
                # A path may name what is taken off the entity, or put on it.
                link = (
                    self._link(pointer, value, changed=True)
                    if source.pointer not in self._type.address or source.hops
                    else None
                )
                yield Slot(pointer, value, link=link) if link else Slot(pointer, value, source)
            elif source and (through := source.through_reference(self._schema, self._type.name)).hops:
                yield Slot(
                    pointer, value, link=Link(through.hops[0], Source(through.hops[1:], through.pointer))
                )
            else:
                cell = source.pointer if source else self._cell(pointer, value)
                is_stored = cell is not None and _same(self._now.get(cell), value)
                yield Slot(pointer, value, None, self._link(pointer, value), cell, is_stored)

    def _located(self, pointer: str, value: Json) -> Slot | None:
        """A URL that no cell holds, and whose end names the entity or one that it refers to."""
        prefix, name = split_locator(value)
        if not prefix or value in (*self._was.values(), *self._now.values()):
            return None
        if self._old and (sources := sources_of(self._before, self._old, name, stems(pointer))):
            return Slot(pointer, name, sources[0], prefix=prefix)
        link = self._link(pointer, name)
        return Slot(pointer, name, link=link, prefix=prefix) if link else None

    def _address(self, pointer: str, value: Json) -> Source | None:
        """A member that names the entity, alone or as an array of one, or repeats a value of its lock."""
        assert self._old
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        hints = stems(pointers.last_name(pointer))
        for source in sources_of(self._before, self._old, value, hints):
            is_named = bool(hints & (stems(source.pointer) | stems(self._type.name) | {"id", "key"}))
            is_other = any(hints & stems(reference.cell) - {"id"} for reference in self._references)
            if source.hops or is_other or not (is_named or pointer == "/body" or _is_text(value)):
                continue
            if source.pointer in self._type.address:
                return source
            is_generated = self._incidentals.cover(self._type.name, source.pointer)
            if is_generated and is_named and not equal(self._now.get(source.pointer), value):
                return source
            if is_generated and _is_text(value):
                return source
        return None

    def _link(self, pointer: str, value: Json, *, changed: bool = False) -> Link | None:
        elements = value if isinstance(value, list) else [value]
        hints = stems(pointer.removeprefix("/body")) - {"id"}
        links = {}
        for reference, old, new in self._referring:
            earlier = self._before.referents(reference, old) if old else []
            later = self._after.referents(reference, new) if new else []
            gone = [row for row in earlier if row.key not in {other.key for other in later}]
            differs = bool(self._new) and {row.key for row in earlier} != {row.key for row in later}
            is_named = bool(hints & (stems(reference.cell) | stems(reference.target)))
            if (changed and not differs) or (reference.type != self._type.name and not is_named):
                continue
            for member, first in pointers.leaves(elements[0]) if elements else ():
                if not is_named and not (
                    differs and self._cell(pointer, value) in (None, reference.pointers[-1])
                ):
                    continue
                for row in (*later, *gone):
                    for source in self._naming(reference, row, first, hints | {"id"})[:1]:
                        link = Link(reference, source, member, removes=row in gone)
                        is_own = reference.type == self._type.name
                        links[link] = 2 * bool(hints & stems(reference.cell)) + is_named + is_own
        return max(links, key=links.__getitem__, default=None)

    def _naming(self, reference: Reference, row: Row, value: Json, hints: frozenset[str]) -> list[Source]:
        """How a value names a row: as its id, or as a text that no other row holds."""
        table = self._after.state.tables[row.type]
        id = (*reference.target_pointers[-1:], *self._schema.types[row.type].address[-1:])
        return [
            source
            for source in sources_of(self._after, row, value, hints)
            if not source.hops
            and (source.pointer in id or (_is_text(value) and table.count((source.pointer,), [value]) <= 2))
        ]

    def _cell(self, pointer: str, value: Json) -> str | None:
        """The cell that holds the value under its name, or else newly, or else that has its name."""
        name = stems(pointers.last_name(pointer))

        def likelihood(cell: str) -> tuple[int, bool, int]:
            held = self._now[cell]
            is_named = name == stems(pointers.last_name(cell))
            is_new = not equal(held, self._was.get(cell, ABSENT))
            is_equal = _same(held, value) and (bool(name & stems(cell)) or (is_new and _is_text(value)))
            is_near = is_named and (pointer.endswith(cell) or is_new)
            return 2 * is_equal + is_near, pointer.endswith(cell), len(stems(pointer) & stems(cell))

        best = max(self._now, key=likelihood, default=None)
        return best if best is not None and likelihood(best)[0] else None

    @property
    def _referring(self) -> Iterator[tuple[Reference, Row | None, Row | None]]:
        """The entity's references, and those of what is created with it, as an order's lines are."""
        yield from ((reference, self._old, self._new) for reference in self._references)
        for old, new in () if self._old else written_rows(self._played):
            if new and not old and new.type != self._type.name:
                references = self._schema.references_from(new.type)
                yield from ((ref, None, new) for ref in references if ref.target != self._type.name)

    @property
    def _references(self) -> list[Reference]:
        return self._schema.references_from(self._type.name)


def _cells(context: EvalContext, row: Row | None) -> JsonObject:
    cells = flatten(own_cells(context, row)) if row else {}
    return dict(sorted(cells.items(), key=lambda cell: not is_field(pointers.head(cell[0]))))


def _arguments(value: Json, at: str = "") -> Iterator[tuple[str, Json]]:
    """The values of a call by pointer. An array is one value, unless its elements have several members."""
    if isinstance(value, dict) and (value or not at):
        for name, member in value.items():
            yield from _arguments(member, pointers.child(at, name))
    elif isinstance(value, list) and value and all(isinstance(element, dict) for element in value):
        is_envelope = len(value) == 1 and len(pointers.steps(at)) <= 2
        if is_envelope or any(len(element) > 1 for element in value):
            for index, element in enumerate(value):
                yield from _arguments(element, pointers.child(at, index))
        else:
            yield at, value
    elif value != {}:
        yield at, value


def _same(held: Json, sent: Json) -> bool:
    if isinstance(held, list) and isinstance(sent, list):
        return is_known(held) and is_permutation(held, distinct(sent))
    return equal(held, sent) or (is_scalar(held) and is_scalar(sent) and as_text(held) == as_text(sent))


def _is_text(value: Json) -> bool:
    return isinstance(value, str) and value != "" and not is_digits(value)
