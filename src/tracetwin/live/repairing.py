"""Exploring and repairing in turn, until nothing new is found or the budget is spent."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping

from tracetwin.authoring.complete import Completion
from tracetwin.core.errors import TracetwinError
from tracetwin.live.budget import read_budget, spending
from tracetwin.twin.folder import Folder

_FEWEST_CALLS = 40  # for an exploration that is worth a round
_SHARE = 0.5  # of the calls left; the rest is for the agent's own questions, and for later rounds
_FOUND_DIFFERENCES = 3  # the exit status of `explore`

_PROMPT = """
A live instance of the application is there to be questioned, with `tracetwin ask .` and `tracetwin explore .`
(see AGENTS.md). Their address and credentials are in your environment. Leave `tracetwin measure` alone.
"""


def repair(
    completion: Completion,
    folder: Folder,
    rounds: int,
    variables: Mapping[str, str],
    say: Callable[[str], None],
) -> None:
    """`variables` tell a command where the instance is. The agent first works from the recordings."""
    if not completion.best.passes or not folder.transcript_files():
        completion.round(f"{_PROMPT}{read_budget(folder.budget_file)}\n")
    while completion.rounds < rounds and completion.has_time:
        if completion.latest is not completion.best:
            completion.check_again()
        left = read_budget(folder.budget_file).left_to_ask
        if left >= _FEWEST_CALLS and completion.best.report is not None:
            is_last = completion.rounds + 1 == rounds
            calls = max(_FEWEST_CALLS, round(left * (0.8 if is_last else _SHARE)))
            say(_run(folder, variables, "explore", "--max-calls", str(calls)).splitlines()[-1])
            completion.check_again()
        if completion.best.passes:
            return
        completion.round(f"{_PROMPT}{read_budget(folder.budget_file)}\n")


def set_budget(folder: Folder, calls: int) -> None:
    folder.make_cache()
    with spending(folder.budget_file, folder.cache) as budget:
        budget.budget = calls


def measure(folder: Folder, variables: Mapping[str, str]) -> str:
    return _run(folder, variables, "measure")


def _run(folder: Folder, variables: Mapping[str, str], command: str, *options: str) -> str:
    """In a process of its own, as a program that was edited must be. Progress and errors pass through."""
    arguments = [sys.executable, "-P", "-m", "tracetwin", command, str(folder.path), *options]
    done = subprocess.run(arguments, env=os.environ | dict(variables), stdout=subprocess.PIPE, text=True)
    if done.returncode not in (0, _FOUND_DIFFERENCES):
        raise TracetwinError(f"`tracetwin {command}` failed.\n{done.stdout}".strip())
    return done.stdout.rstrip()
