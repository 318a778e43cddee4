"""Answers that hold more than one thing: children, whole collections, and copies of other entities."""

from dialogues import Recording, Shelf, ids, refusal, served, some_token


def test_a_flat_list_shows_each_parent_and_then_its_children(twin_from):
    app, recipes = Recording(), {}

    def store(id, title, *texts):
        steps = [{"id": f"{text.lower()}-step", "text": text} for text in texts]
        recipes[id] = {"id": id, "title": title, "steps": [step | {"of": id} for step in steps]}
        return {"title": title, "steps": steps}

    def look(id):
        app.get(f"/recipe/{id}", recipes[id])
        heads = (({"id": row["id"], "title": row["title"]}, row["steps"]) for row in recipes.values())
        app.get("/recipes", [element for head, steps in heads for element in (head, *steps)])

    store(1, "Soup", "Chop", "Boil")
    store(2, "Toast", "Slice")
    look(1)
    for id, title, *texts in ((3, "Tea", "Steep", "Pour"), (4, "Jam", "Pick", "Stir", "Seal")):
        app.add("POST /recipe", store(id, title, *texts), {"id": id}, 201)
        look(id)
    twin = twin_from(app)
    assert served(twin.get("/recipe/2")) == recipes[2]
    served(twin.post("/recipe", {"title": "Rice", "steps": [{"id": "rinse-step", "text": "Rinse"}]}))
    assert served(twin.get("/recipes"))[-2:] == [
        {"id": 3, "title": "Rice"},
        {"id": "rinse-step", "text": "Rinse", "of": 3},
    ]


def test_a_document_holds_what_the_routes_below_it_show(twin_from):
    app = Shelf("/setup/lamps", {"id": 1, "room": "Galley"}, {"id": 2, "room": "Bridge"})
    app.get("/setup/mains", {"volts": 230})
    app.get("/setup", {"version": 7, "lamps": [*app.rows.values()], "mains": {"volts": 230}})
    for id, room, volts in ((3, "Hold", 110), (4, "Cabin", 240)):
        app.create({"room": room}, id=id)
        app.add("PUT /setup/mains", {"volts": volts})
        app.get("/setup/mains", {"volts": volts})
    twin = twin_from(app)
    served(twin.post("/setup/lamps", {"room": "Deck"}))
    served(twin.put("/setup/mains", {"volts": 12}))
    whole = served(twin.get("/setup"))
    assert whole == {"version": 7, "lamps": served(twin.get("/setup/lamps")), "mains": {"volts": 12}}
    assert whole["lamps"][-1] == {"id": 3, "room": "Deck"}


AUTHORS = {
    id: {"id": id, "name": name, "town": town}
    for id, name, town in ((31, "Ines Valk", "Wick"), (32, "Omar Haddad", "Oban"))
}


def test_an_entity_that_only_a_copy_showed_can_be_read(twin_from):
    app = Shelf("/books", *({"id": id - 20, "author": author} for id, author in AUTHORS.items()))
    app.get("/authors/31", AUTHORS[31])
    assert served(twin_from(app).get("/authors/32")) == AUTHORS[32]


def test_an_entity_that_stood_beside_a_list_can_be_read(twin_from):
    app = Recording()
    app.get(
        "/books",
        {"books": [{"id": id - 20, "author_id": id} for id in AUTHORS], "authors": [*AUTHORS.values()]},
    )
    app.get("/authors/31", AUTHORS[31])
    assert served(twin_from(app).get("/authors/32")) == AUTHORS[32]


def test_a_copy_that_differs_from_its_entity_says_nothing_of_that_field(twin_from):
    app = Shelf("/books", *({"id": id - 20, "author": author} for id, author in AUTHORS.items()))
    app.get("/authors/31", AUTHORS[31] | {"town": "Perth"})
    assert refusal(twin_from(app).get("/authors/32")) == "unknown-entity"


def test_a_copy_adds_no_entity_to_a_list_that_hides_it(twin_from):
    app = Shelf("/books", *({"id": id - 20, "author": author} for id, author in AUTHORS.items()))
    authors = Shelf("/authors", AUTHORS[31], within=app)
    authors.create({"name": "Petra Lund", "town": "Ayr"}, id=33)
    assert ids(twin_from(app).get("/authors")) == [31]


def test_a_link_route_under_tokens_sets_a_field_that_only_other_views_show(twin_from):
    app, links = Recording(), "/t/k3v9q2x7m1z8/links/c8w2n5r7b4p1/rows"
    Shelf(
        "/t/k3v9q2x7m1z8/rows",
        *({"Id": id, "Firm": firm} for id, firm in enumerate(("Gorse", "Larch", "Alder"), 1)),
        key="Id",
        within=app,
    )
    tasks = (("Paint", 1), ("Patch", 2), ("Glaze", None), ("Sand", None), ("Oil", None))
    rows = ({"Id": id, "Task": task, "x7_firm": firm} for id, (task, firm) in enumerate(tasks, 21))
    jobs = Shelf("/t/p6d4h8j2s9f3/rows", *rows, key="Id", within=app)

    def look(firm):
        app.get(
            f"{links}/{firm}",
            [{"Id": id, "Task": row["Task"]} for id, row in jobs.rows.items() if row["x7_firm"] == firm],
        )

    look(1)
    for method, firm, id in (("POST", 2, 23), ("POST", 3, 24), ("DELETE", 2, 23), ("DELETE", 1, 21)):
        jobs.rows[id]["x7_firm"] = firm if method == "POST" else None
        app.add(f"{method} {links}/{firm}", [{"Id": id}], True)
        jobs.look(id)
        look(firm)
    twin = twin_from(app)
    served(twin.post(f"{links}/1", [{"Id": 25}]))
    assert ids(twin.get(f"{links}/1"), "Id") == [21, 25]
    assert served(twin.get(f"{jobs.path}/25"))["x7_firm"] == 1


def test_a_name_that_is_copied_beside_an_id_is_no_reference(twin_from):
    names = enumerate(("Ines Valk", "Omar Haddad", "Petra Lund"), 1)
    app = Shelf("/teachers", *({"id": id, "name": name, "class_count": 3 - id} for id, name in names))
    taught = (
        {"id": id, "teacher": by, "teacher_name": app.rows[by]["name"]}
        for id, by in ((11, 1), (12, 2), (13, 1))
    )
    Shelf("/classes", *taught, within=app)
    for id, name in ((4, "Ravi Nair"), (5, "Sana Malik")):
        app.create({"name": name}, id=id, class_count=0)
    twin = twin_from(app)
    assert [reference.cell for reference in twin.model.schema.references] == ["teacher"]


def test_a_hash_beside_a_list_changes_only_with_the_list(twin_from):
    def listing(rows):
        return {"lamps": rows, "rev": some_token(len(rows), 40)}

    app = Shelf("/lamps", {"id": 1, "room": "Galley"}, {"id": 2, "room": "Bridge"}, listing=listing)
    app.list()
    app.create({"room": "Hold"}, id=3)
    app.create({"room": "Cabin"}, id=4)
    twin = twin_from(app)
    assert served(twin.get("/lamps"))["rev"] == some_token(2, 40)
    served(twin.post("/lamps", {"room": "Deck"}))
    changed = served(twin.get("/lamps"))["rev"]
    assert len(changed) == 40 and some_token(2, 40) != changed == served(twin.get("/lamps"))["rev"]
