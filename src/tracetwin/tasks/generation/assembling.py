"""From a finished draft to a task."""

from collections.abc import Iterator, Sequence

from msgspec import UNSET

from tracetwin.tasks.changes import incidentals_of, written_rows
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft
from tracetwin.tasks.playing import ANSWER, Played
from tracetwin.tasks.task import Task, ToolCall, identified
from tracetwin.values import pointers
from tracetwin.values.data import Json, equal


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
        made += [(key, id, f"/{number}{place}") for key, id, place in _generated_ids(draft, played)]
    return calls


def _generated_ids(draft: Draft, played: Played) -> Iterator[tuple[int, Json, str]]:
    for row in (new for old, new in written_rows(played) if new and not old):
        id_pointers = [reference.target_pointers[-1] for reference in draft.schema.references_to(row.type)]
        for pointer in dict.fromkeys(id_pointers):
            id = pointers.get(row.cells, pointer)
            shown = [at for at, value in pointers.leaves(played.answer.body) if equal(value, id)]
            place = next((at for at in shown if at.endswith(pointer)), None)
            if place and incidentals_of(draft.twin).cover(row.type, pointer):
                yield row.key, id, place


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

    def refers(pointer: str) -> bool:
        in_body = pointers.within(pointer, "/body")
        return not cells.keys().isdisjoint(pointers.steps(pointer)) if in_body else any(cells.values())

    return [at for at, value in pointers.leaves(played.arguments) if equal(value, id) and refers(at)]
