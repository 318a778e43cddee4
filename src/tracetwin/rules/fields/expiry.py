from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.fields.clock import Clock
from tracetwin.rules.fields.inputs import Sent
from tracetwin.rules.fields.sources import sources
from tracetwin.values.clocks import DAY, SECOND, read_clock
from tracetwin.values.data import ABSENT, Json, is_integer, quoted

_UNITS = {"milliseconds": SECOND // 1000, "seconds": SECOND, "minutes": 60 * SECOND}
_UNITS |= {"hours": 3600 * SECOND, "days": DAY}
_LEEWAY = 5 * SECOND
_LONGEST = 100 * 365 * _UNITS["days"]


@dataclass(frozen=True)
class Expiry(Expression):
    """A time lies as long after the call as a sent number says.

    Example: `"expires_in": 3600` gives an `"expires_at"` one hour after the call.
    Near miss: the time is an hour ahead, whatever number is sent.
    """

    generated = True

    source: Expression
    unit: str
    clock: Clock

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        clocks = [clock for value in question.values if (clock := read_clock(value))]
        if len(clocks) < len(question.examples):
            return
        leads = [clock[0] - each.scene.now for clock, each in zip(clocks, question.examples, strict=True)]
        spelling = max((spelling for _, spelling in clocks), key=lambda each: each.digits)
        for source in sources(question, question.examples[0]) if min(leads) > 2 * _LEEWAY else ():
            spans = [each.outcome(source.expression) for each in question.examples]
            if isinstance(source.expression, Sent) and all(map(is_integer, spans)):
                for unit, length in _UNITS.items():
                    if all(abs(lead - n * length) < _LEEWAY for lead, n in zip(leads, spans, strict=True)):
                        yield cls(source.expression, unit, Clock(spelling))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        span = self.source.evaluate(scene)
        if span is None or span is ABSENT:
            return span
        if not is_integer(span) or not 0 < span * _UNITS[self.unit] <= _LONGEST:
            refuse("value-not-accepted", f"No recorded call shows what {quoted(span)} {self.unit} give.")
        return replace(self.clock, ahead=span * _UNITS[self.unit]).evaluate(scene, seen)

    def describe(self) -> str:
        return f"as many {self.unit} after the call as {self.source.describe()}"
