"""Values that are looked up by another: a rate by group, a caption by status, an object by its word.

A table can hold anything, so only the entities that repeat one of its entries are evidence for it.
"""

import collections
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice
from math import factorial, log2, prod
from operator import itemgetter

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.state import Row
from tracetwin.language.apply import applied
from tracetwin.language.cases import Case, look_up
from tracetwin.language.doubts import Assumed, Refused
from tracetwin.language.follow import as_on_siblings
from tracetwin.language.functions.numbers import as_number
from tracetwin.language.functions.texts import outline
from tracetwin.language.inputs import Constant, Stored
from tracetwin.language.structures import Object
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import STEP, Need
from tracetwin.learn.synthesis.expressions.inputs import Input, inputs, namesakes
from tracetwin.learn.synthesis.expressions.question import Candidate, Question, entities_in
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    JsonObject,
    as_text,
    distinct,
    equal,
    frozen,
    is_integer,
    is_scalar,
    kind,
    quoted,
)
from tracetwin.values.text import is_word, names_relate, slug, stems

_MAX_KEYS = 12


def tables(question: Question) -> Iterator[Candidate]:
    """A write takes the value that the entities with the same key have.

    A formula is believed only with the help of names. Else it just fills in the entities that were not shown.
    """
    is_split = question.is_a_branch or question.is_finely_split
    if is_split or question.reference or not all(map(_may_be_an_entry, question.values)):
        return
    if question.purpose == "formula":
        yield from map(Candidate, _captions(question))
        cell = pointers.head(question.pointer)
        if not question.within and any(row.cells.get(cell) is UNKNOWN for row in question.rows):
            found = tables_for(question, question.examples)
            yield from (Candidate(Stored(cell, table), STEP) for table, _ in found)
    elif question.purpose == "create" or question.varies:
        found = tables_for(question, [*question.examples, *question.held_examples])
        yield from question.choose(Candidate(table, STEP * (key.origin != "row")) for table, key in found)


def tables_for(
    question: Question, examples: list[Example], least_bits: float = 0
) -> Iterator[tuple[Expression, Input]]:
    """Each table that gives the values of some examples beyond chance, with its key."""
    values = distinct(example.value for example in examples)
    if not 1 < len(values) < len(entities_in(examples)) - 1:
        return
    keys = (found for found in inputs(question, examples[0], "row", "parent", "body") if _may_be_a_key(found))
    for key in islice(keys, _MAX_KEYS):
        table, surprise = _tabulated(key, examples, least_bits)
        if surprise >= Need.TABLE_BITS and len(table) > 1:
            yield look_up(key.expression, table, Constant(UNKNOWN)), key


def bands(question: Question) -> Iterator[Candidate]:
    """A word or a flag goes with the range that a number lies in, as a grade does with a mark."""
    if (
        question.is_a_branch
        or not _is_one_of_a_set(question.telling.value)
        or lexicon.suggests(question.name, lexicon.STATE)
    ):
        return
    examples = [
        shown for shown in (*question.examples, *question.held_examples) if _is_one_of_a_set(shown.value)
    ]
    for source in (
        inputs(question, question.telling, "row") if len({shown.value for shown in examples}) > 1 else ()
    ):
        if not source.is_an_amount:
            continue
        numbers = ((as_number(shown.outcome(source.expression)), shown.value) for shown in examples)
        pairs = dict.fromkeys((float(number), value) for number, value in numbers if number is not None)
        runs = [list(run) for _, run in groupby(sorted(pairs, key=itemgetter(0)), key=itemgetter(1))]
        # Of all the orders that the values could stand in, so few have each in one run.
        chance = prod(factorial(len(run)) for run in runs) * factorial(len(runs)) / factorial(len(pairs))
        if len(runs) == len({value for _, value in pairs}) and chance <= 2**-Need.TABLE_BITS:
            table = [[run[0][0], run[-1][0], run[0][1]] for run in runs]
            yield Candidate(applied("in bands", source.expression, bands=table))


