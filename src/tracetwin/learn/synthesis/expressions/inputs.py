"""The pool of inputs: what an example's value could have come from."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import Literal, NamedTuple

from tracetwin.core.context import EvalContext, Stop
from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import FACET, Reference, is_field, shown_name
from tracetwin.core.state import Row
from tracetwin.language.follow import Follow
from tracetwin.language.functions.numbers import as_number
from tracetwin.language.inputs import Element, Field, PathValue, QueryValue, Sent
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Blank, Json, as_text, distinct, equal, is_empty, is_scalar
from tracetwin.values.text import names_relate, stems, words

# Bodies can be huge, and what lies deep inside one is seldom copied out of it.
_MAX_MEMBERS = 400
# In a wider row, trying every cell against every other would make a build quadratic in the number of fields.
_MAX_CELLS = 30

# A parent is an entity that the row or the call refers to, and an original the one that the call copies.
Origin = Literal["element", "body", "path", "query", "row", "parent", "original"]

_IN_THE_CALL = frozenset({"element", "body", "path", "query"})


class Input(NamedTuple):
    expression: Expression
    origin: Origin
    pointer: str  # for its names
    value: Json  # in the example that it was drawn from
    reference: Reference | None = None  # that leads to the parent

    @property
    def name(self) -> str:
        return shown_name(pointers.last_name(self.pointer))

    @property
    def is_sent(self) -> bool:
        return self.origin in ("element", "body")

    @property
    def is_an_amount(self) -> bool:
        return is_an_amount(self.name, self.value)

    @property
    def is_own_field(self) -> bool:
        return self.origin in ("row", "original") and self.pointer.count("/") == 1


def inputs(question: Question, example: Example, *origins: Origin) -> list[Input]:
    """The nearest first: the element in hand, the call, the row, and the entities that those name."""
    context = example.context
    if _could_be_anything(question):
        return []
    pool = _called(question, context)
    if context.row and not (origins and _IN_THE_CALL.issuperset(origins)):
        key = "held", question.purpose, question.pointer, question.settled
        pool = pool + question.remembered(key, lambda: list(_held(question, context, pool)), context)
    return [found for found in pool if found.origin in origins] if origins else pool


def equal_inputs(question: Question, example: Example, *origins: Origin) -> list[Input]:
    """Those that hold the example's very value."""
    value, pool = example.value, inputs(question, example, *origins)
    return [found for found in pool if found.value == value and equal(found.value, value)]


def namesakes(question: Question, example: Example, *origins: Origin) -> list[Input]:
    """Those that are named for the same thing as the value."""
    pool = inputs(question, example, *origins)
    return [found for found in pool if pointers_relate(question.pointer, found.pointer)]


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


def is_an_amount(name: str, value: Json) -> bool:
    """Whether a value is a number to reckon with, and no id or time."""
    return as_number(value) is not None and not read_clock(value) and "id" not in words(name)


def fields_of(context: EvalContext, row: Row) -> Iterator[tuple[str, Json]]:
    """The pointer and value of each field that a row is known to have, and of each reference."""
    cells = dict.fromkeys([*row.cells, *context.schema.types[row.type].formulas])
    places = [pointers.child("", cell) for cell in cells if is_field(cell)]
    places += [reference.pointers[-1] for reference in context.schema.references_from(row.type)]
    about = Example(context.about(row), ABSENT, 0)
    for at in dict.fromkeys(places):
        if not isinstance(value := about.outcome(Field(at)), Blank | Stop):
            yield at, value


def _called(question: Question, context: EvalContext) -> list[Input]:
    called: list[Input] = []
    if context.element is not ABSENT:
        # An element that is no object goes by the name of the array that it is stored in.
        name = question.pointer if "/*" in question.pointer and not isinstance(context.element, dict) else ""
        called += _inside(Element, "element", context.element, name)
    if question.purpose != "formula":
        called += question.remembered("call", lambda: list(_of_call(context)), context.call, context.body)
    return called


def _held(question: Question, context: EvalContext, called: list[Input]) -> Iterator[Input]:
    row = context.row
    assert row
    readable = _readable_cells(question, context, row)
    owners = row, context.state, context.schema
    own = [
        found
        for cell in readable
        for found in question.remembered(("cell", cell), partial(_of_cell, context, cell), *owners)
    ]
    yield from sorted(own, key=lambda found: found.pointer.count("/"))
    for reference in context.schema.references_from(row.type):
        if not reference.many and all(pointers.head(at) in readable for at in reference.pointers):
            for parent in context.referents(reference, row)[:1]:
                of_parent = partial(_of_parent, context, reference, parent)
                yield from question.remembered(reference, of_parent, parent, context.state, context.schema)
    if question.purpose in ("create", "update"):
        yield from _of_named_entities(question, context, called)


