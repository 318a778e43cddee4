"""Digests of several fields."""

import base64
import hashlib

from dialogues import notes, refusal, served, some_token


def checksum(note):
    joined = f"{note['title']}:{note['place']}"
    return base64.b64encode(hashlib.sha256(joined.encode()).digest()).decode()


def summed_notes(checksum):
    def shown(note):
        return note | {"checksum": checksum(note)}

    app = notes(
        place=("Quay", "Lock", "Pier"),
        remark=("", "", ""),
        item=shown,
        listing=lambda rows: [*map(shown, rows)],
    )
    app.create({"title": "Tar", "place": "Slip", "remark": ""}, id=14, answer={"id": 14})
    app.create({"title": "Wax", "place": "Yard", "remark": ""}, id=15, answer={"id": 15})
    return app


def test_a_digest_follows_its_fields(twin_from):
    twin, note = twin_from(summed_notes(checksum)), {"title": "Caulk", "place": "Dock", "remark": ""}
    served(twin.post("/notes", note))
    assert served(twin.get("/notes/14"))["checksum"] == checksum(note)


def test_a_field_that_was_always_empty_may_be_an_input_too(twin_from):
    twin = twin_from(summed_notes(checksum))
    served(twin.post("/notes", {"title": "Caulk", "place": "Dock", "remark": "Soon"}))
    assert refusal(twin.get("/notes/14")) == "unknown-value"


def test_a_digest_of_something_unseen_is_not_made_up(twin_from):
    twin = twin_from(summed_notes(lambda note: checksum(note | {"place": some_token(note["id"])})))
    served(twin.post("/notes", {"title": "Caulk", "place": "Dock", "remark": ""}))
    assert refusal(twin.get("/notes/14")) == "unknown-value"
