"""Parameters that compare a field with a value."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from tracetwin.core.conditions import Condition
from tracetwin.language.aggregates import tracks_depth
from tracetwin.language.lists.arguments import is_member
from tracetwin.language.lists.filter import TRUTHS, Filter, looks_like_a_list, wildcards_of
from tracetwin.language.lists.matching import BY_DAY, RANGES, TEXT_TESTS, holds, is_day, magnitude
from tracetwin.language.lists.naming import (
    distance,
    has_word,
    is_title,
    name_words,
    named_operators,
)
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import ListCost
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, distinct, kind
from tracetwin.values.text import is_word, words

_PARTS = ("contains", "starts, in any case, with")
_PATTERNS = {
    (False, True): ("starts, in any case, with", "starts with"),
    (True, False): ("ends, in any case, with", "ends with"),
}


def filters(usage: Usage) -> Readings:
    draft, name = usage.draft, usage.name
    is_time_bound = all(map(read_clock, usage.texts)) and set(named_operators(name, "")).intersection(RANGES)
    for pointer, spelling in product(draft.fields, _spellings(usage)):
        if (apart := distance(name, pointer)) is not None:
            # Of `assignee` and `assignees`, the one is usually just the first of the other.
            cost = ListCost.NAME_APART * apart - (apart > 2 and "/*" in pointer)
        elif is_time_bound and read_clock(draft.fields[pointer][0]):
            cost = ListCost.BOUND_OF_ANY_TIME
        elif usage.far and any(sample.rows for sample in usage.samples):
            cost = ListCost.UNNAMED + pointer.count("/")
        else:
            continue
        plain = _on_field(draft, name, spelling, pointer)
        if plain.holds == "boolean" and apart is not None:
            plain = replace(plain, truths=next((p for p in TRUTHS if set(p) >= set(usage.texts)), TRUTHS[0]))
        for extra, operator in _operators(plain, usage):
            if apart is None and extra:
                extra += ListCost.NAME_APART  # some long text nearly always holds a short value
            if (cost + extra >= ListCost.UNNAMED) == usage.far:
                for more, guess in _variants(replace(plain, operator=operator), usage):
                    is_evident = apart in (0, 2) and not extra and _sorts_rows_out(guess, usage)
                    yield Candidate(
                        cost + extra + more, guess, is_evident, partial(_lend, draft, name, guess)
                    )


def kind_held(values: list[Json]) -> str:
    kinds = set(map(kind, values))
    return kinds.pop() if len(kinds) == 1 else "string"


def _spellings(usage: Usage) -> Iterator[Filter]:
    """The ways in which the recorded calls may have sent several values, each as a filter of no field."""
    repeated = any(sample.arguments[usage.name][1:] for sample in usage.samples)
    is_set = is_member(usage.name) and not lexicon.SET_OPERATOR.isdisjoint(name_words(usage.name))
    commas = any(map(looks_like_a_list, usage.texts))
    wrappings = set(map(wildcards_of, usage.texts))
    plain = Filter("", wildcards=wrappings.pop()) if len(wrappings) == 1 else Filter("")
    for separator in [*(mark for mark in ",|" if any(mark in text for text in usage.texts)), ""]:
        for heeds in (None, 0, -1) if repeated and not is_member(usage.name) else (None,):
            several = bool(separator) or is_set or (repeated and heeds is None)
            plain_commas = commas and not separator
            yield replace(plain, separator=separator, several=several, plain_commas=plain_commas, heeds=heeds)


def _on_field(draft: Draft, name: str, spelling: Filter, pointer: str) -> Filter:
    """A filter of one field, with what is known of the values that the application takes there."""
    values, odd, default = draft.fields[pointer], draft.odd_values(name), draft.listing.default_filter[0]
    unheld = [texts for texts in draft.rejected.get(name, ()) if not draft.holds(pointer, texts)]
    is_category = has_word(pointer, lexicon.CATEGORY) and all(map(is_word, values))
    closed = is_category or bool(unheld or odd or (default and default.pointer == pointer))
    return replace(
        spelling,
        pointer=pointer,
        holds=kind_held(values),
        closed=closed,
        known=tuple(sorted(set(map(as_text, values)))) if is_category else (),
        rejects_unknown=bool(unheld),
        ignores_unknown=False,
        single=not spelling.several
        and any(texts[1:] or looks_like_a_list(texts[0]) for texts in odd if texts),
    )


def _operators(plain: Filter, usage: Usage) -> Iterator[tuple[float, str]]:
    """The operators that suit a field, each with how much less likely than the name's own it is."""
    named = named_operators(usage.name, plain.pointer)
    suitable = ["in", "not in"]
    if "not in" in named and "/*" not in plain.pointer:
        suitable.append("is set and not in")
    if "/*" in plain.pointer and (plain.several or "has all" in named):
        suitable.append("has all")
    if all(magnitude(text) is not None for text in usage.texts):
        suitable += RANGES
        if all(map(is_day, usage.texts)) and not any(map(is_day, usage.draft.fields[plain.pointer])):
            suitable += BY_DAY
            named += tuple(name for name in BY_DAY if name.split()[0] in named)
    if plain.several and "between" in named:
        suitable.append("between")
    if plain.holds == "string" and not plain.separator and all(usage.texts):
        suitable += TEXT_TESTS
    # A whole title, sent as it stands, does not show that a part of it would find nothing.
    likeliest = named or ("in", "has all", *(_PARTS if is_title(plain.pointer) else ()))
    likeliest = _PATTERNS.get((bool(plain.wildcards[0]), bool(plain.wildcards[1])), likeliest)
    for operator in sorted(suitable, key=lambda name: (*likeliest, name).index(name)):
        other = 1 if operator.startswith("contains") else 2 if operator == "in" else ListCost.UNNAMED
        yield 0 if operator in likeliest else other, operator


