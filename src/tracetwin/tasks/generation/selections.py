"""Naming whichever entities meet a condition, or the one that comes first."""

from collections.abc import Callable
from typing import NamedTuple

from tracetwin.core.state import Row
from tracetwin.tasks.finding import Found
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Name
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, as_text, kind
from tracetwin.values.text import stems

# Nobody adds up years.
_NO_AMOUNTS = stems("year port code version revision index position order status type zip number")
_MAX_NARROWINGS = 2


class Selection(NamedTuple):
    rows: list[Row]
    condition: Name  # such as `in the repo "docs" whose author is "keeper"`


Condition = Callable[[Draft, Row, list[Row]], Selection | None]


def select(draft: Draft, type: str, condition: Condition | None, most: int) -> Selection | None:
    """At most so many rows of one collection. A second condition narrows the first, if need be."""
    row = draft.any_row(type)
    if row is None or draft.schema.types[type].id_field is None or type in draft.written_types:
        return None
    parent = draft.parent_of(row)
    around = draft.name(parent) if parent else Name("")
    rows, names = draft.siblings(row), []
    if not parent and len(rows) < len(draft.start.state.tables[type]):
        return None  # its collection has no name
    for _ in range(_MAX_NARROWINGS):
        if condition is None and len(rows) <= most:
            break
        if not (narrowed := (condition or by_value)(draft, row, rows)):
            return None
        rows, condition = narrowed.rows, None
        names.append(narrowed.condition)
    text = " and ".join(name.text for name in names)
    if (
        " the " in text and parent
    ):  # or the place would seem to be that of the entity which the condition names
        text = f"(in {around.text}) {text}"
    elif parent:
        text = f"in {around.text} {text}".strip()
    return Selection(rows, around.saying(text, *names)) if len(rows) <= most else None


def by_value(draft: Draft, row: Row, rows: list[Row]) -> Selection | None:
    """Those that share a value with the row, if some do not."""
    fields = draft.plain_fields(row)
    draft.random.shuffle(fields)
    keys = {other.key for other in rows}
    for pointer, value in fields:
        sharing = [other for other in draft.siblings(row, pointer, value) if other.key in keys]
        if 1 < len(sharing) < len(rows) and not draft.start.state.tables[row.type].has_unknown((pointer,)):
            found = draft.finder.in_list(sharing, pointer, value)
            return _selection(sharing, wording.whose(pointer, value), found)
    return None


def by_relation(draft: Draft, row: Row, rows: list[Row]) -> Selection | None:
    """Those that refer to the same entity as the row."""
    references = [
        ref for ref in draft.schema.references_from(row.type) if ref != draft.parent_reference(row.type)
    ]
    links = [
        (ref, referent)
        for ref in references
        if not ref.by_path
        for referent in draft.start.referents(ref, row)
    ]
    parent = draft.parent_of(row)
    # All that lie under a parent may refer to it, which would be no condition.
    links = [(ref, referent) for ref, referent in links if not parent or referent.key != parent.key]
    if not links:
        return None
    reference, referent = draft.random.choice(links)
    if referent.key in draft.written or draft.start.state.tables[row.type].has_unknown(reference.pointers):
        return None
    keys = {other.key for other in rows}
    referring = [other for other in draft.start.referrers(reference, referent) if other.key in keys]
    id = pointers.get(referent.cells, reference.target_pointers[-1])
    found = (
        draft.finder.in_list(referring, reference.pointers[-1].replace("/*", ""), id) if referring else None
    )
    name = draft.name(referent, inside=parent)
    text = f"whose {wording.relation(reference.cell)} {'include' if reference.many else 'is'} {name.text}"
    selection = _selection(referring, text, found)
    return selection and selection._replace(condition=selection.condition.saying(text, name))


def by_threshold(draft: Draft, row: Row, rows: list[Row]) -> Selection | None:
    """Those with at least, or at most, as much of something as the row."""
    if not (amounts := amounts_of(draft, row, rows)):
        return None
    pointer, values = amounts
    bound, is_lower = values[row.key], draft.random.random() < 0.5
    within = [
        other for other in rows if (values[other.key] >= bound if is_lower else values[other.key] <= bound)
    ]
    words = ("on or after", "on or before") if isinstance(bound, str) else ("at least", "at most")
    text = f"whose {wording.being(pointer)} {words[not is_lower]} {wording.spelled(bound)}"
    return _selection(within, text, draft.finder.in_list(rows, pointer)) if len(within) < len(rows) else None


def superlative(draft: Draft, type: str, most: int) -> tuple[Row, Name] | None:
    """The one row with the highest or lowest of something, in its collection or in a part of it."""
    selection = select(draft, type, draft.random.choice((None, None, by_value, by_relation)), most)
    if not selection or len(rows := selection.rows) < 2 or not (amounts := amounts_of(draft, rows[0], rows)):
        return None
    pointer, values = amounts
    is_highest = draft.random.random() < 0.5
    first, second, *_ = sorted(rows, key=lambda row: values[row.key], reverse=is_highest)
    if values[first.key] == values[second.key] or not (found := seen_with(draft, selection, pointer)):
        return None
    words = ("earliest", "latest") if isinstance(values[first.key], str) else ("lowest", "highest")
    text = f"the {wording.noun(type)} with the {words[is_highest]} {wording.field_name(pointer)}"
    if selection.condition.text:
        text += f" (among those {selection.condition.text})"
    name = Name("", (first,), found.calls, ((first.key, found.sightings[first.key]),), twists=1)
    return first, name.saying(text, selection.condition._replace(worked_out=()))


def amounts_of(
    draft: Draft, row: Row, rows: list[Row], *, dates: bool = True
) -> tuple[str, dict[int, Json]] | None:
    """A field in which all the rows hold a number, or all a date, and each row's value."""
    fields = [
        (pointer, value)
        for pointer, value in draft.plain_fields(row)
        if (kind(value) == "number" and not stems(pointer) & _NO_AMOUNTS) or (dates and read_clock(value))
    ]
    draft.random.shuffle(fields)
    for pointer, value in fields:
        values = {other.key: pointers.get(other.cells, pointer) for other in rows}
        is_alike = all(kind(held) == kind(value) and held not in ("", UNKNOWN) for held in values.values())
        if is_alike and len(set(map(as_text, values.values()))) > 1:
            return pointer, values
    return None


def seen_with(draft: Draft, selection: Selection, pointer: str) -> Found | None:
    """Reads that show a field of all the selected rows: those that found them, if they do."""
    sightings = dict(selection.condition.worked_out)
    if all(row.key in sightings for row in selection.rows):
        held = ((row, pointers.get(sightings[row.key].shown, pointer)) for row in selection.rows)
        if all(value == pointers.get(row.cells, pointer) for row, value in held):
            return Found((), sightings)
    return draft.finder.in_list(selection.rows, pointer)


def _selection(rows: list[Row], text: str, found: Found | None) -> Selection | None:
    if found is None:
        return None
    sightings = tuple((row.key, found.sightings[row.key]) for row in rows)
    return Selection(rows, Name(text, (), found.calls, sightings, twists=1))
