"""Embedded copies of other entities: which entity each shows, through which view, and in which order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from math import factorial, prod

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import FACET, Reference, shown_name
from tracetwin.core.state import Row
from tracetwin.language.aggregates import Aggregate
from tracetwin.language.apply import applied
from tracetwin.language.embeds import Links, Members, PerEntity, embedded, in_order, linked_ids
from tracetwin.language.follow import Follow
from tracetwin.language.inputs import Field
from tracetwin.language.links import address_of, copies_in, id_member, named_ids, sort_key, source_of
from tracetwin.language.lists.order import Order
from tracetwin.language.rows import Referrers
from tracetwin.language.structures import Object
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import STEP
from tracetwin.learn.synthesis.expressions.inputs import fields_of, inputs
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.selections import selections
from tracetwin.values import pointers
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    JsonObject,
    as_text,
    distinct,
    equal,
    frozen,
    is_empty,
    is_scalar,
)


def lookups(question: Question) -> Iterator[Candidate]:
    for reference in () if question.within else question.references:
        if reference.cell == pointers.head(question.pointer) and id_member(reference):
            yield from map(Candidate, filter(None, [_lookup(question, reference)]))


def other_views(question: Question) -> Iterator[Candidate]:
    """Some routes show a reference in another variant: as ids, or as copies with other members."""
    if question.within or question.type is None:
        return
    cell = pointers.head(question.pointer)
    for reference in question.references:
        if cell == reference.cell or shown_name(cell) != reference.cell:
            continue
        if id_member(reference) and reference.cell not in question.type.formulas:
            continue  # the row's own copies follow no rule, so they cannot be made from an id
        spelling = _spelling(question, reference)
        view = _lookup(question, spelling) if id_member(spelling) else Links(spelling)
        empty: Json = next(filter(is_empty, question.values), [] if reference.many else None)
        if view and _name_the_same(question, reference, spelling):
            yield Candidate(replace(view, source=reference, empty=empty))


def children(question: Question) -> Iterator[Candidate]:
    """An array holds the entities that refer to this one, or their ids; perhaps only those in one state."""
    context = question.context
    are_arrays = all(isinstance(value, list) for value in question.values) and any(question.values)
    if (
        not are_arrays
        or not context.row
        or shown_name(question.name) in question.history.sent[context.row.type]
    ):
        return
    for rows, *others in selections(question):
        reference, id_field = rows.reference, context.schema.types[rows.reference.type].id_field
        # Where both ends are lists of links, writes may go to either, so both are stored.
        are_both_links = (
            reference.cell.startswith(FACET) and question.name.startswith(FACET)
            if reference.pointers
            else True
        )
        if others or are_both_links or not id_field or not _holds_just(question, rows, id_field):
            continue
        for ordered in _orders(question, rows, id_field):
            if element := _child_view(question, ordered, id_field):
                yield Candidate(Aggregate("list", (ordered,), element), STEP * bool(rows.where))


def repeated_links(question: Question) -> Iterator[Candidate]:
    """A reference that no write sends repeats another: it is the first of an array, or its entity's name."""
    cell = pointers.head(question.pointer)
    if question.within or question.type is None or cell in question.history.sent[question.type.name]:
        return
    own = {link.target: link for link in question.references if link.cell == cell and not link.many}
    rows = [example.context.row for example in question.examples if example.context.row]
    for other in (link for link in question.references if link.target in own and link.cell != cell):
        address, by = question.context.schema.types[other.target].address, own[other.target].target_pointers
        if any(len(row.addresses(other.pointers)) > 1 for row in rows):
            yield Candidate(applied("first", Field(pointers.child("", other.cell))))
        elif not other.many and other.target_pointers == address != by and not id_member(own[other.target]):
            yield Candidate(Follow(other, Field(by[-1])))


def resolved_names(question: Question) -> Iterator[Candidate]:
    """A reference is sent by name and stored by id."""
    example, reference = question.telling, question.reference
    if reference is None or not is_scalar(example.value):
        return
    *scope, id = reference.target_pointers
    targets = example.context.state.tables[reference.target].find((id,), [as_text(example.value)])
    for target, source in product(targets, inputs(question, example, "body", "element")):
        for cell, name in target.cells.items():
            if name and isinstance(name, str) and name == source.value:
                by_name = replace(reference, target_pointers=(*scope, pointers.child("", cell)))
                yield Candidate(Follow(by_name, Field(id), key=source.expression))


