"""Tasks that need overrides or --infer."""

import json
from pathlib import Path

import pytest
from cli.commands import run
from sample_tasks import call, task
from sample_twins import POST, Recorder, blog

from tracetwin.tasks import (
    TaskError,
    check,
    generate,
    grade,
    read_tasks,
    reference_policy,
    start,
    write_tasks,
)

OVERRIDES = """
from tracetwin import Answer, Overrides

overrides = Overrides()


@overrides.route("POST /posts/{id}/like")
def like(call):
    post = call.get("posts", id=call.parameters["id"])
    return Answer(200, call.update(post, {"views": post["views"] + 10}))


@overrides.field("posts", "author", checked=False)
def titled(post, call):
    return "the " + post["author"]
"""
LIKE = call("post_posts_like", id=2)
LIKING = task('Like the post "Gull census".', LIKE, id="like", setup=[call("post_posts_like", id=1)])
SIGNING = task(
    'Make "cook" the author of post 2.', call("put_posts_by_id", id=2, body=POST | {"author": "cook"})
)
WITH_OVERRIDES = ("--overrides", "overrides.py")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blog().save("blog.twin")
    Path("overrides.py").write_text(OVERRIDES)
    write_tasks("own.jsonl", [LIKING])


def done(twin, task, **options):
    reference_policy(episode := start(twin, task, **options), task)
    return episode


def test_a_task_on_an_overrides_route_is_checked_graded_and_exported(capsys):
    checking = ("tasks", "blog.twin", "--check", "own.jsonl", "-o", "checked.jsonl")
    assert "needs --overrides or --infer" in run(capsys, *checking).err
    assert run(capsys, *checking, *WITH_OVERRIDES).code == 0
    assert [list(change.fields) for change in read_tasks("checked.jsonl")[0].changes] == [["/views"]]

    Path("state.json").write_text(json.dumps(done(blog(), LIKING, overrides="overrides.py").state()))
    assert run(capsys, "grade", "blog.twin", "own.jsonl", "state.json", *WITH_OVERRIDES).code == 0

    assert (
        run(capsys, "export", "blog.twin", "-o", "bundle", "--tasks", "own.jsonl", *WITH_OVERRIDES).code == 0
    )
    first = json.loads(Path("bundle/artifacts/start_like/state.json").read_text())
    served = blog().episode(state=first, overrides="overrides.py")
    assert served.request("GET", "/posts/2").body["author"] == "the pilot"


def test_an_episode_is_graded_as_it_was_served():
    assert grade(blog(), LIKING, done(blog(), LIKING, overrides="overrides.py")).score == 1
    assert grade(blog(), LIKING, start(blog(), LIKING, overrides="overrides.py")).score == 0


def test_the_entity_of_an_overrides_route_must_be_singled_out():
    with pytest.raises(TaskError, match='does not single out "2"'):
        check(blog(), task("Like a post.", LIKE), overrides="overrides.py")


def test_a_document_with_an_overridden_field_is_graded_by_what_was_stored():
    def score(episode):
        return grade(blog(), SIGNING, episode.state(), overrides="overrides.py").score

    episode = done(blog(), SIGNING, overrides="overrides.py")
    assert (score(episode), score(start(blog(), SIGNING, overrides="overrides.py"))) == (1, 0)
    assert episode.request("PUT", "/posts/1", POST).ok
    assert score(episode) == 0


def test_inferred_writes_are_asked_for_only_with_infer():
    recorder, tags = Recorder(), [{"id": 1, "name": "Red flag"}, {"id": 2, "name": "Blue flag"}]
    recorder.add("GET /tags", tags)
    recorder.add("GET /tags/1", tags[0])
    recorder.add("POST /tags", {"id": 3, "name": "Grey flag"}, sent={"name": "Grey flag"}, status=201)
    twin, adding = (
        recorder.build(),
        task('Add the tag "Tan flag".', call("post_tags", body={"name": "Tan flag"})),
    )
    assert not generate(twin, 2, kinds=["create"])
    assert generate(twin, 2, kinds=["create"], infer=True)
    with pytest.raises(TaskError, match="is refused"):
        check(twin, adding)
    assert grade(twin, check(twin, adding, infer=True), done(twin, adding, infer=True)).score == 1
