import tempfile
from functools import partial
from pathlib import Path

import pytest
from loopback import can_isolate, run_isolated
from sample_tasks import EDIT, QUESTION, THREAD
from sample_twins import blog

from tracetwin.tasks import write_tasks


@pytest.fixture
def folder():
    """With blog.twin and tasks.jsonl. Its path is short, since Ray puts sockets under it."""
    with tempfile.TemporaryDirectory() as name:
        blog().save(Path(name, "blog.twin"))
        write_tasks(Path(name, "tasks.jsonl"), [EDIT, QUESTION, THREAD])
        yield Path(name)


@pytest.fixture
def isolated(folder):
    if not can_isolate():
        pytest.skip(
            "This runs only in a loopback-only network namespace, and `unshare` cannot make one here."
        )
    return partial(run_isolated, home=folder, RAY_TMPDIR=str(folder))
