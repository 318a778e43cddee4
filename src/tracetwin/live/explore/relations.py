"""The questions that take several entities: references, children, actions and bulk writes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.learn.forms import PARAMETER, shape_of
from tracetwin.live.explore.bench import Bench, refresh
from tracetwin.live.explore.chart import Thing, filled
from tracetwin.live.explore.lab import DeclinedError
from tracetwin.live.explore.members import Member
from tracetwin.routes import parameters_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, distinct, is_scalar
from tracetwin.values.text import stems

Benches = Mapping[str, Bench]  # the first of each type


def delete_what_is_referred_to(bench: Bench, member: Member) -> None:
    """Make an entity, refer to it, rename it and delete it."""
    theirs = _bench_of_target(bench, member)
    for _ in range(2):
        target = theirs.make()
        if member in bench.usual:
            thing = bench.make(**{member.name: member.naming(target)})
        else:
            bench.update(thing := bench.make(), {member.name: member.naming(target)})
        refresh(bench.site, target)
        if theirs.updating:
            texts = [each for each in theirs.usual if each.is_text and not each.is_id]
            theirs.update(target, theirs.fresh(texts, target))
            refresh(bench.site, thing)
        deleted = theirs.delete(target, closely=True).ok
        if refresh(bench.site, thing).status in (404, 410):
            bench.site.lab.forget(thing)
        bench.read_list(thing)
        if thing in bench.site.lab.own:
            bench.delete(thing)
        if not deleted:
            theirs.delete(target, closely=True)


def delete_a_parent(bench: Bench, parents: Bench) -> None:
    """Make a parent, put entities below it, and delete it."""
    site = bench.site
    parent = parents.make()
    below = Bench(site, bench.collection, parent.address, like=bench.like)
    below.usual = [each for each in below.usual if not (each.target or each.many)] or below.usual
    below.read_list()
    things = [below.make(), below.make()]
    if parents.delete(parent, closely=True).ok:
        below.read_list()
        for thing in things:
            if refresh(site, thing).status in (403, 404, 410) and thing in site.lab.own:
                site.lab.forget(thing)
        below.create(below.fresh(below.usual))


def repeat_as_recorded(bench: Bench, route: Route) -> None:
    """Make a recorded write again, to an own entity or below it."""
    calls = distinct_calls(each.call for each in bench.site.chart.accepted(route))
    for turn in range(2):
        thing = bench.make()
        _read_below(bench, thing)
        for call in calls:
            for _ in range(2):
                _act(bench, thing, route, replace(call, body=_renewed(bench, call.body, thing, turn)))
        bench.delete(thing)


def detach(bench: Bench, route: Route) -> None:
    """`DELETE /issues/8/labels/3`: make the label, put it on an own issue, and take it off."""
    noun = stems(shape_of(route.template)[-2])
    members = [each for each in bench.usual if each.target and each.many and stems(each.name) == noun]
    if not members:
        raise DeclinedError(f"{route.method} {route.template} names an entity that could not be made.")
    theirs = _bench_of_target(bench, members[0])
    targets = [theirs.make(), theirs.make()]
    thing = bench.make(**{members[0].name: [id for each in targets for id in members[0].naming(each)]})
    for target in [*targets, targets[0]]:
        values = [*thing.address[: len(parameters_of(route.template)) - 1], target.id]
        bench.pause()
        call = Call(route.method, filled(route.template, values))
        bench.site.lab.change(thing, route.template, call, below=target)
        bench.look(thing, "action", closely=True)
        _read_below(bench, thing)
    bench.delete(thing)
    for target in targets:
        theirs.delete(target)


def write_in_bulk(bench: Bench, route: Route) -> None:
    """Create several entities at once, or change several own ones by their ids."""
    lab, effect = bench.site.lab, bench.site.chart.effect(route)[0]
    call, at = next(bulk_calls(bench, route))
    call = replace(call, path=filled(route.template, bench.scope))
    recorded = pointers.get(call.body, at)[0]
    for count in (2, 3):
        if effect == "create":
            elements = [bench.fresh(bench.usual) for _ in range(count)]
            _, things = lab.create(
                bench.collection, bench.scope, replace(call, body=_only(call, at, elements))
            )
        else:
            things = [bench.make() for _ in range(count)]
            elements = [_element(bench, recorded, thing, count) for thing in reversed(things)]
            bench.pause()
            if (
                lab.change_many(things, replace(call, body=_only(call, at, elements))).ok
                and effect == "delete"
            ):
                for thing in things:
                    lab.forget(thing)
        for thing in things:
            bench.look(thing, "bulk", closely=True)
        for thing in things:
            if thing in lab.own:
                bench.delete(thing)


def bulk_calls(bench: Bench, route: Route) -> Iterator[tuple[Call, str]]:
    """The recorded calls that carry an array of entities or of their ids, each with its pointer."""
    creates, id = bench.site.chart.effect(route)[0] == "create", bench.collection.id_field
    for exchange in bench.site.chart.accepted(route):
        body = exchange.call.body
        for at, value in [("", body)] if creates else pointers.walk(body, arrays=False):
            if isinstance(value, list) and value and not exchange.call.query:
                names_ids = is_scalar(value[0]) and stems(pointers.last_name(at)) <= {"id", "key", id}
                if names_ids or (isinstance(value[0], dict) and (creates or id in value[0])):
                    yield exchange.call, at
                    break


def distinct_calls(calls: Iterator[Call]) -> list[Call]:
    """One call for each set of members."""
    by_members = {tuple(at for at, _ in pointers.leaves(each.body, arrays=False)): each for each in calls}
    return list(by_members.values())[:4]


def _only(call: Call, at: str, elements: list[Json]) -> Json:
    """Of the rest of a body only switches are kept: anything else could select other entities."""
    body: Json = {}
    for pointer, value in pointers.leaves(call.body, arrays=False):
        if isinstance(value, bool) and "all" not in stems(pointer):
            body = pointers.put(body, pointer, value)
    return pointers.put(body, at, elements)


def _element(bench: Bench, recorded: Json, thing: Thing, turn: int) -> Json:
    id = thing.fields[bench.collection.id_field]
    if not isinstance(recorded, dict):
        return id
    members = [bench.members[name] for name in recorded if name in bench.members]
    if members and turn > 2:
        members = bench.usual
    return bench.fresh([each for each in members if not each.is_id], thing) | {bench.collection.id_field: id}


def _bench_of_target(bench: Bench, member: Member) -> Bench:
    assert member.target
    collection = bench.site.chart.collections[member.target]
    template = collection.create.template if collection.create else collection.type.collection_template
    scope = member.referents[0].scope if member.referents else bench.scope
    return Bench(bench.site, collection, scope[: len(parameters_of(template))])


def _act(bench: Bench, thing: Thing, route: Route, call: Call) -> None:
    neighbours = bench.neighbours(thing)
    headers = {name: value for name, value in call.headers.items() if not name.startswith("if-")}
    bench.pause()
    bench.site.lab.change(
        thing, route.template, replace(call, path=thing.path(route.template), headers=headers)
    )
    bench.look(thing, "action", neighbours, closely=True)
    _read_below(bench, thing)


def _read_below(bench: Bench, thing: Thing) -> None:
    chart, item = bench.site.chart, shape_of(bench.collection.item)
    for route in chart.reads:
        shape = shape_of(route.template)
        below = shape[: len(item)] == item and shape != item and PARAMETER not in shape[len(item) :]
        if below and route.method == "GET" and chart.effect(route)[1] in (thing.type, None):
            with suppress(DeclinedError):
                bench.site.lab.read(Call("GET", thing.path(route.template)))


def _renewed(bench: Bench, body: Json, thing: Thing, turn: int) -> Json:
    """A recorded body with new values for the members that are known, and without another entity's id."""
    for at, value in list(pointers.leaves(body, arrays=False)):
        name = pointers.last_name(at)
        if name == bench.collection.id_field:
            body = pointers.put(body, at, ABSENT)
        elif member := bench.members.get(name):
            body = pointers.put(body, at, bench.fresh([member], thing)[name])
        elif isinstance(value, list) and turn:
            body = pointers.put(body, at, distinct(value[:1]))
    return body
