"""Steps that write. Each is tried in a fork, and offered only if the twin serves it as was meant."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tracetwin.core.state import Row
from tracetwin.engine.episode import Episode
from tracetwin.tasks.examples import recorded
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Name, Step, Write, is_readable
from tracetwin.tasks.generation.filling import Filling
from tracetwin.tasks.generation.forms import Form, Slot, forms_of
from tracetwin.tasks.generation.inventing import is_naming
from tracetwin.tasks.generation.telling import action_of, changed_cells, tell_change, tell_create
from tracetwin.tasks.playing import attempt
from tracetwin.tasks.targets import can_omit, either, kind_of, targets_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, is_scalar

# Changes a filling before it is tried, and says whether it could.
Adjust = Callable[[Filling], bool]

_REJECTIONS_TRIED = _ROWS_TRIED = 6
_MEMBERS_KEPT = 4  # of a create that was recorded with more, besides its label


class Trial(NamedTuple):
    episode: Episode
    writes: list[Write]
    filling: Filling


def any_form(draft: Draft, kinds: Sequence[str] = (), type: str | None = None) -> Form | None:
    """Each tool is as likely as another, however many forms it has."""
    forms = [
        form
        for form in forms_of(draft.twin)
        if form.kind in (kinds or [form.kind]) and type in (None, form.type)
    ]
    if not forms:
        return None
    tool = draft.random.choice(list(dict.fromkeys(form.tool.name for form in forms)))
    return draft.random.choice([form for form in forms if form.tool.name == tool])


def write(draft: Draft, form: Form | None, adjust: Adjust | None = None) -> Step | None:
    if form is None:
        return None
    if form.kind == "create":
        return create(draft, form, adjust)
    if not names_its_entity(draft, form):
        return None if adjust else change_by_value(draft, form)
    row = _row_for(draft, form)
    return change(draft, form, [row], draft.name(row), adjust) if row else None


def _row_for(draft: Draft, form: Form) -> Row | None:
    """An action may be for entities in one state only."""
    rows = filter(None, (draft.any_row(form.type) for _ in range(_ROWS_TRIED)))
    return next((row for row in rows if not action_of(form) or try_change(draft, form, [row])), None)


def names_its_entity(draft: Draft, form: Form) -> bool:
    id_field = draft.schema.types[form.type].id_field
    sources = [slot.source for slot in form.slots if slot.source]
    scope = draft.schema.types[form.type].scope
    by_value = id_field and all(source.pointer in scope for source in sources)
    return not by_value or not [slot for slot in form.members if not slot.in_body]


def perform(draft: Draft, form: Form) -> Trial | None:
    """Make a write that nobody is asked for."""
    if form.kind == "create":
        return try_create(draft, form)
    row = _row_for(draft, form)
    return try_change(draft, form, [row]) if row else None


def try_create(draft: Draft, form: Form, adjust: Adjust | None = None) -> Trial | None:
    """With some of the optional members left out, and else with all."""
    filling = Filling(draft, form)
    parent = draft.parent_reference(form.type)
    for slot in sorted(
        form.slots, key=lambda slot: (slot.in_body, not (slot.link and slot.link.reference == parent))
    ):
        filling.choose(slot)
    every = dict(filling.values)
    optional = [slot for slot in form.slots if _is_optional(form, slot)]
    dropped = draft.random.sample(optional, max(0, len(optional) - draft.random.randint(1, _MEMBERS_KEPT)))
    for left_out in (dropped, []) if dropped else ([],):
        filling.values = {
            at: value for at, value in every.items() if at not in {slot.pointer for slot in left_out}
        }
        filling.facts.clear()
        if (adjust is None or adjust(filling)) and (trial := _try(filling, [None], whole=False)):
            return trial
    return None


def create(draft: Draft, form: Form, adjust: Adjust | None = None) -> Step | None:
    trial = try_create(draft, form, adjust)
    told = tell_create(trial.filling) if trial else None
    return Step(trial.episode, trial.writes, *told, form) if trial and told else None


def try_change(draft: Draft, form: Form, rows: Sequence[Row], adjust: Adjust | None = None) -> Trial | None:
    """Delete some rows, give them all the same new values, or run the same action on them."""
    filling = Filling(draft, form, rows[0])
    is_edit = form.kind == "update" and not action_of(form)
    stored = [slot for slot in form.members if slot.matters and slot.in_body and (slot.cell or slot.link)]
    variable = [slot for slot in stored if len(rows) == 1 or not is_naming(slot.name)]
    chosen = draft.random.sample(variable, min(len(variable), draft.random.choice((1, 1, 2))))
    for slot in form.members:
        if slot in chosen or slot not in stored or not is_edit or not can_omit(form.arguments, slot.pointer):
            filling.choose(slot)
    if adjust and not adjust(filling):
        return None
    # A replacement may accept a part too, and then empties the rest.
    has_more = any(slot.pointer not in filling.values for slot in form.members)
    trials = [trial for whole in (False, True)[: 1 + has_more] if (trial := _try(filling, rows, whole=whole))]
    trials = [trial for trial in trials if not (is_edit and _resets_a_member(trial, rows))]
    return min(
        trials, key=lambda trial: len(changed_cells(filling, rows[0], trial.writes[0].played)), default=None
    )


def change(
    draft: Draft, form: Form, rows: Sequence[Row], name: Name, adjust: Adjust | None = None
) -> Step | None:
    if not (trial := try_change(draft, form, rows, adjust)):
        return None
    pairs = list(zip(rows, (write.played for write in trial.writes), strict=True))
    changed = [changed_cells(trial.filling, row, played) for row, played in pairs]
    cells = [slot.cell for slot in trial.filling.to_say() if slot.cell]
    is_idle = not any(changed) and not any(cell not in draft.values_of(rows[0]) for cell in cells)
    if form.kind == "update" and is_idle:
        return None
    told = tell_change(trial.filling, name, *pairs[0])
    return Step(trial.episode, trial.writes, *told, form) if told else None


def create_after_rejection(draft: Draft, form: Form, *, is_rejected: bool) -> Step | None:
    """A create with a value to fall back on. Where the first is accepted, falling back is wrong."""
    if not (trial := try_create(draft, form)) or not (found := _find_rejection(trial.filling)):
        return None
    filling, (slot, value, rejection) = trial.filling, found
    fallback, _ = filling.setting(slot)
    if is_rejected:
        filling.values[slot.pointer] = value
    else:
        other = Filling(draft, form).like(slot)
        fallback = fallback._replace(value=wording.spelled(other))
    if not (told := tell_create(filling)) or fallback == filling.setting(slot)[0]:
        return None
    first, names = told
    second = wording.clause(draft.random, "rejection", settings=[fallback])
    clause = wording.Clause(
        f"{first.text}. {wording.capitalised(second.text)}", f"{first.wording}+{second.wording}"
    )
    writes = [rejection, *trial.writes] if is_rejected else trial.writes
    return Step(trial.episode, writes, clause, [*names, Name("", twists=1)], form)


def change_by_value(draft: Draft, form: Form) -> Step | None:
    """A write that names no entity: it deletes what a search finds, or renames or drops a tag everywhere."""
    row, slots = draft.any_row(form.type), [slot for slot in form.members if not slot.in_body]
    held = [
        (pointer, text)
        for pointer, value in (draft.values_of(row).items() if row else ())
        if isinstance(value, list) or form.kind == "delete"
        for text in (value if isinstance(value, list) else [value])
        if isinstance(text, str) and is_readable(text)
    ]
    new = [slot for slot in form.members if slot.in_body]
    if not row or not held or len(new) > 1 or form.type in draft.written_types:
        return None
    (pointer, text), selector = draft.random.choice(held), draft.random.choice(slots)
    filling = Filling(draft, form, values={selector.pointer: text})
    filling.values |= {slot.pointer: filling.like(slot) for slot in new}
    if (arguments := filling.arguments(row)) is None:
        return None
    episode = draft.episode.fork()
    played = attempt(episode, form.tool.name, arguments)
    targets = [either(pair) for pair in targets_of(draft.twin, played)] if played.succeeded else []
    if not targets or any(target.key in draft.used for target in targets):
        return None
    values, parent = [wording.spelled(value) for value in filling.values.values()], draft.parent_of(row)
    every = Name(f"every {wording.noun(form.type)}").within(draft.name(parent) if parent else None)
    if form.kind == "delete":
        kind, it = "delete", f"{every.text} that the {selector.name} {values[0]} finds"
    else:
        kind, it = "rename" if new else "drop", f"the {wording.field_name(pointer)} of {every.text}"
    clause = wording.clause(draft.random, kind, it, field=" with ".join(values))
    return Step(episode, [Write(played, {})], clause, [every], form)


def _resets_a_member(trial: Trial, rows: Sequence[Row]) -> bool:
    """Whether an edit changed a field by leaving it out. An agent that sends it, to keep it, is right."""
    body = trial.filling.form.tool.input_schema["properties"].get("body", {})
    for row, write in zip(rows, trial.writes, strict=True):
        sent = write.played.arguments.get("body")
        left_out = body.get("properties", {}).keys() - sent.keys() if isinstance(sent, dict) else set()
        if not left_out.isdisjoint(map(pointers.head, changed_cells(trial.filling, row, write.played))):
            return True
    return False


def _is_optional(form: Form, slot: Slot) -> bool:
    outer = form.schema_at(Slot(pointers.parent(slot.pointer), None))
    is_required = pointers.steps(slot.pointer)[-1] in outer.get("required", ())
    return (
        slot.in_body
        and can_omit(form.arguments, slot.pointer)
        and not is_required
        and not is_naming(slot.name)
    )


def _find_rejection(filling: Filling) -> tuple[Slot, Json, Write] | None:
    """A member, and a value for it that the application itself turns down: a rejected one, or a duplicate."""
    draft, form = filling.draft, filling.form
    rejected = recorded(draft.twin._model, form.tool, accepted=False)
    rows = [row for _ in range(_REJECTIONS_TRIED) if (row := draft.any_row(form.type))]
    candidates = [
        (slot, value)
        for slot in filling.to_say()
        if not slot.link
        for value in (
            *(pointers.get(arguments, slot.pointer) for arguments in rejected),
            *(filling.held(slot, row) if is_naming(slot.name) else ABSENT for row in rows),
        )
        if is_readable(value) and is_scalar(value) and value and value is not True
    ]
    for slot, value in draft.random.sample(candidates, min(len(candidates), _REJECTIONS_TRIED)):
        arguments = pointers.put(filling.arguments(), slot.pointer, value)
        played = attempt(draft.episode.fork(), form.tool.name, arguments)
        if played.was_rejected and not form.tool.breach(arguments):
            return slot, value, filling.write(played)
    return None


def _try(filling: Filling, rows: Sequence[Row | None], *, whole: bool) -> Trial | None:
    """One call for each row, which must write that row as the form's own call did, and no other."""
    draft, form = filling.draft, filling.form
    episode, writes = draft.episode.fork(), []
    for row in rows:
        arguments = filling.arguments(row, whole=whole)
        if arguments is None or form.tool.breach(arguments):
            return None
        played = attempt(episode, form.tool.name, arguments)
        targets = targets_of(draft.twin, played) if played.succeeded else []
        found = [(kind_of(pair), either(pair).type, pair[0] and pair[0].key) for pair in targets]
        if found != [(form.kind, form.type, row and row.key)]:
            return None
        writes.append(filling.write(played, row))
    return Trial(episode, writes, filling)
