"""Steps that ask for an answer, and facts that another step may depend on."""

from tracetwin.core.state import Row
from tracetwin.tasks.finding import Found
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Name, Origin, Step, is_readable
from tracetwin.tasks.generation.filling import Fact
from tracetwin.tasks.generation.selections import (
    amounts_of,
    by_relation,
    by_threshold,
    by_value,
    seen_with,
    select,
)
from tracetwin.tasks.readers import place_in
from tracetwin.values import pointers
from tracetwin.values.data import Json

# More than a model can be expected to count or add without a tool.
MAX_RECKONED = 40


def any_type(draft: Draft) -> str:
    """A type with more entities is likelier, though not in proportion."""
    types = [name for name, type in draft.schema.types.items() if not type.bookkeeping]
    sizes = [len(draft.start.state.tables[name]) ** 0.5 + 0.01 for name in types]
    return draft.random.choices(types, sizes)[0]


def ask_value(draft: Draft) -> Step | None:
    """Ask for a field of an entity, or of one that it refers to."""
    if not (row := draft.any_row(any_type(draft))):
        return None
    name = draft.name(row)
    for _ in range(2):
        if draft.random.random() < 0.5 and (followed := _follow(draft, row, name)):
            row, name = followed
    return ask_about(draft, row, name)


def ask_about(draft: Draft, row: Row, name: Name) -> Step | None:
    fields = [(at, value) for at, value in draft.plain_fields(row) if _is_worth_asking(value, name)]
    id = pointers.child("", draft.schema.types[row.type].id_field or "")
    if not fields and is_readable(value := pointers.get(row.cells, id)) and _is_worth_asking(value, name):
        fields = [(id, value)]
    if not fields:
        return None
    pointer, value = draft.random.choice(fields)
    if not (fact := fact_about(draft, row, name, pointer)):
        return None
    clause = wording.clause(draft.random, "value", name.text, field=wording.field_name(pointer))
    return Step(draft.episode, [], clause, [fact.name], answer=value)


def ask_count(draft: Draft) -> Step | None:
    type = any_type(draft)
    selection = select(draft, type, draft.random.choice((by_value, by_relation, by_threshold)), MAX_RECKONED)
    if not selection:
        return None
    clause = wording.clause(draft.random, "count", f"the {wording.plural(type)} {selection.condition.text}")
    return Step(draft.episode, [], clause, [selection.condition], answer=len(selection.rows))


def ask_sum(draft: Draft) -> Step | None:
    type = any_type(draft)
    selection = select(draft, type, draft.random.choice((None, by_value, by_relation)), MAX_RECKONED)
    if not selection or not (amounts := amounts_of(draft, selection.rows[0], selection.rows, dates=False)):
        return None
    pointer, values = amounts
    found = seen_with(draft, selection, pointer)
    if not found or any(round(value, 2) != value for value in values.values()):
        return None
    it = f"all the {wording.plural(type)} {selection.condition.text}".strip()
    clause = wording.clause(draft.random, "sum", it, field=wording.field_name(pointer))
    names = [selection.condition, Name("", lookups=found.calls, twists=1)]
    return Step(draft.episode, [], clause, names, answer=round(sum(values.values()), 2))


def fact_about(draft: Draft, row: Row, name: Name, pointer: str) -> Fact | None:
    """A field of a named row, with a read that shows it, unless the one that found the row does."""
    value, sighting = pointers.get(row.cells, pointer), dict(name.worked_out).get(row.key)
    if sighting:
        found = Found((), {row.key: sighting}) if place_in(sighting.shown, pointer, value) else None
    else:
        found = draft.finder.by_id(row, pointer)
    if found is None:
        return None
    read = Name("", (row,), found.calls, ((row.key, found.sightings[row.key]),))
    text = f"the {wording.field_name(pointer)} of {name.text}"
    return Fact(read.saying(text, name), value, Origin(draft.twin_name, row, pointer))


def _is_worth_asking(value: Json, name: Name) -> bool:
    return not isinstance(value, bool) and str(value).casefold() not in name.text.casefold()


def _follow(draft: Draft, row: Row, name: Name) -> tuple[Row, Name] | None:
    references = draft.schema.references_from(row.type)
    for reference in draft.random.sample(references, len(references)):
        referents, pointer = draft.start.referents(reference, row), reference.pointers[-1]
        is_single = (
            len(referents) == 1 and not reference.many and reference != draft.parent_reference(row.type)
        )
        if is_single and not reference.by_path and (found := draft.finder.by_id(row, pointer)):
            text = f"the {wording.relation(reference.cell)} of {name.text}"
            return referents[0], Name("", (referents[0],), found.calls).saying(text, name)
    return None
