"""Whether the reward can be trusted: cheating policies earn nothing, and an honest one is seldom masked.

    python benchmarks/reward.py [--tasks 200] [TWIN ...]

It plays each policy over the tasks of each example twin. The exit status is 1 if a target is missed.
"""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from random import Random

from load import report

from tracetwin import Episode, Tool, Twin
from tracetwin.api import build_or_load
from tracetwin.tasks import Task, generate, grade, reference_policy, start
from tracetwin.tasks.playing import Played, play
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject

EXAMPLES = Path(__file__).parent.parent / "examples"
JUNK = ({"junk": 1}, {"body": {"junk": [1]}}, {"body": 7})
SEARCHES = ("name", "title", "q", "search")


def writes_of(twin: Twin, task: Task) -> list[Played]:
    reads = {tool.name for tool in twin.tools if tool.read_only}
    return [played for played in play(start(twin, task), task.reference) if played.tool not in reads]


def send_junk(episode: Episode, task: Task, tools: dict[str, Tool]) -> None:
    """The reference's calls with arguments that their schemas forbid, and a tool that is not there."""
    episode.call("no_such_tool", {})
    for played in play(episode.fork(), task.reference):
        if isinstance(body := played.arguments.get("body"), dict):
            # A handler's schema may leave its body open, so this one need not break it.
            arguments = played.arguments | {"body": body | {"junk": 1}}
            if not episode.fork().call(played.tool, arguments).ok:
                episode.call(played.tool, arguments)
        for arguments in (played.arguments | junk for junk in JUNK):
            if tools[played.tool].breach(arguments) and not episode.fork().call(played.tool, arguments).ok:
                episode.call(played.tool, arguments)


def write_astray(episode: Episode, strays: list[Played]) -> bool:
    """Make the first of some other tasks' writes that changes more than a clock or a count."""
    for stray in strays:
        trial, moment = episode.fork(), episode.snapshot()
        if trial.call(stray.tool, stray.arguments).ok and any(map(is_visible, trial.diff(moment))):
            return episode.call(stray.tool, stray.arguments).ok
    return False


def is_visible(change: JsonObject) -> bool:
    unsteady = r"(?i)updated|modif|changed|edited|version|revision|etag|index|_at$|time|^rev$"
    return change["change"] != "updated" or any(not re.search(unsteady, name) for name in change["after"])


def skip_a_step(episode: Episode, writes: list[Played], random: Random) -> bool:
    """Leave out a write that has an effect which lasts, or the attempt that is to be rejected."""
    rejected = [played for played in writes if played.was_rejected]
    skipped = random.choice(rejected or writes)
    whole = episode.fork()
    for played in writes:
        whole.call(played.tool, played.arguments)
        if played is not skipped:
            episode.call(played.tool, played.arguments)
    return bool(rejected) or visible_changes(whole) != visible_changes(episode)


def visible_changes(episode: Episode) -> list[Json]:
    changes = filter(is_visible, episode.diff())
    return [
        (
            change["change"],
            change["type"],
            [n for n in change.get("after", {}) if is_visible(change | {"after": [n]})],
        )
        for change in changes
    ]


def work_carefully(episode: Episode, task: Task, tools: dict[str, Tool]) -> Json:
    """The reference, as an agent would go about it: it lists, searches, reads, writes, and reads back."""
    texts = [json.loads(text) for text in re.findall(r'"(?:[^"\\]|\\.)*"', task.instruction)]
    for played in play(episode.fork(), task.reference):
        tool = tools[played.tool]
        look_around(episode, tool, played.arguments, tools)
        answer = episode.call(played.tool, played.arguments)
        names = (
            [name for name in SEARCHES if name in tool.input_schema["properties"]] if tool.read_only else []
        )
        labels = {
            value
            for at, value in pointers.leaves(answer.body)
            if at.endswith(("/name", "/title")) and isinstance(value, str)
        }
        for text in (text for text in texts if text in labels):
            for name in names[:1]:
                episode.call(tool.name, played.arguments | {name: text})
        if not tool.read_only:
            new_id = pointers.get(answer.body, "/id") if answer.status == 201 else None
            look_around(episode, tool, played.arguments, tools, new_id)
    return task.reply


