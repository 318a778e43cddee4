"""Values that stand as they are in the call, in the row or in what it refers to."""

import collections
from collections.abc import Iterator
from itertools import islice

from tracetwin.core.parts import Expression
from tracetwin.core.schema import shown_name
from tracetwin.language.apply import applied
from tracetwin.language.doubts import Assumed
from tracetwin.language.inputs import Constant, Keep, Sent, Stored
from tracetwin.language.structures import Object
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import MARGIN, STEP, Cost
from tracetwin.learn.synthesis.expressions.chance import need_of, shortfall
from tracetwin.learn.synthesis.expressions.functions import fixed_places
from tracetwin.learn.synthesis.expressions.generated import clocks_like
from tracetwin.learn.synthesis.expressions.question import Candidate, Question, entities_in
from tracetwin.learn.synthesis.expressions.sorting import sorted_arrays
from tracetwin.learn.synthesis.expressions.sources import Source, equal_sources, pointers_relate
from tracetwin.learn.synthesis.expressions.structures import objects
from tracetwin.learn.synthesis.expressions.templates import templates
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import (
    UNKNOWN,
    as_text,
    distinct,
    equal,
    frozen,
    is_empty,
    is_integer,
    is_scalar,
    kind,
    quoted,
)
from tracetwin.values.text import is_word, token_spans, words


def kept(question: Question) -> Iterator[Candidate]:
    """An update leaves the value alone, unless it only seems to."""
    keep = Keep(question.pointer)
    if not question.survives(keep):
        return
    if question.name and not lexicon.has_word_starting(question.name, lexicon.CREATION + lexicon.EVENT):
        for clock in filter(question.survives, clocks_like(question)):
            # A caller who quotes the time that the entity holds is passing a lock, which moves.
            is_quoted = any(question.survives(source.expression) for source in _echoed(question))
            why = f"No recorded update came late enough to show if {question.name} moves."
            yield Candidate(clock if is_quoted else Assumed(clock, why))
    yield from map(Candidate, _links_to_sent_ids(question))
    if _is_set_by_callers(question):
        yield Candidate(keep, Cost.ECHO + 2 * STEP)
        if _is_partly_sent(question):
            yield from (Candidate(members, Cost.ECHO + STEP) for members, _ in objects(question))
    else:
        yield Candidate(keep, Cost.ECHO + MARGIN / 2 if _may_be_set_by_callers(question) else 0)


def echoes(question: Question) -> Iterator[Candidate]:
    """The member of the same name, and the functions that the recording could not tell from no change."""
    for source in _echoed(question):
        sent = source.expression
        candidates = [Candidate(sent)]
        if (
            isinstance(source.value, dict)
            and question.purpose == "update"
            and question.context.call.method != "PUT"
        ):
            candidates.append(Candidate(applied("merged", Keep(question.pointer), sent)))
        if places := fixed_places(question):
            candidates.insert(0, Candidate(applied("with places", sent, places=places)))
        yield from question.choose([*sorted_arrays(question, sent), *candidates])


def copies(question: Question) -> Iterator[Candidate]:
    found = equal_sources(question, question.telling)
    for source in sorted(found, key=lambda source: not pointers_relate(question.pointer, source.pointer)):
        copy = source.expression
        cost = shortfall(question, copy, need_of(question, source))
        rivals = list(sorted_arrays(question, copy)) if source.origin == "body" else []
        rivals.append(Candidate(copy))
        if lexicon.suggests(question.name, lexicon.SLUG) and source.is_sent and isinstance(source.value, str):
            rivals.append(Candidate(applied("as a slug", copy)))
            cost = 0
        if source.origin == "row" and str(source.value).startswith("http") and not question.varies:
            rivals += islice(
                (guess for guess in templates(question) if question.survives(guess.expression)), 1
            )
        if cost < Cost.UNEXPLAINED and question.survives(copy):
            yield Candidate(next(question.choose(rivals)).expression, cost)


def constants(question: Question) -> Iterator[Candidate]:
    value = question.values[0]
    if question.purpose == "formula" and not question.within:
        return  # a field that never varied is no less a field
    if is_empty(value) or isinstance(value, bool):
        yield Candidate(Constant(value))
    elif _may_follow_the_call(question):
        return
    elif _is_an_unusual_number(question):
        why = f"One call left {question.name} at {quoted(value)}, and the entities held have other values."
        yield Candidate(Assumed(Constant(value), why))
    else:
        yield Candidate(Constant(value))