def _ids_in(array: list[Json], id_field: str) -> list[Json]:
    return [copy.get(id_field) if isinstance(copy, dict) else copy for copy in array]


def _holds_just(question: Question, rows: Referrers, id_field: str) -> bool:
    """Whether each array has those rows, in whatever order."""
    return all(
        set(map(frozen, _ids_in(example.value, id_field)))
        == {frozen(row.cells.get(id_field)) for row in _found(rows, example)}
        for example in question.examples
    )


def _found(rows: Referrers, example: Example) -> list[Row]:
    return rows.find(example.context, example.context.row) or []


def _orders(question: Question, rows: Referrers, id_field: str) -> Iterator[Referrers]:
    """By age, by id, as they were linked, or by a field. One with ties leaves some of the order to chance."""

    def by(at: str, falls: bool) -> Referrers:
        return replace(rows, order=Order(((at, falls),), collation="ignoring case"))

    def never_ties(at: str) -> bool:
        keys = ([shown.context.value(row, at) for row in _found(rows, shown)] for shown in question.examples)
        return all(UNKNOWN not in values and len(distinct(values)) == len(values) for values in keys)

    yield from (rows, replace(rows, order=Order(newest_first=True)))
    yield from (by(pointers.child("", id_field), falls) for falls in (False, True))
    yield replace(rows, moved_last=True)
    for child in _found(rows, question.telling)[:1]:
        places = [
            at
            for at, value in fields_of(question.telling.context, child)
            if is_scalar(value) and never_ties(at)
        ]
        places.sort(key=lambda at: not lexicon.suggests(at, lexicon.PLACE | lexicon.TITLE))
        yield from (by(at, falls) for falls in (False, True) for at in places)


def _child_view(question: Question, rows: Referrers, id_field: str) -> Expression | None:
    """How each child is shown, if each array has them all, in this order."""
    copies = []
    for example in question.examples:
        found = _found(rows, example)
        if _ids_in(example.value, id_field) != [row.cells.get(id_field) for row in found]:
            return None
        pairs = zip(found, example.value, strict=True)
        copies += [Example(example.context.about(row), copy, example.ordinal) for row, copy in pairs]
    if not all(isinstance(copy.value, dict) for copy in copies):
        return Field(pointers.child("", id_field))
    members = _view(question, copies)
    ruled = {name: rule for name, rule in members.items() if rule}
    return (
        Object(ruled) if ruled == members and ruled[id_field] == Field(pointers.child("", id_field)) else None
    )


def _lookup(question: Question, reference: Reference) -> Links | None:
    """The view that the examples show, if any of them is a copy of a known entity."""
    copies, strangers = _by_source(question, reference)
    if not copies:
        return None
    members = _view(question, copies)
    return _ordered(question, embedded(reference, members, strangers), list(members))


def _name_the_same(question: Question, kept: Reference, shown: Reference) -> bool:
    """On the rows as they first stood. After a write, one view is out of date until it is read again."""
    pairs = [(linked_ids(kept, row.cells), linked_ids(shown, row.cells)) for row in question.rows]
    known = [pair for pair in pairs if UNKNOWN not in pair[0] + pair[1]]
    return any(ours for ours, _ in known) and all(ours == theirs for ours, theirs in known)


def _view(question: Question, copies: list[Example]) -> Members:
    """A rule for each member of some copies, whose contexts point at their sources."""
    copies = list({(id(example.context.row), frozen(example.value)): example for example in copies}.values())
    assert copies[0].context.row
    source_type = copies[0].context.schema.types[copies[0].context.row.type]
    about_source = replace(question, type=source_type, settled=None, within=(*question.within, "a copy"))
    members: Members = {}
    for name in dict.fromkeys(name for copy in copies for name in copy.value):
        examples = [replace(copy, value=copy.value.get(name, ABSENT)) for copy in copies]
        members[name] = _member(replace(about_source, pointer=pointers.child("", name), examples=examples))
    return members


