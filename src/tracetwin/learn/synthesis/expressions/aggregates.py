"""Numbers and arrays that sum up other entities: an operation, over a selection of related rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations, filterfalse, islice

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.language.aggregates import OPERATIONS, Aggregate, Operation
from tracetwin.language.apply import applied, template
from tracetwin.language.cases import look_up
from tracetwin.language.doubts import Assumed
from tracetwin.language.follow import Follow
from tracetwin.language.functions.numbers import as_number, decimal_places
from tracetwin.language.inputs import Constant, Field
from tracetwin.language.links import address_of, tree_references
from tracetwin.language.rows import Ancestors, Referrers, Results
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import STEP, Need
from tracetwin.learn.synthesis.expressions.costs import shortfall
from tracetwin.learn.synthesis.expressions.inputs import fields_of, inputs, is_an_amount
from tracetwin.learn.synthesis.expressions.pages import pages_of
from tracetwin.learn.synthesis.expressions.question import Candidate, Question, entities_in
from tracetwin.learn.synthesis.expressions.selections import (
    Selection,
    all_of,
    has_several_states,
    naming_score,
    nouns_of,
    selections,
    size_of_selection,
)
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import (
    UNKNOWN,
    Json,
    as_text,
    distinct,
    frozen,
    is_integer,
    is_scalar,
    quoted,
)
from tracetwin.values.ids import is_digits
from tracetwin.values.text import names_relate, stems, words

_MAX_ADDENDS = 8
_MAX_OPERANDS = 30


def counts(question: Question) -> Iterator[Candidate]:
    """All of a type, or those that refer to this one or its descendants; perhaps only in some states."""
    if question.type is None or not all(map(is_integer, question.values)) or min(question.values) < 0:
        return
    name = stems(question.name) or stems(question.type.name)
    # `comment_count` and `comments` sound like counters. `comment_id` and `max_comments` do not.
    sounds_so = (question.name.endswith("s") or lexicon.COUNT & name) and not lexicon.SETTING & name
    if any(question.values) or (sounds_so and question.purpose == "formula"):
        ranked = sorted(selections(question), key=lambda selection: -naming_score(name, selection))
        for selection in filterfalse(has_several_states, ranked):
            yield from _counter(question, name, selection)
        # A state that no shown count was about may count or not.
        several = filter(has_several_states, ranked)
        yield from question.choose(
            found for selection in several for found in _counter(question, name, selection)
        )


def sums(question: Question) -> Iterator[Candidate]:
    """The sum, mean, highest or lowest of a number of each related entity, or of each element of an array."""
    example = question.telling
    wanted, is_a_time = as_number(example.value), bool(read_clock(example.value))
    if (
        not (wanted or is_a_time)
        or not question.varies
        or not example.context.row
        or "id" in words(question.name)
    ):
        return
    found = [
        Candidate(spelled_like(example.value, total), size + shortfall(question, total, size))
        for total, size in _over_own_arrays(question)
    ]
    find = cache(lambda rows: rows.find(example.context, example.context.row) or [])
    terms_of: dict[int, dict[str, Json]] = {}
    for selection in selections(question):
        rows = [row for part in selection for row in find(part)]
        if not rows or len({part.reference for part in selection}) > 1:
            continue
        addends = _addends(question, rows[0], is_a_time)
        for row in (row for row in rows if row.key not in terms_of):
            about = replace(example, context=example.context.about(row))
            terms_of[row.key] = {name: about.outcome(addend) for name, addend in addends.items()}
        for name, addend in addends.items():
            terms = [terms_of[row.key][name] for row in rows]
            for operation in _operations_giving(terms, example.value, is_plain=not selection[0].where):
                found += _priced(question, Aggregate(operation, selection, addend), selection, name)
    yield from question.choose(found)


def operands_over_rows(question: Question) -> Iterator[tuple[Expression, float]]:
    """The counts and sums that a formula's arithmetic may take, each with the evidence that it needs."""
    if question.purpose != "formula":
        return
    yield from _over_own_arrays(question)
    for selection in islice((rows for rows in selections(question) if not rows[0].below), _MAX_OPERANDS):
        size = Need.OPERAND + Need.DISTANT + size_of_selection(selection)
        yield Aggregate("count", selection), size
        rows = question.history.rows[selection[0].reference.type] if len(selection) == 1 else []
        for addend in _addends(question, rows[0], False).values() if rows and not selection[0].where else ():
            yield Aggregate("sum", selection, addend), size + Need.DISTANT
            yield Aggregate("mean", selection, addend), size + Need.DISTANT


def firsts(question: Question) -> Iterator[Candidate]:
    """A flag marks the first child that a parent is given, as its default address."""
    if set(map(frozen, question.values)) == {frozen(True), frozen(False)}:
        for reference in (reference for reference in question.references if not reference.many):
            is_first = applied("is empty", Follow(reference, Aggregate("count", (Referrers(reference),))))
            if (
                lexicon.suggests(question.name, lexicon.PRIMARY)
                or len(question.values) > lexicon.ENOUGH_ENTITIES
            ):
                yield Candidate(is_first)


