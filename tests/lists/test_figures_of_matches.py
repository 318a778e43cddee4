"""What an envelope says of the entities that a call matches."""

from collections import Counter

from dialogues import Shelf, notes, served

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
