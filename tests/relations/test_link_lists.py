"""Many-to-many links that no field shows: only `/crews/{id}/hands` and `/hands/{id}/crews` do."""

from dataclasses import replace

from dialogues import Shelf, ids, refusal, served

NAMES = {31: "Ines Vale", 32: "Omar Reed", 33: "Lena Berg", 34: "Yuki Mori"}


class Roster(Shelf):
    def __init__(self, links):
        self.hands = Shelf("/hands", *({"id": id, "name": name} for id, name in NAMES.items()))
        self.links = set(links)
        names = {21: "Dawn", 22: "Dusk", 23: "Noon"}
        crews = ({"id": id, "name": name, "hand_count": self.count(id)} for id, name in names.items())
        super().__init__("/crews", *crews, within=self.hands)
        for crew, hand in ((21, 31), (22, 32), (21, 33), (22, 34)):
            self.read_links(crew, hand)

    def count(self, crew):
        return sum(each == crew for each, _ in self.links)

    def read_links(self, crew, hand):
        self.rows[crew]["hand_count"] = self.count(crew)
        self.read(crew)
        self.get(f"/crews/{crew}/hands", [self.hands.rows[h] for c, h in sorted(self.links) if c == crew])
        self.get(f"/hands/{hand}/crews", [self.rows[c] for c, h in sorted(self.links) if h == hand])

    def change(self, method, crew, hand):
        self.links ^= {(crew, hand)}
        self.add(f"{method} /crews/{crew}/hands/{hand}")
        self.read_links(crew, hand)


def roster():
    app = Roster({(21, 31), (21, 32), (22, 32), (22, 33)})
    for method in ("PUT", "DELETE"):
        app.change(method, 21, 33)
        app.change(method, 22, 31)
    app.hands.update(34, {"name": "Yuki Holm"})
    app.hands.update(34, {"name": "Yuki Lund"})
    return app


def test_a_link_is_made_and_broken_at_both_ends(twin_from):
    twin = twin_from(roster())
    served(twin.put("/crews/21/hands/34"))
    served(twin.delete("/crews/21/hands/32"))
    assert ids(twin.get("/crews/21/hands")) == [31, 34]
    assert ids(twin.get("/hands/34/crews")) == [21]
    assert ids(twin.get("/hands/32/crews")) == [22]
    assert served(twin.get("/hands/32"))["name"] == "Omar Reed"


def test_a_list_of_links_shows_a_rename(twin_from):
    twin = twin_from(roster())
    served(twin.patch("/hands/32", {"name": "Omar Sand"}))
    assert [hand["name"] for hand in served(twin.get("/crews/22/hands"))] == ["Omar Sand", "Lena Berg"]


def test_a_counter_follows_the_links_and_stands_as_recorded_where_they_were_not_read(twin_from):
    twin = twin_from(roster())
    for hand in (31, 32):
        served(twin.delete(f"/crews/21/hands/{hand}"))
    assert [crew["hand_count"] for crew in served(twin.get("/crews"))] == [0, 2, 0]


def test_a_link_to_a_missing_entity_is_refused_as_missing(twin_from):
    assert twin_from(roster()).put("/crews/21/hands/99").status == 404


def test_children_that_no_two_parents_share_stay_a_collection(twin_from):
    twin = twin_from(Roster({(21, 31), (21, 32), (22, 33), (22, 34)}))
    assert twin.get("/crews/22/hands").provenance["view"] == "list"


def test_one_link_that_came_first_does_not_show_how_a_list_is_sorted(twin_from):
    app = Roster({(21, 32), (22, 32)})
    for method in ("PUT", "DELETE", "PUT"):
        app.change(method, 21, 31)
    twin = twin_from(app)
    served(twin.put("/crews/21/hands/31"))
    assert ids(twin.get("/crews/21/hands")) == [31, 32]
    served(twin.put("/crews/22/hands/33"))
    assert refusal(twin.get("/crews/22/hands")) == "in-doubt"


