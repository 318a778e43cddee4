"""The values that an example's value could have come from."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from tracetwin.core.context import EvalContext, Stop
from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import FACET, Reference, is_field, shown_name
from tracetwin.language.follow import Follow
from tracetwin.language.inputs import Element, Field, PathValue, QueryValue, Sent
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, as_text, distinct, frozen, is_empty, is_scalar
from tracetwin.values.text import names_relate, words

# Bodies can be huge, and what lies deep inside one is seldom copied out of it.
_MAX_SOURCES = 400
# In a wider row, trying every cell against every other would make a build quadratic in the number of fields.
_MAX_CELLS = 30

Origin = Literal["element", "body", "path", "query", "row", "parent", "original"]


class Source(NamedTuple):
    expression: Expression
    origin: Origin
    pointer: str  # for its names
    value: Json
    reference: Reference | None = None  # that leads to the parent

    @property
    def name(self) -> str:
        return shown_name(pointers.last_name(self.pointer))

    @property
    def is_sent(self) -> bool:
        return self.origin in ("element", "body")


def sources(question: Question, example: Example, *origins: Origin) -> list[Source]:
    """The nearest first: the element in hand, the call, the row, and what the row refers to."""
    found = [source for group in _groups(question, example.context) for source in group.all]
    return [source for source in found if source.origin in origins] if origins else found


def equal_sources(question: Question, example: Example) -> list[Source]:
    """Those of the sources that hold the example's very value."""
    key = frozen(example.value)
    return [source for group in _groups(question, example.context) for source in group.by_value.get(key, ())]


def namesakes(question: Question, example: Example, *origins: Origin) -> list[Source]:
    """Those of the sources that are named for the same thing as the value."""
    found = sources(question, example, *origins)
    return [source for source in found if pointers_relate(question.pointer, source.pointer)]


@lru_cache(maxsize=65536)
def pointers_relate(one: str, other: str) -> bool:
    """Whether two places are named for the same thing, as `/site/id` and `/site` are."""
    ours, theirs = (_names(pointer) for pointer in (one, other))
    return bool(ours and theirs) and (
        names_relate(ours[-1], theirs[-1])
        or (ours[-1].lower() == "id" and names_relate("_".join(ours), theirs[-1]))
    )


def is_bare(example: Example) -> bool:
    """Whether a call sends nothing, or only which entity it means, as `{"note_id": 7}` does."""
    context = example.context
    if is_empty(context.body) or context.before is None:
        return is_empty(context.body)
    address = context.before.addresses(context.schema.types[context.before.type].address)
    sent = [as_text(value) for _, value in pointers.leaves(context.body) if is_scalar(value)]
    return not context.parameters and tuple(sent) in address


class _Group:
    def __init__(self, owner: object, found: Iterable[Source]) -> None:
        self.owner = owner  # held, so that its id stays taken
        self.all = list(found)
        self.by_value: dict[Hashable, list[Source]] = {}
        for source in self.all:
            self.by_value.setdefault(frozen(source.value), []).append(source)


def _groups(question: Question, context: EvalContext) -> list[_Group]:
    def group(name: Hashable, owner: object, find: Callable[[], Iterable[Source]]) -> _Group:
        if (name, id(owner)) not in question.memo:
            question.memo[name, id(owner)] = _Group(owner, find())
        found: _Group = question.memo[name, id(owner)]
        return found

    if question.purpose == "formula" and _could_be_anything(question):
        return []
    groups = []
    if context.element is not ABSENT:
        named = question.pointer if "/*" in question.pointer and not isinstance(context.element, dict) else ""
        groups.append(
            group(
                ("element", named),
                context.element,
                lambda: _inside(Element, "element", context.element, named),
            )
        )
    if question.purpose != "formula":
        groups.append(group("body", context.body, lambda: _inside(Sent, "body", context.body)))
        groups.append(group("target", context.call, lambda: _of_target(context)))
    if context.row:
        groups.append(
            group(
                ("row", question.settled, id(context.state)), context.row, lambda: _of_row(question, context)
            )
        )
    if question.purpose == "create":
        groups.append(group("original", context.call, lambda: _of_the_original(question, context)))
    return groups


