"""A fixture that builds a twin from a recording of dialogues.py, as in `twin = twin_from(recording)`."""

import pytest


@pytest.fixture
def twin_from():
    conversations = []

    def build(recording, **options):
        conversations.append(recording.twin(**options))
        return conversations[-1]

    yield build
    for conversation in conversations:
        conversation.check_surfaces()
