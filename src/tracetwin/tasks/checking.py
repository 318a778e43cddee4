"""Checking that a task is fair, and that its grade means something."""

import random
from collections.abc import Iterator

from msgspec.structs import replace

from tracetwin.api import Twin
from tracetwin.core.scene import Scene
from tracetwin.core.state import Row
from tracetwin.engine.episode import Episode
from tracetwin.tasks.changes import (
    flatten,
    incidentals_of,
    intended_changes,
    own_cells,
    place_of,
    scene_of,
    written_rows,
)
from tracetwin.tasks.generation.draft import Draft
from tracetwin.tasks.generation.forms import is_lost, matters, path_arguments
from tracetwin.tasks.generation.writes import any_write
from tracetwin.tasks.grading import grade
from tracetwin.tasks.mentions import Mentions
from tracetwin.tasks.playing import ANSWER, Played, failure, play, start
from tracetwin.tasks.task import Task, TaskError, ToolCall
from tracetwin.tasks.tier import GivenOverrides, on_tier
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, dumps, is_integer, is_scalar, quoted

_STRAY_ATTEMPTS = 20


def check(twin: Twin, task: Task, *, infer: bool = False, overrides: GivenOverrides = None) -> Task:
    """The task with its changes filled in, or a TaskError that says on each line what is wrong with it."""
    twin = on_tier(twin, infer, overrides)
    episode = start(twin, task)
    untouched = episode.fork()
    calls = list(play(episode, task.reference))
    for number, played in enumerate(calls):
        if played.answer.refusal:
            raise TaskError(f"Reference call {number} is refused: {failure(played)}")
    changes = intended_changes(twin, calls) if task.changes is None else task.changes
    task = replace(task, changes=changes, evidence_id=twin._model.evidence_id)
    problems = [
        *_grading_problems(twin, task, untouched, episode),
        *_instruction_problems(twin, task, scene_of(twin._model.schema, untouched._state), calls),
        *_answer_problems(task, calls),
    ]
    if problems:
        raise TaskError("\n".join(dict.fromkeys(problems)))
    return task


def _grading_problems(twin: Twin, task: Task, untouched: Episode, done: Episode) -> Iterator[str]:
    answer = task.answer if task.expects_answer else None
    outcome = grade(twin, task, done, answer)
    yield from (f"The reference does not pass. {line}" for line in (*outcome.missing, *outcome.extra))
    if grade(twin, task, untouched).score:
        yield "Doing nothing passes: the reference changes nothing that is graded, and no answer is expected."
    if (stray := _stray_write(twin, task, done)) and grade(twin, task, stray.episode, answer).score:
        yield f"The reference still passes after a stray call of {stray.calls[-1].tool}."


def _stray_write(twin: Twin, task: Task, done: Episode) -> Draft | None:
    """One more write, of a kind that no detour makes too: reading a mail also marks it as read."""
    draws, incidentals = random.Random(task.instruction), incidentals_of(twin)
    for _ in range(_STRAY_ATTEMPTS):
        stray = Draft(twin, done.fork(), draws)
        for change in intended_changes(twin, stray.calls) if any_write(stray) else ():
            touched = (*change.fields, *change.removed)
            if change.change != "updated" or not all(incidentals.cover(change.type, at) for at in touched):
                return stray
    return None


def _instruction_problems(twin: Twin, task: Task, scene: Scene, calls: list[Played]) -> Iterator[str]:
    subjects = _subjects(twin, scene, calls)
    mentions = Mentions(task.instruction, scene, subjects)
    for row in subjects:
        if not mentions.singles_out(row):
            path, id = place_of(scene.schema, row)
            yield f"The instruction does not single out {path if id is None else f'{quoted(id)} of {path}'}."
    for call, played in zip(task.reference, calls, strict=True):
        if played.after is played.before or not twin._model.verdict_of[call.tool].writes:
            continue
        known = _known_values(scene, subjects, played)
        for pointer, value in _free_values(twin, call, played):
            field = pointers.last_name(pointer)
            if _is_wordless(value):
                given = mentions.speaks_of(field, value) or (dumps(value), field) in known
            else:
                given = mentions.gives(value) or any((as_text(value), n) in known for n in _names(pointer))
            if not given:
                yield f"The instruction does not give {quoted(value)}, which {call.tool} sends at {pointer}."


def _answer_problems(task: Task, calls: list[Played]) -> Iterator[str]:
    """A whole number may be a count, which no answer need show."""
    if not task.expects_answer or is_integer(task.answer):
        return
    shown = {as_text(v) for each in calls for _, v in pointers.leaves(each.answer.body) if is_scalar(v)}
    for value in task.answer if isinstance(task.answer, list) else [task.answer]:
        if as_text(value) not in shown:
            yield f"No reference call is answered with {quoted(value)}, which the answer holds."


