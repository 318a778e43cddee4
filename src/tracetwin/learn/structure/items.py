"""The ways in which a read may show one entity: named by its path, by its arguments, or by neither."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.language.doubts import Agreed
from tracetwin.language.inputs import PathValue
from tracetwin.learn.lexicon import LIMIT_NAMES, OFFSET_NAMES, PAGE_NAMES, PAYLOAD_NAMES, SECOND_KEYS
from tracetwin.learn.structure.arguments import Parameters, argument, shared_arguments
from tracetwin.learn.structure.packing import Packing
from tracetwin.learn.structure.payloads import id_rank, is_id_name, object_places
from tracetwin.learn.structure.variants import PARAMETER, Variant
from tracetwin.routes.names import unused
from tracetwin.values import pointers
from tracetwin.values.text import stems, words

_PAGING_NAMES = LIMIT_NAMES | OFFSET_NAMES | PAGE_NAMES


def items_in_path(variant: Variant, parameters: Parameters) -> Iterator[Variant]:
    """An entity that holds the value which its path ends in.

    A few calls may name it by another key, or ask for something else. Those are set aside.
    """
    if variant.shape[-1:] != (PARAMETER,):
        return
    source = PathValue(variant.route.parameters[-1])
    found = []
    for place in dict.fromkeys(
        at for call in variant.exchanges[:3] for at in object_places(call.answer.body)
    ):
        trial = replace(variant, pointer=place, addressed=True)
        echoing: dict[str, list[Exchange]] = {}
        for exchange in filter(lambda exchange: _shows_one(trial, exchange), variant.exchanges):
            text = argument(source, exchange, parameters)
            for name, value in trial.objects(exchange)[0].items():
                if isinstance(value, str | int) and str(value) == text:
                    echoing.setdefault(name, []).append(exchange)
        named = {exchange.ordinal for exchanges in echoing.values() for exchange in exchanges}
        if len(named) * 2 > len(variant.exchanges):
            names = sorted(echoing, key=id_rank)
            found += [replace(trial, exchanges=echoing[name], id_name=name) for name in names]
    payload = payload_pointer(variant)
    yield from sorted(found, key=lambda item: (-len(item.exchanges), item.pointer != payload))[:1]


def _shows_one(variant: Variant, exchange: Exchange) -> bool:
    assert variant.pointer is not None
    has_second = variant.pointer.endswith("/0") and pointers.gather(
        exchange.answer.body, f"{variant.pointer[:-1]}1"
    )
    return not has_second and len(variant.objects(exchange)) == 1


def likely_items_by_arguments(variant: Variant, places: Iterable[str]) -> Iterator[Variant]:
    """An entity that the query or the body names: by its id, or by fields such as name and version."""
    for trial in _trials(variant, places):
        named: dict[str, Expression] = {}
        for source, name in shared_arguments(variant.route, trial.exchanges):
            fields = [at for at in trial.places_holding(source, ()) if at.count("/") == 1]
            alike = [at for at in fields if is_id_name(at) or not stems(name).isdisjoint(stems(at))]
            alike.sort(key=lambda at: (id_rank(at), stems(at) != stems(name)))
            for at in alike[:1]:
                # An id may be sent twice, and then both must agree.
                named[at] = Agreed((named[at], source)) if at in named else source
        if ids := [at for at in named if id_rank(at) < id_rank("")]:
            is_enough = id_rank(ids[0]) <= id_rank("own_id")
            others = [at for at in named if not is_enough and (at in ids or at[1:] in SECOND_KEYS)]
            yield _named_by(trial, {at: named[at] for at in (ids[0], *others)})


def possible_items_by_arguments(variant: Variant, places: Iterable[str]) -> Iterator[Variant]:
    """An entity that repeats any one argument, whatever the two are called, or else does not repeat it."""
    repeated: dict[str, Variant] = {}  # by the pointer in the answer
    unrepeated = []
    for trial in _trials(variant, places):
        for source, name in shared_arguments(variant.route, trial.exchanges):
            if "".join(words(name)) in _PAGING_NAMES:
                continue  # a list repeats these too
            echo = next((at for at in trial.places_holding(source, ()) if "*" not in at), None)
            if echo and echo.count("/") == 1:
                repeated.setdefault(f"{trial.pointer}{echo}", _named_by(trial, {echo: source}))
            elif echo:
                item = _with_added_id(trial, pointers.head(echo) + "_id", source, echo)
                repeated.setdefault(f"{trial.pointer}{echo}", item)
            elif len({argument(source, exchange, ()) for exchange in trial.exchanges}) > 1 and not any(
                map(is_id_name, trial.identities)
            ):
                unrepeated.append(_with_added_id(trial, name, source))
    yield from repeated.values() or unrepeated[:1]


def _trials(variant: Variant, places: Iterable[str]) -> Iterator[Variant]:
    """The variant with its entity at each place that most answers fill. The others found no entity."""
    is_wrapped = any(not key.startswith("header:") for key in variant.route.selector)
    for place in places:
        trial = replace(variant, pointer=place, addressed=True)
        showing = [exchange for exchange in variant.exchanges if exchange.answer.body != {}]
        if showing and all(map(trial.objects, showing)) and (place or not is_wrapped):
            yield replace(trial, exchanges=showing)


def _named_by(variant: Variant, bindings: dict[str, Expression]) -> Variant:
    return replace(variant, bindings=bindings, id_name=pointers.head(list(bindings)[-1]))


def _with_added_id(variant: Variant, name: str, source: Expression, at: str | None = None) -> Variant:
    name = unused(name, {field for shown in variant.all_objects() for field in shown})
    packed = replace(variant, packing=Packing(id_name=name, id_at=at))
    return _named_by(packed, {pointers.child("", name): source})


def item_by_path_alone(variant: Variant) -> Variant | None:
    """The variant as a read of an entity whose answers do not repeat the id that its path ends in."""
    bodies = [exchange.answer.body for exchange in variant.exchanges]
    if variant.shape[-1:] != (PARAMETER,) or not all(isinstance(body, dict) for body in bodies):
        return None
    trial = replace(variant, pointer=payload_pointer(variant), addressed=True)
    name = unused(variant.route.parameters[-1], {field for shown in trial.all_objects() for field in shown})
    return replace(trial, packing=Packing(id_name=name), id_name=name)


def payload_pointer(variant: Variant) -> str:
    """The root of a read's answers, or their one object if that is named as a payload is."""
    bodies = [exchange.answer.body for exchange in variant.exchanges]
    if not all(isinstance(body, dict) for body in bodies):
        return ""
    names = (*PAYLOAD_NAMES, *(variant.shape[-1:] if all(len(body) == 1 for body in bodies) else ()))
    for name in (name for name in names if all(isinstance(body.get(name), dict) for body in bodies)):
        # An envelope may repeat the members of its payload, for the sake of older clients.
        others = (
            member for body in bodies for key, member in body.items() if key != name and key not in body[name]
        )
        if not any(member and isinstance(member, dict) for member in others):
            return pointers.child("", name)
    return ""
