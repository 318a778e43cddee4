"""What the calls that the application turned down show of a list: it must not answer 200 to them."""

from contextlib import suppress
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Reply
from tracetwin.language.doubts import Unknown
from tracetwin.language.lists.arguments import Arguments, arguments_of
from tracetwin.language.lists.naming import distance
from tracetwin.language.lists.terms import Texts
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values.data import as_text
from tracetwin.values.text import token_spans

_STATUSES = (200, 400, 404, 416, 422)


def note_rejected_values(background: Background, draft: Draft) -> None:
    """A value is to blame if it is all that no accepted call sent. A 404 may just mean no match."""
    lists_nothing = any(not sample.rows for sample in draft.samples)
    for exchange in _rejected(background, draft):
        novel = _novel(draft, arguments_of(exchange.call, draft.listing.compound))
        for name, texts in novel.items() if len(novel) == 1 else ():
            if exchange.answer.status != 404 or lists_nothing:
                draft.rejected.setdefault(name, []).append(texts)


def learn_errors(background: Background, draft: Draft) -> None:
    """The errors that stand for an empty list or page, and the arguments that were turned down together."""
    empty: dict[bool, list[RecordedCall]] = {True: [], False: []}
    together: list[dict[str, Texts | None]] = []
    for exchange in _rejected(background, draft):
        context, sent = background.context(exchange), arguments_of(exchange.call, draft.listing.compound)
        with suppress(Stop):
            next(draft.listing.locate(context))
        if context.page and not context.rows and (context.page.offset or exchange.answer.status == 404):
            empty[context.page.offset > 0].append(RecordedCall(exchange, context))
        elif context.page and exchange.answer.status != 404 and not draft.listing.lacks(sent):
            if novel := _novel(draft, sent):
                together.append(dict(novel))
            elif not any(sample.arguments.keys() >= sent.keys() for sample in draft.samples):
                together.append(dict.fromkeys(sent))
    draft.change(rejected=tuple(sent for index, sent in enumerate(together) if sent not in together[:index]))
    lists_nothing = any(not sample.rows for sample in draft.samples)
    if not draft.listing.paging.past_the_end and (error := _error(background, draft, empty[True])):
        draft.change(no_page=error, paging=replace(draft.listing.paging, past_the_end=True))
    # Under a parent, a 404 more likely says that the parent is gone.
    if not lists_nothing and not draft.listing.bindings:
        draft.change(no_match=_error(background, draft, empty[False]))


def _rejected(background: Background, draft: Draft) -> list[Exchange]:
    """Those that were turned down though the parents in their path were there."""
    found: list[Exchange] = []
    for exchange in background.layout.recorded(draft.variants[0].route):
        if exchange.is_rejection and exchange.answer.status in _STATUSES and len(found) < lexicon.SAMPLE:
            context = background.context(exchange)
            with suppress(Stop):
                for parent in draft.listing.parents:
                    parent.require(context)
                found.append(exchange)
    return found


def _novel(draft: Draft, sent: Arguments) -> Arguments:
    """The arguments that no accepted call sent, apart from a filter with a value that its field holds."""
    return {
        name: texts
        for name, texts in sent.items()
        if all(sample.arguments.get(name) != texts for sample in draft.samples)
        if name not in draft.names
        or not any(distance(name, at) == 0 and draft.holds(at, texts) for at in draft.fields)
    }


def _error(background: Background, draft: Draft, cases: list[RecordedCall]) -> Reply | None:
    """Their answer. One that repeats what was sent is not known for another call."""
    if not cases:
        return None
    if not any(_repeats_an_argument(case.exchange) for case in cases):
        with suppress(Unexplained):
            return learn_reply(background.explainer, draft.type, cases)
    answer = cases[0].exchange.answer
    return Reply(answer.status, answer.content_type, Unknown("the error"))


def _repeats_an_argument(exchange: Exchange) -> bool:
    said = as_text(exchange.answer.body)
    return any(
        token_spans(said, text) for texts in arguments_of(exchange.call).values() for text in texts if text
    )
