"""What a list takes beyond its own recordings, since one application's lists share their code."""

from dataclasses import replace
from typing import Any

from tracetwin.language.lists.conventions import Conventions
from tracetwin.language.lists.filter import WILDCARDS
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.naming import plain_name
from tracetwin.language.lists.order import Order
from tracetwin.language.lists.ordering import Ordering
from tracetwin.language.lists.reading import Parameter
from tracetwin.language.lists.search import SEARCH_NAMES
from tracetwin.language.lists.sort import Sort
from tracetwin.learn.synthesis.lists.candidates.filters import kind_held
from tracetwin.learn.synthesis.lists.candidates.orders import collations_of_titles
from tracetwin.learn.synthesis.lists.candidates.searches import usual_search
from tracetwin.learn.synthesis.lists.candidates.sorts import sort_words
from tracetwin.learn.synthesis.lists.draft import Draft, Offer, with_parameter
from tracetwin.learn.synthesis.lists.fit import misfit
from tracetwin.learn.synthesis.lists.samples import Sample, unique
from tracetwin.values.data import distinct, quoted

_MAX_SIBLINGS = 12


def meet(drafts: list[Draft]) -> None:
    """Give each draft its siblings, those of its type first, and the habits of order that they show."""
    richest = sorted(drafts, key=lambda draft: -len(draft.proved))
    for draft in drafts:
        others = (other for other in richest if other is not draft and _method(other) == _method(draft))
        draft.siblings = sorted(others, key=lambda other: other.type is not draft.type)[:_MAX_SIBLINGS]
        if not _shows_order(draft):
            _borrow_order(draft)
    _share(drafts, "collation", collations_of_titles(drafts))
    _share(drafts, "nulls_high", (False, True))


def borrow_parameters(draft: Draft) -> None:
    """Its filters, sorts, searches and selections."""
    if draft.reply_follows_arguments:
        return
    # A search that was never recorded is still plain text, whatever terms another list's may hold.
    unused = {name for sibling in draft.siblings for name in sibling.listing.compound} - set(draft.names)
    lent = sorted(name for name in unused if plain_name(name) not in SEARCH_NAMES)
    draft.change(compound=tuple(dict.fromkeys([*draft.listing.compound, *lent])))
    own = offers_to(draft, [draft])
    for name, offers in offers_to(draft, [draft, *draft.siblings]).items():
        if offers[0][0].reading.aspect != "window" and (name in own or name not in draft.proved):
            draft.listing = accepted(draft, draft.listing, name, offers)
    fields = {at: kind_held(values) for at, values in draft.fields.items() if len(distinct(values)) > 1}
    sort = Sort({}, (), {}, sort_words(draft))
    # A wildcard alone shows nothing of a parameter.
    sent = (pair for sample in draft.samples for pair in sample.arguments.items())
    shown = dict.fromkeys(name for name, texts in sent if not WILDCARDS.issuperset(texts))
    draft.change(conventions=Conventions(draft.type.name, fields, usual_search(draft), sort, tuple(shown)))


def offers_to(draft: Draft, lenders: list[Draft]) -> dict[str, list[list[Offer]]]:
    """By name, what each proved parameter offers with its rivals. An offer of its own name comes first."""
    offers: dict[str, list[list[Offer]]] = {}
    for lender in lenders:
        for proved, rivals in lender.proved.items():
            lent: dict[str, list[Offer]] = {}
            for offer in (offer for candidate in rivals for offer in candidate.lend(draft)):
                # A list in another envelope is served by other code.
                weight = offer.weight if lender.envelope == draft.envelope else 0
                lent.setdefault(offer.name, []).append(offer._replace(weight=weight))
            for name, alike in lent.items():
                known = offers.setdefault(name, [])
                known.insert(0 if (lender, proved) == (draft, name) else len(known), alike)
    return offers


def accepted(
    draft: Draft, listing: Listing, name: str, offers: list[list[Offer]], needed: float = 1
) -> Listing:
    """The listing with the best offer, unless the recording shows that the name means something else here."""
    if name not in draft.proved and (draft.odd_values(name) or name in draft.rejected):
        return listing
    best = max(offers, key=lambda rivals: rivals[0].takes_several)
    is_sure = name in draft.proved or sum(rivals[0].weight for rivals in offers) >= needed
    why = None if is_sure else f"No recorded call of this list shows what {quoted(name)} does."
    reorders = any(taken.reorders for taken in listing.parameters if taken.name == name)
    offered = Parameter(name, tuple(unique(offer.reading for offer in best)), None, why, reorders)
    ordinary = [sample for sample in draft.sending(name) if draft.is_ordinary(name, sample.arguments[name])]
    is_contradicted = fits_worse(draft, replace(listing, parameters=(offered, *listing.parameters)), ordinary)
    return listing if is_contradicted else with_parameter(listing, offered)


def fits_worse(draft: Draft, listing: Listing, samples: list[Sample]) -> bool:
    return misfit(listing, samples) > misfit(draft.listing, samples)


def _method(draft: Draft) -> str:
    return draft.variants[0].route.method


def _shows_order(draft: Draft) -> bool:
    return any(sample.rows[1:] for sample in draft.samples)


def _borrow_order(draft: Draft) -> None:
    """A list that never showed two rows stands as another of its type does, or newest first if all do."""
    telling = [sibling for sibling in draft.siblings if _shows_order(sibling)]
    orders = [order for sibling in telling for order in sibling.listing.usual_orders()[:1]]
    if telling and telling[0].type is draft.type:
        draft.change(ordering=telling[0].listing.ordering)
    elif orders and all(order.falls for order in orders):
        draft.change(ordering=Ordering((Order(newest_first=True), Order())))


def _share(drafts: list[Draft], manner: str, options: tuple[Any, ...]) -> None:
    """One database sorts them all, so a collation that one list rules out is no rival on another."""
    telling = [draft for draft in drafts if draft.sorts or _is_sorted_by_a_value(draft)]
    allowed = [option for option in options if all(_held_to(draft, manner, [option]) for draft in telling)]
    for draft in drafts if allowed else ():
        draft.listing = _held_to(draft, manner, allowed) or draft.listing


def _is_sorted_by_a_value(draft: Draft) -> bool:
    """Ids are compared as bytes, however texts are."""
    return any(at != draft.id for order in draft.listing.usual_orders()[:1] for at, _ in order.keys)


def _held_to(draft: Draft, manner: str, allowed: list[Any]) -> Listing | None:
    """The listing with one of these collations in each of its orders, if that fits as well."""

    def held(order: Order) -> Order:
        return order if getattr(order, manner) in allowed else replace(order, **{manner: allowed[0]})

    old = draft.listing.ordering
    assert old
    tie_breaks = dict.fromkeys(replace(tie_break, ties=held(tie_break.ties)) for tie_break in old.tie_breaks)
    ordering = replace(old, usual=tuple(dict.fromkeys(map(held, old.usual))), tie_breaks=tuple(tie_breaks))
    listing = replace(draft.listing, ordering=ordering)
    return None if ordering != old and fits_worse(draft, listing, draft.samples) else listing
