"""`rollout --model`, against a scripted endpoint."""

import json
import socket

import pytest
from cli.commands import run
from sample_tasks import EDIT, QUESTION, THREAD, UNANSWERED
from sample_twins import blog
from scripted_model import scripted_model

from tracetwin.report.run import pass_hat
from tracetwin.tasks import write_tasks
from tracetwin.tasks.rollouts import Rollout

JUNK = ("patch_posts_by_id", {"id": 1, "body": {"junk": True}})


def calls(task):
    return [(call.tool, call.arguments) for call in task.reference]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blog().save("blog.twin")
    write_tasks("tasks.jsonl", [EDIT, QUESTION, THREAD])
    scripts = {
        EDIT.instruction: [*calls(EDIT), "Done."],
        QUESTION.instruction: [*calls(QUESTION), "It is:\nmate"],
        THREAD.instruction: ["I would rather not."],
    }
    with scripted_model(scripts) as endpoint:
        yield endpoint


@pytest.fixture
def roll_out(model, capsys):
    def roll_out(*options, name="small", url=model.url):
        return run(
            capsys, "rollout", "blog.twin", "tasks.jsonl", "--model", name, "--base-url", url, *options
        )

    return roll_out


def lines():
    with open("rollouts.jsonl") as file:
        return {line["task"]: line for line in map(json.loads, file)}


def test_a_line_holds_the_conversation_the_model_and_its_tokens(model, roll_out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")
    assert roll_out("--system", "Be brief.", "--parameter", "temperature=0.5", "--workers", 2).code == 0
    assert {task: line["reward"] for task, line in lines().items()} == {"edit": 1, "question": 1, "thread": 0}
    edit = lines()["edit"]
    roles = ["system", "user", "assistant", "tool", "assistant", "tool", "assistant"]
    assert [message["role"] for message in edit["messages"]] == roles
    assert edit["messages"][0]["content"] == "Be brief."
    result = json.loads(edit["messages"][3]["content"])
    assert result.keys() == {"status", "headers", "body"} and "json" in result["headers"]["content-type"]
    assert (edit["model"], edit["usage"]) == ("small", {"prompt_tokens": 30, "completion_tokens": 6})
    assert (edit["tools"], len(edit["diff"])) == (model.requests[0]["tools"], 1)
    assert (model.requests[0]["temperature"], model.keys) == (0.5, {"Bearer sesame"})
    assert "sesame" not in json.dumps(lines())


def test_junk_masks_nothing_and_both_means_are_printed(model, roll_out):
    model.scripts[THREAD.instruction] = [JUNK, ("get_posts", '{"cut'), ("get_posts", "[1]"), "Oh well."]
    model.scripts[EDIT.instruction].insert(0, UNANSWERED)
    printed = roll_out().out
    assert "1 of them masked" in printed
    assert "0.333 with masked rollouts counted as 0, 0.500 without them" in printed
    results = [message["content"] for message in lines()["thread"]["messages"] if message["role"] == "tool"]
    assert [json.loads(result)["status"] for result in results] == [400, 400, 400]
    assert "record" not in lines()["edit"]["messages"][3]["content"]


@pytest.mark.parametrize(("meaning", "reward"), [("keep", 1), ("zero", 0), ("drop", None)])
def test_the_trainer_chooses_what_a_mask_means(model, roll_out, meaning, reward):
    model.scripts[EDIT.instruction].insert(0, UNANSWERED)
    roll_out("--mask", meaning)
    assert [lines()["edit"][name] for name in ("score", "mask", "reward")] == [1, True, reward]
    assert lines()["question"]["reward"] == 1


def test_a_rollout_that_runs_out_of_turns_or_context_is_graded_as_it_stands(model, roll_out):
    model.scripts[THREAD.instruction] = [calls(QUESTION)[0], (400, "maximum context length is 9 tokens")]
    assert roll_out("--max-turns", 2).code == 0
    assert [(lines()[task]["stop"], lines()[task]["reward"]) for task in ("edit", "thread")] == [
        ("turn-limit", 1),
        ("context", 0),
    ]


def test_a_request_is_retried_and_a_rollout_that_still_fails_is_left_for_the_next_run(model, roll_out):
    model.failures = [429, 503]
    assert (roll_out("--retries", 1).code, set(lines())) == (1, {"question", "thread"})
    model.failures = [500]
    assert (roll_out("--retries", 1).code, len(lines())) == (0, 3)


def test_a_wrong_key_ends_the_run_at_once_and_is_not_printed(model, roll_out, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sesame")
    model.scripts[EDIT.instruction] = [(401, "sesame is no key")]
    outcome = roll_out("--api-key-var", "MY_KEY")
    assert (outcome.code, len(model.requests)) == (1, 1)
    assert "MY_KEY" in outcome.err and "sesame" not in outcome.err


def test_an_endpoint_that_is_down_or_misspelled_is_an_error(roll_out):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        assert "endpoint failed" in roll_out("--retries", 0, url=url).err
    assert "--base-url takes an address" in roll_out(url="no address").err


def test_a_file_is_never_resumed_with_another_model(model, roll_out):
    roll_out()
    assert 'the model "small"' in roll_out(name="large").err
    assert "setting system" in roll_out("--system", "Be bold.").err
    model.name = "swapped"
    assert 'now serves "swapped"' in roll_out("--attempts", 2).err
    assert {line["attempt"] for line in lines().values()} == {0}


def test_nor_is_that_of_a_policy_which_calls_another_model(model, capsys, monkeypatch):
    command = "rollout", "blog.twin", "tasks.jsonl", "--policy", "tracetwin.tasks:reference_policy"
    monkeypatch.setenv("MODEL", "small")
    assert run(capsys, *command).code == 0
    monkeypatch.setenv("MODEL", "large")
    assert 'the model "small"' in run(capsys, *command).err


def test_only_the_chosen_tools_are_offered(model, roll_out):
    outcome = roll_out("--tools", "get_*")
    assert all(tool["function"]["name"].startswith("get_") for tool in model.requests[0]["tools"])
    assert "--tools leaves out" in outcome.err
    assert (lines()["edit"]["reward"], lines()["edit"]["mask"]) == (0, False)


def test_the_page_of_a_finished_run_needs_no_model(model, roll_out, tmp_path):
    roll_out()
    model.requests.clear()
    assert (roll_out("--html", "run.html").code, model.requests) == (0, [])
    assert "I would rather not." in (tmp_path / "run.html").read_text(encoding="utf-8")
    assert "the run needs" in roll_out("--html", "rollouts.jsonl").err


def test_pass_hat_k_is_the_chance_that_all_of_k_attempts_pass():
    played = [("a", 1, False), ("a", 1, False), ("a", 1, True), ("b", 1, False), ("b", 1, False)]
    rollouts = [Rollout(1, task, 0, "chat", reward, mask) for task, reward, mask in played]
    assert pass_hat(rollouts) == pytest.approx({1: (2 / 3 + 1) / 2, 2: (1 / 3 + 1) / 2, 3: 0})
