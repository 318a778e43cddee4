"""Parameters that compare a field with a value."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from tracetwin.core.conditions import Condition
from tracetwin.core.parts import rows_read
from tracetwin.core.schema import EntityType, Reference
from tracetwin.language.aggregates import tracks_depth
from tracetwin.language.lists.arguments import is_member
from tracetwin.language.lists.filters import Filter, Several, has_commas, wildcards_of
from tracetwin.language.lists.matching import COMPARISONS, TEXT_TESTS, holds, is_day, magnitude
from tracetwin.language.lists.words import TRUTHS, distance, is_title, named_operators
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import ListCost
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, distinct, kind
from tracetwin.values.text import is_word, words

_BOUNDS = (">=", ">", "<=", "<")
_PATTERNS = {
    (False, True): ("starts, in any case, with", "starts with"),
    (True, False): ("ends, in any case, with", "ends with"),
}
# Those that look for a text anywhere, at the start and at the end; in any case, and in the same.
_TEXT_OPERATORS = (
    ("contains", "starts, in any case, with", "ends, in any case, with"),
    ("contains, in the same case,", "starts with", "ends with"),
)


def filters(usage: Usage) -> Readings:
    draft, name = usage.draft, usage.name
    is_time_bound = all(map(read_clock, usage.texts)) and set(named_operators(name, "")) & set(_BOUNDS)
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
        if apart is None:
            plain = replace(plain, truths=TRUTHS[0])  # a 0 or a 1 would fit some flag by chance
        for extra, operator in _operators(plain, usage):
            if apart is None and extra:
                extra += ListCost.NAME_APART  # some long text nearly always holds a short value
            if (cost + extra >= ListCost.UNNAMED) == usage.far:
                for more, guess in _variants(replace(plain, operator=operator), usage):
                    is_evident = apart in (0, 2) and not extra and _sorts_rows_out(guess, usage)
                    lend = partial(_lend, draft, name, guess)
                    yield Candidate(cost + extra + more, guess, lend, is_evident)


def kind_held(values: list[Json]) -> str:
    kinds = set(map(kind, values))
    return kinds.pop() if len(kinds) == 1 else "string"


def _spellings(usage: Usage) -> Iterator[Filter]:
    """The ways in which the recorded calls may have spelled their values, each as a filter of no field."""
    truths = next((pair for pair in TRUTHS if set(pair) >= set(usage.texts)), TRUTHS[0])
    wrappings = set(map(wildcards_of, usage.texts))
    plain = Filter("", truths=truths, wildcards=wrappings.pop() if len(wrappings) == 1 else ("", ""))
    for separator in (mark for mark in (",", "|", "..") if any(mark in text for text in usage.texts)):
        yield replace(plain, several="all", separator=separator)
    ways: list[Several] = ["unrecorded"]
    if any(sample.arguments[usage.name][1:] for sample in usage.samples):
        ways = ["all"] if is_member(usage.name) else ["all", "first", "last"]
    elif is_member(usage.name) and lexicon.has_word(usage.name, lexicon.SET_OPERATOR):
        ways = ["all"]
    for way in ways:
        yield replace(plain, several=way, separator="" if has_commas(usage.texts) else None)


def _on_field(draft: Draft, name: str, spelling: Filter, pointer: str) -> Filter:
    """A filter of one field, with what is known of the values that the application takes there."""
    values, odd, default = draft.fields[pointer], draft.odd_values(name), draft.listing.default_filter[0]
    is_category = lexicon.has_word(pointer, lexicon.CATEGORY) and all(map(is_word, values))
    is_closed = odd or (default and default.pointer == pointer)
    several_failed = spelling.several != "all" and any(texts[1:] or has_commas(texts) for texts in odd)
    return replace(
        spelling,
        pointer=pointer,
        several="unexplained" if several_failed else spelling.several,
        truths=spelling.truths if kind_held(values) == "boolean" else TRUTHS[0],
        holds=kind_held(values),
        choices=tuple(sorted(set(map(as_text, values)))) if is_category else () if is_closed else None,
        unheld="unrecorded" if all(draft.holds(pointer, texts) for texts in odd) else "unexplained",
    )


def _operators(plain: Filter, usage: Usage) -> Iterator[tuple[float, str]]:
    """The operators that suit a field, each with how much less likely than the name's own it is."""
    named = ("between",) if plain.separator == ".." else named_operators(usage.name, plain.pointer)
    is_array = "/*" in plain.pointer
    suitable = ["in", "not in"]
    if "not in" in named and not is_array:
        suitable.append("is set and not in")
    if is_array and (plain.several == "all" or "has all" in named):
        suitable.append("has all")
    if "is set" in named and set(usage.texts) == {"true"}:
        suitable.append("is set")
    if plain.several == "all" and "between" in named:
        suitable.append("between")
    if all(magnitude(text) is not None for text in usage.texts):
        suitable += _BOUNDS
    if all(map(is_day, usage.texts)) and not any(map(is_day, usage.draft.fields[plain.pointer])):
        # A day may stand for its end, where its start would leave out all that happened on it.
        suitable += ["<= the end of", "> the end of"]
        named += tuple(f"{operator} the end of" for operator in named)
    if plain.holds == "string" and not plain.separator and all(usage.texts):
        suitable += TEXT_TESTS
    # A whole title, sent as it stands, does not show that a part of it would find nothing.
    parts = ("contains", "starts, in any case, with") if is_title(plain.pointer) else ()
    before, after = map(bool, plain.wildcards)
    likeliest = _PATTERNS.get((before, after)) or named or ("in", "has all", *parts)
    for operator in sorted(suitable, key=lambda name: (*likeliest, name).index(name)):
        other = 1 if operator.startswith("contains") else 2 if operator == "in" else ListCost.UNNAMED
        yield 0 if operator in likeliest else other, operator


