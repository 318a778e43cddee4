from dialogues import LONG_AGO, Shelf, refusal, served, some_uuid


def projects_and_tasks(**more):
    rows = (
        {"id": 7 + n, "name": name, "updated_at": LONG_AGO[n], **more}
        for n, name in enumerate(("Hull", "Mast", "Keel"))
    )
    projects = Shelf("/projects", *rows)
    rows = {"id": 31, "title": "Sand", "project_id": 7}, {"id": 32, "title": "Rig", "project_id": 8}
    return projects, Shelf("/tasks", *rows, within=projects)


def touching(*, second_touches=True):
    projects, tasks = projects_and_tasks()

    def touch(*ids):
        for id in ids:
            projects.rows[id]["updated_at"] = projects.now

    touch(7)
    tasks.create({"title": "Caulk", "project_id": 7}, id=33)
    projects.list()
    touch(*[8] * second_touches)
    tasks.create({"title": "Stay", "project_id": 8}, id=34)
    projects.list()
    tasks.update(33, {"title": "Caulk again"})
    projects.list()
    touch(7, 9)
    tasks.update(33, {"project_id": 9})
    projects.list()
    return projects


def moved_clocks(twin):
    return [each["id"] for each in served(twin.get("/projects")) if each["updated_at"] not in LONG_AGO]


def test_a_new_child_moves_its_parents_clock(twin_from):
    twin = twin_from(touching())
    served(twin.post("/tasks", {"title": "Bolt", "project_id": 9}))
    assert moved_clocks(twin) == [9]


def test_a_move_touches_both_parents_and_a_harmless_edit_neither(twin_from):
    twin = twin_from(touching())
    served(twin.patch("/tasks/31", {"title": "Sand well"}))
    assert moved_clocks(twin) == []
    served(twin.patch("/tasks/31", {"project_id": 8}))
    assert moved_clocks(twin) == [7, 8]


def test_a_clock_that_moved_only_once_is_not_known_afterwards(twin_from):
    twin = twin_from(touching(second_touches=False))
    served(twin.post("/tasks", {"title": "Bolt", "project_id": 9}))
    assert refusal(twin.get("/projects/9")) == "unknown-value"


def test_a_clock_that_is_seen_to_move_only_in_a_copy_still_moves(twin_from):
    projects = Shelf(
        "/projects", *({"id": 7 + n, "name": f"Refit {n}", "updated_at": LONG_AGO[n]} for n in range(3))
    )

    def shown(task):
        return task | {"project": dict(projects.rows[task["project"]])}

    rows = {"id": 31, "title": "Sand", "project": 7}, {"id": 32, "title": "Rig", "project": 8}
    tasks = Shelf("/tasks", *rows, item=shown, listing=lambda rows: [*map(shown, rows)], within=projects)
    for id, project, title in ((33, 7, "Caulk"), (34, 8, "Stay")):
        projects.rows[project]["updated_at"] = projects.now
        tasks.create({"title": title, "project": project}, id=id)
    twin = twin_from(projects)
    served(twin.post("/tasks", {"title": "Bolt", "project": 9}))
    assert moved_clocks(twin) == [9]


def test_an_unexplained_change_to_a_parent_spares_the_other_entities(twin_from):
    projects, tasks = projects_and_tasks(effort=40)
    for id, project, effort in ((33, 7, 57), (34, 8, 43)):
        tasks.create({"title": f"Job {effort * 3}", "project_id": project}, id=id)
        projects.rows[project]["effort"] = effort
        projects.list()
    twin = twin_from(projects)
    served(twin.post("/tasks", {"title": "Bolt", "project_id": 9}))
    assert refusal(twin.get("/projects/9")) == "unknown-value"
    assert served(twin.get("/projects/8"))["effort"] == 40


def pools(*, second_has_one=True, look=True):
    def queue(seed, name="default"):
        return {"id": some_uuid(seed), "name": name, "paused": False}

    shelf = Shelf(
        "/pools", *({"id": 7 + n, "title": f"Dock {n}", "default_queue_id": some_uuid(n)} for n in range(2))
    )
    Shelf("/pools/7/queues", queue(0), queue(20, "urgent"), within=shelf)
    Shelf("/pools/8/queues", queue(1), within=shelf)
    for id, title, has_one in ((9, "Slip", True), (10, "Yard", second_has_one)):
        shelf.create({"title": title}, id=id, default_queue_id=some_uuid(id))
        if look:
            shelf.get(f"/pools/{id}/queues", [queue(id)] * has_one)
    return shelf


def test_a_default_child_is_made_with_its_parent(twin_from):
    twin = twin_from(pools())
    pool = served(twin.post("/pools", {"title": "Basin"}))
    queues = served(twin.get(f"/pools/{pool['id']}/queues"))
    assert queues == [{"id": pool["default_queue_id"], "name": "default", "paused": False}]


def test_a_child_that_the_parent_names_and_no_read_showed_is_not_left_out(twin_from):
    twin = twin_from(pools(look=False))
    pool = served(twin.post("/pools", {"title": "Basin"}))
    assert refusal(twin.get(f"/pools/{pool['id']}/queues"))
    assert len(served(twin.get("/pools/7/queues"))) == 2


def test_a_child_that_came_with_only_one_of_two_parents_is_not_made_up(twin_from):
    twin = twin_from(pools(second_has_one=False))
    pool = served(twin.post("/pools", {"title": "Basin"}))
    assert refusal(twin.get(f"/pools/{pool['id']}/queues"))


def test_a_summary_that_was_read_once_per_entity_is_not_served_after_a_write_to_what_it_names(twin_from):
    rooms = Shelf("/rooms", {"id": "galley", "open": True}, {"id": "bridge", "open": True})
    users = Shelf("/users", {"id": 5, "nick": "Ada"}, {"id": 6, "nick": "Bo"}, within=rooms)
    users.get("/users/5/whereabouts", {"last": "galley"})
    rooms.update("bridge", {"open": False})
    users.get("/users/6/whereabouts", {"last": "galley"})
    twin = twin_from(rooms)
    assert twin.get("/users/5/whereabouts").ok
    assert twin.patch("/rooms/galley", {"open": False}).ok
    assert twin.get("/users/5/whereabouts").refusal