def _likeliest_cells(question: Question, context: EvalContext, cells: list[str]) -> list[str]:
    """The cells that share a word with the value or its name, the first few, and its neighbours."""
    key = "likeliest cells", question.pointer, question.settled, context.row and context.row.type
    if key not in question.memo:
        row, own = question.telling.context.row, pointers.head(question.pointer) if question.pointer else ""
        wanted = _words_in(f"{question.name} {question.telling.value}")
        readable = [cell for cell in cells if question.settled is None or cell in question.settled]
        held = row.cells if row else {}
        shared = {cell: len(wanted & _words_in(f"{cell} {held.get(cell, '')}")) for cell in readable}
        related = sorted(filter(shared.__getitem__, readable), key=lambda cell: -shared[cell])
        place = cells.index(own) if own in cells else 0
        near = cells[max(0, place - _MAX_CELLS // 10) : place + _MAX_CELLS // 10]
        chosen = {*related[: _MAX_CELLS // 2], *readable[: _MAX_CELLS // 3], *near}
        question.memo[key] = [cell for cell in readable if cell in chosen]
    likeliest: list[str] = question.memo[key]
    return likeliest


@lru_cache(maxsize=8192)
def _words_in(text: str) -> frozenset[str]:
    return frozenset(words(text[:500]))


def _could_be_anything(question: Question) -> bool:
    """A field that is the same on all entities follows from every other that is."""
    return (
        is_field(pointers.head(question.pointer))
        and not question.is_a_branch
        and len(distinct(question.values)) < 2
    )


def _names(pointer: str) -> list[str]:
    return [shown_name(step) for step in pointers.steps(pointer) if step != "*" and not step.isdecimal()]


def _inside(
    node: Callable[[str], Expression], origin: Origin, value: Json, named: str = ""
) -> Iterator[Source]:
    for at, found in islice(pointers.walk(value), _MAX_SOURCES):
        if not isinstance(found, Blank):
            yield Source(node(at), origin, at or named, found)


def _of_target(context: EvalContext) -> Iterator[Source]:
    for name, value in context.parameters.items():
        yield Source(PathValue(name), "path", f"/{name}", value)
    for name, value in context.call.query:
        yield Source(QueryValue(name), "query", pointers.child("", name), value)


def _of_row(question: Question, context: EvalContext) -> Iterator[Source]:
    if (row := context.row) is None:
        return
    cells = dict.fromkeys([*row.cells, *context.schema.types[row.type].formulas])
    readable = [cell for cell in cells if question.settled is None or cell in question.settled]
    if len(readable) > _MAX_CELLS:
        readable = [cell for cell in _likeliest_cells(question, context, list(cells)) if cell in cells]
    if question.purpose == "update":
        readable = [cell for cell in readable if cell != pointers.head(question.pointer)]
    readable.sort(key=lambda cell: not is_field(cell))
    places = [pointers.child("", cell) for cell in readable]
    values = {at: Example(context, ABSENT, 0).outcome(Field(at)) for at in places}
    for at, value in values.items():
        if not isinstance(value, Blank | Stop):
            yield Source(Field(at), "row", at, value)
    for outer, value in values.items():
        for name, member in value.items() if isinstance(value, dict) else ():
            yield Source(Field(at := pointers.child(outer, name)), "row", at, member)
            # A facet holds a whole answer, so its fields may lie within an envelope.
            for inner, field in (
                member.items() if pointers.head(at)[0] == FACET and isinstance(member, dict) else ()
            ):
                yield Source(Field(pointers.child(at, inner)), "row", pointers.child(at, inner), field)
    for reference in context.schema.references_from(row.type):
        if not reference.many and all(pointers.head(at) in readable for at in reference.pointers):
            for parent in context.referents(reference, row)[:1]:
                places = [pointers.child("", cell) for cell in parent.cells if is_field(cell)]
                places += [onward.pointers[-1] for onward in context.schema.references_from(parent.type)]
                for at in dict.fromkeys(places):
                    if is_scalar(value := pointers.get(parent.cells, at)):
                        yield Source(Follow(reference, Field(at)), "parent", at, value, reference)


def _of_the_original(question: Question, context: EvalContext) -> Iterator[Source]:
    """The fields of the entity that a call makes a copy of, as `POST /boards/7/duplicate` does."""
    type = question.type
    if type is None or type.id_field is None or len(context.parameters) != len(type.address):
        return
    *_, parameter = context.parameters
    if f"/{context.parameters[parameter]}/" not in context.call.path:
        return
    reference = Reference(type.name, type.address, type.name, type.address)
    for original in context.state.tables[type.name].find(type.address, list(context.parameters.values()))[:1]:
        for cell, value in original.cells.items():
            if is_field(cell) and not isinstance(value, Blank):
                at = pointers.child("", cell)
                yield Source(Follow(reference, Field(at), PathValue(parameter)), "original", at, value)
