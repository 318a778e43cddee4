"""Selecting, splitting, large states, and tasks that span several twins."""

import json
from collections import Counter
from functools import cache

import pytest
from cli.commands import run
from sample_tasks import call, task
from sample_twins import blog
from scripted_model import scripted_model
from tasks.shop import shop

from tracetwin import TracetwinError
from tracetwin.tasks import (
    TaskError,
    check,
    combine,
    generate,
    grade,
    grow,
    read_tasks,
    reference_policy,
    split,
    start,
    write_tasks,
)
from tracetwin.tasks.generation.forms import why_refused


@cache
def grown():
    return grow(blog(), 160, seed=2)


@cache
def both():
    return combine({"blog": blog(), "shop": shop()})


def solved(twin, task):
    episode = start(twin, task)
    return grade(twin, task, episode, reference_policy(episode, task)).score


def test_a_programs_actions_and_references_are_asked_for_in_words():
    tasks = generate(shop(), 12, kinds=["create", "update"])
    texts = " ".join(task.instruction for task in tasks)
    assert 'Cancel the order "' in texts
    assert 'the customer "' in texts
    assert all(solved(shop(), task) for task in tasks)


def test_a_state_grows_repeatably_and_its_references_hold():
    entities = grown()["entities"]
    assert len(entities) == 160
    assert grow(blog(), 30, seed=2) == grow(blog(), 30, seed=2) != grow(blog(), 30, seed=3)
    posts = {entity["id"]: entity["fields"] for entity in entities if entity["type"] == "posts"}
    assert len({post["title"] for post in posts.values()}) > 0.9 * len(posts)
    assert all(entity["fields"]["postId"] in posts for entity in entities if entity["type"] == "comments")


def test_no_answer_wins_more_than_a_tenth_of_the_questions():
    tasks = generate(blog(), 30, state=grown(), kinds=["count", "question", "sum"])
    assert len(tasks) == 30
    assert max(Counter(str(task.answer) for task in tasks).values()) <= 3


def test_a_request_is_declined_only_where_the_rule_forbids_it():
    tasks = generate(blog(), 10, state=grown(), kinds=["decline"])
    declined = [task for task in tasks if task.expects_answer]
    assert 0 < len(declined) < 10
    assert all(not task.changes and task.answer.startswith("DECLINED: ") for task in declined)
    assert not any(grade(blog(), task, start(blog(), task), "DECLINED").score for task in tasks)


def test_tasks_that_share_a_large_state_keep_it_in_one_file_beside_them(tmp_path):
    tasks = generate(blog(), 3, state=grown(), difficulties=["hard"])
    assert {task.difficulty for task in tasks} == {"hard"}
    write_tasks(path := tmp_path / "tasks.jsonl", tasks)
    [state] = tmp_path.glob("state-*.json")
    assert {json.loads(line)["state"] for line in path.read_text().splitlines()} == {state.name}
    assert read_tasks(path) == tasks
    path.write_text(path.read_text().replace(state.name, "../state.json"))
    with pytest.raises(TaskError, match=r"line 1: The state .* beside the tasks"):
        read_tasks(path)


def test_a_split_holds_out_a_kind_or_a_tool():
    tasks = [task for kind in ("create", "delete", "count") for task in generate(blog(), 2, kinds=[kind])]
    train, test = split(tasks, hold_out=["count", "delete_*"])
    assert ({task.kind for task in train}, {task.kind for task in test}) == ({"create"}, {"count", "delete"})
    with pytest.raises(TaskError, match="No task is of the kind"):
        split(tasks, hold_out=["sum"])


def test_a_task_may_span_twins_with_one_episode_and_one_grade():
    rename = call("shop__patch_orders_by_id", id=3, body={"title": {"$answer": "/0/author"}})
    reference = call("blog__get_posts_by_id", id=2), rename, call("blog__delete_comments_by_id", id=1)
    text = 'Name the order "Rug" after the author of "Gull census", and delete comment 1.'
    spanning = check(both(), task(text, *reference))
    episode = start(both(), spanning)
    assert {"blog__get_posts", "shop__get_orders"} <= {tool.name for tool in episode.tools}
    assert episode.call("get_posts").status == 404
    episode.call("shop__patch_orders_by_id", {"id": 3, "body": {"title": "pilot"}})
    half = grade(both(), spanning, episode)
    assert (half.missing, half.partial) == (("blog: /comments/1 was not deleted.",), 0.5)
    episode.request("DELETE", "/blog/comments/1")
    (again := start(both(), spanning)).replay(episode.log)
    assert [grade(both(), spanning, end).score for end in (episode, episode.state(), again)] == [1, 1, 1]
    assert [change["twin"] for change in episode.diff()] == ["blog", "shop"]


def test_twins_need_names_that_fit_in_a_tools_name():
    with pytest.raises(TracetwinError, match="cannot name a twin"):
        combine({"My blog": blog(), "shop": shop()})


def test_the_commands_take_several_twins(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blog().save("blog.twin")
    twins = f"blog=blog.twin,shop={shop()._folder.path}"
    assert run(capsys, "tasks", twins, "-n", 4, "--entities", 20, "-o", "tasks.jsonl").code == 0
    for made in read_tasks("tasks.jsonl"):
        assert {step.tool.partition("__")[0] for step in made.reference} == {"blog", "shop"}
    outcome = run(capsys, "rollout", twins, "tasks.jsonl", "--policy", "tracetwin.tasks:reference_policy")
    assert outcome.code == 0
    assert [
        json.loads(line)["reward"] for line in (tmp_path / "rollouts.jsonl").read_text().splitlines()
    ] == [1] * 4
    assert "There is no kind" in run(capsys, "tasks", "blog.twin", "--kind", "odd", "-o", "x.jsonl").err


def test_a_model_works_in_several_twins(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blog().save("blog.twin")
    text = 'Set the total of the order "Rug" to 5, and delete comment 1.'
    calls = [
        ("shop__patch_orders_by_id", {"id": 3, "body": {"total": 5}}),
        ("blog__delete_comments_by_id", {"id": 1}),
    ]
    write_tasks("tasks.jsonl", [task(text, *(call(tool, **arguments) for tool, arguments in calls))])
    twins = f"blog=blog.twin,shop={shop()._folder.path}"
    with scripted_model({text: [("get_posts", {}), *calls, "Done."]}) as model:
        options = ("--model", "scripted", "--base-url", model.url, "--tools", "*_by_id", "--html", "run.html")
        assert run(capsys, "rollout", twins, "tasks.jsonl", *options).code == 0
    line = json.loads((tmp_path / "rollouts.jsonl").read_text())
    assert (line["reward"], line["mask"]) == (1, False)
    assert [entry["status"] for entry in line["log"]] == [404, 200, 200]


def test_a_create_that_a_small_set_leaves_out_is_not_called_refused():
    assert why_refused(blog(), next(tool for tool in blog().tools if tool.name == "post_comments")) is None
