import pytest
from sample_twins import NOTES_ORIGIN, POST, blog, notes
from serve.sites import BASE, connect, new_episode, refusal
from surfaces import rpc, same_everywhere

from tracetwin.serve.links import Links
from tracetwin.values.limits import MAX_REQUEST_BYTES


def test_every_surface_gives_the_same_answers():
    answers = same_everywhere(
        blog(),
        ("GET", "/posts?_page=1&_limit=4"),
        ("POST", "/posts", POST | {"title": "Zoë 東京 \u2028"}),
        ("GET", "/posts/7"),
        ("PATCH", "/posts/7", {"views": 10**30}),
        ("DELETE", "/posts/7"),
        ("GET", "/posts/7"),
        ("POST", "/posts", [1]),
        ("GET", "/elsewhere"),
    )
    assert [answer.status for answer in answers[:6]] == [200, 201, 200, 200, 200, 404]
    assert [answer.source for answer in answers[6:]] == ["refused", "refused"]


def test_generated_values_and_withheld_writes_are_the_same_everywhere():
    steps = ("POST", "/notes", {"text": "Stow"}), ("GET", "/notes"), ("POST", "/mail", {"subject": "Notes"})
    assert [answer.status for answer in same_everywhere(notes(), *steps, seed=5)] == [201, 200, 501]


def test_an_answer_names_its_source_and_length():
    response = connect().post("/posts", json=POST | {"title": "Zoë"})
    assert response.headers["tracetwin-source"] == "state"
    assert int(response.headers["content-length"]) == len(response.content)


def test_head_has_the_headers_of_get_and_no_body():
    client = connect()
    head, get = client.head("/posts"), client.get("/posts")
    assert (head.status_code, head.headers, head.content) == (200, get.headers, b"")


def test_no_content_has_no_length():
    client = connect(notes())
    response = client.delete(client.get("/notes").json()[0]["url"])
    assert (response.status_code, response.content) == (204, b"")
    assert "content-length" not in response.headers


def test_any_credential_and_cache_buster_is_accepted():
    headers = {"authorization": "Bearer anything", "cookie": "session=1", "x-api-key": "2"}
    assert connect().get("/posts/1?_=1767225600000&access_token=3", headers=headers).status_code == 200


def test_links_in_headers_lead_back_to_the_twin():
    client = connect()
    assert client.get("/posts?_page=1&_limit=4").links["next"]["url"] == f"{BASE}/posts?_page=2&_limit=4"
    assert client.post("/posts", json=POST).headers["location"] == f"{BASE}/posts/7"


def test_links_stay_inside_an_episode_and_the_state_keeps_the_recorded_origin():
    client = connect(notes())
    episode = new_episode(client)
    created = client.post(f"{episode['url']}/notes", json={"text": f"See {episode['url']}/notes."})
    note = created.json()
    assert note["url"] == f"{episode['url']}/notes/{note['id']}" == BASE + created.headers["location"]
    assert client.get(note["url"]).json()["text"] == f"See {episode['url']}/notes."
    stored = client.get(f"{episode['control_url']}/diff").json()["changes"][0]["after"]
    assert stored["text"] == f"See {NOTES_ORIGIN}/notes."
    result = rpc(client, episode["mcp_url"], "tools/call", {"name": "get_notes"})["result"]
    assert result["structuredContent"]["body"][-1] == note


def test_links_use_the_public_url():
    client = connect(public_url="https://twin.example/blog")
    response = client.post("/posts", json=POST, headers={"host": "twin.example"})
    assert response.headers["location"] == "https://twin.example/blog/posts/7"


@pytest.mark.parametrize(
    "other", ["https://a.example.org/x", "https://a.example:8443/x", "https://a.examples"]
)
def test_a_longer_origin_is_another_origin(other):
    links = Links("https://a.example", BASE)
    assert links.outward(f"{other} https://a.example.".encode()) == f"{other} {BASE}.".encode()


@pytest.mark.parametrize(
    "body",
    [b'{"title":', b"\xff\xfe", b'{"views": NaN}', b'{"title": "\\ud800"}', b"[" * 5000, b'{"__proto__":1}'],
)
def test_a_malformed_body_is_refused(body):
    client = connect()
    response = client.post("/posts", content=body, headers={"content-type": "application/json"})
    assert refusal(response) == (400, "body-unusable")
    assert client.get("/_twin/diff").json() == {"changes": []}


def test_limits_are_stated():
    client = connect()
    too_large = client.post("/posts", content=b" " * (MAX_REQUEST_BYTES + 1))
    assert refusal(too_large) == (413, "request-too-large")
    assert "8 MiB" in too_large.json()["detail"]
    assert refusal(client.get("/posts?q=" + "a" * 40_000)) == (414, "url-too-long")
    assert refusal(client.post("/posts", content=b"x", headers={"content-encoding": "gzip"}))[0] == 415
