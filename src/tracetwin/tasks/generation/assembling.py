"""From a finished draft to a task."""

from collections.abc import Sequence

from msgspec import UNSET

from tracetwin.tasks.changes import incidentals_of, written_rows
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft
from tracetwin.tasks.playing import ANSWER, Played
from tracetwin.tasks.task import Task, ToolCall, identified
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, equal


def assemble(draft: Draft, kind: str, seed: int, setup: Sequence[Played] = ()) -> Task:
    task = Task(
        instruction=wording.instruction(draft.random, draft.clauses, asks=draft.answer is not None),
        kind=kind,
        wording="+".join(clause.wording for clause in draft.clauses),
        seed=seed,
        setup=tuple(ToolCall(played.tool, played.arguments) for played in setup),
        reference=(*draft.lookups, *_linked(draft)),
        answer=UNSET if draft.answer is None else draft.answer,
    )
    return identified(task)


def _linked(draft: Draft) -> list[ToolCall]:
    """The writes. Where one needs an id that an earlier one generated, it reads that one's answer."""
    calls = []
    made: list[tuple[int, Json, str]] = []  # a new row's key, its id, and where an answer shows that
    for number, played in enumerate(draft.calls, len(draft.lookups)):
        arguments = played.arguments
        for key, id, shown_at in made:
            for pointer in _naming(draft, played, key, id):
                arguments = pointers.put(arguments, pointer, {ANSWER: shown_at})
        calls.append(ToolCall(played.tool, arguments))
        for row in (new for old, new in written_rows(played) if new and not old):
            for at in dict.fromkeys(
                each.target_pointers[-1] for each in draft.schema.references_to(row.type)
            ):
                id = pointers.get(row.cells, at)
                shown = (p for p, v in pointers.leaves(played.answer.body) if p.endswith(at) and equal(v, id))
                if incidentals_of(draft.twin).cover(row.type, at) and (place := next(shown, None)):
                    made.append((row.key, id, f"/{number}{place}"))
    return calls


def _naming(draft: Draft, played: Played, key: int, id: Json) -> list[str]:
    """Where a call names a new row. A number may equal its id by chance, so only references count."""
    scene = draft.scene
    cells = {
        reference.cell: reference.by_path
        for _, row in written_rows(played)
        if row
        for reference in draft.schema.references_from(row.type)
        if any(each.key == key for each in scene.referents(reference, row))
    }
    return [
        pointer
        for pointer, value in pointers.leaves(played.arguments)
        if id is not ABSENT and equal(value, id)
        if (
            not cells.keys().isdisjoint(pointers.steps(pointer))
            if pointer.startswith("/body")
            else any(cells.values())
        )
    ]
