"""Overrides are held to the recording, as rules are."""

from tracetwin.engine.answering import Mode
from tracetwin.gate.rehearsal import Step, recorded_run, rehearse
from tracetwin.overrides.applying import Overridden
from tracetwin.overrides.declaring import OverridesError
from tracetwin.twin.model import Model
from tracetwin.values.data import quoted


def check(learned: Model, overridden: Overridden) -> None:
    """Raise OverridesError if the overrides make the twin contradict an exchange of its own recording."""
    exchanges = recorded_run(learned)
    unchecked = {each.place for each in overridden.overrides._declarations if not each.checked}
    plain = rehearse(learned, exchanges, Mode())
    changed = rehearse(overridden.model, exchanges, Mode(overrides=overridden))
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
