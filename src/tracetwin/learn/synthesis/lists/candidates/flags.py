"""Conditions that no call spells out: what one value stands for, and what applies when nothing is sent."""

from collections.abc import Iterator
from functools import partial

from tracetwin.core.conditions import Condition
from tracetwin.language.lists.reading import Flag, Parameter
from tracetwin.language.lists.words import TRUTHS, WILDCARDS, distance, plain_name
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import ListCost, has_word
from tracetwin.learn.synthesis.lists.draft import NO_EFFECT, Candidate, Draft, Readings, Usage
from tracetwin.learn.synthesis.lists.fit import fit
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, as_text, is_scalar, quoted
from tracetwin.values.text import is_word, words

Defaults = Iterator[Candidate[Condition | None]]


def flags(usage: Usage) -> Readings:
    draft, said = usage.draft, words(" ".join([usage.name, *usage.texts]))
    if not usage.far:
        says_to = lexicon.LIFTING.intersection(said) and set(usage.texts) <= {"true", "1"}
        yield Candidate(ListCost.NO_EFFECT, NO_EFFECT)
        is_lifting = says_to or WILDCARDS.issuperset(usage.texts)
        yield Candidate(ListCost.NO_EFFECT + (-1 if is_lifting else 1), Flag(lifts=True))
        return
    listed = [(sample.context, row) for sample in usage.samples for row in sample.rows[:1]]
    for pointer in draft.fields if listed and len(set(usage.texts)) == 1 else ():
        values = (value for context, row in listed for value in context.values(row, pointer))
        held = list(filter(is_scalar, values))
        is_truth = bool(held) and isinstance(held[0], bool)
        guesses = [] if is_truth else [Condition(pointer, "is set"), Condition(pointer, "is empty")]
        if held and (is_truth or is_word(held[0])):
            guesses.append(Condition(pointer, "in", (as_text(held[0]),)))
        if draft.holds(pointer, (plain_name(usage.name),)):
            guesses += [Condition(pointer, side, (plain_name(usage.name),)) for side in ("in", "not in")]
        # A value that the field itself holds is a filter's.
        for guess in guesses if set(usage.texts).isdisjoint(held) else ():
            if any(root in word for root in _roots(guess) for word in said):
                yield Candidate(ListCost.FLAG + pointer.rstrip("/*").count("/") - 1, Flag(guess))


def opposites(draft: Draft) -> Iterator[Parameter]:
    """The other value of each parameter that stands for one side of a condition."""
    for taken in draft.listing.parameters:
        opposite = taken.readings[0].opposite()
        if opposite and opposite.condition and taken.values:
            other, is_sure = _other_word(taken.name, "".join(taken.values[0]), opposite.condition)
            known = draft.listing.parameter(taken.name, (other,))
            if other and not (known and known.values) and draft.is_ordinary(taken.name, (other,)):
                why = None if is_sure else f"No recorded call sends {quoted(other)} for {quoted(taken.name)}."
                yield Parameter(taken.name, (opposite,), ((other,),), why)


def default_filters(usage: Usage) -> Defaults:
    """Conditions that all the rows meet in the lists which ask for no others."""
    draft, far = usage.draft, usage.far
    if not far:
        yield Candidate(0, None)
    requests = {sample: fit(draft.listing, sample).request for sample in usage.samples}
    unlifted = {sample: request.conditions for sample, request in requests.items() if not request.lifted}
    for pointer in draft.single_fields:
        is_named = has_word(pointer, lexicon.STATUS | lexicon.HIDING)
        is_asked = any(distance(name, pointer) in (0, 2) for name in draft.names)
        if far == (is_named or is_asked):
            continue
        plain = [sample for sample in unlifted if all(asked.pointer != pointer for asked in unlifted[sample])]
        if not far or len({row.key for sample in plain for row in sample.rows}) > lexicon.FEW_ROWS:
            cost = ListCost.UNNAMED if far else ListCost.DEFAULT + 2 * (not is_named) - is_asked
            yield from _kept_by(draft, pointer, plain, cost + 2 * (pointer.count("/") - 1))


def _other_word(name: str, word: str, condition: Condition) -> tuple[str, bool]:
    """With whether it is sure. `is:unread` shows that `is:read` is there, and not the other way round."""
    for truths in (pair for pair in TRUTHS if word in pair):
        is_sure = has_word(name, lexicon.NULL_TEST)  # `has_tags=false` may as well ask for all
        return truths[word == truths[0]] if is_sure or has_word(name, lexicon.FLAG_VERB) else "", is_sure
    roots = tuple(_roots(condition))
    for negation in filter(word.startswith, lexicon.NEGATIONS):
        if (plain := word.removeprefix(negation).lstrip("-_")).lower().startswith(roots):
            return plain, True
    return f"un{word}" if word.lower().startswith(roots) else "", False


def _roots(condition: Condition) -> list[str]:
    """The starts of the words by which a call may speak of a condition."""
    own = words(" ".join([condition.pointer, *condition.values]))
    return [word.rstrip("s")[:5] for word in own if len(word) > 2 and word not in ("true", "false")]


def _kept_by(draft: Draft, pointer: str, plain: list[Sample], cost: float) -> Defaults:
    values = [value for sample in plain for value in sample.values(pointer) if value is not UNKNOWN]
    listed = tuple(sorted({as_text(value) for value in values if is_scalar(value)}))
    others = (call.context.value(row, pointer) for call in plain for row in call.unlisted[: lexicon.SAMPLE])
    hidden = tuple(sorted({as_text(value) for value in others if is_scalar(value)}.difference(listed)))
    untested = set(map(as_text, draft.fields[pointer])).difference(listed, hidden)
    condition, cell = partial(Condition, pointer), pointers.head(pointer)
    most = lexicon.FEW_STATES if cost < ListCost.UNNAMED else 1
    if listed and not (hidden or untested):
        # If every row ever listed is open, or not archived, the list may hide the others.
        if cell.lower() in lexicon.STATUS and lexicon.SHOWN_STATES.issuperset(listed):
            yield Candidate(-ListCost.DEFAULT_MARGIN, condition("in", listed))
        elif has_word(cell, lexicon.HIDING) and listed == ("false",):
            yield Candidate(ListCost.DEFAULT_MARGIN, condition("in", listed))
    if not (hidden and values):
        return
    if not listed and (most > 1 or hidden[1:]):
        yield Candidate(cost, condition("is empty"))
    if all(map(is_scalar, values)) and len(listed) <= most:
        yield Candidate(cost + 2 * (len(listed) - 1 + len(untested)), condition("in", listed))
    # A few pages do not show all the values that a list lets through.
    if len(hidden) <= most > 1 and not (listed and set(hidden) & {"true", "false"}):
        for lacking in dict.fromkeys([hidden, *zip(hidden)]):
            extra = len(lacking) + (not has_word(pointer, lexicon.STATUS))
            yield Candidate(cost + extra, condition("not in", lacking))
