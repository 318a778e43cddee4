"""From finished drafts, one for each twin, to a task."""

from collections.abc import Iterator, Sequence

from msgspec import UNSET

from tracetwin.tasks.combined import prefixed
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Origin
from tracetwin.tasks.incidentals import incidentals_of
from tracetwin.tasks.playing import ANSWER
from tracetwin.tasks.readers import place_in, readers_of
from tracetwin.tasks.task import Task, ToolCall
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, equal

# A task's points are its calls, and two for each time that the agent must compare or reckon.
_MOST_POINTS = {"easy": 2, "medium": 5}
DIFFICULTIES = (*_MOST_POINTS, "hard")


def assemble(drafts: Sequence[Draft], kind: str, seed: int, setups: Sequence[Draft] = ()) -> Task:
    steps = [(draft, step) for draft in drafts for step in draft.steps]
    clauses = [wording.in_twin(draft.twin_name, step.clause) for draft, step in steps]
    places = dict.fromkeys(place for draft in drafts for place in _places(draft))
    answer = steps[-1][1].answer
    reference = _Reference(drafts).calls
    points = len(reference) + 2 * sum(draft.twists for draft in drafts)
    return Task(
        instruction=" ".join([*places, wording.instruction(drafts[0].random, clauses)]),
        kind=kind,
        difficulty=next((name for name, most in _MOST_POINTS.items() if points <= most), "hard"),
        wording="+".join(clause.wording for clause in clauses),
        seed=seed,
        setup=tuple(
            ToolCall(prefixed(setup.twin_name, played.tool), played.arguments)
            for setup in setups
            for played in setup.calls
        ),
        reference=tuple(reference),
        answer=UNSET if answer is None else answer,
    )


def _places(draft: Draft) -> Iterator[str]:
    """A sentence for the parts of a path that an agent could not find out."""
    for reader in (
        reader for readers in readers_of(draft.twin).values() for reader in readers if reader.constants
    ):
        lookups = (lookup.arguments for lookup in draft.lookups if lookup.tool == reader.tool.name)
        if any(
            all(str(sent[name]) == str(value) for name, value in reader.constants.items()) for sent in lookups
        ):
            yield wording.placed(reader.type, reader.constants)
    forms = (step.form for step in draft.steps if step.form)
    yield from (wording.placed(form.type, form.constants) for form in forms if form.constants)


class _Reference:
    """The lookups, then the writes. A value that only an earlier answer can give is read from that answer."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        self._drafts = {draft.twin_name: draft for draft in drafts}
        self.calls = [_in_twin(draft, lookup) for draft in drafts for lookup in draft.lookups]
        self._first_write: dict[str, int] = {}
        for draft in drafts:
            self._first_write[draft.twin_name] = len(self.calls)
            for played, origins in (write for step in draft.steps for write in step.writes):
                arguments = played.arguments
                for pointer, origin in origins.items():
                    if pointers.get(arguments, pointer) is not ABSENT and (
                        shown_at := self._shown_at(origin)
                    ):
                        arguments = pointers.put(arguments, pointer, {ANSWER: shown_at})
                self.calls.append(_in_twin(draft, ToolCall(played.tool, arguments)))

    def _shown_at(self, origin: Origin) -> str | None:
        draft, row = self._drafts[origin.twin], origin.row
        value = pointers.get(row.cells, origin.pointer)
        if sighting := draft.worked_out.get(row.key):
            place = place_in(sighting.shown, origin.pointer, value)
            return place and f"/{self.calls.index(_in_twin(draft, sighting.call))}{sighting.at}{place}"
        if not draft.is_new(row) or not incidentals_of(draft.twin).cover(row.type, origin.pointer):
            return None
        for number, played in enumerate(draft.calls, self._first_write[origin.twin]):
            if played.after.row(row.type, row.key):
                places = (at for at, shown in pointers.leaves(played.answer.body) if equal(shown, value))
                name = pointers.last_name(origin.pointer).lower()
                return next((f"/{number}{at}" for at in places if at.lower().endswith(name)), None)
        return None


def _in_twin(draft: Draft, call: ToolCall) -> ToolCall:
    return ToolCall(prefixed(draft.twin_name, call.tool), call.arguments)
