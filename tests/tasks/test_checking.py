import pytest
from sample_tasks import EDIT, QUESTION, THREAD, call, task
from sample_twins import POST, blog

from tracetwin.tasks import TaskError, check, read_tasks, write_tasks

VIEWS = call("patch_posts_by_id", id=2, body={"views": 77})
SECOND_CENSUS = [call("post_posts", body=POST | {"title": "Gull census"})]
BY_PILOT = [call("patch_posts_by_id", id=id, body={"views": 77}) for id in (2, 4, 6)]
COMMENT = call("post_comments", body={"body": "Hi", "postId": 2})
NEW = 'Add the post "Slack water" by "mate" with 4 views'
WHOLE = {"title": "Gull census", "author": "pilot", "views": 77, "draft": False}


@pytest.mark.parametrize(
    "fair",
    [
        EDIT,
        QUESTION,
        THREAD,
        task("Give post 2 exactly 77 views.", VIEWS),
        task('Give "Gull census" by "pilot" 77 views.', VIEWS, setup=SECOND_CENSUS),
        task('Give every post by "pilot" 77 views.', *BY_PILOT),
        task('Comment "Hi" on "Gull census".', COMMENT),
        task(f"{NEW} and draft false.", call("post_posts", body=POST)),
        task("Give post 2 exactly 77 views.", call("put_posts_by_id", id=2, body=WHOLE)),
        task('Delete the comment on "Buoy repairs".', call("delete_comments_by_id", id=3)),
    ],
    ids=lambda each: each.instruction,
)
def test_a_fair_task_passes_and_survives_its_file(fair, tmp_path):
    checked = check(blog(), fair)
    assert checked.changes or checked.expects_answer
    write_tasks(tmp_path / "tasks.jsonl", [checked])
    assert read_tasks(tmp_path / "tasks.jsonl") == [checked]


@pytest.mark.parametrize(
    ("unfair", "problem"),
    [
        (task("Give that post 77 views.", VIEWS), 'does not single out "2" of /posts'),
        (task('Give "Gull census" 77 views.', VIEWS, setup=SECOND_CENSUS), "does not single out"),
        (task('Give every post by "pilot" 77 views.', *BY_PILOT[:2]), "does not single out"),
        (task('Comment "Hi" on a post.', COMMENT), 'does not single out "2" of /posts'),
        (task('Give "Gull census" 177 views.', VIEWS), "does not give 77"),
        (task('Comment on "Gull census".', COMMENT), 'does not give "Hi"'),
        (task(f"{NEW}.", call("post_posts", body=POST)), "does not give false"),
        (task(f"{NEW} and draft true.", call("post_posts", body=POST)), "does not give false"),
        (task('Read "Gull census".', call("get_posts_by_id", id=2)), "Doing nothing passes"),
        (
            task("Who wrote post 2?", call("get_posts_by_id", id=2), answer="cook"),
            "No reference call is answered",
        ),
        (task("Do it.", call("patch_post", id=2)), "Reference call 0 is refused: No tool named"),
        (task("Do it.", VIEWS, setup=[call("delete_posts_by_id", id=99)]), "Setup call 0"),
        (task("Do it.", call("get_posts_by_id", id={"$answer": "/0/id"})), "points at nothing"),
        (
            task("Give post 2 77 views.", VIEWS, changes=[{"change": "deleted", "type": "posts"}]),
            "The reference does not pass",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_unfair_task_is_told_what_is_wrong(unfair, problem):
    with pytest.raises(TaskError, match=problem):
        check(blog(), unfair)


def test_a_grader_that_overlooks_a_stray_write_fails_the_check(monkeypatch):
    monkeypatch.setattr("tracetwin.tasks.grading.Grade.score", property(lambda self: float(not self.missing)))
    with pytest.raises(TaskError, match="still passes after a stray call"):
        check(blog(), QUESTION)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "holds no task"),
        ("\n{", "line 2, cannot be read: it is not JSON"),
        ("[]", "A task is a JSON object"),
        ('{"version": 2}', "Upgrade tracetwin"),
        ('{"instruction": "x"}', "missing required field `reference`"),
        ('{"instruction": "x", "reference": [{"tool": 1}]}', r"reference\[0\].tool"),
        ('{"instruction": "x", "reference": [], "answr": 1}', "unknown field `answr`"),
        ('{"instruction": "x", "reference": []}\n' * 2, "line 2: An earlier task has the id"),
    ],
)
def test_a_bad_file_is_told_its_line_and_cause(content, problem, tmp_path):
    (tmp_path / "tasks.jsonl").write_text(content)
    with pytest.raises(TaskError, match=problem):
        read_tasks(tmp_path / "tasks.jsonl")
