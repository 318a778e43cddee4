"""A folder's seed, laid over the rows that were learned."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

from tracetwin.core.errors import StateError
from tracetwin.engine.documents import fields_by_type, from_document
from tracetwin.twin.folder import Folder
from tracetwin.twin.model import Model
from tracetwin.values.data import JsonObject, canonical, quoted

_SECTIONS = ("entities", "documents")


def digests_by_type(document: JsonObject) -> dict[str, str]:
    entries: dict[str, list[JsonObject]] = {}
    for entry in (entry for section in _SECTIONS for entry in document.get(section, [])):
        entries.setdefault(entry["type"], []).append(entry)
    return {type: hashlib.sha256(canonical(group)).hexdigest()[:12] for type, group in entries.items()}


def seeded(
    model: Model, folder: Folder, declared: Collection[str]
) -> tuple[Model, dict[str, list[JsonObject]]]:
    """The model with the seed's rows for each learned type that was edited, and the declared types' fields.

    The other types keep their learned rows, so a folder outlives a change in how its recordings are read.
    """
    written = folder.manifest.seed
    document = folder.seed()
    try:
        fields = fields_by_type(document)
        digests = digests_by_type(document)
        edited = {name for name in digests.keys() | written.keys() if digests.get(name) != written.get(name)}
        # A type that was taken out of the seed may be one that is no longer learned.
        edited = {
            name
            for name in edited
            if name not in declared and (name in digests or name in model.schema.types)
        }
        if edited:
            model = _with_rows(model, document, edited)
    except StateError as error:
        raise StateError(f"{folder.seed_file}: {error}") from None
    return model, {name: fields[name] for name in declared if name in fields}


def _with_rows(model: Model, document: JsonObject, types: set[str]) -> Model:
    if strangers := sorted(types - model.schema.types.keys()):
        raise StateError(
            f"It has {quoted(strangers[0])}, a type that is not learned and the program does not declare."
        )
    state = from_document(model, document, only=types)
    rows = [*(row for row in model.rows if row.type not in types), *state.rows()]
    return replace(
        model,
        rows=tuple(
            replace(row, key=key) for key, row in enumerate(sorted(rows, key=lambda row: (row.type, row.key)))
        ),
        recordings=tuple(
            recording for recording in model.recordings if types.isdisjoint(recording.depends_on)
        ),
    )
