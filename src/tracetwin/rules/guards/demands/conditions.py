"""Demands that a call brings upon itself, by saying which state it expects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Case, Lesson
from tracetwin.core.scene import Scene
from tracetwin.core.state import Row
from tracetwin.rules.guards.demands.demand import Certainty, Demand, Offence
from tracetwin.rules.guards.demands.inputs import Input, writes_of_the_type
from tracetwin.rules.guards.query import SameQuery
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, as_text, equal, is_scalar, quoted
from tracetwin.values.text import words

IF_MATCH, IF_NONE_MATCH = "if-match", "if-none-match"

_REVISION_WORDS = frozenset({"rev", "revision", "version", "etag", "modify", "modified", "updated"})
_ENTITY_TAG = re.compile(r'(?:W/)?"([^"]*)"')


@dataclass(frozen=True)
class Current(Demand):
    """A revision that is sent, in the body, the query or `If-Match`, must be the one that the entity holds.

    Example: `?cas=60` succeeded on an entity whose `"ModifyIndex"` was 60, and moved it on.
    Near miss: `?force=1` succeeded on an entity whose `"id"` is 1, which no write moves.
    """

    code = "stale-lock"
    cues = frozenset({"conflict", "modified", "stale", "precondition", "version", "revision", "match"})
    habitual = True

    place: str  # "body", "query" or "header"
    carrier: str  # a pointer, or the name of the parameter or header
    pointer: str
    unborn: tuple[str, ...] = ()  # what accepted calls sent for an entity that did not exist yet

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        free = (name for each in lesson.operation.when if isinstance(each, SameQuery) for name in each.locks)
        for place, carrier in (("header", IF_MATCH), *(("query", name) for name in free)):
            yield from cls._locks(place, carrier, writes_of_the_type(lesson)) or cls._locks(
                place, carrier, [lesson]
            )

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        yield from cls.suspect(lesson, inputs)
        for each in inputs if rejected.before else ():
            locks = cls._locks("body", each.member, [lesson])
            yield from (lock for lock in locks if words(pointers.head(lock.pointer)) == words(each.name))

    @classmethod
    def _locks(cls, place: str, carrier: str, lessons: list[Lesson]) -> list["Current"]:
        calls = [
            (cls(place, carrier, "")._sent(case.scene), case, each.operation.kind == "delete")
            for each in lessons
            for case in each.cases
        ]
        quotes = [
            (sent, case.scene.before, None if removes else case.after)
            for sent, case, removes in calls
            if case.scene.before
        ]
        unborn = tuple(dict.fromkeys(v for sent, case, _ in calls if not case.scene.before for v in sent))
        return [cls(place, carrier, pointers.child("", cell), unborn) for cell in locked_cells(quotes)[:1]]

    def _sent(self, scene: Scene) -> list[str]:
        if self.place == "query":
            return [value for name, value in scene.call.query if name == self.carrier]
        if self.place == "body":
            return [as_text(value) for value in pointers.gather(scene.body, self.carrier) if is_scalar(value)]
        header = scene.call.headers.get(self.carrier, "").strip()
        return [] if header in ("", "*") else [*_ENTITY_TAG.findall(header), header]

    def offence(self, scene: Scene) -> Offence | None:
        sent = self._sent(scene)
        if not sent or (scene.before is None and (self.place == "body" or sent[0] in self.unborn)):
            return None
        if scene.before is None:
            message = f"{quoted(self.carrier)} names a revision of an entity that does not exist."
            return Offence(message, sent[0], None, Certainty.OPEN)
        held = pointers.get(scene.before.cells, self.pointer)
        if is_scalar(held) and as_text(held) in sent:
            return None
        value = pointers.get(scene.body, self.carrier) if self.place == "body" else sent[0]
        message = f"{quoted(self.carrier)} is {quoted(value)}, and the entity's revision is {quoted(held)}."
        return Offence(message, value, scene.before, Certainty.PLAIN if is_scalar(held) else Certainty.OPEN)

    @property
    def subject(self) -> str:
        return self.carrier if self.place == "body" else ""

    @property
    def usual_status(self) -> int:
        return 412 if self.place == "header" else 409

    def reads_like(self, other: Demand) -> bool:
        return isinstance(other, Current) and other.place == self.place

    def headers_read(self) -> tuple[str, ...]:
        return (self.carrier,) if self.place == "header" else ()

    def describe(self) -> str:
        sent = f"{quoted(self.carrier)} in the {self.place}"
        return f"{sent}, if sent, must be the entity's {quoted(self.pointer)}"


def locked_cells(quotes: list[tuple[list[str], Row, Row | None]]) -> list[str]:
    """The cells whose values each call quoted, and that one moved on. A call is (quoted, before, after)."""
    quoting = [each for each in quotes if each[0]]
    return [
        cell
        for cell in (quoting[0][1].cells if quoting else ())
        if all(is_scalar(held := old.cells.get(cell)) and as_text(held) in sent for sent, old, _ in quoting)
        and any(_moved(cell, old, new) for _, old, new in quotes)
    ]


def _moved(cell: str, old: Row, new: Row | None) -> bool:
    if new is None:  # a delete shows nothing of which cells move
        return not _REVISION_WORDS.isdisjoint(words(cell))
    before, after = old.cells.get(cell, ABSENT), new.cells.get(cell, ABSENT)
    return UNKNOWN not in (before, after) and not equal(before, after)


@dataclass(frozen=True)
class Vacant(Demand):
    """With `If-None-Match: *`, the entity must not exist yet.

    Example: a create with that header, and an id that is taken, was answered 412.
    Near miss: without the header the same create may well succeed, and return what is there.
    """

    code = "stale-lock"
    cues = frozenset({"precondition", "modified", "exist"})
    habitual = True

    id_member: str = ""  # where a create sends the id

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        if any(IF_NONE_MATCH in case.exchange.call.headers for case in _all_calls(lesson)):
            ids = (each.member for each in inputs if each.stored in lesson.type.address[-1:])
            yield cls(next(ids, "") if lesson.operation.kind == "create" else "")

    def offence(self, scene: Scene) -> Offence | None:
        if scene.call.headers.get(IF_NONE_MATCH) != "*" or not (
            holder := scene.before or self._holder(scene)
        ):
            return None
        id = holder.cells.get(scene.schema.types[holder.type].id_field or "", ABSENT)
        return Offence("If-None-Match is *, and the entity exists.", id, holder)

    def _holder(self, scene: Scene) -> Row | None:
        if scene.row is None or not self.id_member:
            return None
        type = scene.schema.types[scene.row.type]
        values = [
            *(pointers.get(scene.row.cells, at) for at in type.scope),
            pointers.get(scene.body, self.id_member),
        ]
        if not all(map(is_scalar, values)):
            return None
        return next(iter(scene.state.tables[type.name].find(type.address, list(map(as_text, values)))), None)

    @property
    def usual_status(self) -> int:
        return 412

    def headers_read(self) -> tuple[str, ...]:
        return (IF_NONE_MATCH,)

    def describe(self) -> str:
        return "with If-None-Match: *, the entity must not exist"


def _all_calls(lesson: Lesson) -> Iterator[Case]:
    for each in lesson.siblings or [lesson]:
        yield from (*each.cases[:20], *each.rejections[:20])
