from dialogues import Shelf, refusal, served


def regions():
    parents = {11: None, 12: 11, 13: 11, 14: None, 15: 12}
    slugs = {11: "north", 12: "fjords", 13: "plateau", 14: "south", 15: "skerries"}
    sites = Shelf(
        "/sites", *({"id": 61 + n, "name": f"Hut {n}", "region": r} for n, r in enumerate((12, 15, 15, 14)))
    )

    def chain(region):
        return [*chain(rows[region["parent"]]), region] if region["parent"] else [region]

    def shown(region):
        below = [site for site in sites.rows.values() if region in chain(rows[site["region"]])]
        path = "/".join(each["slug"] for each in chain(region))
        return region | {"depth": len(chain(region)) - 1, "link": f"/map/{path}/", "site_count": len(below)}

    rows = {id: {"id": id, "slug": slugs[id], "parent": parent} for id, parent in parents.items()}
    tree = Shelf("/regions", *rows.values(), item=shown, listing=lambda all: [*map(shown, all)], within=sites)
    rows = tree.rows
    tree.update(13, {"parent": 14})
    tree.update(13, {"parent": 12})
    return tree


def test_moving_a_branch_changes_the_depths_and_paths_below_it(twin_from):
    twin = twin_from(regions())
    served(twin.patch("/regions/11", {"parent": 14}))
    leaf = served(twin.get("/regions/15"))
    assert (leaf["depth"], leaf["link"]) == (3, "/map/south/north/fjords/skerries/")


def test_a_counter_takes_in_the_whole_subtree(twin_from):
    twin = twin_from(regions())
    served(twin.patch("/regions/12", {"parent": 14}))
    assert [served(twin.get(f"/regions/{id}"))["site_count"] for id in (11, 14)] == [0, 4]


def test_an_entity_cannot_become_its_own_ancestor(twin_from):
    assert refusal(twin_from(regions()).patch("/regions/11", {"parent": 15}))


def test_a_rank_that_matches_the_depth_by_chance_stays(twin_from):
    rows = (
        {"id": 11 + n, "parent": parent, "rank": int(bool(parent))}
        for n, parent in enumerate((None, 11, None))
    )
    tree = Shelf("/regions", *rows)
    tree.update(12, {"parent": 13})
    twin = twin_from(tree)
    assert served(twin.patch("/regions/13", {"parent": 11}))["rank"] == 0
