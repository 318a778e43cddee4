"""What a write does to a list of links that no answer showed after it."""

from tracetwin.core.evidence import RecordedCall
from tracetwin.core.parts import Expression
from tracetwin.language.inputs import Keep
from tracetwin.learn.structure.resources import same_noun
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.values import pointers


def unobserved_links(
    background: Background, variant: Variant, cell: str, cases: list[RecordedCall]
) -> Expression | None:
    """If the list has a path of its own, only a write at that path changes it."""
    for listing in background.layout.variants:
        if listing.links_at is not None and listing.facet == cell and listing.resource is variant.resource:
            below = variant.shape[len(listing.shape) - 1 :]
            is_at_its_path = bool(below) and same_noun(below[0], listing.shape[-1])
            return Keep(pointers.child("", cell)) if cases[0].context.before and not is_at_its_path else None
    return None
