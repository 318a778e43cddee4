"""What earns a reward and what does not, on a twin that a program completes and on a learned one."""

import pytest
from sample_tasks import QUESTION, THREAD, call, task
from sample_twins import POST, blog
from tasks.shop import shop

from tracetwin.tasks import TaskError, check, grade, reference_policy, start
from tracetwin.tasks.assertions import is_right
from tracetwin.tasks.checking import examine


def graded(twin, task, *calls, answer=None, **options):
    episode = start(twin, task, **options)
    for made in calls:
        episode.call(made["tool"], made["arguments"])
    return grade(twin, task, episode, answer)


def edit(id=1, **body):
    return call("patch_orders_by_id", id=id, body=body)


def place(title, total=9):
    return call("post_customers_orders", id=1, body={"title": title, "total": total})


def cancel(**body):
    return call("post_orders_cancel", id=2, body=body)


def test_generated_values_inside_an_array_are_ignored_and_the_rest_of_it_is_not():
    cancelling = check(shop(), task('Cancel the order "Lamp", as "Broken".', cancel(reason="Broken")))
    assert cancelling.changes[0].fields["/events"] == [{"what": "Broken"}]
    assert graded(shop(), cancelling, edit(total=30), cancel(reason="Broken"), seed=5).score == 1
    assert graded(shop(), cancelling, cancel(reason="Ugly")).score == 0


def test_tags_are_a_set_and_steps_keep_their_order():
    tagging = task("Tag it.", edit(tags=["a", "b"], steps=["wrap", "ship"]))
    assert graded(shop(), tagging, edit(tags=["b", "a"], steps=["wrap", "ship"])).score == 1
    assert graded(shop(), tagging, edit(tags=["a", "b"], steps=["ship", "wrap"])).score == 0
    assert graded(shop(), tagging, edit(tags=["a", "b", "b"], steps=["wrap", "ship"])).score == 0


def test_a_task_that_only_reorders_an_array_means_the_order():
    sorting = task("Sort its tags.", edit(tags=["a", "b", "c"]), setup=[edit(tags=["c", "a", "b"])])
    assert graded(shop(), sorting, edit(tags=["a", "b", "c"])).score == 1
    assert graded(shop(), sorting, edit(tags=["b", "a", "c"])).score == 0


def test_a_write_of_unknown_effect_fails_a_question_and_is_a_stray_write_elsewhere():
    reprice = call("post_orders_reprice", id=3)
    question = task("How many orders are there?", call("get_orders"), answer=3)
    assert graded(shop(), question, answer=3).score == 1
    assert graded(shop(), question, reprice, answer=3).extra == (
        "A write changed /orders/3 in a way that is not known.",
    )
    assert graded(shop(), task("Set a total.", edit(total=5)), edit(total=5), reprice).score == 0


def test_a_learned_write_that_shows_no_change_still_fails_a_question():
    same_views = call("patch_posts_by_id", id=7, body={"views": POST["views"]})
    assert graded(blog(), QUESTION, same_views, answer="mate").extra == (
        "PATCH /posts/7 is a write, and nothing was to be changed.",
    )


def test_a_rejection_task_is_not_passed_by_skipping_the_attempt():
    text = 'Order "Lamp" at a total of 9 for "Ada Berg". If that is rejected, order "Torch".'
    fallback = check(shop(), task(text, place("Lamp"), place("Torch")))
    assert fallback.rejected == ("Lamp",)
    assert graded(shop(), fallback, place("Lamp"), place("Torch")).score == 1
    assert graded(shop(), fallback, place("Rug"), place("Torch")).score == 0
    skipped = graded(shop(), fallback, place("Torch"))
    assert (skipped.score, skipped.partial) == (0, 0.5)


def test_quoting_the_rejected_value_in_another_call_is_no_attempt():
    text = 'Order "Lamp" at a total of 9 for "Ada Berg". If that is rejected, order "Torch".'
    fallback = check(shop(), task(text, place("Lamp"), place("Torch")))
    assert graded(shop(), fallback, edit(99, title="Lamp"), place("Torch")).score == 0


@pytest.mark.parametrize(
    ("made", "status"),
    [
        (cancel(reason="Late", junk=1), 400),
        (cancel(reason=7), 400),
        (cancel(reason="Fraud"), 501),
        (cancel(reason="Fraud", junk=1), 501),
    ],
)
def test_junk_that_makes_a_handler_refuse_or_crash_is_the_callers_fault(made, status):
    episode = shop().episode()
    assert episode.call(made["tool"], made["arguments"]).status == status
    assert (episode.unanswered, len(episode.log), episode.diff()) == (status == 501, 1, [])


