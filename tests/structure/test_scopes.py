"""Children, and the places in which a call says whose they are."""

from dialogues import NOT_FOUND, Recording, refusal, served

PLOTS = ("north", "south", "east")


def trees():
    kinds = enumerate(("Bramley", "Comice", "Damson", "Medlar", "Quince", "Russet"), 1)
    return {id: {"id": id, "plot": PLOTS[id % 3], "kind": kind, "age": 5 * id % 7} for id, kind in kinds}


def on(plot, rows, *hidden):
    shown = (row for row in rows.values() if row["plot"] == plot)
    return [{name: row[name] for name in row if name not in hidden} for row in shown]


def test_a_query_that_every_call_sends_is_a_part_of_the_address(twin_from):
    app, rows = Recording(), trees()
    for plot in PLOTS:
        app.get(f"/trees?plot={plot}", on(plot, rows))
    for id in (1, 3):
        app.get(f"/trees/{id}?plot={rows[id]['plot']}", rows[id])
    twin = twin_from(app)
    assert served(twin.get("/trees/2?plot=east")) == rows[2]
    assert not twin.get("/trees/2?plot=north").ok


def test_a_field_that_repeats_the_path_is_known_though_lists_leave_it_out(twin_from):
    app, rows = Recording(), trees()
    for plot in PLOTS:
        app.get(f"/plots/{plot}", {"name": plot})
        app.get(f"/plots/{plot}/trees", on(plot, rows, "plot"))
    for id in (1, 3):
        app.get(f"/trees/{id}", rows[id])
    assert served(twin_from(app).get("/trees/2")) == rows[2]


def test_words_that_another_route_takes_as_values_are_a_parameter_if_they_list_alike():
    def templates(rows_of):
        app = Recording()
        for plot in PLOTS:
            app.get(f"/plots/{plot}", {"name": plot})
            app.get(f"/trees/{plot}", rows_of(plot))
            app.add(f"POST /trees/{plot}", {"kind": "Sloe"}, {"ok": True})
        return {route.template for route in app.learn().routes}

    assert "/trees/north" not in templates(lambda plot: on(plot, trees(), "plot"))
    assert "/trees/north" in templates(lambda plot: [{"id": 1, f"{plot}_wall": True}])


def orchard(member):
    app, rows = Recording(), trees()

    def look(plot):
        app.get(f"/plots/{plot}", {"name": plot, member: on(plot, rows, "plot")})

    for plot in PLOTS:
        look(plot)
    for id in (1, 3, 4):
        plot = rows[id]["plot"]
        app.get(f"/plots/{plot}/trees/{id}", on(plot, {id: rows.pop(id)}, "plot")[0])
        app.add(f"DELETE /plots/{plot}/trees/{id}")
        app.get(f"/plots/{plot}/trees/{id}", NOT_FOUND, 404)
        look(plot)
    return app


def test_children_that_only_their_parent_showed_are_entities(twin_from):
    twin = twin_from(orchard("trees"))
    assert served(twin.get("/plots/east/trees/2"))["kind"] == "Comice"
    served(twin.delete("/plots/east/trees/2"))
    assert [tree["id"] for tree in served(twin.get("/plots/east"))["trees"]] == [5]


def test_a_copy_under_another_name_may_be_the_child_of_another(twin_from):
    assert refusal(twin_from(orchard("pollinators")).get("/plots/east/trees/2")) == "unknown-entity"
