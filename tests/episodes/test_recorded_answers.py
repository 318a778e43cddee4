"""When a recorded answer still holds."""

from dialogues import Recording


def test_a_recording_made_after_a_marking_read_holds_after_that_read_alone(full):
    app = Recording()
    mails = [{"id": id, "title": f"Mail {id}", "seen": False} for id in (11, 12, 13)]
    app.get("/mails", mails)
    for mail in mails[:2]:
        app.get(f"/mails/{mail['id']}", {"id": mail["id"], "title": mail["title"]})
        mail["seen"] = True
        app.get("/mails", mails)
    app.get("/mails/summary", "One mail is unread")
    twin = full(app)
    twin.get("/mails/11")
    assert twin.get("/mails/summary").refusal
    twin.get("/mails/12")
    assert twin.get("/mails/summary").body == "One mail is unread"
    twin.get("/mails/13")
    assert twin.get("/mails/summary").refusal
