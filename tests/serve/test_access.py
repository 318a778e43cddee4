import pytest
from sample_twins import POST
from serve.sites import TOKEN, connect, refusal
from surfaces import rpc


@pytest.mark.parametrize(
    "host", ["localhost", "LOCALHOST:80", "[::1]:9", "192.0.2.7:18765", "blog.localhost"]
)
def test_loopback_names_and_addresses_are_allowed_hosts(host):
    assert connect().get("/posts", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example", 'localhost/"', "a@localhost", ""])
@pytest.mark.parametrize("path", ["/posts", "/mcp", "/agentenv"])
def test_other_hosts_are_refused(host, path):
    assert refusal(connect().post(path, json=POST, headers={"host": host})) == (403, "host-not-allowed")


def test_a_host_can_be_allowed():
    client = connect(allowed_hosts=["*.internal"])
    assert client.get("/posts", headers={"host": "twin.internal:80"}).status_code == 200


@pytest.mark.parametrize("origin", ["https://evil.example", "null", "http://localhost.evil.example"])
def test_a_foreign_page_changes_nothing(origin):
    client = connect()
    response = client.post("/posts", json=POST, headers={"origin": origin})
    assert refusal(response) == (403, "origin-not-allowed")
    assert "access-control-allow-origin" not in response.headers
    assert client.get("/posts/7").status_code == 404


@pytest.mark.parametrize("origin", ["http://localhost:5173", "https://ui.example"])
def test_an_allowed_page_passes_preflight_and_reads_headers(origin):
    client = connect(allowed_origins=["https://ui.example"])
    asking = {"access-control-request-method": "PATCH", "access-control-request-headers": "authorization"}
    allowed = client.options("/posts/1", headers={"origin": origin} | asking).headers
    assert (allowed["access-control-allow-methods"], allowed["access-control-allow-headers"]) == (
        "PATCH",
        "authorization",
    )
    shared = client.post("/posts", json=POST, headers={"origin": origin}).headers
    assert shared["access-control-allow-origin"] == origin
    assert {"location", "tracetwin-source"} <= set(shared["access-control-expose-headers"].split(", "))


def test_off_loopback_the_default_episode_is_controlled_only_with_the_token():
    client = connect(loopback=False)
    assert rpc(client, "/agentenv", "data/reset")["code"] == "control-token-needed"
    assert refusal(client.get("/_twin/state")) == (401, "control-token-needed")
    assert rpc(client, "/agentenv", "data/reset", headers=TOKEN)["result"] == {}
    assert client.get("/posts").status_code == client.get("/.well-known/agent-env.json").status_code == 200


def test_the_data_plane_can_be_opened_off_loopback():
    assert rpc(connect(loopback=False, open_data_plane=True), "/agentenv", "data/reset")["result"] == {}
