import json
import sys

import pytest
from cli.commands import run
from sample_tasks import EDIT, QUESTION, THREAD, call, task
from sample_twins import BLOG_HAR, Recorder, blog
from serve.sites import TOKEN, connect, new_episode, refusal

from tracetwin.tasks import read_tasks, reference_policy, start, write_tasks
from tracetwin.tasks.rollouts import claimed

POLICIES = """
from tracetwin.tasks import reference_policy

started = []
trouble = {}


def scripted(episode, task):
    started.append(task.id)
    if task.id in trouble:
        raise trouble.pop(task.id)
    return reference_policy(episode, task)


async def lost(episode, task):
    episode.request("GET", "/nowhere")
"""
ROLLOUT = ("rollout", "blog.twin", "tasks.jsonl", "--policy")


@pytest.fixture(autouse=True)
def policies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    blog().save("blog.twin")
    write_tasks("tasks.jsonl", [EDIT, QUESTION, THREAD])
    (tmp_path / "policies.py").write_text(POLICIES)
    yield __import__("policies")
    del sys.modules["policies"]


def rollouts():
    with open("rollouts.jsonl") as file:
        return [json.loads(line) for line in file]


def test_tasks_says_why_no_entity_takes_a_served_write(capsys, tmp_path):
    recorder = Recorder()
    people = [{"id": 1, "name": "Ada", "town": "Rye"}, {"id": 2, "name": "Bo", "town": "Deal"}]
    recorder.add("GET /people", people)
    for id, name, phone, badge in ((3, "Cy", "555 0101", "Q 7"), (4, "Di", "555 0177", "rose!")):
        person, sent = {"id": id, "name": name, "badge": badge}, {"name": name, "phone": phone}
        recorder.add("POST /people", person | sent, sent=sent, status=201)
        recorder.add(f"GET /people/{id}", person)
        person["name"] += " Holt"
        recorder.add(f"PATCH /people/{id}", person | {"phone": phone}, sent={"name": person["name"]})
        recorder.add(f"GET /people/{id}", person)
    outcome = run(capsys, "tasks", recorder.write(tmp_path / "people.har"), "-n", 3, "-o", "new.jsonl")
    assert "No task calls patch_people_by_id, which the twin refuses" in outcome.err
    assert "not known" in outcome.err


def test_tasks_writes_a_split(capsys):
    assert run(capsys, "tasks", "blog.twin", "-n", 10, "--split", 0.2, "-o", "new.jsonl").code == 0
    assert [len(read_tasks(f"new.{part}.jsonl")) for part in ("train", "test")] == [8, 2]


def test_tasks_checks_a_users_file_and_writes_only_if_all_pass(capsys, tmp_path):
    assert run(capsys, "tasks", "blog.twin", "--check", "tasks.jsonl", "-o", "checked.jsonl").code == 0
    assert read_tasks("checked.jsonl")[0].changes[0].fields == {"/views": 77}
    write_tasks("own.jsonl", [EDIT, task("Delete it.", call("delete_comments_by_id", id=1), id="vague")])
    code, _, err = run(capsys, "tasks", "blog.twin", "--check", "own.jsonl", "-o", "never.jsonl")
    assert (code, (tmp_path / "never.jsonl").exists()) == (1, False)
    assert 'vague: The instruction does not single out "1" of /comments.' in err


def test_grade_takes_what_data_get_gives(capsys, tmp_path):
    episode = start(blog(), EDIT)
    (tmp_path / "before.json").write_text(json.dumps(episode.state()))
    reference_policy(episode, EDIT)
    (tmp_path / "after.json").write_text(json.dumps({"result": {"parts": [{"data": episode.state()}]}}))
    assert run(capsys, "grade", "blog.twin", "tasks.jsonl", "after.json", "--task", "edit")[:2] == (
        0,
        "score: 1\n",
    )
    code, out, _ = run(capsys, "grade", "blog.twin", "tasks.jsonl", "before.json", "--task", "edit", "--json")
    assert (code, json.loads(out)["missing"]) == (3, ["/posts/2 was not updated with /views = 77."])


def test_rollout_writes_each_log_reward_and_mask(capsys):
    assert run(capsys, *ROLLOUT, "policies:scripted", "--attempts", 2, "--workers", 3).code == 0
    assert [(each["reward"], each["mask"]) for each in rollouts()] == [(1, False)] * 6
    edit = next(each for each in rollouts() if each["task"] == "edit")
    assert [entry["target"] for entry in edit["log"]] == ["/posts", "/posts/2"]


def test_a_call_that_the_twin_cannot_answer_masks_its_rollout(capsys):
    assert "3 of them masked" in run(capsys, *ROLLOUT, "policies:lost").out
    assert [(each["reward"], each["mask"]) for each in rollouts()] == [(0, True)] * 3