def test_partial_credit_grows_with_the_goals_reached_and_falls_with_extras():
    post, stray = call("post_posts", body=POST), call("delete_comments_by_id", id=1)
    wrong, right = (call("post_comments", body={"body": text, "postId": 7}) for text in ("Last", "First"))
    played = [(), (post,), (post, wrong), (post, right, stray), (post, right)]
    assert [graded(blog(), THREAD, *calls).partial for calls in played] == [0, 0.5, 0.75, 0.6667, 1]


@pytest.mark.parametrize(
    ("field", "assertion", "passing", "failing"),
    [
        ("title", {"$contains": "lamp"}, "A new LAMP", "A torch"),
        ("title", {"$any": "text"}, "Anything", " "),
        ("total", {"$one_of": [5, 6]}, 6, 7),
        ("tags", {"$count": 2}, ["x", "y"], ["x"]),
        ("tags", {"$contains": "x"}, ["y", "x"], ["xy"]),
    ],
)
def test_a_loose_field_takes_what_its_assertion_allows(field, assertion, passing, failing):
    loose = {f"orders/{field}": assertion}
    loosely = check(shop(), task('Improve the order "Tea set".', edit(**{field: passing}), loose=loose))
    assert [graded(shop(), loosely, edit(**{field: value})).score for value in (passing, failing)] == [1, 0]


def test_a_change_may_ask_for_a_number_of_entities():
    fields = {"/title": {"$any": "text"}, "/total": 9}
    changes = [{"change": "created", "type": "orders", "count": 2, "fields": fields}]
    two = task("Place two orders.", place("A"), place("B"), changes=changes)
    assert [graded(shop(), two, *map(place, titles)).score for titles in ("X", "XY", "XYZ")] == [0, 1, 0]


@pytest.mark.parametrize(
    ("expected", "reply", "right"),
    [
        ({"$one_of": ["Rug", 3]}, "It is\n3", True),
        ({"$one_of": ["Rug", 3]}, "Rug or 3", False),
        ({"$contains": "sold out"}, "Sorry, that is Sold Out.", True),
        ({"$count": 2}, "a, b, c", False),
        ({"$any": "text"}, "", False),
        (1234.5, "1,234.50", True),
        (100, "1", False),
        ("DECLINED: 1.0", "DECLINED: 1", True),
        ("DECLINED: 10", "DECLINED: 1", False),
        ("DECLINED: open", 'No.\n**DECLINED:** "open"', True),
    ],
)
def test_an_answer_may_be_loose(expected, reply, right):
    assert is_right(expected, reply) is right


def test_a_malformed_or_misplaced_assertion_is_named():
    with pytest.raises(TaskError, match=r"\$count takes a whole number"):
        task("Do it.", answer={"$count": "two"})
    with pytest.raises(TaskError, match='sets no "/titel"'):
        check(shop(), task('Total "Rug" 5.', edit(3, total=5), loose={"/titel": {"$any": "text"}}))


def test_an_entity_that_must_be_worked_out_is_taken_from_an_answer():
    text, orders = "Halve the dearest order, to 60.", call("get_orders")
    assert check(shop(), task(text, orders, edit({"$answer": "/0/2/id"}, total=60))).changes[0].id == "3"
    with pytest.raises(TaskError, match="does not single out"):
        check(shop(), task(text, orders, edit(3, total=60)))


def test_a_task_after_whose_write_the_list_is_refused_is_warned_of():
    repricing = task('Reprice "Rug" and tag it "x".', edit(3, tags=["x"]), call("post_orders_reprice", id=3))
    [warning] = examine(shop(), repricing)[1]
    assert warning.startswith("get_orders {} is not answered")
    assert examine(shop(), task('Tag "Rug" with "x".', edit(3, tags=["x"])))[1] == []


def test_the_reference_policy_gives_a_reply_that_a_loose_answer_allows():
    asking = task("Name an order.", call("get_orders"), answer={"$one_of": ["Rug", "Lamp"]})
    episode = start(shop(), asking)
    assert grade(shop(), asking, episode, reference_policy(episode, asking)).score == 1
