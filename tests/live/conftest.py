import pytest
from live.library import running


@pytest.fixture
def library():
    with running() as library:
        yield library
