"""How rollouts on Ray grow from one worker to two.

    python benchmarks/ray_rollouts.py [--rollouts 600] [--thinking-ms 20]

Ray runs in a network namespace that has only a loopback device, since it probes cloud metadata addresses.
Three policies make each task's reference calls: at once, after computing, and after waiting, as for a model.
The exit status is 1 if either of the last two misses the target.
"""

import argparse
import os
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import tracetwin
from tracetwin import Episode
from tracetwin.tasks import Task, generate, reference_policy
from tracetwin.tasks.rollouts import Job, Runner, run_here

ROOT = Path(__file__).resolve().parent.parent
TARGET = 1.6
WARM_UP = 20
THINKING = "TRACETWIN_THINKING_SECONDS"


def at_once(episode: Episode, task: Task) -> object:
    return reference_policy(episode, task)


def computing(episode: Episode, task: Task) -> object:
    end = time.thread_time() + float(os.environ[THINKING])
    while time.thread_time() < end:
        pass
    return reference_policy(episode, task)


def waiting(episode: Episode, task: Task) -> object:
    time.sleep(float(os.environ[THINKING]))
    return reference_policy(episode, task)


def per_second(results, count: int) -> float:
    """The clock starts once the workers have."""
    list(islice(results, WARM_UP))
    started = time.perf_counter()
    rewards = [result["reward"] for result in islice(results, count)]
    elapsed = time.perf_counter() - started
    assert rewards == [1] * count
    results.close()
    return count / elapsed


def measure(rollouts: int) -> bool:
    import ray

    from tracetwin.adapters.ray import run_on_ray

    twin = tracetwin.build(ROOT / "examples" / "blog.har.gz")
    jobs = [Job(task, 0) for task in islice(cycle(generate(twin, 100)), WARM_UP + rollouts)]
    ray.init(address="local", num_cpus=2, include_dashboard=False, logging_level="error")
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}. Rollouts a second:")
    print(f"{'policy':<10} {'no Ray':>8} {'1 worker':>9} {'2 workers':>10} {'ratio':>6}")
    ratios = {}
    for policy in ("at_once", "computing", "waiting"):
        runner = Runner(twin, f"ray_rollouts:{policy}")
        plain = per_second(run_here(runner, jobs), rollouts)
        one, two = (per_second(run_on_ray(runner, jobs, workers), rollouts) for workers in (1, 2))
        ratios[policy] = two / one
        print(f"{policy:<10} {plain:>8.0f} {one:>9.0f} {two:>10.0f} {two / one:>6.2f}", flush=True)
    return min(ratios["computing"], ratios["waiting"]) >= TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rollouts", type=int, default=600)
    parser.add_argument("--thinking-ms", type=float, default=20)
    options = parser.parse_args()
    if THINKING in os.environ:
        return 0 if measure(options.rollouts) else 1

    sys.path.append(str(ROOT / "tests"))
    from loopback import can_isolate, run_isolated

    if not can_isolate():
        sys.exit("This needs a loopback-only network namespace, and `unshare` cannot make one here.")
    with tempfile.TemporaryDirectory() as home:
        variables = {THINKING: str(options.thinking_ms / 1000), "PYTHONPATH": str(ROOT / "benchmarks")}
        done = run_isolated(sys.executable, Path(__file__).resolve(), *sys.argv[1:], home=home, **variables)
    print(done.stdout + done.stderr, end="")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