def _member(question: Question) -> Expression | None:
    if question.survives(same_field := Field(question.pointer)):
        return same_field
    rule = question.answer(question)
    by_source = {address_of(example.context): example.value for example in question.examples}
    # What the copies of one source show says nothing of the copies of another.
    untested = rule and len(by_source) == 1 and not is_empty(rule.constant())
    if rule and not untested:
        return rule
    if all(equal(by_source[address_of(example.context)], example.value) for example in question.examples):
        return PerEntity(by_source)
    return None


def _by_source(question: Question, reference: Reference) -> tuple[list[Example], dict[str, Json]]:
    """The copies whose sources are known, each as an example about its source, and the strangers."""
    copies: list[Example] = []
    others: dict[str, list[Json]] = {}
    for example in question.examples:
        assert example.context.row
        for copy in copies_in(example.value):
            if source := source_of(example.context.state, reference, example.context.row, copy):
                copies.append(Example(example.context.about(source), copy, example.ordinal))
            else:
                others.setdefault(as_text(copy.get(id_member(reference))), []).append(copy)
    return copies, {id: seen[0] if len(distinct(seen)) == 1 else None for id, seen in others.items()}


def _spelling(question: Question, reference: Reference) -> Reference:
    at = question.pointer + ("/*" if reference.many else "")
    if any(map(copies_in, question.values)):
        at += reference.target_pointers[-1]
    return replace(reference, pointers=(*reference.pointers[:-1], at))


def _ordered(question: Question, view: Links, members: list[str]) -> Links:
    """The view with the orders that its arrays stand in. People sort by name, and databases by id."""

    def fits(order: Order) -> bool:
        return all(in_order(question.context, reference, order, copies) == copies for copies in arrays)

    reference, id = view.reference, id_member(view.reference)
    # The examples are a sample, which may miss the one array that rules an order out.
    shown = [*question.values, *question.held]
    arrays = [copies for value in shown if len(copies := copies_in(value)) > 1]
    # A member in which no two copies differ sorts nothing.
    telling = [
        name
        for name in members
        if any(len({sort_key(copy.get(name)) for copy in copies}) > 1 for copies in arrays)
    ]
    orders: list[Order] = []
    for name in sorted(telling, key=lambda name: (name.lower() not in lexicon.TITLE, name != id))[:2]:
        keys = ((pointers.child("", name), False),)
        by_name = (Order(keys, collation=collation) for collation in ("ignoring case", "by code point"))
        orders += islice((order for order in by_name if fits(order)), 1)
    if not orders:
        return view
    links = {tuple(named_ids(reference, {reference.cell: copies})) for copies in arrays}
    by_chance = prod(factorial(min(len(ids), lexicon.BEYOND_CHANCE)) for ids in links) < lexicon.BEYOND_CHANCE
    if by_chance and not _was_rearranged(question, reference):
        orders.append(Order())
    elif by_chance and reference.cell.startswith(FACET):
        view = replace(view, only=tuple(sorted(links)))  # a join, which a database may give in any order
    return replace(view, orders=tuple(orders))


def _was_rearranged(question: Question, reference: Reference) -> bool:
    """Whether a write left several links that it neither found nor was sent in that order."""
    history = question.history
    for ordinal, targets in history.targets.items():
        for target in (target for target in targets if target.type == reference.type):
            left = history.outcomes.get((ordinal, target.key), {})
            found = history.before[ordinal].row(target.type, target.key)
            copies = copies_in(left.get(reference.cell))
            if len(copies) < 2 or (found and named_ids(reference, found.cells) == named_ids(reference, left)):
                continue
            if not any(_names_in_turn(sent, copies) for _, sent in pointers.walk(target.body, arrays=False)):
                return True
    return False


def _names_in_turn(sent: Json, copies: list[JsonObject]) -> bool:
    if not isinstance(sent, list) or len(sent) != len(copies):
        return False
    pairs = zip(sent, copies, strict=True)
    return all(leaf in copy.values() for element, copy in pairs for _, leaf in pointers.leaves(element))
