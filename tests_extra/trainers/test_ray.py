"""`rollout --ray`, only ever where Ray can reach no other machine."""

import json

POLICY = """
import os
from pathlib import Path

from tracetwin.tasks import reference_policy

HERE = Path(__file__).parent


def dies_once(episode, task):
    with (HERE / "started").open("a") as started:
        print(task.id, os.getpid(), file=started)
    answer = reference_policy(episode, task)
    if task.id == "thread":
        try:
            (HERE / "died").mkdir()
        except FileExistsError:
            return answer
        os._exit(1)
    return answer
"""


def test_a_worker_that_dies_loses_no_finished_rollout_and_its_open_one_is_run_again(folder, isolated):
    (folder / "policy.py").write_text(POLICY)
    options = ["--policy", "policy:dies_once", "--attempts", "4", "--ray", "--workers", "2"]
    done = isolated("tracetwin", "rollout", "blog.twin", "tasks.jsonl", *options)
    assert done.returncode == 0, done.stderr
    results = [json.loads(line) for line in (folder / "rollouts.jsonl").read_text().splitlines()]
    expected = [(task, attempt, 1) for task in ("edit", "question", "thread") for attempt in range(4)]
    assert sorted((each["task"], each["attempt"], each["reward"]) for each in results) == expected
    started = [line.split() for line in (folder / "started").read_text().splitlines()]
    assert len(started) == len(expected) + 1
    assert len({process for _, process in started}) == 3


BUSY_CLUSTER = """
import time

import ray

import tracetwin
from tracetwin.adapters.ray import run_on_ray
from tracetwin.tasks import read_tasks
from tracetwin.tasks.rollouts import Job, Runner


def roll_out():
    runner = Runner(tracetwin.load("blog.twin"), "tracetwin.tasks:reference_policy")
    jobs = [Job(task, 0) for task in read_tasks("tasks.jsonl")]
    return [result["reward"] for result in run_on_ray(runner, jobs)]


def take_a_cpu(left):
    taken = ray.util.placement_group([{"CPU": 1}])
    taken.wait(60)
    while ray.available_resources().get("CPU", 0) != left:
        time.sleep(0.1)


ray.init(address="local", num_cpus=2, include_dashboard=False)
take_a_cpu(left=1)
print(roll_out())
take_a_cpu(left=0)
roll_out()
"""


def test_the_pool_takes_only_free_cpus_and_says_so_when_there_are_none(folder, isolated):
    (folder / "busy.py").write_text(BUSY_CLUSTER)
    done = isolated("python", "busy.py")
    assert "[1.0, 1.0, 1.0]" in done.stdout, done.stderr
    assert "no free CPU, of 2 in all" in done.stderr
