"""`complete`, with shell scripts standing in for a coding agent."""

import signal
import subprocess
import sys
import time

import pytest
from cli.commands import run
from program.library import PROGRAM, library

WRONG = "start=41", "start=1"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "right.py").write_text(PROGRAM)
    handler = signal.getsignal(signal.SIGTERM)
    yield library(tmp_path, WRONG)
    signal.signal(signal.SIGTERM, handler)


def test_the_agent_runs_again_with_what_is_left_until_the_check_passes(capsys, folder):
    agent = "cat >> ../prompts; if [ -e ../once ]; then cp ../right.py program.py; fi; touch ../once"
    outcome = run(capsys, "complete", folder, "--agent", agent)
    assert (outcome.code, (folder / "program.py").read_text()) == (0, PROGRAM)
    assert (folder.parent / "prompts").read_text().count('"slip" differs') == 2
    assert "Round 2: 15 exchanges: 15 agree" in outcome.out


@pytest.mark.slow
def test_a_worse_version_and_an_edited_recording_are_undone(capsys, folder):
    before = {file: file.read_bytes() for file in (folder / "program.py", folder / "recordings" / "work.har")}
    agent = "echo 'def (' > program.py; echo > recordings/work.har; echo > recordings/forged.har"
    outcome = run(capsys, "complete", folder, "--agent", agent, "--rounds", 1)
    assert (outcome.code, "work.har was changed" in outcome.out) == (3, True)
    assert {file: file.read_bytes() for file in before} == before
    assert not (folder / "recordings" / "forged.har").exists()
    assert [file.read_text() for file in folder.glob(".cache/*/last/program.py")] == ["def (\n"]


@pytest.mark.slow
def test_an_agent_is_stopped_when_the_time_is_up(capsys, folder):
    outcome = run(capsys, "complete", folder, "--agent", "sleep 600", "--minutes", 0.001)
    assert (outcome.code, "The time is up" in outcome.out, "Round 2" in outcome.out) == (3, True, False)


def test_a_command_that_is_not_there_is_explained(capsys, folder):
    outcome = run(capsys, "complete", folder, "--agent", "no-such-agent-command")
    assert (outcome.code, "cannot be run" in outcome.err) == (1, True)


@pytest.mark.slow
def test_an_interrupt_leaves_the_best_version_in_place(folder):
    before = (folder / "program.py").read_text()
    agent = "echo half > program.py; touch ../begun; sleep 600"
    command = [sys.executable, "-m", "tracetwin", "complete", folder, "--agent", agent]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while not (folder.parent / "begun").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert b"Traceback" not in process.communicate()[1]
    assert (folder / "program.py").read_text() == before
