"""Choosing which tasks to make, so that a set is varied and covers what the twin serves."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from random import Random

import msgspec

from tracetwin.api import Twin
from tracetwin.core.operation import Operation
from tracetwin.tasks.checking import check
from tracetwin.tasks.generation.assembling import assemble
from tracetwin.tasks.generation.draft import Draft
from tracetwin.tasks.generation.finding import paths_to
from tracetwin.tasks.generation.forms import Form, forms_of, served_writes
from tracetwin.tasks.generation.selections import ask_count, ask_value, change_selection
from tracetwin.tasks.generation.writes import any_write, create, write
from tracetwin.tasks.task import Task, TaskError
from tracetwin.tasks.tier import GivenOverrides, on_tier
from tracetwin.values.data import canonical

_WEIGHTS = {"write": 8, "query": 2, "relation": 2, "rejection": 1, "question": 2, "count": 1}
_PATIENCE = 80  # failures in a row, after which a kind or a write is given up
_ATTEMPTS_PER_DRAW = 8
_ATTEMPTS_PER_STEP = 6
_MAX_SETUP_CALLS = 3
_ROWS_TRIED = 20


def generate(
    twin: Twin,
    count: int,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
    *,
    infer: bool = False,
    overrides: GivenOverrides = None,
) -> list[Task]:
    """Checked tasks, no two with the same goal. There are fewer than `count` if the twin has no more."""
    generator = _Generator(on_tier(twin, infer, overrides), count, Random(seed))
    while len(generator.tasks) < count and (kind := generator.next_kind()):
        # A kind that often fails would be rare if each failure led to a new draw.
        any(generator.try_one(kind) for _ in range(_ATTEMPTS_PER_DRAW))
        if progress:
            progress(len(generator.tasks))
    generator.random.shuffle(generator.tasks)
    return generator.tasks


def split(tasks: Sequence[Task], test_share: float) -> tuple[list[Task], list[Task]]:
    """A training set and a test set, with each kind of task in about the same proportion."""
    by_kind = sorted(range(len(tasks)), key=lambda index: tasks[index].kind)
    wanted = round(len(tasks) * test_share)
    held_out = {by_kind[(2 * turn + 1) * len(tasks) // (2 * wanted)] for turn in range(wanted)}
    train = [task for index, task in enumerate(tasks) if index not in held_out]
    return train, [tasks[index] for index in sorted(held_out)]


def uncovered_writes(twin: Twin, tasks: Sequence[Task]) -> list[str]:
    """The served write tools that no task's reference calls."""
    called = {call.tool for task in tasks for call in task.reference}
    return list(dict.fromkeys(each.tool for each in served_writes(twin) if each.tool not in called))


def why_refused(twin: Twin, tool: str) -> str | None:
    """The twin's reason, if it refuses a tool's recorded calls on the entities that it starts with."""
    model = twin._model
    refusals = [
        twin.episode().call(tool, form.arguments | path).refusal
        for form in forms_of(twin)
        if form.tool.name == tool
        for row in islice(model.initial.tables[form.operation.type], _ROWS_TRIED)
        for path in paths_to(form.tool, row, tuple(form.key))
    ]
    return refusals[0].message if refusals and refusals[0] and all(refusals) else None


def takes_several_writes(twin: Twin, task: Task) -> bool:
    return sum(twin._model.verdict_of[call.tool].writes for call in task.reference) > 1


