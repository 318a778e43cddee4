"""Entities that keep their fields in `attributes`, and fields whose names start with a sign."""

from dialogues import Shelf, notes, refusal, served


def resource(type, row):
    fields = {name: value for name, value in row.items() if name not in ("id", "crews")}
    shown = {"type": type, "attributes": fields} | ({"id": row["id"]} if "id" in row else {})
    if "crews" in row:
        shown["relationships"] = {"crews": {"data": [{"type": "crews", "id": id} for id in row["crews"]]}}
    return shown


def shelf(type, *rows, within=None):
    def item(row):
        return {"data": resource(type, row)}

    def listing(rows):
        return {"data": [resource(type, row) for row in rows]}

    return Shelf(f"/{type}", *rows, item=item, listing=listing, within=within)


def job(**fields):
    return {"data": resource("jobs", fields)}


def jobs():
    crews = shelf("crews", {"id": "1", "name": "Dawn"}, {"id": "2", "name": "Dusk"})
    held = [("Oil the winch", 3, ["1"]), ("Count the flares", 8, ["2"]), ("Splice a line", 5, [])]
    rows = ({"id": str(n), "title": t, "hours": h, "crews": c} for n, (t, h, c) in enumerate(held, 1))
    app = shelf("jobs", *rows, within=crews)
    app.get("/jobs?filter[crews]=2", app.listing([app.rows["2"]]))
    for id, title, hours, named in (("4", "Tar the hull", 13, ["1", "2"]), ("5", "Rig the mast", 21, ["2"])):
        sent = {"title": title, "hours": hours, "crews": named}
        app.create(job(**sent), id=id, drop=["data"], **sent)
    for id, sent in (("4", {"title": "Tar the keel"}), ("5", {"hours": 34, "crews": ["1"]})):
        app.update(id, job(id=id, **sent), drop=["data"], **sent)
    return app


def test_a_field_in_attributes_is_written_and_filtered_like_any_other(twin_from):
    twin = twin_from(jobs())
    made = served(twin.post("/jobs", job(title="Wax the deck", hours=2, crews=["1"])))
    assert made == job(id=made["data"]["id"], title="Wax the deck", hours=2, crews=["1"])
    served(twin.patch("/jobs/3", job(id="3", crews=["1"])))
    listed = served(twin.get("/jobs?filter[crews]=1"))["data"]
    assert [each["attributes"]["hours"] for each in listed] == [3, 5, 2]


def test_a_relationship_to_a_missing_entity_is_refused(twin_from):
    assert refusal(twin_from(jobs()).post("/jobs", job(title="Wax", hours=2, crews=["9"]))) == "in-doubt"


def test_attributes_that_share_a_name_with_an_outer_member_stay_nested(twin_from):
    app = notes(attributes=[{"title": word} for word in ("one", "two", "three")])
    assert served(twin_from(app).get("/notes/12"))["attributes"] == {"title": "two"}


def test_a_field_may_start_with_an_at_sign(twin_from):
    app = notes(**{"@id": [f"/notes/{id}" for id in (11, 12, 13)], "@type": ["Note"] * 3})
    app.create({"title": "Tar"}, id=14, **{"@id": "/notes/14", "@type": "Note"})
    twin = twin_from(app)
    twin.post("/notes", {"title": "Wax"})
    made = served(twin.post("/notes", {"title": "Rig"}))
    assert made == {"@id": f"/notes/{made['id']}", "@type": "Note", "id": made["id"], "title": "Rig"}
