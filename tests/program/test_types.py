"""A program with types of its own."""

import pickle

import pytest
from dialogues import Recording, notes
from program.library import folder_of, library
from sample_twins import blog

import tracetwin
from tracetwin import UNKNOWN, Answer, Overrides, OverridesError
from tracetwin.api import Twin
from tracetwin.tasks import Task, grade


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    return tracetwin.load(library(tmp_path_factory.mktemp("library")))


def lend(episode, book=3, reader="Cy"):
    return episode.request("POST", f"/books/{book}/lend", {"reader": reader})


def serving(app, handler, route="POST /act", **options):
    app.route(route, **options)(handler)
    return blog().episode(overrides=app)


def test_a_diff_names_single_entities_and_no_bookkeeping(twin):
    episode = twin.episode()
    loan = lend(episode).body
    assert episode.diff() == [
        {"change": "created", "type": "loans", "collection": "/loans", "id": loan["id"], "after": loan}
    ]


def test_a_fork_a_reset_and_a_state_document_carry_entities_and_counters(twin):
    episode = twin.episode()
    first = lend(episode).body
    copies = [episode.fork(), twin.episode(state=episode.state()), pickle.loads(pickle.dumps(episode))]
    for copy in copies:
        assert copy.request("GET", f"/loans/{first['id']}").body == first
        assert lend(copy).body["slip"] == "S-42"
    episode.reset()
    assert episode.request("GET", f"/loans/{first['id']}").status == 404
    assert lend(episode).body == first


def test_a_grade_passes_over_generated_values_and_not_over_a_stray_write(twin):
    arguments = {"id": 3, "body": {"reader": "Cy"}}
    task = Task.from_json(
        {"instruction": "Lend it.", "reference": [{"tool": "post_books_lend", "arguments": arguments}]}
    )
    episode = twin.episode(seed=9)
    lend(episode)
    assert grade(twin, task, episode).score == grade(twin, task, episode.state()).score == 1
    episode.request("POST", "/books", {"title": "Stray"})
    assert grade(twin, task, episode).score == 0
    other = twin.episode()
    lend(other, reader="Di")
    assert grade(twin, task, other).score == 0


def test_a_tool_has_its_handlers_description_and_schema(twin):
    tool = next(tool for tool in twin.tools if tool.name == "post_books")
    assert (tool.description, tool.read_only) == ("Add a book.", False)
    assert list(tool.input_schema["properties"]["body"]["properties"]) == ["title"]


def test_a_post_may_only_read_and_take_query_parameters():
    query = {"tag": {"type": "array", "items": {"type": "string"}, "required": True}}
    episode = serving(
        Overrides(), lambda call: Answer(200, call.query_values("tag")), read_only=True, query=query
    )
    assert episode.call("post_act", {"tag": ["a", "b"]}).body == ["a", "b"]
    tool = next(tool for tool in episode.tools if tool.name == "post_act")
    assert (tool.read_only, tool.input_schema["required"]) == (True, ["tag"])


def test_a_tool_sends_the_headers_that_its_handler_names():
    episode = serving(Overrides(), lambda call: Answer(200, call.headers), headers={"X-Version": "2"})
    assert episode.call("post_act").body == {"x-version": "2"}


def test_a_route_need_not_be_a_tool():
    episode = serving(Overrides(), lambda call: Answer(405), tool=False)
    assert episode.request("POST", "/act").status == 405
    assert "post_act" not in [tool.name for tool in episode.tools]


def test_an_id_of_several_fields_is_counted_within_the_others():
    app = Overrides()
    app.type("lines", id=("order", "number"), seed=[{"order": "a", "number": 7}])
    episode = serving(app, lambda call: Answer(201, call.create("lines", call.body)))
    numbers = [episode.request("POST", "/act", {"order": order}).body["number"] for order in "aba"]
    assert numbers == [8, 1, 9]


