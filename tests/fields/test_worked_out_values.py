"""Fields that are worked out from others: sums, flags, captions, lengths and pieces."""

import pytest
from dialogues import notes, refusal, served


def notes_with(columns, derive, *sent):
    """Three notes with these columns and what `derive` adds, and a create for each body."""
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    rows = [row | derive(row) for row in rows]
    app = notes(**{name: [row[name] for row in rows] for name in rows[0]})
    for id, body in enumerate(sent, 14):
        app.create({"title": f"Tar {id}"} | body, id=id, **derive(body))
    return app


PRIORITIES = {1: "Low", 2: "Normal", 3: "High"}
KINDS = {
    "a product": (
        {"price": (250, 300, 120), "count": (2, 3, 7)},
        lambda row: {"total": row["price"] * row["count"]},
        {"price": 110, "count": 4},
        {"price": 7, "count": 9},
    ),
    "another unit": (
        {"hours": (25, 30, 12)},
        lambda row: {"minutes": row["hours"] * 60},
        {"hours": 4},
        {"hours": 7},
    ),
    "decimal places": (
        {"price": (2.5, 3, 1.25)},
        lambda row: {"price": f"{row['price']:.2f}"},
        {"price": 4.5},
        {"price": 9},
    ),
    "being filled": (
        {"memo": ("Wet deck", "", "Dry sail")},
        lambda row: {"has_memo": bool(row["memo"])},
        {"memo": "Old rope"},
        {"memo": ""},
    ),
    "holding a word": (
        {"stage": ("open", "closed", "open")},
        lambda row: {"is_closed": row["stage"] == "closed"},
        {"stage": "open"},
        {"stage": "closed"},
    ),
    "a caption": (
        {"priority": (1, 2, 3)},
        lambda row: {"priority_name": PRIORITIES[row["priority"]]},
        {"priority": 1},
        {"priority": 3},
    ),
    "a count of words": (
        {"memo": ("Wet deck", "Tar", "A dry sail")},
        lambda row: {"word_count": len(row["memo"].split())},
        {"memo": "Old rope"},
        {"memo": "One more coat of tar"},
    ),
    "a piece": (
        {"file": ("a.txt", "b.png", "c.txt")},
        lambda row: {"extension": row["file"].rpartition(".")[2]},
        {"file": "log.txt"},
        {"file": "tides.2031.png"},
    ),
    "a split text": (
        {"tags": ("deck,bow", "aft", "oar,keel")},
        lambda row: {"tags": row["tags"].split(",")},
        {"tags": "mast,sail"},
        {"tags": "hull,rig,helm"},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_field_is_worked_out_for_a_call_that_was_never_recorded(twin_from, kind):
    columns, derive, recorded, new = KINDS[kind]
    made = served(twin_from(notes_with(columns, derive, recorded)).post("/notes", {"title": "Rig"} | new))
    assert made == {"id": 14, "title": "Rig"} | new | derive(new)


@pytest.mark.parametrize(
    ("kind", "new"),
    [("decimal places", {"price": 1.005}), ("a caption", {"priority": 4}), ("a piece", {"file": "README"})],
)
def test_what_the_recording_does_not_show_is_refused(twin_from, kind, new):
    columns, derive, recorded, _ = KINDS[kind]
    assert refusal(twin_from(notes_with(columns, derive, recorded)).post("/notes", {"title": "Rig"} | new))


def test_a_factor_that_is_always_one_is_a_coincidence(twin_from):
    app = notes(first=(5, 8, 13), weight=(1, 1, 1), latest=(5, 8, 13))
    assert twin_from(app).model.schema.types["notes"].formulas == {}


def test_a_flag_does_not_follow_from_a_name_that_one_entity_has(twin_from):
    app = notes(login=("admin", "ines", "olaf"), admin=(True, False, False))
    app.update(12, {"login": "inez"})
    assert served(twin_from(app).patch("/notes/11", {"login": "root"}))["admin"] is True


def test_a_piece_of_sample_data_does_not_follow_from_it(twin_from):
    app = notes(login=("ann", "ines", "olaf"), mail=[f"{each}@a.example" for each in ("ann", "ines", "olaf")])
    app.update(12, {"title": "Tar"})
    assert "login" not in twin_from(app).model.schema.types["notes"].formulas
