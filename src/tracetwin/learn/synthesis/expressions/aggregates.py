"""Numbers and arrays that sum up other entities."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference, is_field
from tracetwin.language.aggregates import Aggregate, Ancestors, Referrers, Results
from tracetwin.language.apply import applied, template
from tracetwin.language.cases import look_up
from tracetwin.language.doubts import Assumed
from tracetwin.language.inputs import Constant, Field
from tracetwin.language.links import address_of, tree_references
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import STEP
from tracetwin.learn.synthesis.expressions.pages import pages_of
from tracetwin.learn.synthesis.expressions.question import Candidate, Question, entities_in
from tracetwin.learn.synthesis.expressions.sources import sources
from tracetwin.values import pointers
from tracetwin.values.data import (
    UNKNOWN,
    Json,
    as_text,
    distinct,
    is_empty,
    is_integer,
    is_scalar,
    kind,
    quoted,
)
from tracetwin.values.ids import is_digits
from tracetwin.values.text import is_word, names_relate, stems, words

Counted = tuple[Referrers, ...]


def counts(question: Question) -> Iterator[Candidate]:
    """All of a type, or those that refer to this one or its descendants; perhaps only in one state."""
    if question.type is None or not all(map(is_integer, question.values)) or min(question.values) < 0:
        return
    name = stems(question.name) or stems(question.type.name)
    if any(question.values) or _may_count_nothing_yet(question, name):
        for counted in sorted(_countable(question), key=lambda counted: -_naming(name, counted)):
            yield from _fitted(question, name, counted)
            # A count that is named for a type may leave out one state, such as the cancelled.
            if counted[0].where and _naming(name, counted) == 1 and question.varies:
                every = Aggregate("count", (replace(counted[0], where=(), equals=()),))
                yield Candidate(applied("minus", every, Aggregate("count", counted)), STEP)


def sums(question: Question) -> Iterator[Candidate]:
    """A field of the entities that refer to this one, added up."""
    context = question.telling.context
    if set(map(kind, question.values)) != {"number"} or not any(question.values) or not context.row:
        return
    for reference in context.schema.references_to(context.row.type):
        for cell in _addends(question, reference):
            terms = Aggregate("list", (Referrers(reference),), Field(pointers.child("", cell)))
            is_named = names_relate(question.name, cell)
            if len(distinct(question.values)) < lexicon.ENOUGH_VALUES - is_named or not question.survives(
                replace(terms, operation="sum")
            ):
                continue
            # As `amount_refunded` names both the `amount` and the refunds.
            says_so = is_named and lexicon.has_word_starting(
                question.name, (*stems(reference.type), *lexicon.SUM)
            )
            if says_so or any(
                sum(map(bool, found)) > 1 for found in question.outcomes(terms) if found is not UNKNOWN
            ):
                shown = {address_of(example.context): 0 for example in question.examples}
                total = replace(terms, operation="sum", unseen=_unseen(question, shown))
                is_fractional = all(isinstance(value, float) for value in question.values)
                yield Candidate(applied("as a fraction", total) if is_fractional else total)


def values_in_use(question: Question) -> Iterator[Candidate]:
    """An array holds each value that a field has on any entity. Or an object counts each value."""
    context = question.context
    longest = max(question.values, key=lambda value: len(value) if isinstance(value, list | dict) else 0)
    is_about_one_entity = context.row and context.schema.types[context.row.type].id_field
    if is_about_one_entity or not isinstance(longest, list | dict) or len(longest) < 2:
        return
    is_tally = isinstance(longest, dict)
    if not all(isinstance(name, str) for name in longest) or (
        isinstance(longest, dict) and not all(map(is_integer, longest.values()))
    ):
        return
    for type, rows in question.history.rows.items():
        cells = (
            cell
            for row in (rows if context.schema.types[type].id_field else ())
            for cell, value in row.cells.items()
            if is_field(cell) and _holds_one_of(value, longest)
        )
        for cell in dict.fromkeys(cells):
            yield Candidate(
                Aggregate("tally" if is_tally else "set", (_all(type),), Field(pointers.child("", cell)))
            )


def ancestry(question: Question) -> Iterator[Candidate]:
    """The depth of an entity in its tree, or a text that joins one field of each of its ancestors."""
    context, values = question.context, question.values
    for tree in tree_references(context.schema, context.row.type) if context.row else ():
        depth = Aggregate("count", (Ancestors(tree),))
        if all(map(is_integer, values)) and len(set(values)) > 1:
            is_common = len(entities_in(question.examples)) >= lexicon.ENOUGH_ENTITIES
            if is_common or lexicon.suggests(question.name, lexicon.DEPTH):
                yield from map(Candidate, (applied("minus", depth, Constant(1)), depth))
        elif all(isinstance(value, str) for value in values):
            nested = (
                example
                for example in reversed(question.examples)
                if example.outcome(depth) not in (1, UNKNOWN)
            )
            for example in islice(nested, 1):
                yield from map(Candidate, _lineages(question, example, tree))


def totals(question: Question) -> Iterator[Candidate]:
    """A number in an answer counts the entities that match, or those that it shows."""
    values, name = question.values, question.name
    if question.context.row or not all(is_integer(value) or is_digits(value) for value in values):
        return
    is_named = not name or (
        lexicon.suggests(name, lexicon.TOTAL) and not lexicon.suggests(name, lexicon.PAGE)
    )
    if len(distinct(values)) > 1 or is_named:
        matching, shown = (Aggregate("count", (Results(matching),)) for matching in (True, False))
        is_plainly_all = not question.context.page or not name or "total" in stems(name)
        readings = [Candidate(matching), Candidate(shown, STEP if is_plainly_all else 0)]
        if isinstance(values[0], str):
            readings = [Candidate(applied("as text", count), cost) for count, cost in readings]
        yield from (Candidate(count) for count, _ in question.choose(readings))


def subtotals(question: Question) -> Iterator[Candidate]:
    """A number counts the matching entities that have some flag or state, or sums one of their fields."""
    rows = [row for page in pages_of(question) for row in page.shown[:20]]
    if not rows or not all(map(is_integer, question.values)) or not any(question.values):
        return
    context, states = question.context, list[tuple[str, Json]]()
    for cell in dict.fromkeys([*rows[0].cells, *context.schema.types[rows[0].type].formulas]):
        value = context.field(rows[0], cell)
        if isinstance(value, bool) and any(stem in question.name.lower() for stem in stems(cell)):
            states += [(cell, False), (cell, True)]
        elif is_integer(value) and stems(cell) & stems(question.name) - lexicon.TOTAL:
            yield Candidate(Aggregate("sum", (Results(),), Field(pointers.child("", cell))))
    states += [pair for row in rows for pair in row.cells.items() if pair[1] in words(question.name)]
    for cell, state in dict.fromkeys(states):
        one_if_so = look_up(Field(pointers.child("", cell)), [(state, 1)], Constant(0))
        yield Candidate(Aggregate("sum", (Results(),), one_if_so))


def _fitted(question: Question, name: frozenset[str], counted: Counted) -> Iterator[Candidate]:
    """With what each counter holds beyond the rows that are known, if the evidence is enough."""
    rule = Aggregate("count", counted)
    remainders: dict[str, int] = {}
    seen: dict[str, set[int]] = {}
    for example in question.examples:
        if is_integer(count := rule.evaluate(example.context)):
            address, remainder = address_of(example.context), example.value - count
            if remainder < 0 or remainders.setdefault(address, remainder) != remainder:
                return
            if remainder and _was_created(question, example.context):
                return
            seen.setdefault(address, set()).add(count)
    is_named = _naming(name, counted) > 1
    has_moved = any(len(numbers) > 1 for numbers in seen.values())
    counts_something = _naming(name, counted) > 0 or not lexicon.COUNT.isdisjoint(name)
    if not seen or not any(question.values):
        if seen and is_named:
            rest = name - lexicon.COUNT - _nouns(counted[0])
            says_all = len(rest) <= len(counted[0].where)
            why = f"{quoted(question.name)} was 0 in every recorded answer."
            yield Candidate(
                rule if says_all else look_up(rule, [(0, 0)], Assumed(rule, why, "unknown-value"))
            )
    elif not any(remainders.values()):
        if counts_something or has_moved or len(set().union(*seen.values())) >= lexicon.ENOUGH_VALUES:
            yield Candidate(rule)
    elif is_named or (has_moved and counts_something):
        yield Candidate(replace(rule, unseen=_unseen(question, remainders)), lexicon.MARGIN / 2)


def _countable(question: Question) -> Iterator[Counted]:
    """The simplest first."""
    context = question.context
    if context.row and context.schema.types[context.row.type].id_field:
        plain = list(map(Referrers, context.schema.references_to(context.row.type)))
    elif context.page and question.type:
        plain = [_all(question.type.name)]
    else:
        plain = [_all(type.name) for type in context.schema.types.values() if type.id_field and context.row]
    yield from zip(plain)
    referring = tuple(rows for rows in plain if rows.reference.pointers)
    if len({rows.reference.type for rows in referring}) == len(referring) > 1:
        yield referring
    for tree in tree_references(context.schema, context.row.type) if context.row else ():
        yield from ((replace(rows, below=tree),) for rows in referring)
    for rows in plain:
        for pointer, state in _states(question, rows.reference.type):
            yield (replace(rows, where=(pointer,), equals=(state,)),)


def _all(type: str) -> Referrers:
    return Referrers(Reference(type, (), "", ()))


def _nouns(rows: Referrers) -> frozenset[str]:
    """The words that a name for their number would use."""
    is_a_tree = rows.reference.type == rows.reference.target
    return stems(rows.reference.type) | (lexicon.CHILD if is_a_tree else frozenset())


def _naming(name: frozenset[str], counted: Counted) -> int:
    """How well a name says what is counted: 2 for the type, 1 for the state, and 1 off if it omits that."""
    rows = counted[0]
    for_type = 2 if len(counted) == 1 and not name.isdisjoint(_nouns(rows)) else 0
    if not rows.where:
        return for_type
    # As `open_issues` names "open", and `unread` a flag `read` that is off.
    state, flag = rows.equals[0], stems(rows.where[0]) - lexicon.FLAG_VERB
    negated = {prefix + word for prefix in lexicon.NEGATIONS for word in flag}
    spellings = flag if state == "true" else negated if state == "false" else stems(state)
    return for_type + (-1 if name.isdisjoint(spellings) else 1)


def _may_count_nothing_yet(question: Question, name: frozenset[str]) -> bool:
    """`comment_count` and `comments` sound like counters. `comment_id` and `max_comments` do not."""
    sounds_so = question.name.endswith("s") or not lexicon.COUNT.isdisjoint(name)
    return question.purpose == "formula" and sounds_so and lexicon.SETTING.isdisjoint(name)


def _lineages(question: Question, example: Example, tree: Reference) -> Iterator[Expression]:
    for source in sources(question, example, "row"):
        if (
            source.pointer.count("/") == 1
            and source.value != ""
            and is_scalar(source.value)
            and as_text(source.value) in example.value
        ):
            names = Aggregate("list", (Ancestors(tree),), source.expression)
            for separator in lexicon.PATH_SEPARATORS:
                lineage = applied("joined", names, separator=separator)
                if isinstance(text := example.outcome(lineage), str) and text in example.value:
                    before, _, after = example.value.rpartition(text)
                    yield template((before, after), (lineage,)) if before or after else lineage


def _was_created(question: Question, context: EvalContext) -> bool:
    history = question.history
    return context.row is not None and not any(
        history.before[start].row(context.row.type, context.row.key) for start in history.starts
    )


def _unseen(question: Question, remainders: dict[str, int]) -> dict[str, int | None]:
    context = question.examples[0].context
    rows = question.history.before[0].tables[context.row.type] if context.row else ()
    addresses = [address_of(context.about(row)) for row in rows] or [""]
    return {address: remainders.get(address) for address in addresses if remainders.get(address) != 0}


def _states(question: Question, type: str) -> list[tuple[str, str]]:
    """Each flag or status of a type, with each value that it took."""
    if ("states", type) not in question.memo:
        history, schema = question.history, question.examples[0].context.schema
        keys = {row.key for row in history.rows[type]}
        versions = [row.cells for row in history.rows[type]]
        versions += [cells for (_, key), cells in history.outcomes.items() if key in keys]
        cells = dict.fromkeys(cell for version in versions for cell in version)
        naming = {reference.cell for reference in schema.references_from(type)}
        places = [pointers.child("", cell) for cell in cells if is_field(cell) and cell not in naming]
        question.memo["states", type] = [
            (pointer, state)
            for place in places
            for pointer in (place, f"{place}/value")
            for state in _few_words([pointers.get(version, pointer) for version in versions])
        ]
    states: list[tuple[str, str]] = question.memo["states", type]
    return states


def _few_words(values: list[Json]) -> list[str]:
    values = [value for value in values if value is False or not (value is UNKNOWN or is_empty(value))]
    if values and all(isinstance(value, bool) for value in values):
        return ["true", "false"]
    if not all(map(is_word, values)):
        return []
    states = list(dict.fromkeys(map(as_text, values)))
    return states if len(states) < min(len(values), lexicon.FEW_STATES) else []


def _addends(question: Question, reference: Reference) -> list[str]:
    """The numeric fields of the referring type, apart from its ids."""
    type = question.examples[0].context.schema.types[reference.type]
    first = question.history.rows[type.name][:20]
    cells = (cell for row in first for cell, value in row.cells.items() if kind(value) == "number")
    return [
        cell
        for cell in dict.fromkeys(cells)
        if is_field(cell) and cell not in (type.id_field, reference.cell)
    ]


def _holds_one_of(value: Json, names: Json) -> bool:
    return any(
        isinstance(other, str) and other in names for other in (value if isinstance(value, list) else [value])
    )
