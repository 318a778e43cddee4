"""What an update makes of the value that it found: the same, one more, or with something sent."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression, members_read
from tracetwin.language.apply import applied
from tracetwin.language.doubts import Assumed
from tracetwin.language.follow import Relink
from tracetwin.language.functions.arrays import place_of
from tracetwin.language.inputs import Constant, Keep, PathValue, Sent
from tracetwin.language.links import sort_key
from tracetwin.language.structures import Array, Each, Object
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import MARGIN, STEP, Cost
from tracetwin.learn.synthesis.expressions.clocks import clocks_like
from tracetwin.learn.synthesis.expressions.inputs import equal_inputs, inputs, is_bare, pointers_relate
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.structures import objects
from tracetwin.learn.synthesis.expressions.terms import echoed
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, as_text, distinct, equal, is_integer, is_scalar, kind
from tracetwin.values.text import words


def kept(question: Question) -> Iterator[Candidate]:
    """An update leaves the value alone, unless it only seems to."""
    keep, type = Keep(question.pointer), question.type
    if not question.survives(keep):
        return
    if question.name and not lexicon.has_word_starting(question.name, lexicon.CREATION + lexicon.EVENT):
        for clock in filter(question.survives, clocks_like(question)):
            # A caller who quotes the time that the entity holds is passing a lock, which moves.
            is_quoted = any(question.survives(source.expression) for source in echoed(question))
            why = f"No recorded update came late enough to show if {question.name} moves."
            yield Candidate(clock if is_quoted or _moves_with_every_update(question) else Assumed(clock, why))
    yield from map(Candidate, _links_to_sent_ids(question))
    # Would a member that was sent with the value that it had have been stored, had it been another?
    if type is None or question.pointer in type.address:
        yield Candidate(keep)
    elif question.name in question.history.created_with[type.name] or not (
        type.id_field or _is_a_time(question)
    ):
        yield Candidate(keep, Cost.ECHO + 2 * STEP)
        if _is_partly_sent(question):
            yield from (Candidate(members, Cost.ECHO + STEP) for members, _ in objects(question))
    elif "id" in words(question.name) or _is_a_time(question) or str(question.values[0]).startswith("http"):
        yield Candidate(keep)  # these are the application's to set
    else:
        yield Candidate(keep, Cost.ECHO + MARGIN / 2)


def changes(question: Question) -> Iterator[Candidate]:
    """One more, the opposite, or with a sent amount or element."""
    old, values = Keep(question.pointer), question.values
    # An action that takes 0 to 1 may as well set a flag. An id that rises is a reference that moved.
    counts = all(map(is_integer, values)) and "id" not in words(question.name)
    if counts and any(example.value > 1 or example.context.body for example in question.examples):
        # Revisions that no two entities share come from one counter, which moves by one between close writes.
        all_differ = len(distinct(question.held)) == len(question.held) >= lexicon.ENOUGH_VALUES
        is_global = all_differ and lexicon.suggests(question.name, lexicon.REVISION)
        yield Candidate(applied("incremented", old), is_global * (Cost.RANDOM - Cost.CHANGE))
    if equal(sorted(distinct(values), key=str), [False, True]) and all(map(is_bare, question.examples)):
        yield Candidate(applied("negated", old))
    for source in inputs(question, question.examples[0], "body", "element"):
        amounts = distinct(question.outcomes(source.expression)) if kind(source.value) == "number" else []
        if len(amounts) > 1 or (
            amounts not in ([], [1]) and pointers_relate(question.pointer, source.pointer)
        ):
            yield from (Candidate(applied(name, old, source.expression)) for name in ("raised", "lowered"))
    if resized := _resized(question):
        for source in inputs(question, resized[0], "body", "path"):
            yield from (Candidate(applied(name, old, source.expression)) for name in ("appended", "without"))
        lasts = [replace(example, value=example.value[-1]) for example in resized if example.value]
        if "an appended element" not in question.within and all(
            isinstance(last.value, dict) for last in lasts
        ):
            added = question.ask("an appended element", lasts, "*")
            read = members_read(added)
            if added and read and not any(map(_is_in_an_array, read)):
                yield Candidate(applied("appended", old, added))


def merges(question: Question) -> Iterator[Candidate]:
    """A sent object is laid over the one held."""
    for source in inputs(question, question.telling, "body"):
        is_meant = not source.pointer or pointers_relate(question.pointer, source.pointer)
        if is_meant and isinstance(source.value, dict):
            yield Candidate(applied("merged", Keep(question.pointer), source.expression))


def entries(question: Question) -> Iterator[Candidate]:
    """A write sets one entry of a map, under a key that it was sent or has made."""
    if "an entry" in question.within or not all(isinstance(value, dict) for value in question.values):
        return
    keys, values = [], []
    for example in question.examples:
        old = example.context.held_before(question.pointer)
        changed = [
            key for key in example.value if not isinstance(old, dict) or old.get(key) != example.value[key]
        ]
        if len(changed) != 1:
            return
        keys += changed
        values.append(replace(example, value=example.value[changed[0]]))
    found = equal_inputs(question, replace(question.examples[0], value=keys[0])) if len(set(keys)) > 1 else []
    if found and (value := question.ask("an entry", values, "*")):
        for key in found:
            yield Candidate(applied("with entry", Keep(question.pointer), key.expression, value))


def links(question: Question) -> Iterator[Candidate]:
    """An array gains the values that a call names, or loses them, and keeps its others."""
    pointer = question.pointer
    if not (changed := _resized(question)):
        return
    known = [example for example in question.examples if example.context.held_before(pointer) is not UNKNOWN]
    adds = len(changed[0].value or ()) > len(changed[0].context.held_before(pointer) or ())
    reference = next((one for one in question.references if pointers.within(one.pointers[-1], pointer)), None)
    for source in inputs(question, changed[0], "body", "path", "query"):
        if _is_in_an_array(source.pointer):
            continue
        called = [example for example in known if example.outcome(source.expression) not in (ABSENT, [])]
        old, new = (None, source.expression) if adds else (source.expression, None)
        rule = Relink(pointer, reference, old, new, repeatable=len(changed) < len(called))
        if not new or any(_keeps_others(rule, new, example.context) for example in known):
            # Each recorded addition may have come last only by chance.
            sorting = Candidate(replace(rule, sorts=True), 0 if adds and _are_all_sorted(question) else STEP)
            yield from question.choose([Candidate(rule), sorting])


def changed_children(question: Question) -> Iterator[Candidate]:
    """A write changes or removes the one child of an array that its path names, after the parent."""
    parameters = list(question.context.parameters)
    if (
        question.within
        or len(parameters) < 2
        or not all(isinstance(value, list) for value in question.values)
    ):
        return
    old, id = Keep(question.pointer), PathValue(parameters[-1])
    yield Candidate(applied("spliced", old, id, Constant([])))
    if (children := _named_children(question, id)) and (rules := _rules_for_members(question, children)):
        change = Each(Array((applied("child", old, id),)), Object(rules))
        yield Candidate(applied("spliced", old, id, change))


def _moves_with_every_update(question: Question) -> bool:
    """Whether all the type's updates that came late enough to show it moved this clock, and one did."""
    moved = set()
    for update in question.updates:
        old, now = read_clock(update.old), question.history.exchanges[update.ordinal].started
        if old is None or old[0] + 2 * old[1].resolution <= now:
            moved.add(not equal(update.old, update.new))
    return moved == {True}


