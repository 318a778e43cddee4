"""AgentEnv's own client on the data plane."""

import asyncio

import pytest
from agentenv_protocol import client
from agentenv_protocol.types import DataPart, EnvironmentCard, FilePart
from sample_twins import POST, blog

from tracetwin.serve.server import serving_in_background
from tracetwin.serve.settings import Settings
from tracetwin.serve.site import Site


@pytest.mark.parametrize("own_episode", [False, True])
def test_card_get_reset_and_add(own_episode, tmp_path):
    async def state(base):
        return (await client.get_data(base)).parts[0].data

    async def dialogue(base):
        assert EnvironmentCard.model_validate(await client.get_card(base)).name == "blog"
        initial = await state(base)
        hosted.episode.request("POST", "/posts", POST)
        written = await state(base)
        await client.reset_data(base)
        assert await state(base) == initial != written
        await client.add_data(base, [DataPart(data=written)])
        with pytest.raises(RuntimeError, match="entities"):
            await client.add_data(base, [DataPart(data={"entities": 3})])
        assert await state(base) == written
        (tmp_path / "empty.json").write_text('{"entities": []}')
        await client.add_data(base, [FilePart(file={"uri": (tmp_path / "empty.json").as_uri()})])
        assert (await state(base))["entities"] == []

    site = Site(blog().episode, Settings(name="blog"))
    hosted = site.registry.add(blog().episode()) if own_episode else site.default
    with serving_in_background(site) as url:
        asyncio.run(dialogue(url + hosted.control_prefix if own_episode else url))
