"""The recorded calls of each write operation: one for each route, kind of effect and query."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import History, RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Guard
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.guards.choice import Exists, SameQuery
from tracetwin.language.predicates import HasDependents, Subject
from tracetwin.learn.history.entities import Entity, Write
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.guards.locks import lock_parameters
from tracetwin.learn.synthesis.reads import by_query
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, as_text, kind
from tracetwin.values.text import words

_MAX_CALLS = 160

Aimed = tuple[Write, Entity]


@dataclass
class Calls:
    variant: Variant  # the commonest, whose answer is the model for all
    kind: str  # "create", "update" or "delete"
    query: SameQuery
    writes: list[Aimed] = field(default_factory=list)
    answered: list[Aimed] = field(default_factory=list)  # all the targets of those calls, in their order
    upsert: bool = False  # whether its route creates the entities that it does not find
    marks: tuple[Guard, ...] = ()  # what tells them from calls that are learned apart

    @property
    def patch_at(self) -> str | None:
        return self.writes[0][0].patch_at

    @property
    def is_partial(self) -> bool:
        """Whether it is an update that, by its method or as a patch, keeps what it is not sent."""
        if self.patch_at is not None:
            return True
        return self.kind == "update" and self.variant.route.method != "PUT" and not self.upsert


def group_calls(background: Background) -> list[Calls]:
    groups: dict[tuple[str, str, SameQuery, bool, str | None], Calls] = {}
    for variant, query, writes in _each_call(background):
        effects = dict.fromkeys(write.kind for write, _ in writes)
        for effect in effects if len(effects) == 1 or "delete" not in effects else ():
            place = (variant.route.tool, effect, query, variant.elements is None, writes[0][0].patch_at)
            group = groups.setdefault(place, Calls(variant, effect, query))
            group.writes += [aimed for aimed in writes if aimed[0].kind == effect]
            group.answered += writes
    creating = {tool for tool, effect, *_ in groups if effect == "create"}
    for (tool, effect, query, is_single, _), group in groups.items():
        group.writes = _sample(sorted(group.writes, key=lambda pair: pair[0].exchange.ordinal))
        group.upsert = tool in creating and (group.variant.addressed or effect == "update")
        if effect == "delete" and is_single and (updates := groups.get((tool, "update", query, True, None))):
            _tell_apart(background, group, updates)

    def order(group: Calls) -> tuple[str, bool, int]:
        """An operation that takes any call comes after a patch, or the update of an entity that is there."""
        takes_any = not group.upsert and group.patch_at is None
        return group.variant.route.tool, takes_any, group.writes[0][0].exchange.ordinal

    return sorted(groups.values(), key=order)


def _tell_apart(background: Background, deletes: Calls, updates: Calls) -> None:
    """Where one route removes some entities and keeps others, it may keep those that are referred to."""

    def outcomes(references: list[Reference], calls: Calls) -> set[bool]:
        contexts = (case_of(background, write, entity).context for write, entity in calls.writes)
        return {
            any(context.referrers(reference, context.before) for reference in references)
            for context in contexts
            if context.before
        }

    address = background.one(deletes.variant)
    references = background.schema.references_to(address.type)
    references = [reference for reference in references if outcomes([reference], deletes) == {False}]
    if outcomes(references, updates) == {True}:
        whose = tuple(HasDependents(Subject("before"), link, only_if_sure=False) for link in references)
        deletes.marks, updates.marks = ((Exists(address, is_kept, whose=whose),) for is_kept in (False, True))


def _each_call(background: Background) -> Iterator[tuple[Variant, SameQuery, list[Aimed]]]:
    by_ordinal: dict[int, list[Aimed]] = {}
    for entity in background.observation.entities:
        for write in (write for write in entity.writes if write.body is not UNKNOWN):
            by_ordinal.setdefault(write.exchange.ordinal, []).append((write, entity))
    variants = [variant for variant in background.layout.variants if variant.writes and variant.resource]
    for variant in sorted(variants, key=lambda variant: -len(variant.exchanges)):
        usable = [exchange for exchange in variant.exchanges if exchange.ordinal in by_ordinal]
        locks = lock_parameters(background.history, usable)
        stored = _stored_parameters(background.history, usable)
        for query, exchanges in by_query(variant, usable, locks, stored=stored).items():
            for exchange in exchanges:
                yield variant, query, sorted(by_ordinal[exchange.ordinal], key=lambda pair: pair[0].position)


def _stored_parameters(history: History, exchanges: list[Exchange]) -> tuple[str, ...]:
    """The query parameters whose values one field took each time. For one value, it must be a namesake."""
    cells: dict[str, list[set[str]]] = {}
    for exchange in exchanges:
        for target in history.targets[exchange.ordinal][:1]:
            left = history.outcomes.get((exchange.ordinal, target.key), {})
            for name, text in exchange.call.query:
                cells.setdefault(name, []).append({cell for cell in left if as_text(left[cell]) == text})
    values = Counter(name for name, _ in {pair for exchange in exchanges for pair in exchange.call.query})
    return tuple(
        name
        for name, holding in cells.items()
        if any(values[name] > 1 or words(cell) == words(name) for cell in set.intersection(*holding))
    )


def _sample(writes: list[Aimed]) -> list[Aimed]:
    """Enough calls to learn from: a spread of those with each outline of body. The gate checks them all."""
    if len(writes) <= _MAX_CALLS:
        return writes
    by_outline: dict[frozenset[tuple[str, str]], list[int]] = {}
    for write, _ in writes:
        outline = frozenset((at, kind(value)) for at, value in pointers.walk(write.body, arrays=False))
        by_outline.setdefault(outline, []).append(write.exchange.ordinal)
    share = max(2, _MAX_CALLS // len(by_outline))
    chosen = {n for ordinals in by_outline.values() for n in ordinals[:: -(-len(ordinals) // share)]}
    return [pair for pair in writes if pair[0].exchange.ordinal in chosen]


def case_of(background: Background, write: Write, entity: Entity) -> RecordedCall:
    history, ordinal, type = background.history, write.exchange.ordinal, entity.resource.name
    context = background.context(write.exchange)
    context.body, context.element, context.before = (
        write.body,
        write.element,
        context.state.row(type, entity.key),
    )
    base = history.after[ordinal].row(type, entity.key) or context.before
    shown = history.outcomes.get((ordinal, entity.key), {})
    cells = (base.cells if base else {}) | {cell: v for cell, v in shown.items() if v is not UNKNOWN}
    context.row = Row(type, entity.key, {cell: v for cell, v in cells.items() if v is not ABSENT})
    return RecordedCall(write.exchange, context, context.row)


def at_reply(background: Background, cases: list[RecordedCall], *, bulk: bool) -> list[RecordedCall]:
    """One case for each call, with its context as it stood when the answer was made."""
    calls: dict[int, RecordedCall] = {}
    for case in cases:
        if case.exchange.ordinal not in calls:
            context = background.context(case.exchange, after=True)
            calls[case.exchange.ordinal] = RecordedCall(case.exchange, context)
        context = calls[case.exchange.ordinal].context
        context.rows += [case.after] if case.after else []
        if not bulk:
            context.before, context.row = case.context.before, case.after
    return list(calls.values())


def rejections_of(background: Background, operation: Operation, variant: Variant) -> list[RecordedCall]:
    """The calls that an operation would take, and that the application turned down.

    Of a bulk write, those with one element. In any other, nothing says which was at fault.
    """
    answered = (exchange for exchange in background.layout.recorded(variant.route) if exchange.answer.status)
    rejected = (
        exchange for exchange in answered if not exchange.succeeded and exchange.call.body is not UNKNOWN
    )
    if operation.bulk:
        rejected = (
            one for one in rejected if len(pointers.gather(one.call.body, f"{variant.elements}/*")) == 1
        )
    attempts = (_attempt(background, operation, exchange) for exchange in rejected)
    return [case for case in attempts if case]


def _attempt(background: Background, operation: Operation, exchange: Exchange) -> RecordedCall | None:
    context = background.context(exchange)
    try:
        for guard in operation.when:
            guard.check(context)
        next(iter(operation.address.locate(context)))
    except Stop:
        return None
    trial = replace(context)
    try:
        operation.perform(trial)
    except Stop:
        return RecordedCall(exchange, context)
    return RecordedCall(exchange, context, trial.row)
