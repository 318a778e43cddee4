"""Fields that an update sets without being sent them, always to the same value."""

from collections.abc import Iterator

from tracetwin.core.messages import Call
from tracetwin.language.cases import once, transition
from tracetwin.language.doubts import Assumed
from tracetwin.language.inputs import Constant, Keep
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Cost
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.sources import is_bare
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, is_empty, is_integer, quoted
from tracetwin.values.text import decode_segment, is_word, stems, words


def stamps(question: Question) -> Iterator[Candidate]:
    value, pointer, examples = question.values[0], question.pointer, question.examples
    olds, constant = distinct(question.outcomes(Keep(pointer))), Constant(value)
    if question.is_a_branch:
        yield Candidate(constant if _follows_a_stored_member(question) else transition(pointer, olds, value))
    elif all(map(is_bare, examples)):
        if any(equal(old, value) for old in olds):
            yield Candidate(constant)
        elif _deletes(question.context.call) and _is_a_mark(question.name, olds, value):
            yield Candidate(constant if UNKNOWN in olds else once(pointer, value))
        elif _is_a_step(question, olds) and lexicon.suggests(question.name, lexicon.STATE):
            yield Candidate(transition(pointer, olds, value))
        elif UNKNOWN not in olds:
            why = f"No recorded call found {question.name} at {quoted(value)}, so it may be a toggle."
            yield Candidate(Assumed(transition(pointer, olds, value), why))
    elif _names_the_editor(question) or _is_cleared(question):
        yield Candidate(constant)
    elif is_empty(value) and len(examples) > 1 and olds[0] is UNKNOWN and not question.held:
        yield Candidate(constant)  # only the answers of updates show it
    elif _is_an_action(question):
        # What is sent may decide the value, so a switch on that comes first.
        cost = Cost.ACTION - Cost.CONSTANT
        if any(equal(old, value) for old in olds):
            bodies = distinct(example.context.body for example in examples)
            yield Candidate(constant, 0 if len(bodies) > 1 else cost)
        elif _is_a_step(question, olds):
            yield Candidate(transition(pointer, olds, value), cost)


def _is_a_step(question: Question, olds: list[Json]) -> bool:
    """Whether one word of a status follows others. Only a flag toggles."""
    states = [*olds, question.values[0]]
    return all(map(is_word, states)) and (
        lexicon.suggests(question.name, lexicon.STATE) or len(distinct(question.held)) < len(question.held)
    )


def _is_an_action(question: Question) -> bool:
    """Whether the route's last words are a verb for the entity, as in `/loans/4/renew` and `/loans.renew`."""
    context = question.context
    last = context.call.path.rstrip("/").rpartition("/")[2]
    if question.type is None or decode_segment(last) in context.parameters.values():
        return False
    return bool(stems(last) - stems(question.type.name) - lexicon.EDIT_ROUTE)


def _is_a_mark(name: str, olds: list[Json], value: Json) -> bool:
    """A number that a delete changes is likelier to count something."""
    if is_integer(value):
        return olds == [0] or lexicon.suggests(name, lexicon.STATE)
    return not isinstance(value, str) or is_word(value)


def _deletes(call: Call) -> bool:
    return call.method == "DELETE" or lexicon.suggests(call.path.rpartition("/")[2], lexicon.DELETING)


def _follows_a_stored_member(question: Question) -> bool:
    """A stored member says where the entity ends up. One stored nowhere is a command, which may not."""
    context = question.examples[0].context
    stored = {word for cell in (context.row.cells if context.row else ()) for word in words(cell)}
    names = (pointers.last_name(pointer) for pointer, _ in pointers.leaves(context.body, arrays=False))
    return all(stored.issuperset(words(name)) for name in names)


def _names_the_editor(question: Question) -> bool:
    row, ours = question.examples[0].context.row, set(words(pointers.head(question.pointer)))
    if row is None or ours.isdisjoint(lexicon.EDITING) or ours.isdisjoint(lexicon.EDITOR):
        return False
    return any(
        set(words(cell)) - {"created", "create"} == ours - lexicon.EDITING != set(words(cell))
        for cell in row.cells
    )


def _is_cleared(question: Question) -> bool:
    value, examples = question.values[0], question.examples
    if value is ABSENT or examples[0].context.call.method == "PUT":
        return is_empty(value) or len(examples) > 1
    changed = [
        example for example in examples if not equal(example.context.held_before(question.pointer), value)
    ]
    outlines = {
        frozenset(example.context.body) for example in changed if isinstance(example.context.body, dict)
    }
    olds = distinct(example.context.held_before(question.pointer) for example in changed)
    return len(outlines) > 1 and (is_empty(value) or (len(olds) > 1 and question.name in _settable(question)))


def _settable(question: Question) -> set[str]:
    """A field that callers set may go back to its default when they do not."""
    return question.history.created_with[question.type.name] if question.type else set()
