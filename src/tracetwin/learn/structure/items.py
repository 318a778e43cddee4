"""Whether a read shows one entity: one that its path names, or one that its arguments do."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression, takes_from
from tracetwin.language.doubts import Agreed
from tracetwin.language.inputs import QueryValue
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
from tracetwin.learn.structure.self_links import as_linked_item
from tracetwin.learn.structure.variants import Variant
from tracetwin.routes.names import unused
from tracetwin.routes.shapes import is_listing
from tracetwin.values import pointers
from tracetwin.values.data import grouped, is_scalar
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


def apart_from_its_list(read: Variant) -> list[Variant]:
    """A route may list its entities, and show one of them when it is sent an id: `GET /boats?id=5`."""
    by_answer = grouped(read.exchanges, lambda exchange: is_listing(exchange.answer.body))
    if len(by_answer) == 2:
        in_lists = {QueryValue(name) for exchange in by_answer[True] for name, _ in exchange.call.query}
        for item in filter(None, map(_named_by_id, _places(replace(read, exchanges=by_answer[False])))):
            if all(
                takes_from(source, "query") and source not in in_lists for source in item.bindings.values()
            ):
                return [item, replace(read, exchanges=by_answer[True])]
    return []


def _label(item: Variant) -> Hashable:
    return item.pointer, item.id_name


def _named_by_path(layout: Layout, read: Variant) -> Variant | None:
    """An entity that holds the value which its path ends in.

    A few calls may name it by another key, or ask for something else. Those are set aside.
    """
    if not read.ends_in_a_parameter:
        return None
    if keyed := _keyed_by_path(layout, read):
        return keyed
    places = dict.fromkeys(at for call in read.exchanges[:3] for at in object_places(call.answer.body))
    trials = [_around_its_id(replace(read, pointer=place, addressed=True)) for place in places]
    payload = payload_pointer(read)
    found = [item for trial in trials for item in _repeating_the_path(layout, trial)]
    found.sort(key=lambda item: item.pointer != payload)
    if not any(len(item.exchanges) == len(read.exchanges) for item in found):
        # A link may lie in an envelope, or in a small part of the entity.
        inside = (trial for trial in trials if pointers.within(trial.pointer or "", payload))
        for trial in sorted(inside, key=lambda trial: -max(map(len, trial.all_objects()), default=0))[:1]:
            found += _repeating_the_path(layout, as_linked_item(layout, trial) or trial)
    return max(found, key=lambda item: len(item.exchanges), default=None)


def _keyed_by_path(layout: Layout, read: Variant) -> Variant | None:
    """An entity in a map of one, under the value that its path ends in: `{"tern": {…}}`."""
    name = read.route.parameters[-1]
    texts = [layout.parameters[ordinal][name] for ordinal in read.ordinals]
    for text, exchange in zip(texts, read.exchanges, strict=True):
        body = exchange.answer.body
        if not (isinstance(body, dict) and list(body) == [text] and isinstance(body[text], dict)):
            return None
    keyed = replace(read, pointer="", addressed=True, packing=Packing(keyed=True))
    if holding := _repeating_the_path(layout, keyed):
        return holding[0]
    name = unused(name, {field for shown in keyed.all_objects() for field in shown})
    return replace(keyed, packing=Packing(keyed=True, id_name=name), id_name=name)


def _around_its_id(trial: Variant) -> Variant:
    """An object of one member under the name of an id, as in `"_id": {"$oid": …}`, is no entity itself."""
    at, shown = trial.pointer or "", trial.all_objects()[0] if trial.all_objects() else {}
    if len(shown) != 1 or not at or not is_id_name(pointers.last_name(at)):
        return trial
    inner = pointers.child(pointers.child("", pointers.last_name(at)), *shown)
    name = "pk" if pointers.last_name(at) == "id" else "id"
    return with_added_id(replace(trial, pointer=pointers.parent(at)), name, inner)


def _repeating_the_path(layout: Layout, trial: Variant) -> list[Variant]:
    """The calls whose entities hold the end of the path in each field, if most do in one or another."""
    echoing: dict[str, list[Exchange]] = {}
    for exchange in filter(partial(_has_no_second, trial.pointer or ""), trial.exchanges):
        text = layout.parameters[exchange.ordinal][trial.route.parameters[-1]]
        for name, value in (trial.objects(exchange) or [{}])[0].items():
            if is_scalar(value) and str(value) == text:
                echoing.setdefault(name, []).append(exchange)
    if len({call.ordinal for calls in echoing.values() for call in calls}) * 2 <= len(trial.exchanges):
        return []
    return [replace(trial, exchanges=echoing[id], id_name=id) for id in sorted(echoing, key=id_rank)]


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
