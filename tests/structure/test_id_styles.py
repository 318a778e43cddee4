"""One small application, with its ids in other places."""

from dataclasses import dataclass

import pytest
from dialogues import NOT_FOUND, Recording, refusal, served


@dataclass
class Style:
    item: object = dict
    listing: object = list
    paths: tuple = ("/hives", "GET /hives/{}", "PATCH /hives/{}", "DELETE /hives/{}")


def renamed(row, **id):
    return id | {name: row[name] for name in row if name != "id"}


def in_an_object(row):
    return renamed(row, _id={"$num": row["id"]})


def with_verbs(*lines):
    return Style(paths=("/hives/list", *lines))


STYLES = {
    "under another name in the list": Style(
        listing=lambda rows: [renamed(row, hive_id=row["id"]) for row in rows]
    ),
    "in an object": Style(in_an_object, lambda rows: [*map(in_an_object, rows)]),
    "as the key of the item": Style(
        lambda row: {str(row["id"]): renamed(row)},
        lambda rows: {str(row["id"]): renamed(row) for row in rows},
    ),
    "listed in a pair": Style(listing=lambda rows: [list(rows), len(rows)]),
    "after a verb": with_verbs("GET /hives/view/{}", "POST /hives/edit/{}", "POST /hives/delete/{}"),
    "before a verb": with_verbs("GET /hives/{}/show", "POST /hives/{}/update", "POST /hives/{}/destroy"),
    "in the list's query": Style(
        paths=("/hives", "GET /hives?id={}", "PATCH /hives?id={}", "DELETE /hives?id={}")
    ),
}
FILTERED = Style(paths=("/hives", "GET /hives/{}", "PATCH /hives?id=eq.{}", "DELETE /hives/{}"))


def hives():
    sites = enumerate(("Orchard", "Meadow", "Heath", "Rooftop", "Quarry", "Marsh"), 1)
    return {id: {"id": id, "site": site, "frames": 7 * id % 11} for id, site in sites}


def recorded(style):
    app, rows = Recording(), hives()
    collection, read, edit, delete = style.paths

    def look(id):
        app.add(
            read.format(id),
            answer=style.item(rows[id]) if id in rows else NOT_FOUND,
            status=None if id in rows else 404,
        )
        app.get(collection, style.listing(rows.values()))

    for id, site in ((1, "Cliff"), (2, "Paddock"), (1, "Copse")):
        look(id)
        rows[id]["site"] = site
        app.add(edit.format(id), {"site": site}, style.item(rows[id]))
        look(id)
    for id in (5, 6):
        del rows[id]
        app.add(delete.format(id))
        look(id)
    return app


@pytest.mark.parametrize("style", [*STYLES.values(), FILTERED], ids=[*STYLES, "in a filter"])
def test_entities_that_only_the_list_showed_are_read_and_written(twin_from, style):
    twin, rows = twin_from(recorded(style)), hives()
    collection, read, edit, delete = style.paths
    served(twin.request(*edit.format(3).split(), {"site": "Dune"}))
    served(twin.request(*delete.format(4).split()))
    rows[3]["site"] = "Dune"
    del rows[4]
    assert served(twin.request(*read.format(3).split())) == style.item(rows[3])
    assert served(twin.get(collection)) == style.listing(rows.values())
    assert twin.request(*read.format(4).split()).status == 404


@pytest.mark.parametrize("query", ["id=gt.3", "id=3", "id=eq.40"])
def test_a_filter_that_names_no_one_entity_is_refused(twin_from, query):
    assert twin_from(recorded(FILTERED)).patch(f"/hives?{query}", {"site": "Dune"}).status == 501


def test_a_path_that_takes_other_ids_than_answers_show_rejects_none(twin_from):
    app, rows = Recording(), hives()
    app.get("/hives", list(rows.values()))
    for id in (1, 2):
        app.get(f"/hives/{id}-{id + 40}", rows[id])
    answer = twin_from(app, infer=True).get("/hives/3-43")
    assert refusal(answer) and answer.status == 501
