"""Values that are always the same: defaults, and what an update sets without being sent it."""

import collections
from collections.abc import Iterator

from tracetwin.core.parts import Expression
from tracetwin.core.schema import shown_name
from tracetwin.language.cases import once, transition
from tracetwin.language.doubts import Assumed
from tracetwin.language.inputs import Constant, Keep, Stored
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Cost
from tracetwin.learn.synthesis.expressions.inputs import is_bare
from tracetwin.learn.synthesis.expressions.question import Candidate, Question, entities_in
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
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
from tracetwin.values.ids import is_token
from tracetwin.values.text import decode_segment, is_word, stems, token_spans, words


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
        shown.context.row.key: shown.value for shown in question.examples[::-1] if shown.context.row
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


def stamps(question: Question) -> Iterator[Candidate]:
    """Every recorded update left the same value. Whether all do depends on what kind of call it is."""
    value, olds = question.values[0], distinct(question.outcomes(Keep(question.pointer)))
    constant = Constant(value)
    if not question.survives(constant) or _was_sent_whenever_it_changed(question):
        return
    if question.is_a_branch:
        yield Candidate(
            constant
            if question.part or _is_sent_only_fields(question)
            else transition(question.pointer, olds, value)
        )
    elif all(map(is_bare, question.examples)):
        yield from map(Candidate, _left_by_an_action(question, olds))
    elif _names_the_editor(question) or _is_cleared(question, olds):
        yield Candidate(constant)
    elif _is_an_action(question):
        # What is sent may decide the value, so a switch on that comes first.
        bodies = distinct(example.context.body for example in question.examples)
        is_settled = len(bodies) > 1 and any(equal(old, value) for old in olds)
        for rule in _left_by_an_action(question, olds):
            yield Candidate(rule, 0 if is_settled else Cost.ACTION - Cost.CONSTANT)


def _was_sent_whenever_it_changed(question: Question) -> bool:
    """Then the calls that did not send the value only found it there already."""
    value, keep = question.values[0], Keep(question.pointer)
    changed = [example for example in question.examples if not equal(example.outcome(keep), value)]
    if question.is_a_branch or isinstance(value, bool) or not 0 < len(changed) < len(question.examples):
        return False
    own = {frozen(leaf) for _, leaf in pointers.leaves(value)}
    return all(
        own <= {frozen(leaf) for _, leaf in pointers.leaves(example.context.body)} for example in changed
    )


def _left_by_an_action(question: Question, olds: list[Json]) -> Iterator[Expression]:
    """A status moves on only from where it was seen to. A flag may be a toggle. Anything else is just set."""
    value, pointer, call = question.values[0], question.pointer, question.context.call
    step, is_a_state = transition(pointer, olds, value), lexicon.suggests(question.name, lexicon.STATE)
    deletes = call.method == "DELETE" or lexicon.suggests(call.path.rpartition("/")[2], lexicon.DELETING)
    # A number that a delete changes is likelier to count something.
    is_a_mark = (
        (olds == [0] or is_a_state) if is_integer(value) else is_word(value) or not isinstance(value, str)
    )
    has_a_body = not is_bare(question.examples[0])
    if any(equal(old, value) for old in olds):
        yield Constant(value)
    elif deletes and is_a_mark:
        yield Constant(value) if UNKNOWN in olds else once(pointer, value)
    elif UNKNOWN in olds:
        return
    elif all(map(is_word, [*olds, value])) and (is_a_state or has_a_body):
        yield step
    elif not isinstance(value, bool) and (len(olds) > 1 or value in (None, ABSENT, "")):
        yield Constant(value)
    elif _is_undone_by_another_action(question, olds):
        yield step
    elif isinstance(value, bool) or not has_a_body:
        yield Assumed(
            step, f"No recorded call found {question.name} at {quoted(value)}, so it may be a toggle."
        )


def _is_undone_by_another_action(question: Question, olds: list[Json]) -> bool:
    """Where there is an `unblock`, `block` is no toggle."""
    tools = question.history.tools
    return any(
        equal([update.old, update.new], [question.values[0], olds[0]])
        and tools[update.ordinal] != tools[question.examples[0].ordinal]
        and question.name not in map(pointers.last_name, dict(pointers.walk(update.body)))
        for update in question.updates
    )


def _is_an_action(question: Question) -> bool:
    """Whether the route's last words are a verb for the entity, as in `/loans/4/renew` and `/loans.renew`."""
    context = question.context
    last = context.call.path.rstrip("/").rpartition("/")[2]
    if question.type is None:
        return False
    nouns = stems(" ".join([question.type.name, *context.parameters.values()]))
    return bool(stems(decode_segment(last)) - nouns - lexicon.EDIT_ROUTE)


