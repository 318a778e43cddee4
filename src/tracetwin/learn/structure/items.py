"""Whether a read shows one entity: one that its path names, or one that its arguments do."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.language.doubts import Agreed
from tracetwin.learn.lexicon import (
    LIMIT_NAMES,
    MOST_OPTIONS,
    OFFSET_NAMES,
    PAGE_NAMES,
    PAYLOAD_NAMES,
    SECOND_KEYS,
)
from tracetwin.learn.structure.arguments import argument, shared_arguments
from tracetwin.learn.structure.choices import Option
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.listings import list_options
from tracetwin.learn.structure.packing import Packing
from tracetwin.learn.structure.payloads import id_rank, is_id_name, object_places
from tracetwin.learn.structure.self_links import with_ids_from_links
from tracetwin.learn.structure.variants import Variant
from tracetwin.routes.names import unused
from tracetwin.values import pointers
from tracetwin.values.data import is_scalar
from tracetwin.values.text import stems, words


def item_options(layout: Layout, read: Variant) -> Iterator[Option[Variant]]:
    """The read as that of one entity, or as it is. Those that names speak for come first."""
    if item := _named_by_path(layout, read):
        yield "path", item
        return
    places = _places(read)
    named = [item for trial in places if (item := _named_by_id(trial))]
    # An entity holds arrays too. But a root that repeats an argument, or an array of one, may be a list.
    if named and _may_be_a_list(named[0]) and next(list_options(layout, read, []))[1] != [read]:
        yield None, read
    yield from ((_label(item), item) for item in named)
    if not named:
        yield None, read
        yield from ((_label(item), item) for item in _named_by_any_argument(places)[:MOST_OPTIONS])


def _label(item: Variant) -> Hashable:
    return item.pointer, item.id_name


def _named_by_path(layout: Layout, read: Variant) -> Variant | None:
    """An entity that holds the value which its path ends in.

    A few calls may name it by another key, or ask for something else. Those are set aside.
    """
    if not read.ends_in_a_parameter:
        return None
    found = []
    for place in dict.fromkeys(at for call in read.exchanges[:3] for at in object_places(call.answer.body)):
        trial = with_ids_from_links(layout, replace(read, pointer=place, addressed=True))
        echoing: dict[str, list[Exchange]] = {}
        for exchange in filter(partial(_has_no_second, place), read.exchanges):
            text = layout.parameters[exchange.ordinal][read.route.parameters[-1]]
            for name, value in (trial.objects(exchange) or [{}])[0].items():
                if is_scalar(value) and str(value) == text:
                    echoing.setdefault(name, []).append(exchange)
        if len({call.ordinal for calls in echoing.values() for call in calls}) * 2 > len(read.exchanges):
            found += [
                replace(trial, exchanges=echoing[id], id_name=id) for id in sorted(echoing, key=id_rank)
            ]
    payload = payload_pointer(read)
    return min(found, key=lambda item: (-len(item.exchanges), item.pointer != payload), default=None)


def _has_no_second(place: str, exchange: Exchange) -> bool:
    return not (place.endswith("/0") and pointers.gather(exchange.answer.body, f"{place[:-1]}1"))


def _places(read: Variant) -> list[Variant]:
    """The read with its entity at each place that all its answers fill. An answer of `{}` found none."""
    showing = [exchange for exchange in read.exchanges if exchange.answer.body != {}]
    places = object_places(showing[0].answer.body) if showing else []
    trials = (replace(read, exchanges=showing, pointer=at, addressed=True) for at in places)
    filled = (trial for trial in trials if all(trial.lists()) and (trial.pointer or not read.is_wrapped))
    return sorted(filled, key=_may_be_a_list)


def _may_be_a_list(item: Variant) -> bool:
    return not item.pointer or item.pointer.endswith("/0")


def _named_by_id(trial: Variant) -> Variant | None:
    """An entity that the query or the body names: by its id, or by fields such as name and version."""
    named: dict[str, Expression] = {}
    for source, name in shared_arguments(trial.route, trial.exchanges):
        fields = [at for at in trial.places_holding(source) if at.count("/") == 1]
        if alike := [at for at in fields if is_id_name(at) or stems(name) & stems(at)]:
            at = min(alike, key=lambda at: (id_rank(at), stems(at) != stems(name)))
            # An id may be sent twice, and then both must agree.
            named[at] = Agreed((named[at], source)) if at in named else source
    if not (ids := [at for at in named if id_rank(at) < id_rank("")]):
        return None
    is_enough = id_rank(ids[0]) <= id_rank("own_id")
    others = [at for at in named if not is_enough and (at in ids or at[1:] in SECOND_KEYS)]
    return _named_by(trial, {at: named[at] for at in (ids[0], *others)})


def _named_by_any_argument(trials: list[Variant]) -> list[Variant]:
    """The entities that repeat an argument, whatever the two are called, or else one that repeats none."""
    repeating: dict[str, Variant] = {}  # by the pointer in the answer
    others = []
    for trial in trials:
        for source, name in shared_arguments(trial.route, trial.exchanges):
            if "".join(words(name)) in LIMIT_NAMES | OFFSET_NAMES | PAGE_NAMES:
                continue  # a list repeats these too
            for at in [at for at in trial.places_holding(source) if "*" not in at][:1]:
                item = with_added_id(trial, pointers.head(at) + "_id", at) if at.count("/") > 1 else trial
                id = pointers.child("", item.id_name) if item.id_name else at
                repeating.setdefault(f"{trial.pointer}{at}", _named_by(item, {id: source}))
            varies = len({argument(source, exchange) for exchange in trial.exchanges}) > 1
            if varies and not any(map(is_id_name, trial.identities)):
                item = with_added_id(trial, name)
                others.append(_named_by(item, {pointers.child("", item.id_name): source}))
    return list(repeating.values()) or others[:1]


def _named_by(item: Variant, bindings: dict[str, Expression]) -> Variant:
    return replace(item, bindings=bindings, id_name=pointers.head(list(bindings)[-1]))


def with_added_id(item: Variant, name: str, at: str | None = None) -> Variant:
    """An entity whose own object lacks its id. That lies deeper in it, or else only in the call."""
    name = unused(name, {field for shown in item.all_objects() for field in shown})
    return replace(item, addressed=True, packing=Packing(id_name=name, id_at=at), id_name=name)


def payload_pointer(read: Variant) -> str:
    """The root of a read's answers, or their one object if that is named as a payload is."""
    bodies = [exchange.answer.body for exchange in read.exchanges]
    if not all(isinstance(body, dict) for body in bodies):
        return ""
    names = (*PAYLOAD_NAMES, *(read.shape[-1:] if all(len(body) == 1 for body in bodies) else ()))
    for name in (name for name in names if all(isinstance(body.get(name), dict) for body in bodies)):
        # An envelope may repeat the members of its payload, for the sake of older clients.
        others = (body[key] for body in bodies for key in body.keys() - {name, *body[name]})
        if not any(member and isinstance(member, dict) for member in others):
            return pointers.child("", name)
    return ""
