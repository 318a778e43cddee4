"""The kinds of work that take more than one plain write or question."""

from functools import partial

from tracetwin.core.state import Row
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Name, Step
from tracetwin.tasks.generation.filling import Fact, Filling
from tracetwin.tasks.generation.forms import Form, forms_of
from tracetwin.tasks.generation.inventing import is_naming, is_prose
from tracetwin.tasks.generation.questions import MAX_RECKONED, any_type, ask_about, fact_about
from tracetwin.tasks.generation.selections import Condition, select, superlative
from tracetwin.tasks.generation.telling import action_of
from tracetwin.tasks.generation.writes import (
    any_form,
    change,
    create_after_rejection,
    names_its_entity,
    try_create,
    write,
)
from tracetwin.values import pointers
from tracetwin.values.data import Json, distinct, equal, kind
from tracetwin.values.text import is_word

_MAX_SELECTED = 6
_ROWS_COMPARED = 8
_CHANGES = ("update", "delete")
# So that an agent which always declines, or always falls back, loses too.
_SHARE_THAT_GOES_THROUGH = 0.3
_NEAR_LABELS = ("{}", "{}", "{} (old)", "{} 2", "{}-2", "{}s")


def change_selection(draft: Draft, condition: Condition) -> Step | None:
    form = any_form(draft, _CHANGES)
    selection = select(draft, form.type, condition, _MAX_SELECTED) if form else None
    if (
        not form
        or not selection
        or len(rows := selection.rows) < 2
        or any(row.key in draft.used for row in rows)
    ):
        return None
    every = Name("", tuple(rows)).saying(
        f"every {wording.noun(form.type)} {selection.condition.text}", selection.condition
    )
    return change(draft, form, rows, every)


def with_superlative(draft: Draft, *, may_ask: bool = True) -> Step | None:
    form = any_form(draft, _CHANGES) if not may_ask or draft.random.random() < 0.6 else None
    if not (form or may_ask) or not (
        first := superlative(draft, form.type if form else any_type(draft), MAX_RECKONED)
    ):
        return None
    row, name = first
    if form is None:
        return ask_about(draft, row, name)
    return None if row.key in draft.used else change(draft, form, [row], name)


def with_rejection(draft: Draft) -> Step | None:
    form, is_rejected = any_form(draft, ["create"]), draft.random.random() > _SHARE_THAT_GOES_THROUGH
    return create_after_rejection(draft, form, is_rejected=is_rejected) if form else None


def with_borrowed_value(draft: Draft) -> Step | None:
    """A write of a value that must be read off another entity of the type."""
    return write(draft, any_form(draft, ["create", "update"]), _borrow_from_sibling)


def with_value_from(lender: Draft, draft: Draft) -> Step | None:
    """A write of a text that must be read off an entity of another twin."""
    row = lender.any_row(any_type(lender))
    name = lender.name(row) if row else Name("")
    texts = [at for at, value in lender.plain_fields(row) if str(value) not in name.text] if row else []
    texts = [at for at in texts if row and isinstance(pointers.get(row.cells, at), str)]
    if not row or not texts or not (fact := fact_about(lender, row, name, lender.random.choice(texts))):
        return None
    abroad = Fact(Name(f"{fact.name.text} (in {lender.twin_name})", twists=1), fact.value, fact.origin)
    if step := write(draft, any_form(draft, ["create", "update"]), partial(_borrow_text, abroad)):
        lender.mention(fact.name)
    return step


def sequel(draft: Draft) -> Step | None:
    """A write that needs something which the task has created: it refers to that, or acts on it."""
    created = [step.form.type for step in draft.steps if step.form and step.form.kind == "create"]
    actions = [
        form
        for form in forms_of(draft.twin)
        if form.kind == "update" and form.type in created and action_of(form)
    ]
    if actions and draft.random.random() < 0.6:
        form = draft.random.choice(actions)
        rows = draft.new_rows(form.type)[-1:]
        is_again = any(step.form and step.form.tool is form.tool for step in draft.steps)
        return (
            change(draft, form, rows, draft.name(rows[0])._replace(twists=1))
            if rows and not is_again
            else None
        )
    referring = [
        form
        for form in forms_of(draft.twin)
        if form.kind != "delete"
        and any(slot.link and slot.link.reference.target in created for slot in form.slots)
    ]
    asked = [step.form.tool for step in draft.steps if step.form]
    referring = [form for form in referring if all(form.tool is not tool for tool in asked)]
    step = write(draft, draft.random.choice(referring)) if referring else None
    needs_it = step and any(draft.is_new(row) for name in step.names for row in name.rows)
    return step._replace(names=[*step.names, Name("", twists=1)]) if step and needs_it else None


def with_condition(draft: Draft) -> Step | None:
    """One write or another on an entity, as a field of it decides. The agent is told both."""
    form = any_form(draft, _CHANGES)
    row = draft.any_row(form.type) if form and names_its_entity(draft, form) else None
    test = _test_of(draft, row, holds=draft.random.random() < 0.5) if row else None
    other = any_form(draft, _CHANGES, row.type) if row else None
    if not form or not row or not test or not other:
        return None
    name, fact, claim, holds = test
    first, second = (change(draft, branch, [row], Name("it")) for branch in (form, other))
    if not first or not second or first.episode.diff() == second.episode.diff():
        return None
    clause = wording.conditional(name.text, claim, first.clause, second.clause)
    taken, untaken = (first, second) if holds else (second, first)
    mentioned = [Name("", name.rows) for name in untaken.names]
    return taken._replace(clause=clause, names=[fact.name, *taken.names, *mentioned, Name("", twists=1)])


