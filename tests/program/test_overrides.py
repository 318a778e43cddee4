import pickle
import textwrap

import pytest
from cli.commands import run
from sample_twins import BLOG_HAR, POST, blog

import tracetwin
from tracetwin import Answer, Overrides, OverridesError

PREAMBLE = "from tracetwin import Answer, Overrides\noverrides = Overrides()\n"

PUBLISH = """
@overrides.route("POST /posts/{post}/publish")
def publish(call):
    post = call.get("posts", id=call.parameters["post"])
    if post is None:
        return Answer(404, {})
    call.create("comments", {"body": f"Out {call.now:%Y}, {call.random.random()}", "postId": post["id"]})
    if call.query.get("fail") == "bug":
        post["no such field"]
    if call.query.get("fail") == "rejection":
        return Answer(409, {"error": "Too late"})
    return Answer(200, call.update(post, {"draft": False}))
"""


@pytest.fixture
def file(tmp_path):
    def file(text, preamble=PREAMBLE):
        path = tmp_path / "overrides.py"
        path.write_text(preamble + textwrap.dedent(text).lstrip("\n"))
        return path

    return file


def test_a_field_is_corrected_in_every_view_and_says_so():
    overrides = Overrides()
    overrides.field("posts", "title")(lambda post, call: post["title"].strip())
    episode = blog().episode(overrides=overrides)
    created = episode.request("POST", "/posts", POST | {"title": " Neap "})
    assert (created.body["title"], created.source) == ("Neap", "override")
    assert episode.request("GET", "/posts").body[-1]["title"] == "Neap"
    assert episode.request("GET", "/profile").source == "state"
    assert blog().episode().request("POST", "/posts", POST | {"title": " Neap "}).body["title"] == " Neap "


def test_a_guard_ends_a_call_or_has_no_part_in_it():
    overrides = Overrides()

    @overrides.guard("PATCH /posts/{any_name}")
    def no_negative_views(call):
        if call.body.get("views", 0) < 0:
            return Answer(422, {"post": call.parameters["any_name"]}, headers={"X-Why": "a\r\nb"})

    episode = blog().episode(overrides=overrides)
    stopped = episode.request("PATCH", "/posts/2", {"views": -1})
    assert (stopped.status, stopped.body, stopped.source) == (422, {"post": "2"}, "override")
    assert (stopped.headers, episode.diff()) == ({"x-why": "a b"}, [])
    assert episode.request("PATCH", "/posts/2", {"views": 1}).source == "state"


def test_a_new_route_is_a_tool_whose_writes_later_reads_show(file):
    episode = blog().episode(overrides=file(PUBLISH))
    answer = episode.call("post_posts_publish", {"post": 4})
    assert (answer.status, answer.source, answer.body["draft"]) == (200, "override", False)
    assert episode.request("GET", "/posts/4").body == answer.body
    assert episode.request("GET", "/comments/6").body["postId"] == 4


def test_a_handler_may_call_the_route_that_it_replaces():
    overrides = Overrides()

    @overrides.route("DELETE /posts/{id}")
    def delete_with_comments(call):
        for comment in call.find("comments", postId=call.parameters["id"]):
            call.delete(comment)
        return call.request(call.method, call.path)

    episode = blog().episode(overrides=overrides)
    assert episode.request("DELETE", "/posts/1").source == "override"
    assert sorted((each["type"], each["id"]) for each in episode.diff()) == [
        ("comments", 1),
        ("comments", 4),
        ("posts", 1),
    ]


def test_a_rejection_undoes_what_its_handler_did(file):
    episode = blog().episode(overrides=file(PUBLISH))
    assert episode.request("POST", "/posts/4/publish?fail=rejection").status == 409
    assert episode.diff() == []


