"""What a list takes beyond its own recordings, since one application's lists share their code.

Each parameter that a list proved is offered to the others, and is sure where they have the same envelope.
Any other name is left to `Conventions`, which only --infer asks.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import chain

from tracetwin.core.evidence import Example, RecordedCall
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression, parts_of
from tracetwin.language.inputs import Constant
from tracetwin.language.lists.arguments import is_member
from tracetwin.language.lists.conventions import Conventions
from tracetwin.language.lists.listing import UNRECORDED, Listing
from tracetwin.language.lists.order import Order, Ordering
from tracetwin.language.lists.paging import Paging
from tracetwin.language.lists.reading import PAGING, Parameter, Reading
from tracetwin.language.lists.sorts import Sort
from tracetwin.language.lists.words import SEARCH_NAMES, WILDCARDS, plain_name
from tracetwin.language.structures import Object
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.candidates import filters, flags, searches, sorts
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, with_parameter
from tracetwin.learn.synthesis.lists.fit import misfit
from tracetwin.learn.synthesis.lists.replies import cases_of, constants_in, places_in, played, reproduces
from tracetwin.learn.synthesis.lists.samples import spread
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, distinct, equal, grouped, quoted

_MAX_SIBLINGS = 13


def meet(drafts: list[Draft]) -> None:
    """Give each draft its siblings. One that never showed two rows takes its order from them."""
    richest = sorted(drafts, key=lambda draft: -len(draft.proved))
    for draft in drafts:
        alike = (other for other in richest if other.route.method == draft.route.method)
        nearest = sorted(alike, key=lambda other: (other is not draft, other.type is not draft.type))
        draft.siblings = nearest[:_MAX_SIBLINGS]
        telling = [other for other in draft.siblings if any(sample.rows[1:] for sample in other.samples)]
        if telling and telling[0].type is draft.type:
            draft.change(ordering=telling[0].listing.ordering)
        elif {order.falls for other in telling for order in other.listing.usual_orders()[:1]} == {True}:
            draft.change(ordering=Ordering((Order(newest_first=True), Order())))


def borrow_parameters(draft: Draft) -> None:
    """Its filters, sorts, searches and selections."""
    # A search that was never recorded is still plain text, whatever terms another list's may hold.
    unused = {name for sibling in draft.siblings for name in sibling.listing.compound} - set(draft.names)
    lent = sorted(name for name in unused if plain_name(name) not in SEARCH_NAMES)
    draft.change(compound=(*draft.listing.compound, *lent), conventions=_conventions(draft))
    draft.listing = _accepting(draft, _offers(draft, draft.siblings, paging=False))
    for opposite in flags.opposites(draft):
        draft.listing = with_parameter(draft.listing, opposite)


def share_echoes(background: Background, draft: Draft) -> None:
    """A member that was constant here follows a borrowed parameter as it does on the list that lent it."""
    assert draft.reply
    siblings = [other for other in draft.siblings[1:] if other.reply and other.envelope == draft.envelope]
    for place, _ in list(constants_in(draft.reply)):
        for other in siblings:
            usual = min(other.samples, key=lambda sample: len(sample.arguments)).envelope.get(place, ABSENT)
            odd = [call for call in other.samples if not equal(call.envelope.get(place, usual), usual)]
            if lent := [call.exchange for call in odd if not call.arguments.keys() <= set(draft.names)]:
                own = cases_of(background, draft, draft.variants[0])
                theirs = played(background, other.listing, spread(lent))
                if theirs and (rule := _explain(background, draft, place, [*own, *theirs])):
                    draft.reply = _put(draft.reply, (place, rule))
                    break


def share_paging(background: Background, drafts: list[Draft]) -> None:
    """Lists in one envelope are paged by the same code, so their page members are learned together."""
    for group in grouped(drafts, lambda draft: (draft.route.method, draft.envelope)).values():
        if len(group) == 1 or not (paged := [draft for draft in group if _proved(draft, paging=True)]):
            continue
        trials = {draft: replace(draft, listing=_paged_like(draft, paged)) for draft in (*paged, *group)}
        cases = {draft: cases_of(background, trial, draft.variants[0]) for draft, trial in trials.items()}
        pooled = list(chain.from_iterable(cases.values()))
        places = dict.fromkeys(filter(None, chain.from_iterable(map(_page_places, paged))))
        shared = {place: rule for place in places if (rule := _explain(background, paged[0], place, pooled))}
        for draft, trial in trials.items() if len(shared) == len(places) else ():
            assert draft.reply
            reply = reduce(_put, shared.items(), draft.reply)
            if cases[draft] and reproduces(reply, cases[draft]):
                draft.listing, draft.reply = trial.listing, reply


def doubt_small_pages(drafts: list[Draft]) -> None:
    """Where one list raised a small size, another may too, below the sizes that it was seen to keep."""
    floor = max((draft.listing.paging.floor for draft in drafts), default=0)
    for draft in (draft for draft in drafts if floor and not draft.listing.paging.floor):
        kept = filter(None, (found.request.limit for found in draft.fits().values()))
        draft.change(paging=replace(draft.listing.paging, unsure_below=min([floor, *kept])))


def _offers(draft: Draft, lenders: list[Draft], *, paging: bool) -> Iterator[Parameter]:
    """For each name, the best that a proved parameter offers, with its rivals."""
    offers: dict[str, list[list[Offer]]] = {}
    weights = defaultdict[str, float](float)
    for lender in lenders:
        for rivals in _proved(lender, paging=paging):
            lent = (offer for candidate in rivals for offer in candidate.lend(draft))
            for name, alike in grouped(lent, lambda offer: offer.name).items():
                offers.setdefault(name, []).append(alike)
                weights[name] += alike[0].weight * (lender.envelope == draft.envelope)
    for name in offers:
        best = max(offers[name], key=lambda rivals: (rivals[0].takes_several, rivals[0].weight > 1))
        offered = Parameter(name, tuple({repr(offer.reading): offer.reading for offer in best}.values()))
        # That two lists are both bare arrays says less of their pages.
        is_sure = name in draft.proved or weights[name] >= (2 if paging and not draft.envelope else 1)
        yield offered if is_sure else replace(offered, assumption=UNRECORDED.format(quoted(name)))


def _accepting(draft: Draft, offers: Iterable[Parameter]) -> Listing:
    """The listing with each offer, unless the recording shows that its name means something else here."""
    listing = draft.listing
    for offer in offers:
        reorders = any(old.reorders for old in listing.parameters if old.name == offer.name)
        offer = replace(offer, reorders=reorders)
        trial, samples = replace(listing, parameters=(offer, *listing.parameters)), draft.sending(offer.name)
        is_free = offer.name in draft.proved or not draft.odd_values(offer.name)
        if is_free and misfit(trial, samples) <= misfit(listing, samples):
            listing = with_parameter(listing, offer)
    return listing


def _conventions(draft: Draft) -> Conventions:
    # A value that every known row holds, such as one namespace, may be a default that hides other rows.
    fields = {at: filters.kind_held(values) for at, values in draft.fields.items() if distinct(values)[1:]}
    sent = (pair for sample in draft.samples for pair in sample.arguments.items())
    shown = tuple(dict.fromkeys(name for name, texts in sent if not WILDCARDS.issuperset(texts)))
    sort = Sort({}, (), {}, sorts.sort_words(draft))
    return Conventions(draft.type.name, fields, searches.usual_search(draft), sort, shown)


def _proved(draft: Draft, *, paging: bool) -> list[list[Candidate[Reading]]]:
    return [rivals for rivals in draft.proved.values() if (rivals[0].value.role in PAGING) == paging]


def _paged_like(draft: Draft, lenders: list[Draft]) -> Listing:
    """The listing with the ways to page that it lacks, and with the others' sizes if those fit as well."""
    names = {taken.role: taken.name for taken in draft.listing.parameters}
    offers = _offers(draft, lenders[:_MAX_SIBLINGS], paging=True)
    lacking = [offer for offer in offers if names.setdefault(offer.role, offer.name) == offer.name]
    listing = _accepting(draft, [offer for offer in lacking if offer.name not in draft.proved])
    pagings = [listing.paging, *(lender.listing.paging for lender in lenders if draft.envelope)]
    size = next((paging.default_size for paging in pagings if paging.default_size), None)
    ceiling = next((paging.ceiling for paging in pagings if paging.ceiling), None)
    floor = max(paging.floor for paging in pagings)
    uncut = None if size else max(paging.uncut or 0 for paging in pagings) or None
    sized = replace(listing, paging=Paging(size, uncut, listing.paging.past_the_end, ceiling, floor))
    return sized if misfit(sized, draft.samples) <= misfit(listing, draft.samples) else listing