def with_rule(draft: Draft) -> Step | None:
    """A request that a rule may forbid. Declining takes the reason, which only a read can give."""
    form = any_form(draft, _CHANGES)
    row = draft.any_row(form.type) if form and names_its_entity(draft, form) else None
    test = _test_of(draft, row, holds=draft.random.random() < _SHARE_THAT_GOES_THROUGH) if row else None
    if not form or not row or not test or isinstance(test[1].value, bool):
        return None
    name, fact, claim, holds = test
    if not (step := change(draft, form, [row], name)):
        return None
    field = wording.field_name(fact.origin.pointer)
    clause = wording.ruled(wording.noun(row.type), form.kind, field, claim, step.clause)
    names = [fact.name, Name("", twists=1)]
    if holds:
        return step._replace(clause=clause, names=[*names, *step.names])
    return Step(draft.episode, [], clause, names, answer=wording.declined(fact.value))


def add_lookalike(setup: Draft) -> list[Row]:
    """Create an entity with the label of another, or nearly so, and give both."""
    form = any_form(setup, ["create"])
    row = setup.any_row(form.type) if form else None
    labels = dict(setup.labels(row)[:1]) if row else {}
    slot = next((slot for slot in form.slots if slot.cell in labels), None) if form else None
    if not form or not row or not slot:
        return []

    def copy_label(filling: Filling) -> bool:
        for placing in (other for other in form.slots if other.link and not other.in_body):
            filling.values[placing.pointer] = filling.held(placing, row)
        filling.values[slot.pointer] = setup.random.choice(_NEAR_LABELS).format(*labels.values())
        return True

    known = {new.key for new in setup.new_rows(form.type)}
    if not (trial := try_create(setup, form, copy_label)):
        return []
    setup.take(Step(trial.episode, trial.writes, wording.Clause("", ""), []))
    return [row, *(new for new in setup.new_rows(form.type) if new.key not in known)]


def on_lookalike(draft: Draft, rows: list[Row]) -> Step | None:
    chosen = draft.random.choice(rows)
    row = draft.start.state.row(chosen.type, chosen.key) or chosen
    name, form = draft.name(row), any_form(draft, _CHANGES, row.type)
    if not form or not name.lookups or not any(f'"{text}"' in name.text for _, text in draft.labels(row)[:1]):
        return None
    return change(draft, form, [row], name._replace(twists=1))


def _test_of(draft: Draft, row: Row, *, holds: bool) -> tuple[Name, Fact, str, bool] | None:
    """A row's name, a field that the name does not give away, and a claim about it that is true or false."""
    name = draft.name(row)
    fields = [(at, value) for at, value in draft.plain_fields(row) if not is_naming(at) and not is_prose(at)]
    fields = [(at, value) for at, value in fields if is_word(value) or not isinstance(value, str)]
    fields = [(at, value) for at, value in fields if wording.whose(at, value) not in name.text]
    if not fields:
        return None
    pointer, value = draft.random.choice(fields)
    others = _other_values(draft, row, pointer, value)
    if not others or not (fact := fact_about(draft, row, name, pointer)):
        return None
    other = draft.random.choice(others)
    if kind(value) == "number":
        comparison = "more than" if (value > other) == holds else "less than"
        return name, fact, f"{wording.being(pointer)} {comparison} {wording.spelled(other)}", holds
    return name, fact, f"{wording.being(pointer)} {wording.spelled(value if holds else other)}", holds


def _other_values(draft: Draft, row: Row, pointer: str, value: Json) -> list[Json]:
    rows = (draft.any_row(row.type) for _ in range(_ROWS_COMPARED))
    held = (dict(draft.plain_fields(other)).get(pointer) for other in rows if other)
    return distinct(other for other in held if kind(other) == kind(value) and not equal(other, value))


def _borrow_from_sibling(filling: Filling) -> bool:
    draft = filling.draft
    row = draft.any_row(filling.form.type)
    if row is None or (filling.row and filling.row.key == row.key):
        return False
    name, fields = draft.name(row), dict(draft.plain_fields(row))
    slots = [
        slot
        for slot in filling.to_say()
        if slot.cell in fields and not slot.link and not is_naming(slot.name)
        if kind(slot.sample) == kind(fields[slot.cell])
        and wording.spelled(fields[slot.cell]) not in name.text
    ]
    slot = draft.random.choice(slots) if slots else None
    if not slot or not (fact := fact_about(draft, row, name, slot.cell or "")):
        return False
    filling.borrow(slot, fact._replace(name=fact.name._replace(twists=fact.name.twists + 1)))
    return True


def _borrow_text(fact: Fact, filling: Filling) -> bool:
    slots = [slot for slot in filling.to_say() if _takes_any_text(filling.form, slot.pointer)]
    if slots:
        filling.borrow(filling.draft.random.choice(slots), fact)
    return bool(slots)


def _takes_any_text(form: Form, pointer: str) -> bool:
    slot = next(slot for slot in form.slots if slot.pointer == pointer)
    is_text = isinstance(slot.sample, str) and " " in slot.sample and not slot.link
    return is_text and slot.in_body and (is_prose(slot.name) or is_naming(slot.name))
