"""Checking that a task is fair, and that its grade means something."""

import random
from collections.abc import Iterator

from msgspec.structs import replace

from tracetwin.api import Twin
from tracetwin.core.context import EvalContext
from tracetwin.core.state import Row, State
from tracetwin.engine.episode import Episode
from tracetwin.tasks.assertions import is_assertion
from tracetwin.tasks.changes import context_of, flatten, intended_changes, own_cells, place_of
from tracetwin.tasks.combined import episodes_of, prefixed, twins_of
from tracetwin.tasks.generation.draft import Draft
from tracetwin.tasks.generation.writes import any_form, perform
from tracetwin.tasks.grading import grade, loosened, rejected_values
from tracetwin.tasks.incidentals import incidentals_of
from tracetwin.tasks.mentions import Mentions
from tracetwin.tasks.ordinary import unanswered_read
from tracetwin.tasks.playing import ANSWER, Played, evidence_id, failure, play, start, written_rows
from tracetwin.tasks.readers import readers_of, row_shown
from tracetwin.tasks.sources import path_arguments, split_locator
from tracetwin.tasks.targets import either, is_pinned, matters, outcome_of, targets_of
from tracetwin.tasks.task import Task, TaskError, ToolCall
from tracetwin.tasks.tier import GivenOverrides, on_tier
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, dumps, is_scalar, kind, quoted

_STRAY_ATTEMPTS = 20
_ANY_NAME = "*"


def check(twin: Twin, task: Task, *, infer: bool = False, overrides: GivenOverrides = None) -> Task:
    """The task with its changes filled in, or a TaskError that says on each line what is wrong with it."""
    return examine(on_tier(twin, infer, overrides), task)[0]


def examine(twin: Twin, task: Task) -> tuple[Task, list[str]]:
    """As `check`, and with the ordinary reads for which an agent would be masked."""
    episode = start(twin, task)
    untouched = episode.fork()
    calls = list(play(episode, task.reference))
    for number, played in enumerate(calls):
        if played.answer.refusal:
            raise TaskError(f"Reference call {number} is refused: {failure(played)}")
    task = replace(
        task,
        changes=intended_changes(twin, calls) if task.changes is None else task.changes,
        rejected=task.rejected or rejected_values(twin, task, calls),
        evidence_id=evidence_id(twin),
    )
    sides = [
        _Side(name, part, episodes_of(untouched)[name]._state, task, calls)
        for name, part in twins_of(twin).items()
    ]
    problems = [
        *_grading_problems(twin, task, untouched, episode),
        *(problem for side in sides for problem in side.instruction_problems()),
        *_answer_problems(task, calls),
    ]
    if problems:
        raise TaskError("\n".join(dict.fromkeys(problems)))
    return task, [warning for side in sides if (warning := side.unanswered_read())]


def _grading_problems(twin: Twin, task: Task, untouched: Episode, done: Episode) -> Iterator[str]:
    outcome = grade(twin, task, done, task.reply)
    yield from (f"The reference does not pass. {line}" for line in (*outcome.missing, *outcome.extra))
    if not task.expects_answer and grade(twin, task, untouched).score:
        yield "Doing nothing passes: the reference changes nothing that is graded, and no answer is expected."
    places = {
        place for change in task.changes or () for at in change.fields for place in (at, change.type + at)
    }
    yield from (
        f"The reference sets no {quoted(at)}, which is loose." for at in task.loose if at not in places
    )
    strayed = done.fork()
    if (tool := _write_astray(twin, task, strayed)) and grade(twin, task, strayed, task.reply).score:
        yield f"The reference still passes after a stray call of {tool}."


def _write_astray(twin: Twin, task: Task, episode: Episode) -> str | None:
    """Make one more write, of a kind that no detour makes too: reading a mail also marks it as read."""
    draws = random.Random(task.instruction)
    is_loose = task.loose or any(
        is_assertion(v) for change in task.changes or () for v in change.fields.values()
    )
    for _ in range(_STRAY_ATTEMPTS):
        name, part = draws.choice(list(twins_of(twin).items()))
        draft = Draft(part, episodes_of(episode)[name], draws)
        # An update may well be within what a loose task allows.
        form = any_form(draft, ["create", "delete"] if is_loose else [])
        calls = [write.played for write in trial.writes] if form and (trial := perform(draft, form)) else []
        for change in intended_changes(part, calls):
            touched = [
                at for at in (*change.fields, *change.removed) if not is_assertion(change.fields.get(at))
            ]
            if change.change != "updated" or not all(
                incidentals_of(part).cover(change.type, at) for at in touched
            ):
                episode.call(tool := prefixed(name, calls[0].tool), calls[0].arguments)
                return tool
    return None


