"""What stands around a list: its reply, and the arguments that change that."""

from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_plus

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Expression, parts_of
from tracetwin.core.schema import EntityType
from tracetwin.gate.compare import compare
from tracetwin.language.lists.arguments import Texts, arguments_of, is_member, outer_name
from tracetwin.language.lists.listing import Listing
from tracetwin.learn import lexicon
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.lists.fit import Fit, fit
from tracetwin.learn.synthesis.lists.samples import Sample, spread
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, as_text, equal, grouped, is_empty
from tracetwin.values.text import Query

Slots = dict[str, Expression]

_MAX_ALIKE = 3  # calls with the same arguments and members that a reply is learned from
_MAX_ATTEMPTS = 20  # to learn a reply anew


def settle_reply(background: Background, draft: Draft) -> Reply | None:
    """Learn the usual reply, and which arguments a call must send to get it."""
    cases = cases_of(background, draft, draft.variants[0])
    draft.reply = reply_to(background, draft.type, cases, background.slots(draft.variants[0]))
    fits = draft.fits()  # before any argument is given up
    if not _is_complete(draft.reply, cases):
        _learn_in_turn(background, draft, cases)
    if draft.reply and any(_may_go_stale(draft, fits, *constant) for constant in constants_in(draft.reply)):
        return None
    explained = [sample for sample, found in draft.fits().items() if found.knows_rows] or draft.samples
    sent = [{outer_name(name, draft.listing.compound) for name in sample.arguments} for sample in explained]
    # Paging has defaults, and a form sends its empty boxes too.
    optional = {taken.name for taken in draft.listing.parameters if taken.pages or taken.values == (("",),)}
    draft.change(required=tuple(sorted(set.intersection(*sent) - optional)))
    return draft.reply


def extras(draft: Draft) -> Query:
    """The arguments, each held to its value, that bring members of the body which no other call gets."""
    found, samples = [], samples_like(draft, draft.variants[0])
    filters = (taken for taken in draft.listing.parameters if taken.role == "filter")
    for pair in ((taken.name, ",".join(texts)) for taken in filters for texts in taken.values or ()):
        members: dict[bool, set[str]] = {}
        for sample in samples:
            is_sent = pair in sample.exchange.call.query
            members.setdefault(is_sent, set()).update(filter(is_member, sample.envelope))
        if len(members) == 2 and members[True] - members[False]:
            found.append(pair)
    return tuple(found)


def samples_like(draft: Draft, variant: Variant) -> list[Sample]:
    """Those that hold their list where a variant does."""
    return [sample for sample in draft.samples if sample.variant.pointer == variant.pointer]