def test_a_document_has_no_id_and_may_be_replaced():
    app = Overrides()
    app.type("settings", id=None, seed=[{"theme": "dark", "beta": True}])
    episode = serving(app, lambda call: Answer(200, call.replace(call.get("settings"), call.body)))
    assert episode.request("POST", "/act", {"theme": "light"}).body == {"theme": "light"}
    assert episode.diff()[0]["before"] == {"theme": "dark", "beta": True}


def test_an_unknown_value_refuses_only_the_calls_that_need_it():
    app = Overrides()
    app.type("boats", seed=[{"id": 1, "name": "Tern", "survey": UNKNOWN}])
    episode = serving(app, lambda call: Answer(200, call.get("boats")[call.body]))
    assert episode.request("POST", "/act", "name").body == "Tern"
    assert episode.request("POST", "/act", "survey").refusal.code == "unknown-value"
    assert [entry["unknown"] for entry in episode.state()["entities"] if entry["type"] == "boats"] == [
        ["survey"]
    ]


def test_a_refusal_gives_its_reason_changes_nothing_and_counts_as_unanswered():
    def handler(call):
        call.delete(call.get("posts"))
        call.refuse("The fee is not known.")

    episode = serving(Overrides(), handler)
    answer = episode.request("POST", "/act")
    assert (answer.status, answer.refusal.message) == (501, "The fee is not known.")
    assert (episode.unanswered, episode.diff()) == (1, [])


@pytest.mark.parametrize(
    ("content_type", "raw", "body"),
    [
        ("application/x-www-form-urlencoded", b"a=1+2", {"a": "1 2"}),
        ("text/csv", b"a,b", "a,b"),
        ("image/png", b"\x89PNG\xff", None),
    ],
)
def test_a_handler_sees_the_whole_call_but_its_credentials(content_type, raw, body):
    episode = serving(Overrides(), lambda call: Answer(200, [call.body, call.raw.hex(), call.headers]))
    headers = {"content-type": content_type, "x-tenant": "north"}
    answer = episode.request("POST", "/act", raw, headers | {"authorization": "Bearer abc"})
    assert answer.body == [body, raw.hex(), headers]


def test_each_operation_of_a_shared_path_has_a_handler_and_a_tool():
    app = Overrides()
    app.route("POST /rpc", when={"body:method": "ping"})(lambda call: Answer(200, "pong", "text/plain"))
    episode = serving(app, lambda call: Answer(204), "POST /rpc", when={"header:X-Target": "Svc.Drop"})
    assert episode.call("post_rpc_ping").body == "pong"
    assert episode.call("post_rpc_svc_drop").status == 204
    assert episode.request("POST", "/rpc", {}, {"x-target": "Svc.Drop"}).status == 204
    assert episode.request("POST", "/rpc", {"method": "other"}).refusal.code == "no-route"


def test_a_learned_route_that_needs_a_type_taken_over_is_refused_and_the_others_stay():
    app = Overrides()
    app.type("remarks", seed=[])
    episode = serving(
        app, lambda call: Answer(201, call.create("remarks", {})), "POST /comments", checked=False
    )
    assert episode.request("GET", "/comments/1").refusal.code == "taken-over"
    assert "get_comments_by_id" not in [tool.name for tool in episode.tools]
    assert episode.request("GET", "/profile").source == "state"
    assert "comments" not in [type["name"] for type in episode.state()["types"]]


def test_what_refers_to_an_entity_that_the_program_deletes_is_refused_and_not_stale():
    app = Overrides()
    app.type("articles", seed=[])
    episode = serving(app, lambda call: Answer(200, {}), "DELETE /posts/{id}", checked=False)
    assert episode.request("GET", "/comments?postId=1").refusal.code == "taken-over"
    assert episode.request("GET", "/profile").source == "state"


