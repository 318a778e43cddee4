"""Containing failure: a call that no rule explains costs its own cell, or the calls like it, and no more."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import Example, History
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression, parts_of
from tracetwin.gate.findings import Finding
from tracetwin.language.effects import Assign, only_if, unknown_cells
from tracetwin.language.guards.rejects import refusing_if
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.learn.synthesis.traits import ordinary_first, sent_by_outliers, telling_apart
from tracetwin.values.data import UNKNOWN, equal, frozen

_FEW_EXAMPLES = 12  # so many are explained at once
_FIRST_SAMPLE = 6
_MAX_ROUNDS = 8
_CALLS_PER_OUTLIER = 3


def explain_most(question: Question, answer: Callable[[Question], Expression | None]) -> Expression | None:
    """An expression for all examples, or else for all but a few outliers, which the gate will find again."""

    def ask(examples: list[Example]) -> Expression | None:
        return answer(replace(question, examples=sorted(examples, key=lambda example: example.ordinal)))

    examples = question.examples
    for_all = answer(question) if len(examples) <= _FEW_EXAMPLES else None
    # Two calls may give a cell the same value by chance, while the envelopes of answers seldom vary.
    least = 3 if question.purpose == "reply" else 4
    if len(examples) < least or (for_all and not _lists_values(for_all)):
        return for_all
    bodies = [example.context.body for example in examples]
    ranked = ordinary_first(bodies)
    for_most = _grown(examples, ranked, ask)
    if for_most is None and len(examples) > _FEW_EXAMPLES:
        # The outliers may look ordinary, and still leave most calls with one value.
        counts = Counter(frozen(example.value) for example in examples)
        for_most = _grown(examples, sorted(ranked, key=lambda n: -counts[frozen(examples[n].value)]), ask)
    if for_most is None:
        return for_all
    outliers = {n for n, example in enumerate(examples) if not _fits(for_most, example)}
    are_told_apart = bool(telling_apart(dict(enumerate(bodies)), outliers))
    # A table of the recorded values fits anything, so it yields to a rule whose outliers are odd calls.
    if for_all and (_lists_values(for_most) or not are_told_apart):
        return for_all
    needed = len(outliers) * (1 if are_told_apart else _CALLS_PER_OUTLIER)
    return for_most if len(examples) - len(outliers) > needed else for_all


def _grown(
    examples: list[Example], ranked: list[int], ask: Callable[[list[Example]], Expression | None]
) -> Expression | None:
    """Guessed from the most ordinary calls. Each example that it misses is then tried as one more."""

    def missed_by(rule: Expression) -> list[int]:
        return [n for n in ranked if not _settles(rule, examples[n])]

    sample = ranked[: min(_FIRST_SAMPLE, len(ranked) // 2 + 1)]
    if (rule := ask([examples[n] for n in sample])) is None:
        return None
    tried, missed = set(sample), missed_by(rule)
    for _ in range(_MAX_ROUNDS):
        if (next_one := next((n for n in missed if n not in tried), None)) is None:
            break
        tried.add(next_one)
        better = ask([examples[n] for n in (*sample, next_one)])
        if better and len(still_missed := missed_by(better)) < len(missed):
            rule, missed, sample = better, still_missed, [*sample, next_one]
    return rule


def _lists_values(rule: Expression) -> bool:
    return any(part.pins() for part in parts_of(rule))


def _fits(rule: Expression, example: Example) -> bool:
    outcome = example.outcome(rule)
    return outcome is UNKNOWN or equal(outcome, example.value)


def _settles(rule: Expression, example: Example) -> bool:
    """Whether the rule gives the example's value with no inference, so that its rivals agree there."""
    try:
        return equal(rule.evaluate(replace(example.context, infer=False), example.value), example.value)
    except Stop:
        return False


def amended(history: History, finding: Finding) -> Operation | None:
    """A write that claims nothing of the calls which it got wrong, if those can be told from the others."""
    operation = finding.operation
    bodies = {n: history.exchanges[n].call.body for n in sorted({*finding.calls, *finding.missed})}
    missed: dict[str | None, set[int]] = {}
    for miss in finding.misses:
        missed.setdefault(miss.cell, set()).add(miss.ordinal)
    tellings = {
        cell: telling_apart(bodies, calls, each=not finding.objections) for cell, calls in missed.items()
    }
    # Once the odd calls are set aside, the misses that are left may be too few to cost anything.
    is_last_resort = bool(finding.objections) and not any(tellings.values())
    for cell, calls in missed.items():
        if not (tellings[cell] or is_last_resort):
            continue
        telling = tellings[cell] or (sent_by_outliers(cell, bodies, calls) if cell else ())
        if (
            cell is not None
            and (mark := only_if(telling, Assign(unknown_cells(cell)))) not in operation.effects
        ):
            operation = replace(operation, effects=(*operation.effects, mark))
        elif telling:
            operation = replace(operation, guards=(*operation.guards, refusing_if("in-doubt", *telling)))
        else:
            return None
    return None if operation is finding.operation else operation
