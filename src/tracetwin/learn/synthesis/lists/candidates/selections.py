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
    if not lexicon.has_word(name, lexicon.SELECTION | lexicon.OMISSION):
        return
    shown = [
        (split_at_commas(sample.arguments[name]), entity)
        for sample in usage.samples
        for entity in sample.variant.objects(sample.exchange)
    ]
    known, id = _known(draft), draft.type.id_field or ""
    if all(entity.keys().isdisjoint(named) for named, entity in shown):
        # It omits them if that is all that the entities lack.
        lacking = ({*known} - {*entity, *named} for named, entity in shown)
        if shown and not set.intersection(*lacking) and any(set(named) <= set(known) for named, _ in shown):
            known = tuple(dict.fromkeys([*known, *(field for _, entity in shown for field in entity)]))
            omission = Selection((), known, (id,), omits=True)
            yield Candidate(0, omission, partial(_lend, draft, name, omission), is_evident=True)
        return
    always = tuple(dict.fromkeys(field for named, entity in shown for field in entity if field not in named))
    is_narrower = any(not entity.keys() >= set(known) for _, entity in shown)
    if is_narrower and all(entity.keys() >= set(always) for _, entity in shown):
        selection = Selection(always, known, (id,) if all(id in named for named, _ in shown) else ())
        yield Candidate(0, selection, partial(_lend, draft, name, selection), is_evident=True)


def _known(draft: Draft) -> tuple[str, ...]:
    cells = [cell for row in draft.samples[0].rows[:1] for cell in row.cells]
    return tuple(dict.fromkeys([*map(pointers.head, draft.fields), *filter(str.isidentifier, cells)]))


def _lend(source: Draft, name: str, proved: Selection, target: Draft) -> Iterator[Offer]:
    """JSON:API names the type in the parameter: `fields[books]`."""
    is_alike = target.type is source.type or set(proved.always) <= {*_known(target), "type", "links"}
    name = name.replace(f"[{source.type.name}]", f"[{target.type.name}]")
    lent = proved if target is source else replace(proved, known=_known(target))
    yield Offer(name, lent, weight=is_alike)
