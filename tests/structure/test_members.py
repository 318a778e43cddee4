"""Routes that show a part of an entity or a document, or show it otherwise."""

from dialogues import Recording, Shelf, refusal, served

OVENS = {"east": (900, ["cup"]), "west": (1100, ["jug", "tile"]), "shed": (750, ["vase"])}


def ovens():
    rows = ({"name": name, "peakHeat": heat, "load": load} for name, (heat, load) in OVENS.items())
    return Shelf("/ovens", *rows, key="name")


def test_a_route_below_an_entity_reads_and_writes_the_field_of_its_name(twin_from):
    app = ovens()
    for name, heat in (("east", 1240), ("west", 815), ("east", 660)):
        app.rows[name]["peakHeat"] = heat
        app.add(f"PUT /ovens/{name}/peak-heat", heat)
        app.get(f"/ovens/{name}/peak-heat", heat)
        app.read(name)
    twin = twin_from(app)
    assert served(twin.get("/ovens/shed/peak-heat")) == 750
    served(twin.put("/ovens/shed/peak-heat", 980))
    assert served(twin.get("/ovens"))[-1] == {"name": "shed", "peakHeat": 980, "load": ["vase"]}


def test_a_namesake_that_shows_other_values_is_not_the_field(twin_from):
    app = ovens()
    app.get("/ovens/east/load", ["cup"])
    app.get("/ovens/west/load", ["jug", "tile", "cone"])
    assert refusal(twin_from(app).get("/ovens/shed/load"))


def test_a_route_below_an_entity_with_its_id_and_other_values_is_no_view_of_it(twin_from):
    app = Recording()
    app.get("/cooks", [{"id": id, "made": f"day {id}", "edited": f"day {id + 3}"} for id in (1, 2, 3)])
    app.add("DELETE /cooks/2")
    app.get("/cooks/1/apron", {"id": 1, "made": "day 8", "edited": "day 9"})
    assert refusal(twin_from(app, infer=True).get("/cooks/3/apron"))


def test_a_route_below_a_document_reads_and_writes_its_member(twin_from):
    app, prefs = Recording(), {"theme": "chalk", "volume": 4}
    app.get("/prefs", prefs)
    for theme in ("slate", "moss", "rust"):
        app.add("PUT /prefs/theme", {"theme": theme})
        app.get("/prefs/theme", {"theme": theme})
        app.get("/prefs", prefs | {"theme": theme})
    twin = twin_from(app)
    assert served(twin.get("/prefs/theme")) == {"theme": "chalk"}
    served(twin.put("/prefs/theme", {"theme": "sand"}))
    assert served(twin.get("/prefs")) == {"theme": "sand", "volume": 4}


def test_an_entity_that_holds_an_array_of_others_is_not_their_envelope(twin_from):
    app = Recording()
    lines = {
        name: {"gauge": gauge, "stops": [{"id": f"{name}-{n}", "miles": n} for n in (1, 2)]}
        for name, gauge in (("coast", 4), ("hill", 2), ("vale", 3))
    }
    app.get("/lines", lines)
    for name in ("coast", "hill"):
        app.get(f"/lines/{name}", lines[name])
    assert served(twin_from(app).get("/lines/vale")) == lines["vale"]


def test_a_query_may_ask_for_something_else_of_an_entity(twin_from):
    texts = {"gate": "Shut at dusk", "well": "Do not drink", "barn": "Mind the step"}
    app = Shelf("/signs", *({"name": name, "text": text} for name, text in texts.items()), key="name")
    for name, text in (("gate", "Open all day"), ("well", "Safe again"), ("gate", "Locked up")):
        app.update(name, {"text": text})
        app.get(f"/signs/{name}?plain=1", text)
    twin = twin_from(app)
    served(twin.patch("/signs/barn", {"text": "Wet paint"}))
    assert served(twin.get("/signs/barn?plain=1")) == "Wet paint"
    assert refusal(twin.get("/signs/barn?plain=0"))
