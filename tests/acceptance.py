"""The acceptance task: a create, an update and a delete, on a twin drawn from the recorded applications."""

from pathlib import Path
from random import Random

import tracetwin
from tracetwin.tasks import check
from tracetwin.tasks.generation.assembling import assemble
from tracetwin.tasks.generation.draft import Draft
from tracetwin.tasks.generation.forms import forms_of
from tracetwin.tasks.generation.writes import write
from tracetwin.tasks.task import identified

EXAMPLES = Path(__file__).parent.parent / "examples"
CAPTURES = sorted([EXAMPLES / "blog.har.gz", *EXAMPLES.glob("corpus/*.har.gz")], key=lambda path: path.name)
KINDS = ("create", "update", "delete")
SEED = 0


def draw():
    """The capture, its twin and the task. It is the first in a seeded order that serves all three kinds."""
    random = Random(SEED)
    for capture in random.sample(CAPTURES, len(CAPTURES)):
        twin = tracetwin.build(capture)
        if {form.kind for form in forms_of(twin)}.issuperset(KINDS):
            return capture, twin, _task(twin, random)
    raise AssertionError("No twin serves a create, an update and a delete.")


def _task(twin, random):
    draft = Draft(twin, twin.episode(), random)
    for kind in KINDS:
        forms = [form for form in forms_of(twin) if form.kind == kind]
        assert any(draft.take(write(draft, random.choice(forms))) for _ in range(100))
    return check(twin, identified(assemble([draft], "acceptance", seed=0)))