def _answer_problems(task: Task, calls: list[Played]) -> Iterator[str]:
    """A number may be a count or a sum, which no answer need show. The instruction may give a lead-in."""
    if not task.expects_answer or kind(task.answer) == "number" or is_assertion(task.answer):
        return
    for value in task.answer if isinstance(task.answer, list) else [task.answer]:
        lead, _, rest = as_text(value).partition(": ")
        texts = {as_text(value), rest if rest and lead in task.instruction else as_text(value)}
        shown = (leaf for played in reversed(calls) for _, leaf in pointers.leaves(played.answer.body))
        if as_text(value) not in task.instruction and not any(
            as_text(leaf) in texts for leaf in shown if is_scalar(leaf)
        ):
            yield f"No reference call is answered with {quoted(value)}, which the answer holds."


class _Side:
    """What a task's reference does in one of its twins."""

    def __init__(self, name: str, twin: Twin, first: State, task: Task, calls: list[Played]) -> None:
        self._twin, self._task, self._first = twin, task, first
        self._context = context_of(twin._model.schema, first)
        self._bodies = [played.answer.body for played in calls]
        self._calls = [pair for pair in zip(task.reference, calls, strict=True) if pair[1].twin == name]
        self._subjects = self._find_subjects()

    def unanswered_read(self) -> str:
        calls = [played for _, played in self._calls]
        return unanswered_read(self._twin, self._first, calls, self._subjects, self._task.instruction)

    def instruction_problems(self) -> Iterator[str]:
        mentions = Mentions(self._task.instruction, self._context, self._subjects, self._worked_out())
        for row in self._subjects:
            if not mentions.singles_out(row):
                path, id = place_of(self._context.schema, row)
                which = path if id is None else f"{quoted(id)} of {path}"
                yield f"The instruction does not single out {which}."
        for call, played in self._calls:
            if played.after is played.before or not self._twin._model.verdict_of[played.tool].writes:
                continue
            known = _known_values(self._context, self._subjects, played)
            for pointer, value in self._free_values(call, played):
                field = pointers.last_name(pointer)
                if _is_wordless(value):
                    given = mentions.speaks_of(field, value) or (dumps(value), field) in known
                else:
                    texts = {as_text(value), as_text(split_locator(value)[1])}
                    is_known = any((text, name) in known for text in texts for name in _names(pointer))
                    given = is_known or mentions.gives(value)
                if not given and self._is_graded(played, pointer):
                    where = f"{call.tool} sends at {pointer}"
                    yield f"The instruction does not give {quoted(value)}, which {where}."

    def _find_subjects(self) -> list[Row]:
        """The rows of the start state that the calls read singly, write, or make something refer to."""
        schema, found = self._context.schema, []
        readers = [
            reader for of_type in readers_of(self._twin).values() for reader in of_type if not reader.lists
        ]
        for _, played in self._calls:
            was, now = (context_of(schema, state) for state in (played.before, played.after))
            for reader in (reader for reader in readers if reader.tool.name == played.tool):
                found += [
                    row_shown(now, shown, [reader.type]) for _, shown in reader.shown(played.answer.body)
                ]
            for old, new in targets_of(self._twin, played):
                earlier = {row.key for row in _referents(was, old)}
                # What the application fills in by itself, such as the author, is not the agent's to name.
                named = [
                    row for row in _referents(now, new) if row.key not in earlier and _is_named(row, played)
                ]
                found += [either((old, new)), *named]
        rows_at_start = (self._first.row(row.type, row.key) for row in found if row)
        return list({row.key: row for row in rows_at_start if row}.values())

    def _worked_out(self) -> set[int]:
        """The keys of the subjects that the reference takes from an earlier answer, as an agent must."""
        types, keys = list({row.type: None for row in self._subjects}), set()
        for call in self._task.reference:
            for pointer, source in pointers.leaves(call.arguments):
                at = source if pointers.last_name(pointer) == ANSWER else ""
                while at := pointers.parent(at):
                    shown = pointers.get(self._bodies, at)
                    if isinstance(shown, dict) and (row := row_shown(self._context, shown, types)):
                        keys.add(row.key)
        return keys

    def _free_values(self, call: ToolCall, played: Played) -> Iterator[tuple[str, Json]]:
        """The values of a call's path and body, where its tool's schema leaves a choice."""
        tool = self._twin.episode()._tools[played.tool]
        sent = {
            name: value for name, value in call.arguments.items() if name in (*path_arguments(tool), "body")
        }
        for pointer, value in pointers.leaves(sent):
            is_free = is_scalar(value) or _is_wordless(value)
            if (
                is_free
                and pointers.last_name(pointer) != ANSWER
                and not is_pinned(tool.input_schema, pointer)
            ):
                yield pointer, value

    def _is_graded(self, played: Played, pointer: str) -> bool:
        """Whether the agent could go wrong by sending another value, or by sending none."""
        if not pointers.within(pointer, "/body"):
            return True
        changes = loosened(self._task.changes or (), self._task.loose)
        loose = (at for change in changes for at, value in change.fields.items() if is_assertion(value))
        if not set(map(pointers.last_name, loose)).isdisjoint(pointers.steps(pointer)):
            return False
        # An empty value need not be told where leaving it out does the same.
        if pointers.get(played.arguments, pointer) in (None, "", []):
            without = pointers.put(played.arguments, pointer, ABSENT)
            if outcome_of(self._twin, played, without) == outcome_of(self._twin, played, played.arguments):
                return False
        return matters(self._twin, played, pointer)


