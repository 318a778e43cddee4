"""Collections that no list showed, but that a parent's counter shows to hold nothing unseen."""

from dataclasses import replace

from tracetwin.core.evidence import History
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import Row
from tracetwin.language.aggregates import counters_of
from tracetwin.language.links import address_of


def with_counted_children(schema: Schema, history: History) -> Schema:
    """The schema with wider coverage: under an issue that shows `"comments": 0`, no comment is unseen."""
    types = dict(schema.types)
    for reference in (reference for reference in schema.references if reference.by_path):
        child, parents = types[reference.type], _fully_counted(schema, history, reference)
        known = {values for row in parents for values in row.addresses(reference.target_pointers)}
        unknown = tuple(parent for parent in child.coverage.first_parents if parent not in known)
        types[child.name] = replace(child, coverage=replace(child.coverage, first_parents=unknown))
    return replace(schema, types=types)


def _fully_counted(schema: Schema, history: History, reference: Reference) -> list[Row]:
    """The first parents whose counter of all their children was shown, and counts only known ones."""
    if not (counters := counters_of(schema.types[reference.target], reference)):
        return []
    context = history.context(schema, 0)
    parents = {}
    for sighting in (entity for shown in history.sightings.values() for entity in shown):
        if row := context.state.row(reference.target, sighting.key):
            shown = (counters[cell] for cell in counters if isinstance(sighting.cells.get(cell), int))
            if any(address_of(context.about(row)) not in unseen for unseen in shown):
                parents[row.key] = row
    return list(parents.values())
