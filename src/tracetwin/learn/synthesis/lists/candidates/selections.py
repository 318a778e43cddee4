"""Parameters that name the fields to show."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tracetwin.language.lists.naming import name_words
from tracetwin.language.lists.selection import Selection, field_names
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage
from tracetwin.values import pointers

_MAX_ALWAYS_SHOWN = 3


def selections(usage: Usage) -> Readings:
    draft = usage.draft
    shown = [
        (set(field_names(sample.arguments[usage.name])), entity)
        for sample in usage.samples
        for entity in sample.variant.objects(sample.exchange)
    ]
    is_named = not lexicon.SELECTION.isdisjoint(name_words(usage.name))
    if usage.far or not shown or not (is_named or all(named <= entity.keys() for named, entity in shown)):
        return
    known = _known(draft)
    always = tuple(dict.fromkeys(name for named, entity in shown for name in entity if name not in named))
    narrower = [not entity.keys() >= set(known) for _, entity in shown]
    is_consistent = all(entity.keys() >= set(always) for _, entity in shown)
    if (
        is_consistent
        and (any if is_named else all)(narrower)
        and (is_named or len(always) <= _MAX_ALWAYS_SHOWN)
    ):
        id = draft.type.id_field or ""
        selection = Selection(always, known, (id,) if all(id in named for named, _ in shown) else ())
        yield Candidate(0, selection, True, partial(_lend, draft, usage.name, selection))


def _known(draft: Draft) -> tuple[str, ...]:
    cells = [cell for sample in draft.samples[:1] for row in sample.rows[:1] for cell in row.cells]
    return tuple(dict.fromkeys([*map(pointers.head, draft.fields), *filter(str.isidentifier, cells)]))


def _lend(source: Draft, name: str, proved: Selection, target: Draft) -> Iterator[Offer]:
    """JSON:API names the type in the parameter: `fields[books]`."""
    known = _known(target)
    is_alike = target.type is source.type or set(proved.always) <= {*known, "type", "links"}
    name = name.replace(f"[{source.type.name}]", f"[{target.type.name}]")
    yield Offer(name, replace(proved, known=known), weight=is_alike)