def _variants(guess: Filter, usage: Usage) -> Iterator[tuple[float, Filter]]:
    """The filter itself, and those whose value names a referenced entity, or a branch of them."""
    schema, tables = usage.draft.schema, usage.samples[0].context.state.tables
    # A quick test of the first rows spares most guesses the full one.
    showing = (sample for sample in usage.samples if sample.rows)
    kept = {holds(call.context, call.rows[0], _condition(guess, usage, call)) for call in showing}
    if not kept or True in kept or (None in kept and not usage.far):
        yield 0, guess
        if guess.operator == "in" and not all(
            usage.draft.holds(guess.pointer, (text,)) for text in usage.texts
        ):
            yield 2, replace(guess, choices=(), unheld="ignored")
    for reference in schema.references_from(usage.draft.type.name) if guess.operator == "in" else ():
        if reference.pointers[-1] != guess.pointer:
            continue
        targets = tables[reference.target]
        cells = {cell for row in targets for cell, value in row.cells.items() if value in usage.texts}
        names = sorted({pointers.child("", cell) for cell in cells} - {reference.target_pointers[-1]})
        named = [replace(guess, holds="string", named_by=at) for at in names]
        # An embedded copy holds the names of its source, but not those of the source's ancestors.
        if not pointers.tail(guess.pointer).strip("/*"):
            yield from ((0.1, reading) for reading in named)
        for tree in schema.references_from(reference.target):
            if tree.target == tree.type and len(tree.pointers) == 1:
                # `parent=3` asks for children.
                cost = 1 if tree == reference else _cost_of_a_branch(schema.types[tree.type], reference)
                yield from ((cost, replace(reading, tree=tree)) for reading in (guess, *named))


def _cost_of_a_branch(nodes: EntityType, reference: Reference) -> float:
    """A branch is likelier where nodes show their depth, and sure where each counts all in its own."""
    if any(rows.walks == "down" and rows.follows(reference) for rows in rows_read(nodes.formulas)):
        return -2 * lexicon.MARGIN
    return -0.1 if tracks_depth(nodes) else 0.1


def _condition(guess: Filter, usage: Usage, sample: Sample) -> Condition:
    parts = guess.parts(sample.arguments[usage.name], guess.separator)
    return Condition(guess.pointer, guess.operator, tuple(part.strip("*%") or part for part in parts))


def _sorts_rows_out(guess: Filter, usage: Usage) -> bool:
    """Whether it alone would leave out a row, though other arguments or the page's end did so too."""
    showing = (sample for sample in usage.samples if sample.rows[1:] and not (guess.named_by or guess.tree))
    return any(call.against([_condition(guess, usage, call)])[1] != call.unlisted for call in showing)


