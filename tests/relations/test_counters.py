from dialogues import Shelf, notes, refusal, served


def board(field, counter, *, tasks=((7, "open"), (7, "done"), (7, "open"), (8, "open"), (8, "done"))):
    """Projects 7 to 9, whose `field` is `counter(their tasks, their id)`. No read follows a write."""
    rows = [
        {"id": 31 + n, "title": f"Job {n}", "project_id": p, "state": s} for n, (p, s) in enumerate(tasks)
    ]
    shelf = Shelf("/tasks", *rows)
    projects = [
        {"id": id, "name": name, field: counter([row for row in rows if row["project_id"] == id], id)}
        for id, name in ((7, "Hull"), (8, "Mast"), (9, "Keel"))
    ]
    Shelf("/projects", *projects, within=shelf)
    shelf.create({"title": "Sand", "project_id": 7, "state": "open"}, id=41)
    shelf.create({"title": "Paint", "project_id": 8, "state": "done"}, id=42)
    return shelf


def add_task(twin, project, state="open"):
    served(twin.post("/tasks", {"title": "Oil", "project_id": project, "state": state}))
    return twin.get(f"/projects/{project}")


def test_a_counter_counts_the_entities_that_refer_to_its_own(twin_from):
    twin = twin_from(board("task_count", lambda tasks, _: len(tasks)))
    assert served(add_task(twin, 9))["task_count"] == 1


def test_a_counter_counts_only_the_state_that_fits(twin_from):
    twin = twin_from(board("open_tasks", lambda tasks, _: sum(task["state"] == "open" for task in tasks)))
    assert served(add_task(twin, 7, "done"))["open_tasks"] == 2
    assert served(add_task(twin, 7, "open"))["open_tasks"] == 3


def test_a_counter_moves_from_its_recorded_value_where_some_were_never_shown(twin_from):
    twin = twin_from(board("task_count", lambda tasks, id: len(tasks) + 10 * id))
    assert served(add_task(twin, 9))["task_count"] == 91


def test_a_number_that_happens_to_match_is_no_counter(twin_from):
    twin = twin_from(board("priority", lambda tasks, _: len(tasks), tasks=((7, "open"), (8, "done"))))
    assert served(add_task(twin, 7))["priority"] == 1


def test_a_counter_that_was_always_zero_does_not_stay_so(twin_from):
    twin = twin_from(board("task_count", lambda *_: 0, tasks=()))
    assert served(add_task(twin, 9))["task_count"] == 1


def test_a_zero_whose_name_says_more_than_is_known_is_refused_once_it_may_move(twin_from):
    twin = twin_from(board("overdue_task_count", lambda *_: 0, tasks=()))
    assert served(twin.get("/projects/9"))["overdue_task_count"] == 0
    assert refusal(add_task(twin, 9)) == "unknown-value"


def test_a_counter_of_zero_shows_an_unlisted_collection_to_be_empty(twin_from):
    app = notes(reply_count=(2, 0, 1))
    Shelf("/notes/11/replies", {"id": 21, "text": "Aye"}, {"id": 22, "text": "Soon"}, within=app)
    twin = twin_from(app)
    assert served(twin.get("/notes/12/replies")) == []
    assert twin.get("/notes/13/replies").source == "refused"


def test_a_tally_that_one_entity_showed_does_not_lend_its_keys_to_another(twin_from):
    boxes = Shelf("/boxes", {"id": 5, "name": "Books"}, {"id": 6, "name": "Maps"})
    Shelf("/boxes/6/items", {"id": 41, "scale": 50}, within=boxes)
    items = Shelf("/boxes/5/items", {"id": 31, "title": "Ebb", "year": 1990}, within=boxes)
    for id in (32, 33, 34):
        items.create({"title": f"Tide {id}", "year": 1960 + id}, id=id)
        count = len(items.rows)
        boxes.get("/boxes/5/stats", {"item_count": count, "fields": {"title": count, "year": count}})
    assert refusal(twin_from(boxes).get("/boxes/6/stats"))


def test_a_counter_goes_by_the_id_and_not_by_a_name_that_is_copied_beside_it(twin_from):
    names = {5: "Ann Reed", 6: "Bo Lund", 7: "Cy Marsh"}
    held = enumerate((5, 5, 6), 31)
    rows = (
        {"id": id, "tutor_name": names[tutor], "tutor": tutor, "title": f"Class {id}"} for id, tutor in held
    )
    classes = Shelf("/classes", *rows)
    counted = ({"id": id, "name": name, "class_count": 7 - id} for id, name in names.items())
    tutors = Shelf("/tutors", *counted, within=classes)
    tutors.create({"name": "Di Holt"}, id=8, class_count=0)
    tutors.update(8, {"name": "Di Moss"})
    twin = twin_from(classes)
    served(twin.patch("/tutors/5", {"name": "Ann Vale"}))
    assert served(twin.get("/tutors/5"))["class_count"] == 2
    assert served(twin.get("/classes/31"))["tutor_name"] == "Ann Vale"
