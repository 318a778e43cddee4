from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Guard, members_read
from tracetwin.core.scene import Scene, refuse
from tracetwin.values import pointers
from tracetwin.values.data import quoted


@dataclass(frozen=True)
class OwnAddress(Guard):
    """An id that the caller chooses must be free, and fit to stand in a path.

    Example: a second create with `"key": "billing"` is refused.
    Near miss: the same id in another collection is free.
    """

    late = True

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        if members_read([lesson.assignments.get(pointers.head(at)) for at in lesson.type.address]):
            yield cls()

    def check(self, scene: Scene) -> None:
        assert scene.row
        if scene.mint.seen_answer():
            return  # a recorded call may have been queued and then dropped, which frees no id
        address = scene.schema.types[scene.row.type].address
        for values in scene.row.addresses(address) or [None]:
            if values is None or not values[-1].strip(". "):
                refuse("value-not-accepted", "The entity would have no id that a path could name.")
            if scene.state.tables[scene.row.type].count(address, values) > 1:
                refuse(
                    "in-doubt", f"{quoted(values[-1])} is taken, and no recorded call shows what that does."
                )

    def describe(self) -> str:
        return "its id must not be taken"
