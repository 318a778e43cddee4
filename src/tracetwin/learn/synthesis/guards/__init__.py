"""The guards of a write: what the application rejects, and what the twin cannot vouch for."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall, WriteEvidence
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Guard
from tracetwin.language.constraints.base import NOT_KNOWN
from tracetwin.language.guards.rejects import Doubts, Rejects
from tracetwin.learn.synthesis.effects.deletes import restrictions
from tracetwin.learn.synthesis.effects.references import no_dangling, only_while_empty
from tracetwin.learn.synthesis.explain import guesses
from tracetwin.learn.synthesis.guards import untested
from tracetwin.learn.synthesis.guards.validations import validations_for


def _constraints(evidence: WriteEvidence) -> Iterator[Guard]:
    validations = validations_for(evidence)
    if rejecting := tuple(
        validation for validation in validations if validation.reply or validation.status != NOT_KNOWN
    ):
        yield Rejects(rejecting)
    if validations:
        suspected = tuple(validation.constraint for validation in validations if not validation.shown)
        yield Doubts(
            suspected, tuple(validation.constraint for validation in validations if validation.shown)
        )


_PROPOSERS: tuple[Callable[[WriteEvidence], Iterable[Guard]], ...] = (
    untested.quoted_values,
    untested.pinned_values,
    untested.chosen_ids,
    _constraints,
    untested.unchecked_conditions,
    restrictions,
    only_while_empty,
    no_dangling,
    untested.unexplained_rejections,  # last, since it takes up what no other guard explains
)


def with_guards(operation: Operation, evidence: WriteEvidence) -> Operation:
    """The operation with each proposed guard that lets every accepted call through."""
    for propose in _PROPOSERS:
        for guard in guesses(propose(replace(evidence, operation=operation))):
            if all(_lets_through(guard, case, evidence) for case in evidence.cases):
                operation = replace(operation, guards=(*operation.guards, guard))
    return operation


def _lets_through(guard: Guard, case: RecordedCall, evidence: WriteEvidence) -> bool:
    if guard.late:
        context = replace(case.context, state=evidence.history.after[case.exchange.ordinal])
    else:
        context = replace(case.context, row=case.context.before)
    try:
        guard.check(context)
    except Stop:
        return False
    return True
