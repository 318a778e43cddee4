from dataclasses import replace

from dialogues import ids, notes, refusal

OVERRIDE = {"x-http-method-override": "DELETE"}


def test_an_override_counts_where_the_application_took_one():
    app = notes()
    deleted = app.exchanges[app.delete(13)]
    assert refusal(app.twin().episode.request("POST", "/notes/12", headers=OVERRIDE)) == "no-route"

    app.exchanges[deleted.ordinal] = replace(deleted, call=replace(deleted.call, headers=OVERRIDE))
    episode = app.twin().episode
    assert episode.request("POST", "/notes/12", headers=OVERRIDE).status == 204
    assert ids(episode.request("GET", "/notes")) == [11, 13]