def _variants(guess: Filter, usage: Usage) -> Iterator[tuple[float, Filter]]:
    """The filter itself, and those whose value names a referenced entity, or a branch of them."""
    draft = usage.draft
    if _keeps_a_first_row(guess, usage):
        yield 0, guess
        if guess.operator == "in" and not all(draft.holds(guess.pointer, (text,)) for text in usage.texts):
            yield 2, replace(guess, closed=True, ignores_unknown=True)
    for reference in draft.schema.references_from(draft.type.name) if guess.operator == "in" else ():
        if reference.pointers[-1] != guess.pointer:
            continue
        upward = draft.schema.references_from(reference.target)
        trees = [tree for tree in upward if tree.target == tree.type and len(tree.pointers) == 1]
        targets = usage.samples[0].context.state.tables[reference.target]
        cells = (cell for row in targets for cell, value in row.cells.items() if value in usage.texts)
        names = {pointers.child("", cell): None for cell in cells}.keys() - reference.target_pointers[-1:]
        # An embedded copy holds the names of its source, but not those of the source's ancestors.
        is_embedded = bool(pointers.tail(guess.pointer).strip("/*"))
        for tree, at in product([None, *trees], ["", *sorted(names)]):
            if tree or (at and not is_embedded):
                # `parent=3` asks for children. But where nodes show their depth, a branch is likelier.
                cost = (
                    1
                    if tree == reference
                    else -0.1
                    if tree and tracks_depth(draft.schema.types[tree.type])
                    else 0.1
                )
                named = replace(guess, holds="string", through=reference, named_by=at) if at else guess
                yield cost, replace(named, tree=tree)


def _condition(guess: Filter, texts: tuple[str, ...]) -> Condition:
    return Condition(
        guess.pointer, guess.operator, tuple(part.strip("*%") or part for part in guess.parts(texts))
    )


def _keeps_a_first_row(guess: Filter, usage: Usage) -> bool:
    """A quick test that spares most guesses the full one."""
    outcomes = {
        holds(sample.context, sample.rows[0], _condition(guess, sample.arguments[usage.name]))
        for sample in usage.samples
        if sample.rows
    }
    return not outcomes or True in outcomes or (None in outcomes and not usage.far)


