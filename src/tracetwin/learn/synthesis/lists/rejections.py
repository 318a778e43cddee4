"""What the calls that the application turned down show of a list."""

from contextlib import suppress
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Reply
from tracetwin.language.doubts import Unknown
from tracetwin.language.queries.arguments import Arguments, arguments_of
from tracetwin.language.queries.filter import Filter
from tracetwin.language.queries.paging import Limit
from tracetwin.language.queries.reading import Reading
from tracetwin.language.queries.sort import Sort, sort_keys
from tracetwin.language.queries.terms import Texts
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values.data import as_text
from tracetwin.values.ids import is_digits
from tracetwin.values.text import token_spans

_STATUSES = (400, 404, 416, 422)
_SAFE_SIZES = (10, 100)  # taken to be allowed, if only a larger one was turned down
_MAX_CALLS = 40


def learn_rejections(background: Background, draft: Draft) -> None:
    """Stop the list from answering 200 where a recording shows an error."""
    failed = (
        exchange
        for exchange in background.layout.recorded(draft.variants[0].route)
        if exchange.answer.status in _STATUSES
    )
    empty: dict[bool, list[RecordedCall]] = {True: [], False: []}
    for exchange in list(failed)[:_MAX_CALLS]:
        context, sent = background.context(exchange), arguments_of(exchange.call, draft.listing.compound)
        try:
            for parent in draft.listing.parents:
                parent.require(context)
        except Stop:
            continue
        with suppress(Stop):
            next(draft.listing.locate(context))
        if context.page and not context.rows and (context.page.offset or exchange.answer.status == 404):
            empty[context.page.offset > 0].append(RecordedCall(exchange, context))
        elif exchange.answer.status != 404 and not draft.listing.lacks(sent):
            _blame(draft, sent)
    shown_empty = {sample.offset != 0 for sample in draft.recorded if not sample.rows}
    if True not in shown_empty and (error := _error(background, draft, empty[True])):
        draft.change(no_page=error, paging=replace(draft.listing.paging, past_the_end=True))
    # Under a parent, a 404 more likely says that the parent is gone.
    if False not in shown_empty and not draft.listing.bindings:
        draft.change(no_match=_error(background, draft, empty[False]))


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


def _blame(draft: Draft, sent: Arguments) -> None:
    """The fault is in the values that no accepted call sent, or else in sending these arguments together."""
    accepted = [sample.arguments for sample in draft.recorded]
    novel = {
        name: texts
        for name, texts in sent.items()
        if all(arguments.get(name) != texts for arguments in accepted) and not _is_held(draft, name, texts)
    }
    if len(novel) == 1 and _narrow(draft, *next(iter(novel.items()))):
        return
    together: dict[str, Texts | None] = dict(novel) if novel else dict.fromkeys(sent)
    is_new = novel or not any(arguments.keys() >= sent.keys() for arguments in accepted)
    if is_new and together not in draft.listing.rejected:
        draft.change(rejected=(*draft.listing.rejected, together))


def _is_held(draft: Draft, name: str, texts: Texts) -> bool:
    """Whether a recorded filter was sent a value that its field holds."""
    parameter = draft.listing.parameter(name, texts)
    reading = parameter.readings[0] if parameter and not parameter.assumption else None
    return isinstance(reading, Filter) and len(texts) == 1 and draft.holds(reading.pointer, texts)


def _narrow(draft: Draft, name: str, texts: Texts) -> bool:
    """Tell a parameter's readings of a value that was turned down. False if they have no use for it."""
    before = draft.listing.parameters
    draft.change(
        parameters=tuple(
            replace(
                parameter,
                readings=tuple(_narrowed(draft, reading, name, texts) for reading in parameter.readings),
            )
            if parameter.name == name and parameter.values is None
            else parameter
            for parameter in before
        )
    )
    return draft.listing.parameters != before


def _narrowed(draft: Draft, reading: Reading, name: str, texts: Texts) -> Reading:
    accepted = [text for sample in draft.recorded for text in sample.arguments.get(name, ())]
    if isinstance(reading, Limit) and len(texts) == 1 and is_digits(texts[0]):
        largest = max([draft.listing.paging.default_size or 1, *map(int, filter(is_digits, accepted))])
        if largest < (size := int(texts[0])):
            largest = max([largest, *(safe for safe in _SAFE_SIZES if safe < size)])
            return replace(reading, largest=largest, too_large=min(size, reading.too_large or size))
    if isinstance(reading, Sort):
        known = {key.word for key in sort_keys(tuple(accepted))}
        if words := [key.word for key in sort_keys(texts) if key.word not in known]:
            # A word that names no field is turned down by an application that sorts by any.
            sure = reading.fields.keys() if reading.likely.keys().isdisjoint(words) else known
            fields = {word: at for word, at in reading.fields.items() if word in sure}
            likely = {word: at for word, at in reading.likely.items() if word not in words}
            return replace(reading, fields=fields, likely=likely)
    if isinstance(reading, Filter) and reading.operator == "in" and not draft.holds(reading.pointer, texts):
        return replace(reading, closed=True, rejects_unknown=True)
    return reading
