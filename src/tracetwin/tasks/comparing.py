"""Comparing the changes that a task expects with those that an agent made."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from tracetwin.tasks.assertions import EXACTLY, holds, is_assertion, is_set
from tracetwin.tasks.changes import renumbered
from tracetwin.tasks.incidentals import Incidentals
from tracetwin.tasks.task import Change
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, frozen, quoted

# Only created entities that are alike in every field can be paired in more than one way.
_MAX_PAIRINGS = 720


@dataclass(frozen=True)
class Grade:
    missing: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()
    _earned: float = field(default=0.0, repr=False, compare=False)
    _goals: int = field(default=0, repr=False, compare=False)

    @property
    def score(self) -> float:
        """1 if nothing is missing or extra, and else 0."""
        return 0.0 if self.missing or self.extra else 1.0

    @property
    def partial(self) -> float:
        """The share of the task's goals that were reached. Each extra counts as one more that was not."""
        return self.score or round(self._earned / max(1, self._goals + len(self.extra)), 4)

    def to_json(self) -> JsonObject:
        return {
            "score": self.score,
            "partial": self.partial,
            "missing": list(self.missing),
            "extra": list(self.extra),
        }

    @staticmethod
    def of_one(is_reached: bool, failure: str) -> Grade:
        return Grade(() if is_reached else (failure,), (), float(is_reached), 1)

    def about(self, twin: str) -> Grade:
        """With the name of one of several twins before each line."""
        lead = f"{twin}: " if twin else ""
        missing, extra = (tuple(lead + line for line in lines) for lines in (self.missing, self.extra))
        return Grade(missing, extra, self._earned, self._goals)

    def __add__(self, other: Grade) -> Grade:
        return Grade(
            self.missing + other.missing,
            self.extra + other.extra,
            self._earned + other._earned,
            self._goals + other._goals,
        )


class Comparison:
    """A pairing gives, for each expected creation, the number of the actual one that stands for it.

    `sent` holds the names and texts that the agent wrote, which are its doing wherever they are stored.
    `usual` is all that the reference changes, whether the task lists it or not.
    """

    def __init__(
        self,
        expected: Sequence[Change],
        actual: Sequence[Change],
        incidentals: Incidentals,
        sent: Collection[tuple[str, str]] = (),
        usual: Sequence[Change] = (),
    ) -> None:
        repeats = [
            change for change in expected if change.change == "created" for _ in range(1, change.count)
        ]
        self._expected, self._actual = [*expected, *repeats], actual
        self._incidentals, self._sent = incidentals, sent
        self._usual = {
            (_place(change), at, frozen(renumbered(value, {})))
            for change in usual
            for at, value in change.fields.items()
        }

    def best(self) -> Grade:
        grades = []
        for pairing in islice(self._pairings(), _MAX_PAIRINGS):
            grades.append(self._grade(pairing))
            if grades[-1].score:
                break
        return min(grades, key=lambda grade: len(grade.missing) + len(grade.extra))

    def _pairings(self) -> Iterator[dict[int, int]]:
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
            pending += [(done + 1, longer) for longer in extended or [pairing]]

    def _grade(self, pairing: dict[int, int]) -> Grade:
        total, unmatched = Grade(), dict(enumerate(self._actual))
        by_place = {_place(change): number for number, change in unmatched.items()}
        for number, wanted in enumerate(self._expected):
            partner = pairing.get(number) if wanted.change == "created" else by_place.get(_place(wanted))
            if partner not in unmatched:
                total += Grade.of_one(False, f"{name_of(wanted)} was not {wanted.change}{_details(wanted)}.")
                continue
            absent, surplus = self._differences(wanted, unmatched.pop(partner), pairing)
            earned = 1 - len(absent) / max(1, len(wanted.fields) + len(wanted.removed))
            total += Grade(tuple(absent), tuple(surplus), earned, 1)
        for change in map(self._without_incidentals, unmatched.values()):
            if change.change != "updated" or change.fields or change.removed:
                total += Grade(extra=(f"{name_of(change)} was {change.change}{_details(change)}.",))
        return total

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
            free = (other for other in self._creations(change) if other not in pairing.values())
            if ranked := sorted((self._distance(change, other), other) for other in free):
                pairing[number] = ranked[0][1]
        return pairing

    def _differences(
        self, wanted: Change, actual: Change, pairing: dict[int, int] | None
    ) -> tuple[list[str], list[str]]:
        ours = {number: number for number in range(len(self._expected))} if pairing is not None else {}
        theirs = {actual: expected for expected, actual in (pairing or {}).items()}
        missing = []
        for pointer, value in wanted.fields.items():
            found = renumbered(_plain(actual.fields.get(pointer, ABSENT)), theirs)
            if not holds(
                renumbered(self._incidentals.masked(wanted.type, pointer, value), ours), found, pointer
            ):
                now = "was not set" if found is ABSENT else f"is {quoted(found)}"
                missing.append(f"{name_of(wanted)}: {pointer} should be {quoted(value)}, and {now}.")
        kept = (pointer for pointer in wanted.removed if pointer not in actual.removed)
        missing += [f"{name_of(wanted)}: {pointer} was not removed." for pointer in kept]
        rest = self._without_incidentals(actual)
        extra = [
            f"{name_of(actual)}: {pointer} was set to {quoted(_plain(value))}."
            for pointer, value in rest.fields.items()
            if pointer not in wanted.fields
            and (_place(actual), pointer, frozen(renumbered(value, {}))) not in self._usual
        ]
        lost = (pointer for pointer in rest.removed if pointer not in wanted.removed)
        return missing, extra + [f"{name_of(actual)}: {pointer} was removed." for pointer in lost]

    def _without_incidentals(self, change: Change) -> Change:
        fields = {
            at: value for at, value in change.fields.items() if not self._is_incidental(change, at, value)
        }
        removed = tuple(
            at for at in change.removed if not self._incidentals.cover(change.type, at, created=False)
        )
        return replace(change, fields=fields, removed=removed)

    def _is_incidental(self, change: Change, pointer: str, value: Json) -> bool:
        if change.change == "created":
            return self._incidentals.cover(change.type, pointer)
        if _plain(value) is not value and is_set(pointer, _plain(value)):
            return True
        was_sent = isinstance(value, str) and (pointers.last_name(pointer), value) in self._sent
        return not was_sent and self._incidentals.excuse(change.type, pointer, value)


def name_of(change: Change) -> str:
    if change.change == "created":
        return f"One of the {change.type}"
    return change.path if change.id is None else f"{change.path.rstrip('/')}/{change.id}"


def _plain(value: Json) -> Json:
    """An array that was only reordered is marked as such among the changes."""
    return value.get(EXACTLY, value) if is_assertion(value) else value


def _place(change: Change) -> tuple[str, str, str, str | None]:
    return change.change, change.type, change.path, change.id


def _details(change: Change) -> str:
    details = [f"{pointer} = {quoted(_plain(value))}" for pointer, value in change.fields.items()]
    details += [f"no {pointer}" for pointer in change.removed]
    return f" with {', '.join(details)}" if details else ""
