"""OpenEnv's own client on the environment."""

import asyncio
import threading

import pytest
import uvicorn
from openenv.core.env_server.mcp_types import CallToolAction
from openenv.core.mcp_client import MCPToolClient
from sample_tasks import EDIT, QUESTION, UNANSWERED
from sample_twins import blog

from tracetwin.adapters.openenv import create_app
from tracetwin.serve.server import listen, url_of


@pytest.fixture(scope="module")
def url():
    server = uvicorn.Server(
        uvicorn.Config(create_app(blog(), [EDIT, QUESTION], tools=["*post*"], mask="zero"), log_level="error")
    )
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield url_of(listener)
        server.should_exit = True
        thread.join()


def finish(client, **arguments):
    return client.step(CallToolAction(tool_name="finish", arguments=arguments))


def test_two_sessions_on_one_task_are_graded_apart(url):
    async def dialogue():
        async with MCPToolClient(base_url=url) as busy, MCPToolClient(base_url=url) as idle:
            for client in (busy, idle):
                assert (await client.reset(task_id="edit")).observation.instruction == EDIT.instruction
            assert {"get_posts", "finish"} <= {tool.name for tool in await busy.list_tools()}
            for call in EDIT.reference:
                assert (await busy.call_tool(call.tool, **call.arguments))["result"]["status"] == 200
            return await finish(busy), await finish(idle)

    done, undone = asyncio.run(dialogue())
    assert (done.reward, done.done, undone.reward) == (1, True, 0)
    assert "/views" in undone.observation.result["missing"][0]


def test_a_seed_picks_the_task_and_finish_takes_its_answer(url):
    async def dialogue():
        async with MCPToolClient(base_url=url) as client:
            assert (await client.reset(seed=1)).observation.task_id == "question"
            assert (await finish(client, answer="mate")).reward == 1
            assert "Call reset first" in (await finish(client)).observation.error.message

    asyncio.run(dialogue())


def test_only_the_chosen_tools_are_offered_and_a_mask_may_cost_the_reward(url):
    async def dialogue():
        async with MCPToolClient(base_url=url) as client:
            await client.reset(task_id="question")
            assert "get_comments" not in {tool.name for tool in await client.list_tools()}
            await client.call_tool(UNANSWERED[0], **UNANSWERED[1])
            return await finish(client, answer="mate")

    done = asyncio.run(dialogue())
    assert (done.reward, done.observation.result["score"], done.observation.result["mask"]) == (0, 1, True)
