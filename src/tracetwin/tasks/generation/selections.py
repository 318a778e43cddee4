"""Steps about whichever entities meet a condition, and questions."""

from typing import NamedTuple

from tracetwin.core.state import Row
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Name, is_readable
from tracetwin.tasks.generation.forms import forms_of
from tracetwin.tasks.generation.writes import change
from tracetwin.tasks.task import ToolCall
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, equal

_MAX_SELECTED = 5


class _Selection(NamedTuple):
    rows: list[Row]
    condition: Name  # such as `whose author is "keeper"`


def change_selection(draft: Draft, *, by_relation: bool) -> bool:
    forms = [form for form in forms_of(draft.twin) if form.operation.kind in ("update", "delete")]
    if not forms:
        return False
    form = draft.random.choice(forms)
    selection = _select(draft, form.operation.type, by_relation)
    if not selection or not 1 < len(selection.rows) <= _MAX_SELECTED:
        return False
    every = f"every {wording.noun(form.operation.type)} {selection.condition.text}"
    return change(draft, form, selection.rows, selection.condition._replace(text=every))


def ask_count(draft: Draft) -> bool:
    type = draft.random.choice(list(draft.schema.types))
    if not (selection := _select(draft, type, by_relation=draft.random.random() < 0.4)):
        return False
    it = f"the {wording.plural(type)} {selection.condition.text}"
    draft.add(draft.episode, [], wording.clause(draft.random, "count", it), [selection.condition])
    draft.answer = len(selection.rows)
    return True


def ask_value(draft: Draft) -> bool:
    """Ask for a field of an entity, or of one that it refers to."""
    if not (rows := draft.free_rows(draft.random.choice(list(draft.schema.types)))):
        return False
    row = draft.random.choice(rows)
    name = draft.name(row)
    if draft.random.random() < 0.4 and (followed := _follow(draft, row, name)):
        row, name = followed
    fields = [(at, value) for at, value in _plain_fields(draft, row) if not isinstance(value, bool)]
    fields = [(at, value) for at, value in fields if str(value).casefold() not in name.text.casefold()]
    if not fields:
        return False
    pointer, value = draft.random.choice(fields)
    if not (read := draft.finder.read_showing(row, pointer, value, by_id=True)):
        return False
    clause = wording.clause(draft.random, "value", name.text, field=wording.field_name(pointer))
    draft.add(draft.episode, [], clause, [name._replace(lookups=(*name.lookups, read))])
    draft.answer = value
    return True


def _follow(draft: Draft, row: Row, name: Name) -> tuple[Row, Name] | None:
    for reference in draft.schema.references_from(row.type):
        referents, pointer = draft.start.referents(reference, row), reference.pointers[-1]
        if len(referents) == 1 and not reference.many and not reference.by_path:
            read = draft.finder.read_showing(row, pointer, pointers.get(row.cells, pointer), by_id=True)
            if read:
                text = f"the {wording.relation(reference.cell)} of {name.text}"
                return referents[0], Name(text, (*name.rows, referents[0]), (*name.lookups, read))
    return None


def _select(draft: Draft, type: str, by_relation: bool) -> _Selection | None:
    """The rows of one collection that share a value or a referent with one drawn from it."""
    rows = draft.free_rows(type)
    if not rows or draft.schema.types[type].id_field is None:
        return None
    row = draft.random.choice(rows)
    parent = draft.parent_of(row)
    if not (condition := (_relation_of if by_relation else _value_of)(draft, row)):
        return None
    pointer, value, name = condition
    held = [(other, pointers.gather(other.cells, pointer)) for other in draft.siblings(row)]
    if any(UNKNOWN in values for _, values in held):
        return None
    selected = [other for other, values in held if any(equal(value, each) for each in values)]
    reads: list[ToolCall] = []
    for each in selected:
        if not (read := draft.finder.read_showing(each, pointer, value)):
            return None
        reads += [] if read in reads else [read]
    name = Name(name.text, (*name.rows, *selected), (*name.lookups, *reads))
    if parent:
        around = draft.name(parent)
        name = name.within(around)._replace(text=f"in {around.text} {name.text}")
    return _Selection(selected, name) if selected else None


def _value_of(draft: Draft, row: Row) -> tuple[str, Json, Name] | None:
    """A value that some of its siblings have and some lack."""
    others = [other for other in draft.siblings(row) if other.key != row.key]
    fields = [
        (pointer, value)
        for pointer, value in _plain_fields(draft, row)
        if {equal(pointers.get(other.cells, pointer), value) for other in others} == {True, False}
    ]
    if not fields:
        return None
    pointer, value = draft.random.choice(fields)
    return pointer, value, Name(f"whose {wording.field_name(pointer)} is {wording.spelled(value)}")


def _relation_of(draft: Draft, row: Row) -> tuple[str, Json, Name] | None:
    references = [each for each in draft.schema.references_from(row.type) if not each.by_path]
    links = [(each, referent) for each in references for referent in draft.start.referents(each, row)]
    parent = draft.parent_of(row)
    # All that lie under a parent may refer to it, which would be no condition.
    links = [(each, referent) for each, referent in links if not parent or referent.key != parent.key]
    if not links:
        return None
    reference, referent = draft.random.choice(links)
    name = draft.name(referent, inside=parent)
    text = f"whose {wording.relation(reference.cell)} {'include' if reference.many else 'is'} {name.text}"
    id = pointers.get(referent.cells, reference.target_pointers[-1])
    return reference.pointers[-1], id, name._replace(text=text)


def _plain_fields(draft: Draft, row: Row) -> list[tuple[str, Json]]:
    references = {reference.cell for reference in draft.schema.references_from(row.type)}
    return [
        (pointer, value)
        for pointer, value in draft.values_of(row).items()
        if is_readable(value)
        and pointers.head(pointer) not in references
        and len(pointers.steps(pointer)) < 3
    ]