def _is_named(row: Row, played: Played) -> bool:
    sent = {as_text(value) for _, value in pointers.leaves(played.arguments) if is_scalar(value)}
    held = (value for value in row.cells.values() if is_scalar(value) and not isinstance(value, bool))
    return any(as_text(value) in sent for value in held)


def _referents(context: EvalContext, row: Row | None) -> list[Row]:
    if row is None:
        return []
    return [
        referent
        for ref in context.schema.references_from(row.type)
        for referent in context.referents(ref, row)
    ]


def _known_values(context: EvalContext, subjects: list[Row], played: Played) -> set[tuple[str, str]]:
    """What an agent can read off the entities, each with a name under which it could be sent."""
    known = set()
    targets = [old for old, _ in written_rows(played) if old]
    for row in targets:
        for pointer, value in pointers.leaves(own_cells(context, row)):
            known |= {(as_text(value), name) for name in pointers.steps(pointer) if is_scalar(value)}
            known |= {(dumps(value), pointers.last_name(pointer))} if _is_wordless(value) else set()
            known |= {(value, "")} if isinstance(value, str) and not pointers.tail(pointer) else set()
    referents = [referent for target in targets for referent in _referents(context, target)]
    after = context_of(context.schema, played.after)
    for _, new in written_rows(played):  # the id of what the task itself made comes with its answer
        referents += [
            referent
            for referent in _referents(after, new)
            if not context.state.row(referent.type, referent.key)
        ]
    for row in (*subjects, *referents):  # a path or a reference may use a name where the state has an id
        for near in (row, *_referents(context, row)):
            known |= {(value, _ANY_NAME) for value in near.cells.values() if isinstance(value, str)}
    for row in (*subjects, *targets, *referents):
        type = context.schema.types[row.type]
        cells = flatten(row.cells)
        references = context.schema.references_to(row.type)
        for pointer in (*type.address, *(reference.target_pointers[-1] for reference in references)):
            if is_scalar(value := cells.get(pointer)):
                names = ["", pointers.last_name(pointer), *(reference.cell for reference in references)]
                known |= {(as_text(value), name) for name in names}
    return known


def _is_wordless(value: Json) -> bool:
    """Whether an instruction can give a value without spelling it, as "not a draft" does."""
    return value is None or isinstance(value, bool) or value in ("", [])


def _names(pointer: str) -> list[str]:
    """The names that a sent value goes by. The empty one is for where any entity's id may stand."""
    steps = pointers.steps(pointer)
    takes_id = len(steps) == 1 or pointers.last_name(pointer).lower().endswith(("id", "ids", "_"))
    return [*steps, _ANY_NAME, *([""] if takes_id or steps[-1].isdecimal() else [])]
