"""How the tasks of a generated application may relate to its projects. Each relation has a `join`."""

from traits import Rejected, Trait


class Member(Trait):
    """A task refers to its project, and may show a copy of it."""

    def __init__(self, resource, dice, projects):
        super().__init__(resource, dice)
        self.projects, self.embeds = projects, dice.random() < 0.5

    def members(self, dice):
        return {"project_id": dice.choice([*self.projects.rows.values()])["id"]}

    def check(self, sent):
        if "project_id" in sent and str(sent["project_id"]) not in self.projects.rows:
            raise Rejected(422, {"error": "No such project"})

    def calls(self, dice):
        return [self.query(**self.members(dice))]

    def selected(self, rows, query):
        return [
            row for row in rows if query.get("project_id", str(row["project_id"])) == str(row["project_id"])
        ]

    def shown(self, row):
        project = self.projects.rows.get(str(row["project_id"]))
        return (
            {"project": project and {"id": project["id"], "title": project["title"]}} if self.embeds else {}
        )


class Owner(Trait):
    """A project may count its tasks. Deleting it is restricted, or takes them along, or sets them free."""

    @classmethod
    def join(cls, projects, tasks, dice):
        projects.traits.append(cls(projects, dice, tasks))
        tasks.traits.append(Member(tasks, dice, projects))

    def __init__(self, resource, dice, tasks):
        super().__init__(resource, dice)
        self.tasks, self.counts = tasks, dice.random() < 0.6
        self.on_delete = dice.choice(["restrict", "cascade", "clear"])

    def tasks_of(self, row):
        return [task for task in self.tasks.rows.values() if task["project_id"] == row["id"]]

    def shown(self, row):
        return {"task_count": len(self.tasks_of(row))} if self.counts else {}

    def check_unreferenced(self, row):
        if self.on_delete == "restrict" and self.tasks_of(row):
            raise Rejected(409, {"error": "It still has tasks"})

    def deleting(self, row):
        self.check_unreferenced(row)
        for task in self.tasks_of(row):
            if self.on_delete == "cascade":
                self.tasks.delete(task)
            else:
                task["project_id"] = None


class Summary(Owner):
    """A project shows more of its tasks: their ids or titles, how many are done, or their summed cost."""

    @classmethod
    def join(cls, projects, tasks, dice):
        super().join(projects, tasks, dice)
        tasks.traits.append(Costed(tasks, dice))

    def __init__(self, resource, dice, tasks):
        super().__init__(resource, dice, tasks)
        self.extras = dice.sample(["task_ids", "tasks", "done_task_count", "total_cost"], 2)

    def shown(self, row):
        tasks = self.tasks_of(row)
        extras = {
            "task_ids": [task["id"] for task in tasks],
            "tasks": [{"id": task["id"], "title": task["title"]} for task in tasks],
            "done_task_count": sum(task["done"] for task in tasks),
            "total_cost": sum(task["cost"] for task in tasks),
        }
        return super().shown(row) | {name: extras[name] for name in self.extras}


class Costed(Trait):
    def members(self, dice):
        return {"cost": dice.randint(1, 90), "done": dice.random() < 0.4}


class Sharing(Trait):
    """A task belongs to several projects, and shows their ids or copies of them, sorted or as sent."""

    @classmethod
    def join(cls, projects, tasks, dice):
        tasks.traits.append(cls(tasks, dice, projects))
        projects.traits.append(Shared(projects, dice, tasks))

    def __init__(self, resource, dice, projects):
        super().__init__(resource, dice)
        self.projects, self.embeds = projects, dice.random() < 0.6
        self.sorts_by = dice.choice([None, None, "id", "title"])

    def members(self, dice):
        ids = [row["id"] for row in self.projects.rows.values()]
        return {"projects": dice.sample(ids, dice.randint(0, min(3, len(ids))))}

    def shown(self, row):
        projects = [self.projects.rows[str(id)] for id in row["projects"]]
        if not self.embeds:
            return {}
        if self.sorts_by:
            projects.sort(key=lambda project: project[self.sorts_by])
        return {"projects": [{"id": project["id"], "title": project["title"]} for project in projects]}


class Shared(Owner):
    """The other end of `Sharing`."""

    def __init__(self, resource, dice, tasks):
        super().__init__(resource, dice, tasks)
        self.on_delete, self.lists = dice.choice(["restrict", "clear"]), dice.random() < 0.5

    def tasks_of(self, row):
        return [task for task in self.tasks.rows.values() if row["id"] in task["projects"]]

    def shown(self, row):
        ids = {"task_ids": [task["id"] for task in self.tasks_of(row)]}
        return super().shown(row) | (ids if self.lists else {})

    def deleting(self, row):
        self.check_unreferenced(row)
        for task in self.tasks_of(row):
            task["projects"] = [id for id in task["projects"] if id != row["id"]]


class Activity(Owner):
    """A write to a task moves a clock of its project, and the task shows that project's title."""

    @classmethod
    def join(cls, projects, tasks, dice):
        super().join(projects, tasks, dice)
        tasks.traits.append(Active(tasks, dice, projects))

    def created(self, row, sent):
        row["active_at"] = self.resource.now()


class Active(Trait):
    def __init__(self, resource, dice, projects):
        super().__init__(resource, dice)
        self.projects = projects

    def created(self, row, sent):
        self.projects.find(row["project_id"])["active_at"] = self.projects.now()

    def shown(self, row):
        return {"project_title": self.projects.rows.get(str(row["project_id"]), {}).get("title")}


RELATIONS = (Owner, Summary, Sharing, Activity)