def values_in_use(question: Question) -> Iterator[Candidate]:
    """An array holds each value that a field has on any entity. Or an object counts each value."""
    context = question.context
    longest = max(question.values, key=lambda value: len(value) if isinstance(value, list | dict) else 0)
    is_about_one_entity = context.row and context.schema.types[context.row.type].id_field
    if is_about_one_entity or not isinstance(longest, list | dict) or len(longest) < 2:
        return
    operation: Operation = "tally" if isinstance(longest, dict) else "set"
    names = {name for name in longest if isinstance(name, str)}
    for type, rows in question.history.rows.items():
        cells = (
            cell
            for row in (rows if names and context.schema.types[type].id_field else ())
            for cell, value in row.cells.items()
            if is_field(cell)
            and not names.isdisjoint(map(str, value if isinstance(value, list) else [value]))
        )
        for cell in dict.fromkeys(cells):
            # Beside a list, they may be those of the entities that match.
            is_listed = context.page and question.type and question.type.name == type
            sets = (Results(), all_of(type)) if is_listed else (all_of(type),)
            value = Field(pointers.child("", cell))
            yield from question.choose(Candidate(Aggregate(operation, (found,), value)) for found in sets)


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
            nested = (shown for shown in question.examples[::-1] if shown.outcome(depth) not in (1, UNKNOWN))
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
    """A count of the matching entities that have some flag or state, a sum of a field, or its latest time."""
    rows = [row for page in pages_of(question) for row in page.shown[:20]]
    if rows and read_clock(question.telling.value):
        times = (at for at, value in fields_of(question.context, rows[0]) if read_clock(value))
        latest = (
            Aggregate("highest", (Results(matching),), Field(at))
            for at in times
            for matching in (True, False)
        )
        yield from question.choose(map(Candidate, latest))
    if not rows or not all(map(as_number, filter(None, question.values))) or not any(question.values):
        return
    states = list[tuple[str, Json]]()
    for at, value in fields_of(question.context, rows[0]):
        if isinstance(value, bool) and any(stem in question.name.lower() for stem in stems(at)):
            states += [(at, False), (at, True)]
        elif as_number(value) is not None and (
            question.variety > 2 or stems(at) & stems(question.name) - lexicon.TOTAL
        ):
            yield Candidate(spelled_like(question.telling.value, Aggregate("sum", (Results(),), Field(at))))
    cells = (pair for row in rows for pair in row.cells.items() if pair[1] in words(question.name))
    for at, state in dict.fromkeys([*states, *((pointers.child("", cell), word) for cell, word in cells)]):
        yield Candidate(Aggregate("sum", (Results(),), look_up(Field(at), [(state, 1)], Constant(0))))


def spelled_like(value: Json, number: Expression) -> Expression:
    """A number in the form that a recorded one has."""
    if isinstance(value, str) and not read_clock(value):
        return applied("with places", number, places=decimal_places(value))
    return applied("as a fraction", number) if isinstance(value, float) else number


def _counter(question: Question, name: frozenset[str], selection: Selection) -> Iterator[Candidate]:
    """With what each counter holds beyond the rows that are known, if the evidence is enough."""
    rule, naming = Aggregate("count", selection), naming_score(name, selection)
    is_of_several_states = has_several_states(selection)
    remainders: dict[str, int] = {}
    seen: dict[str, set[int]] = {}
    for example in (question.telling, *question.examples):
        if is_integer(count := rule.evaluate(example.context)):
            address, remainder = address_of(example.context), example.value - count
            if remainder < 0 or remainders.setdefault(address, remainder) != remainder:
                return
            if remainder and (is_of_several_states or _was_created(question, example.context)):
                return
            seen.setdefault(address, set()).add(count)
    has_moved = any(len(numbers) > 1 for numbers in seen.values())
    # Beside one entity, a plain `total` may as well count what the answer shows.
    is_beside_one = question.purpose == "reply" and question.context.row is not None
    counts_something = naming > 0 or not (is_beside_one or lexicon.COUNT.isdisjoint(name))
    if not seen or not any(question.values):
        if seen and naming > 1:
            says_all = len(name - lexicon.COUNT - nouns_of(selection[0])) <= len(selection[0].where)
            why = f"{quoted(question.name)} was 0 in every recorded answer."
            yield Candidate(
                rule if says_all else look_up(rule, [(0, 0)], Assumed(rule, why, "unknown-value"))
            )
    elif not any(remainders.values()):
        is_varied = len(set().union(*seen.values())) >= lexicon.ENOUGH_VALUES
        if counts_something + has_moved + is_varied > is_of_several_states:
            yield Candidate(rule, STEP * is_of_several_states)
    elif naming > 1 or (has_moved and counts_something):
        yield Candidate(replace(rule, unseen=_unseen(question, remainders)), 2 * STEP)


