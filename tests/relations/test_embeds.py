from dialogues import Shelf, refusal, served


def racks_at_sites(*, follows=True):
    sites = Shelf(
        "/sites", {"id": 21, "name": "Quay"}, {"id": 22, "name": "Lock"}, {"id": 23, "name": "Pier"}
    )
    known = {id: dict(site) for id, site in sites.rows.items()} | {29: {"id": 29, "name": "Far depot"}}

    def shown(rack):
        current = sites.rows if follows else {}
        return rack | {"site": (known | current)[rack["site"]]}

    rows = [{"id": 51 + n, "label": f"Row {'ABC'[n]}", "site": site} for n, site in enumerate((21, 22, 29))]
    racks = Shelf("/racks", *rows, item=shown, listing=lambda rows: [*map(shown, rows)], within=sites)
    racks.create({"label": "Spare", "site": 22}, id=54)
    racks.create({"label": "Cold", "site": 21}, id=55)
    sites.update(21, {"name": "North quay"})
    racks.look(51)
    return racks


def test_a_copy_follows_its_source(twin_from):
    twin = twin_from(racks_at_sites())
    served(twin.patch("/sites/22", {"name": "Sea lock"}))
    assert served(twin.get("/racks/52"))["site"] == {"id": 22, "name": "Sea lock"}


def test_a_sent_id_is_answered_with_its_entity(twin_from):
    rack = served(twin_from(racks_at_sites()).post("/racks", {"label": "New", "site": 23}))
    assert rack["site"] == {"id": 23, "name": "Pier"}


def test_a_copy_that_kept_its_old_name_does_not_follow(twin_from):
    twin = twin_from(racks_at_sites(follows=False))
    served(twin.patch("/sites/22", {"name": "Sea lock"}))
    assert served(twin.get("/racks/52"))["site"]["name"] == "Lock"


def test_an_entity_that_only_copies_show_is_still_shown(twin_from):
    assert served(twin_from(racks_at_sites()).get("/racks/53"))["site"] == {"id": 29, "name": "Far depot"}


def test_an_id_that_names_nothing_is_refused(twin_from):
    assert refusal(twin_from(racks_at_sites()).post("/racks", {"label": "New", "site": 99}))


def albums_with_songs(most=9):
    songs = Shelf(
        "/songs",
        *({"id": 31 + n, "title": title, "album_id": 7} for n, title in enumerate(("Ebb", "Flood"))),
        {"id": 33, "title": "Slack", "album_id": 8},
    )

    def shown(album):
        own = [song for song in songs.rows.values() if song["album_id"] == album["id"]]
        return album | {"songs": [{"id": song["id"], "title": song["title"]} for song in own][:most]}

    rows = {"id": 7, "name": "Tides"}, {"id": 8, "name": "Calms"}
    Shelf("/albums", *rows, item=shown, listing=lambda rows: [*map(shown, rows)], within=songs)
    songs.create({"title": "Neap", "album_id": 7}, id=34)
    songs.create({"title": "Lull", "album_id": 8}, id=35)
    return songs


def test_a_new_child_appears_in_its_parent(twin_from):
    twin = twin_from(albums_with_songs())
    served(twin.post("/songs", {"title": "Haze", "album_id": 8}))
    assert [song["title"] for song in served(twin.get("/albums/8"))["songs"]] == ["Slack", "Haze"]


def test_an_array_of_the_first_few_children_does_not_grow(twin_from):
    twin = twin_from(albums_with_songs(most=1))
    served(twin.post("/songs", {"title": "Haze", "album_id": 8}))
    assert len(served(twin.get("/albums/8"))["songs"]) == 1


def members_of_teams():
    teams = Shelf(
        "/teams", {"id": 4, "name": "pilots"}, {"id": 5, "name": "cooks"}, {"id": 6, "name": "clerks"}
    )
    crew = Shelf(
        "/crew", {"id": 71, "nick": "Ada", "team_id": 4}, {"id": 72, "nick": "Bo", "team_id": 5}, within=teams
    )
    crew.create({"nick": "Cy", "team": "pilots"}, id=73, team_id=4, drop=("team",))
    crew.create({"nick": "Di", "team": "cooks"}, id=74, team_id=5, drop=("team",))
    return crew


def test_a_name_is_stored_as_the_id_that_it_stands_for(twin_from):
    twin = twin_from(members_of_teams())
    assert served(twin.post("/crew", {"nick": "Ed", "team": "clerks"}))["team_id"] == 6
    assert refusal(twin.post("/crew", {"nick": "Flo", "team": "divers"}))


def test_a_child_that_was_moved_stands_last_if_one_was_seen_to(twin_from):
    rows = ({"id": 31 + n, "title": f"Song {n}", "album_id": album} for n, album in enumerate((7, 7, 8, 9)))
    songs = Shelf("/songs", *rows)
    held = {7: [31, 32], 8: [33], 9: [34]}
    albums = Shelf("/albums", *({"id": id, "song_ids": ids} for id, ids in held.items()), within=songs)
    for song, album in ((31, 8), (32, 9)):
        songs.update(song, {"album_id": album})
        albums.rows[7]["song_ids"].remove(song)
        albums.rows[album]["song_ids"].append(song)
        albums.list()
    twin = twin_from(songs)
    served(twin.patch("/songs/33", {"album_id": 9}))
    assert served(twin.get("/albums/9"))["song_ids"] == [34, 33]
    served(twin.patch("/songs/31", {"album_id": 9}))
    assert refusal(twin.get("/albums/9")) == "in-doubt"


def test_a_create_that_was_not_read_back_does_not_hide_the_children(twin_from):
    songs = albums_with_songs()
    songs.create({"title": "Surge", "album_id": 8}, id=36, answer={"id": 36}, look=False)
    songs.get(
        "/albums/8",
        {
            "id": 8,
            "name": "Calms",
            "songs": [{"id": id, "title": songs.rows[id]["title"]} for id in (33, 35, 36)],
        },
    )
    assert [song["id"] for song in served(twin_from(songs).get("/albums/8"))["songs"]] == [33]
