"""Errors that count or list the entities in the way of a delete."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from tracetwin.core.evidence import Case, Example, Lesson
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.inputs import Field
from tracetwin.rules.fields.structure import Object
from tracetwin.rules.relations.count import Count
from tracetwin.rules.relations.counted import Counted
from tracetwin.rules.relations.links import knows_referrers
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, equal, is_integer, is_scalar
from tracetwin.values.text import singular, stems, token_spans, words

_DEPENDENT_WORDS = frozenset({"dependent", "related", "child", "reference", "object", "record", "item"})

Slots = dict[tuple[int, int], Expression]  # by their spans in a text


@dataclass(frozen=True)
class Message(Expression):
    """A message, with values put in as they are."""

    parts: tuple[Expression, ...]

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        values = [part.evaluate(scene) for part in self.parts]
        return "".join(map(as_text, values)) if all(map(is_scalar, values)) else UNKNOWN

    def describe(self) -> str:
        return " + ".join(part.describe() for part in self.parts)


@dataclass(frozen=True)
class Roster(Expression):
    """The entities that refer to this one, each in the same words."""

    reference: Reference
    entry: Expression

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        entries = [
            self.entry.evaluate(scene.about(row)) for row in scene.referrers(self.reference, scene.row)
        ]
        known = knows_referrers(scene, self.reference, scene.row) and UNKNOWN not in entries
        return ", ".join(entries) if known else UNKNOWN

    def describe(self) -> str:
        return f"for each of its {self.reference.type}, {self.entry.describe()}"


def learn_error(lesson: Lesson, reference: Reference, cases: list[Case]) -> Reply | None:
    """The application's error. None if it tells of the recorded dependents in a way that no rule follows."""
    examples = [Example(case.scene, case.exchange.answer.body, case.exchange.ordinal) for case in cases]
    reply, body = lesson.learn_reply(cases[:1]), _body(lesson, reference, "", examples)
    if reply and body and all(equal(each.outcome(body), each.value) for each in examples):
        return replace(reply, body=body)
    return None


def _body(lesson: Lesson, reference: Reference, pointer: str, examples: list[Example]) -> Expression | None:
    scene, value = examples[0].scene, examples[0].value
    assert scene.row
    rows = scene.referrers(reference, scene.row)
    if not _tells_of(value, rows):
        return lesson.explain("reply", pointer, examples, lesson.type)
    if isinstance(value, str):
        return _message(scene, reference, value, rows)
    if is_integer(value):
        return Count((Counted(reference),))
    members = {}
    for name in value if isinstance(value, dict) else ():
        inner = [replace(each, value=pointers.get(each.value, pointers.child("", name))) for each in examples]
        if (member := _body(lesson, reference, pointers.child(pointer, name), inner)) is None:
            return None
        members[name] = member
    return Object(members) if members else None


def _tells_of(value: Json, rows: list[Row]) -> bool:
    """Whether a value gives the number of some rows, or something that tells them from each other."""
    texts = [as_text(leaf) for _, leaf in pointers.leaves(value)]
    marks = [str(len(rows)), *(mark for row in rows for mark in _marks(row))]
    return any(token_spans(text, mark) for text in texts for mark in marks)


def _marks(row: Row) -> dict[str, str]:
    """The texts by which a message might name a row, each with its cell."""
    named = [
        cell
        for cell in row.cells
        if is_field(cell) and cell.lower() in ("id", "name", "title", "slug", "key")
    ]
    return {
        as_text(row.cells[cell]): cell for cell in named if is_scalar(row.cells[cell]) and row.cells[cell]
    }


def _message(scene: Scene, reference: Reference, text: str, rows: list[Row]) -> Expression | None:
    assert scene.row
    slots: Slots = {}
    if roster := _roster(scene, reference, text, rows[0]):
        listed = roster.evaluate(scene)
        slots[text.rindex(listed), text.rindex(listed) + len(listed)] = roster
    elif any(token_spans(text, mark) for row in rows for mark in _marks(row) if not mark.isdecimal()):
        return None
    own = {mark: Field(pointers.child("", cell)) for mark, cell in _marks(scene.row).items()}
    count = str(len(rows))
    if len(rows) == 1 and not _is_counting(text, reference):
        return _worded(text, slots, own)
    if count in own and _free_spans(text, count, slots) and not roster:
        return None  # the number may be the count or the entity's id
    return _worded(text, slots, {**own, count: Count((Counted(reference),))})


def _is_counting(text: str, reference: Reference) -> bool:
    """Whether a 1 counts dependents, as in "1 related rack". In "1 error occurred" it does not."""
    following = (word for _, end in token_spans(text, "1") for word in words(text[end:])[:2])
    return not (_DEPENDENT_WORDS | stems(reference.type)).isdisjoint(map(singular, following))


def _roster(scene: Scene, reference: Reference, text: str, first: Row) -> Roster | None:
    """A list that starts with the first row's name. Its first entry ends at a comma, or with the text."""
    fields: dict[str, Expression] = {
        mark: Field(pointers.child("", cell)) for mark, cell in _marks(first).items()
    }
    starts = [start for mark in fields if not mark.isdecimal() for start, _ in token_spans(text, mark)]
    if not starts:
        return None
    entry = text[min(starts) :].partition(", ")[0].removesuffix(".")
    roster = Roster(reference, _worded(entry, {}, fields))
    listed = roster.evaluate(scene)
    return roster if listed is not UNKNOWN and listed in text else None


def _worded(text: str, slots: Slots, values: Mapping[str, Expression]) -> Message:
    for mark in sorted(values, key=len, reverse=True):
        slots = slots | dict.fromkeys(_free_spans(text, mark, slots), values[mark])
    edges = sorted({0, len(text), *(edge for span in slots for edge in span)})
    return Message(
        tuple(slots.get((start, end)) or Constant(text[start:end]) for start, end in pairwise(edges))
    )


def _free_spans(text: str, mark: str, taken: Slots) -> list[tuple[int, int]]:
    spans = token_spans(text, mark)
    return [
        (start, end) for start, end in spans if all(end <= left or right <= start for left, right in taken)
    ]
