"""Overrides are held to the recording, as rules are."""

from tracetwin.engine.answering import Mode
from tracetwin.gate.rehearsal import Step, recorded_run, rehearse
from tracetwin.program.applying import Program
from tracetwin.program.declarations import OverridesError
from tracetwin.twin.model import Model
from tracetwin.values.data import quoted


def check(model: Model, own: Program | None, program: Program) -> None:
    """Raise OverridesError if `program` contradicts the recording where a twin, with its own, does not."""
    exchanges, unchecked = recorded_run(model), program.unchecked
    plain = rehearse(own.model if own else model, exchanges, Mode(overrides=own))
    changed = rehearse(program.model, exchanges, Mode(overrides=program))
    writer: list[str] = []  # the overrides of the last write, whose fault a later read may show
    for before, after in zip(plain, changed, strict=True):
        places = after.answer.provenance.get("overrides", [])
        if places and after.answer.ok and after.exchange.call.method != "GET":
            writer = places
        suspects = places or writer
        if after.result == "differs" and suspects and unchecked.isdisjoint(suspects):
            _check_step(before, after, suspects)


def _check_step(before: Step, after: Step, suspects: list[str]) -> None:
    not_their_fault = {difference.pointer for difference in before.differences}
    for difference in after.differences:
        if difference.pointer not in not_their_fault:
            place = quoted(difference.pointer) if difference.pointer else "the body"
            raise OverridesError(
                f"{' and '.join(suspects)}: This contradicts the recording. "
                f"Exchange {after.exchange.ordinal}, "
                f"{quoted(str(after.exchange.call))}, shows {quoted(difference.recorded)} for {place}, where "
                f"the twin would have {quoted(difference.served)}. If that is meant, add checked=False."
            )
