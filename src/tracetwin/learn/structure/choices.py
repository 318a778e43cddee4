"""Choices: the named decisions that a structure follows from."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

Value = TypeVar("Value")
Option = tuple[Hashable, Value]  # a label, and what follows if it is picked


class Question(IntEnum):
    """What is decided, in order. A question depends only on those before it."""

    FAILURE = 1  # which member of a 200 says that the call failed
    SEGMENT = 2  # whether a position in the path is a literal or a parameter
    ACCESS = 3  # whether a POST reads or writes
    ITEM = 4  # whether a read shows one entity, where, and which argument names it
    LIST = 5  # whether any other read shows a list of entities, and where
    TYPE = 6  # whether two groups of reads show one type
    ID = 7  # which field identifies a type's entities
    TARGET = 8  # what a write creates, updates or deletes


Name = tuple[Question, str]  # a question and its subject, such as a route
Picks = Mapping[Name, Hashable]  # the label picked, for each choice that does not take its default


@dataclass(frozen=True)
class Choice:
    name: Name
    options: Callable[[], Iterable[Option[Any]]]  # the default first; worked out only when asked for
    ordinals: tuple[int, ...]  # the exchanges that depend on it

    def labels(self) -> Iterator[Hashable]:
        return (label for label, _ in self.options())


@dataclass
class Chooser:
    """Answers each question as the picks say, and notes that it was asked."""

    picks: Picks = field(default_factory=dict)
    asked: dict[Name, Choice] = field(default_factory=dict)

    def choose(
        self,
        question: Question,
        subject: str,
        options: Callable[[], Iterable[Option[Value]]],
        ordinals: Iterable[int],
    ) -> Value:
        """A pick may no longer be on offer once an earlier choice has changed. Then the default stands."""
        name = question, subject
        self.asked[name] = Choice(name, options, tuple(ordinals))
        picked = (value for label, value in options() if label == self.picks[name])
        for value in picked if name in self.picks else ():
            return value
        return next(iter(options()))[1]
