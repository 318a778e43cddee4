import pytest
from sample_twins import POST, blog, notes
from serve.sites import TOKEN, connect, new_episode, refusal
from surfaces import rpc

from tracetwin.serve.registry import Registry
from tracetwin.serve.wire import Rejection


@pytest.mark.parametrize("headers", [{}, {"authorization": "Bearer wrong"}, {"authorization": "open-sesame"}])
@pytest.mark.parametrize("line", ["GET /_twin/episodes", "POST /_twin/episodes", "POST /_twin/fork"])
def test_creating_and_listing_need_the_token(line, headers):
    assert refusal(connect().request(*line.split(), headers=headers)) == (401, "control-token-needed")


def test_episodes_are_apart_from_each_other_and_from_the_default():
    client = connect()
    first, second = new_episode(client), new_episode(client)
    rpc(client, first["mcp_url"], "tools/call", {"name": "post_posts", "arguments": {"body": POST}})
    statuses = [client.get(f"{url}/posts/7").status_code for url in (first["url"], second["url"], "")]
    assert statuses == [200, 404, 404]
    listed = client.get("/_twin/episodes", headers=TOKEN).json()["episodes"]
    assert [(each["url"], each["calls"]) for each in listed] == [(first["url"], 2), (second["url"], 1)]


@pytest.mark.parametrize(
    "path",
    [
        "/agentenv",
        "/.well-known/agent-env.json",
        "/_twin/reset",
        "/_twin/episodes",
        "/reset",
        "/%2e%2e/reset",
    ],
)
def test_an_agents_url_reaches_no_control(path):
    client = connect()
    episode = new_episode(client)
    client.post(f"{episode['url']}/posts", json=POST)
    reset = {"jsonrpc": "2.0", "id": 1, "method": "data/reset"}
    assert refusal(client.post(episode["url"] + path, json=reset, headers=TOKEN))[1] in (
        "no-control",
        "no-route",
    )
    assert client.get(f"{episode['url']}/posts/7").status_code == 200


def test_an_agents_key_is_no_control_key():
    client = connect()
    url = new_episode(client)["url"].replace("/episode/", "/control/")
    assert refusal(client.post(f"{url}/reset")) == (404, "no-episode")


def test_an_episode_starts_from_its_own_state_and_seed():
    client = connect(notes())
    episode = new_episode(client, seed=4, state={"entities": []})
    created = client.post(f"{episode['url']}/notes", json={"text": "Stow"}).json()
    expected = notes().episode(seed=4).request("POST", "/notes", {"text": "Stow"}).body
    assert created["id"] == expected["id"]
    assert rpc(client, f"{episode['control_url']}/agentenv", "data/reset")["result"] == {}
    assert client.get(f"{episode['url']}/notes").json() == []


def test_snapshot_diff_fork_restore_and_delete():
    client = connect()
    episode = new_episode(client)
    url, control = episode["url"], episode["control_url"]
    client.post(f"{url}/posts", json=POST)
    snapshot = client.post(f"{control}/snapshot").json()
    client.patch(f"{url}/posts/7", json={"views": 5})
    (change,) = client.get(f"{control}/diff", params={"since": snapshot["snapshot"]}).json()["changes"]
    assert change["after"] == {"views": 5}
    fork = client.post(f"{control}/fork").json()
    assert client.post(f"{control}/restore", json=snapshot).status_code == 204
    assert [client.get(f"{each}/posts/7").json()["views"] for each in (url, fork["url"])] == [4, 5]
    assert client.delete(control).status_code == 204
    assert refusal(client.get(f"{url}/posts")) == refusal(client.get(control)) == (404, "no-episode")
    assert client.get(f"{fork['url']}/posts/7").status_code == 200


def test_a_log_replays_into_another_episode():
    client = connect(notes())
    first, second = (new_episode(client, seed=9) for _ in range(2))
    client.post(f"{first['control_url']}/clock", json={"now": "2030-01-01T00:00:00Z", "advance": 59})
    note = client.post(f"{first['url']}/notes", json={"text": "Stow"}).json()
    client.get(f"{first['url']}/elsewhere")
    log = client.get(f"{first['control_url']}/log").json()
    assert (note["created_at"], log["unanswered"]) == ("2030-01-01T00:01:00Z", 1)
    assert client.post(f"{second['control_url']}/replay", json=log).status_code == 204
    states = [client.get(f"{each['control_url']}/state").json() for each in (first, second)]
    assert states[0] == states[1]


def test_faults_belong_to_one_episode():
    client = connect()
    episode = new_episode(client, faults=[{"kind": "rate-limit", "seconds": 3}])
    limited = client.get(f"{episode['url']}/posts")
    assert (limited.status_code, limited.headers["retry-after"]) == (429, "3")
    assert client.get("/posts").status_code == 200
    client.put(f"{episode['control_url']}/faults", json={"faults": []})
    assert client.get(f"{episode['url']}/posts").status_code == 200


@pytest.mark.parametrize(
    ("line", "body", "status", "words"),
    [
        ("POST /_twin/episodes", {"sead": 1}, 400, "It takes: seed"),
        ("POST /_twin/episodes", {"seed": True}, 400, "cannot be the boolean"),
        ("POST /_twin/episodes", {"state": {}}, 400, "state document"),
        ("PUT /_twin/faults", {"faults": [{}]}, 400, "kind is one of"),
        ("POST /_twin/clock", {"advance": 1e300}, 400, "in seconds"),
        ("POST /_twin/restore", {"snapshot": 3}, 404, "no snapshot"),
        ("GET /_twin/reset", None, 405, "takes POST"),
        ("GET /_twin/nothing", None, 404, "/reset"),
        ("DELETE /_twin", None, 400, "cannot be deleted"),
    ],
)
def test_a_wrong_order_says_what_is_wrong(line, body, status, words):
    response = connect().request(*line.split(), json=body, headers=TOKEN)
    assert response.status_code == status
    assert words in response.json()["detail"]


def test_the_number_of_episodes_is_capped():
    client = connect(max_episodes=1)
    episode = new_episode(client)
    assert refusal(client.post("/_twin/episodes", headers=TOKEN)) == (429, "too-many-episodes")
    assert refusal(client.post(f"{episode['control_url']}/fork")) == (429, "too-many-episodes")
    client.delete(episode["control_url"])
    assert new_episode(client)["id"] == 2


def test_an_idle_episode_expires_and_a_used_one_stays():
    now = [0]
    registry = Registry(capacity=2, idle_seconds=10, now=lambda: now[0])
    used, idle = registry.add(blog().episode()), registry.add(blog().episode())
    now[0] = 8
    registry.find(used.agent_prefix)
    now[0] = 16
    assert registry.all() == [used]
    with pytest.raises(Rejection, match="may have expired"):
        registry.find(idle.control_prefix)
