"""Tools as a model sees them, and whose fault a call is."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from sample_tasks import UNANSWERED
from sample_twins import Recorder

import tracetwin
from tracetwin import Answer, Overrides
from tracetwin.engine.catalog import too_many
from tracetwin.engine.tool_schemas import offer_learned_body, with_single_types
from tracetwin.values import pointers

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def blog():
    return tracetwin.build(EXAMPLES / "blog.har.gz")


@pytest.fixture(scope="module")
def wordpress():
    return tracetwin.build(EXAMPLES / "corpus" / "wordpress.har.gz")


def tool(twin, name):
    return next(tool for tool in twin.tools if tool.name == name)


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("patch_posts_by_id", {"id": 1, "body": {"junk": 1}}, "junk"),
        ("patch_posts_by_id", {"id": 1}, "body"),
        ("get_posts", {"junk": 1}, "junk"),
        ("get_posts", {"_page": "last"}, "integer"),
        ("get_posts", {"_sort": "junk"}, "title"),
        ("patch_profile", {"body": {}}, "empty"),
        ("erase_everything", {}, "No tool"),
    ],
)
def test_a_call_that_breaks_its_schema_is_the_callers_fault(blog, name, arguments, told):
    episode = blog.episode()
    answer = episode.call(name, arguments)
    assert answer.status in (400, 404) and told in answer.refusal.message
    assert (episode.unanswered, len(episode.log), episode.diff()) == (0, 1, [])
    again = blog.episode()
    again.replay(episode.log)
    assert again.unanswered == 0


def test_a_search_by_post_takes_no_junk_either():
    recorder = Recorder()
    recorder.add("POST /tides/search", [{"id": 1, "port": "north"}], sent={"port": "north"})
    episode = recorder.build().episode()
    assert episode.call("post_tides_search", {"body": {"port": "north"}}).ok
    assert episode.call("post_tides_search", {"body": {"port": "north", "junk": 1}}).status == 400


def test_over_http_there_is_no_schema_to_break(blog):
    episode = blog.episode()
    assert episode.request("PATCH", "/posts/1", {"junk": 1}).status == 501
    assert episode.unanswered == 1


def test_a_call_that_keeps_to_its_schema_may_still_be_unanswered(blog):
    episode = blog.episode()
    assert episode.call(*UNANSWERED).status == 501
    assert episode.unanswered == 1


def test_a_write_that_is_not_offered_masks_nothing(blog):
    episode = blog.episode(replay_only=True)
    assert episode.call("delete_posts_by_id", {"id": 1}).status == 404
    assert episode.unanswered == 0


def test_an_id_may_be_text_or_a_number(blog):
    read = tool(blog, "get_posts_by_id")
    assert read.typed({"id": "1"}) == {"id": 1} and read.breach({"id": "1"}) is None
    assert read.typed({"id": "01"}) == {"id": "01"} and "integer" in read.breach({"id": "01"})
    assert blog.episode().call("get_posts_by_id", {"id": "1"}).ok


def test_a_handler_never_sees_a_call_that_breaks_its_own_schema(blog):
    overrides, seen = Overrides(), []
    schema = {"type": "object", "properties": {"days": {"type": "integer", "minimum": 1}}}

    @overrides.route("POST /holidays", body_schema=schema)
    def book(call):
        seen.append(call.body)
        return Answer(201, call.body)

    episode = blog.episode(overrides=overrides)
    assert episode.call("post_holidays", {"body": {"days": 0}}).status == 400
    assert episode.call("post_holidays", {"body": {"days": 2}}).status == 201
    assert (seen, episode.unanswered) == ([{"days": 2}], 0)


@pytest.mark.parametrize("infer", [False, True])
def test_tools_have_single_types_and_do_not_speak_of_the_twin(blog, wordpress, infer):
    for offered in (*blog.episode(infer=infer).tools, *wordpress.episode(infer=infer).tools):
        Draft202012Validator.check_schema(offered.input_schema)
        types = [value for at, value in pointers.walk(offered.input_schema) if at.endswith("/type")]
        assert not any(isinstance(type, list) for type in types)
        text = offered.description + json.dumps(offered.input_schema)
        assert not re.search("twin|record|served|infer|override|must not be taken", text, re.IGNORECASE)


def test_descriptions_speak_of_the_application(blog):
    assert tool(blog, "delete_posts_by_id").description == 'Deletes a post. DELETE "/posts/{id}".'
    assert tool(blog, "get_comments").description == 'Lists comments. GET "/comments".'
    assert tool(blog, "get_posts_by_id").input_schema["properties"]["id"] == {
        "type": "integer",
        "description": "The id of the post.",
    }
    members = tool(blog, "post_comments").input_schema["properties"]["body"]["properties"]
    assert members["postId"]["description"] == "The id of a post."


def test_a_parameter_is_offered_as_it_can_be_answered(wordpress):
    schema = tool(wordpress, "delete_wp_tags_by_id").input_schema
    assert "force" in schema["required"] and schema["properties"]["force"]["enum"] == ["true"]
    assert "force" not in tool(wordpress, "delete_wp_posts_by_id").input_schema["required"]


def test_a_member_that_every_recorded_call_sent_is_optional_if_it_has_a_default():
    prefect = tracetwin.build(EXAMPLES / "corpus" / "prefect.har.gz")
    body = tool(prefect, "post_concurrency_limits").input_schema["properties"]["body"]
    assert body["required"] == ["name", "limit"] and body["properties"]["active"]["default"] is True
    answer = prefect.episode().call("post_concurrency_limits", {"body": {"name": "tides", "limit": 2}})
    assert (answer.status, answer.body["active"]) == (201, True)


def test_recorded_free_text_is_no_enum():
    members = {
        "status": {"enum": ["Open", "Waiting for parts"]},
        "reason": {"enum": ["The boat came back late"]},
        "title": {"enum": ["Tides"]},
    }
    body = {"type": "object", "properties": members, "required": ["reason"]}
    assert offer_learned_body(body, lambda pointer, default: False) == {"/reason": "The boat came back late"}
    assert (list(body["properties"]), body["required"]) == (["status"], [])


def test_a_union_keeps_its_meaning():
    union = {"type": ["array", "null"], "items": {"type": ["string", "number"]}}
    element = {"anyOf": [{"type": "string"}, {"type": "number"}]}
    assert with_single_types(union) == {"anyOf": [{"type": "array", "items": element}, {"type": "null"}]}


def test_more_tools_than_a_provider_takes_are_warned_of(blog):
    assert too_many(blog.tools[:1] * 128) is None
    assert "--tools" in too_many(blog.tools[:1] * 129)
