"""Ray: rollouts on the workers of a cluster.

A worker is given its next rollout only when the driver has the result of its last. So a worker that dies
takes only its open rollout with it, and Ray runs that again on the worker that replaces it.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import ray

from tracetwin.core.errors import TracetwinError
from tracetwin.tasks.rollouts import Failure, Job, Runner
from tracetwin.values.data import JsonObject

_RETRIES = 3


class Worker:
    _runner: Runner | None = None

    def run(self, shared: list[Any], job: Job) -> JsonObject | Failure:
        """The runner's reference comes in a list, or Ray would fetch the whole twin for every call."""
        runner = self._runner = self._runner or ray.get(shared[0])
        return runner.run(job)


def run_on_ray(
    runner: Runner, jobs: Iterable[Job], workers: int | None = None
) -> Iterator[JsonObject | Failure]:
    """Each result as it comes."""
    with _cluster(workers):
        # A worker that the cluster has no free CPU for would never start, nor give back its rollout.
        if not (cpus := int(ray.available_resources().get("CPU", 0))):
            total = int(ray.cluster_resources().get("CPU", 0))
            raise TracetwinError(
                f"The Ray cluster has no free CPU, of {total} in all. Free one, or add a node."
            )
        remote = ray.remote(num_cpus=1, max_restarts=-1, max_task_retries=_RETRIES)(Worker)
        shared, waiting = ray.put(runner), iter(jobs)
        pool = [remote.remote() for _ in range(min(workers or cpus, cpus))]
        running: dict[Any, tuple[Any, Job]] = {}

        def feed(worker: Any) -> None:
            running.update({worker.run.remote([shared], job): (worker, job) for job in islice(waiting, 1)})

        for worker in pool:
            feed(worker)
        while running:
            [finished], _ = ray.wait(list(running))
            worker, job = running.pop(finished)
            feed(worker)
            yield _result(finished, job)


def _result(finished: Any, job: Job) -> JsonObject | Failure:
    try:
        result: JsonObject | Failure = ray.get(finished)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, TracetwinError):
            raise error.cause from None
        raise
    except ray.exceptions.RayError as error:
        return Failure(job, f"Its worker died each time ({type(error).__name__}).")
    return result


@contextmanager
def _cluster(workers: int | None) -> Iterator[None]:
    """The cluster that this process has joined, or the one at RAY_ADDRESS, or else a local one."""
    if ray.is_initialized():
        yield
        return
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    local = {"address": "local", "num_cpus": workers, "include_dashboard": False}
    try:
        ray.init(logging_level="error", **({} if os.environ.get("RAY_ADDRESS") else local))
    except ConnectionError as error:
        raise TracetwinError(f"The Ray cluster cannot be reached: {error}") from None
    try:
        yield
    finally:
        ray.shutdown()
