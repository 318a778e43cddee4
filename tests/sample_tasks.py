"""Tasks on the blog twin, written as a user would write them."""

from sample_twins import POST

from tracetwin.tasks import Task


def call(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


def task(instruction, *reference, **more):
    return Task.from_json({"instruction": instruction, "reference": list(reference), **more})


EDIT = task(
    'Set the views of the post "Gull census" to 77.',
    call("get_posts"),
    call("patch_posts_by_id", id=2, body={"views": 77}),
    id="edit",
    setup=[call("post_posts", body=POST)],
)
QUESTION = task(
    'Who is the author of the post "Slack water"?',
    call("get_posts_by_id", id=7),
    id="question",
    setup=[call("post_posts", body=POST)],
    answer="mate",
)
THREAD = task(
    'Add the post "Slack water" by "mate" with 4 views, not as a draft, and the comment "First" on it.',
    call("post_posts", body=POST),
    call("post_comments", body={"body": "First", "postId": {"$answer": "/0/id"}}),
    id="thread",
)

# It keeps to its tool's schema, and the recording does not show what the application would do.
UNANSWERED = ("post_comments", {"body": {"postId": 999, "body": "Lost"}})
