"""Containing failure: a call that no rule explains costs its own cell, or the calls like it, and no more."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import Example, History
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression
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
    """An expression for all examples, or else for all but a few outliers, which the gate will find again.

    It is guessed from the most ordinary calls, and each example that it misses is tried as one more.
    """
    examples = question.examples
    if len(examples) <= _FEW_EXAMPLES and (rule := answer(question)):
        return rule
    if len(examples) <= _CALLS_PER_OUTLIER:
        return None
    traits = dict(
        zip(map(id, examples), _traits([example.context.body for example in examples]), strict=True)
    )
    counts = Counter(trait for found in traits.values() for trait in found)
    ranked = sorted(examples, key=lambda example: sum(1 / counts[trait] for trait in traits[id(example)]))

    def ask(some: list[Example]) -> Expression | None:
        return answer(replace(question, examples=sorted(some, key=lambda example: example.ordinal)))

    sample = ranked[: min(_FIRST_SAMPLE, len(ranked) * 2 // 3 + 1)]
    rule, outliers = ask(sample), set[int]()
    for _ in range(_MAX_ROUNDS if rule else 0):
        assert rule
        unsettled = (example for example in ranked if not _settles(rule, example))
        if not (missed := next((e for e in unsettled if id(e) not in outliers), None)):
            break
        if all(missed is not other for other in sample) and (better := ask([*sample, missed])):
            rule, sample = better, [*sample, missed]
        else:
            outliers.add(id(missed))
    wrong = sum(not _fits(rule, example) for example in examples) if rule else 0
    return rule if wrong * _CALLS_PER_OUTLIER <= len(examples) - wrong else None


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
    ordinals = list(dict.fromkeys([*finding.calls, *(miss.ordinal for miss in finding.misses)]))
    traits = dict(zip(ordinals, _traits([history.exchanges[n].call.body for n in ordinals]), strict=True))
    missed: dict[str | None, set[int]] = {}
    for miss in finding.misses:
        missed.setdefault(miss.cell, set()).add(miss.ordinal)
    for cell, calls in missed.items():
        telling = _telling_apart(traits, calls)
        if cell is not None and (mark := MarkUnknown(cell, telling)) not in operation.effects:
            operation = replace(operation, effects=(*operation.effects, mark))
        elif telling:
            operation = replace(operation, guards=(*operation.guards, NoOutlier(telling)))
        else:
            return None
    return operation if missed else None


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
