"""The pages of lists: what one list's recording leaves open, and what lists in the same envelope share."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from tracetwin.core.evidence import Example, RecordedCall
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression, parts_of
from tracetwin.language.lists.arguments import is_member
from tracetwin.language.lists.naming import plain_name
from tracetwin.language.lists.paging import Limit, Offset, PageNumber
from tracetwin.language.lists.reading import Parameter
from tracetwin.language.structures import Object
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.analogies import accepted, fits_worse, offers_to
from tracetwin.learn.synthesis.lists.candidates.paging import cursor_that_gives
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.lists.operations import cases_of, reproduces
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT
from tracetwin.values.text import words


def settle_paging(draft: Draft) -> None:
    fits = draft.fits()
    first_pages = (sample for sample, found in fits.items() if found.offset == 0 and sample.rows)
    if first := next((sample for sample in first_pages if sample.says_more), None):
        draft.change(parameters=(*draft.listing.parameters, *_never_sent(draft, first)))
    unsized = {sample for sample, found in fits.items() if not found.request.is_sized}
    longest = max((len(sample.rows) for sample in unsized), default=0)
    # Some applications page only on request, and only then give a total.
    on_request = 0 < len(unsized) < len(fits) and unsized == {
        sample for sample in fits if sample.total is None
    }
    may_cut = draft.is_paged and not draft.listing.paging.default_size and not on_request
    uncut = next((size for size in lexicon.USUAL_PAGE_SIZES if size >= longest), longest) if may_cut else None
    past_the_end = any(found.request.page and not sample.rows for sample, found in fits.items())
    draft.change(paging=replace(draft.listing.paging, uncut=uncut, past_the_end=past_the_end))


def share_paging(background: Background, drafts: list[Draft]) -> None:
    """Lists in one envelope are paged by the same code, so their page members are learned together."""
    groups: dict[object, list[Draft]] = {}
    for draft in drafts:
        groups.setdefault((draft.variants[0].route.method, draft.envelope), []).append(draft)
    for group in groups.values():
        paged = [draft for draft in group if any(rivals[0].value.role for rivals in draft.proved.values())]
        if not paged or len(group) == 1:
            continue
        trials = {draft: _paged_like(draft, paged[: lexicon.FEW_ENTITIES]) for draft in (*paged, *group)}
        cases = {draft: cases_of(background, trial, draft.variants[0]) for draft, trial in trials.items()}
        pooled = list(chain.from_iterable(cases.values()))
        places = dict.fromkeys(chain.from_iterable(map(_page_places, paged)))
        shared = {place: rule for place in places if (rule := _explain(background, paged[0], place, pooled))}
        for draft, trial in trials.items() if len(shared) == len(places) else ():
            assert draft.reply
            reply = draft.reply
            for place, expression in shared.items():
                reply = _put(reply, place, expression)
            if cases[draft] and reproduces(reply, cases[draft]):
                draft.listing, draft.reply = trial.listing, reply


def _never_sent(draft: Draft, first: Sample) -> Iterator[Parameter]:
    """A first page shows how to ask for the next, by a link or a token, though no recorded call did."""
    roles, size = {parameter.readings[0].role for parameter in draft.taking("window")}, str(len(first.rows))
    is_placed = bool(roles - {"size"})
    for name, text in (pair for pair in first.next_query if pair[0] not in draft.names):
        if plain_name(name) in lexicon.LIMIT_NAMES and text == size and "size" not in roles:
            yield Parameter(name, (Limit(),))
        elif plain_name(name) in lexicon.OFFSET_NAMES and text == size and not is_placed:
            yield Parameter(name, (Offset(),))
        elif lexicon.is_page_number(name) and text in ("1", "2") and not is_placed:
            yield Parameter(name, (PageNumber(int(text) - 1),))
    for place, token in () if is_placed or first.next_query else first.envelope.items():
        if token and isinstance(token, str) and "next" in words(place):
            name = re.sub("^(x-)?next[_-]?", "", pointers.last_name(place) or place) or "cursor"
            name = ("" if first.exchange.call.body is ABSENT else "/") + name[0].lower() + name[1:]
            why = "No recorded call of this list sends its cursor back, so its name is a guess."
            yield Parameter(name, (cursor_that_gives(token, draft, first),), assumption=why)


def _paged_like(draft: Draft, lenders: list[Draft]) -> Draft:
    listing = draft.listing
    for name, offers in offers_to(draft, lenders).items():
        roles = {taken.readings[0].role for taken in listing.parameters if taken.name != name}
        if (role := offers[0][0].reading.role) and role not in roles and name not in draft.proved:
            # That two lists are both bare arrays says less.
            listing = accepted(draft, listing, name, offers, needed=1 if draft.envelope else 2)
    pagings = [listing.paging, *(lender.listing.paging for lender in lenders if draft.envelope)]
    size = next((paging.default_size for paging in pagings if paging.default_size), None)
    ceiling = next((paging.ceiling for paging in pagings if paging.ceiling), None)
    floor = max(paging.floor for paging in pagings)
    uncut = None if size else max(paging.uncut or 0 for paging in pagings) or None
    sized = replace(
        listing, paging=replace(listing.paging, default_size=size, ceiling=ceiling, floor=floor, uncut=uncut)
    )
    return replace(draft, listing=listing if fits_worse(draft, sized, draft.samples) else sized)


def _page_places(draft: Draft) -> Iterator[str]:
    """The pointers and the headers that speak of the page."""
    assert draft.reply
    pending = [("", draft.reply.body), *draft.reply.headers.items()]
    for place, expression in pending:
        if (members := expression.by_member()) is not None:
            pending += [(pointers.child(place, name), member) for name, member in members.items()]
        elif place and (
            place == draft.total_place or any(part.about_the_page for part in parts_of(expression))
        ):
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


def _put(reply: Reply, place: str, expression: Expression) -> Reply:
    def inside(holder: Expression | None, steps: tuple[str, ...]) -> Expression:
        members = (holder and holder.by_member()) or {}
        return Object(members | {steps[0]: inside(members.get(steps[0]), steps[1:])}) if steps else expression

    if is_member(place):
        return replace(reply, body=inside(reply.body, tuple(pointers.steps(place))))
    return replace(reply, headers=reply.headers | {place: expression})