def test_links_that_were_never_read_follow_from_all_those_at_the_other_end(twin_from):
    app = Roster({(21, 31), (21, 32), (22, 32), (22, 33)})
    app.hands.rows[35] = {"id": 35, "name": "Ravi Shah"}
    for exchange in app.exchanges:
        if exchange.call.path == "/hands":
            exchange.answer.body.append(app.hands.rows[35])
    assert refusal(twin_from(app).get("/hands/35/crews")) == "unknown-value"
    app.get("/crews/23/hands", [app.hands.rows[35]])
    assert ids(twin_from(app).get("/hands/35/crews")) == [23]


def test_a_new_entity_has_no_links_unless_every_list_held_some(twin_from):
    for links, expected in (({(21, 34)}, "unknown-value"), (set(), None)):
        app = Roster({(21, 31), (21, 32), (22, 32), (22, 33), *links})
        for id, name in ((35, "Ravi Shah"), (36, "Mona Falk")):
            app.hands.create({"name": name}, id=id)
        twin = twin_from(app)
        made = served(twin.post("/hands", {"name": "Pia Lenz"}))
        assert refusal(twin.get(f"/hands/{made['id']}/crews")) == expected


def shifts():
    """A hand has skills in each crew."""
    app = Roster({(21, 31), (21, 32), (22, 32), (22, 33)})
    names = {41: "Rigging", 42: "Cooking", 43: "Steering"}
    skills = Shelf("/skills", *({"id": id, "name": name} for id, name in names.items()), within=app)
    held = {(21, 31): [41], (21, 32): [41, 42], (22, 32): []}

    def read(crew, hand):
        shown = [skills.rows[id] for id in held[crew, hand]]
        remark = {} if shown else {"remark": "none yet"}
        app.get(f"/crews/{crew}/hands/{hand}/skills", {"skills": shown} | remark)

    for pair in held:
        read(*pair)
    for method in ("PUT", "DELETE"):
        for crew, hand, skill in ((21, 31, 43), (21, 32, 43)):
            held[crew, hand] = sorted({*held[crew, hand]} ^ {skill})
            app.add(f"{method} /crews/{crew}/hands/{hand}/skills/{skill}")
            read(crew, hand)
    return app


def test_links_under_two_parents_are_known_for_the_pairs_that_were_read(twin_from):
    twin = twin_from(shifts())
    served(twin.put("/crews/21/hands/31/skills/42"))
    assert [skill["name"] for skill in served(twin.get("/crews/21/hands/31/skills"))["skills"]] == [
        "Rigging",
        "Cooking",
    ]
    assert refusal(twin.get("/crews/22/hands/33/skills")) == "unknown-entity"


def test_an_empty_list_of_links_may_have_a_remark_and_its_writes_a_singular_path(twin_from):
    app, links = Roster(set()), {(21, 31), (21, 32), (22, 32)}
    app.exchanges[:] = [exchange for exchange in app.exchanges if exchange.call.path.count("/") < 3]
    app.exchanges[:] = [replace(exchange, ordinal=n) for n, exchange in enumerate(app.exchanges)]

    def read(crew, hand):
        app.get(f"/crews/{crew}/hands", [app.hands.rows[h] for c, h in sorted(links) if c == crew])
        crews = [app.rows[c] for c, h in sorted(links) if h == hand]
        app.get(f"/hands/{hand}/crews", {"crews": crews} | ({} if crews else {"remark": "none yet"}))

    read(21, 31)
    read(22, 32)
    for method in ("PUT", "DELETE"):
        for crew, hand in ((21, 33), (22, 31)):
            links ^= {(crew, hand)}
            app.add(f"{method} /crews/{crew}/hand/{hand}")
            read(crew, hand)
    twin = twin_from(app)
    assert refusal(twin.get("/hands/33/crews")) == "unknown-value"  # it was first read after a write
    served(twin.delete("/crews/21/hand/31"))
    assert served(twin.get("/hands/31/crews")) == {"crews": [], "remark": "none yet"}
    assert served(twin.get("/hands/32/crews")).keys() == {"crews"}
