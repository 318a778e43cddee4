"""The search for the cheapest expression that explains a value.

Each proposer has a least cost, and they are asked in that order until none could come near the best so far.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from tracetwin.core.context import Stop
from tracetwin.core.evidence import Example, History, Purpose
from tracetwin.core.parts import Expression, is_generated
from tracetwin.core.schema import EntityType
from tracetwin.learn.lexicon import MARGIN, Cost
from tracetwin.learn.synthesis.expressions import (
    aggregates,
    children,
    combinations,
    conditions,
    copies,
    embeds,
    functions,
    generated,
    pages,
    relations,
    stamps,
    structures,
    switches,
    templates,
)
from tracetwin.learn.synthesis.expressions.question import Candidate, Proposer, Question
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, distinct

# Guesses are drawn from, and tested on, this many examples. The gate then tests the winner on all.
MAX_EXAMPLES = 60

Guess = TypeVar("Guess")
Proposers = Sequence[tuple[float, Proposer]]


def _by_cost(*proposers: tuple[float, Proposer]) -> Proposers:
    return sorted(proposers, key=lambda pair: pair[0])


_ANY_VALUE: Proposers = (
    (Cost.COPY, copies.copies),
    (Cost.FUNCTION, functions.functions),
    (Cost.TEMPLATE, templates.templates),
    (Cost.STRUCTURE, structures.objects),
    (Cost.STRUCTURE, structures.arrays),
)
_GENERATED: Proposers = (
    (Cost.CLOCK, generated.clocks),
    (Cost.COUNTER, generated.revisions),
    (Cost.RANDOM, generated.random_values),
)
_WRITTEN: Proposers = (
    *_ANY_VALUE,
    *_GENERATED,
    (Cost.ECHO, copies.echoes),
    (Cost.ECHO, structures.rearranged),
    (Cost.NAMED_MEMBER, conditions.named_members),
    (Cost.RESOLVED_NAME, relations.resolved_names),
    (Cost.ARITHMETIC, combinations.arithmetic),
    (Cost.ARITHMETIC, combinations.day_counts),
    (Cost.TABLE, switches.expansions),
    (Cost.LOOP, structures.loops),
    (Cost.COUNTER, children.child_ids),
    (Cost.NULLABLE, conditions.nullable),
    (Cost.ENTRY, structures.entries),
    (Cost.ADJUSTED_ECHO, switches.adjusted_echoes),
    (Cost.CONDITION, conditions.any_members),
    (Cost.SWITCH, switches.switches),
)
PROPOSERS: dict[str, Proposers] = {
    "create": _by_cost(
        *_WRITTEN,
        (Cost.ID, generated.ids),
        (Cost.COUNTER, generated.sequences),
        (Cost.SIBLING, relations.siblings),
        (Cost.CONSTANT, copies.constants),
    ),
    "update": _by_cost(
        (Cost.KEPT, copies.kept),
        *_WRITTEN,
        (Cost.LINK, relations.links),
        (Cost.CHANGE, combinations.changes),
        (Cost.CHANGE, children.changed_children),
        (Cost.MERGE, combinations.merges),
        (Cost.CONSTANT, stamps.stamps),
        (Cost.REAL_CHANGE, conditions.real_changes),
    ),
    "reply": _by_cost(
        *_ANY_VALUE,
        *_GENERATED,
        (Cost.PER_RESPONSE, generated.per_response),
        (Cost.COPY, children.shown_children),
        (Cost.TOTAL, aggregates.totals),
        (Cost.PAGE, pages.page_values),
        (Cost.SUM, aggregates.subtotals),
        (Cost.WHEN_PAGED, pages.only_when_paged),
        (Cost.ENTITY_TAG, generated.entity_tags),
        (Cost.COUNT_IN_A_REPLY, aggregates.counts),
        (Cost.VALUES_IN_USE, aggregates.values_in_use),
        (Cost.CONSTANT, copies.constants),
    ),
    "formula": _by_cost(
        *_ANY_VALUE,
        (Cost.OTHER_VIEW, embeds.other_views),
        (Cost.ANCESTRY, aggregates.ancestry),
        (Cost.COUNT, aggregates.counts),
        (Cost.SUM, aggregates.sums),
        (Cost.CHILDREN, embeds.children),
        (Cost.VALUES_IN_USE, aggregates.values_in_use),
        (Cost.INHERITED, relations.inherited),
        (Cost.ARITHMETIC, combinations.arithmetic),
        (Cost.ARITHMETIC, combinations.day_counts),
        (Cost.DIGEST, combinations.digests),
        (Cost.FLAG, conditions.flags),
        (Cost.CAPTION, conditions.captions),
        (Cost.NULLABLE, conditions.nullable),
        (Cost.CONDITION, conditions.empty_fields),
        (Cost.SWITCH, switches.switches),
        (Cost.USUAL, copies.stored_defaults),
        (Cost.CONSTANT_IN_A_FORMULA, copies.constants),
    ),
}
# For the fields that hold references.
EMBEDS: Proposers = ((0, embeds.children), (1, relations.first_links), (2, embeds.lookups))


@dataclass(frozen=True)
class Explainer:
    history: History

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
        return Question(purpose, pointer, chosen, type, self.history, self.answer, settled)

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
