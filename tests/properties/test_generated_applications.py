"""What holds for the twin of any application. trials.py tries many more seeds than these."""

import os
import random
import subprocess
import sys
from functools import cache

import pytest
from applications import Application
from surfaces import same_everywhere
from trials import build, compare

from tracetwin.api import Twin
from tracetwin.twin.file import decode_model, encode_model
from tracetwin.values.data import ABSENT, dumps

SEEDS = range(12)
ODD_VALUES = (
    None,
    True,
    -1,
    2**70,
    0.5,
    "",
    " ",
    "é\u2028<b>",
    "9" * 40,
    [],
    [[]],
    {},
    {"id": None},
    ["a", 1],
)


@cache
def twin_of(seed):
    return build(seed)[1]


def some_calls(seed, count=40):
    """Calls that a client might make, a third of them with something odd in the path or the body."""
    app, dice = Application(seed), random.Random(f"calls {seed}")
    for _ in range(count):
        method, target, body = app.some_call(dice)
        app.respond(method, target, body)
        if dice.random() < 0.1:
            target += dice.choice(["/0", "/%20", "0", "/", "?limit=-1", "?q="])
        elif dice.random() < 0.4 and body is not ABSENT:
            odd = dice.choice(ODD_VALUES)
            body = body | {dice.choice([*body, "id", "new"]): odd} if isinstance(body, dict) else [odd]
        yield method, target, body


def transcript(episode, calls):
    answers = (episode.request(*call) for call in calls)
    told = [[each.status, each.headers, None if each.body is ABSENT else each.body] for each in answers]
    return dumps([told, episode.state()])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_twin_agrees_with_its_application_or_refuses(seed):
    trial = compare(Application(seed), twin_of(seed), seed)
    assert trial.wrong is None
    assert trial.agreed > trial.refused.total()


@pytest.mark.parametrize("infer", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_calls_give_the_same_bytes_after_a_reset(seed, infer):
    episode = twin_of(seed).episode(infer=infer)
    first = transcript(episode, some_calls(seed))
    episode.reset()
    assert transcript(episode, some_calls(seed)) == first


@pytest.mark.parametrize("seed", SEEDS)
def test_a_call_that_fails_changes_nothing(seed):
    episode, failures = twin_of(seed).episode(), 0
    for call in some_calls(seed):
        before = episode.state(), episode.clock
        if not episode.request(*call).ok:
            failures += 1
            assert (episode.state(), episode.clock) == before, call
    assert failures


@pytest.mark.parametrize("infer", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_the_state_document_always_loads_back_and_gives_the_same_reads(seed, infer):
    twin = twin_of(seed)
    episode = twin.episode(infer=infer)
    for method, target, body in some_calls(seed, 25):
        answer = episode.request(method, target, body)
        loaded = twin.episode(infer=infer, state=episode.state())
        assert loaded.state() == episode.state()
        if method == "GET" and answer.ok and (again := loaded.request(method, target)).ok:
            assert again.body == answer.body


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_a_twin_answers_alike_from_its_file(seed):
    reloaded = Twin(decode_model(encode_model(twin_of(seed)._model)))
    ours, theirs = (transcript(twin.episode(), some_calls(seed)) for twin in (twin_of(seed), reloaded))
    assert ours == theirs


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_every_surface_gives_the_same_answers(seed):
    assert any(answer.ok for answer in same_everywhere(twin_of(seed), *some_calls(seed)))


FINGERPRINTS = """
import hashlib, trials
from tracetwin.twin.file import encode_model
for seed in (0, 1):
    app, twin = trials.build(seed)
    episode, dice = twin.episode(infer=True), trials.random.Random(seed)
    answers = [episode.request(*app.some_call(dice)) for _ in range(40)]
    print(hashlib.sha256(encode_model(twin._model) + repr([answers, episode.state()]).encode()).hexdigest())
"""


@pytest.mark.slow
def test_the_file_and_the_answers_are_the_same_under_any_hash_seed():
    def fingerprints(hash_seed):
        settings = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.check_output([sys.executable, "-c", FINGERPRINTS], env=settings, text=True).split()

    first = fingerprints("1")
    assert len(first) == 2 and fingerprints("2") == first
