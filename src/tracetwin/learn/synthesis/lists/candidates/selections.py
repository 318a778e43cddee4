"""Parameters that name the fields to show."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tracetwin.language.lists.reading import Selection, split_at_commas
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage
from tracetwin.values import pointers


def selections(usage: Usage) -> Readings:
    draft, name = usage.draft, usage.name
    if not lexicon.has_word(name, lexicon.SELECTION):
        return
    shown = [
        (split_at_commas(sample.arguments[name]), entity)
        for sample in usage.samples
        for entity in sample.variant.objects(sample.exchange)
    ]
    always = tuple(dict.fromkeys(field for named, entity in shown for field in entity if field not in named))
    known = _known(draft)
    is_narrower = any(not entity.keys() >= set(known) for _, entity in shown)
    if is_narrower and all(entity.keys() >= set(always) for _, entity in shown):
        id = draft.type.id_field or ""
        selection = Selection(always, known, (id,) if all(id in named for named, _ in shown) else ())
        yield Candidate(0, selection, partial(_lend, draft, name, selection), is_evident=True)


def _known(draft: Draft) -> tuple[str, ...]:
    cells = [cell for row in draft.samples[0].rows[:1] for cell in row.cells]
    return tuple(dict.fromkeys([*map(pointers.head, draft.fields), *filter(str.isidentifier, cells)]))


def _lend(source: Draft, name: str, proved: Selection, target: Draft) -> Iterator[Offer]:
    """JSON:API names the type in the parameter: `fields[books]`."""
    is_alike = target.type is source.type or set(proved.always) <= {*_known(target), "type", "links"}
    name = name.replace(f"[{source.type.name}]", f"[{target.type.name}]")
    yield Offer(name, replace(proved, known=_known(target)), weight=is_alike)
