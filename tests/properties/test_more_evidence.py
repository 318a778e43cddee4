"""More evidence never lowers a twin's agreement with an earlier recording."""

from functools import cache

import pytest
from applications import Application, record
from dialogues import ORIGIN

from tracetwin.core.messages import Capture
from tracetwin.engine.answering import Mode
from tracetwin.gate.rehearsal import rehearse
from tracetwin.learn.build import learn

SEEDS = range(10)
CALLS = 15


@cache
def earlier(seed):
    return record(Application(seed), seed, CALLS).exchanges


def agreement(seed, *recordings):
    model = learn([Capture(ORIGIN, tuple(exchanges)) for exchanges in recordings])
    return sum(step.result == "agrees" for step in rehearse(model, earlier(seed), Mode()))


@cache
def agreement_alone(seed):
    return agreement(seed, earlier(seed))


@pytest.mark.parametrize("seed", SEEDS)
def test_recording_on_does_not_lower_it(seed):
    longer = record(Application(seed), seed, 2 * CALLS).exchanges
    assert longer[: len(earlier(seed))] == earlier(seed)
    assert agreement(seed, longer) >= agreement_alone(seed) > CALLS


@pytest.mark.parametrize("seed", SEEDS)
def test_a_second_recording_does_not_lower_it(seed):
    second = record(Application(seed), seed + 1000, CALLS).exchanges
    assert agreement(seed, earlier(seed), second) >= agreement_alone(seed)
