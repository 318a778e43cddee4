"""Where the value of an argument comes from: a cell of an entity, or of one that it refers to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tracetwin.core.context import EvalContext
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import Row
from tracetwin.engine.catalog import Tool
from tracetwin.tasks.changes import flatten
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, is_scalar
from tracetwin.values.text import stems

# From a comment to its issue, to the repository, to the owner whose name is in the path.
_MAX_HOPS = 3
_LOCATOR = re.compile(r"((?:https?://|arn:)\S*[/:])([^/:]+)")


class Source(NamedTuple):
    hops: tuple[Reference, ...]
    pointer: str

    def holder(self, context: EvalContext, row: Row) -> Row | None:
        for reference in self.hops:
            if not (referents := context.referents(reference, row)):
                return None
            row = referents[0]
        return row

    def value(self, context: EvalContext, row: Row) -> Json:
        holder = self.holder(context, row)
        return pointers.get(holder.cells, self.pointer) if holder else ABSENT

    def through_reference(self, schema: Schema, type: str) -> "Source":
        """The same value as the referent holds it, where the entity's own cell is a reference."""
        references = [] if self.hops else schema.references_from(type)
        holding = [ref for ref in references if self.pointer in ref.pointers[0 if ref.by_path else -1 :]]
        if not holding:
            return self
        reference = max(holding, key=lambda reference: (reference.by_path, len(reference.pointers)))
        return Source((reference,), reference.target_pointers[reference.pointers.index(self.pointer)])


def path_arguments(tool: Tool) -> list[str]:
    return list(tool.input_schema.get("properties", ()))[: len(tool.route.parameters)]


def split_locator(value: Json) -> tuple[str, Json]:
    """A URL or an ARN as its fixed start and the name that ends it. Any other value has no start."""
    found = _LOCATOR.fullmatch(value) if isinstance(value, str) else None
    return (found[1], found[2]) if found else ("", value)


def sources_of(context: EvalContext, row: Row, value: Json, hints: frozenset[str]) -> list[Source]:
    """The places that hold a value, the likeliest first. `hints` are the words that the call has for it."""
    if not is_scalar(value) or isinstance(value, bool):
        return []
    found = {}
    for hops, holder in _around(context, row):
        type = context.schema.types[holder.type]
        for pointer, held in flatten(holder.cells).items():
            if is_scalar(held) and as_text(held) == as_text(value):
                named = len(hints & stems(pointer)) + len(hints & stems(type.name))
                found[Source(hops, pointer)] = 2 * (named + (pointer in type.address)) - len(hops)
    return sorted(found, key=lambda source: -found[source])


def path_sources(
    context: EvalContext, row: Row, tool: Tool, arguments: dict[str, Json]
) -> dict[str, list[Source]]:
    """For each argument of a call's path, the places around a row that hold its value."""
    names, address = path_arguments(tool), context.schema.types[row.type].address
    own = [as_text(pointers.get(row.cells, pointer)) for pointer in address[: len(names)]]
    in_order = own == [as_text(arguments[name]) for name in names]
    segments = tool.route.template.split("{")
    found = {}
    for index, name in enumerate(names):
        leading = segments[index].rpartition("}")[2].strip("/").rpartition("/")[2]
        found[name] = sources_of(context, row, arguments[name], stems(name) | stems(leading))
        if in_order:
            found[name].sort(key=Source((), address[index]).__ne__)
    return found


def agreed(candidates: Sequence[list[Source]]) -> Source | None:
    """The likeliest source among those that most of the examples allow."""
    every = [source for sources in candidates for source in sources]
    return max(every, key=lambda source: sum(source in sources for sources in candidates), default=None)


def _around(context: EvalContext, row: Row) -> Iterator[tuple[tuple[Reference, ...], Row]]:
    level: list[tuple[tuple[Reference, ...], Row]] = [((), row)]
    for _ in range(_MAX_HOPS + 1):
        yield from level
        level = [
            ((*hops, reference), referent)
            for hops, holder in level
            for reference in context.schema.references_from(holder.type)
            if not reference.many and reference not in hops
            for referent in context.referents(reference, holder)[:1]
        ]
