"""Under which conditions the recorded lists show every row of a type, and where they show only the first."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.conditions import Condition, Coverage
from tracetwin.core.schema import Schema
from tracetwin.language.lists.paging import Head
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.lists.fit import Fit
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.values.data import as_text

Conditions = tuple[Condition, ...]
Walk = dict[Sample, Fit]  # the calls that ask for the same rows


def with_coverage(background: Background, drafts: list[Draft]) -> Schema:
    """The schema with each type's coverage. Each draft gets the heads of its lists that stay incomplete."""
    listed: dict[str, list[Conditions]] = {name: [] for name in background.schema.types}
    for draft in drafts:
        heads = []
        for conditions, walk in _walks(background, draft).items():
            if any(_shows_the_end(draft, sample, walk) for sample in walk):
                listed[draft.type.name].append(conditions)
            else:
                heads += _heads(draft, conditions, walk)
        draft.change(heads=tuple(heads))
    types = background.schema.types
    covered = {
        name: replace(types[name], coverage=_coverage(background, name, listed[name])) for name in types
    }
    return replace(background.schema, types=covered)


def _walks(background: Background, draft: Draft) -> dict[Conditions, Walk]:
    """Only the first capture gives the initial state."""
    walks: dict[Conditions, Walk] = {}
    for sample, found in draft.fits().items():
        is_first = background.history.capture_of(sample.exchange.ordinal) == 0
        if is_first and found.knows_rows and not found.is_refused:
            walks.setdefault(tuple(found.conditions), {})[sample] = found
    return walks


def _shows_the_end(draft: Draft, sample: Sample, walk: Walk) -> bool:
    """Whether a call shows that its list has no row but those that are known."""
    found, shown = walk[sample], len(sample.rows)
    known = shown + len(found.hidden)
    if sample.total is not None and sample.total > shown and not found.is_whole:
        return known == sample.total
    if found.request.start or found.offset is None:
        # Each cursor comes from the page before, so the walk has no gap.
        return found.is_last and any(other.offset == 0 for other in walk.values())
    # With no sign either way, a round number of rows is more likely a page than a whole collection.
    is_silent = sample.says_more is not False and sample.total is None
    is_round = shown == draft.listing.paging.uncut and shown in lexicon.USUAL_PAGE_SIZES
    may_be_cut = is_silent and found.request.limit is None and is_round
    return found.is_last and not may_be_cut and known >= found.offset + shown


def _heads(draft: Draft, conditions: Conditions, walk: Walk) -> list[Head]:
    heads: dict[object, Head] = {}
    for sample, found in sorted(walk.items(), key=lambda pair: (pair[1].offset is None, pair[1].offset)):
        if found.request.reverse or not found.knows_order:
            continue
        order = found.request.keys, found.request.falling
        unseen = (sample.total or 0) - len(sample.rows) - len(found.hidden)
        head = heads.get(order, Head(conditions, *order, (), unseen if unseen > 0 else None))
        if head.ids if found.offset is None else found.offset <= len(head.ids):
            ids = (as_text(row.cells[draft.type.id_field or ""]) for row in sample.rows)
            heads[order] = replace(head, ids=tuple(dict.fromkeys([*head.ids, *ids])))
    return [head for head in heads.values() if head.ids]


def _coverage(background: Background, type: str, listed: list[Conditions]) -> Coverage:
    listed = list(dict.fromkeys([*listed, *_united(listed)]))
    coverage = Coverage(((),) if () in listed else tuple(listed))
    for reference in background.schema.references_from(type):
        if reference.by_path:
            parents = background.history.before[0].tables[reference.target]
            addresses = (values for row in parents for values in row.addresses(reference.target_pointers))
            first = tuple(filter(None, addresses))
            return replace(coverage, parent_scope=reference.pointers, first_parents=first)
    return coverage


def _united(listed: list[Conditions]) -> Iterator[Conditions]:
    """A list of all but the archived rows, and one of those, show all. So do one of each truth."""
    shown = Coverage(tuple(listed))
    for *others, last in filter(None, listed[: lexicon.SAMPLE]):
        rest = last.values if last.operator == "not in" else ("true",) if last.values == ("false",) else None
        if rest and shown.includes([*others, Condition(last.pointer, "in", rest)]):
            yield tuple(others)
