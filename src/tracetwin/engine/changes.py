"""What differs between two states. The cost follows the rows that were written, not the size of the state."""

from collections.abc import Hashable, Iterator

from tracetwin.core.schema import Schema
from tracetwin.core.state import Row, State
from tracetwin.engine.documents import describe_row
from tracetwin.values.data import ABSENT, JsonObject, equal


def changed_rows(schema: Schema, before: State, after: State) -> Iterator[tuple[Row | None, Row | None]]:
    """Each row that may differ, as it was and as it is. Rows are paired by collection and id."""
    for name in (name for name, type in schema.types.items() if not type.bookkeeping):
        keys = after.tables[name].keys_that_may_differ(before.tables[name])
        old, new = (_by_identity(schema, state, name, keys) for state in (before, after))
        for identity in old | new:
            if old.get(identity) is not new.get(identity):
                yield old.get(identity), new.get(identity)


def describe_changes(schema: Schema, before: State, after: State) -> list[JsonObject]:
    """The changes as JSON. An update shows only the fields that differ."""
    changes = []
    for old_row, new_row in changed_rows(schema, before, after):
        old = describe_row(schema, before, old_row) if old_row else {}
        new = describe_row(schema, after, new_row) if new_row else {}
        place = {name: value for name, value in (new or old).items() if name in _PLACE}
        if not old:
            changes.append({"change": "created", **place, "after": new["fields"]})
        elif not new:
            changes.append({"change": "deleted", **place, "before": old["fields"]})
        else:
            was, now = _apart_from(old["fields"], new["fields"]), _apart_from(new["fields"], old["fields"])
            if was or now:
                changes.append({"change": "updated", **place, "before": was, "after": now})
    return changes


_PLACE = ("type", "collection", "id", "path")


def _by_identity(schema: Schema, state: State, type: str, keys: list[int]) -> dict[Hashable, Row]:
    rows: dict[Hashable, Row] = {}
    for key in keys:
        if row := state.row(type, key):
            addresses = tuple(row.addresses(schema.types[type].address))
            rows[key if None in addresses or addresses in rows else addresses] = row
    return rows


def _apart_from(fields: JsonObject, others: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if not equal(value, others.get(name, ABSENT))}
