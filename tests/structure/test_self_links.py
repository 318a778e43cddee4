"""Entities whose id is only the end of a link to themselves."""

import pytest
from dialogues import ORIGIN, Recording, Shelf, refusal, served

NAMES = {1: "Kestrel", 2: "Tern", 4: "Puffin"}
STYLES = {
    "url": lambda path: {"url": ORIGIN + path},
    "JSON-LD": lambda path: {"@id": path, "@type": "Boat"},
    "HAL": lambda path: {"_links": {"self": {"href": ORIGIN + path}}},
    "id": lambda path: {"id": ORIGIN + path},
    "array": lambda path: {"links": [{"rel": "self", "href": ORIGIN + path}]},
    "global id": lambda path: {"gid": "gid://yard/" + path.replace("/boats", "Boat")},
    "long name": lambda path: {"resource": "fleets/north" + path},
}


def linked_shelf(path, rows, link=STYLES["url"], around=lambda rows: rows, within=None):
    def shown(row):
        return link(f"{path}/{row['id']}") | {name: row[name] for name in row if name != "id"}

    return Shelf(path, *rows, item=shown, listing=lambda rows: around([*map(shown, rows)]), within=within)


def boats(**style):
    app = linked_shelf("/boats", ({"id": id, "name": name} for id, name in NAMES.items()), **style)
    for id, name in ((5, "Gannet"), (6, "Skua"), (7, "Petrel")):
        app.create({"name": name}, id=id)
    app.update(5, {"name": "Fulmar"})
    app.update(6, {"name": "Shag"})
    app.delete(5)
    app.delete(6)
    return app


@pytest.mark.parametrize("link", STYLES.values(), ids=STYLES)
def test_the_end_of_a_link_is_the_id(twin_from, link):
    twin = twin_from(boats(link=link))
    assert served(twin.post("/boats", {"name": "Auk"})) == link("/boats/5") | {"name": "Auk"}
    served(twin.patch("/boats/2", {"name": "Eider"}))
    served(twin.delete("/boats/1"))
    assert served(twin.get("/boats/2")) == link("/boats/2") | {"name": "Eider"}
    assert [boat["name"] for boat in served(twin.get("/boats"))] == ["Eider", "Puffin", "Auk"]
    assert twin.get("/boats/1").status == 404


def test_a_list_may_link_to_itself_too(twin_from):
    twin = twin_from(boats(link=STYLES["JSON-LD"], around=lambda rows: {"@id": "/boats", "member": rows}))
    served(twin.delete("/boats/1"))
    assert [boat["@id"] for boat in served(twin.get("/boats"))["member"]] == ["/boats/2", "/boats/4"]


def test_a_list_may_hold_only_the_links(twin_from):
    twin = twin_from(boats(around=lambda rows: [row["url"] for row in rows]))
    served(twin.delete("/boats/1"))
    assert served(twin.get("/boats")) == [f"{ORIGIN}/boats/2", f"{ORIGIN}/boats/4"]


def test_a_link_to_somewhere_else_is_an_ordinary_field(twin_from):
    marks = ({"name": name, "url": f"https://charts.example/sheets/{id}"} for id, name in NAMES.items())
    twin = twin_from(Shelf("/marks", *marks, key="name"))
    assert twin.model.schema.types["marks"].id_field == "name"


def test_a_link_to_another_type_is_no_id_though_the_numbers_agree():
    app = Recording()
    for id in (1, 2):
        app.get(f"/berths/{id}", {"length": 9 + id, "boat": f"/boats/{id}"})
    app.get("/berths", [{"length": 9 + id, "boat": f"/boats/{id}"} for id in (1, 2, 3)])
    assert refusal(app.twin().get("/berths/3"))


def test_a_field_that_holds_such_links_is_a_reference(twin_from):
    app = boats()
    trips = ({"id": id + 20, "port": "Leith", "vessel": f"{ORIGIN}/boats/{id}"} for id in (1, 2))
    linked_shelf("/trips", trips, within=app)
    twin = twin_from(app)
    assert refusal(twin.delete("/boats/2")) == "referenced-entity"
    served(twin.delete("/boats/4"))
    assert served(twin.post("/boats", {"name": "Auk"}))["url"] == f"{ORIGIN}/boats/5"


def test_a_location_header_names_an_entity_that_does_not_show_its_id(twin_from):
    app = Recording()
    for id, name in ((31, "Oil"), (32, "Tar"), (33, "Wax")):
        app.add("POST /jars", {"label": name}, {"label": name}, 201, headers={"location": f"/jars/{id}"})
        app.get(f"/jars/{id}", {"label": name})
    for id in (31, 32):
        app.add(f"DELETE /jars/{id}")
        app.get(f"/jars/{id}", {"error": "Not found"}, 404)
    twin = twin_from(app)
    made = twin.post("/jars", {"label": "Soap"})
    assert served(twin.get(made.headers["location"])) == {"label": "Soap"}
