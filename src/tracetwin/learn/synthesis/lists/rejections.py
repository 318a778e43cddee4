"""What the calls that the application turned down show of a list: it must not answer 200 to them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Reply
from tracetwin.language.doubts import Unknown
from tracetwin.language.lists.arguments import Arguments, Texts, arguments_of, outer_name
from tracetwin.language.lists.words import distance
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.lists.replies import reply_to
from tracetwin.values.data import as_text
from tracetwin.values.text import token_spans

_STATUSES = (200, 400, 404, 416, 422)


def note_rejected_values(background: Background, draft: Draft) -> None:
    """A value is to blame if it is all that no accepted call sent. A 404 may just mean no match."""
    lists_nothing = any(not sample.rows for sample in draft.samples)
    for exchange, sent in _rejected(background, draft):
        if len(novel := _novel(draft, sent)) == 1 and (exchange.answer.status != 404 or lists_nothing):
            draft.odd += novel.items()


def learn_errors(background: Background, draft: Draft) -> None:
    """The errors that stand for an empty list or page, and the arguments that were turned down together."""
    no_page, no_match = list[RecordedCall](), list[RecordedCall]()
    for exchange, sent in _rejected(background, draft):
        context, is_404 = background.context(exchange), exchange.answer.status == 404
        with suppress(Stop):
            next(draft.listing.locate(context))
        names = {outer_name(name, draft.listing.compound) for name in sent}
        is_complete = names.issuperset(draft.listing.required)
        if context.page and not context.rows and (context.page.offset or is_404):
            (no_page if context.page.offset else no_match).append(RecordedCall(exchange, context))
        elif context.page and not is_404 and is_complete:
            together: dict[str, Texts | None] = {**_novel(draft, sent)}
            if together or not any(sample.arguments.keys() >= sent.keys() for sample in draft.samples):
                draft.change(refused=(*draft.listing.refused, together or dict.fromkeys(sent)))
    if no_page and not draft.listing.paging.past_the_end:
        paging = replace(draft.listing.paging, past_the_end=True)
        draft.change(no_page=_error(background, draft, no_page), paging=paging)
    # Under a parent, a 404 more likely says that the parent is gone.
    if no_match and all(sample.rows for sample in draft.samples) and not draft.listing.bindings:
        draft.change(no_match=_error(background, draft, no_match))


def _rejected(background: Background, draft: Draft) -> Iterator[tuple[Exchange, Arguments]]:
    """Those that were turned down though the parents in their path were there."""
    recorded = background.layout.recorded(draft.route)
    rejections = [call for call in recorded if call.is_rejection and call.answer.status in _STATUSES]
    for exchange in rejections[: lexicon.SAMPLE]:
        with suppress(Stop):
            for parent in draft.listing.parents:
                parent.require(background.context(exchange))
            yield exchange, arguments_of(exchange.call, draft.listing.compound)


def _novel(draft: Draft, sent: Arguments) -> Arguments:
    """The arguments that no accepted call sent, apart from a filter with a value that its field holds."""
    return {
        name: texts
        for name, texts in sent.items()
        if all(sample.arguments.get(name) != texts for sample in draft.samples)
        if name not in draft.names
        or not any(distance(name, at) == 0 and draft.holds(at, texts) for at in draft.fields)
    }


def _error(background: Background, draft: Draft, cases: list[RecordedCall]) -> Reply:
    """Their answer. One that repeats what was sent is not known for another call."""
    answer = cases[0].exchange.answer
    unknown = Reply(answer.status, answer.content_type, Unknown("the error"))
    for exchange in (case.exchange for case in cases):
        sent = (text for texts in arguments_of(exchange.call).values() for text in texts)
        if any(token_spans(as_text(exchange.answer.body), text) for text in sent):
            return unknown
    return reply_to(background, draft.type, cases) or unknown