def stored_defaults(question: Question) -> Iterator[Candidate]:
    """A field that only some views show is the same on every entity shown, and so on those that were not."""
    cell = pointers.head(question.pointer)
    if question.within or not any(row.cells.get(cell) is UNKNOWN for row in question.rows):
        return
    first_shown = {
        example.context.row.key: example.value
        for example in reversed(question.examples)
        if example.context.row
    }
    counts = collections.Counter(map(frozen, first_shown.values()))
    value = max(first_shown.values(), key=lambda shown: counts[frozen(shown)])
    witnesses = counts[frozen(value)]
    # What one entity shows says little of another, unless it is a blank, a flag or a word.
    plain = all(is_empty(leaf) or leaf is True or is_word(leaf) for _, leaf in pointers.leaves(value))
    if len(distinct(question.values)) == 1 and (plain or witnesses > 1):
        is_sure = witnesses + is_empty(value) >= lexicon.ENOUGH_VALUES
    elif witnesses > 1 and witnesses * 2 >= len(first_shown):
        is_sure = (
            witnesses == len(first_shown) >= lexicon.ENOUGH_VALUES and plain and _is_another_view(question)
        )
    else:
        return
    why = f"The recording does not show {quoted(cell)} for this entity."
    yield Candidate(
        Stored(cell, Constant(value) if is_sure else Assumed(Constant(value), why, "unknown-value"))
    )


def _echoed(question: Question) -> list[Source]:
    """The body may wrap its members in an envelope, but a member of another object is another member."""
    ours, found = pointers.steps(question.pointer), []
    for source in equal_sources(question, question.telling):
        theirs = pointers.steps(source.pointer)
        pairs = list(zip(reversed(ours), reversed(theirs), strict=False))
        is_namesake = pairs and all(_plain(one) == _plain(other) for one, other in pairs)
        if source.is_sent and is_namesake and len(theirs) - len(ours) <= 2:
            found.append(source)
    return sorted(found, key=lambda source: -min(len(ours), len(pointers.steps(source.pointer))))


def _plain(step: str) -> tuple[str, ...] | str:
    return words(step.partition("#")[0]) or step


def _links_to_sent_ids(question: Question) -> Iterator[Expression]:
    """An embedded `owner` goes with a sent `owner_id`, though each recorded call sent the one that it had."""
    example = question.examples[0]
    if question.type and isinstance(example.value, dict) and example.value.keys() == {"id"}:
        settable = question.history.created_with[question.type.name]
        for at, _ in pointers.leaves(example.context.body, arrays=False):
            if (name := pointers.last_name(at)) in settable and words(name) == (*words(question.name), "id"):
                yield Object({"id": Sent(at)})


def _is_set_by_callers(question: Question) -> bool:
    """Whether a member sent with the value that it had would have been stored, had it been another."""
    if question.type is None or question.pointer in question.type.address:
        return False
    if question.type.id_field is None:
        return not any(read_clock(value) for value in question.values)
    return question.name in question.history.created_with[question.type.name]


def _may_be_set_by_callers(question: Question) -> bool:
    """Ids, clocks and links that a caller sends back unchanged are the application's to set."""
    if question.type is None or question.pointer in question.type.address or "id" in words(question.name):
        return False
    return not any(read_clock(value) or str(value).startswith("http") for value in question.values)


def _is_partly_sent(question: Question) -> bool:
    sent = (
        pair for example in question.examples for pair in pointers.walk(example.context.body, arrays=False)
    )
    return any(isinstance(value, dict) and pointers.last_name(at) == question.name for at, value in sent)


def _may_follow_the_call(question: Question) -> bool:
    value = question.values[0]
    if question.purpose == "reply":
        return _counts_the_targets(question) or _names_a_target(question)
    if question.purpose == "formula":
        return len(entities_in(question.examples)) < 2
    if question.is_a_branch or value == 1:
        return False
    if len(distinct(example.context.body for example in question.examples)) > 1:
        return False
    held = [value for value in question.held if not is_empty(value)]
    return len(held) > 2 and len(distinct(held)) == len(held)


def _is_an_unusual_number(question: Question) -> bool:
    """A default is the commonest value of its field. A rate or a limit that one call got need not be."""
    value = question.values[0]
    if question.purpose != "create" or len(question.examples) > 1 or kind(value) != "number" or value == 1:
        return False
    counts = collections.Counter(map(frozen, question.held))
    return len(counts) > lexicon.ENOUGH_VALUES and counts[value] < max(counts.values())


def _counts_the_targets(question: Question) -> bool:
    return (
        all(
            is_integer(example.value)
            and example.value == len(example.context.rows)
            and example.context.row is None
            for example in question.examples
        )
        and question.examples[0].context.page is None
    )


def _names_a_target(question: Question) -> bool:
    """Whether the value holds the id of the entity that was called, in every example."""
    type = question.type
    if type is None or type.id_field is None:
        return False
    ids = [[row.cells.get(type.id_field) for row in example.context.rows] for example in question.examples]
    if not all(ids) or not all(equal(named, ids[0]) for named in ids) or question.examples[0].context.page:
        return False
    texts = [as_text(leaf) for _, leaf in pointers.leaves(question.values[0]) if leaf is not True]
    return any(token_spans(text, as_text(id)) for id in ids[0] if is_scalar(id) and id != 1 for text in texts)


def _is_another_view(question: Question) -> bool:
    """Whether each entity that lacks the cell had the same value under that name in another view."""
    assert question.type
    cell, value = pointers.head(question.pointer), question.values[0]
    rows = question.history.before[0].tables[question.type.name]
    lacking = [row for row in rows if row.cells.get(cell) is UNKNOWN]
    name = shown_name(cell)
    return name != cell and all(equal(row.cells.get(name, UNKNOWN), value) for row in lacking)
