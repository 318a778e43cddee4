"""Folders that are entities themselves, as where both `notes` and `notes/monday.txt` can be read.

No field says which folder an entity lies in, so its row gets a cell for that. The cell is a reference like
any other: a write may touch the folder, and a folder that holds something may be kept from deletion.
"""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.conditions import Condition
from tracetwin.core.evidence import History
from tracetwin.core.schema import FACET, Reference, Schema
from tracetwin.language.folders import as_folder
from tracetwin.language.functions.texts import folder_of
from tracetwin.learn.lexicon import TYPE_MARKERS
from tracetwin.learn.structure.variants import Resource
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject
from tracetwin.values.text import is_word, stems

FOLDER = FACET + "folder"
_AT = pointers.child("", FOLDER)


def has_folders(resource: Resource) -> bool:
    spans = any(variant.route.template.endswith("+}") for variant in resource.variants)
    return spans and not resource.scope and any(folder_of(id) in resource.ids for id in resource.ids)


def with_folder(resource: Resource, cells: JsonObject) -> JsonObject:
    id = cells.get(resource.id_field or "")
    return cells | {FOLDER: folder_of(id) if isinstance(id, str) else UNKNOWN}


def to_the_folder(resource: Resource) -> Reference:
    return Reference(resource.name, (_AT,), resource.name, (resource.id_pointer,))


def with_listed_folders(schema: Schema, history: History, resources: tuple[Resource, ...]) -> Schema:
    """The schema with wider coverage: a folder holds no more than it showed before the first write."""
    types = dict(schema.types)
    for resource in filter(has_folders, resources):
        type, listed = types[resource.name], []
        for folder, inside in dict([*_files(resource, history), *_contents(resource, history)]).items():
            keys = Condition(resource.id_pointer, "in folder", (as_folder(folder), *map(as_folder, inside)))
            listed += [(keys,), (Condition(_AT, "in", (folder,)),)]
        coverage = replace(type.coverage, listed=(*type.coverage.listed, *listed))
        types[type.name] = replace(type, coverage=coverage)
    return replace(schema, types=types)


def _files(resource: Resource, history: History) -> Iterator[tuple[str, list[str]]]:
    """Nothing lies in an entity whose `type` is not the one that all known folders have."""
    rows, id = list(history.before[0].tables[resource.name]), resource.id_field or ""
    parents = {row.cells[FOLDER] for row in rows}
    for marker in (name for name in sorted(resource.fields) if TYPE_MARKERS & stems(name)):
        marked = [row.cells for row in rows if is_word(row.cells.get(marker))]
        if len(of_folders := {cells[marker] for cells in marked if cells[id] in parents}) == 1:
            yield from ((cells[id], []) for cells in marked if cells[marker] not in of_folders)


def _contents(resource: Resource, history: History) -> Iterator[tuple[str, list[str]]]:
    """Each folder whose plain read showed the entities in it, with their ids."""
    first = history.before[0].tables[resource.name]
    for variant in resource.variants:
        for exchange in variant.exchanges:
            if exchange.call.query or not history.is_quiet(0, exchange.ordinal):
                continue
            shown = variant.objects(exchange)
            arrays: list[Json] = [shown] if variant.many else [*shown[0].values()]
            folder = "" if variant.many else str(shown[0].get(resource.id_field or ""))
            held = {row.cells[resource.id_field or ""] for row in first.find((_AT,), (folder,))}
            for array in (array for array in arrays if isinstance(array, list)):
                ids = [pointers.get(entry, resource.id_pointer) for entry in array]
                if ids and all(isinstance(id, str) for id in ids) and held == set(ids):
                    yield folder, ids
