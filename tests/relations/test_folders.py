"""Folders that are entities, as the documents in them are."""

from dialogues import NOT_FOUND, Recording, refusal, served


class Drive(Recording):
    def __init__(self):
        super().__init__()
        self.texts = {"intro": "Welcome", "logs": None, "logs/may": "Calm sea", "logs/june": "Gale force"}
        self.texts |= {"maps": None, "maps/north": "Skerries", "maps/old": None, "maps/old/bay": "Silted"}
        self.get("/docs", self.inside(""))
        for path in ("intro", "logs", "logs/may", "maps", "maps/north", "logs/none"):
            self.read(path)

    def entry(self, path):
        kind = "folder" if self.texts[path] is None else "document"
        return {"path": path, "name": path.rpartition("/")[2], "kind": kind, "body": None}

    def inside(self, folder):
        return [self.entry(path) for path in self.texts if path.rpartition("/")[0] == folder]

    def read(self, path):
        if path not in self.texts:
            return self.get(f"/docs/{path}", NOT_FOUND, 404)
        return self.get(f"/docs/{path}", self.entry(path) | {"body": self.texts[path] or self.inside(path)})

    def change(self, line, sent, path, status):
        self.add(line, sent, self.entry(path), status)
        self.read(path)
        self.read(path.partition("/")[0])


def drive():
    app = Drive()
    for path, new, text in (("logs/july", "logs/august", "Fog"), ("maps/south", "maps/west", "Sands")):
        app.texts[path] = text
        app.change(f"PUT /docs/{path}", {"body": text}, path, 201)
        app.texts[new] = app.texts.pop(path)
        app.change(f"PATCH /docs/{path}", {"path": new}, new, 200)
        del app.texts[new]
        app.add(f"DELETE /docs/{new}")
        app.read(new)
        app.read(new.partition("/")[0])
    app.add("DELETE /docs/logs", answer={"error": "Folder is not empty"}, status=400)
    return app


def test_what_only_a_folder_showed_is_there_and_nothing_else_is(twin_from):
    twin = twin_from(drive())
    assert served(twin.patch("/docs/logs/june", {"path": "maps/june"}))["name"] == "june"
    assert twin.get("/docs/logs/june").body == twin.get("/docs/maps/east").body == NOT_FOUND
    assert refusal(twin.get("/docs/maps/old/bay")) == "unknown-entity"


def test_a_write_costs_only_the_folder_that_it_lies_in(twin_from):
    twin = twin_from(drive())
    served(twin.put("/docs/logs/april", {"body": "Showers"}))
    assert served(twin.get("/docs/logs/april"))["body"] == "Showers"
    assert len(served(twin.get("/docs/maps"))["body"]) == 2
    assert refusal(twin.get("/docs/logs")) == "unknown-value"


def test_a_folder_that_holds_something_is_neither_deleted_nor_moved(twin_from):
    twin = twin_from(drive(), infer=True)
    assert twin.delete("/docs/maps").body == {"error": "Folder is not empty"}
    assert refusal(twin.patch("/docs/maps", {"path": "charts"})) == "referenced-entity"


def test_a_path_in_a_folder_that_is_not_there_is_refused(twin_from):
    assert twin_from(drive(), infer=True).put("/docs/tides/may", {"body": "Neap"}).status == 501
