"""Inspect AI, with a scripted model."""

from inspect_ai import eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from sample_tasks import EDIT, QUESTION

MODEL = "mockllm/model"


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


def run(folder, model, **options):
    files = {"twin": str(folder / "blog.twin"), "tasks": str(folder / "tasks.jsonl")}
    [log] = eval(
        "tracetwin/twin_tasks",
        model,
        task_args=files,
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
    unknown = ("get_posts_by_id", {"id": "+1"})
    first, second = run(folder, scripted(unknown, *calls(EDIT), "Done.", "Done."), sample_id="edit", epochs=2)
    grades = [sample.scores["twin_state"].metadata for sample in (first, second)]
    assert [(each["score"], each["mask"]) for each in grades] == [(1, True), (0, False)]
