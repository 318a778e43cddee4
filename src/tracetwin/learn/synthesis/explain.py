"""The search for the cheapest expression that explains a value.

Each proposer has a least cost, and they are asked in that order until none could come near the best so far.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any, TypeVar

from tracetwin.core.context import Stop
from tracetwin.core.evidence import Example, History, Purpose
from tracetwin.core.parts import Expression, is_generated
from tracetwin.core.schema import EntityType
from tracetwin.learn.lexicon import MARGIN, Cost
from tracetwin.learn.synthesis.expressions import (
    aggregates,
    cases,
    changes,
    clocks,
    constants,
    embeds,
    generated,
    numbers,
    pages,
    structures,
    tables,
    templates,
    terms,
)
from tracetwin.learn.synthesis.expressions.question import Candidate, Proposer, Question
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, distinct

# Guesses are drawn from, and tested on, this many examples. The gate then tests the winner on all.
MAX_EXAMPLES = 60

Guess = TypeVar("Guess")
Proposers = Sequence[tuple[float, Proposer]]


_WRITES = "create update"
_CALLS = "create update reply"
_FIELDS = "create update formula"
_ALL = "create update formula reply"

# Each proposer, with its least cost and the purposes that it serves.
_TABLE: tuple[tuple[float, Proposer, str], ...] = (
    (Cost.ECHO, terms.echoes, _WRITES),
    (Cost.COPY, terms.copies, _ALL),
    (Cost.FUNCTION, terms.functions, _ALL),
    (Cost.DIGEST, terms.digests, _FIELDS),
    (Cost.ARITHMETIC, numbers.arithmetic, _FIELDS),
    (Cost.TEMPLATE, templates.templates, _ALL),
    (Cost.SPLICE, templates.splices, _WRITES),
    (Cost.TABLE, tables.expansions, _WRITES),
    (Cost.SIBLING, tables.siblings, "create"),
    (Cost.KEYED, tables.tables, _FIELDS),
    (Cost.BANDS, tables.bands, _FIELDS),
    (Cost.ADJUSTED_ECHO, tables.adjusted_echoes, _WRITES),
    (Cost.OTHER_VIEW, embeds.other_views, "formula"),
    (Cost.CHILDREN, embeds.children, "formula"),
    (Cost.RESOLVED_NAME, embeds.resolved_names, _WRITES),
    (Cost.PER_RESPONSE, generated.per_response, "reply"),
    (Cost.ENTITY_TAG, generated.entity_tags, "reply"),
    (Cost.ID, generated.ids, "create"),
    (Cost.CLOCK, clocks.clocks, _CALLS),
    (Cost.COUNTER, generated.revisions, _CALLS),
    (Cost.COUNTER, generated.child_ids, _WRITES),
    (Cost.RANDOM, generated.revisions_in_texts, _WRITES),
    (Cost.COUNTER, generated.sequences, _WRITES),
    (Cost.RANDOM, generated.random_values, _CALLS),
    (Cost.KEYED, aggregates.firsts, "create"),
    (Cost.TOTAL, aggregates.totals, "reply"),
    (Cost.ANCESTRY, aggregates.ancestry, "formula"),
    (Cost.COUNT, aggregates.counts, "formula"),
    (Cost.SUM, aggregates.sums, "formula"),
    (Cost.SUM, aggregates.subtotals, "reply"),
    (Cost.VALUES_IN_USE, aggregates.values_in_use, "formula reply"),
    (Cost.COUNT_IN_A_REPLY, aggregates.counts, "reply"),
    (Cost.PAGE, pages.page_values, "reply"),
    (Cost.WHEN_PAGED, pages.only_when_paged, "reply"),
    (Cost.KEPT, changes.kept, "update"),
    (Cost.LINK, changes.links, "update"),
    (Cost.CHANGE, changes.changes, "update"),
    (Cost.CHANGE, changes.changed_children, "update"),
    (Cost.MERGE, changes.merges, "update"),
    (Cost.ENTRY, changes.entries, _WRITES),
    (Cost.ECHO, structures.rearranged, _WRITES),
    (Cost.COPY, structures.shown_children, "reply"),
    (Cost.LOOP, structures.loops, _WRITES),
    (Cost.STRUCTURE, structures.objects, _ALL),
    (Cost.STRUCTURE, structures.arrays, _ALL),
    (Cost.NAMED_MEMBER, cases.named_members, _WRITES),
    (Cost.BLANK, cases.blanks, _FIELDS),
    (Cost.REAL_CHANGE, cases.real_changes, "update"),
    (Cost.CONDITION, cases.any_members, _WRITES),
    (Cost.SWITCH, cases.switches, _FIELDS),
    (Cost.CONSTANT, constants.constants, "create reply"),
    (Cost.CONSTANT, constants.stamps, "update"),
    (Cost.USUAL, constants.stored_defaults, "formula"),
    (Cost.CONSTANT_IN_A_FORMULA, constants.constants, "formula"),
)
PROPOSERS: dict[str, Proposers] = {
    purpose: sorted(((cost, propose) for cost, propose, used in _TABLE if purpose in used), key=itemgetter(0))
    for purpose in _ALL.split()
}
# For the fields that hold references.
EMBEDS: Proposers = ((0, embeds.children), (2, embeds.repeated_links), (3, embeds.lookups))


@dataclass(frozen=True)
class Explainer:
    history: History
    memo: dict[Hashable, Any] = field(default_factory=dict)

    def question(
        self,
        purpose: Purpose,
        pointer: str,
        examples: list[Example],
        type: EntityType | None,
        settled: frozenset[str] | None = None,
    ) -> Question:
        known = [example for example in examples if example.value is not UNKNOWN]
        # The calls of a write are sampled already, and so that every outline of body is among them.
        chosen = known if purpose in ("create", "update") else sample(known)
        return Question(purpose, pointer, chosen, type, self.history, self.answer, settled, self.memo)

    def explain(
        self, purpose: Purpose, pointer: str, examples: list[Example], type: EntityType | None
    ) -> Expression | None:
        return self.answer(self.question(purpose, pointer, examples, type))

    def answer(self, question: Question) -> Expression | None:
        return cheapest(question, PROPOSERS[question.purpose])


def cheapest(question: Question, proposers: Proposers) -> Expression | None:
    """The cheapest expression that the examples do not contradict, with its rivals."""
    if any(value is UNKNOWN for value in question.values):
        question = replace(
            question, examples=[example for example in question.examples if example.value is not UNKNOWN]
        )
    survivors, limit = [], float(Cost.UNEXPLAINED)
    for least, propose in proposers if question.examples else ():
        if least > limit:
            break
        if best := _best_of(question, propose, limit - least):
            survivors.append(Candidate(best.expression, least + best.cost))
            limit = min(limit, least + best.cost + MARGIN)
    return question.with_rivals(survivors).expression if survivors else None


def guesses(proposals: Iterable[Guess]) -> Iterator[Guess]:
    """Proposals, up to the first that the interpreter would refuse to evaluate."""
    with suppress(Stop):
        yield from proposals


def sample(examples: list[Example]) -> list[Example]:
    step = -(-len(examples) // MAX_EXAMPLES)
    return examples[::step] if step > 1 else examples


def _best_of(question: Question, propose: Proposer, limit: float) -> Candidate | None:
    best = None
    for candidate in guesses(propose(question)):
        is_cheaper = candidate.cost < best.cost if best else candidate.cost <= limit
        if (
            is_cheaper
            and question.survives(candidate.expression)
            and not _only_peeks(question, candidate.expression)
        ):
            best = candidate
            if best.cost <= 0:
                break
    return best


def _only_peeks(question: Question, expression: Expression) -> bool:
    """Whether a generated value tells the rows of one answer apart only by looking at the recording.

    Served, it would give them all one value. Or else the answers hold it steady, and it would not.
    """
    if question.purpose != "reply" or len({example.ordinal for example in question.examples}) == len(
        question.examples
    ):
        return False
    by_answer: dict[int, list[Example]] = {}
    for example in question.examples if is_generated(expression) else ():
        by_answer.setdefault(example.ordinal, []).append(example)
    for ordinal, examples in by_answer.items():
        recorded = distinct(example.value for example in examples)
        blind = distinct(replace(example, value=ABSENT).outcome(expression) for example in examples)
        is_a_read = ordinal not in question.history.targets
        if len(recorded) > 1 and (is_a_read or (len(blind) == 1 and not read_clock(recorded[0]))):
            return True
    return False
