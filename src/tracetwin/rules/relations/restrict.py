from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Guard
from tracetwin.core.scene import Scene, Stop, refuse
from tracetwin.core.schema import Reference
from tracetwin.rules.relations.fates import blocked_by, learn_fates
from tracetwin.rules.relations.roster import learn_error
from tracetwin.values.data import quoted


@dataclass(frozen=True)
class Restrict(Guard):
    """An entity cannot be deleted while others refer to it, and the application's own error says so.

    Example: deleting a site that has racks was answered 409, and deleting one that has none 204.
    Near miss: another site with racks was deleted, so the 409 had some other cause.
    """

    answers = True

    reference: Reference
    status: int
    reply: Reply | None  # None if no rule explains the error's body

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        if lesson.operation.kind != "delete":
            return
        alike = [
            each for each in lesson.siblings if each.operation.kind == "delete" and each.type == lesson.type
        ]
        for fate in learn_fates(lesson):
            if fate.outcome == "restrict" and fate.recorded and fate.reference.target == lesson.type.name:
                for teacher in (lesson, *alike):
                    if cases := [c for c in teacher.rejections if fate.reference in blocked_by(teacher, c)]:
                        # A bulk route may word its error otherwise.
                        reply = None if lesson.operation.bulk else learn_error(teacher, fate.reference, cases)
                        yield cls(fate.reference, cases[0].exchange.answer.status, reply)
                        break

    def check(self, scene: Scene) -> None:
        assert scene.row
        if not any(each.key != scene.row.key for each in scene.referrers(self.reference, scene.row)):
            return
        if self.reply:
            raise Stop(self.reply.render(scene, {"view": "rejection", "type": self.reference.target}))
        message = f"Some {self.reference.type} still refer to this entity by {quoted(self.reference.cell)}."
        refuse("referenced-entity", message, self.status if self.status < 500 else 501)

    def describe(self) -> str:
        return f"answers {self.status} while some {self.reference.type} refer to it"