def _could_be_anything(question: Question) -> bool:
    """A field that is the same on all entities follows from every other that is."""
    if question.purpose != "formula" or question.is_a_branch or question.varies:
        return False
    return is_field(pointers.head(question.pointer)) and len(distinct(question.values)) < 2


def _readable_cells(question: Question, context: EvalContext, row: Row) -> list[str]:
    cells = list(dict.fromkeys([*row.cells, *context.schema.types[row.type].formulas]))
    own = pointers.head(question.pointer) if question.pointer else ""
    readable = [cell for cell in cells if question.settled is None or cell in question.settled]
    if len(readable) > _MAX_CELLS:
        # Those that share a word with the value or its name, a status, the first few, and its neighbours.
        wanted = _words_in(f"{question.name} {question.telling.value}") | lexicon.STATUS
        held = (question.telling.context.row or row).cells
        shared = {cell: len(wanted & _words_in(f"{cell} {held.get(cell, '')}")) for cell in readable}
        related = sorted(filter(shared.__getitem__, readable), key=lambda cell: -shared[cell])
        place = cells.index(own) if own in cells else 0
        near = cells[max(0, place - _MAX_CELLS // 10) : place + _MAX_CELLS // 10]
        chosen = {*related[: _MAX_CELLS // 2], *readable[: _MAX_CELLS // 3], *near}
        readable = [cell for cell in readable if cell in chosen]
    if question.purpose == "update" and own in readable:
        readable.remove(own)
    return sorted(readable, key=lambda cell: not is_field(cell))


@lru_cache(maxsize=8192)
def _words_in(text: str) -> frozenset[str]:
    return frozenset(words(text[:500]))


def _names(pointer: str) -> list[str]:
    return [shown_name(step) for step in pointers.steps(pointer) if step != "*" and not step.isdecimal()]


def _inside(
    node: Callable[[str], Expression], origin: Origin, value: Json, name: str = ""
) -> Iterator[Input]:
    for at, member in islice(pointers.walk(value), _MAX_MEMBERS):
        if not isinstance(member, Blank):
            yield Input(node(at), origin, at or name, member)


def _of_call(context: EvalContext) -> Iterator[Input]:
    yield from _inside(Sent, "body", context.body)
    for name, value in context.parameters.items():
        yield Input(PathValue(name), "path", f"/{name}", value)
    for name, value in context.call.query:
        yield Input(QueryValue(name), "query", pointers.child("", name), value)


def _of_cell(context: EvalContext, cell: str) -> list[Input]:
    """A cell and its members. A facet holds a whole answer, so its fields may lie within an envelope."""
    place, depth = pointers.child("", cell), 2 if cell.startswith(FACET) else 1
    if isinstance(value := Example(context, ABSENT, 0).outcome(Field(place)), Blank | Stop):
        return []
    members = islice(pointers.walk(value, arrays=False), _MAX_MEMBERS)
    return [
        Input(Field(place + at), "row", place + at, held) for at, held in members if at.count("/") <= depth
    ]


def _of_parent(context: EvalContext, reference: Reference, parent: Row) -> list[Input]:
    return [
        Input(Follow(reference, Field(at)), "parent", at, value, reference)
        for at, value in fields_of(context, parent)
        if is_scalar(value)
    ]


def _of_named_entities(question: Question, context: EvalContext, called: list[Input]) -> Iterator[Input]:
    """Those that the call names, though the row does not: `POST /boards/7/copy`, or a line's `dish_id`."""
    for key in called:
        if is_scalar(key.value) and (reference := _reference_by(question, context, key)):
            by_path = key.origin == "path"
            address = list(context.parameters.values()) if by_path else [as_text(key.value)]
            for entity in context.state.tables[reference.target].find(reference.target_pointers, address)[:1]:
                for at, value in fields_of(context, entity):
                    found = Input(
                        Follow(reference, Field(at), key.expression), "parent", at, value, reference
                    )
                    yield found._replace(origin="original", reference=None) if by_path else found


def _reference_by(question: Question, context: EvalContext, key: Input) -> Reference | None:
    if (type := question.type) is None:
        return None
    own = Reference(type.name, type.address, type.name, type.address)
    if key.origin == "path":
        is_the_last = [key.pointer[1:]] == list(context.parameters)[len(type.address) - 1 :]
        is_copied = question.purpose == "create" and type.id_field and f"/{key.value}/" in context.call.path
        return own if is_the_last and is_copied else None
    by_noun = question.remembered(
        "types by noun",
        lambda: {stems(other.name): other for other in context.schema.types.values() if not other.scope},
        context.schema,
    )
    target = by_noun.get(stems(key.name) - {"id"}) if key.origin == "element" else None
    if target is None or target.id_field is None:
        return None
    return replace(own, pointers=target.address, target=target.name, target_pointers=target.address)
