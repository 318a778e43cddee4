"""Reading a state document back into what was stored, where an override shows a field otherwise."""

from collections.abc import Sequence
from dataclasses import replace

from tracetwin.api import Twin
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row, State
from tracetwin.engine.documents import describe_row
from tracetwin.tasks.task import Change
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, equal


def as_stored(twin: Twin, shown: State, start: State, expected: Sequence[Change]) -> State:
    """An override cannot be run backwards. The value at the start, and then each expected one, is tried."""
    schema, state = twin.episode()._model.schema, shown
    for type in schema.types.values():
        for cell in (cell for cell, formula in type.formulas.items() if formula.is_written):
            at = pointers.child("", cell)
            wanted = [
                change.fields[at] for change in expected if change.type == type.name and at in change.fields
            ]
            for row in list(state.tables[type.name]):
                addresses = filter(None, row.addresses(type.address))
                earlier = [
                    old
                    for address in addresses
                    for old in start.tables[type.name].find(type.address, address)
                ]
                guesses = [*(old.cells.get(cell, ABSENT) for old in earlier), *wanted]
                state = state.put(_first_that_shows_alike(schema, state, row, cell, guesses))
    return state


def _first_that_shows_alike(schema: Schema, state: State, row: Row, cell: str, guesses: list[Json]) -> Row:
    for guess in guesses:
        stored = replace(row, cells=pointers.put(row.cells, pointers.child("", cell), guess))
        if equal(describe_row(schema, state, stored)["fields"].get(cell), row.cells.get(cell)):
            return stored
    return row
