import pytest
from acceptance import EXAMPLES
from sample_tasks import EDIT, QUESTION, THREAD, call, task
from sample_twins import POST, blog, notes

import tracetwin
from tracetwin.tasks import TaskError, check, grade, reference_policy, start
from tracetwin.tasks.grading import is_right

OTHER = POST | {"title": "Spring tide"}


def graded(task, *requests, answer=None):
    episode = start(blog(), task)
    for line, *body in requests:
        assert episode.request(*line.split(), *body).ok
    outcome = grade(blog(), task, episode, answer)
    assert grade(blog(), task, episode.state(), answer) == outcome
    return outcome


def test_an_episode_starts_after_the_setup_with_an_empty_log_and_resets_to_there():
    episode = start(blog(), EDIT)
    assert (episode.log, episode.diff()) == ([], [])
    episode.request("DELETE", "/posts/7")
    episode.reset()
    assert episode.request("GET", "/posts/7").body["title"] == POST["title"]


def test_doing_nothing_fails_and_says_what_is_missing():
    outcome = graded(EDIT)
    assert (outcome.score, outcome.missing) == (0, ("/posts/2 was not updated with /views = 77.",))


def test_another_route_to_the_same_state_passes():
    whole = {"title": "Gull census", "author": "pilot", "views": 77, "draft": False}
    assert graded(EDIT, ("PUT /posts/2", whole)).score == 1


def test_detours_that_are_undone_pass():
    detours = [("PATCH /posts/1", {"views": 5}), ("PATCH /posts/1", {"views": 0})]
    detours += [("POST /posts", OTHER), ("DELETE /posts/8",)]
    assert graded(EDIT, *detours, ("PATCH /posts/2", {"views": 77})).score == 1


@pytest.mark.parametrize(
    ("stray", "extra"),
    [
        (("PATCH /posts/2", {"title": "Gulls"}), '/posts/2: /title was set to "Gulls".'),
        (("PATCH /profile", {"name": "Log"}), '/profile was updated with /name = "Log".'),
        (("DELETE /comments/1",), "/comments/1 was deleted."),
        (("POST /comments", {"body": "Hi", "postId": 1}), "One of the comments was created with"),
    ],
)
def test_a_stray_write_fails_and_is_named(stray, extra):
    outcome = graded(EDIT, ("PATCH /posts/2", {"views": 77}), stray)
    assert (outcome.score, outcome.missing) == (0, ())
    assert [line[: len(extra)] for line in outcome.extra] == [extra]


def test_a_reference_is_graded_by_the_entity_that_it_names_whatever_its_id():
    uses_up_7 = [("POST /posts", OTHER), ("DELETE /posts/7",), ("POST /posts", POST)]
    new = start(blog(), THREAD)
    id = [new.request(*line.split(), *body) for line, *body in uses_up_7][-1].body["id"]
    assert graded(THREAD, *uses_up_7, ("POST /comments", {"body": "First", "postId": id})).score == 1
    wrong = graded(THREAD, ("POST /posts", POST), ("POST /comments", {"body": "First", "postId": 1}))
    assert wrong.missing == ('One of the comments: /postId should be {"$created":0}, and is 1.',)


@pytest.mark.parametrize(("commented", "score"), [(8, 1), (7, 0)])
def test_creations_may_come_in_any_order(commented, score):
    both = task("Add two posts.", *THREAD.to_json()["reference"], call("post_posts", body=OTHER))
    comment = ("POST /comments", {"body": "First", "postId": commented})
    assert graded(both, ("POST /posts", OTHER), ("POST /posts", POST), comment).score == score


def test_entities_that_are_alike_are_told_apart_by_what_refers_to_them():
    twice = task("Add it twice.", *THREAD.to_json()["reference"], call("post_posts", body=POST))
    comment = ("POST /comments", {"body": "First", "postId": 8})
    assert graded(twice, ("POST /posts", POST), ("POST /posts", POST), comment).score == 1
    assert graded(twice, *[("POST /posts", POST)] * 3, comment).score == 0


def test_a_number_that_equals_the_new_id_by_chance_does_not_make_the_id_count():
    checked = check(
        blog(), task('Add "Slack water", "mate", 7, no draft.', call("post_posts", body=POST | {"views": 7}))
    )
    assert "/id" not in checked.changes[0].fields


def test_generated_ids_clocks_and_links_are_ignored():
    note = task('Add the note "Coil the rope".', call("post_notes", body={"text": "Coil the rope"}))
    episode = start(notes(), note, seed=99)
    episode.clock = episode.clock.replace(year=2031)
    reference_policy(episode, note)
    assert grade(notes(), note, episode).score == 1
    assert check(notes(), note).changes[0].fields == {"/text": "Coil the rope"}


def test_reading_a_mail_is_a_detour_and_marking_one_unread_is_a_stray_write():
    twin = tracetwin.build(EXAMPLES / "corpus" / "mailpit.har.gz")
    id = "3mz6mO0xx6uaaD7LVdvo8s"  # one that the recording opened
    unread, read = (call("put_messages", body={"IDs": [id], "Read": flag}) for flag in (False, True))
    idle = task("Change nothing.", setup=[unread])
    episode = start(twin, idle)
    assert episode.request("GET", f"/api/v1/message/{id}").ok
    assert episode.diff()
    assert grade(twin, idle, episode).score == 1
    idle = task("Change nothing.", setup=[read])
    episode = start(twin, idle)
    episode.call(unread["tool"], unread["arguments"])
    assert grade(twin, idle, episode).extra == (f"/api/v1/messages/{id} was updated with /Read = false.",)


def test_a_question_needs_its_answer_and_an_unchanged_state():
    assert graded(QUESTION, answer="mate").score == 1
    assert graded(QUESTION).missing == ('The answer is "mate", and none was given.',)
    assert graded(QUESTION, ("DELETE /comments/1",), answer="mate").score == 0


@pytest.mark.parametrize(
    ("expected", "reply", "right"),
    [
        ("Night ferry", 'I looked.\n**Answer:** "night  ferry".', True),
        (3, "3.0", True),
        (3, 3, True),
        (False, "false", True),
        (["a", "b"], "b, a", True),
        (["a", "b"], '["b", "a"]', True),
        (3, "13", False),
        (3, "2, 3 or 4", False),
        (3, "-3", False),
        ("mate", "mate\nor perhaps cook", False),
        (["a", "b"], "a, b, c", False),
        ("None", None, False),
    ],
)
def test_a_reply_must_end_in_the_answer_alone(expected, reply, right):
    assert is_right(expected, reply) is right


def test_a_task_of_another_twin_is_turned_down():
    with pytest.raises(TaskError, match="another initial state"):
        start(notes(), check(blog(), EDIT))


def test_an_entity_whose_id_is_unknown_is_the_same_one_in_a_state_document():
    state = blog().episode().state()
    state["entities"].append({"type": "posts", "fields": {"title": "Nameless"}, "unknown": ["id"]})
    tidy = task("Delete comment 1.", call("delete_comments_by_id", id=1), state=state)
    assert graded(tidy, ("DELETE /comments/1",)).score == 1
