"""How a write finds its targets, and what tells it from the other operations of its route."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from tracetwin.core.context import Stop
from tracetwin.core.evidence import History
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Address, Guard
from tracetwin.core.schema import SCOPE
from tracetwin.language.addresses.enveloped import Enveloped
from tracetwin.language.addresses.new import New, OneOrNew
from tracetwin.language.addresses.one import One
from tracetwin.language.addresses.patched import Patched, patch_of
from tracetwin.language.addresses.several import Several
from tracetwin.language.guards.choice import Exists, sending
from tracetwin.language.guards.rejects import refusing_if
from tracetwin.language.inputs import Sent
from tracetwin.language.predicates import Subject, Taken
from tracetwin.learn.structure.payloads import id_rank
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.calls import Calls, case_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, equal, is_scalar, kind

_MAX_PARTS_OF_A_KEY = 3

_Writes = list[tuple[Calls, Operation]]


def address_of(background: Background, calls: Calls) -> Address | None:
    target = _new(background, calls.variant) if calls.kind == "create" else _one(background, calls)
    if target and calls.patch_at is not None:
        return _patched(background, calls, calls.patch_at, target)
    return target and _in_body(background, calls.variant, target)


def conditions_of(background: Background, calls: Calls) -> tuple[Guard, ...]:
    variant, when = calls.variant, list[Guard]()
    if any(other.route is variant.route and other.elements == "" for other in background.layout.variants):
        when.append(sending("", kind(variant.exchanges[0].call.body)))
    if calls.patch_at is not None:
        when.append(sending(calls.patch_at, "array"))
    when += [calls.query, *calls.marks]
    if calls.upsert and variant.elements is None and (one := _one(background, calls)):
        taken = background.taken(one, variant.route) if calls.kind == "create" else None
        when.append(Exists(one, calls.kind != "create", taken))
    return tuple(when)


def with_upserts(background: Background, writes: _Writes) -> list[Operation]:
    """A bulk route that creates and updates decides for each element, so one operation must do both."""
    writes = [(calls, _without_near_matches(background, write, writes)) for calls, write in writes]
    bulk = {(write.tool, calls.query, calls.kind): write for calls, write in reversed(writes) if write.bulk}
    operations = []
    for calls, write in writes:
        create, update = (bulk.get((write.tool, calls.query, effect)) for effect in ("create", "update"))
        if not (write.bulk and create and update) or calls.kind == "delete":
            operations.append(write)
        elif calls.kind == "update" and (one := _one(background, calls)):
            address = _in_body(background, calls.variant, OneOrNew(one, _new(background, calls.variant)))
            operations.append(replace(write, address=address, creating=create))
    return operations


def _one(background: Background, calls: Calls) -> One | None:
    variant = calls.variant
    if variant.addressed:
        return background.one(variant)
    key = {cell: Sent(member) for cell, member in _key_sent(background, calls).items()}
    return background.one(replace(variant, bindings=variant.bindings | key)) if key else None


def _key_sent(background: Background, calls: Calls) -> dict[str, str]:
    """By cell, the members by which a create found its entity: an id or a name, or else all that agreed."""
    contexts = [case_of(background, *aimed).context for aimed in calls.writes]
    sent = pointers.leaves(contexts[0].body, arrays=False) if calls.variant.envelope is None else ()
    members = {pointers.child("", pointers.last_name(at)): at for at, value in sent if is_scalar(value)}
    agreeing = {
        cell: at
        for cell, at in members.items()
        if all(equal(context.held_before(cell), pointers.get(context.body, at)) for context in contexts)
    }
    ids = sorted((cell for cell in agreeing if id_rank(cell) < id_rank("")), key=id_rank)
    return {ids[0]: agreeing[ids[0]]} if ids else agreeing


def _without_near_matches(background: Background, create: Operation, writes: _Writes) -> Operation:
    """The true key may be any part of what agreed, so a create is refused where such a part is taken."""
    found = [calls for calls, write in writes if write.tool == create.tool and calls.upsert]
    if create.kind != "create" or not found or found[0].variant.addressed:
        return create
    key = _key_sent(background, found[0])
    taken = [
        Taken(Subject("body", key[first]), first, {cell: key[cell] for cell in others})
        for first, *others in _possible_keys(background.history, create.type, tuple(key))
    ]
    return replace(create, guards=(*create.guards, refusing_if("in-doubt", *taken))) if taken else create


def _possible_keys(history: History, type: str, cells: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The least parts of some cells in which no two entities agreed, at the start or at the end."""

    def is_unique(part: tuple[str, ...]) -> bool:
        tables = (state.tables[type] for state in (history.before[0], history.after[-1]))
        return all(len({tuple(row.addresses(part)) for row in table}) == len(table) for table in tables)

    keys: list[tuple[str, ...]] = []
    small = (part for size in range(_MAX_PARTS_OF_A_KEY) for part in combinations(cells, size + 1))
    for part in (*small, cells) if cells else ():
        if not any(set(part).issuperset(key) for key in keys) and (part == cells or is_unique(part)):
            keys.append(part)
    return keys


def _new(background: Background, variant: Variant) -> New:
    bound = {pointers.head(at): source for at, source in variant.bindings.items()}
    scope = {cell: source for cell, source in bound.items() if cell.startswith(SCOPE)}
    return New(background.type_of(variant).name, scope, background.parents(variant.route, inclusive=False))


def _patched(background: Background, calls: Calls, at: str, target: Address) -> Patched:
    steps: list[str] = []
    for aimed in calls.writes:
        with suppress(Stop):  # the gate will find that this call is refused
            steps += patch_of(case_of(background, *aimed).context, at).steps
    rest = pointers.put(calls.writes[0][0].exchange.call.body, at, ABSENT)
    return Patched(at, target, tuple(dict.fromkeys(steps)), rest)


def _in_body(background: Background, variant: Variant, target: Address) -> Address:
    """A target for each element, if the body holds an array."""
    if variant.elements is None:
        return target if variant.envelope is None else Enveloped(variant.envelope, target)
    body = variant.exchanges[0].call.body
    element = pointers.get(body, variant.elements)[0]
    rest = pointers.put(body, variant.elements, ABSENT) if isinstance(element, dict) else ABSENT
    return background.several(Several(variant.elements, target, kind(element), rest), variant.route)
