"""Saying what a write is to do."""

from collections.abc import Sequence

from tracetwin.core.state import Row
from tracetwin.routes.selectors import operation_name
from tracetwin.tasks.changes import context_of, differences, flatten, own_cells
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Name, is_readable
from tracetwin.tasks.generation.filling import Filling
from tracetwin.tasks.generation.forms import Form, Slot
from tracetwin.tasks.generation.wording import Clause, Setting
from tracetwin.tasks.incidentals import incidentals_of
from tracetwin.tasks.playing import Played
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, equal
from tracetwin.values.text import singular, stems, words

# What a route's last word may say without naming an action of the application's own.
_PLAIN_WORDS = stems("create new add update edit patch put post delete remove bulk api json mutation by id")
_MAX_SETTINGS = 12
_MAX_EFFECTS_TOLD = 2


def action_of(form: Form) -> str:
    """What a tool does, if its route says so in a word of its own, as `/orders/{id}/cancel` does."""
    route = form.tool.route
    last_part = route.template.rstrip("/").rpartition("/")[2]
    named = operation_name(route.selector) if route.selector else last_part
    fields = {
        word
        for slot in form.members
        for word in stems(slot.cell or (slot.link and slot.link.reference.cell) or "")
    }
    own = [word for word in words(named) if singular(word) not in _PLAIN_WORDS | stems(form.type)]
    is_plural = bool(own) and singular(own[-1]) != own[-1]
    is_collection = not route.selector and (is_plural or route.template.count("/") < 2)
    is_field = stems(" ".join(own)) <= fields and wording.VERBS.isdisjoint(own)
    return "" if "{" in named or is_collection or is_field else " ".join(own)


def settings_of(
    filling: Filling, slots: Sequence[Slot], parent: Row | None
) -> tuple[list[Setting], list[Name]]:
    told = [filling.setting(slot, parent) for slot in slots]
    return list(dict.fromkeys(setting for setting, _ in told)), [name for _, names in told for name in names]


def tell_create(filling: Filling) -> tuple[Clause, list[Name]] | None:
    draft, form = filling.draft, filling.form
    reference = draft.parent_reference(form.type)
    slots = filling.to_say()
    placing = [slot for slot in slots if slot.link and (slot.link.reference == reference or not slot.in_body)]
    parents = {row.key: row for slot in placing for row in filling.referents[slot.pointer]}
    parent = list(parents.values())[-1] if parents else None
    slots = [slot for slot in slots if slot not in placing or filling.referents[slot.pointer] != [parent]]
    settings, names = settings_of(filling, slots, parent)
    it = Name(f"a new {wording.noun(form.type)}").within(draft.name(parent) if parent else None)
    if len(settings) > _MAX_SETTINGS:
        return None
    return wording.clause(draft.random, "create", it.text, settings), [it, *names]


def tell_change(filling: Filling, it: Name, row: Row, played: Played) -> tuple[Clause, list[Name]] | None:
    """Say the action if there is one, and else what the entity is to hold, gain or lose."""
    draft, form, slots = filling.draft, filling.form, filling.to_say()
    settings, names = settings_of(filling, slots, draft.parent_of(row))
    deletes, field = form.tool.route.method == "DELETE", ""
    kind = _array_edit(filling, slots, row, played)
    if kind:
        field = settings[0].field
        settings = [settings[0]._replace(value=(settings[0].value or "").strip("[]"))]
    elif (field := action_of(form)) and form.kind != "delete":
        kind = "undo" if deletes else "action"
    elif form.kind == "delete" or (deletes and form.tool.route.template.rstrip("/").endswith("}")):
        kind = "delete"
    else:
        kind, settings = "update", settings or _effects(filling, row, played)
    if (kind == "update" and not settings) or len(settings) > _MAX_SETTINGS:
        return None
    return wording.clause(draft.random, kind, it.text, settings, field), [it, *names]


def changed_cells(filling: Filling, row: Row, played: Played) -> JsonObject:
    """The graded cells to which a call gave a new value."""
    draft, incidentals = filling.draft, incidentals_of(filling.draft.twin)
    new = played.after.row(row.type, row.key) or row
    was, now = own_cells(draft.context, row), own_cells(context_of(draft.schema, played.after), new)
    fields, removed = differences(flatten(was), flatten(now))
    fields |= dict.fromkeys(removed)
    return {at: value for at, value in fields.items() if not incidentals.cover(row.type, at, created=False)}


def _array_edit(filling: Filling, slots: Sequence[Slot], row: Row, played: Played) -> str:
    """Whether the call's one value was added to an array, or taken out of it, and did not replace it."""
    new = played.after.row(row.type, row.key)
    if len(slots) != 1 or new is None:
        return ""
    slot, draft = slots[0], filling.draft
    sent: list[Json]
    if slot.link and slot.link.reference.many:
        contexts = ((draft.context, row), (context_of(draft.schema, played.after), new))
        was, now = (
            [found.key for found in context.referents(slot.link.reference, held)]
            for context, held in contexts
        )
        sent = [referent.key for referent in filling.referents[slot.pointer]]
    elif slot.cell and isinstance(now := pointers.get(new.cells, slot.cell), list):
        was, value = pointers.gather(row.cells, f"{slot.cell}/*"), filling.values[slot.pointer]
        sent = value if isinstance(value, list) else [value]
    else:
        return ""
    if len(now) > len(sent) and all(element in now for element in (*was, *sent)):
        return "append"
    if sent and all(element in was and element not in now for element in sent):
        return "detach"
    return "append" if not was and not isinstance(slot.sample, list) and equal(now, sent) else ""


def _effects(filling: Filling, row: Row, played: Played) -> list[Setting]:
    changed = changed_cells(filling, row, played)
    if len(changed) > _MAX_EFFECTS_TOLD or not all(map(is_readable, changed.values())):
        return []
    return [
        Setting(wording.field_name(pointer), wording.spelled(value)) for pointer, value in changed.items()
    ]
