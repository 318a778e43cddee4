from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Guard
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import Reference
from tracetwin.values.data import quoted

_NO_LINK = ("", "0")


@dataclass(frozen=True)
class NoDangling(Guard):
    """A write must not leave its entity naming one that does not exist, however the call named that one.

    Example: `PUT /queues/nowhere/jobs` would make a queue whose `vhost` is none of the vhosts.
    Near miss: a recorded write left such a reference.
    """

    late = True

    reference: Reference

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        for reference in lesson.schema.references_from(lesson.type.name):
            is_set = reference.cell in lesson.assignments and lesson.operation.kind != "delete"
            if is_set and not reference.by_path:
                yield cls(reference)

    def check(self, scene: Scene) -> None:
        assert scene.row
        reference = self.reference
        earlier = scene.before.addresses(reference.pointers) if scene.before else []
        for address in scene.row.addresses(reference.pointers):
            if (
                address
                and address not in earlier
                and address[-1] not in _NO_LINK
                and self._lacks(scene, address)
            ):
                message = f"{quoted(address[-1])} is none of the {reference.target}."
                if address[-1] in scene.parameters.values():
                    refuse("missing-entity", message, 404)
                refuse("in-doubt", f"{message} No recorded call shows what naming it does.")

    def _lacks(self, scene: Scene, address: tuple[str, ...]) -> bool:
        """Whether the application surely holds no such entity."""
        type, at = self.reference.target, self.reference.target_pointers
        table = scene.state.tables[type]
        if table.count(at, address) or table.has_unknown(at):
            return False
        conditions = [Condition(pointer, "in", (value,)) for pointer, value in zip(at, address, strict=True)]
        return (type, address[-1]) in scene.state.removed or scene.schema.types[type].coverage.includes(
            conditions
        )

    def describe(self) -> str:
        return ""