def test_a_bug_fails_that_call_alone_and_names_its_line(file):
    episode = blog().episode(overrides=file(PUBLISH))
    failed = episode.request("POST", "/posts/4/publish?fail=bug")
    assert (failed.status, failed.refusal.code, episode.diff()) == (500, "override-failed", [])
    assert failed.refusal.message.endswith("overrides.py, line 10: KeyError: 'no such field'")
    assert episode.request("POST", "/posts/4/publish").ok


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda call: None, "must return a tracetwin.Answer"),
        (lambda call: Answer(99), "from 200 to 599"),
        (lambda call: Answer(200, {"when": call.now}), "JSON cannot spell"),
        (lambda call: call.find("pots"), 'no type "pots"'),
        (lambda call: call.create("posts", {"id": 1}), "already at"),
        (lambda call: call.update(call.get("posts"), {"id": None}), 'needs "id"'),
        (lambda call: exit(), "SystemExit"),
    ],
)
def test_a_misuse_is_explained(function, cause):
    overrides = Overrides()
    overrides.route("POST /act")(function)
    assert cause in blog().episode(overrides=overrides).request("POST", "/act").refusal.message


def test_a_guard_can_change_nothing():
    overrides = Overrides()
    overrides.guard("GET /posts")(lambda call: call.delete(call.get("posts")))
    overrides.guard("POST /posts")(lambda call: call.body.clear())
    episode = blog().episode(overrides=overrides)
    assert "Only the override of a route" in episode.request("GET", "/posts").refusal.message
    assert episode.request("POST", "/posts", POST).body["title"] == POST["title"]


def test_the_same_seed_gives_the_same_state_in_a_replay_and_in_a_copy(file):
    path = file(PUBLISH)
    first, replayed, other = (blog().episode(overrides=path, seed=seed) for seed in (1, 1, 2))
    copy = pickle.loads(pickle.dumps(first))
    for episode in (first, other, copy):
        episode.request("POST", "/posts/4/publish")
    replayed.replay(first.log)
    assert first.state() == replayed.state() == copy.state() != other.state()


def test_it_is_no_part_of_the_twin_file(file, tmp_path):
    twin = tracetwin.build(BLOG_HAR)
    twin.episode(overrides=file(PUBLISH))
    twin.save(tmp_path / "blog.twin")
    assert "publish" not in (tmp_path / "blog.twin").read_text()


@pytest.mark.parametrize(
    "declaration",
    [
        'overrides.field("posts", "title"{})(lambda post, call: post["title"].upper())',
        'overrides.guard("POST /posts"{})(lambda call: Answer(403))',
        'overrides.route("DELETE /comments/{{id}}"{})(lambda call: Answer(200, {{}}))',
    ],
)
def test_what_contradicts_the_recording_is_refused_unless_it_is_meant(file, declaration):
    with pytest.raises(OverridesError, match=r"line 3: This contradicts the recording\. Exchange \d+"):
        blog().episode(overrides=file(declaration.format("")))
    assert blog().episode(overrides=file(declaration.format(", checked=False"))).tools


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def broken(:", "line 3: "),
        ("\nx = 1\nx / 0", "line 4: ZeroDivisionError"),
        ("del overrides", "must have one line like"),
        ("overrides.route('/posts')", "line 3: A route is written like"),
        ("overrides.field('post', 'title')(len)", 'no type "post". The nearest is "posts"'),
        ("overrides.field('posts', 'titel')(len)", 'The nearest is "title"'),
        ("overrides.field('posts', 'id')(len)", "is an id"),
        ("overrides.guard('POST /post')(len)", 'The nearest is "POST /posts"'),
        ("for name in 'ab': overrides.route('GET /x/{%s}' % name)(len)", "already overridden"),
    ],
)
def test_a_file_that_does_not_fit_is_explained(file, text, message):
    with pytest.raises(OverridesError) as raised:
        blog().episode(overrides=file(text))
    assert message in str(raised.value)


def test_serve_checks_the_file_before_it_listens(capsys, tmp_path):
    outcome = run(capsys, "serve", BLOG_HAR, "--port", "0", "--overrides", tmp_path / "none.py")
    assert (outcome.code, "Cannot read" in outcome.err) == (1, True)
