"""The main job, on the recordings of real applications in examples/."""

from functools import cache
from itertools import takewhile

import pytest
from acceptance import CAPTURES
from surfaces import client_of, rpc, same_everywhere

import tracetwin
from tracetwin.engine.replay import line
from tracetwin.values.data import equal

PATHS = {path.name.partition(".")[0]: path for path in CAPTURES}


@cache
def twin_of(name):
    return tracetwin.build(PATHS[name])


@pytest.mark.parametrize("name", PATHS)
@pytest.mark.slow
def test_each_read_before_the_first_write_is_answered_as_recorded(name, tmp_path):
    twin_of(name).save(tmp_path / "app.twin")
    twin = tracetwin.load(tmp_path / "app.twin")
    model = twin._model
    writes = {ordinal for verdict in model.verdicts if verdict.writes for ordinal in verdict.ordinals}
    reads = [each.call for each in takewhile(lambda each: each.ordinal not in writes, model.exchanges)]
    assert len(reads) > 10
    answers = same_everywhere(twin, *((each.method, each.target, each.body, each.headers) for each in reads))
    for call, answer in zip(reads, answers, strict=True):
        recorded = [each.answer for each in model.exchanges if line(each.call) == line(call)]
        assert any(each.status == answer.status and equal(each.body, answer.body) for each in recorded), call


@pytest.mark.parametrize(
    ("name", "collection", "sent"),
    [
        ("blog", "posts", {"title": "Slack water", "author": "pilot", "views": 0, "draft": True}),
        ("netbox", "extras_tags", {"name": "Slack water", "slug": "slack-water", "color": "0a7e8c"}),
    ],
)
def test_an_agent_sees_what_it_created_until_a_reset(name, collection, sent):
    client = client_of(twin_of(name).episode())

    def call(tool, **arguments):
        result = rpc(client, "/mcp", "tools/call", {"name": tool, "arguments": arguments})["result"]
        assert not result["isError"], result
        return result["structuredContent"]["body"]

    def sightings():
        shown = call(f"get_{collection}_by_id", id=id), call(f"get_{collection}")
        return ["Slack water" in str(each) for each in (*shown, rpc(client, "/agentenv", "data/get"))]

    id = call(f"post_{collection}", body=sent)["id"]
    assert sightings() == [True, True, True]
    rpc(client, "/agentenv", "data/reset")
    assert sightings() == [False, False, False]
