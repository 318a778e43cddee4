"""Choosing which tasks to make, so that a set is varied and covers what the twin serves."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase
from functools import partial
from random import Random

import msgspec

from tracetwin.api import Twin
from tracetwin.tasks.assertions import EXACTLY, normal
from tracetwin.tasks.checking import examine
from tracetwin.tasks.combined import episodes_of, prefixed, twins_of
from tracetwin.tasks.generation import kinds, wording
from tracetwin.tasks.generation.assembling import DIFFICULTIES, assemble
from tracetwin.tasks.generation.draft import Draft, Step
from tracetwin.tasks.generation.forms import Form, forms_of, why_refused, write_tools
from tracetwin.tasks.generation.questions import ask_count, ask_sum, ask_value
from tracetwin.tasks.generation.selections import by_relation, by_threshold, by_value
from tracetwin.tasks.generation.writes import any_form, perform, write
from tracetwin.tasks.playing import episode_from
from tracetwin.tasks.task import Task, TaskError, identified
from tracetwin.tasks.tier import GivenOverrides, on_tier
from tracetwin.values.data import JsonObject, canonical, quoted

LONG = 5  # calls

_Maker = Callable[[Draft], Step | None]


def _plain(kind: str) -> _Maker:
    return lambda draft: write(draft, any_form(draft, [kind]))


def _query(draft: Draft) -> Step | None:
    return kinds.change_selection(draft, draft.random.choice((by_value, by_value, by_threshold)))


# The kinds that are one step, and how often each is drawn.
_STEPS: dict[str, tuple[_Maker, int]] = {
    "create": (_plain("create"), 2),
    "update": (_plain("update"), 3),
    "delete": (_plain("delete"), 1),
    "query": (_query, 3),
    "relation": (partial(kinds.change_selection, condition=by_relation), 2),
    "dependent": (kinds.with_borrowed_value, 3),
    "condition": (kinds.with_condition, 3),
    "superlative": (kinds.with_superlative, 3),
    "rejection": (kinds.with_rejection, 2),
    "decline": (kinds.with_rule, 3),
    "question": (ask_value, 3),
    "count": (ask_count, 2),
    "sum": (ask_sum, 2),
}
_LINKS: tuple[_Maker, ...] = (
    *(_STEPS[kind][0] for kind in "create create update update delete query relation dependent".split()),
    partial(kinds.with_superlative, may_ask=False),
)
_WEIGHTS = {kind: weight for kind, (_, weight) in _STEPS.items()} | {"lookalike": 2, "chain": 2}

_PATIENCE = 48  # failures in a row, after which a kind or a write is given up
_ATTEMPTS_PER_DRAW = 8
_ATTEMPTS_PER_STEP = 5
_MAX_STEPS = 5
_MAX_SETUP_CALLS = 3
_MAX_INSTRUCTION = 1500
# A larger state is varied enough, and tasks that share it share what was read of it.
_MAX_ROWS_TO_VARY = 150


def generate(
    twin: Twin,
    count: int,
    seed: int = 0,
    progress: Callable[[int], None] | None = None,
    *,
    infer: bool = False,
    overrides: GivenOverrides = None,
    state: JsonObject | None = None,
    kinds: Collection[str] = (),
    difficulties: Collection[str] = (),
) -> list[Task]:
    """Checked tasks, no two with the same goal. There are fewer than `count` if the twin has no more.

    They start from a state document, if one is given. `kinds` and `difficulties` select.
    """
    return Generator(on_tier(twin, infer, overrides), count, seed, state, kinds, difficulties).run(progress)


def split(
    tasks: Sequence[Task], test_share: float = 0.0, *, hold_out: Collection[str] = ()
) -> tuple[list[Task], list[Task]]:
    """A training set and a test set, with each kind of task in about the same proportion.

    `hold_out` names kinds, or tools by glob. Their tasks all go to the test set, besides its share.
    """
    held_out: set[int] = set()
    for work in [hold_out] if isinstance(hold_out, str) else hold_out:
        if not (doing := {index for index, task in enumerate(tasks) if _does(task, work)}):
            raise TaskError(f"No task is of the kind {quoted(work)}, or calls such a tool.")
        held_out |= doing
    rest = sorted(set(range(len(tasks))) - held_out, key=lambda index: (tasks[index].kind, index))
    wanted = round(len(rest) * test_share)
    held_out |= {rest[(2 * turn + 1) * len(rest) // (2 * wanted)] for turn in range(wanted)}
    train = [task for index, task in enumerate(tasks) if index not in held_out]
    return train, [tasks[index] for index in sorted(held_out)]


def _does(task: Task, work: str) -> bool:
    return task.kind == work or any(fnmatchcase(call.tool, work) for call in task.reference)


def _chosen(what: str, given: Collection[str], offered: Sequence[str]) -> list[str]:
    given = [given] if isinstance(given, str) else given
    if unknown := [name for name in given if name not in offered]:
        raise TaskError(f"There is no {what} {quoted(unknown[0])}. Choose from {', '.join(offered)}.")
    return [name for name in offered if name in given or not given]


class Generator:
    def __init__(
        self,
        twin: Twin,
        count: int,
        seed: int,
        state: JsonObject | None = None,
        kinds: Collection[str] = (),
        difficulties: Collection[str] = (),
    ) -> None:
        self.twin, self.count, self.random, self.state = twin, count, Random(seed), state
        self.kinds = _chosen("kind", kinds, ["across"] if len(twins_of(twin)) > 1 else list(_WEIGHTS))
        self.difficulties = _chosen("difficulty", difficulties, DIFFICULTIES)
        self.masked: dict[str, str] = {}  # for a tool, a read for which one of its tasks was dropped
        self.tasks: list[Task] = []
        self._starts = episodes_of(episode_from(self.twin, self.state, 0))
        self._long = 0
        self._goals: set[bytes] = set()
        self._wordings: Counter[str] = Counter()
        self._answers: Counter[str] = Counter()
        self._failures: Counter[str | tuple[str, str]] = Counter()  # by kind, and by write
        self._uncovered: dict[tuple[str, str], list[Form]] = {}
        self._is_whole_set = self.kinds == list(_WEIGHTS) and len(self.difficulties) == len(DIFFICULTIES)
        for form in forms_of(self.twin) if self._is_whole_set else ():
            self._uncovered.setdefault((form.tool.name, form.kind), []).append(form)

    def run(self, progress: Callable[[int], None] | None = None) -> list[Task]:
        while len(self.tasks) < self.count and (kind := self._next_kind()):
            # A kind that often fails would be rare if each failure led to a new draw.
            any(self._try_one(kind) for _ in range(_ATTEMPTS_PER_DRAW))
            if progress:
                progress(len(self.tasks))
        self.random.shuffle(self.tasks)
        return self.tasks

    def uncovered_writes(self) -> dict[str, str]:
        """The served write tools that no task's reference calls, each with the reason if there is one."""
        called, reasons = {call.tool for task in self.tasks for call in task.reference}, {}
        for name, twin in twins_of(self.twin).items():
            for tool in write_tools(twin):
                if (full_name := prefixed(name, tool.name)) in called:
                    continue
                refusal, read = why_refused(twin, tool), self.masked.get(full_name)
                masked = f"since an agent would be masked: {read}" if read else ""
                reasons[full_name] = (
                    f"which the twin refuses on its entities: {refusal}" if refusal else masked
                )
        return reasons

    def _next_kind(self) -> str | None:
        alive = [kind for kind in self.kinds if self._failures[kind] < _PATIENCE]
        is_crowded = 2 * len(self._uncovered) > self.count - len(self.tasks)
        if "chain" in alive and (self._needs_long or is_crowded):
            return "chain"
        if self._uncovered:
            return "cover"
        return self.random.choices(alive, [_WEIGHTS.get(kind, 1) for kind in alive])[0] if alive else None

    def _try_one(self, kind: str) -> bool:
        seed = self.random.randrange(1_000_000)
        setups = [self._setup(name, twin, seed) for name, twin in twins_of(self.twin).items()]
        lookalikes = kinds.add_lookalike(setups[0]) if kind == "lookalike" else []
        drafts = [Draft(setup.twin, setup.episode, self.random, setup.twin_name) for setup in setups]
        if kind == "across":
            drafts = self.random.sample(drafts, len(drafts))
            is_made = self._across(drafts)
        elif kind == "lookalike":
            is_made = bool(lookalikes) and drafts[0].take(kinds.on_lookalike(drafts[0], lookalikes))
        elif kind == "chain":
            is_made = self._chain(drafts[0], self.random.choice((2, 2, 3)))
        else:
            is_made = drafts[0].take(
                self._cover(drafts[0]) if kind == "cover" else _STEPS[kind][0](drafts[0])
            )
        if not is_made or not self._keep(kind, seed, setups, drafts):
            self._failures[kind] += 1
            return False
        self._failures[kind] = 0
        return True

    @property
    def _needs_long(self) -> bool:
        return 10 * self._long <= 3 * len(self.tasks) and self._is_whole_set

    def _setup(self, name: str, twin: Twin, seed: int) -> Draft:
        """Some writes before the agent starts. A write that no task covers yet may need another entity."""
        episode = twin.episode(seed=seed)
        episode._begin(self._starts[name]._state)
        setup = Draft(twin, episode, self.random, name)
        is_small = sum(map(len, episode._state.tables.values())) <= _MAX_ROWS_TO_VARY
        forms = [any_form(setup) for _ in range(self.random.randint(0, _MAX_SETUP_CALLS) if is_small else 0)]
        for key, [form, *_] in list(self._uncovered.items())[:1]:
            forms += (
                [any_form(setup, [kind], form.type) for kind in ("create", "update")]
                if self._failures[key]
                else []
            )
        for trial in (perform(setup, form) for form in forms if form):
            if trial:
                setup.take(Step(trial.episode, trial.writes, wording.Clause("", ""), []))
        return setup

    def _cover(self, draft: Draft) -> Step | None:
        done = {(step.form.tool.name, step.form.kind) for step in draft.steps if step.form}
        if not (key := next((key for key in self._uncovered if key not in done), None)):
            return None
        step = write(draft, self.random.choice(self._uncovered[key]))
        self._failures[key] += 1
        forms = self._uncovered.pop(key)
        if self._failures[key] < _PATIENCE:
            self._uncovered[key] = forms  # behind the others, which it must not spoil
        return step

    def _chain(self, draft: Draft, length: int) -> bool:
        for turn in range(_MAX_STEPS * _ATTEMPTS_PER_STEP):
            if turn == _ATTEMPTS_PER_STEP * (len(draft.steps) + 1):
                break
            # A write that has often failed would spoil each chain.
            covers = any(self._failures[key] < 3 for key in list(self._uncovered)[:1])
            if not (self.random.random() < 0.6 and draft.take(kinds.sequel(draft))):
                draft.take(self._cover(draft) if covers else self.random.choice(_LINKS)(draft))
            is_long_enough = not self._needs_long or len(draft.lookups) + len(draft.calls) >= LONG
            if len(draft.steps) == _MAX_STEPS or (len(draft.steps) >= length and is_long_enough):
                break
        return len(draft.steps) > 1

    def _across(self, drafts: list[Draft]) -> bool:
        """Work in one twin, and then a write in another that needs a value from the first."""
        first, second, *others = drafts
        if not any(second.take(kinds.with_value_from(first, second)) for _ in range(_ATTEMPTS_PER_STEP)):
            return False
        for draft in (first, *self.random.sample([second, *others], self.random.randint(0, 1))):
            any(draft.take(self.random.choice(_LINKS)(draft)) for _ in range(_ATTEMPTS_PER_STEP))
        return True

    def _keep(self, kind: str, seed: int, setups: list[Draft], drafts: list[Draft]) -> bool:
        forms = [step.form for draft in drafts for step in draft.steps if step.form]
        task = assemble(drafts, forms[0].kind if kind == "cover" else kind, seed, setups)
        answer = str(normal(task.answer)) if task.expects_answer else None
        if (
            task.difficulty not in self.difficulties
            or len(task.instruction) > _MAX_INSTRUCTION
            or task.instruction.encode() in self._goals
            or (len(self.kinds) >= 5 and self._wordings[task.wording] >= max(1, self.count // 5))
            or (answer and self._answers[answer] >= max(1, (self._answers.total() + 1) // 10))
        ):
            return False
        try:
            task, warnings = examine(self.twin, msgspec.structs.replace(identified(task), state=self.state))
        except TaskError:
            return False
        if warnings and (len(forms) < 2 or kind == "across"):
            self.masked[task.reference[-1].tool] = warnings[0]
        lookups = [draft.lookups for draft in drafts]
        goal = canonical(msgspec.to_builtins([task.changes, lookups, answer] if answer else task.changes))
        if warnings or goal in self._goals or EXACTLY.encode() in goal:
            return False
        self._goals |= {goal, task.instruction.encode()}
        self.tasks.append(task)
        self._long += len(task.reference) >= LONG
        self._wordings[task.wording] += 1
        self._answers.update([answer] if answer else [])
        for form in forms:
            self._uncovered.pop((form.tool.name, form.kind), None)
        return True
