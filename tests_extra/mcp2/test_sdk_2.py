"""The official MCP SDK 2.x as the client, in each of its modes."""

import asyncio
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters
from sample_twins import POST, blog

from tracetwin.serve.server import serving_in_background
from tracetwin.serve.site import Site


@pytest.fixture(params=["http", "an episode's URL", "stdio"])
def server(request, tmp_path):
    if request.param == "stdio":
        blog().save(tmp_path / "blog.twin")
        arguments = ["-m", "tracetwin", "serve", str(tmp_path / "blog.twin"), "--stdio", "--quiet"]
        yield StdioServerParameters(command=sys.executable, args=arguments)
        return
    site = Site(blog().episode)
    hosted = site.default if request.param == "http" else site.registry.add(blog().episode())
    with serving_in_background(site) as url:
        yield f"{url}{hosted.agent_prefix}/mcp"


@pytest.mark.parametrize(
    ("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25"), ("2026-07-28", "2026-07-28")]
)
def test_a_client_lists_creates_reads_and_is_refused(server, mode, revision):
    async def dialogue():
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == revision
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == [tool.name for tool in blog().tools]
            created = await client.call_tool("post_posts", {"body": POST | {"title": "Zoë\u2028東京"}})
            read = await client.call_tool("get_posts_by_id", {"id": created.structured_content["body"]["id"]})
            assert read.structured_content["body"]["title"] == "Zoë\u2028東京"
            assert (await client.call_tool("get_posts_by_id", {})).is_error
            with pytest.raises(MCPError, match="No tool named"):
                await client.call_tool("nothing")

    asyncio.run(asyncio.wait_for(dialogue(), 60))