def test_a_stopped_run_resumes_and_drops_a_line_that_was_cut(capsys, policies):
    policies.trouble["question"] = KeyboardInterrupt()
    assert run(capsys, *ROLLOUT, "policies:scripted").code == 130
    with open("rollouts.jsonl", "a") as file:
        file.write('{"version":1,"task":"ques')
    assert run(capsys, *ROLLOUT, "policies:scripted").code == 0
    assert policies.started == ["edit", "question", "question", "thread"]
    assert [each["task"] for each in rollouts()] == ["edit", "question", "thread"]


def test_a_file_that_another_run_writes_is_left_alone(capsys, tmp_path):
    with claimed(tmp_path / "rollouts.jsonl"):
        assert "Another run is writing" in run(capsys, *ROLLOUT, "policies:scripted").err
    assert rollouts() == []


def test_rollouts_of_an_edited_task_or_another_tier_are_not_resumed(capsys):
    run(capsys, *ROLLOUT, "policies:scripted")
    assert "from before" in run(capsys, *ROLLOUT, "policies:scripted", "--infer").err
    write_tasks("tasks.jsonl", [task("Delete comment 1.", call("delete_comments_by_id", id=1), id="edit")])
    assert "from before" in run(capsys, *ROLLOUT, "policies:scripted").err


def test_a_policy_that_exits_does_not_end_the_run_as_a_success(capsys, policies):
    policies.trouble["edit"] = SystemExit(0)
    assert (run(capsys, *ROLLOUT, "policies:scripted").code, len(rollouts())) == (1, 2)


def test_a_policys_error_earns_no_reward_and_is_retried(capsys, policies):
    policies.trouble["edit"] = TimeoutError("the model is down")
    code, _, err = run(capsys, *ROLLOUT, "policies:scripted")
    assert (code, len(rollouts())) == (1, 2)
    assert "TimeoutError: the model is down" in err
    assert (run(capsys, *ROLLOUT, "policies:scripted").code, len(rollouts())) == (0, 3)
    assert "holds rollouts of" in run(capsys, *ROLLOUT, "policies:lost").err


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("tasks blog.twin", "Name the file to write"),
        ("tasks blog.twin -o blog.twin", "the twin itself"),
        ("tasks blog.twin -n 2 -o no/where", "cannot be written"),
        ("tasks blog.twin -n 2 --split 0.1 -o x", "leaves one set empty"),
        ("export blog.twin --tasks tasks.jsonl --tools get_* -o x", "which --tools leaves out"),
        ("grade blog.twin tasks.jsonl policies.py", "Name one by its id"),
        ("grade blog.twin tasks.jsonl policies.py --task edit", "it is not JSON"),
        ("rollout blog.twin tasks.jsonl --policy policies", "module:function"),
        ("rollout blog.twin tasks.jsonl --policy absent:f", "cannot be imported"),
        ("rollout blog.twin tasks.jsonl --policy policies:f", "has no function f"),
        ("rollout blog.twin tasks.jsonl --policy policies:lost -o tasks.jsonl", "is no rollout"),
        ("rollout blog.twin tasks.jsonl --policy policies:lost -o no/where", "cannot be written"),
    ],
)
def test_bad_input_is_told_its_cause(capsys, line, problem):
    code, _, err = run(capsys, *line.split())
    assert (code, problem in err) == (1, True), err


def test_an_episode_over_http_starts_with_a_task_and_only_its_control_url_grades_it():
    client = connect()
    episode = new_episode(client, task=EDIT.to_json())
    assert client.get(f"{episode['url']}/posts/7").status_code == 200
    untouched = client.post(f"{episode['control_url']}/fork").json()
    client.patch(f"{episode['url']}/posts/2", json={"views": 77})
    assert [client.post(f"{each['control_url']}/grade").json()["score"] for each in (episode, untouched)] == [
        1,
        0,
    ]
    assert refusal(client.post(f"{episode['url']}/_twin/grade")) == (404, "no-control")
    assert refusal(client.post("/_twin/episodes", json={"task": {}}, headers=TOKEN)) == (400, "bad-request")


@pytest.mark.parametrize(("reply", "score"), [(False, 1), (True, 0), (None, 0)])
def test_grading_over_http_takes_any_reply_that_a_policy_may_give(reply, score):
    client = connect()
    read = {"tool": "get_posts_by_id", "arguments": {"id": 1}}
    task = {"instruction": 'Is the post "Tide tables" a draft?', "reference": [read], "answer": False}
    episode = new_episode(client, task=task)
    assert client.post(f"{episode['control_url']}/grade", json={"answer": reply}).json()["score"] == score


def test_the_example_policy_relays_a_models_calls_and_reply(capsys, monkeypatch):
    def complete(messages, tools):
        if messages[-1]["role"] == "tool":
            return {"role": "assistant", "content": json.loads(messages[-1]["content"])["body"]["author"]}
        function = {"name": "get_posts_by_id", "arguments": '{"id": 7}'}
        return {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]}

    monkeypatch.syspath_prepend(BLOG_HAR.parent)
    monkeypatch.setattr("policy.complete", complete)
    write_tasks("tasks.jsonl", [QUESTION])
    assert run(capsys, *ROLLOUT, "policy:chat").code == 0
    assert [(each["answer"], each["reward"]) for each in rollouts()] == [("mate", 1)]
