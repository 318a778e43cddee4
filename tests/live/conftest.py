import pytest
from live.library import running

from tracetwin.live.questioning import Questioning


@pytest.fixture
def library():
    with running() as library:
        yield library


@pytest.fixture
def no_closing_build(monkeypatch):
    """For tests of what is sent. The build at the end of a run takes most of its time."""
    monkeypatch.setattr(Questioning, "_learn_from", lambda *_, **__: None)
