"""A recording as a twin played it, kept so that any of its calls can be made again, or varied."""

from dataclasses import dataclass

from tracetwin.authoring.findings import Example
from tracetwin.core.messages import Answer, Call
from tracetwin.core.state import State
from tracetwin.engine.answering import Mode, respond
from tracetwin.gate.rehearsal import Step
from tracetwin.routes import line_of
from tracetwin.twin.model import Model
from tracetwin.values.data import ABSENT, quoted

_SHOWN = 200  # characters of a body


@dataclass(frozen=True)
class Run:
    prefix: str  # of its exchanges' labels
    model: Model
    mode: Mode
    steps: list[Step]

    def again(self, step: Step, call: Call | None = None, state: State | None = None) -> tuple[State, Answer]:
        """Make a step's call, or another, with the seed and the clock that the step had."""
        return respond(self.model, state or step.before, call or step.call, step.value_source, self.mode)

    def reads_after(self, index: int) -> list[Step]:
        """The steps between one and the next that changed the state."""
        end = index + 1
        while end < len(self.steps) and not self.writes(self.steps[end]):
            end += 1
        return self.steps[index + 1 : end]

    def writes(self, step: Step) -> bool:
        return step.tool is not None and self.model.verdict_of[step.tool].writes

    def route(self, step: Step) -> str:
        return (
            line_of(self.model.route_of[step.tool]) if step.tool else f"{step.call.method} {step.call.path}"
        )

    def lines(self, step: Step) -> tuple[str, ...]:
        return tuple(step.answer.provenance.get("overrides", ()))

    def example(self, step: Step, detail: str, call: Call | None = None) -> Example:
        call = call or step.call
        sent = "" if call.body is ABSENT else f" {quoted(call.body, _SHOWN)}"
        return Example(f"{self.prefix}{step.exchange.ordinal}", f"{call}{sent}", detail, self.lines(step))