def _is_sent_only_fields(question: Question) -> bool:
    """A stored member says where the entity ends up. One stored nowhere is a command, which may not."""
    context = question.context
    stored = {word for cell in (context.row.cells if context.row else ()) for word in words(cell)}
    names = (pointers.last_name(pointer) for pointer, _ in pointers.leaves(context.body, arrays=False))
    return all(stored.issuperset(words(name)) for name in names)


def _names_the_editor(question: Question) -> bool:
    row, ours = question.context.row, set(words(pointers.head(question.pointer)))
    if row is None or ours.isdisjoint(lexicon.EDITING) or ours.isdisjoint(lexicon.EDITOR):
        return False
    cells = (set(words(cell)) for cell in row.cells)
    return any(theirs - {"created", "create"} == ours - lexicon.EDITING != theirs for theirs in cells)


def _is_cleared(question: Question, olds: list[Json]) -> bool:
    """Whether a field goes back to nothing, or to its default, whatever is sent."""
    value, examples = question.values[0], question.examples
    if value is ABSENT or question.context.call.method == "PUT":
        return is_empty(value) or len(examples) > 1
    if is_empty(value) and len(examples) > 1 and olds[0] is UNKNOWN and not question.held:
        return True  # only the answers of updates show it
    changed = [
        shown.context for shown in examples if not equal(shown.context.held_before(question.pointer), value)
    ]
    outlines = {frozenset(context.body) for context in changed if isinstance(context.body, dict)}
    is_settable = (
        question.type is not None and question.name in question.history.created_with[question.type.name]
    )
    others = [old for old in olds if not equal(old, value)]
    return len(outlines) > 1 and (is_empty(value) or (len(others) > 1 and is_settable))


def _may_follow_the_call(question: Question) -> bool:
    if question.purpose == "reply" and question.context.page:
        return _may_be_a_digest_of_the_list(question)
    if question.purpose == "reply":
        return _counts_the_targets(question) or _names_a_target(question)
    if question.purpose == "formula":
        return len(entities_in(question.examples)) < 2 or bool(read_clock(question.values[0]))
    bodies = distinct(example.context.body for example in question.examples)
    if question.is_a_branch or question.values[0] == 1 or len(bodies) > 1:
        return False
    is_set_by_callers = question.type and question.name in question.history.created_with[question.type.name]
    if is_set_by_callers and kind(question.values[0]) == "number":
        return False  # so the entities differ in it, whatever its default
    held = [value for value in question.held if not is_empty(value)]
    return len(held) > 2 and len(distinct(held)) == len(held)


def _is_an_unusual_number(question: Question) -> bool:
    """A default is the commonest value of its field. A rate or a limit that one call got need not be."""
    value = question.values[0]
    if question.purpose != "create" or len(question.examples) > 1 or kind(value) != "number" or value == 1:
        return False
    counts = collections.Counter(map(frozen, question.held))
    return len(counts) > lexicon.ENOUGH_VALUES and counts[value] < max(counts.values())


def _may_be_a_digest_of_the_list(question: Question) -> bool:
    """Whether a token is named like one, and every answer listed the same entities."""
    listed = distinct([row.key for row in example.context.rows] for example in question.examples)
    is_named = lexicon.suggests(question.name, lexicon.DIGEST | lexicon.MOVED_BY_WRITES)
    return is_named and len(listed) == 1 and is_token(as_text(question.values[0]).strip('"'))


def _counts_the_targets(question: Question) -> bool:
    return all(
        example.context.row is None
        and any(equal(leaf, len(example.context.rows)) for _, leaf in pointers.leaves(example.value))
        and (is_scalar(example.value) or len(example.context.rows) > 1)
        for example in question.examples
    )


def _names_a_target(question: Question) -> bool:
    """Whether the value holds the id of the one entity that every example called."""
    if question.type is None or (field := question.type.id_field) is None:
        return False
    ids = distinct([row.cells.get(field) for row in example.context.rows] for example in question.examples)
    texts = [as_text(leaf) for _, leaf in pointers.leaves(question.values[0]) if leaf is not True]
    telling = [as_text(id) for id in ids[0] if is_scalar(id) and id != 1] if len(ids) == 1 else []
    return any(token_spans(text, id) for id in telling for text in texts)


def _is_another_view(question: Question) -> bool:
    """Whether each entity that lacks the cell had the same value under that name in another view."""
    assert question.type
    cell, rows = pointers.head(question.pointer), question.history.before[0].tables[question.type.name]
    lacking = (row.cells for row in rows if row.cells.get(cell) is UNKNOWN)
    name = shown_name(cell)
    return name != cell and all(equal(cells.get(name, UNKNOWN), question.values[0]) for cells in lacking)
