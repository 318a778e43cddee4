"""The official MCP SDK 1.x as the client."""

import asyncio
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import ClientSession, McpError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from sample_twins import POST, blog

from tracetwin.serve.server import serving_in_background
from tracetwin.serve.site import Site


@asynccontextmanager
async def over_http(_):
    with serving_in_background(Site(blog().episode)) as url:
        async with streamable_http_client(f"{url}/mcp") as (read, write, _):
            yield read, write


def over_stdio(folder):
    blog().save(folder / "blog.twin")
    arguments = ["-m", "tracetwin", "serve", str(folder / "blog.twin"), "--stdio", "--quiet"]
    return stdio_client(StdioServerParameters(command=sys.executable, args=arguments), sys.__stderr__)


@pytest.mark.parametrize("connect", [over_http, over_stdio])
def test_a_session_lists_creates_reads_and_is_refused(connect, tmp_path):
    async def dialogue():
        async with connect(tmp_path) as streams, ClientSession(*streams) as session:
            assert (await session.initialize()).protocolVersion == "2025-11-25"
            await session.send_ping()
            tools = (await session.list_tools()).tools
            assert [tool.name for tool in tools] == [tool.name for tool in blog().tools]
            created = await session.call_tool("post_posts", {"body": POST | {"title": "Zoë\u2028東京"}})
            read = await session.call_tool("get_posts_by_id", {"id": created.structuredContent["body"]["id"]})
            assert read.structuredContent["body"]["title"] == "Zoë\u2028東京"
            assert (await session.call_tool("get_posts_by_id", {})).isError
            with pytest.raises(McpError, match="No tool named"):
                await session.call_tool("nothing")

    asyncio.run(asyncio.wait_for(dialogue(), 60))
