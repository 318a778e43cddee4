"""Many-to-many links that no field shows: only `/crews/{id}/hands` and `/hands/{id}/crews` do."""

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


def test_links_that_were_never_read_are_not_known(twin_from):
    assert refusal(twin_from(roster()).get("/crews/23/hands")) == "unknown-value"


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
