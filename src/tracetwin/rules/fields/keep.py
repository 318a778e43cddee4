from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.clock import Clock, is_fixed_time
from tracetwin.rules.fields.doubts import Agreed, Assumed
from tracetwin.rules.fields.echo import Echo
from tracetwin.rules.fields.inputs import Sent
from tracetwin.rules.fields.structure import Object
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json
from tracetwin.values.text import words


@dataclass(frozen=True)
class Keep(Expression):
    """An update leaves a value as it was.

    Example: `PATCH {"title": "B"}` leaves `"author": "Ann"`.
    Near miss: `updated_at` did not move, but the call came in the very second that it names.
    """

    pointer: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        keep = cls(question.pointer)
        if not question.survives(keep):
            return
        if question.name and not is_fixed_time(question.name):
            for clock in filter(question.survives, Clock.spelled_as(question)):
                # A caller who quotes the time that the entity holds is passing a lock, which moves.
                quoted_back = any(map(question.survives, Echo.propose(question)))
                why = f"No recorded update came late enough to show if {question.name} moves."
                yield clock if quoted_back else Assumed(clock, why)
        yield from _links_to_sent_ids(question)
        if _is_set_by_callers(question):
            yield from Echo.propose(question)
            if _is_partly_sent(question):
                yield from Object.propose(question)
        elif _may_be_set_by_callers(question):
            yield from (Agreed((echo, keep)) for echo in Echo.propose(question))
        yield keep

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return scene.held_before(self.pointer)

    def describe(self) -> str:
        return "as it was"


def _links_to_sent_ids(question: Question) -> Iterator[Expression]:
    """An embedded `owner` goes with a sent `owner_id`, though each recorded call sent the one that it had."""
    example = question.examples[0]
    if question.type and isinstance(example.value, dict) and example.value.keys() == {"id"}:
        settable = question.history.created_with[question.type.name]
        for at, _ in pointers.leaves(example.scene.body, arrays=False):
            if (name := pointers.last_name(at)) in settable and words(name) == (*words(question.name), "id"):
                yield Object({"id": Sent(at)})


def _is_set_by_callers(question: Question) -> bool:
    """Whether a member sent with the value that it had would have been stored, had it been another."""
    if question.type is None or question.pointer in question.type.address:
        return False
    if question.type.id_field is None:
        return not any(read_clock(value) for value in question.values)
    return question.name in question.history.created_with[question.type.name]


def _may_be_set_by_callers(question: Question) -> bool:
    """Ids, clocks and links that a caller sends back unchanged are the application's to set."""
    if question.type is None or question.pointer in question.type.address or "id" in words(question.name):
        return False
    return not any(read_clock(value) or str(value).startswith("http") for value in question.values)


def _is_partly_sent(question: Question) -> bool:
    sent = (pair for each in question.examples for pair in pointers.walk(each.scene.body, arrays=False))
    return any(isinstance(value, dict) and pointers.last_name(at) == question.name for at, value in sent)
