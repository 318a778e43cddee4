"""The interface of demands."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Part
from tracetwin.core.scene import Scene
from tracetwin.core.state import Row
from tracetwin.rules.guards.demands.inputs import Input
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json

NOT_KNOWN = 501


class Certainty(Enum):
    """How surely a call breaks a demand, given that the application makes it."""

    PLAIN = "plain"
    LIKELY = "likely"  # the recording does not show where the demand ends
    OPEN = "open"  # the call is more likely to be taken than not


@dataclass(frozen=True)
class Offence:
    message: str
    value: Json = ABSENT
    holder: Row | None = None  # the entity that stands in the way
    certainty: Certainty = Certainty.PLAIN


class Demand(Part):
    """Something that a call must satisfy. It does not know how the application says no."""

    code: ClassVar[str] = "value-not-accepted"  # of a refusal
    cues: ClassVar[frozenset[str]] = frozenset()  # words of an error that speak for it; they only rank
    habitual: ClassVar[bool] = False  # whether an application that makes it once makes it wherever it can
    basic: ClassVar[bool] = False  # whether an application that checks anything at all is likely to make it
    customary: ClassVar[bool] = False  # whether most applications make it, whatever else they check
    of_the_type: ClassVar[bool] = True  # whether it holds for all the writes of a type, if for one
    stands_alone: ClassVar[bool] = True  # whether it is worth suspecting where no rejection is like it

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterable[Demand]:
        """Guesses from what the entities have in common."""
        return ()

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterable[Demand]:
        """Guesses at why a call was rejected. One that the call does not break is dropped."""
        return cls.suspect(lesson, inputs)

    def offence(self, scene: Scene) -> Offence | None:
        raise NotImplementedError

    @property
    def subject(self) -> str:
        """The member of the body that it is about, if any."""
        return str(getattr(self, "member", ""))

    @property
    def name(self) -> str:
        return pointers.last_name(self.subject)

    @property
    def general(self) -> Demand:
        """What it asks, wherever it holds."""
        return self

    @property
    def usual_status(self) -> int:
        """The status of a refusal, where no rejection shows that the application makes the demand."""
        return NOT_KNOWN

    def names(self) -> tuple[str, ...]:
        """What an error may call its subject. Another demand of its kind gives the same things in order."""
        return (self.name,)

    def reads_like(self, other: Demand) -> bool:
        """Whether the error that another demand was met with would suit this one, with the names changed."""
        return type(other) is type(self)

    def follows_from(self, other: Demand) -> bool:
        """Whether an application that makes a like demand very likely makes this one."""
        return self.habitual or other.name == self.name

    def headers_read(self) -> tuple[str, ...]:
        return ()
