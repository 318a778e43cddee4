"""When a recorded answer still holds."""

from dialogues import Shelf, mailbox, refusal, served


def test_a_recording_made_after_a_marking_read_holds_after_that_read_alone(twin_from):
    app = mailbox()
    app.get("/mails/summary", "One mail is unread")
    twin = twin_from(app)
    twin.get("/mails/11")
    assert twin.get("/mails/summary").refusal
    twin.get("/mails/12")
    assert twin.get("/mails/summary").body == "One mail is unread"
    twin.get("/mails/13")
    assert twin.get("/mails/summary").refusal


def test_the_statistics_of_a_parent_are_not_served_after_a_write_to_its_children(twin_from):
    crews = Shelf("/crews", {"id": 21, "name": "Dawn"}, {"id": 22, "name": "Dusk"})
    app = Shelf("/crews/21/hands", {"id": 31, "pay": 40}, {"id": 32, "pay": 55}, within=crews)
    app.get("/crews/21/statistics", {"mean": 47.5})
    for id in (31, 32):
        app.update(id, {"pay": id * 3})
    twin = twin_from(app)
    assert served(twin.get("/crews/21/statistics")) == {"mean": 47.5}
    served(twin.patch("/crews/21/hands/31", {"pay": 9}))
    assert refusal(twin.get("/crews/21/statistics")) == "stale-recording"


def test_an_error_that_followed_a_delete_is_not_repeated_for_an_entity_that_is_there(twin_from):
    app = Shelf("/queues", *({"id": 11 + n, "name": name} for n, name in enumerate(("orders", "emails"))))
    app.get("/lookup?name=orders", "orders")
    app.delete(12)
    app.get("/lookup?name=emails", {"error": "No such thing"}, 400)
    assert twin_from(app).get("/lookup?name=emails").status == 501
