"""Operations that list one folder of a store whose keys hold slashes."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.conditions import Condition
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.operation import Operation
from tracetwin.core.schema import Schema
from tracetwin.language.folders import Folder, as_folder
from tracetwin.language.inputs import Element, PathValue
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.replies import reply_to
from tracetwin.learn.synthesis.reads import by_query
from tracetwin.values import pointers

_Place = tuple[str, ...]  # the values of a scope, and then a folder


def learn_folders(background: Background) -> tuple[list[Operation], Schema]:
    """The operations, and the schema with the coverage that the listed folders give."""
    operations, types = list[Operation](), dict(background.schema.types)
    for resource in background.layout.resources:
        variants = [found for found in background.layout.variants_of(resource) if found.packing.in_folder]
        listed = _subfolders(background, variants)
        unlisted = tuple(sorted({place for places in listed.values() for place in places} - listed.keys()))
        covered = (
            (
                *(Condition(at, "in", (value,)) for at, value in zip(resource.scope, scope, strict=False)),
                Condition(resource.id_pointer, "in folder", (folder, *(place[-1] for place in subfolders))),
            )
            for (*scope, folder), subfolders in listed.items()
        )
        type = types[resource.name]
        coverage = replace(type.coverage, listed=(*type.coverage.listed, *covered))
        types[resource.name] = replace(type, coverage=coverage)
        for variant in variants:
            operations += _operations(background, variant, unlisted)
    return operations, replace(background.schema, types=types)


def _subfolders(background: Background, variants: list[Variant]) -> dict[_Place, list[_Place]]:
    """Of each folder that the first capture listed, those in it that no write can have made."""
    history, listed = background.history, dict[_Place, list[_Place]]()
    calls = [(exchange, variant) for variant in variants for exchange in variant.exchanges]
    for exchange, variant in sorted(calls, key=lambda call: call[0].ordinal):
        values = tuple(history.parameters[exchange.ordinal].values())
        *scope, path = values if variant.lists_a_folder else (*values, "")
        earlier = history.writes_between(-1, exchange.ordinal)
        written = [text for ordinal in earlier for text in history.parameters[ordinal].values()]
        entries = pointers.get(exchange.answer.body, variant.pointer or "")
        folders = (as_folder(path) + entry for entry in entries if str(entry).endswith("/"))
        first = [(*scope, folder) for folder in folders if not any(key.startswith(folder) for key in written)]
        if history.capture_of(exchange.ordinal) == 0:
            listed.setdefault((*scope, as_folder(path)), first)
    return listed


def _operations(
    background: Background, variant: Variant, unlisted: tuple[_Place, ...]
) -> Iterator[Operation]:
    type = background.type_of(variant)
    path = PathValue(variant.route.parameters[-1]) if variant.lists_a_folder else None
    not_found = [call for call in background.layout.recorded(variant.route) if call.answer.status == 404]
    for query, exchanges in by_query(variant, variant.exchanges).items():
        missing = by_query(variant, not_found).get(query, [])
        cases, errors = (
            [RecordedCall(call, background.context(call)) for call in calls] for calls in (exchanges, missing)
        )
        if reply := reply_to(background, type, cases, {variant.pointer or "": Element()}):
            empty = reply_to(background, type, errors)
            address = Folder(type.name, variant.bindings, path, unlisted, empty)
            yield Operation(variant.route.tool, "list", type.name, address, reply, (query,))