def _subjects(twin: Twin, scene: Scene, calls: list[Played]) -> list[Row]:
    """The rows of the start state that the calls read singly, write, or make something refer to."""
    found: list[Row] = []
    for played in calls:
        about = played.answer.provenance
        if about.get("view") == "item" and "id" in about:
            id_field = pointers.child("", scene.schema.types[about["type"]].id_field or "")
            rows = played.after.tables[about["type"]].find((id_field,), (as_text(about["id"]),))
            found += [row for row in rows if place_of(scene.schema, row)[0] == about["collection"]]
        if about.get("view") == "document":
            types = (each.type for each in twin._model.operations_of[played.tool])
            rows = [row for type in types for row in played.after.tables[type]]
            found += [row for row in rows if place_of(scene.schema, row)[0] == about["path"].rstrip("/")]
        was, now = (scene_of(scene.schema, state) for state in (played.before, played.after))
        for old, new in written_rows(played):
            target = old or new
            if target and _is_aimed_at(twin, played, target):
                earlier = {row.key for row in _referents(was, old)}
                found += [target, *(row for row in _referents(now, new) if row.key not in earlier)]
    rows_at_start = (scene.state.row(row.type, row.key) for row in found)
    return list({row.key: row for row in rows_at_start if row}.values())


def _is_aimed_at(twin: Twin, played: Played, row: Row) -> bool:
    """Whether a written row is the call's own, and no side effect. An override's has its id in the path."""
    operations = twin._model.operations_of[played.tool]
    if row.type in {each.type for each in operations}:
        return True
    in_path = {as_text(value) for name, value in played.arguments.items() if name != "body"}
    is_handled = any(each.kind == "handled-write" for each in operations)
    return is_handled and as_text(row.cells.get(twin._model.schema.types[row.type].id_field or "")) in in_path


def _referents(scene: Scene, row: Row | None) -> list[Row]:
    if row is None:
        return []
    return [each for ref in scene.schema.references_from(row.type) for each in scene.referents(ref, row)]


def _known_values(scene: Scene, subjects: list[Row], played: Played) -> set[tuple[str, str]]:
    """What an agent can read off the entities, each with a name under which it could be sent."""
    known = set()
    targets = [old for old, _ in written_rows(played) if old]
    for row in targets:
        for pointer, value in pointers.leaves(own_cells(scene, row)):
            known |= {(as_text(value), name) for name in pointers.steps(pointer) if is_scalar(value)}
            known |= {(dumps(value), pointers.last_name(pointer))} if _is_wordless(value) else set()
            known |= {(value, "")} if isinstance(value, str) and not pointers.tail(pointer) else set()
    referents = [each for target in targets for each in _referents(scene, target)]
    after = scene_of(scene.schema, played.after)
    for _, new in written_rows(played):  # the id of what the task itself made comes with its answer
        referents += [each for each in _referents(after, new) if not scene.state.row(each.type, each.key)]
    for row in (*subjects, *targets, *referents):
        type = scene.schema.types[row.type]
        cells = flatten(row.cells)
        references = scene.schema.references_to(row.type)
        for pointer in (*type.address, *(each.target_pointers[-1] for each in references)):
            if is_scalar(value := cells.get(pointer)):
                names = ["", pointers.last_name(pointer), *(each.cell for each in references)]
                known |= {(as_text(value), name) for name in names}
    return known


def _is_wordless(value: Json) -> bool:
    """Whether an instruction can give a value without spelling it, as "not a draft" does."""
    return value is None or isinstance(value, bool) or value in ("", [])


def _names(pointer: str) -> list[str]:
    """The names that a sent value goes by. The empty one is for where any entity's id may stand."""
    steps = pointers.steps(pointer)
    takes_id = len(steps) == 1 or pointers.last_name(pointer).lower().endswith(("id", "ids", "_"))
    return [*steps, ""] if takes_id or steps[-1].isdecimal() else list(steps)


def _free_values(twin: Twin, call: ToolCall, played: Played) -> Iterator[tuple[str, Json]]:
    """The values of a call's path and body, where its tool's schema leaves a choice."""
    tool = twin.episode()._tools[call.tool]
    in_path = path_arguments(tool)
    sent = {name: value for name, value in call.arguments.items() if name in (*in_path, "body")}
    for pointer, value in pointers.leaves(sent):
        is_free = is_scalar(value) or _is_wordless(value)
        if not is_free or pointers.last_name(pointer) == ANSWER or _is_pinned(tool.input_schema, pointer):
            continue
        if not pointers.within(pointer, "/body") or _is_graded(twin, played, pointer.removeprefix("/body")):
            yield pointer, value


def _is_graded(twin: Twin, played: Played, member: str) -> bool:
    operations = twin._model.operations_of[played.tool]
    rows = [new for _, new in written_rows(played) if new and _is_aimed_at(twin, played, new)]
    is_hidden = bool(rows) and all(is_lost(operations, member, row) for row in rows)
    return matters(operations, member) and not is_hidden


def _is_pinned(schema: JsonObject, pointer: str) -> bool:
    if len(schema.get("enum", ())) == 1:
        return True
    if any(_is_pinned(option, pointer) for option in schema.get("anyOf", ())):
        return True
    if not pointer:
        return False
    inner = schema.get("properties", {}).get(pointers.head(pointer)) or schema.get("items")
    return isinstance(inner, dict) and _is_pinned(inner, pointers.tail(pointer))
