"""Each completed twin in examples/twins agrees with its recordings, and can be graded on."""

from pathlib import Path

import pytest

import tracetwin
from tracetwin.authoring.check import check
from tracetwin.authoring.wording import describe
from tracetwin.tasks import grade, read_tasks
from tracetwin.tasks.playing import play
from tracetwin.twin.fidelity import fidelity_file, read_fidelity
from tracetwin.twin.folder import Folder

FOLDERS = sorted(
    path.parent for path in (Path(__file__).parents[2] / "examples" / "twins").glob("*/twin.json")
)

pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def test_its_check_passes(folder):
    findings = check(Folder(folder))
    assert not findings, "\n".join(describe(findings.to_json()))
    assert not findings.counts["unchecked"]


def test_it_is_marked_as_model_written_and_its_figure_is_current(folder):
    assert "Model-written" in (folder / "program.py").read_text(encoding="utf-8").partition("\n")[0]
    assert read_fidelity(folder) or not fidelity_file(folder).exists()


def test_a_task_is_graded_1_for_its_reference_and_0_with_a_stray_write(folder):
    twin = tracetwin.load(folder)
    [task] = read_tasks(folder / "tasks.jsonl")
    episode = twin.episode(seed=task.seed + 1)  # so that the generated values are not the reference's
    assert grade(twin, task, episode).score == 0
    assert all(played.answer.ok for played in play(episode, task.reference))
    assert grade(twin, task, episode).score == grade(twin, task, episode.state()).score == 1

    changes = episode.diff()
    assert 0 < len(changes) <= 4 and all(change["id"] is not None for change in changes)

    done = episode.snapshot()
    for call in (exchange.call for exchange in twin._model.exchanges):
        episode.request(call.method, call.target, call.body, call.headers)
        if episode.diff(done):
            break
    assert episode.diff(done) and grade(twin, task, episode).score == 0
