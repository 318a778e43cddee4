"""Proposing the parameters that compare a field with a value."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from tracetwin.core.conditions import Condition
from tracetwin.core.schema import Reference
from tracetwin.language.aggregates import tracks_depth
from tracetwin.language.queries.arguments import is_member
from tracetwin.language.queries.filter import TRUTHS, Filter, looks_like_a_list, wildcards_of
from tracetwin.language.queries.matching import BY_DAY, RANGES, TEXT_TESTS, holds, is_day, magnitude
from tracetwin.language.queries.naming import distance, is_title, name_words, named_operators
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.parameters.usage import NAMED, UNNAMED, Guesses, Usage
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, kind

_PARTS = ("contains", "starts, in any case, with")
_PATTERNS = {(False, True): ("starts, in any case, with", "starts with"), (True, False): ("ends with",)}


def field_filters(usage: Usage) -> Guesses:
    spellings = list(_spellings(usage))
    # Of `assignee` and `assignees`, the one is usually just the first of the other.
    for pointer, values in sorted(usage.fields.items(), key=lambda field: "/*" not in field[0]):
        apart = distance(usage.name, pointer)
        if apart is None and usage.named_only:
            continue
        named = named_operators(usage.name, pointer)
        rank = UNNAMED + pointer.count("/") if apart is None else NAMED + 3 * apart
        for spelling in spellings:
            plain = replace(spelling, pointer=pointer, holds=kind_held(values))
            if plain.holds == "boolean" and apart is not None:
                spelled = (pair for pair in TRUTHS if set(pair).issuperset(usage.texts))
                plain = replace(plain, truths=next(spelled, plain.truths))
            for penalty, operator in _operators(plain, named, usage):
                if penalty >= UNNAMED and usage.named_only:
                    continue
                guess = replace(plain, operator=operator)
                if apart is None and penalty:
                    penalty += 3  # some long text nearly always holds a short value
                readings = [guess] if _keeps_first_row(guess, usage) else []
                readings += _through_references(guess, usage)
                for each in sorted(readings, key=lambda reading: not _sums_up_subtrees(reading.tree, usage)):
                    # `parent=3` asks for children, unless a recording shows grandchildren.
                    own_tree = each.tree is not None and each.tree.type == usage.type.name
                    yield rank + penalty + own_tree, each


def _keeps_first_row(guess: Filter, usage: Usage) -> bool:
    """A quick test that spares most guesses the full one."""
    if any(
        trial.context.values(row, guess.pointer) == [UNKNOWN]
        for trial in usage.trials
        for row in trial.listed[:1]
    ):
        return distance(usage.name, guess.pointer) is not None
    shown = [trial for trial in usage.trials if trial.listed and trial.texts]
    for trial in shown:
        values = tuple(part.strip("*%") or part for part in guess.parts(trial.texts))
        if (
            holds(trial.context, trial.listed[0], Condition(guess.pointer, guess.operator, values))
            is not False
        ):
            return True
    return not shown


def kind_held(values: list[Json]) -> str:
    kinds = {kind(value) for value in values if value is not None}
    return kinds.pop() if len(kinds) == 1 else "string"


def _spellings(usage: Usage) -> Iterator[Filter]:
    """The ways in which the recorded calls may have sent several values, each as a filter of no field."""
    repeated = any(len(trial.texts) > 1 for trial in usage.trials)
    in_body = is_member(usage.name)
    is_set = in_body and not lexicon.SET_OPERATOR.isdisjoint(name_words(usage.name))
    commas = any(map(looks_like_a_list, usage.texts))
    wrappings = set(map(wildcards_of, usage.texts))
    plain = Filter("", wildcards=wrappings.pop()) if len(wrappings) == 1 else Filter("")
    for separator in ["", *(mark for mark in ",|" if any(mark in text for text in usage.texts))]:
        for heeds in (None, 0, -1) if repeated and not in_body else (None,):
            several = bool(separator) or is_set or (repeated and heeds is None)
            yield replace(
                plain,
                separator=separator,
                several=several,
                plain_commas=commas and not separator,
                heeds=heeds,
            )


def _operators(plain: Filter, named: tuple[str, ...], usage: Usage) -> Iterator[tuple[int, str]]:
    """The operators that suit a field, each with how much less likely than the name's own it is."""
    suitable = ["in", "not in"]
    if "not in" in named and "/*" not in plain.pointer:
        suitable.append("is set and not in")
    if "/*" in plain.pointer and (plain.several or "has all" in named):
        suitable.append("has all")
    if all(magnitude(text) is not None for text in usage.texts):
        suitable += RANGES
        if all(map(is_day, usage.texts)) and not any(map(is_day, usage.fields[plain.pointer])):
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
        if operator in likeliest:
            yield 0, operator
        elif operator.startswith("contains"):
            yield 1, operator
        else:
            yield (2 if operator == "in" else UNNAMED), operator


def _through_references(guess: Filter, usage: Usage) -> Iterator[Filter]:
    for reference in usage.schema.references_from(usage.type.name) if guess.operator == "in" else ():
        if reference.pointers[-1] != guess.pointer:
            continue
        trees = [
            upward
            for upward in usage.schema.references_from(reference.target)
            if upward.target == reference.target and len(upward.pointers) == 1
        ]
        yield from (replace(guess, tree=upward) for upward in trees)
        # An embedded copy holds the names of its source, but not those of the source's ancestors.
        is_embedded = bool(pointers.tail(guess.pointer).strip("/*"))
        hierarchies = [*trees] if is_embedded else [None, *trees]
        named = (
            pointers.child("", cell)
            for row in (usage.trials[0].context.state.tables[reference.target] if hierarchies else ())
            for cell, value in row.cells.items()
            if isinstance(value, str) and value in usage.texts
        )
        for at, tree in product(dict.fromkeys(named), hierarchies):
            if at != reference.target_pointers[-1]:
                yield replace(guess, holds="string", through=reference, named_by=at, tree=tree)


def _sums_up_subtrees(tree: Reference | None, usage: Usage) -> bool:
    """An application that shows how deep a node lies keeps its tree so as to ask for whole branches."""
    return tree is not None and tracks_depth(usage.schema.types[tree.type])
