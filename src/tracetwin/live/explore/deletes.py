"""What a delete leaves: calls to the deleted entity, what referred to it, and what a filter spared."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from tracetwin.live.explore.drafts import setting, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.guide import Guide
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.trials import Question, Trials, unchanged
from tracetwin.live.explore.variations import MISSING, ORDINARY
from tracetwin.values import pointers


def delete_questions(trials: Trials, endpoint: Endpoint) -> Iterator[Question]:
    session, example = trials.session, endpoint.plainest
    if endpoint.effect != "delete" or not example.subject:
        return
    # With a reset, a repair asks the rest of seeded entities.
    makes_its_own = session.teaches or not session.limits.reset
    if makes_its_own and creates_to_filter(session.guide, example):
        for number in (1, 2):
            yield Question(ORDINARY, endpoint, f"of new ones, {number}", partial(_by_filter, trials, example))
        return
    yield Question(
        MISSING, endpoint, "and then calls to what it deleted", partial(_then_call, trials, example)
    )
    for write, slot in _referring_writes(trials, example) if makes_its_own else ():
        ask = partial(_of_referenced, trials, example, write, slot)
        yield Question(MISSING - 0.5, endpoint, f"of what {write.endpoint.line} {slot} refers to", ask)


def creates_to_filter(guide: Guide, delete: Example) -> list[Example]:
    """For a delete by filter, the creates at its path that send the members which it filters by."""
    return [
        example
        for endpoint in guide.usable("create")
        if delete.endpoint.deletes_by_filter and endpoint.route.template == delete.endpoint.route.template
        for example in endpoint.examples
        if example.subject and delete.draft["query"].keys() <= set(map(pointers.last_name, example.slots))
    ]


def _then_call(trials: Trials, delete: Example) -> None:
    deleted = trials.attempt(delete)
    gone = [entity for entity in deleted.named if entity.key.kind == delete.endpoint.kind]
    for endpoint in trials.session.guide.usable("delete", "change") if gone and deleted.accepted else ():
        if (example := endpoint.plainest).subject_kind == delete.endpoint.kind:
            with suppress(DeclinedError):
                trials.read_back.after(trials.writer.send(example, trials.binder.about(example, gone[0])))


def _referring_writes(trials: Trials, delete: Example) -> list[tuple[Example, str]]:
    """One write for each way in which an entity comes to refer to one of the delete's kind."""
    guide, kind = trials.session.guide, delete.subject_kind
    found: dict[tuple[str, str], tuple[Example, str]] = {}
    for endpoint in (*guide.usable("create"), *guide.usable("change")):
        for example in endpoint.examples:
            for slot, named in example.named.items():
                is_aimed_at = starred(slot) in endpoint.targets
                is_above = slot.startswith("/path/") and slot != example.subject
                if named.key.kind == kind and not is_aimed_at and not is_above:
                    found.setdefault((endpoint.kind, starred(slot)), (example, slot))
    return list(found.values()) if kind and guide.removes(delete.endpoint, kind) else []


def _of_referenced(trials: Trials, delete: Example, write: Example, slot: str) -> None:
    """It makes both the entity and one that refers to it, so that nothing of the seed is lost."""
    assert delete.subject
    entity = trials.writer.make(delete, delete.subject, {})
    if not (entity and trials.attempt_on(write, slot, entity).accepted):
        return
    if trials.session.teaches and (rename := _rename_of(trials, entity)) and rename.subject:
        with suppress(DeclinedError):
            trials.attempt_on(rename, rename.subject, entity)
    trials.attempt_on(delete, delete.subject, entity)


def _rename_of(trials: Trials, entity: Entity) -> Example | None:
    edits = (endpoint for endpoint in trials.session.guide.usable("change") if endpoint.is_edit)
    examples = (example for endpoint in edits for example in endpoint.plainest_first)
    return next(
        (edit for edit in examples if edit.subject_kind == entity.key.kind and edit.naming_slots), None
    )


def _by_filter(trials: Trials, delete: Example) -> None:
    """Below a parent of its own, among entities of which some hold what the filter asks for."""
    assert delete.subject
    filters, creates = delete.draft["query"], creates_to_filter(trials.session.guide, delete)
    if not (parent := trials.writer.make(delete, delete.subject, {})):
        return
    matching = {
        slot: filters[name] for slot in creates[0].slots if (name := pointers.last_name(slot)) in filters
    }
    for number in range(4):
        create = creates[number // 2 % len(creates)] if number % 2 else creates[0]
        assert create.subject
        trials.attempt_on(create, create.subject, parent, unchanged if number % 2 else setting(matching))
    trials.attempt_on(delete, delete.subject, parent)