def siblings(question: Question) -> Iterator[Candidate]:
    """A table by collection, which the state itself holds."""
    if question.type is None or not (scope := question.type.scope) or question.within:
        return
    # Captures of two installs may have different values in one collection, so one state is evidence too.
    present = question.context.state.tables[question.type.name]
    if any(_follows_the_collection(rows, scope, question.pointer) for rows in (question.rows, present)):
        rule = as_on_siblings(question.type.name, scope, question.pointer)
        alone = distinct(example.value for example in question.examples if example.outcome(rule) is UNKNOWN)
        yield Candidate(replace(rule, missing=Constant(alone[0])) if len(alone) == 1 else rule)


def expansions(question: Question) -> Iterator[Candidate]:
    """A sent word is stored as the object that the recording shows for it, on any entity."""
    example = question.telling
    if not isinstance(example.value, dict) or len(example.value) < 2:
        return
    for source in namesakes(question, example, "body", "element"):
        is_a_key = is_scalar(source.value) and " " not in str(source.value) and source.value is not True
        holder = pointers.parent(source.pointer)
        sent = pointers.get(example.context.body, holder)
        is_spelled_out = (
            pointers.last_name(holder) == question.name and isinstance(sent, dict) and len(sent) > 1
        )
        for name, member in example.value.items() if is_a_key and not is_spelled_out else ():
            if equal(member, source.value) and (objects := _objects_like(question, example.value, name)):
                table = [
                    (None, None),
                    (ABSENT, ABSENT),
                    *((shown[name], shown) for shown in objects.values()),
                ]
                yield Candidate(look_up(source.expression, table, _pattern(source.expression, objects)))


def adjusted_echoes(question: Question) -> Iterator[Candidate]:
    """A sent value is mostly stored, but some were rounded, capped or tidied in a way that no function gives.

    Another value is stored as it is only by inference. Where all held texts have a few outlines, as postcodes
    do, those are what it is tidied into: a text in one of them is stored, and any other is refused.
    """
    if question.is_a_branch or not all(map(is_scalar, question.values)):
        return
    for source in inputs(question, question.examples[0], "body"):
        pairs = list(zip(question.outcomes(source.expression), question.values, strict=True))
        is_near = any(equal(*pair) for pair in pairs) or all(_resembles(*pair) for pair in pairs)
        if source.name != question.name or not is_near:
            continue
        sent, why = source.expression, f"Some recorded values of {quoted(source.pointer)} were changed"
        otherwise: Expression = Assumed(sent, f"{why}, in a way that is not known.", "value-not-accepted")
        texts = {text for text in question.held if isinstance(text, str) and not is_word(text)}
        if 0 < len(outlines := sorted(set(map(outline, texts)))) * lexicon.ENOUGH_VALUES <= len(texts):
            otherwise = Case(
                applied("outlined", sent), tuple(outlines), (sent,) * len(outlines), Refused(f"{why}.")
            )
        table = {as_text(given): (given, stored) for given, stored in pairs if is_scalar(given)}
        yield Candidate(look_up(sent, list(table.values()), otherwise))


def _is_one_of_a_set(value: Json) -> bool:
    return isinstance(value, bool) or is_word(value)


def _may_be_an_entry(value: Json) -> bool:
    return not isinstance(value, list | dict) and not read_clock(value)


def _may_be_a_key(found: Input) -> bool:
    is_small = is_integer(found.value) and 0 <= found.value < lexicon.SMALL_NUMBER and found.name != "id"
    return is_small or _is_one_of_a_set(found.value)


def _tabulated(
    key: Input, examples: list[Example], least_bits: float = 0
) -> tuple[list[tuple[Json, Json]], float]:
    """The keys that always have one value, and in bits, how unlikely it is that so many entities agree.

    A key whose entities disagree counts against it as much as it would have counted for it.
    """
    entries: dict[Hashable, dict[Hashable, tuple[Json, Json]]] = {}
    for example in examples:
        found = example.outcome(key.expression)
        if example.context.row and (found is None or is_scalar(found)):
            entity = example.context.row.key, frozen(example.value)
            entries.setdefault(frozen(found), {})[entity] = found, example.value
    counts = collections.Counter(frozen(value) for entry in entries.values() for _, value in entry.values())
    table, surprise = [], 0.0
    for first, *repeats in (entry.values() for entry in entries.values()):
        bits = sum(max(least_bits, log2(counts.total() / counts[frozen(value)])) for _, value in repeats)
        if all(equal(value, first[1]) for _, value in repeats):
            table.append(first)
            surprise += bits
        else:
            surprise -= bits
    return table, surprise


