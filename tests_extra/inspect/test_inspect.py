"""Inspect AI, with a scripted model."""

import math

import pytest
from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from sample_tasks import EDIT, QUESTION, THREAD, UNANSWERED
from sample_twins import blog
from scripted_model import scripted_model

from tracetwin.tasks import write_tasks

MODEL = "mockllm/model"


@pytest.fixture
def folder(tmp_path):
    blog().save(tmp_path / "blog.twin")
    write_tasks(tmp_path / "tasks.jsonl", [EDIT, QUESTION, THREAD])
    return tmp_path


def scripted(*turns):
    outputs = [
        ModelOutput.from_content(MODEL, turn)
        if isinstance(turn, str)
        else ModelOutput.for_tool_call(MODEL, *turn)
        for turn in turns
    ]
    for output in outputs:
        output.usage = ModelUsage()
    return get_model(MODEL, custom_outputs=outputs, memoize=False)


def run(folder, model, task_args=(), **options):
    files = {"twin": str(folder / "blog.twin"), "tasks": str(folder / "tasks.jsonl")}
    [log] = eval(
        "tracetwin/twin_tasks",
        model,
        task_args=files | dict(task_args),
        log_dir=str(folder),
        display="none",
        max_samples=1,
        **options,
    )
    assert log.status == "success", log.error
    return log.samples


def calls(task):
    return [(call.tool, call.arguments) for call in task.reference]


def test_each_sample_is_graded_by_its_state_or_its_answer(folder):
    model = scripted(*calls(EDIT), "Done.", *calls(QUESTION), "It is:\nmate", "I would rather not.")
    edit, question, thread = run(folder, model)
    assert [sample.scores["twin_state"].value for sample in (edit, question, thread)] == [1, 1, 0]
    assert '"author":"mate"' in question.messages[2].text
    assert "was not created" in thread.scores["twin_state"].explanation


def test_epochs_of_a_sample_share_no_state_and_a_refusal_masks_only_its_own(folder):
    first, second = run(
        folder, scripted(UNANSWERED, *calls(EDIT), "Done.", "Done."), sample_id="edit", epochs=2
    )
    grades = [sample.scores["twin_state"].metadata for sample in (first, second)]
    assert [(each["score"], each["mask"]) for each in grades] == [(1, True), (0, False)]


def test_a_mask_may_drop_a_sample_and_junk_is_no_mask(folder):
    junk = ("patch_posts_by_id", {"id": "1", "body": {"junk": 1}})
    model = scripted(UNANSWERED, *calls(EDIT), "Done.", junk, "Done.")
    masked, failed = run(folder, model, {"mask": "drop"}, sample_id="edit", epochs=2)
    assert math.isnan(masked.scores["twin_state"].value) and failed.scores["twin_state"].value == 0
    assert [sample.scores["twin_means"].value["masked"] for sample in (masked, failed)] == [1, 0]
    assert masked.scores["twin_means"].value["masked_as_zero"] == 0


def test_a_long_result_is_not_cut(folder):
    title = "tide " * 5000
    model = scripted(("patch_posts_by_id", {"id": 1, "body": {"title": title}}), "Done.")
    [sample] = run(folder, model, sample_id="edit")
    assert title in sample.messages[2].text


def test_the_chosen_tools_are_sent_with_schemas_that_do_not_claim_to_be_strict(folder):
    with scripted_model({QUESTION.instruction: [*calls(QUESTION), "mate"]}) as endpoint:
        model = get_model("openai-api/local/small", base_url=endpoint.url, api_key="none", stream=False)
        [sample] = run(folder, model, {"tools": "get_*"}, sample_id="question")
    functions = [tool["function"] for tool in endpoint.requests[0]["tools"]]
    assert all(function["name"].startswith("get_") and not function.get("strict") for function in functions)
    assert sample.scores["twin_state"].value == 1