def _is_in_an_array(member: str) -> bool:
    """One element of a sent array is no argument: the whole array is."""
    return any(step.isdecimal() for step in pointers.steps(member))


def _is_a_time(question: Question) -> bool:
    return any(map(read_clock, question.values))


def _links_to_sent_ids(question: Question) -> Iterator[Expression]:
    """An embedded `owner` goes with a sent `owner_id`, though each recorded call sent the one that it had."""
    example = question.examples[0]
    if question.type and isinstance(example.value, dict) and example.value.keys() == {"id"}:
        settable = question.history.created_with[question.type.name]
        for at, _ in pointers.leaves(example.context.body, arrays=False):
            if (name := pointers.last_name(at)) in settable and words(name) == (*words(question.name), "id"):
                yield Object({"id": Sent(at)})


def _is_partly_sent(question: Question) -> bool:
    sent = (found for example in question.examples for found in inputs(question, example, "body"))
    return any(isinstance(found.value, dict) and found.name == question.name for found in sent)


def _resized(question: Question) -> list[Example]:
    """The examples in which an array grew or shrank; none unless the value is an array in all."""
    pairs = [(example, example.context.held_before(question.pointer)) for example in question.examples]
    pairs = [(example, old) for example, old in pairs if old is not UNKNOWN]
    if not all(isinstance(array, list | None) for example, old in pairs for array in (example.value, old)):
        return []
    return [example for example, old in pairs if len(example.value or ()) != len(old or ())]


def _keeps_others(link: Relink, source: Expression, context: EvalContext) -> bool:
    """Whether adding differs here from replacing the array with what was sent."""
    sent, held = source.evaluate(context), context.held_before(link.pointer) or ()
    if not isinstance(sent, list):
        return sent is not ABSENT
    return not set(map(as_text, sent)).issuperset(as_text(link.id_in(element)) for element in held)


def _are_all_sorted(question: Question) -> bool:
    """Embedded copies have their own order."""
    arrays = [array for array in (*question.held, *question.values) if isinstance(array, list)]
    is_telling = any(isinstance(array, list) and len(array) > 1 for array in question.held)
    return is_telling and all(
        all(map(is_scalar, array)) and array == sorted(array, key=sort_key) for array in arrays
    )


def _named_children(question: Question, id: Expression) -> list[Example]:
    """The child as each call left it, in a context whose element is that child as the call found it."""
    children = []
    for example in question.examples:
        old = example.context.held_before(question.pointer)
        is_whole = isinstance(old, list) and len(old) == len(example.value)
        if not is_whole or (place := place_of(old, id.evaluate(example.context))) is None:
            return []
        children.append(
            Example(replace(example.context, element=old[place]), example.value[place], example.ordinal)
        )
    return children if all(isinstance(child.value, dict) for child in children) else []


def _rules_for_members(question: Question, children: list[Example]) -> dict[str, Expression]:
    rules: dict[str, Expression] = {}
    for name in dict.fromkeys(name for child in children for name in child.value):
        sent = Sent(pointers.child("", name))
        members = [replace(child, value=child.value.get(name, ABSENT)) for child in children]
        changed = [member for member in members if not equal(member.value, member.context.element.get(name))]
        if not changed:
            continue
        if all(equal(member.value, member.outcome(sent)) for member in changed):
            rules[name] = sent
        elif rule := replace(question, pointer=f"{question.pointer}/*").ask("a changed child", members, name):
            rules[name] = rule
        else:
            return {}
    return rules
