from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.sources import is_bare
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND, Spelling, instant_of, read_clock
from tracetwin.values.data import ABSENT, Json
from tracetwin.values.text import words

_MINUTE = 60 * SECOND
_SKEW = 10 * _MINUTE  # how far a server's clock may be from the recorder's
_CREATION_WORDS = ("creat", "add", "insert", "join", "regist", "born")
_EVENT_WORDS = ("start", "begin", "due", "open", "issued", "received", "sent", "since", "first")
_CHANGE_WORDS = ("updat", "modif", "chang", "edit", "touch", "last")


@dataclass(frozen=True)
class Clock(Expression):
    """A field is the time of the call, or a fixed time after it, in its recorded spelling.

    Example: `"created": "2026-03-02T09:00:04Z"` in a call made at that time.
    Near miss: the same value stood in an earlier answer, so it was copied from somewhere.
    """

    generated = True

    spelling: Spelling
    ahead: int = 0  # nanoseconds

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not any(_was_shown_earlier(question, each) for each in question.examples) and not _marks_a_state(
            question
        ):
            yield from cls.spelled_as(question, lagging=True)

    @classmethod
    def spelled_as(cls, question: Question, *, lagging: bool = False) -> Iterator[Expression]:
        clocks = [clock for value in question.values if (clock := read_clock(value))]
        if len(clocks) < len(question.examples):
            return
        spelling = max((spelling for _, spelling in clocks), key=lambda each: each.digits)
        leads = [clock[0] - each.scene.now for clock, each in zip(clocks, question.examples, strict=True)]
        if not lagging and min(leads) <= -spelling.resolution:
            return
        if min(leads) < _MINUTE - SECOND or not lagging:
            yield cls(spelling)
        elif spelling.style != "date":
            ahead = round(leads[0] / _MINUTE) * _MINUTE
            if all(abs(lead - ahead) < 5 * SECOND for lead in leads):
                yield cls(spelling, ahead)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        due = scene.now + self.ahead
        if clock := read_clock(seen):
            instant, spelling = clock
            # Some encoders leave out the zeros that end a fraction.
            trimmed = (
                spelling.style == "iso" and replace(spelling, digits=self.spelling.digits) == self.spelling
            )
            if (spelling == self.spelling or trimmed) and abs(instant - due) < _SKEW + spelling.resolution:
                return seen
        return self.spelling.spell(due)

    def describe(self) -> str:
        return f"{self.ahead // _MINUTE} minutes after the call" if self.ahead else "the time of the call"


def is_creation_time(name: str) -> bool:
    return any(word.startswith(_CREATION_WORDS) for word in words(name))


def is_fixed_time(name: str) -> bool:
    """Whether a time is named for an event that an edit does not repeat."""
    return is_creation_time(name) or any(word.startswith(_EVENT_WORDS) for word in words(name))


def _was_shown_earlier(question: Question, example: Example) -> bool:
    if not (clock := read_clock(example.value)):
        return False
    stale = clock[0] + clock[1].resolution <= example.scene.now
    if question.purpose == "reply" and example.ordinal not in question.history.targets:
        return stale  # a read shows old clocks of all kinds
    first = question.history.exchanges[question.history.first_shown.get(example.value, example.ordinal)]
    # A batch shows the clocks of its own calls, and is still under way when they start.
    return stale and first.ordinal < example.ordinal and first.ended <= example.scene.now


def _marks_a_state(question: Question) -> bool:
    """A time that an update fills in, such as `closed_at`, goes with something sent, not with every call."""
    if question.purpose != "update" or any(rule.chooses for rule in question.asked_by):
        return False
    if any(word.startswith(_CHANGE_WORDS) for word in words(question.name)):
        return False
    return all(
        each.scene.before is not None
        and not is_bare(each)
        and instant_of(pointers.get(each.scene.before.cells, question.pointer)) is None
        for each in question.examples
    )
