"""Guards that keep a call within what the recording tested."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Guard


@dataclass(frozen=True)
class Undisturbed(Guard):
    """A read that seems to sum up other entities, by no known rule, holds until one of them is written."""

    types: tuple[str, ...]

    def check(self, context: EvalContext) -> None:
        for type in self.types:
            if type in context.state.written:
                refuse("stale-recording", f"A write to the {type} may have changed this answer.")

    def describe(self) -> str:
        return f"answers until one of the {' or '.join(self.types)} is written"
