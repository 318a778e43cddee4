"""From a listing to the replies around it, and to one operation for each."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from tracetwin.core.context import EvalContext, Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Call, Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import Guard, parts_of
from tracetwin.gate.compare import compare
from tracetwin.language.guards.choice import SameQuery, with_arguments
from tracetwin.language.lists.arguments import arguments_of, is_member
from tracetwin.language.lists.flag import NO_EFFECT, OddValue
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.reading import Parameter
from tracetwin.learn import lexicon
from tracetwin.learn.structure.variants import Variant, usable
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.candidates.selections import selections
from tracetwin.learn.synthesis.lists.draft import Draft, Usage, with_parameter
from tracetwin.learn.synthesis.lists.fit import fit
from tracetwin.learn.synthesis.lists.samples import Sample, spread
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values.data import is_empty
from tracetwin.values.text import Query

_MAX_ALIKE = 3  # calls with the same arguments and members that a reply is learned from
_MAX_ANONYMOUS = 12
_MAX_ATTEMPTS = 20  # to learn a reply anew


def settle_reply(background: Background, draft: Draft) -> None:
    """Learn the usual reply. An argument whose answers no rule explains is given up."""
    draft.extras = _extras(draft)
    cases = cases_of(background, draft, draft.variants[0])
    draft.reply = _reply(background, draft, draft.variants[0], cases)
    if not _is_complete(draft.reply, cases):
        _give_up(draft, _fit_in_turn(background, draft, cases))
    explained = [sample for sample, found in draft.fits().items() if found.knows_rows]
    sent = [{_outer(draft, name) for name in sample.arguments} for sample in explained or draft.samples]
    # Paging has defaults, and a form sends its empty boxes too.
    optional = {
        taken.name
        for taken in draft.listing.parameters
        if taken.aspect == "window" or taken.values == (("",),)
    }
    draft.change(required=tuple(sorted(set.intersection(*sent) - optional)))
    placed = {ordinal for variant in draft.variants for ordinal in variant.ordinals}
    unplaced = [
        call
        for call in usable(background.layout.recorded(draft.variants[0].route))
        if call.ordinal not in placed
    ]
    for exchange in unplaced[:_MAX_ANONYMOUS] if draft.reply else ():
        _try_selection(background, draft, exchange)


def operations_of(background: Background, draft: Draft) -> Iterator[Operation]:
    """One for each way in which the route shows its entities, the usual one last."""
    usual, *others = draft.variants
    listing, tool = draft.listing, usual.route.tool
    # A parameter that changes the answer's members must not pass as one that changes nothing.
    changing = {
        name for variant in draft.variants for name, _ in (*_projection(draft, variant), *draft.extras)
    }
    usually_sent = {name for sample in _like(draft, usual) for name in sample.arguments}

    def operation(reply: Reply, query: Query, *when: Guard) -> Operation:
        asked = arguments_of(Call("GET", "", query), listing.compound)
        own = (Parameter(name, (NO_EFFECT,), (texts,)) for name, texts in asked.items())
        kept = (
            taken for taken in listing.parameters if taken.name not in changing or taken.aspect == "fields"
        )
        address = replace(listing, parameters=(*own, *kept))
        when += (SameQuery(query, exact=False),) if query else ()
        return Operation(tool, "list", draft.type.name, address, reply, when)

    def reply_of(variant: Variant, extra: Query = ()) -> Reply | None:
        return _reply(background, draft, variant, cases_of(background, draft, variant, extra))

    for variant in (
        variant for variant in others if variant.pointer != usual.pointer and not variant.projection
    ):
        # Some arguments put the list in another envelope, and count only there.
        sent = [set(sample.arguments) - usually_sent for sample in _like(draft, variant)] or [set()]
        if (switches := tuple(sorted(set.intersection(*sent)))) and (reply := reply_of(variant)):
            yield operation(reply, (), with_arguments(switches))
        changing = changing.union(*sent, {taken.name for taken in draft.taking("window")} - usually_sent)
    for extra in draft.extras:
        if reply := reply_of(usual, (extra,)):
            yield operation(reply, (*usual.projection, extra))
    for variant in [*reversed(others), usual]:
        query = _projection(draft, variant)
        if reply := draft.reply if variant is usual else reply_of(variant) if query else None:
            yield operation(reply, query)


def cases_of(background: Background, draft: Draft, variant: Variant, extra: Query = ()) -> list[RecordedCall]:
    """A few calls of each kind, among those that send this one of the extras or none."""
    kinds: dict[object, list[Sample]] = {}
    for sample in _like(draft, variant):
        if set(draft.extras).intersection(sample.exchange.call.query) == set(extra):
            members = frozenset((place, is_empty(value)) for place, value in sample.envelope.items())
            kinds.setdefault((frozenset(sample.arguments), members, not sample.rows), []).append(sample)
    share = max(lexicon.SAMPLE // max(len(kinds), 1), _MAX_ALIKE)
    samples = [sample for alike in kinds.values() for sample in spread(alike, share)]
    right = [sample for sample in samples if not fit(draft.listing, sample).is_wrong]
    calls = [call for sample in right for call in (sample.exchange, *sample.repeats[:_MAX_ALIKE])]
    return played(background, draft.listing, sorted(calls, key=lambda exchange: exchange.ordinal))


def played(background: Background, listing: Listing, exchanges: list[Exchange]) -> list[RecordedCall]:
    """The calls that a listing answers, each with its context as it stands at the reply."""
    cases = []
    for exchange in exchanges:
        context: EvalContext = background.context(exchange)
        with suppress(Stop):
            next(listing.locate(context))
            cases.append(RecordedCall(exchange, context))
    return cases


def reproduces(reply: Reply, cases: list[RecordedCall]) -> bool:
    with suppress(Stop):
        return not any(any(compare(case.exchange.answer, reply.render(case.context))) for case in cases)
    return False


def _reply(background: Background, draft: Draft, variant: Variant, cases: list[RecordedCall]) -> Reply | None:
    with suppress(Unexplained):
        return (
            learn_reply(background.explainer, draft.type, cases, background.slots(variant)) if cases else None
        )
    return None


def _is_complete(reply: Reply | None, cases: list[RecordedCall]) -> bool:
    """Whether it explains the status, and every member and header."""
    is_known = all(part.is_known for part in parts_of(reply))
    return (
        reply is not None and is_known and all(case.exchange.answer.status == reply.status for case in cases)
    )


def _fit_in_turn(background: Background, draft: Draft, cases: list[RecordedCall]) -> set[int]:
    """Learn the reply from the plainest call, and add each other that it can give. Returns those left out."""
    alike: dict[object, list[RecordedCall]] = {}
    for case in sorted(cases, key=lambda case: len(arguments_of(case.exchange.call))):
        alike.setdefault(tuple(arguments_of(case.exchange.call).items()), []).append(case)
    kept, odd, attempts = list[RecordedCall](), set[int](), 0
    for calls in alike.values():
        if kept and draft.reply and reproduces(draft.reply, calls):
            kept += calls
            continue
        attempts += 1
        reply = (
            _reply(background, draft, draft.variants[0], kept + calls) if attempts <= _MAX_ATTEMPTS else None
        )
        if _is_complete(reply, kept + calls) or (reply and not kept):
            draft.reply, kept = reply, kept + calls
        else:
            odd.update(case.exchange.ordinal for case in calls)
    return odd


def _give_up(draft: Draft, ordinals: set[int]) -> None:
    """Refuse the values that only some calls sent, and the parameters that only they proved."""
    odd = [sample for sample in draft.samples if sample.exchange.ordinal in ordinals]
    for name, texts in dict.fromkeys(chain.from_iterable(draft.suspects(odd).values())):
        if set(odd).issuperset(draft.proofs.get(name, ())):
            lost = draft.proved.pop(name, [])
            draft.reply_follows_arguments |= any(candidate.value.aspect == "rows" for candidate in lost)
            kept = (taken for taken in draft.listing.parameters if taken.name != name or taken.values)
            draft.change(parameters=tuple(kept))
        draft.fix(Parameter(name, (OddValue(),), (texts,)))


def _extras(draft: Draft) -> Query:
    """The arguments that keep every row, and bring members of the body that no other call gets."""
    found = []
    for parameter in (taken for taken in draft.taking("rows") if taken.readings[0].is_known):
        for pair in ((parameter.name, texts[0]) for texts in parameter.values or () if len(texts) == 1):
            members: dict[bool, set[str]] = {}
            for sample in _like(draft, draft.variants[0]):
                members.setdefault(pair in sample.exchange.call.query, set()).update(
                    filter(is_member, sample.envelope)
                )
            if len(members) == 2 and members[True] - members[False]:
                found.append(pair)
    return tuple(found)


def _try_selection(background: Background, draft: Draft, exchange: Exchange) -> None:
    """Nothing told the entities apart in an answer without their ids. The finished list knows them."""
    assert draft.reply
    arguments = arguments_of(exchange.call, draft.listing.compound)
    sample = Sample(exchange, draft.variants[0], draft.type.name, background.context(exchange), arguments, [])
    for name in arguments:
        for candidate in selections(Usage(draft, name, [sample])):
            listing = with_parameter(draft.listing, Parameter(name, (candidate.value,)))
            if (cases := played(background, listing, [exchange])) and reproduces(draft.reply, cases):
                draft.listing, draft.proved[name] = listing, [candidate]


def _like(draft: Draft, variant: Variant) -> list[Sample]:
    """The samples that hold their list where a variant does."""
    return [sample for sample in draft.samples if sample.variant.pointer == variant.pointer]


def _outer(draft: Draft, name: str) -> str:
    outer = name.partition("[")[0]
    return outer if outer in draft.listing.compound else name


def _projection(draft: Draft, variant: Variant) -> Query:
    """The arguments that ask for a variant's fields, unless a selection among them accounts for those."""
    taking = (draft.listing.parameter(name, (text,)) for name, text in variant.projection)
    if any(parameter and parameter.aspect == "fields" for parameter in taking):
        return ()
    return tuple(pair for pair in variant.projection if pair[0] not in draft.proved) or variant.projection
