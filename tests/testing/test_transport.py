import asyncio

import httpx
import pytest
from sample_twins import POST, blog
from surfaces import client_of

from tracetwin import Fault
from tracetwin.testing.transport import Transport


def test_links_lead_back_to_whichever_host_was_asked():
    client = client_of(blog().episode(), "https://api.example")
    assert client.post("/posts", json=POST).headers["location"] == "https://api.example/posts/7"


def test_an_async_client_shares_the_episode():
    async def create():
        async with httpx.AsyncClient(transport=Transport(episode)) as client:
            return await client.post("https://api.example/posts", json=POST)

    episode = blog().episode()
    episode.faults = [Fault("delay", seconds=0.001)]
    assert asyncio.run(create()).status_code == 201
    assert len(episode.diff()) == 1


@pytest.mark.parametrize(
    ("fault", "error"),
    [(Fault("lost-answer"), httpx.RemoteProtocolError), (Fault("delay", seconds=600), httpx.ReadTimeout)],
)
def test_faults_fail_as_they_would_on_a_socket(fault, error):
    episode = blog().episode()
    episode.faults = [fault]
    with pytest.raises(error):
        client_of(episode).post("/posts", json=POST, timeout=0.001)
    assert len(episode.diff()) == 1
