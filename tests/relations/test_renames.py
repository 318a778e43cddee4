from dialogues import Shelf, refusal, served


def teams_and_crew(*, renamed, follows=True):
    teams = Shelf(
        "/teams", {"id": 4, "name": "pilots"}, {"id": 5, "name": "cooks"}, {"id": 6, "name": "clerks"}
    )
    rows = {"id": 71, "nick": "Ada", "team": "pilots"}, {"id": 72, "nick": "Bo", "team": "cooks"}
    crew = Shelf("/crew", *rows, within=teams)
    old = teams.rows[renamed]["name"]
    teams.update(renamed, {"name": "navigators"})
    for member in crew.rows.values():
        if follows and member["team"] == old:
            member["team"] = "navigators"
    crew.list()
    return teams


def test_those_that_name_an_entity_follow_its_rename(twin_from):
    twin = twin_from(teams_and_crew(renamed=4))
    served(twin.patch("/teams/5", {"name": "chefs"}))
    assert served(twin.get("/crew/72"))["team"] == "chefs"


def test_names_that_a_recorded_rename_left_behind_stay(twin_from):
    twin = twin_from(teams_and_crew(renamed=4, follows=False))
    served(twin.patch("/teams/5", {"name": "chefs"}))
    assert served(twin.get("/crew/72"))["team"] == "cooks"


def test_a_rename_is_refused_when_no_recorded_one_had_referrers(twin_from):
    twin = twin_from(teams_and_crew(renamed=6))
    assert refusal(twin.patch("/teams/5", {"name": "chefs"})) == "referenced-entity"
    assert served(twin.patch("/teams/6", {"name": "scribes"}))["name"] == "scribes"


def test_what_lies_under_a_renamed_path_moves(twin_from):
    names = ("north", "south", "east")
    pools = Shelf(
        "/pools", *({"id": 41 + n, "name": name, "size": 3} for n, name in enumerate(names)), key="name"
    )
    Shelf("/pools/north/jobs", {"id": 7, "title": "Dredge"}, {"id": 8, "title": "Survey"}, within=pools)
    Shelf("/pools/south/jobs", {"id": 9, "title": "Tow"}, within=pools)
    pools.rows["west"] = pools.rows.pop("east") | {"name": "west"}
    pools.add("PATCH /pools/east", {"name": "west"}, pools.rows["west"])
    pools.look("west", "east")
    twin = twin_from(pools)
    served(twin.patch("/pools/north", {"name": "arctic"}))
    assert served(twin.get("/pools/arctic/jobs/7"))["title"] == "Dredge"
    assert not twin.get("/pools/north/jobs/7").ok


def test_what_lies_two_levels_under_a_renamed_path_moves_too(twin_from):
    names = ("north", "south", "east")
    pools = Shelf("/pools", *({"id": 41 + n, "name": name} for n, name in enumerate(names)), key="name")
    Shelf("/pools/north/jobs", {"id": 7, "title": "Dredge"}, {"id": 8, "title": "Survey"}, within=pools)
    Shelf("/pools/south/jobs", {"id": 9, "title": "Tow"}, within=pools)
    Shelf("/pools/north/jobs/7/logs", {"id": 61, "text": "Silt"}, {"id": 62, "text": "Clay"}, within=pools)
    Shelf("/pools/south/jobs/9/logs", {"id": 63, "text": "Rope"}, within=pools)
    pools.rows["west"] = pools.rows.pop("east") | {"name": "west"}
    pools.add("PATCH /pools/east", {"name": "west"}, pools.rows["west"])
    pools.look("west", "east")
    twin = twin_from(pools)
    served(twin.patch("/pools/south", {"name": "tropic"}))
    assert served(twin.get("/pools/tropic/jobs/9/logs/63"))["text"] == "Rope"
    assert not twin.get("/pools/south/jobs/9/logs/63").ok