def _page_places(draft: Draft) -> Iterator[str]:
    """The pointers and the headers that speak of the page."""
    assert draft.reply
    for place, expression in places_in(draft.reply):
        if place == draft.total_place or any(part.about_the_page for part in parts_of(expression)):
            yield place


def _explain(
    background: Background, draft: Draft, place: str, cases: list[RecordedCall]
) -> Expression | None:
    examples = []
    for case in cases:
        answer = case.exchange.answer
        value = pointers.get(answer.body, place) if is_member(place) else answer.headers.get(place, ABSENT)
        examples.append(Example(case.context, value, case.exchange.ordinal))
    pointer = place if is_member(place) else pointers.child("", place)
    return background.explainer.explain("reply", pointer, examples, draft.type)


def _put(reply: Reply, shared: tuple[str, Expression]) -> Reply:
    place, expression = shared

    def inside(holder: Expression | None, steps: tuple[str, ...]) -> Expression:
        members = (holder and holder.by_member()) or {}
        if holder and isinstance(fixed := holder.constant(), dict):
            members = {name: Constant(value) for name, value in fixed.items()}
        return Object(members | {steps[0]: inside(members.get(steps[0]), steps[1:])}) if steps else expression

    if is_member(place):
        return replace(reply, body=inside(reply.body, pointers.steps(place)))
    return replace(reply, headers=reply.headers | {place: expression})
