"""What every trainer's adapter shares: its settings, the text of a tool's result, and grading from a log."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from tracetwin.api import Twin
from tracetwin.engine.catalog import Tool, too_many
from tracetwin.engine.episode import Episode
from tracetwin.engine.faults import NO_ANSWER
from tracetwin.tasks import Task, start
from tracetwin.tasks.chat import result_text
from tracetwin.tasks.rewards import Mask, judge
from tracetwin.values.data import JsonObject


@dataclass(frozen=True)
class Setting:
    """A twin as a trainer has asked for it."""

    twin: Twin
    infer: bool = False
    tools: Sequence[str] = ()
    mask: Mask = Mask.KEEP

    def checked(self) -> "Setting":
        """Fails on a pattern that matches no tool, before any model is called."""
        if warning := too_many(self.offered()):
            warnings.warn(warning, stacklevel=3)
        return self

    def offered(self) -> list[Tool]:
        return self.twin.episode(infer=self.infer, tools=self.tools).tools

    def start(self, task: Task) -> Episode:
        return start(self.twin, task, infer=self.infer, tools=self.tools)

    def judge(self, task: Task, episode: Episode, reply: str | None) -> JsonObject:
        return judge(self.twin, task, episode, reply, self.mask)

    def judge_log(self, task: Task, log: list[JsonObject], reply: str | None) -> JsonObject:
        """Frameworks hand only JSON from an agent's turn to its scorer, and a log is enough."""
        episode = self.start(task)
        episode.replay(log)
        return self.judge(task, episode, reply)


def call_tool(episode: Episode, name: str, arguments: JsonObject) -> tuple[str, bool]:
    """The text for a model, and whether it is an error. The application's own errors are answers."""
    answer = episode.call(name, arguments)
    return result_text(answer), answer.refusal is not None or answer.status == NO_ANSWER
