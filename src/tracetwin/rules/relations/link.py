"""Updates that add to an array or take from it, and leave the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Example, Lesson, Question
from tracetwin.core.parts import Expression, Guard, parts_of
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import Reference
from tracetwin.rules.fields.inputs import PathValue, QueryValue, Sent
from tracetwin.rules.fields.sources import sources
from tracetwin.rules.relations.copy_order import sort_key
from tracetwin.rules.relations.links import id_member, id_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_scalar, quoted
from tracetwin.values.text import stems


@dataclass(frozen=True)
class Link(Expression):
    """An array gains the values that a call names, or loses them, and keeps its others.

    Example: `POST /issues/8/labels` with `[4]` turns the labels 1 and 9 into 1, 4 and 9.
    Near miss: the array was empty before every recorded call, so the call may replace it.
    """

    pointer: str
    source: Expression  # one value or several
    adds: bool
    reference: Reference | None  # if the values name entities
    sorts: bool = False
    repeatable: bool = False  # whether a recorded call added what was there, or took what was not

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        known = [
            each for each in question.examples if each.scene.held_before(question.pointer) is not UNKNOWN
        ]
        question = replace(question, examples=known)
        olds = [each.scene.held_before(question.pointer) for each in known]
        pairs = list(zip(olds, question.values, strict=True))
        if question.type is None or not all(isinstance(each, list | None) for pair in pairs for each in pair):
            return
        changed = [index for index, (old, new) in enumerate(pairs) if len(old or ()) != len(new or ())]
        if not changed:
            return
        example, old = question.examples[changed[0]], olds[changed[0]]
        adds = len(example.value or ()) > len(old or ())
        references = example.scene.schema.references_from(question.type.name)
        reference = next(
            (each for each in references if pointers.within(each.pointers[-1], question.pointer)), None
        )
        for source in _arguments(question, example):
            called = [each for each in question.examples if source.evaluate(each.scene) not in (ABSENT, [])]
            repeatable = len(changed) < len(called)
            rules = [
                cls(question.pointer, source, adds, reference, sorts, repeatable) for sorts in (False, True)
            ]
            if not adds or any(rules[0]._keeps_others(each.scene) for each in question.examples):
                yield from rules

    def rivals(self, question: Question) -> Iterator[Expression]:
        """Each recorded addition may have come last only by chance. Embedded copies have their own order."""
        arrays = [each for each in (*question.held, *question.values) if isinstance(each, list)]
        if self.adds and not self.sorts and all(is_scalar(value) for each in arrays for value in each):
            first = [each for each in question.held if isinstance(each, list) and len(each) > 1]
            if first and all(each == sorted(each, key=sort_key) for each in arrays):
                yield replace(self, sorts=True)

    def _keeps_others(self, scene: Scene) -> bool:
        """Whether adding differs here from replacing the array with what was sent."""
        sent, held = self.source.evaluate(scene), scene.held_before(self.pointer) or ()
        if not isinstance(sent, list):
            return sent is not ABSENT
        return not {as_text(value) for value in sent}.issuperset(as_text(self._id(link)) for link in held)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        held, sent = scene.held_before(self.pointer), self.source.evaluate(scene)
        if sent is ABSENT or not isinstance(held, list | None):
            return held
        values = sent if isinstance(sent, list) else [sent]
        if not all(map(is_scalar, values)):
            refuse(
                "value-not-accepted", f"{self.source.describe()} must be ids or names, not {quoted(sent)}."
            )
        links = {as_text(self._id(link)): link for link in held or ()}
        for value in values:
            if (as_text(value) in links) == self.adds and not self.repeatable and seen is ABSENT:
                was = "there already" if self.adds else "not there"
                scene.assume("in-doubt", f"{quoted(value)} is {was}, and no recorded call shows what then.")
            if not self.adds:
                links.pop(as_text(value), None)
            elif as_text(value) not in links:
                links[as_text(value)] = self._link_to(scene, value)
        if any(link is UNKNOWN for link in links.values()):
            return UNKNOWN
        if self.sorts:
            return sorted(links.values(), key=lambda link: sort_key(self._id(link)))
        return list(links.values())

    def _id(self, link: Json) -> Json:
        return link.get(id_member(self.reference)) if self.reference and isinstance(link, dict) else link

    def _link_to(self, scene: Scene, value: Json) -> Json:
        if (reference := self.reference) is None:
            return value
        assert scene.row
        scope = [as_text(pointers.get(scene.row.cells, at)) for at in reference.pointers[:-1]]
        targets = scene.state.tables[reference.target].find(
            reference.target_pointers, [*scope, as_text(value)]
        )
        if not targets:
            message = f"The state holds no {quoted(value)} among the {reference.target}."
            all_seen = scene.schema.types[reference.target].coverage.includes(())
            if isinstance(self.source, PathValue) and all_seen and scene.knows_members(reference.target):
                refuse("missing-entity", message, 404)
            refuse("unknown-entity", message)
        id, member = id_of(reference, targets[0]), id_member(reference)
        return {member: id} if member else id

    def describe(self) -> str:
        change = f"{'with' if self.adds else 'without'} {self.source.describe()}"
        return f"as it was, {change}{', sorted' if self.sorts else ''}"


@dataclass(frozen=True)
class OnlyWhileEmpty(Guard):
    """A POST to an array's own path may add to it or replace it. The two differ unless the array is empty.

    Example: labels were posted only to issues that had none, so posting to one that has some is refused.
    Near miss: a PUT, which replaces.
    """

    cell: str

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        if lesson.operation.kind != "update" or lesson.route.method != "POST":
            return
        last_segment = lesson.route.template.rstrip("/").rpartition("/")[2]
        for cell, rule in lesson.assignments.items():
            filled = any(case.after and isinstance(case.after.cells.get(cell), list) for case in lesson.cases)
            settled = any(isinstance(part, Link) for part in parts_of(rule))
            if filled and not settled and stems(cell) == stems(last_segment):
                yield cls(cell)

    def check(self, scene: Scene) -> None:
        if scene.before and scene.before.cells.get(self.cell) not in (None, []):
            refuse(
                "in-doubt", f"No recorded call shows whether this adds to {quoted(self.cell)} or replaces it."
            )

    def describe(self) -> str:
        return f"{quoted(self.cell)} must be empty"


def _arguments(question: Question, example: Example) -> Iterator[Expression]:
    """What the call names. One element of a sent array is no argument: the whole array is."""
    for source in sources(question, example):
        in_an_array = any(step.isdecimal() for step in pointers.steps(source.pointer))
        if isinstance(source.expression, Sent | PathValue | QueryValue) and not in_an_array:
            yield source.expression
