"""What every trainer's adapter shares: the text of a tool's result, and grading from a log."""

from tracetwin.api import Twin
from tracetwin.engine.episode import Episode
from tracetwin.serve.links import Links
from tracetwin.serve.tool_results import tool_result
from tracetwin.tasks import Task, grade, start
from tracetwin.values.data import JsonObject


def call_tool(episode: Episode, name: str, arguments: JsonObject) -> tuple[str, bool]:
    """The text that MCP would give an agent, and whether it is an error."""
    result = tool_result(episode.call(name, arguments), Links("", ""))
    return result["content"][0]["text"], result["isError"]


def report(twin: Twin, task: Task, episode: Episode, reply: str | None) -> JsonObject:
    """The grade, and whether a trainer should leave the episode out because the twin could not answer."""
    return grade(twin, task, episode, reply).to_json() | {"mask": episode.unanswered > 0}


def replayed(twin: Twin, task: Task, log: list[JsonObject], *, infer: bool) -> Episode:
    """Frameworks hand only JSON from an agent's turn to its scorer, and a log is enough."""
    episode = start(twin, task, infer=infer)
    episode.replay(log)
    return episode
