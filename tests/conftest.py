"""Fixtures that build a twin from a recording of dialogues.py, as in `twin = either(recording)`."""

import pytest

from tracetwin.rules.rulebook import FULL, SPECIFIED


def _builder(rulebook):
    conversations = []

    def build(recording, **options):
        conversations.append(recording.twin(rulebook, **options))
        return conversations[-1]

    yield build
    for conversation in conversations:
        conversation.check_surfaces()


@pytest.fixture
def specified():
    yield from _builder(SPECIFIED)


@pytest.fixture
def full():
    yield from _builder(FULL)


@pytest.fixture(params=[SPECIFIED, FULL], ids=["specified", "full"])
def either(request):
    yield from _builder(request.param)