def _captions(question: Question) -> Iterator[Expression]:
    """`rank_name` goes with `rank`, `is_closed` with a state "closed", and a flag with its opposite."""
    is_a_flag = all(isinstance(value, bool) for value in question.values)
    if question.within or not (is_a_flag or lexicon.suggests(question.name, lexicon.CAPTION)):
        return
    entities = entities_in(question.examples)
    for key in inputs(question, question.examples[0], "row"):
        if not key.is_own_field or not (key.value is None or _may_be_a_key(key) or is_integer(key.value)):
            continue
        table, _ = _tabulated(key, question.examples)
        if not 1 < len(table) < len(entities):
            continue
        if not is_a_flag and stems(key.name) - {"id"} == stems(question.name) - lexicon.CAPTION:
            yield look_up(key.expression, table, Constant(UNKNOWN))
        for word, flag in table if is_a_flag else ():
            # Two flags may be opposed by chance, but then they do not turn together.
            turns = isinstance(word, bool) and word != flag and _turns_on_one_entity(question)
            if turns or (is_word(word) and names_relate(question.name, word)):
                yield look_up(key.expression, [(word, flag)], Constant(not flag))


def _turns_on_one_entity(question: Question) -> bool:
    on, off = ([example for example in question.examples if example.value is flag] for flag in (True, False))
    return not entities_in(on).isdisjoint(entities_in(off))


def _follows_the_collection(rows: Iterable[Row], scope: tuple[str, ...], pointer: str) -> bool:
    held = [(tuple(row.addresses(scope)), pointers.get(row.cells, pointer)) for row in rows]
    held = [(collection, frozen(value)) for collection, value in held if value is not UNKNOWN]
    table = dict(held)
    is_steady = len(set(held)) == len(table) and len(held) >= len(table) + lexicon.ENOUGH_VALUES
    return is_steady and len(set(table.values())) > 1


def _resembles(sent: Json, stored: Json) -> bool:
    """Whether two values are numbers or times, or have the same letters and digits."""
    if kind(sent) == kind(stored) == "number" or (read_clock(sent) and read_clock(stored)):
        return True
    return isinstance(sent, str) and slug(sent).replace("-", "") == slug(as_text(stored)).replace("-", "")


def _objects_like(question: Question, sample: JsonObject, key: str) -> dict[str, Json]:
    """The objects like a sample that entities of the type show, by one of their members."""

    def alike(values: Iterable[Json]) -> list[JsonObject]:
        return [value for value in values if isinstance(value, dict) and value.keys() == sample.keys()]

    elsewhere = (value for row in question.rows for _, value in pointers.walk(row.cells))
    held = alike([*question.held, *(elsewhere if len(sample) > 2 else ())])
    updated = (
        value for update in question.updates for value in pointers.gather(update.cells, question.pointer)
    )
    objects: dict[str, Json] = {}
    for value in (*alike([*question.values, *updated]), *held):
        objects.setdefault(as_text(value[key]), value)
    # Words recur. Where each entity has an object of its own, it is built from the call.
    return objects if len(objects) < len(held) or _are_labels(objects) else {}


def _are_labels(objects: dict[str, Json]) -> bool:
    spellings = ((word, member) for word, shown in objects.items() for member in shown.values())
    return all(is_word(word) and member in (word, word.capitalize()) for word, member in spellings)


def _pattern(word: Expression, objects: dict[str, Json]) -> Expression | None:
    """How the recorded objects seem to be built from their words."""
    if not _are_labels(objects):
        return None
    key, sample = next(iter(objects.items()))
    members = {
        name: word if member == key else applied("capitalised", word) for name, member in sample.items()
    }
    why = f"The recording shows an object only for {', '.join(map(quoted, objects))}."
    return Assumed(Object(members), why, "value-not-accepted")