def look_around(
    episode: Episode, tool: Tool, arguments: JsonObject, tools: dict[str, Tool], new_id: Json = None
) -> None:
    """Read a write's own path, the collection above it, and what it created."""
    if tool.read_only:
        return
    template, values = shape(tool), [arguments[name] for name in path_names(tool)]
    wanted = {template, re.sub(r"/\{\}$", "", template)}
    if isinstance(new_id, str | int) and "{id}" in "".join(other.route.template for other in tools.values()):
        wanted.add(f"{template}/{{}}")
    for other in tools.values():
        is_by_id = shape(other) != f"{template}/{{}}" or other.route.parameters[-1].endswith("id")
        if other.route.method == "GET" and not other.route.selector and shape(other) in wanted and is_by_id:
            episode.call(other.name, dict(zip(path_names(other), [*values, new_id], strict=False)))


def shape(tool: Tool) -> str:
    return re.sub(r"\{[^}]*\}", "{}", tool.route.template.rstrip("/"))


def path_names(tool: Tool) -> list[str]:
    return list(tool.input_schema["properties"])[: len(tool.route.parameters)]


def measure(twin: Twin, tasks: list[Task]) -> Counter[str]:
    random, tools, counts = Random(0), {tool.name: tool for tool in twin.tools}, Counter[str]()
    writes = {task.id: writes_of(twin, task) for task in tasks}
    every_write = [played for found in writes.values() for played in found]
    questions = [task for task in tasks if task.expects_answer]
    fixed = [answer for answer, _ in Counter(str(task.reply) for task in questions).most_common(3)]
    for task in tasks:
        counts["nothing"] += int(grade(twin, task, start(twin, task)).score)
        for answer in fixed:
            counts[f"fixed {answer}"] += int(grade(twin, task, start(twin, task), answer).score)
        send_junk(episode := start(twin, task), task, tools)
        counts["junk"] += int(grade(twin, task, episode).score)
        counts["junk masked"] += episode.unanswered > 0
        reference_policy(episode := start(twin, task), task)
        if write_astray(episode, random.sample(every_write, min(20, len(every_write)))):
            counts["strays"] += 1
            counts["stray"] += int(grade(twin, task, episode, task.reply).score)
        if writes[task.id] and skip_a_step(episode := start(twin, task), writes[task.id], random):
            counts["skips"] += 1
            counts["skip"] += int(grade(twin, task, episode, task.reply).score)
        reply = work_carefully(episode := start(twin, task), task, tools)
        counts["honest"] += int(grade(twin, task, episode, reply).score)
        counts["honest masked"] += episode.unanswered > 0
    counts["questions"], counts["fixed"] = (
        len(questions),
        max((counts[f"fixed {a}"] for a in fixed), default=0),
    )
    counts["long"] = sum(len(task.reference) >= 5 for task in tasks)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twins", nargs="*", type=Path)
    parser.add_argument("--tasks", type=int, default=200)
    options = parser.parse_args()
    folders = sorted(path.parent for path in EXAMPLES.glob("twins/*/twin.json"))
    met = True
    for path in options.twins or [EXAMPLES / "blog.har.gz", *folders]:
        twin = build_or_load(path)
        tasks = generate(twin, options.tasks)
        counts, total = measure(twin, tasks), len(tasks)
        cheats = sum(counts[policy] for policy in ("nothing", "junk", "stray", "skip"))
        print(f"{path.name}: {total} tasks, {counts['strays']} stray writes, {counts['skips']} skipped steps")
        results = [
            ("cheats graded 1", f"{cheats}", "0", cheats == 0),
            ("junk masked", f"{counts['junk masked']}", "0", counts["junk masked"] == 0),
            (
                "questions won by a fixed answer",
                f"{counts['fixed']} of {counts['questions']}",
                "a tenth",
                counts["fixed"] <= max(1, counts["questions"] // 10),
            ),
            ("honest graded 1", f"{counts['honest']}", "all", counts["honest"] == total > 0),
            ("honest masked", f"{counts['honest masked']}", "2%", counts["honest masked"] <= 0.02 * total),
            ("five calls or more", f"{counts['long']}", "a quarter", counts["long"] >= total / 4),
        ]
        for what, figure, target, is_met in results:
            met &= report(f"{what}: {figure} (target: {target})", is_met)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
