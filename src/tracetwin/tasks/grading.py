"""Grading: the expected changes happened, nothing else did, and the answer is right."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace

from tracetwin.api import Twin
from tracetwin.engine.documents import from_document
from tracetwin.engine.episode import Episode
from tracetwin.tasks.changes import changes_between, incidentals_of, intended_changes, renumbered
from tracetwin.tasks.incidentals import Incidentals
from tracetwin.tasks.playing import failure, play, start, start_state
from tracetwin.tasks.stored import as_stored
from tracetwin.tasks.task import Change, Task, TaskError
from tracetwin.tasks.tier import GivenOverrides, on_tier, on_tier_of
from tracetwin.values.data import ABSENT, Json, JsonObject, UnusableJsonError, equal, loads, quoted

# Only created entities that are alike in every field can be paired in more than one way.
_MAX_PAIRINGS = 720
_LEAD_IN = re.compile(r"^(final )?answer\W*?:", re.IGNORECASE)
_DECORATION = " \t*`\"'“”"


@dataclass(frozen=True)
class Grade:
    missing: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()

    @property
    def score(self) -> float:
        """1 if nothing is missing or extra, and else 0."""
        return 0.0 if self.missing or self.extra else 1.0

    def to_json(self) -> JsonObject:
        return {"score": self.score, "missing": list(self.missing), "extra": list(self.extra)}


def grade(
    twin: Twin,
    task: Task,
    end: Episode | JsonObject,
    answer: Json = None,
    *,
    infer: bool = False,
    overrides: GivenOverrides = None,
) -> Grade:
    """Grade an episode, or a state document, and the agent's final reply.

    `infer` and `overrides` say how the episode of a document was served. An episode knows that itself.
    """
    twin = on_tier_of(twin, end) if isinstance(end, Episode) else on_tier(twin, infer, overrides)
    outcome = _grade_changes(twin, task, end)
    if not task.expects_answer or is_right(task.answer, answer):
        return outcome
    given = "none was given" if answer is None else f"the reply was {quoted(answer)}"
    return Grade((*outcome.missing, f"The answer is {quoted(task.answer)}, and {given}."), outcome.extra)


def _grade_changes(twin: Twin, task: Task, end: Episode | JsonObject) -> Grade:
    expected, first = expected_changes(twin, task), start_state(twin, task)
    if isinstance(end, Episode):
        last = end._state
    else:
        last = as_stored(twin, from_document(twin._model, end), first, expected)
    actual = changes_between(twin._model.schema, first, last)
    comparison = _Comparison(expected, actual, incidentals_of(twin))
    grades = []
    for pairing in islice(comparison.pairings(), _MAX_PAIRINGS):
        grades.append(comparison.grade(pairing))
        if grades[-1].score:
            break
    return min(grades, key=lambda each: len(each.missing) + len(each.extra))


def expected_changes(
    twin: Twin, task: Task, *, infer: bool = False, overrides: GivenOverrides = None
) -> tuple[Change, ...]:
    if task.changes is not None:
        return task.changes
    twin = on_tier(twin, infer, overrides)
    calls = list(play(start(twin, task), task.reference))
    for number, played in enumerate(calls):
        if played.answer.refusal:
            raise TaskError(f"Reference call {number} of {quoted(task.id)} is refused: {failure(played)}")
    return intended_changes(twin, calls)


def is_right(expected: Json, reply: Json) -> bool:
    """The whole reply or its last line must be the answer, so that naming several guesses earns nothing."""
    if not isinstance(reply, str):
        return reply is not None and _normal(reply) == _normal(expected)
    last_line = (reply.strip().splitlines() or [""])[-1]
    texts = (reply, last_line, _LEAD_IN.sub("", last_line.lstrip(_DECORATION)))
    if not isinstance(expected, list):
        return any(_normal(text) == _normal(expected) for text in texts)
    return any(_normal(_elements(text)) == _normal(expected) for text in texts)


def _elements(text: str) -> list[Json]:
    try:
        value = loads(text)
    except UnusableJsonError:
        value = None
    return value if isinstance(value, list) else re.split(r"[,\n]", text.strip())


def _normal(value: Json) -> Json:
    if isinstance(value, list):
        return sorted(map(str, map(_normal, value)))
    text = " ".join(str(value).split()).lstrip(_DECORATION).rstrip(f"{_DECORATION}.").casefold()
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


class _Comparison:
    """A pairing gives, for each expected creation, the number of the actual one that stands for it."""

    def __init__(
        self, expected: Sequence[Change], actual: Sequence[Change], incidentals: Incidentals
    ) -> None:
        self._expected, self._actual, self._incidentals = expected, actual, incidentals

    def pairings(self) -> Iterator[dict[int, int]]:
        wanted = [number for number, change in enumerate(self._expected) if change.change == "created"]
        alike = {number: self._alike(self._expected[number]) for number in wanted}
        pending: list[tuple[int, dict[int, int]]] = [(0, {})]
        while pending:
            done, pairing = pending.pop()
            if done == len(wanted):
                yield self._with_near_misses(pairing, wanted)
                continue
            free = [number for number in alike[wanted[done]] if number not in pairing.values()]
            extended = [pairing | {wanted[done]: number} for number in reversed(free)]
            pending += [(done + 1, each) for each in extended or [pairing]]

    def grade(self, pairing: dict[int, int]) -> Grade:
        missing, extra = [], []
        unmatched = dict(enumerate(self._actual))
        by_place = {_place(change): number for number, change in unmatched.items()}
        for number, wanted in enumerate(self._expected):
            partner = pairing.get(number) if wanted.change == "created" else by_place.get(_place(wanted))
            if partner not in unmatched:
                missing.append(f"{_name(wanted)} was not {wanted.change}{_details(wanted)}.")
                continue
            absent, surplus = self._differences(wanted, unmatched.pop(partner), pairing)
            missing += absent
            extra += surplus
        for change in map(self._without_incidentals, unmatched.values()):
            if change.change != "updated" or change.fields or change.removed:
                extra.append(f"{_name(change)} was {change.change}{_details(change)}.")
        return Grade(tuple(missing), tuple(extra))

    def _creations(self, wanted: Change) -> list[int]:
        return [number for number, change in enumerate(self._actual) if _place(change) == _place(wanted)]

    def _alike(self, wanted: Change) -> list[int]:
        return [number for number in self._creations(wanted) if not self._distance(wanted, number)]

    def _distance(self, wanted: Change, number: int) -> int:
        """How many fields differ, whichever created entities the references name."""
        return sum(map(len, self._differences(wanted, self._actual[number], None)))

    def _with_near_misses(self, pairing: dict[int, int], wanted: list[int]) -> dict[int, int]:
        """Pair what is left with its nearest, so that the grade names the wrong field and not the entity."""
        pairing = dict(pairing)
        for number in (number for number in wanted if number not in pairing):
            change = self._expected[number]
            free = (each for each in self._creations(change) if each not in pairing.values())
            if ranked := sorted((self._distance(change, each), each) for each in free):
                pairing[number] = ranked[0][1]
        return pairing

    def _differences(
        self, wanted: Change, actual: Change, pairing: dict[int, int] | None
    ) -> tuple[list[str], list[str]]:
        ours = {number: number for number in range(len(self._expected))} if pairing is not None else {}
        theirs = {actual: expected for expected, actual in (pairing or {}).items()}
        missing = []
        for pointer, value in wanted.fields.items():
            found = renumbered(actual.fields.get(pointer, ABSENT), theirs)
            if not equal(renumbered(value, ours), found):
                now = "was not set" if found is ABSENT else f"is {quoted(found)}"
                missing.append(f"{_name(wanted)}: {pointer} should be {quoted(value)}, and {now}.")
        kept = (pointer for pointer in wanted.removed if pointer not in actual.removed)
        missing += [f"{_name(wanted)}: {pointer} was not removed." for pointer in kept]
        rest = self._without_incidentals(actual)
        extra = [
            f"{_name(actual)}: {pointer} was set to {quoted(value)}."
            for pointer, value in rest.fields.items()
            if pointer not in wanted.fields
        ]
        lost = (pointer for pointer in rest.removed if pointer not in wanted.removed)
        return missing, extra + [f"{_name(actual)}: {pointer} was removed." for pointer in lost]

    def _without_incidentals(self, change: Change) -> Change:
        cover, excuse = self._incidentals.cover, self._incidentals.excuse
        is_new = change.change == "created"
        fields = {
            at: value
            for at, value in change.fields.items()
            if not (cover(change.type, at) if is_new else excuse(change.type, at, value))
        }
        removed = tuple(at for at in change.removed if not cover(change.type, at))
        return replace(change, fields=fields, removed=removed)


def _place(change: Change) -> tuple[str, str, str, str | None]:
    return change.change, change.type, change.path, change.id


def _name(change: Change) -> str:
    if change.change == "created":
        return f"One of the {change.type}"
    return change.path if change.id is None else f"{change.path.rstrip('/')}/{change.id}"


def _details(change: Change) -> str:
    details = [f"{pointer} = {quoted(value)}" for pointer, value in change.fields.items()]
    details += [f"no {pointer}" for pointer in change.removed]
    return f" with {', '.join(details)}" if details else ""