def _lend(source: Draft, name: str, proved: Filter, target: Draft) -> Iterator[Offer]:
    """The same parameter, and those that are spelled as it is for other fields, or for the other bound."""
    takes_several, plain = proved.several == "all", replace(proved, tree=None)
    if target is source:
        yield Offer(name, proved, 2, takes_several)
    if proved.named_by:
        return
    # A body may hold its filters under the name of what it lists.
    name = name.replace(f"/{source.type.name}/", f"/{target.type.name}/")
    if not (around := _around(name, pointers.head(proved.pointer))):
        yield from _for_other_keys(name, plain, target)
        searches_ids = proved.pointer == source.id and proved.operator in TEXT_TESTS
        pointer = target.id if searches_ids else proved.pointer
        if target is not source and pointer in target.fields:
            yield Offer(name, _on_field(target, name, plain, pointer), takes_several=takes_several)
        return
    spellings, is_trusted = [(*around, plain), *_other_operators(*around, plain)], _trusts_names(target)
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
            weight *= lent == name or is_trusted
            yield Offer(lent, _on_field(target, lent, spelling, pointer), weight, takes_several)


def _around(name: str, field: str) -> tuple[str, str] | None:
    """What stands before and after a field in a parameter's name, if it stands there as a word."""
    before, found, after = name.rpartition(field)
    return (before, after) if found and not (before[-1:].isalnum() or after[:1].islower()) else None


def _other_operators(before: str, after: str, proved: Filter) -> Iterator[tuple[str, str, Filter]]:
    """The other bound, and in a term the other places to look for a text."""
    for word in words(f"{before} {after}") if proved.operator in _BOUNDS else ():
        if other := lexicon.OTHER_BOUND.get(word):
            mirrored = replace(proved, operator=proved.operator.translate(str.maketrans("<>", "><")))
            yield before.replace(word, other), after.replace(word, other), mirrored
    for spelled, operators in product(lexicon.TEXT_OPERATORS, _TEXT_OPERATORS):
        terms = {f"][{word}]": operator for word, operator in zip(spelled, operators, strict=True)}
        if terms.pop(after, None) == proved.operator:
            yield from ((before, term, replace(proved, operator=terms[term])) for term in terms)


def _for_other_keys(name: str, proved: Filter, target: Draft) -> Iterator[Offer]:
    """A parameter that names one key of an object, such as a label, may name any other."""
    holder, _, key = proved.pointer.rpartition("/")
    if holder and (around := _around(name, key)) and around[0].endswith(("[", "/")):
        for pointer, values in target.fields.items():
            outer, _, other = pointer.rpartition("/")
            if outer == holder and other not in (key, "*") and kind_held(values) == proved.holds:
                lent = other.join(around)
                yield Offer(lent, _on_field(target, lent, proved, pointer), 0.5 * _trusts_names(target))


def _trusts_names(target: Draft) -> bool:
    """Whether the application seldom ignored, or turned down, a parameter that is named after a field."""
    worked = [
        any(taken.name == name and taken.readings[0].general for taken in draft.listing.parameters)
        for draft in target.siblings
        for name in {*draft.names, *dict(draft.odd)}
        if any(distance(name, pointer) == 0 for pointer in draft.fields)
    ]
    return worked.count(True) >= lexicon.PROOFS_PER_EXCEPTION * worked.count(False)


def _suits(spelling: Filter, pointer: str, values: list[Json]) -> bool:
    # A value that every known row holds, such as one namespace, may be a default that hides other rows.
    tails = {pointers.tail(at).removeprefix("/*") for at in (pointer, spelling.pointer)}
    if len(tails) > 1 or len(distinct(values)) < 2:
        return False
    if spelling.operator in TEXT_TESTS:
        return kind_held(values) == "string"
    if spelling.operator in COMPARISONS:
        return None not in map(magnitude, values)
    return is_day(values[0]) or not read_clock(values[0])  # an instant is spelled in too many ways


def _is_usual(spelling: Filter, draft: Draft, pointer: str) -> bool:
    """Whether an application that chooses its filters one by one is likely to have this one."""
    if spelling.operator in TEXT_TESTS:
        return is_title(pointer)
    values, references = draft.fields[pointer], draft.schema.references_from(draft.type.name)
    has_few = len(distinct(values)) <= min(lexicon.FEW_STATES, len(values) - 1)
    is_category = has_few and all(isinstance(value, bool) or is_word(value) for value in values)
    is_reference = any(pointers.head(pointer) == reference.cell for reference in references)
    is_named = lexicon.has_word(pointer, lexicon.CATEGORY)
    return spelling.operator in _BOUNDS or is_category or is_reference or is_named
