"""JSON:API's `include`."""

from dialogues import TITLES, Shelf, refusal, served


def document(data):
    return {"data": data}


def resource(type, id, attributes, **related):
    links = {name: {"data": {"type": f"{name}s", "id": id}} for name, id in related.items()}
    return {"type": type, "id": id, "attributes": attributes} | ({"relationships": links} if links else {})


PORTS = [resource("ports", id, {"name": name}) for id, name in (("1", "Lerwick"), ("2", "Stromness"))]
CREWS = [resource("crews", id, {"name": f"Watch {id}"}, port=port) for id, port in (("21", "1"), ("22", "2"))]
JOBS = [resource("jobs", f"3{n}", {"title": title}, crew=f"2{n % 2 + 1}") for n, title in enumerate(TITLES)]


def harbour():
    app = Shelf("/ports", *PORTS, item=document, listing=document)
    Shelf("/crews", *CREWS, item=document, listing=document, within=app)
    Shelf("/jobs", *JOBS, item=document, listing=document, within=app)
    app.get("/jobs/30?include=crew", {"data": JOBS[0], "included": [CREWS[0]]})
    return app


def test_any_path_of_relationships_is_included(twin_from):
    twin = twin_from(harbour())
    assert served(twin.get("/jobs/31?include=crew.port")) == {
        "data": JOBS[1],
        "included": [CREWS[1], PORTS[1]],
    }
    assert served(twin.get("/jobs/31")) == {"data": JOBS[1]}


def test_a_list_includes_each_related_entity_once(twin_from):
    assert served(twin_from(harbour()).get("/jobs?include=crew")) == {"data": JOBS, "included": CREWS}


def test_an_unknown_relationship_is_refused(twin_from):
    assert refusal(twin_from(harbour()).get("/jobs/31?include=owner")) == "query-not-accepted"
