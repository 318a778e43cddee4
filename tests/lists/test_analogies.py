"""What one list of an application shows is evidence for its other fields and lists."""

from dialogues import Shelf, ids, refusal, served
from listings import BOOKS, assert_agrees, assert_refuses, record

SHELVES = [
    {"id": 20 + n, "name": name, "wood": wood, "width": width}
    for n, (name, wood, width) in enumerate(
        [("Oak nook", "oak", 80), ("attic", "pine", 120), ("Hall", "oak", 60), ("Bay", "pine", 90)]
    )
]


def store(rows):
    """An application that takes `filter[field]`, `filter[field][gte]` and `filter[field][lte]`."""

    def passes(row, name, value):
        field, _, bound = name.removeprefix("filter[").removesuffix("]").partition("][")
        if bound:
            return row[field] >= int(value) if bound == "gte" else row[field] <= int(value)
        return str(row[field]).lower() in value.split(",")

    return lambda sent: [row for row in rows if all(passes(row, *pair) for pair in sent.items())]


def test_a_member_that_holds_filters_takes_those_of_another_list_and_the_other_bound(twin_from):
    books = record(store(BOOKS), "", "filter[genre]=craft,nature", "filter[year][gte]=2005")
    twin = twin_from(record(store(SHELVES), "", path="/shelves", into=books))
    assert_agrees(twin, store(BOOKS), "filter[lent]=true", "filter[year][lte]=1998")
    assert_agrees(twin, store(SHELVES), "filter[wood]=pine,oak", "filter[width][gte]=90", path="/shelves")
    assert_refuses(twin, "filter[colour]=red")


def test_a_field_whose_name_was_ignored_leaves_the_others_to_inference(twin_from):
    recording = record(store(BOOKS), "", "filter[genre]=craft")
    recording.get("/books?filter[year]=1998", BOOKS)
    assert_refuses(twin_from(recording), "filter[lent]=true")
    assert_agrees(twin_from(recording, infer=True), store(BOOKS), "filter[lent]=true", source="inferred")


def test_a_list_in_another_envelope_lends_only_to_inference(twin_from):
    def wrapped(sent):
        return {"items": store(SHELVES)(sent), "ok": True}

    recording = record(wrapped, "", path="/shelves", into=record(store(BOOKS), "", "filter[genre]=craft"))
    assert_refuses(twin_from(recording), "filter[wood]=oak", path="/shelves")
    twin = twin_from(recording, infer=True)
    assert_agrees(twin, wrapped, "filter[wood]=oak", path="/shelves", source="inferred")


def test_the_collation_of_one_list_holds_for_another(twin_from):
    def by_name(rows):
        return sorted(rows, key=lambda row: row["name"])

    def rooms(within=None):
        rows = ({"id": id, "name": name} for id, name in enumerate(("Porch", "Cellar", "Study", "Loft"), 1))
        app = Shelf("/rooms", *rows, listing=by_name, within=within)
        app.create({"name": "Den"}, id=5)
        return app

    shelves = Shelf("/shelves", *SHELVES, SHELVES[0] | {"id": 24, "name": "Eaves"}, listing=by_name)
    alone, beside = twin_from(rooms()), twin_from(rooms(shelves))
    for twin in (alone, beside):
        twin.post("/rooms", {"name": "annex"})
    assert refusal(alone.get("/rooms")) == "in-doubt"
    assert ids(beside.get("/rooms"), "name")[-1] == "annex"


def test_all_the_links_of_an_answer_are_spelled_alike(twin_from):
    def app(sent):
        rows, page = (
            store(BOOKS)({"filter[genre]": sent["sub"]} if "sub" in sent else {}),
            int(sent.get("page", 1)),
        )
        pages = {"first": 1} | ({"prev": page - 1} if page > 1 else {})
        pages |= {"next": page + 1} if rows[page * 2 :] else {}
        queries = {
            name: "&".join(f"{k}={v}" for k, v in (sent | {"page": n}).items()) for name, n in pages.items()
        }
        return {
            "data": rows[page * 2 - 2 : page * 2],
            "links": {k: f"/books?{v}" for k, v in queries.items()},
        }

    twin = twin_from(record(app, "", "page=2", "page=3", "page=4", "sub=nature"))
    assert served(twin.get("/books?sub=craft&page=2"))["links"]["prev"] == "/books?sub=craft&page=1"


def test_filters_by_bare_names_lend_to_other_fields_of_another_type_only_by_inference(twin_from):
    recording = record(store(BOOKS), "", "genre=craft", "lent=true")
    recording = record(store(SHELVES), "", path="/shelves", into=recording)
    assert_refuses(twin_from(recording), "wood=oak", path="/shelves")
    twin = twin_from(recording, infer=True)
    assert_agrees(twin, store(SHELVES), "wood=oak", path="/shelves", source="inferred")


def test_an_ending_in_another_case_is_in_doubt_until_one_is_recorded(twin_from):
    def ending(sent):
        return [row for row in SHELVES if row["name"].lower().endswith(sent.get("name", "*")[1:])]

    twin = twin_from(record(ending, "", "name=*nook", path="/shelves"))
    assert_agrees(twin, ending, "name=*tic", path="/shelves")
    assert_refuses(twin, "name=*hall", path="/shelves")