@dataclass
class _Generator:
    twin: Twin
    count: int
    random: Random

    def __post_init__(self) -> None:
        self.tasks: list[Task] = []
        self._several = 0
        self._goals: set[bytes] = set()
        self._wordings: Counter[str] = Counter()
        self._failures: Counter[str | int] = Counter()  # by kind, and by the id of an operation
        self._uncovered = list({id(form.operation): form.operation for form in forms_of(self.twin)}.values())
        self.random.shuffle(self._uncovered)

    def next_kind(self) -> str | None:
        alive = [kind for kind in _WEIGHTS if self._failures[kind] < _PATIENCE]
        room = self.count - len(self.tasks)
        wants_chain = 3 * self._several <= len(self.tasks) or len(self._uncovered) > room or not alive
        if wants_chain and self._failures["chain"] < _PATIENCE:
            return "chain"
        if self._uncovered:
            return "write"
        return self.random.choices(alive, [_WEIGHTS[kind] for kind in alive])[0] if alive else None

    def try_one(self, kind: str) -> bool:
        seed = self.random.randrange(1_000_000)
        setup = Draft(self.twin, self.twin.episode(seed=seed), self.random)
        for _ in range(self.random.randint(0, _MAX_SETUP_CALLS)):
            any_write(setup)
        if self._uncovered and self._failures[id(self._uncovered[0])]:
            # Perhaps no entity will do: each may be referred to, or have a field that was never shown.
            makers = [form for form in _creates(self.twin) if form.operation.type == self._uncovered[0].type]
            for form in self.random.sample(makers, min(1, len(makers))):
                create(setup, form)
        draft = Draft(self.twin, setup.episode, self.random)
        task = self._finish(kind, seed, setup, draft) if self._steps(kind)(draft) else None
        if task is None:
            self._failures[kind] += 1
            return False
        self._failures[kind] = 0
        self.tasks.append(task)
        self._several += takes_several_writes(self.twin, task)
        self._wordings[task.wording] += 1
        self._uncovered = [each for each in self._uncovered if not any(each is o for o in draft.operations)]
        return True

    def _steps(self, kind: str) -> Callable[[Draft], bool]:
        steps: dict[str, Callable[[Draft], bool]] = {
            "write": self._write,
            "chain": self._chain,
            "query": partial(change_selection, by_relation=False),
            "relation": partial(change_selection, by_relation=True),
            "rejection": _rejection,
            "question": ask_value,
            "count": ask_count,
        }
        return steps[kind]

    def _write(self, draft: Draft) -> bool:
        wanted = [each for each in self._uncovered if not any(each is o for o in draft.operations)]
        if not wanted:
            return any_write(draft)
        self._failures[id(wanted[0])] += 1
        self._failures["write"] = 0
        if self._failures[id(wanted[0])] >= _PATIENCE:
            self._uncovered = [each for each in self._uncovered if each is not wanted[0]]
        return write(draft, self.random.choice(self._forms_of(wanted[0])))

    def _chain(self, draft: Draft) -> bool:
        length = 3 if len(self._uncovered) > self.count - len(self.tasks) else self.random.choice((2, 2, 3))
        for _ in range(length * _ATTEMPTS_PER_STEP):
            sequels = _sequels(draft) if not self._uncovered else []
            if sequels and self.random.random() < 0.7:
                write(draft, self.random.choice(sequels))
            else:
                self._write(draft)
            if len(draft.clauses) == length:
                break
        return len(draft.clauses) > 1

    def _forms_of(self, operation: Operation) -> list[Form]:
        return [form for form in forms_of(self.twin) if form.operation is operation]

    def _finish(self, kind: str, seed: int, setup: Draft, draft: Draft) -> Task | None:
        name = draft.operations[0].kind.replace("document-write", "update") if kind == "write" else kind
        task = assemble(draft, name, seed, setup.calls)
        if self._wordings[task.wording] >= max(1, self.count // 5):
            return None
        try:
            task = check(self.twin, task)
        except TaskError:
            return None
        goal = [task.changes, draft.lookups, draft.answer] if task.expects_answer else task.changes
        goals = {canonical(msgspec.to_builtins(goal)), task.instruction.encode()}
        if goals & self._goals:
            return None
        self._goals |= goals
        return task


def _creates(twin: Twin) -> list[Form]:
    return [form for form in forms_of(twin) if form.operation.kind == "create" and not form.is_bulk]


def _rejection(draft: Draft) -> bool:
    forms = _creates(draft.twin)
    return bool(forms) and create(draft, draft.random.choice(forms), after_rejection=True)


def _sequels(draft: Draft) -> list[Form]:
    """The writes that can refer to something that the task has created."""
    created = {each.type for each in draft.operations if each.kind == "create"}
    referring = {reference.type for reference in draft.schema.references if reference.target in created}
    forms = forms_of(draft.twin)
    return [form for form in forms if form.operation.type in referring and form.operation.kind != "delete"]
