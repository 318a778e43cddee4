"""What a write does to a list of links that no answer showed after it."""

from tracetwin.core.evidence import History, RecordedCall
from tracetwin.core.parts import Expression
from tracetwin.language.inputs import Constant, Keep
from tracetwin.learn.structure.resources import same_noun
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_scalar


def writes_links(background: Background, variant: Variant, cell: str) -> bool:
    """Whether a write may change an array of links. Only one at its path does, if it has a path."""
    if (listing := _listing(background, variant, cell)) is None:
        return True
    below = variant.shape[len(listing.shape) - 1 :]
    return bool(below) and same_noun(below[0], listing.shape[-1])


def unobserved_links(
    background: Background, variant: Variant, cell: str, cases: list[RecordedCall]
) -> Expression | None:
    if writes_links(background, variant, cell):
        return None
    if cases[0].context.before:
        return Keep(pointers.child("", cell))
    started_empty = [_only_linked_later(background.history, case, cell) for case in cases]
    return Constant([]) if True in started_empty and False not in started_empty else None


def _listing(background: Background, variant: Variant, cell: str) -> Variant | None:
    listings = (variant for variant in background.layout.variants if variant.links_at is not None)
    return next(
        (listing for listing in listings if listing.facet == cell and listing.resource is variant.resource),
        None,
    )


def _only_linked_later(history: History, case: RecordedCall, cell: str) -> bool | None:
    """Whether later writes named all that a new entity's array first shows. None if it is not shown."""
    assert case.after
    named: set[str] = set()
    for exchange in history.exchanges[case.exchange.ordinal + 1 :]:
        if exchange.ordinal in history.targets:
            sent = (value for _, value in pointers.leaves(exchange.call.body) if is_scalar(value))
            named.update(history.parameters[exchange.ordinal].values(), map(as_text, sent))
        for sighting in history.sightings.get(exchange.ordinal, ()):
            if sighting.key == case.after.key and isinstance(links := sighting.cells.get(cell), list):
                return all(any(is_scalar(v) and as_text(v) in named for v in link.values()) for link in links)
    return None
