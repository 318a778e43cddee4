"""Under which conditions the recorded lists show every row of a type, and where they show only the first."""

from bisect import bisect_right
from dataclasses import replace

from tracetwin.core.conditions import Condition, Coverage
from tracetwin.core.context import Stop
from tracetwin.core.schema import Schema
from tracetwin.language.queries.matching import select
from tracetwin.language.queries.pages import Head
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft, Sample
from tracetwin.values.data import as_text

Conditions = tuple[Condition, ...]


def with_coverage(background: Background, drafts: list[Draft]) -> Schema:
    """The schema with each type's coverage. Each draft gets the heads of its lists that stay incomplete."""
    listed: dict[str, list[Conditions]] = {name: [] for name in background.schema.types}
    for draft in drafts:
        heads = []
        for conditions, samples in _walks(background, draft).items():
            if _is_complete(draft, conditions, samples):
                listed[draft.type.name].append(conditions)
            else:
                heads += _heads(draft, conditions, samples)
        draft.change(heads=tuple(heads))
    types = {
        name: replace(type, coverage=_coverage(background, name, listed[name]))
        for name, type in background.schema.types.items()
    }
    return replace(background.schema, types=types)


def _walks(background: Background, draft: Draft) -> dict[Conditions, list[Sample]]:
    """The calls that ask for the same rows. Only the first capture gives the initial state."""
    walks: dict[Conditions, list[Sample]] = {}
    for sample in draft.recorded:
        first_capture = bisect_right(background.history.starts, sample.exchange.ordinal) == 1
        if first_capture and draft.explains(sample, but_for_order=True):
            try:
                walks.setdefault(tuple(draft.conditions(sample)), []).append(sample)
            except Stop:
                continue
    return walks


def _is_complete(draft: Draft, conditions: Conditions, samples: list[Sample]) -> bool:
    if any(sample.is_whole for sample in samples):
        return True
    ends = [sample for sample in samples if sample.is_last or sample.total is not None]
    for sample in [*ends[:2], *ends[-2:]]:
        known = _known(draft, conditions, sample)
        if sample.total is not None and sample.total > len(sample.rows):
            if known == sample.total:
                return True
        elif sample.offset is None:
            # Each cursor comes from the page before, so the walk has no gap.
            if any(sample.offset == 0 for sample in samples):
                return True
        elif sample.is_last and known is not None and known >= sample.offset + len(sample.rows):
            return True
    return False


def _known(draft: Draft, conditions: Conditions, sample: Sample) -> int | None:
    try:
        return len(select(sample.context, draft.type.name, conditions))
    except Stop:
        return None


def _heads(draft: Draft, conditions: Conditions, samples: list[Sample]) -> list[Head]:
    by_order: dict[tuple[tuple[tuple[str, bool | None], ...], bool | None], list[Sample]] = {}
    for sample in filter(draft.explains, samples):
        context = sample.fresh_context()
        try:
            request = draft.listing.request(context, draft.listing.read(context))
        except Stop:
            continue
        if not request.reverse:
            by_order.setdefault((tuple(request.keys), request.falling), []).append(sample)
    heads = []
    for (keys, falling), pages in by_order.items():
        ids: dict[str, None] = {}
        for page in sorted(pages, key=lambda sample: (sample.offset is None, sample.offset)):
            if ids if page.offset is None else page.offset <= len(ids):
                ids |= dict.fromkeys(as_text(row.cells[draft.type.id_field or ""]) for row in page.rows)
        total, known = pages[0].total, _known(draft, conditions, pages[0])
        if ids and known is not None:
            heads.append(
                Head(
                    conditions, keys, falling, tuple(ids), total - known if total and total > known else None
                )
            )
    return heads


def _coverage(background: Background, type: str, listed: list[Conditions]) -> Coverage:
    coverage = Coverage(((),) if () in listed else tuple(dict.fromkeys(listed)))
    for reference in background.schema.references_from(type):
        if reference.by_path:
            parents = background.history.before[0].tables[reference.target]
            first = tuple(
                values for row in parents for values in row.addresses(reference.target_pointers) if values
            )
            return replace(coverage, parent_scope=reference.pointers, first_parents=first)
    return coverage
