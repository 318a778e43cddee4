from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import FACET, shown_name
from tracetwin.rules.fields.inputs import Element, Field, PathValue, Sent
from tracetwin.rules.fields.slug import Slug
from tracetwin.rules.fields.sources import (
    Source,
    equal_sources,
    lends_its_id,
    pointers_relate,
    reference_at,
    telling,
    varies,
)
from tracetwin.rules.fields.template import Template
from tracetwin.rules.relations.related import Related
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, distinct, is_empty, is_integer
from tracetwin.values.text import is_word, words

_DISTINCTIVE_LENGTH = 8


@dataclass(frozen=True)
class Copy(Expression):
    """A value repeats another: one sent under another name, or a field of the entity or of what it refers to.

    Example: `"preview"` always equals the sent `"subject"`.
    Near miss: `"priority": 2` beside a sent `"pages": 2`. Short values match by chance.
    """

    source: Expression

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        found = [source for source in equal_sources(question, example) if _is_no_accident(question, source)]
        found.sort(key=lambda source: not pointers_relate(question.pointer, source.pointer))
        return (cls(source.expression) for source in found)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return self.source.evaluate(scene)

    def rivals(self, question: Question) -> Iterator[Expression]:
        if "slug" in words(question.name) and not isinstance(self.source, Field):
            yield Slug(self.source)
        if (
            isinstance(self.source, Field)
            and str(question.values[0]).startswith("http")
            and not varies(question)
        ):
            yield from islice(filter(question.survives, Template.propose(question)), 1)

    def describe(self) -> str:
        return self.source.describe()


def _is_about_the_same(question: Question, source: Source) -> bool:
    """`author.id` and the `id` of anything else share a name, and no more."""
    if question.purpose == "reply" or question.pointer.count("/") < 2 or varies(question):
        return True
    cell = pointers.head(question.pointer)
    if isinstance(source.expression, Related):
        references = question.examples[0].scene.schema.references_from(source.expression.reference.type)
        return any(
            (each.cell, each.target) == (cell, source.expression.reference.target) for each in references
        )
    return cell.startswith(FACET) or shown_name(cell) == shown_name(pointers.head(source.pointer))


def _is_no_accident(question: Question, source: Source) -> bool:
    value, sent = source.value, isinstance(source.expression, Sent | Element)
    if isinstance(source.expression, PathValue) and question.purpose != "reply":
        return False  # the path rule's to judge
    if question.purpose == "reply" and _is_the_written_id(question, source):
        return True
    embedded = not sent and source.pointer.count("/") > 1 and question.purpose != "reply"
    anothers = isinstance(source.expression, Related) or embedded
    if anothers and question.purpose != "formula" and read_clock(value):
        return False  # a parent that was written in the same second has the same time
    if lends_its_id(question, source):
        return False
    is_the_parents = isinstance(source.expression, Related) and source.pointer == question.pointer
    if is_the_parents and question.purpose == "create" and reference_at(question) and not is_empty(value):
        return True  # a comment is in the project of its task
    inherited = isinstance(source.expression, Related) and not varies(question)
    if inherited and isinstance(value, int | float) and "id" not in words(question.name):
        return False  # a parent's small number, or its flag, matches a default by chance
    if question.purpose == "create" and _may_be_a_default(question, source):
        return False
    if pointers_relate(question.pointer, source.pointer) and (sent or _is_about_the_same(question, source)):
        if sent or source.name == shown_name(question.name):
            own = sent or (isinstance(source.expression, Field) and not embedded)
            return not is_empty(value) or (own and source.name.lower() == shown_name(question.name).lower())
        telling_kind = isinstance(value, str) or (
            is_integer(value) and question.name == "id" and varies(question)
        )
        return not is_empty(value) and telling_kind and not read_clock(value)
    if is_empty(value) or isinstance(value, bool):
        return False
    if read_clock(value):
        return sent or question.purpose == "reply"
    if isinstance(value, int | float):
        return sent and len(distinct(question.values)) > 2
    named = sent and "slug" in words(question.name)
    return len(str(value)) >= _DISTINCTIVE_LENGTH or varies(question) or named


def _may_be_a_default(question: Question, source: Source) -> bool:
    """A new issue is open, and so was its milestone. An optional reference cannot be why."""
    if varies(question) or not (is_empty(source.value) or is_word(source.value)) or not question.type:
        return False
    references = question.examples[0].scene.schema.references_from(question.type.name)
    through = {each.cell for each in references if not each.by_path} & set(source.expression.cells_read())
    rows = question.history.rows[question.type.name]
    return any(is_empty(row.cells.get(cell)) for row in rows for cell in through)


def _is_the_written_id(question: Question, source: Source) -> bool:
    """A write may answer with its entity's id under any name. A 1 may as well count what it wrote."""
    made = all(each.scene.row and (not each.scene.before or varies(question)) for each in question.examples)
    own = (
        isinstance(source.expression, Field)
        and question.type
        and source.pointer in question.type.address[-1:]
    )
    return bool(own) and made and source.value != 1 and question.examples[0].scene.call.method != "GET"