def _priced(question: Question, rule: Aggregate, selection: Selection, addend: str) -> Iterator[Candidate]:
    """Over an only child, every operation gives the same. Then a name must say which it is."""
    cues = (*stems(selection[0].reference.type), *lexicon.SUM) if rule.operation == "sum" else ()
    is_named = names_relate(question.name, addend)
    terms = (found for found in question.outcomes(replace(rule, operation="list")) if isinstance(found, list))
    # As `amount_refunded` names both the `amount` and the refunds.
    if (is_named and lexicon.has_word_starting(question.name, cues)) or any(
        sum(map(bool, found)) > 1 for found in terms
    ):
        shown = {address_of(example.context): 0 for example in question.examples}
        total = spelled_like(question.telling.value, replace(rule, unseen=_unseen(question, shown)))
        size = (
            size_of_selection(selection)
            + Need.DISTANT * (rule.operation != "sum")
            + Need.OPERATION * addend.count("*")
        )
        need = Need.TWO_VALUES if is_named else Need.LAW
        if read_clock(question.telling.value) and not lexicon.suggests(question.name, lexicon.EXTREME):
            need = Need.UNNAMED_TIME
        yield Candidate(total, size + shortfall(question, total, need + size))


def _operations_giving(terms: list[Json], value: Json, *, is_plain: bool) -> Iterator[Operation]:
    """Only a sum is tried over some states."""
    operations: tuple[Operation, ...] = ("sum", "mean", "highest", "lowest") if is_plain else ("sum",)
    for operation in operations if UNKNOWN not in terms else ():
        if (result := OPERATIONS[operation](terms)) == value or (as_number(result) or 0) == as_number(value):
            yield operation


def _addends(question: Question, row: Row, are_times: bool) -> dict[str, Expression]:
    """By name, the numbers of a related entity and of what it refers to, and their products. Or its times."""

    def work_out() -> dict[str, Expression]:
        references = [link for link in context.schema.references_from(row.type) if not link.many]
        links = {link.pointers[-1] for link in references}
        own = {at: Field(at) for at in numbers_of(row) if at not in links}
        if are_times:
            return dict(own)
        theirs = {
            link.cell + at: Follow(link, Field(at))
            for link in references
            for parent in context.referents(link, row)[:1]
            for at in numbers_of(parent)
            if question.type and link.target != question.type.name
        }
        single = dict(islice({**own, **theirs}.items(), _MAX_ADDENDS))
        pairs = combinations(single.items(), 2)
        return single | {
            f"{a}*{b}": applied("times", left, right) for (a, left), (b, right) in pairs if a in own
        }

    def numbers_of(entity: Row) -> list[str]:
        fields = fields_of(context, entity)
        return [at for at, value in fields if (read_clock(value) if are_times else is_an_amount(at, value))]

    context = question.telling.context
    return question.remembered(("addends", are_times, row.type), work_out, question.type, context.schema)


def _over_own_arrays(question: Question) -> Iterator[tuple[Expression, float]]:
    for source in inputs(question, question.telling, "row"):
        if isinstance(source.value, list) and source.value and isinstance(first := source.value[0], dict):
            members = [pointers.child("", name) for name in first if is_an_amount(name, first[name])]
            for chosen in (*zip(members[:_MAX_ADDENDS]), *combinations(members[:_MAX_ADDENDS], 2)):
                total = applied("sum of members", source.expression, members=list(chosen))
                yield total, Need.DISTANT + Need.OPERAND * len(chosen)


def _lineages(question: Question, example: Example, tree: Reference) -> Iterator[Expression]:
    for source in inputs(question, example, "row"):
        if (
            source.is_own_field
            and is_scalar(source.value)
            and (as_text(source.value) or "\0") in example.value
        ):
            names = Aggregate("list", (Ancestors(tree),), source.expression)
            for separator in lexicon.PATH_SEPARATORS:
                lineage = applied("joined", names, separator=separator)
                if isinstance(text := example.outcome(lineage), str) and text in example.value:
                    before, _, after = example.value.rpartition(text)
                    yield template((before, after), (lineage,)) if before or after else lineage


def _was_created(question: Question, context: EvalContext) -> bool:
    history, row = question.history, context.row
    return row is not None and not any(
        history.before[start].row(row.type, row.key) for start in history.starts
    )


def _unseen(question: Question, remainders: dict[str, int]) -> dict[str, int | None]:
    context = question.context
    rows = question.history.before[0].tables[context.row.type] if context.row else ()
    addresses = [address_of(context.about(row)) for row in rows] or [""]
    return {address: remainders.get(address) for address in addresses if remainders.get(address) != 0}
