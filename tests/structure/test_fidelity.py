"""Twins of real recordings, scored on calls that they never saw. No change may cost more than five points."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from house_styles import FLAWS, STYLES, envelope_with_id

from tracetwin.capture import read_capture
from tracetwin.engine.answering import Mode
from tracetwin.gate.rehearsal import rehearse
from tracetwin.learn.build import learn

RECORDINGS = Path(__file__).parent / "recordings"
TOLERANCE = 5
# The percentage of calls answered faithfully, without inference. Raise one when a change gains.
MEASURED = {"campus": 46, "fleet": 48, "json-server": 89, "netbox": 81, "nocodb": 79}


@cache
def recordings(application):
    files = (RECORDINGS / application).glob("*.har.gz")
    return {file.name.removesuffix(".har.gz"): read_capture(str(file)) for file in files}


@cache
def agreement(application, style=None, flaw=None):
    """A style changes all the recordings, and a flaw only the one that is learned from."""
    scripts = {name: capture.exchanges for name, capture in recordings(application).items()}
    if style:
        scripts = {name: [*map(style, exchanges)] for name, exchanges in scripts.items()}
    learned_from = scripts.pop("capture")
    capture = recordings(application)["capture"]
    model = learn([replace(capture, exchanges=tuple(flaw(learned_from) if flaw else learned_from))])
    steps = [step for script in scripts.values() for step in rehearse(model, script, Mode())]
    return 100 * sum(is_faithful(step, style) for step in steps) / len(steps)


def is_faithful(step, style):
    """The same answer, or a rejection in other words. The id of an envelope is new in every answer."""
    if step.exchange.answer.status >= 400:
        return 400 <= step.answer.status != 501
    differences = [found for found in step.differences if (style, found.pointer) != (envelope_with_id, "/id")]
    return step.result != "refused" and not differences


@pytest.mark.parametrize("application", MEASURED)
@pytest.mark.slow
def test_an_application_keeps_its_fidelity(application):
    assert agreement(application) >= MEASURED[application] - TOLERANCE


@pytest.mark.parametrize("style", STYLES)
def test_a_house_style_costs_little(style):
    assert agreement("json-server", style=style) >= agreement("json-server") - TOLERANCE


@pytest.mark.slow
@pytest.mark.parametrize("change", [*STYLES, *FLAWS])
def test_a_large_application_takes_every_style_and_flaw(change):
    changed = agreement("netbox", style=change) if change in STYLES else agreement("netbox", flaw=change)
    assert changed >= agreement("netbox") - TOLERANCE


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_of_the_recording_changes_nothing(flaw):
    assert agreement("json-server", flaw=flaw) == agreement("json-server")
