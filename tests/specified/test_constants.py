"""A constant that may derive from a sent member ties that member to its recorded value."""

from dialogues import Recording, Shelf, notes, served


def test_a_text_inside_a_constant_is_followed(twin_from):
    app = notes(summary=["A job: oil the winch", "A job: count the flares", "A job: splice a line"])
    app.create({"title": "Paint the mast"}, id=14, summary="A job: paint the mast")
    twin = twin_from(app)
    answer = twin.post("/notes", {"title": "Tar the hull"})
    assert served(answer)["summary"] == "A job: tar the hull"


def owned():
    whole, people = Recording(), {71: "Ann Reed", 72: "Bo Lund", 73: "Cy Marsh"}
    Shelf("/people", *({"id": id, "name": name} for id, name in people.items()), within=whole)
    return notes(owner_id=[71, 72, 71], owner_name=["Ann Reed", "Bo Lund", "Ann Reed"], within=whole)


def test_a_reference_whose_entity_gave_the_constant_is_followed(twin_from):
    app = owned()
    app.create({"title": "Paint the mast", "owner_id": 72}, id=14, owner_name="Bo Lund")
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Tar", "owner_id": 72}))["owner_name"] == "Bo Lund"
    answer = twin.post("/notes", {"title": "Tar", "owner_id": 73})
    assert served(answer)["owner_name"] == "Cy Marsh"


def dated():
    return notes(due=["2031-01-05"] * 3, due_at=["2031-01-05T23:59:59Z"] * 3)


def test_an_instant_follows_the_date_beside_it(twin_from):
    app = dated()
    app.create({"title": "Paint the mast", "due": "2031-07-14"}, id=14, due_at="2031-07-14T23:59:59Z")
    twin = twin_from(app)
    assert (
        served(twin.post("/notes", {"title": "Tar", "due": "2031-07-14"}))["due_at"] == "2031-07-14T23:59:59Z"
    )
    answer = twin.post("/notes", {"title": "Tar", "due": "2031-08-01"})
    assert served(answer)["due_at"] == "2031-08-01T23:59:59Z"


def test_a_second_value_with_the_same_constant_frees_the_member(twin_from):
    app = dated()
    for id, due in [(14, "2031-07-14"), (15, "2031-07-20")]:
        app.create({"title": f"Paint mast {id * 3}", "due": due}, id=id, due_at="2031-01-05T23:59:59Z")
    assert served(twin_from(app).post("/notes", {"title": "Tar", "due": "2031-08-01"}))["due"] == "2031-08-01"


def test_a_call_with_another_query_frees_nothing(twin_from):
    app = dated()
    stored = {"due_at": "2031-07-14T23:59:59Z"}
    app.create({"title": "Paint the mast", "due": "2031-07-14"}, id=14, **stored)
    app.create({"title": "Mend the net", "due": "2031-07-20"}, id=15, query="?import=true", **stored)
    answer = twin_from(app).post("/notes", {"title": "Tar", "due": "2031-08-01"})
    assert served(answer)["due_at"] == "2031-08-01T23:59:59Z"


def test_an_instant_of_an_unrelated_name_pins_no_date(twin_from):
    app = notes(due=["2031-01-05"] * 3, licensed_until=["2040-01-01T00:00:00Z"] * 3)
    app.create({"title": "Paint the mast", "due": "2031-07-14"}, id=14, licensed_until="2040-01-01T00:00:00Z")
    assert served(twin_from(app).post("/notes", {"title": "Tar", "due": "2031-08-01"}))["due"] == "2031-08-01"
