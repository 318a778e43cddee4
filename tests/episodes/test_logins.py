"""Any credential is accepted in a body too, though the recorded one became a stand-in."""

import json

import pytest
from dialogues import ORIGIN, Conversation, Recording, notes, refusal, served, some_token

from tracetwin import Answer, Overrides, Twin
from tracetwin.capture import scrub
from tracetwin.core.messages import Capture
from tracetwin.learn.build import learn

PASSWORD = "correct-Horse-7"
ADA = {"email": "ada@example.org", "password": PASSWORD}


def scrubbed(recording):
    return Conversation(Twin(learn(scrub([Capture(ORIGIN, tuple(recording.exchanges))]))))


def signed_in(line="POST /login", sent=ADA, **answer):
    app = Recording()
    app.add(line, sent, {"token": some_token(1), **answer})
    return notes(within=app)


@pytest.mark.parametrize(
    ("path", "recorded", "sent"),
    [
        ("/login", ADA, ADA),
        ("/users/sign_in.json", {"user": ADA}, {"user": {"email": "bo@example.org", "password": "x"}}),
        (
            "/oauth/token",
            {"client_id": "a", "client_secret": PASSWORD},
            {"client_id": "b", "client_secret": "y"},
        ),
        ("/auth/refresh", {"refresh_token": some_token(2)}, {"refresh_token": "z"}),
    ],
)
def test_a_login_takes_any_credential_and_changes_nothing(path, recorded, sent):
    twin = scrubbed(signed_in(f"POST {path}", recorded))
    token = twin.post(path, sent).body["token"]
    assert len(token) == len(some_token(1)) and token != some_token(1)
    assert twin.episode.diff() == []
    assert PASSWORD not in json.dumps(twin.episode.log)
    twin.check_surfaces()


def test_a_login_that_tells_of_the_account_answers_for_recorded_accounts_only():
    app, bo = (
        signed_in(user={"id": 1, "name": "Ada"}),
        {"email": "bo@example.org", "password": "other-Horse-8"},
    )
    app.add("POST /login", bo, {"token": some_token(2), "user": {"id": 2, "name": "Bo"}})
    twin = scrubbed(app)
    assert [twin.post("/login", each).body["user"]["name"] for each in (ADA, bo)] == ["Ada", "Bo"]
    assert twin.post("/login", ADA | {"email": "cy@example.org"}).status == 501


def test_the_stand_in_of_a_wrong_password_is_still_rejected():
    app = signed_in()
    failed = app.add("POST /login", ADA | {"password": "wrong-Horse-1"}, {"error": "No such login"}, 401)
    twin = scrubbed(app)
    assert twin.post("/login", twin.model.exchanges[failed].call.body).status == 401
    assert twin.post("/login", ADA).status == 200


def test_a_login_leaves_the_recordings_after_it_good():
    app = signed_in()
    app.get("/motd", "Fair winds")
    app.add("POST /logout")
    twin = scrubbed(app)
    assert twin.get("/motd").body == "Fair winds"
    assert twin.post("/logout").status == 204


def test_signing_up_is_no_login():
    assert refusal(scrubbed(signed_in("POST /register")).post("/register", ADA)) == "write-withheld"


def test_tokens_that_are_listed_are_entities():
    app = signed_in("POST /tokens")
    app.get("/tokens", [{"id": 1, "name": "ci"}])
    assert scrubbed(app).verdict("POST /tokens").writes


def test_a_create_takes_any_password_that_it_does_not_store():
    app = notes()
    for id, title in ((14, "Tar"), (15, "Wax")):
        app.create({"title": title, "password": PASSWORD}, id=id, drop=["password"])
    twin = scrubbed(app)
    assert served(twin.post("/notes", {"title": "Oil", "password": PASSWORD})) == {"id": 14, "title": "Oil"}
    assert PASSWORD not in json.dumps(twin.episode.log)


def test_a_secret_that_is_stored_is_kept_as_sent():
    app = notes(api_key=[some_token(n) for n in range(3)])
    for id, title in ((14, "Tar"), (15, "Wax")):
        app.create({"title": title, "api_key": some_token(id)}, id=id)
    assert served(scrubbed(app).post("/notes", {"title": "Oil", "api_key": "mine"}))["api_key"] == "mine"


@pytest.mark.parametrize(
    "call",
    [("POST", "/nowhere", {"users": [ADA]}), ("GET", f"/notes/11?token={PASSWORD}")],
)
def test_the_log_hides_the_secrets_of_a_refused_call(call):
    twin = scrubbed(notes())
    assert twin.request(*call).refusal
    assert PASSWORD not in json.dumps(twin.episode.log)


def test_an_overrides_guard_sees_the_password_that_was_sent():
    overrides = Overrides()
    overrides.guard("POST /login")(lambda call: Answer(401, {}) if call.body["password"] == "shut" else None)
    episode = scrubbed(signed_in()).twin.episode(overrides=overrides)
    assert episode.request("POST", "/login", ADA | {"password": "shut"}).status == 401