def _sorts_rows_out(guess: Filter, usage: Usage) -> bool:
    """Whether it alone would leave out a row, though other arguments or the page's end did so too."""
    showing = (sample for sample in usage.samples if sample.rows[1:] and not (guess.through or guess.tree))
    return any(
        len(sample.against([_condition(guess, sample.arguments[usage.name])])[1]) < len(sample.unlisted)
        for sample in showing
    )


def _lend(source: Draft, name: str, proved: Filter, target: Draft) -> Iterator[Offer]:
    """The same parameter, and those that are spelled as it is for other fields, or for the other bound."""
    if target is source:
        yield Offer(name, proved, takes_several=proved.several)
    # A body may hold its filters under the name of what it lists.
    name = name.replace(f"/{source.type.name}/", f"/{target.type.name}/")
    plain = replace(proved, tree=None, through=None, named_by="")
    before, field, after = name.rpartition(pointers.head(proved.pointer))
    if not field or before[-1:].isalnum() or after[:1].islower() or proved.through:
        pointer = (
            target.id if proved.pointer == source.id and proved.operator in TEXT_TESTS else proved.pointer
        )
        if target is not source and pointer in target.fields and not proved.through:
            yield Offer(name, _on_field(target, name, plain, pointer), takes_several=proved.several)
        return
    spellings = [(before, after, plain)]
    for word in words(f"{before} {after}") if proved.operator in RANGES else ():
        if other := lexicon.OTHER_BOUND.get(word):
            mirrored = replace(plain, operator=proved.operator.translate(str.maketrans("<>", "><")))
            spellings.append((before.replace(word, other), after.replace(word, other), mirrored))
    for (before, after, spelling), (pointer, values) in product(spellings, target.fields.items()):
        lent = before + pointers.head(pointer) + after
        if _suits(spelling, pointer, values) and (lent, target) != (name, source):
            is_usual = _is_usual(spelling, target, pointer)
            if pointer == proved.pointer:
                weight = 1.0
            elif target.type is not source.type and not (before or after):
                weight = 0  # an application that names its filters one by one does so for each type
            elif before.endswith(("[", "/")):
                weight = 1 if is_usual else 0.5  # a member that holds filters takes many
            else:
                weight = 0.5 if is_usual or not _is_usual(proved, source, proved.pointer) else 0
            weight *= lent == name or target.trusts_names
            yield Offer(lent, _on_field(target, lent, spelling, pointer), weight, proved.several)


def _suits(spelling: Filter, pointer: str, values: list[Json]) -> bool:
    # A value that every known row holds, such as one namespace, may be a default that hides other rows.
    tails = {pointers.tail(at).removeprefix("/*") for at in (pointer, spelling.pointer)}
    if len(tails) > 1 or len(distinct(values)) < 2:
        return False
    if spelling.operator in TEXT_TESTS:
        return kind_held(values) == "string"
    if spelling.operator in (*RANGES, *BY_DAY, "between"):
        return None not in map(magnitude, values)
    return is_day(values[0]) or not read_clock(values[0])  # an instant is spelled in too many ways


def _is_usual(spelling: Filter, draft: Draft, pointer: str) -> bool:
    """Whether an application that chooses its filters one by one is likely to have this one."""
    if spelling.operator in TEXT_TESTS:
        return is_title(pointer)
    values = draft.fields[pointer]
    is_category = all(isinstance(value, bool) or is_word(value) for value in values)
    is_category &= len(distinct(values)) <= min(lexicon.FEW_STATES, len(values) - 1)
    is_category |= has_word(pointer, lexicon.CATEGORY)
    is_reference = any(
        pointers.head(pointer) == link.cell for link in draft.schema.references_from(draft.type.name)
    )
    return spelling.operator in RANGES or is_category or is_reference