def test_what_a_handled_write_was_seen_to_change_is_refused_and_not_stale(tmp_path):
    shop = Recording()
    items = [{"id": 71, "name": "Rope", "stock": 40}, {"id": 72, "name": "Tar", "stock": 95}]
    shop.get("/items", [dict(item) for item in items])
    shop.get("/orders", [])
    for id, (item, quantity) in enumerate([(items[0], 7), (items[1], 12), (items[0], 9)], 501):
        order = {"item_id": item["id"], "quantity": quantity}
        shop.add("POST /orders", order, {"id": id} | order, 201)
        item["stock"] -= quantity
        shop.get("/items", [dict(item) for item in items])
    program = """
from tracetwin import Answer, Overrides
app = Overrides()
app.type("orders")
app.route("POST /orders")(lambda call: Answer(201, call.create("orders", call.body)))
"""
    episode = tracetwin.load(folder_of(shop, tmp_path, program)).episode()
    assert episode.request("POST", "/orders", {"item_id": 71, "quantity": 2}).status == 201
    assert episode.request("GET", "/items").refusal.code == "taken-over"


def test_a_kept_type_stays_learned_beside_a_declared_one():
    app = Overrides()
    app.type("visits", seed=[])
    app.keep("comments")

    def handler(call):
        call.create("visits", {})
        return call.request("POST", "/comments", call.body)

    episode = serving(app, handler, "POST /comments")
    comment = episode.request("POST", "/comments", {"body": "Aye", "postId": 1}).body
    assert episode.request("GET", f"/comments/{comment['id']}").body == comment
    assert sorted(change["type"] for change in episode.diff()) == ["comments", "visits"]


def test_a_recorded_answer_is_not_repeated_after_a_programs_write():
    recording = notes()
    recording.get("/digest", "Nothing is due", 404)
    app = Overrides()
    app.type("dues", seed=[])
    app.route("POST /dues")(lambda call: Answer(201, call.create("dues", {})))
    episode = Twin(recording.learn()).episode(overrides=app)
    assert episode.request("GET", "/digest").body == "Nothing is due"
    episode.request("POST", "/dues")
    assert episode.request("GET", "/digest").status == 501


def test_a_wrong_template_is_replaced():
    recording = Recording()
    recording.get("/tides/dover", {"port": "dover"})
    app = Overrides()
    app.route("GET /{what}/{port}", replaces="GET /tides/dover")(
        lambda call: Answer(200, {"port": call.parameters["port"]})
    )
    episode = Twin(recording.learn()).episode(overrides=app)
    assert episode.request("GET", "/tides/dover").source == "override"
    assert [tool.route.template for tool in episode.tools] == ["/{what}/{port}"]


def test_an_override_that_generates_values_passes_the_gate():
    recording = notes()
    for token in ("9f2c41d07be3a655", "04aa7c19e2d8b3f1"):
        recording.add("POST /keys", {}, {"key": token, "at": recording.now}, 201)

    def twin_with(length):
        app = Overrides()

        @app.route("POST /keys")
        def make(call):
            return Answer(201, {"key": call.random.randbytes(length).hex(), "at": f"{call.now:%FT%TZ}"})

        return Twin(recording.learn()).episode(overrides=app)

    assert len(twin_with(8).request("POST", "/keys", {}).body["key"]) == 16
    with pytest.raises(OverridesError, match="contradicts the recording"):
        twin_with(4)


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda app: app.type("a", seed=[{}]), 'needs "id". Number 0 in its seed has none'),
        (lambda app: app.type("a", seed=[{"id": 1}, {"id": "1"}]), "Two of the a"),
        (lambda app: app.type("a", references={"b": "post"}), 'The nearest is "posts"'),
        (lambda app: (app.type("a"), app.type("a")), "are declared at"),
        (lambda app: (app.type("a"), app.keep("b")), "no learned type"),
        (lambda app: app.route("GET /a", when={"method": "b"}), "`when` maps"),
        (lambda app: app.route("GET /a", replaces="GET /b")(len), "no route"),
    ],
)
def test_a_declaration_that_does_not_fit_is_explained(declare, message):
    app = Overrides()
    with pytest.raises(OverridesError, match=message):
        declare(app)
        blog().episode(overrides=app)
