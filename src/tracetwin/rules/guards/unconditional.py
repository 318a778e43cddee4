from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Guard
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.guards.demands.conditions import IF_MATCH, IF_NONE_MATCH

_CONDITIONS = (IF_MATCH, IF_NONE_MATCH, "if-unmodified-since")


@dataclass(frozen=True)
class Unconditional(Guard):
    """A write is not carried out regardless of a condition that no rule can check.

    Example: no recorded edit sent `If-Match`, so one that does is refused.
    Near miss: `If-Match: *` holds for any entity that exists.
    """

    unchecked: tuple[str, ...]
    usually_met: tuple[str, ...] = ()  # those that accepted calls sent, and that an inference takes as met

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        checked = {name for guard in lesson.operation.guards for name in guard.headers_read()}
        sent = {name for case in lesson.cases for name in case.exchange.call.headers}
        if unchecked := tuple(name for name in _CONDITIONS if name not in checked):
            yield cls(unchecked, tuple(name for name in unchecked if name in sent))

    def check(self, scene: Scene) -> None:
        for name in self.unchecked:
            value = scene.call.headers.get(name)
            if value is None or (value == "*" and (scene.before is not None) == (name == IF_MATCH)):
                continue
            message = f"The recording does not show what the {name.title()} header is checked against."
            if name not in self.usually_met:
                refuse("in-doubt", message)
            scene.assume("in-doubt", message)

    def describe(self) -> str:
        return ""
