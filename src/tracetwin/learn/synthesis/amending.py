"""Containing failure: a call that no rule explains costs its own cell, or the calls like it, and no more."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import Example, History
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression, parts_of
from tracetwin.gate.findings import Finding
from tracetwin.language.outliers import LEFT_OUT, MarkUnknown, NoOutlier, Trait, traits_of
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.values.data import UNKNOWN, Json, equal

_FEW_EXAMPLES = 12  # so many are explained at once
_FIRST_SAMPLE = 6
_MAX_ROUNDS = 8
_ENOUGH_CALLS = 2  # a single call is explained by constants, whatever it did
_CALLS_PER_OUTLIER = 3


def explain_most(question: Question, answer: Callable[[Question], Expression | None]) -> Expression | None:
    """An expression for all examples, or else for all but a few outliers, which the gate will find again."""

    def ask(examples: list[Example]) -> Expression | None:
        return answer(replace(question, examples=sorted(examples, key=lambda example: example.ordinal)))

    examples = question.examples
    for_all = answer(question) if len(examples) <= _FEW_EXAMPLES else None
    if len(examples) <= _CALLS_PER_OUTLIER or (for_all and not _lists_values(for_all)):
        return for_all
    traits = _traits([example.context.body for example in examples])
    if (for_most := _grown(examples, traits, ask)) is None:
        return for_all
    outliers = {n for n, example in enumerate(examples) if not _fits(for_most, example)}
    # A table of the recorded values fits anything, so it yields to a rule whose outliers are odd calls.
    if for_all and (_lists_values(for_most) or not _telling_apart(dict(enumerate(traits)), outliers)):
        return for_all
    return for_most if len(outliers) * _CALLS_PER_OUTLIER <= len(examples) - len(outliers) else for_all


def _grown(
    examples: list[Example], traits: list[set[Trait]], ask: Callable[[list[Example]], Expression | None]
) -> Expression | None:
    """Guessed from the most ordinary calls. Each example that it misses is then tried as one more."""

    def missed_by(rule: Expression) -> list[int]:
        return [n for n in ranked if not _settles(rule, examples[n])]

    counts = Counter(trait for found in traits for trait in found)
    ranked = sorted(range(len(examples)), key=lambda n: sum(1 / counts[trait] for trait in traits[n]))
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
    ordinals = sorted({*finding.calls, *finding.missed})
    traits = dict(zip(ordinals, _traits([history.exchanges[n].call.body for n in ordinals]), strict=True))
    missed: dict[str | None, set[int]] = {}
    for miss in finding.misses:
        missed.setdefault(miss.cell, set()).add(miss.ordinal)
    for cell, calls in missed.items():
        telling = _telling_apart(traits, calls)
        if not (telling or finding.objections):
            continue
        if cell is not None and (mark := MarkUnknown(cell, telling)) not in operation.effects:
            operation = replace(operation, effects=(*operation.effects, mark))
        elif telling:
            operation = replace(operation, guards=(*operation.guards, NoOutlier(telling)))
        else:
            return None
    return None if operation is finding.operation else operation


def _telling_apart(traits: dict[int, set[Trait]], outliers: set[int]) -> tuple[Trait, ...]:
    """The traits that only the outliers have; none unless each of them has one."""
    ordinary = [found for ordinal, found in traits.items() if ordinal not in outliers]
    own = [traits[ordinal].difference(*ordinary) for ordinal in outliers]
    return tuple(sorted(set[Trait]().union(*own))) if len(ordinary) >= _ENOUGH_CALLS and all(own) else ()


def _traits(bodies: Sequence[Json]) -> list[set[Trait]]:
    """Of each body. To leave out a member that most of the others send is a trait too."""
    traits = [set(traits_of(body)) for body in bodies]
    places = [{pointer for pointer, _ in found} for found in traits]
    senders = Counter(pointer for sent in places for pointer in sent)
    usual = {pointer for pointer, count in senders.items() if count * 2 > len(bodies)}
    return [
        found | {(pointer, LEFT_OUT) for pointer in usual - sent}
        for found, sent in zip(traits, places, strict=True)
    ]
