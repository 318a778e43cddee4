"""Put the same random calls to a generated application and to its twin.

To try many seeds: `PYTHONPATH=tests python -m trials 0 500`. A third number says how many random calls
are recorded: the fewer, the more coincidences.
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from applications import Application, record

from tracetwin.api import Twin
from tracetwin.gate.compare import differences


@dataclass
class Trial:
    agreed: int = 0
    refused: Counter = field(default_factory=Counter)
    wrong: str | None = None  # the first wrong answer ends a trial, since the two states have parted


def build(seed, calls=60, **options):
    """An application as it was before it was recorded, and its twin. `options` are those of Application."""
    recording = record(Application(seed, **options), seed, calls)
    return Application(seed, **options), Twin(recording.learn())


def compare(app, twin, seed, calls=60):
    dice, episode, trial = random.Random(f"trial {seed}"), twin.episode(), Trial()
    for _ in range(calls):
        call, before = app.some_call(dice), episode.snapshot()
        answer = episode.request(*call)
        if answer.refusal:
            trial.refused[answer.refusal.code] += 1
            continue
        app.now = episode.clock if call[0] != "GET" else app.now + timedelta(seconds=1)
        app.suggest = _generated(episode, before)
        status, body = app.respond(*call)
        found = [f"status: {status}, not {answer.status}"] if status != answer.status else []
        found += [f"{d.pointer}: {d.recorded}, not {d.served}" for d in differences(body, answer.body)]
        if found:
            trial.wrong = f"{call[0]} {call[1]} {call[2]} should give {found[0]}"
            break
        trial.agreed += 1
    return trial


def _generated(episode, before):
    """Looks up a field of an entity that the twin's last call wrote."""

    def suggest(resource, id, name):
        written = {(each["type"], each["id"]) for each in episode.diff(before) if each["change"] != "deleted"}
        for entity in episode.state()["entities"]:
            if (
                entity["type"] == resource
                and (resource, entity["id"]) in written
                and id in (None, entity["id"])
            ):
                return entity["fields"].get(name)

    return suggest


def main(first, last, recorded_calls=60):
    agreed, refused, wrong = 0, Counter(), 0
    for seed in range(first, last):
        trial = compare(*build(seed, calls=recorded_calls), seed)
        agreed, refused, wrong = agreed + trial.agreed, refused + trial.refused, wrong + bool(trial.wrong)
        if trial.wrong:
            print(f"seed {seed}: {trial.wrong[:300]}")
    print(f"{agreed} agreed, {wrong} wrong, {refused.total()} refused: {dict(refused.most_common())}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