def cases_of(background: Background, draft: Draft, variant: Variant, extra: Query = ()) -> list[RecordedCall]:
    """A few calls of each kind, among those that send this one of the extras or none."""
    any_extra, like = set(extras(draft)), samples_like(draft, variant)
    kinds = grouped((call for call in like if any_extra & set(call.exchange.call.query) == set(extra)), _kind)
    share = max(lexicon.SAMPLE // max(len(kinds), 1), _MAX_ALIKE)
    samples = [sample for alike in kinds.values() for sample in spread(alike, share)]
    right = [sample for sample in samples if not fit(draft.listing, sample).is_wrong]
    cases = (
        case
        for sample in right
        for call in (sample.exchange, *sample.repeats[:_MAX_ALIKE])
        for case in played(background, draft.listing, [call])
        or _in_its_order(background, draft, sample, call)
    )
    return sorted(cases, key=lambda case: case.exchange.ordinal)


def played(background: Background, listing: Listing, exchanges: list[Exchange]) -> list[RecordedCall]:
    """The calls that a listing answers, each with its context as it stands at the reply."""
    cases = []
    for exchange in exchanges:
        with suppress(Stop):
            next(listing.locate(context := background.context(exchange)))
            cases.append(RecordedCall(exchange, context))
    return cases


def reply_to(
    background: Background, type: EntityType, cases: list[RecordedCall], slots: Slots | None = None
) -> Reply | None:
    """None if there is no case, or if no rule explains their answers."""
    with suppress(Unexplained):
        return learn_reply(background.explainer, type, cases, slots) if cases else None
    return None


def places_in(reply: Reply) -> Iterator[tuple[str, Expression]]:
    """The rule of each header, and at each pointer of the body that is not built member by member."""
    for place, expression in (pending := [("", reply.body), *reply.headers.items()]):
        if (members := expression.by_member()) is None:
            yield place, expression
        else:
            pending += [(pointers.child(place, name), member) for name, member in members.items()]


def constants_in(reply: Reply) -> Iterator[tuple[str, Json]]:
    """The fixed values in its body, by pointer."""
    for place, expression in places_in(reply):
        if is_member(place) and (value := expression.constant()) is not UNKNOWN:
            yield from ((place + at, leaf) for at, leaf in pointers.leaves(value, arrays=False))


def reproduces(reply: Reply, cases: list[RecordedCall]) -> bool:
    with suppress(Stop):
        return not any(any(compare(case.exchange.answer, reply.render(case.context))) for case in cases)
    return False


def _in_its_order(background: Background, draft: Draft, sample: Sample, call: Exchange) -> list[RecordedCall]:
    """A call whose order the twin cannot give still shows what stands around its rows."""
    context, offset = background.context(call), fit(draft.listing, sample).offset
    with suppress(Stop):
        request, rows, head = draft.listing.match(context)
        listed = {row.key for row in sample.rows}
        others = [row for row in rows if row.key not in listed]
        if offset is not None and not head:
            arranged = [*others[:offset], *sample.rows, *others[offset:]]
            context.page = draft.listing.page_of(context, request, arranged, None)
            context.rows = list(context.page.shown)
            return [RecordedCall(call, context)] if context.rows == sample.rows else []
    return []


def _may_go_stale(draft: Draft, fits: dict[Sample, Fit], place: str, constant: Json) -> bool:
    """Whether a constant of the reply is otherwise in some answer, and may follow the rows there."""
    showing = (sample for sample in samples_like(draft, draft.variants[0]) if place in sample.envelope)
    alike = grouped(showing, lambda sample: equal(sample.envelope[place], constant))
    calls = [sample.exchange.call.path + repr(sample.arguments) for sample in alike.get(True, ())]
    outlasts_writes = len(set(calls)) < len(calls)
    for sample in alike.get(False, ()):
        if sample.exchange.call.path + repr(sample.arguments) in calls:
            return True
        value = unquote_plus(as_text(sample.envelope[place]))
        is_echo = any(text in value for texts in sample.arguments.values() for text in texts)
        only_filters = 0 < len(fits[sample].request.conditions) == len(sample.arguments)
        if only_filters and not (is_echo or outlasts_writes):
            return True
    return False


def _kind(sample: Sample) -> object:
    members = frozenset((place, is_empty(value)) for place, value in sample.envelope.items())
    return frozenset(sample.arguments), members, not sample.rows


def _is_complete(reply: Reply | None, cases: list[RecordedCall]) -> bool:
    """Whether it explains the status, and every member and header."""
    statuses = {case.exchange.answer.status for case in cases}
    return reply is not None and statuses == {reply.status} and all(part.is_known for part in parts_of(reply))


def _learn_in_turn(background: Background, draft: Draft, cases: list[RecordedCall]) -> None:
    """Start from the plainest call, and add each other that the reply can give. Refuse what the rest sent."""
    compound = draft.listing.compound
    alike = grouped(cases, lambda case: frozenset(arguments_of(case.exchange.call, compound).items()))
    kept, explained, attempts = list[RecordedCall](), set[tuple[str, Texts]](), 0
    for sent in sorted(alike, key=len):
        if not (kept and draft.reply and reproduces(draft.reply, alike[sent])):
            if (attempts := attempts + 1) > _MAX_ATTEMPTS:
                continue
            reply = reply_to(background, draft.type, kept + alike[sent], background.slots(draft.variants[0]))
            if not (_is_complete(reply, kept + alike[sent]) or (reply and not kept)):
                continue
            draft.reply = reply
        kept, explained = kept + alike[sent], explained | sent
    for name, texts in sorted(frozenset().union(*alike) - explained):
        if name in dict(explained):
            draft.odd.append((name, texts))
            draft.refuse(name, texts)
        else:
            draft.may_borrow &= all(lost.value.role != "filter" for lost in draft.proved.get(name, ()))
            draft.refuse(name, None)
