"""Proposing the parameters that name the fields to show."""

from tracetwin.language.order.words import is_sort_parameter
from tracetwin.language.queries.naming import name_words
from tracetwin.language.queries.selection import Selection, field_names
from tracetwin.language.queries.terms import Texts
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.parameters.usage import NAMED, Guesses, Usage
from tracetwin.values import pointers


def selections(usage: Usage) -> Guesses:
    shown = [(set(field_names(trial.texts)), entity) for trial in usage.trials for entity in trial.objects]
    shows_those_named = all(named <= entity.keys() for named, entity in shown)
    is_named = not lexicon.SELECTION.isdisjoint(name_words(usage.name))
    if not shown or not (is_named or shows_those_named) or is_sort_parameter(usage.name):
        return
    known = tuple(dict.fromkeys(map(pointers.head, usage.fields)))
    always = tuple(dict.fromkeys(name for named, entity in shown for name in entity if name not in named))
    consistent = all(entity.keys() >= set(always) for _, entity in shown)
    narrower = [not entity.keys() >= set(known) for _, entity in shown]
    if consistent and (any if is_named else all)(narrower) and len(always) < 4:
        id = usage.type.id_field or ""
        yield NAMED, Selection(always, known, (id,) if all(id in named for named, _ in shown) else ())


def names_only_fields(texts: Texts) -> bool:
    """`*` and `author.name` may show more than the usual fields, which no selection does."""
    return not any(mark in text for text in texts for mark in "*.(")
