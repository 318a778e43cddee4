"""From a draft to operations that reproduce its recordings."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.context import EvalContext, Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Call
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import parts_of
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row
from tracetwin.gate.budget import Budget
from tracetwin.gate.compare import compare
from tracetwin.language.doubts import Unknown
from tracetwin.language.guards.query import SameQuery, WithArguments
from tracetwin.language.queries.arguments import arguments_of, is_member
from tracetwin.language.queries.flag import Inert
from tracetwin.language.queries.listing import Listing
from tracetwin.language.queries.reading import Parameter
from tracetwin.language.queries.search import Search
from tracetwin.language.queries.sort import Sort, sort_keys
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft, Sample
from tracetwin.learn.synthesis.lists.signs import signs_of
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values.text import Query

_ASPECTS = ("window", "order", "rows")
_MAX_TRIED_ALONE = 12
_MAX_PAGES_TRIED = 30


def misplayed(draft: Draft, schema: Schema, samples: Iterable[Sample]) -> Iterator[tuple[Sample, list[Row]]]:
    """The recorded calls that the draft answers with other rows, the plainest first."""
    budget = Budget()
    for sample in sorted(samples, key=lambda sample: (len(sample.arguments), sample.exchange.ordinal)):
        affordable = budget.covers(len(sample.context.state.tables[draft.type.name]), len(sample.rows))
        context = played(draft.listing, sample, schema) if affordable else None
        if context and [row.key for row in context.rows] != [row.key for row in sample.rows]:
            yield sample, context.rows


def prune(draft: Draft, schema: Schema) -> bool:
    """Give up the least that explains each wrong answer. False if most lists have the wrong entities."""
    odd = 0
    for sample, rows in misplayed(draft, schema, draft.recorded):
        same_rows = {row.key for row in rows} == {row.key for row in sample.rows}
        is_unordered = draft.listing.ordering and not draft.listing.ordering.usual
        if (same_rows or not sample.is_whole) and is_unordered and not draft.sent(sample, "order"):
            continue  # its order was only an inference
        if (same_rows or not sample.is_whole) and _drop_sort_words(draft, sample):
            continue
        if _mark_reordering(draft, sample, same_rows=same_rows):
            continue
        if suspects := _suspects(draft, sample):
            _drop(draft, suspects)
        elif same_rows and draft.listing.ordering:
            draft.change(ordering=replace(draft.listing.ordering, usual=()))
        else:
            odd += 1  # the gate says what that costs
    return 2 * odd < sum(map(draft.explains, draft.recorded))


def played(listing: Listing, sample: Sample, schema: Schema) -> EvalContext | None:
    """The context as it stands at the reply; None if the call is refused."""
    context = sample.fresh_context(schema)
    try:
        next(listing.locate(context))
    except Stop:
        return None
    return context


def settle_reply(background: Background, draft: Draft) -> bool:
    """Learn the reply, giving up on the arguments whose answers no rule explains."""
    draft.extras = _extras(draft)
    listing, proved = draft.listing, draft.proved
    optional = [parameter for parameter in listing.parameters if _is_optional(draft, parameter)]
    for dropped in _ever_more(optional):
        draft.listing, draft.proved = listing, proved
        _drop(draft, dropped)
        draft.reply = _reply(background, draft, draft.variants[0])
        statuses = {sample.exchange.answer.status for sample in draft.samples if draft.explains(sample)}
        is_known = not any(isinstance(part, Unknown) for part in parts_of(draft.reply))
        if draft.reply and len(statuses) == 1 and is_known:
            draft.reply = _fitted_to_other_pages(background, draft, draft.reply)
            break
    draft.reply_follows_arguments = any(parameter.aspect == "rows" for parameter in dropped[1:])
    explained = list(filter(draft.explains, draft.recorded))
    sent = [
        {
            name.partition("[")[0] if name.partition("[")[0] in draft.listing.compound else name
            for name in sample.arguments
        }
        for sample in explained
    ]
    paging = {parameter.name for parameter in draft.taking("window")}
    # A form sends its empty boxes too.
    blank = {
        parameter.name
        for parameter in draft.taking("rows")
        if (parameter.values, parameter.readings) == ((("",),), (Inert(),))
    }
    draft.change(required=tuple(sorted(set.intersection(*sent) - paging - blank)) if sent else ())
    return draft.reply is not None


def _fitted_to_other_pages(background: Background, draft: Draft, reply: Reply) -> Reply:
    """The samples may lack a first or a last page, and so fit a rule that such a page contradicts."""
    variant = draft.variants[0]
    pages = [
        sample for sample in draft.distinct if sample.variant is variant and draft.sent(sample, "window")
    ]
    contexts = ((page, played(draft.listing, page, background.schema)) for page in pages[:_MAX_PAGES_TRIED])
    others = (RecordedCall(page.exchange, context) for page, context in contexts if context)
    if missed := [case for case in others if not reproduces(reply, [case])]:
        cases = [*cases_of(background, draft, variant), *missed]
        with suppress(Unexplained):
            refitted = learn_reply(background.explainer, draft.type, cases, background.slots(variant))
            if reproduces(refitted, cases):
                return refitted
    return reply


def _ever_more(parameters: list[Parameter]) -> Iterator[list[Parameter]]:
    """What to give up: nothing, then each parameter alone, then whole aspects."""
    yield []
    yield from ([parameter] for parameter in parameters[:_MAX_TRIED_ALONE])
    for count in range(1, len(_ASPECTS) + 1):
        yield [parameter for parameter in parameters if parameter.aspect in _ASPECTS[:count]]


def _extras(draft: Draft) -> Query:
    """The arguments that keep every row, and bring members of the body that no other call gets."""
    idle = (parameter for parameter in draft.listing.parameters if parameter.readings == (Inert(),))
    found = []
    for pair in (
        (parameter.name, texts[0])
        for parameter in idle
        for texts in parameter.values or ()
        if len(texts) == 1
    ):
        members: dict[bool, set[str]] = {True: set(), False: set()}
        for sample in draft.like(draft.variants[0]):
            members[pair in sample.exchange.call.query] |= set(filter(is_member, signs_of(sample)))
        if members[True] - members[False] and any(pair not in s.exchange.call.query for s in draft.samples):
            found.append(pair)
    return tuple(found)


def operations_of(background: Background, draft: Draft) -> Iterator[Operation]:
    """One for each way in which the route shows its entities, the usual one last."""
    assert draft.reply
    tool, listing = draft.variants[0].route.tool, draft.listing
    # A parameter that changes the answer's members must not pass as one that changes nothing.
    others = {name for variant in draft.variants for name, _ in variant.projection} | {
        name for name, _ in draft.extras
    }
    usual = {
        name
        for sample in draft.recorded
        if sample.variant.pointer == draft.variants[0].pointer
        for name in sample.arguments
    }
    for variant in draft.variants:
        if variant.pointer != draft.variants[0].pointer and not variant.projection:
            # Some arguments put the list in another envelope, and count only there.
            sent = [set(sample.arguments) - usual for sample in draft.like(variant)]
            if (switches := tuple(sorted(set.intersection(*sent)))) and (
                reply := _reply(background, draft, variant)
            ):
                kept = tuple(parameter for parameter in listing.parameters if parameter.name not in others)
                address = replace(listing, parameters=kept)
                yield Operation(tool, "list", draft.type.name, address, reply, (WithArguments(switches),))
            others = others.union(
                *sent, (parameter.name for parameter in draft.taking("window") if parameter.name not in usual)
            )
    for projection, reply in _projected_replies(background, draft):
        asked = arguments_of(Call("GET", "", projection), listing.compound)
        own = [Parameter(name, (Inert(),), (texts,)) for name, texts in asked.items()]
        taken = (
            parameter
            for parameter in listing.parameters
            if parameter.name not in others or parameter.aspect == "fields"
        )
        parameters = (*own, *taken)
        when = (SameQuery(projection, exact=False),) if projection else ()
        if reply:
            yield Operation(
                tool, "list", draft.type.name, replace(listing, parameters=parameters), reply, when
            )


def _projected_replies(background: Background, draft: Draft) -> Iterator[tuple[Query, Reply | None]]:
    """Each reply, with the arguments that ask for it."""
    usual, *others = draft.variants
    for extra in draft.extras:
        yield (*usual.projection, extra), _reply(background, draft, usual, extra)
    for variant in [*reversed(others), usual]:
        projection = tuple(pair for pair in variant.projection if not _selects(draft.listing, *pair))
        if variant is usual or projection:
            yield projection, draft.reply if variant is usual else _reply(background, draft, variant)


def _selects(listing: Listing, name: str, text: str) -> bool:
    parameter = listing.parameter(name, (text,))
    return parameter is not None and parameter.aspect == "fields"


def reproduces(reply: Reply, cases: list[RecordedCall]) -> bool:
    try:
        return not any(
            next(compare(case.exchange.answer, reply.render(case.context)), None) for case in cases
        )
    except Stop:
        return False


def cases_of(
    background: Background, draft: Draft, variant: Variant, extra: tuple[str, str] | None = None
) -> list[RecordedCall]:
    """The calls that send this one of the extras, or none."""
    wanted = {extra} if extra else set()
    samples = (
        sample
        for sample in draft.like(variant)
        if set(draft.extras) & set(sample.exchange.call.query) == wanted
    )
    contexts = ((sample, played(draft.listing, sample, background.schema)) for sample in samples)
    return [RecordedCall(sample.exchange, context) for sample, context in contexts if context]


def _reply(
    background: Background, draft: Draft, variant: Variant, extra: tuple[str, str] | None = None
) -> Reply | None:
    cases = cases_of(background, draft, variant, extra)
    try:
        return (
            learn_reply(background.explainer, draft.type, cases, background.slots(variant)) if cases else None
        )
    except Unexplained:
        return None


def _is_optional(draft: Draft, parameter: Parameter) -> bool:
    return not all(parameter.name in sample.arguments for sample in draft.samples)


def _suspects(draft: Draft, sample: Sample) -> list[Parameter]:
    """The parameters of a call that the fewest other calls vouch for."""
    sent = [parameter for parameter, _ in draft.sent(sample)]
    uses = [len(draft.sending(parameter.name)) for parameter in sent]
    return [parameter for parameter, count in zip(sent, uses, strict=True) if count == min(uses)][:1]


def _drop_sort_words(draft: Draft, sample: Sample) -> bool:
    """Stop sorting by the fields that a call names, if it only sorts. The parameter keeps its others."""
    for parameter, texts in () if draft.sent(sample, "rows") else draft.sent(sample, "order"):
        if isinstance(sort := parameter.readings[0], Sort):
            words = tuple(key.word for key in sort_keys(texts))
            if fields := {word: at for word, at in sort.fields.items() if word not in words}:
                sort = replace(sort, fields=fields, unexplained=sort.unexplained + words)
                _drop(draft, [parameter])
                draft.add([replace(parameter, readings=(sort,))])
                return True
    return False


def _mark_reordering(draft: Draft, sample: Sample, *, same_rows: bool) -> bool:
    """A filter with an order of its own is still answered where it finds one entity, or none."""
    for suspect in () if draft.sent(sample, "order") else _suspects(draft, sample):
        is_search = isinstance(suspect.readings[0], Search)
        explains_it = same_rows or (is_search and not sample.is_whole)
        if suspect.aspect == "rows" and explains_it and _is_optional(draft, suspect):
            marked = (
                replace(parameter, reorders=True)
                if (parameter.name, parameter.readings) == (suspect.name, suspect.readings)
                else parameter
                for parameter in draft.listing.parameters
            )
            draft.change(parameters=tuple(marked))
            return True
    return False


def _drop(draft: Draft, parameters: list[Parameter]) -> None:
    names = {parameter.name for parameter in parameters}
    draft.change(
        parameters=tuple(parameter for parameter in draft.listing.parameters if parameter.name not in names)
    )
    draft.proved = [parameter for parameter in draft.proved if parameter.name not in names]
