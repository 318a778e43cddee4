"""Proposing the parameters that ask for an order."""

import re

from tracetwin.language.order.order import is_in_order
from tracetwin.language.order.words import is_sort_parameter
from tracetwin.language.queries.naming import (
    distance,
    is_title,
)
from tracetwin.language.queries.sort import TURNS, Direction, Sort, sort_keys
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.parameters.usage import (
    NAMED,
    Fields,
    Guesses,
    Usage,
)
from tracetwin.values.data import is_scalar


def sorts(usage: Usage) -> Guesses:
    """One for each field that a word could name. The learner joins them."""
    keys = [key for trial in usage.trials for key in sort_keys(trial.texts)[:1]]
    if len({key.word for key in keys}) != 1:
        return
    word, syntaxes = keys[0].word, tuple(dict.fromkeys(key.syntax for key in keys))
    for pointer in sortable(usage.fields):
        apart = distance(word, pointer)
        if apart is None and not (pointer.count("/") == 1 and _tells_rows_apart(pointer, usage)):
            continue
        rank = (5 if is_title(pointer) else 6) if apart is None else apart
        for falling in (False, True):
            if any(is_in_order(trial.context, trial.listed, pointer, falling) for trial in usage.trials):
                yield rank, Sort({word: pointer}, syntaxes, {word: falling}, {})


def directions(usage: Usage) -> Guesses:
    first = usage.texts[0] if usage.texts else ""
    if not is_sort_parameter(usage.name):
        return
    named = [at for at in sortable(usage.fields) if distance(_keyed_by(usage.name), at) == 0]
    for rising, falling in (*lexicon.DIRECTIONS, ("1", "-1")) if named else (*lexicon.DIRECTIONS, *TURNS):
        if first.isupper():
            rising, falling = rising.upper(), falling.upper()
        if usage.texts and {rising, falling}.issuperset(usage.texts):
            yield NAMED, Direction((rising, falling), named[0] if named else "")


def _keyed_by(name: str) -> str:
    """The field in a name such as `order[title]`."""
    last = re.findall(r"[^\[\]/]+", name)[-1]
    return "" if is_sort_parameter(last) else last


def _tells_rows_apart(pointer: str, usage: Usage) -> bool:
    """A field that hardly varies is in order by chance."""
    runs = ((trial.context.value(row, pointer) for row in trial.listed[:50]) for trial in usage.trials)
    return any(len(set(filter(is_scalar, run))) > 2 for run in runs)


def sortable(fields: Fields) -> list[str]:
    return [pointer for pointer in fields if "/*" not in pointer and pointer.count("/") <= 2]
