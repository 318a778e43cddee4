"""A question about one value, and the candidates for its answer."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from tracetwin.core.context import EvalContext, Stop
from tracetwin.core.evidence import Example, History, Purpose, Target
from tracetwin.core.parts import Expression, is_generated
from tracetwin.core.schema import EntityType, Reference
from tracetwin.core.state import Row
from tracetwin.language.doubts import Agreed
from tracetwin.learn.lexicon import MARGIN
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Blank, Json, JsonObject, distinct, equal, is_empty, merged

_MAX_HELD_EXAMPLES = 20
_MAX_RIVALS = 6

Result = TypeVar("Result")


class Candidate(NamedTuple):
    expression: Expression
    cost: float = 0  # beyond that of its proposer


class Update(NamedTuple):
    """What one recorded write found at the question's place, and what it left there."""

    ordinal: int
    body: Json
    cells: JsonObject  # all that it left
    old: Json
    new: Json


@dataclass(frozen=True)
class Question:
    """What explains the value at one place, in all of these examples?"""

    purpose: Purpose
    pointer: str  # within a row's cells, or within an answer
    examples: list[Example]
    type: EntityType | None
    history: History
    answer: Callable[[Question], Expression | None]  # for a proposer that asks about a part of the value
    settled: frozenset[str] | None = None  # the row's cells that may be read; None for all
    memo: dict[Hashable, Any] = field(default_factory=dict)  # shared by all questions about one history
    within: tuple[str, ...] = ()  # what the questions that led here were building
    is_a_branch: bool = False  # whether its examples are those of one value of some subject
    part: Callable[[Json], Json] | None = None  # cuts a held value down to what the examples are of

    @property
    def name(self) -> str:
        return pointers.last_name(self.pointer)

    @property
    def context(self) -> EvalContext:
        return self.examples[0].context

    @cached_property
    def values(self) -> list[Json]:
        return [example.value for example in self.examples]

    @cached_property
    def variety(self) -> int:
        """How many distinct values there are, apart from empty ones."""
        return len(distinct(value for value in self.values if not is_empty(value)))

    @property
    def varies(self) -> bool:
        return self.variety > 1

    @property
    def is_finely_split(self) -> bool:
        """Whether its examples were picked out so closely that a law among them would be chance."""
        return sum(building.startswith(("a test", "a switch")) for building in self.within) > 1

    @cached_property
    def telling(self) -> Example:
        """The example to draw guesses from: the one whose value is least likely to match by chance."""
        return max(
            self.examples, key=lambda example: 0 if is_empty(example.value) else len(str(example.value))
        )

    @property
    def rows(self) -> list[Row]:
        """Every row of the type that the capture showed, as it first stood."""
        return self.history.rows[self.type.name] if self.type else []

    @property
    def references(self) -> list[Reference]:
        return self.context.schema.references_from(self.type.name) if self.type else []

    @property
    def reference(self) -> Reference | None:
        """The one whose id the question is about."""
        return next((link for link in self.references if link.pointers[-1] == self.pointer), None)

    @cached_property
    def held(self) -> list[Json]:
        """The value at this place in each of those rows."""
        rows = self.rows if self.purpose != "reply" else []
        values = (value for row in rows for value in pointers.gather(row.cells, self.pointer))
        return [value for value in map(self._part_of, values) if value is not UNKNOWN]

    @cached_property
    def held_examples(self) -> list[Example]:
        """The entities that stood at the start, each as if a call had just sent its fields.

        Later writes may have changed them, so they weigh for or against a reading and never rule it out.
        """
        if self.type is None or self.purpose not in ("create", "update") or "/*" in self.pointer:
            return []
        state, examples = self.history.before[0], []
        outline = reduce(merged, (example.context.body for example in self.examples))
        for row in islice(state.tables[self.type.name], _MAX_HELD_EXAMPLES):
            value = self._part_of(pointers.get(row.cells, self.pointer))
            # An entity on which an update has left nothing may not have had one.
            if value is not UNKNOWN and (self.purpose == "create" or value not in (None, ABSENT)):
                body = _filled_from(outline, row.cells)
                context = replace(self.context, state=state, body=body, parameters={}, before=row, row=row)
                examples.append(Example(context, value, 0))
        return examples

    @property
    def updates(self) -> Iterator[Update]:
        """All recorded updates of the type that show this place, by whichever route."""
        history = self.history
        by_type = self.remembered("updates", lambda: _updates_by_type(history))
        for ordinal, target in by_type.get(self.type.name, ()) if self.type else ():
            if before := history.before[ordinal].row(target.type, target.key):
                old = pointers.get(before.cells, self.pointer)
                cells = history.outcomes.get((ordinal, target.key), {})
                if cells and old is not UNKNOWN and (new := pointers.get(cells, self.pointer)) is not UNKNOWN:
                    yield Update(ordinal, target.body, cells, old, new)

    def remembered(self, key: Hashable, work_out: Callable[[], Result], *owners: object) -> Result:
        """Worked out once for a key and some objects, which are held so that their ids stay taken."""
        key = key, *map(id, owners)
        if key not in self.memo:
            self.memo[key] = work_out(), owners
        result: Result = self.memo[key][0]
        return result

    def outcomes(self, expression: Expression) -> list[Json]:
        return [example.outcome(expression) for example in self.examples]

    def on_held(self, expression: Expression) -> tuple[list[Example], int]:
        """The held entities that an expression gets right, and how many it gets wrong."""
        right, wrong = [], 0
        for example in self.held_examples:
            outcome = example.outcome(expression)
            if equal(outcome, example.value):
                right.append(example)
            elif not isinstance(outcome, Blank | Stop):
                wrong += is_empty(outcome) or not is_generated(expression)
        return right, wrong

    def ask(
        self, building: str, examples: Iterable[Example], step: str | None = None, *, branch: bool = False
    ) -> Expression | None:
        """Ask about some of the examples, or about one step inside the value."""
        inner = replace(
            self,
            pointer=self.pointer if step is None else pointers.child(self.pointer, step),
            examples=list(examples),
            within=(*self.within, building),
            is_a_branch=self.is_a_branch or branch,
        )
        return self.answer(inner)

    def survives(self, expression: Expression) -> bool:
        """The one test of a guess: no example contradicts it, and one at least shows it right."""
        shown = False
        for example in self.examples:
            outcome = example.outcome(expression)
            # A formula stands in for what was shown, so it must give all of that.
            if outcome is not UNKNOWN or self.purpose == "formula":
                if not equal(outcome, example.value):
                    return False
                shown = True
        return shown

    def choose(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        """The cheapest candidate that survives, with its rivals; or nothing."""
        survivors: list[Candidate] = []
        for candidate in sorted(candidates, key=lambda candidate: candidate.cost):
            if survivors and candidate.cost > survivors[0].cost + MARGIN:
                break
            if self.survives(candidate.expression):
                survivors.append(candidate)
        if survivors:
            yield self.with_rivals(survivors)

    def with_rivals(self, survivors: list[Candidate]) -> Candidate:
        """The cheapest, together with those that cost about as much and suit the held entities as well."""
        ranked = sorted(survivors, key=lambda candidate: candidate.cost)
        cost, rivals = ranked[0].cost, list[Expression]()
        for candidate in ranked:
            if candidate.cost <= cost + MARGIN and candidate.expression not in rivals:
                rivals.append(candidate.expression)
        if len(rivals) > 1:
            misses = [self.on_held(rival)[1] for rival in rivals]
            rivals = [rival for rival, missed in zip(rivals, misses, strict=True) if missed == min(misses)]
        return Candidate(Agreed(tuple(rivals[:_MAX_RIVALS])) if len(rivals) > 1 else rivals[0], cost)

    def _part_of(self, value: Json) -> Json:
        return self.part(value) if self.part and value is not UNKNOWN else value


Proposer = Callable[[Question], Iterable[Candidate]]


def entities_in(examples: Iterable[Example]) -> set[int]:
    return {example.context.row.key for example in examples if example.context.row}


def _updates_by_type(history: History) -> dict[str, list[tuple[int, Target]]]:
    by_type: dict[str, list[tuple[int, Target]]] = {}
    for ordinal, targets in history.targets.items():
        for target in targets:
            if target.kind == "update":
                by_type.setdefault(target.type, []).append((ordinal, target))
    return by_type


def _filled_from(body: Json, cells: JsonObject) -> Json:
    """A body of the same outline, with a row's values."""
    if not isinstance(body, dict):
        return ABSENT
    members = {
        name: cells[name] if name in cells else _filled_from(sent, cells) for name, sent in body.items()
    }
    return {name: value for name, value in members.items() if not isinstance(value, Blank | None)}
