"""The values that an example's value could have come from."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, Stop
from tracetwin.core.schema import Reference, is_field, shown_name
from tracetwin.rules.fields.inputs import Element, Field, PathValue, QueryValue, Sent
from tracetwin.rules.relations.related import Related
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, as_text, distinct, frozen, is_empty, is_scalar
from tracetwin.values.text import stems

# Bodies can be huge, and what lies deep inside one is seldom copied out of it.
_MAX_SOURCES = 400
_COMMON_WORDS = frozenset({"id", "at", "on", "is", "has", "by", "of"})


class Source(NamedTuple):
    expression: Expression
    pointer: str  # for its names
    value: Json

    @property
    def name(self) -> str:
        return shown_name(pointers.last_name(self.pointer))


def sources(question: Question, example: Example) -> list[Source]:
    """The nearest first: the element in hand, the call, the row, and what the row refers to."""
    return [source for group in _groups(question, example.scene) for source in group.all]


def equal_sources(question: Question, example: Example) -> list[Source]:
    """Those of the sources that hold the example's very value."""
    key = frozen(example.value)
    return [source for group in _groups(question, example.scene) for source in group.by_value.get(key, ())]


class _Group:
    def __init__(self, owner: object, found: Iterable[Source]) -> None:
        self.owner = owner  # held, so that its id stays taken
        self.all = list(found)
        self.by_value: dict[Hashable, list[Source]] = {}
        for source in self.all:
            self.by_value.setdefault(frozen(source.value), []).append(source)


def _groups(question: Question, scene: Scene) -> list[_Group]:
    def group(name: Hashable, owner: object, find: Callable[[], Iterable[Source]]) -> _Group:
        if (name, id(owner)) not in question.memo:
            question.memo[name, id(owner)] = _Group(owner, find())
        found: _Group = question.memo[name, id(owner)]
        return found

    if question.purpose == "formula" and _could_be_anything(question):
        return []
    groups = []
    if scene.element is not ABSENT:
        named = question.pointer if "/*" in question.pointer and not isinstance(scene.element, dict) else ""
        groups.append(
            group(("element", named), scene.element, lambda: _inside(Element, scene.element, named))
        )
    if question.purpose != "formula":
        groups.append(group("body", scene.body, lambda: _inside(Sent, scene.body)))
        groups.append(group("target", scene.call, lambda: _of_target(scene)))
    if scene.row:
        groups.append(
            group(("row", question.settled, id(scene.state)), scene.row, lambda: _of_row(question, scene))
        )
    return groups


def _of_target(scene: Scene) -> Iterator[Source]:
    for name, value in scene.parameters.items():
        yield Source(PathValue(name), f"/{name}", value)
    for name, value in scene.call.query:
        yield Source(QueryValue(name), pointers.child("", name), value)


def telling(question: Question) -> Example:
    """The example to draw guesses from: the one whose value is least likely to match by chance."""
    return max(question.examples, key=lambda each: 0 if is_empty(each.value) else len(str(each.value)))


def names_relate(one: str, other: str) -> bool:
    return bool((stems(one) & stems(other)) - _COMMON_WORDS) or (bool(one) and stems(one) == stems(other))


@lru_cache(maxsize=65536)
def pointers_relate(one: str, other: str) -> bool:
    """Whether two places are named for the same thing, as `/site/id` and `/site` are."""
    ours, theirs = (_names(pointer) for pointer in (one, other))
    return bool(ours and theirs) and (
        names_relate(ours[-1], theirs[-1])
        or (ours[-1].lower() == "id" and names_relate("_".join(ours), theirs[-1]))
    )


def lends_its_id(question: Question, source: Source) -> bool:
    """Two sequences meet now and then, so one new entity with its parent's id shows nothing."""
    is_own_id = question.type is not None and question.pointer in question.type.address[-1:]
    return is_own_id and isinstance(source.expression, Related) and not varies(question)


def reference_at(question: Question) -> Reference | None:
    """The reference whose id the question is about."""
    references = (
        question.examples[0].scene.schema.references_from(question.type.name) if question.type else []
    )
    return next((each for each in references if each.pointers[-1] == question.pointer), None)


def is_bare(example: Example) -> bool:
    """Whether a call sends nothing, or only which entity it means, as `{"note_id": 7}` does."""
    scene = example.scene
    if is_empty(scene.body) or scene.before is None:
        return is_empty(scene.body)
    address = scene.before.addresses(scene.schema.types[scene.before.type].address)
    sent = [as_text(value) for _, value in pointers.leaves(scene.body) if is_scalar(value)]
    return not scene.parameters and tuple(sent) in address


def varies(question: Question) -> bool:
    return len(distinct(value for value in question.values if not is_empty(value))) > 1


def _could_be_anything(question: Question) -> bool:
    """A field that is the same on all entities follows from every other that is."""
    chosen = any(rule.chooses for rule in question.asked_by)
    return is_field(pointers.head(question.pointer)) and not chosen and len(distinct(question.values)) < 2


def _names(pointer: str) -> list[str]:
    return [shown_name(step) for step in pointers.steps(pointer) if step != "*" and not step.isdecimal()]


def _inside(kind: type[Sent] | type[Element], value: Json, named: str = "") -> list[Source]:
    walked = zip(range(_MAX_SOURCES), pointers.walk(value), strict=False)
    return [Source(kind(at), at or named, found) for _, (at, found) in walked if not isinstance(found, Blank)]


def _of_row(question: Question, scene: Scene) -> Iterator[Source]:
    if (row := scene.row) is None:
        return
    cells = dict.fromkeys([*row.cells, *scene.schema.types[row.type].formulas])
    readable = [cell for cell in cells if question.settled is None or cell in question.settled]
    readable.sort(key=lambda cell: not is_field(cell))
    values = {cell: Example(scene, ABSENT, 0).outcome(Field(pointers.child("", cell))) for cell in readable}
    for cell, value in values.items():
        if not isinstance(value, Blank | Stop):
            yield Source(Field(at := pointers.child("", cell)), at, value)
    for cell, value in values.items():
        if isinstance(value, dict):
            for name, member in value.items():
                yield Source(Field(at := pointers.child(pointers.child("", cell), name)), at, member)
    for reference in scene.schema.references_from(row.type):
        if not reference.many and all(pointers.head(at) in readable for at in reference.pointers):
            for target in scene.referents(reference, row)[:1]:
                for cell, value in target.cells.items():
                    if is_scalar(value) and is_field(cell):
                        at = pointers.child("", cell)
                        yield Source(Related(reference, at), at, value)
                for onward in scene.schema.references_from(target.type):
                    at = onward.pointers[-1]
                    if at.count("/") > 1 and is_scalar(value := pointers.get(target.cells, at)):
                        yield Source(Related(reference, at), at, value)
