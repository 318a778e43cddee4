"""The guards of a write: what the application rejects, and what the twin cannot vouch for."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tracetwin.core.evidence import Case, Lesson
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Guard
from tracetwin.core.scene import Stop
from tracetwin.learn.synthesis.effects.deletes import restrictions
from tracetwin.learn.synthesis.effects.references import no_dangling, only_while_empty
from tracetwin.learn.synthesis.explain import guesses
from tracetwin.learn.synthesis.guards import untested
from tracetwin.learn.synthesis.guards.rulings import rulings_for
from tracetwin.rules.guards.constraints.base import NOT_KNOWN
from tracetwin.rules.guards.rejects import Doubts, Rejects


def _constraints(lesson: Lesson) -> Iterator[Guard]:
    rulings = rulings_for(lesson)
    if rejecting := tuple(ruling for ruling in rulings if ruling.reply or ruling.status != NOT_KNOWN):
        yield Rejects(rejecting)
    if rulings:
        suspected = tuple(ruling.demand for ruling in rulings if not ruling.shown)
        yield Doubts(suspected, tuple(ruling.demand for ruling in rulings if ruling.shown))


_PROPOSERS: tuple[Callable[[Lesson], Iterable[Guard]], ...] = (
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


def with_guards(operation: Operation, lesson: Lesson) -> Operation:
    """The operation with each proposed guard that lets every accepted call through."""
    for propose in _PROPOSERS:
        for guard in guesses(propose(replace(lesson, operation=operation))):
            if all(_lets_through(guard, case, lesson) for case in lesson.cases):
                operation = replace(operation, guards=(*operation.guards, guard))
    return operation


def _lets_through(guard: Guard, case: Case, lesson: Lesson) -> bool:
    if guard.late:
        scene = replace(case.scene, state=lesson.history.after[case.exchange.ordinal])
    else:
        scene = replace(case.scene, row=case.scene.before)
    try:
        guard.check(scene)
    except Stop:
        return False
    return True
