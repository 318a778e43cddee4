"""What an envelope says of the entities that a call matches."""

from collections import Counter

from dialogues import Recording, Shelf, notes, served

GRADES = ("low", "high", "low", "mid", "high", "low")
FAULTS = [
    {"id": id, "grade": grade, "deck": "aft" if id % 2 else "fore", "seen": f"2026-01-{id + 10}T08:00:00Z"}
    for id, grade in enumerate(GRADES, 1)
]


def summed_up(rows):
    return {
        "faults": rows,
        "grades": dict(Counter(row["grade"] for row in rows)),
        "latest": max(row["seen"] for row in rows),
    }


def test_a_tally_and_a_latest_time_follow_the_filter(twin_from):
    app = Shelf("/faults", *FAULTS, listing=summed_up)
    for name, value in (("deck", "aft"), ("grade", "high")):
        app.get(f"/faults?{name}={value}", summed_up([row for row in FAULTS if row[name] == value]))
    assert served(twin_from(app).get("/faults?grade=mid")) == summed_up(FAULTS[3:4])


def test_a_total_of_one_beside_an_entity_does_not_count_what_refers_to_it(twin_from):
    app = notes(item=lambda row: {"total": 1, "note": row})
    pins = Shelf("/pins", *({"id": id, "note_id": id - 10} for id in (21, 22, 23)), within=app)
    pins.create({"note_id": 11}, id=24)
    twin = twin_from(app)
    served(twin.post("/pins", {"note_id": 12}))
    assert served(twin.get("/notes/12"))["total"] == 1


def test_a_list_in_no_known_order_still_shows_what_its_envelope_follows(twin_from):
    recording = Recording()
    for query, order in (("", (3, 1, 6, 2, 5, 4)), ("deck=aft", (5, 1, 3)), ("grade=high", (5, 2))):
        recording.get(f"/faults?{query}", summed_up([FAULTS[id - 1] for id in order]))
    assert served(twin_from(recording).get("/faults?grade=mid")) == summed_up(FAULTS[3:4])


def test_a_latest_time_that_was_shown_once_is_no_constant(twin_from):
    app = Shelf("/faults", *FAULTS, listing=summed_up)
    app.delete(1)
    twin = twin_from(app)
    served(twin.delete("/faults/6"))
    assert served(twin.get("/faults"))["latest"] == FAULTS[4]["seen"]


def test_an_unexplained_member_that_follows_the_rows_is_no_constant(twin_from):
    def scored(rows):
        return {"faults": rows, "outlook": "grim" if len(rows) > 4 else "fair"}

    app = Shelf("/faults", *FAULTS, listing=scored)
    app.get("/faults?deck=aft", scored(FAULTS[::2]))
    app.delete(1, look=False)
    app.read(1)
    twin = twin_from(app)
    assert twin.get("/faults").body == scored(FAULTS)
    for id in (2, 3):
        served(twin.delete(f"/faults/{id}"))
    assert twin.get("/faults").refusal


def test_a_count_with_a_tally_follows_the_writes(twin_from):
    app = Shelf("/faults", *FAULTS)
    app.get("/faults/count", {"total": 6, "grades": dict(Counter(GRADES))})
    app.delete(1)
    twin = twin_from(app)
    served(twin.delete("/faults/4"))
    assert served(twin.get("/faults/count")) == {"total": 5, "grades": {"low": 3, "high": 2}}


def test_an_unexplained_number_beside_a_count_is_no_constant(twin_from):
    app = Shelf("/faults", *FAULTS)
    app.get("/faults?deck=aft", FAULTS[::2])
    app.get("/faults/count", {"total": 6, "urgent": 4})
    assert twin_from(app).get("/faults/count?deck=fore").refusal
