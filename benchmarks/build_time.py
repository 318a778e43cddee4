"""Whether learning takes about linear time: ten times the exchanges may take fifteen times as long.

    python benchmarks/build_time.py [--exchanges 2000] [--profile]

The recordings are of a made-up tracker whose tables grow with the recording. Its lists are paged, so that the
bytes recorded grow only as the exchanges do. The exit status is 1 if the target is missed.
"""

import argparse
import cProfile
import pstats
import random
import sys
import time
from datetime import UTC, datetime
from itertools import islice

from load import report

from tracetwin.core.messages import Answer, Call, Capture, Exchange
from tracetwin.learn.build import learn
from tracetwin.values.clocks import SECOND
from tracetwin.values.data import ABSENT, Json, JsonObject, clone
from tracetwin.values.text import parse_query

GROWTH, ALLOWED = 10, 15
PAGE = 10
START = 1_772_442_000
WORDS = (
    "winch",
    "flare",
    "line",
    "mast",
    "net",
    "hull",
    "sail",
    "deck",
    "keel",
    "tiller",
    "anchor",
    "chart",
    "galley",
    "bilge",
    "hatch",
)


class Tracker:
    """Projects, and tasks that refer to them. Each method records what a client would do."""

    def __init__(self) -> None:
        self.dice, self.exchanges = random.Random(1), list[Exchange]()
        self.projects: dict[int, JsonObject] = {}
        self.tasks: dict[int, JsonObject] = {}
        self.last_id = 100

    def record(self, count: int) -> Capture:
        steps = [self.add_project, self.drop_task, *[self.add_task, self.edit_task, self.browse] * 3]
        self.add("GET /projects?limit=10", ABSENT, {"items": [], "total": 0})
        self.add("GET /tasks?limit=10", ABSENT, {"items": [], "total": 0})
        self.add_project()
        while len(self.exchanges) < count:
            (self.dice.choice(steps) if len(self.tasks) > 3 else self.add_task)()
        return Capture("https://tracker.example", tuple(self.exchanges))

    def add_project(self) -> None:
        project = self.new(self.projects, sent := {"name": self.phrase()}) | {"task_count": 0}
        self.projects[project["id"]] = project
        self.add("POST /projects", sent, project, 201)
        self.add(f"GET /projects/{project['id']}", ABSENT, project)

    def add_task(self) -> None:
        project = self.dice.choice([*self.projects.values()])
        task = self.new(self.tasks, sent := {"title": self.phrase(), "project_id": project["id"]})
        task |= {"done": False, "version": 1, "url": f"https://tracker.example/tasks/{task['id']}"}
        project["task_count"] += 1
        self.add("POST /tasks", sent, task, 201)
        self.add(f"GET /tasks/{task['id']}", ABSENT, task)
        self.add(f"GET /projects/{project['id']}", ABSENT, project)

    def edit_task(self) -> None:
        task = self.dice.choice([*self.tasks.values()])
        sent = self.dice.choice([{"title": self.phrase()}, {"done": not task["done"]}])
        task |= sent | {"version": task["version"] + 1, "updated_at": self.now()}
        self.add(f"PATCH /tasks/{task['id']}", sent, task)
        self.add(f"GET /tasks/{task['id']}", ABSENT, task)

    def drop_task(self) -> None:
        task = self.tasks.pop(self.dice.choice([*self.tasks]))
        self.projects[task["project_id"]]["task_count"] -= 1
        self.add(f"DELETE /tasks/{task['id']}", ABSENT, ABSENT, 204)
        self.add(f"GET /tasks/{task['id']}", ABSENT, {"error": "Not found"}, 404)

    def browse(self) -> None:
        path, table = self.dice.choice([("/projects", self.projects), ("/tasks", self.tasks)])
        page = list(islice(reversed(table.values()), PAGE))
        self.add(f"GET {path}?limit={PAGE}", ABSENT, {"items": page, "total": len(table)})

    def new(self, table: dict[int, JsonObject], sent: JsonObject) -> JsonObject:
        self.last_id += 1
        table[self.last_id] = {"id": self.last_id, **sent, "created_at": self.now(), "updated_at": self.now()}
        return table[self.last_id]

    def phrase(self) -> str:
        return " ".join(self.dice.sample(WORDS, 3)).capitalize()

    def now(self) -> str:
        return f"{datetime.fromtimestamp(START + 2 * len(self.exchanges), UTC):%Y-%m-%dT%H:%M:%SZ}"

    def add(self, line: str, sent: Json, answer: Json, status: int = 200) -> None:
        method, target = line.split(" ")
        path, _, query = target.partition("?")
        ordinal, started = len(self.exchanges), (START + 2 * len(self.exchanges)) * SECOND
        answered = Answer(
            status, clone(answer), "" if answer is ABSENT else "application/json", ordinal=ordinal
        )
        call = Call(method, path, parse_query(query), sent)
        self.exchanges.append(Exchange(ordinal, call, answered, started, started + SECOND // 50))


def seconds_to_learn(capture: Capture) -> float:
    started = time.process_time()
    model = learn([capture])
    seconds = time.process_time() - started
    served = sum(verdict.served for verdict in model.verdicts)
    print(f"{len(capture.exchanges):>7,} exchanges: {seconds:6.2f} s, {served} tools served", flush=True)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--exchanges", type=int, default=2000, help="of the smaller recording")
    parser.add_argument(
        "--profile", action="store_true", help="show where the larger one's time goes instead"
    )
    options = parser.parse_args()
    small, large = (Tracker().record(options.exchanges * factor) for factor in (1, GROWTH))
    if options.profile:
        with cProfile.Profile() as profile:
            learn([large])
        pstats.Stats(profile).sort_stats("cumulative").print_stats(50)
        return 0
    first = seconds_to_learn(small)
    ratio = seconds_to_learn(large) / first
    return (
        0 if report(f"{GROWTH} times the exchanges take {ratio:.1f} times as long", ratio <= ALLOWED) else 1
    )


if __name__ == "__main__":
    sys.exit(main())
