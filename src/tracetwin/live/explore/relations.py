"""The questions that take more than a collection's own routes: references, children and actions."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.learn.structure.forms import PARAMETER, shape_of
from tracetwin.live.explore.bench import Bench
from tracetwin.live.explore.chart import Thing, filled
from tracetwin.live.explore.lab import DeclinedError
from tracetwin.live.explore.members import Member
from tracetwin.live.explore.site import refresh
from tracetwin.routes import parameters_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, distinct
from tracetwin.values.text import stems

_GONE = (403, 404, 410)
_BODIES_REPEATED = 4


def delete_what_is_referred_to(bench: Bench, member: Member) -> None:
    """Make an entity, refer to it, rename it and delete it."""
    theirs = _bench_of_target(bench, member)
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
    _notice_if_gone(bench, thing)
    bench.read_list(thing)
    if thing in bench.site.lab.own:
        bench.delete(thing)
    if not deleted:
        theirs.delete(target, closely=True)


def delete_a_parent(bench: Bench, parents: Bench) -> None:
    """Make a parent, put entities below it, and delete it."""
    below = bench_below(bench, parent := parents.make())
    below.read_list()
    things = [below.make(), below.make()]
    if parents.delete(parent, closely=True).ok:
        below.read_list()
        for thing in things:
            _notice_if_gone(below, thing)
        below.create(below.fresh(below.usual))


def bench_below(bench: Bench, parent: Thing) -> Bench:
    """What lies in other scopes cannot be referred to from a new one."""
    below = Bench(bench.site, bench.collection, parent.address, like=bench.like)
    below.usual = [each for each in below.usual if not (each.target or each.many)] or below.usual
    return below


def repeat_on_own(bench: Bench, template: str, recorded: Iterable[Call]) -> None:
    """Make recorded writes again, to an own entity or below it."""
    by_members = {tuple(at for at, _ in pointers.leaves(each.body, arrays=False)): each for each in recorded}
    for shorter in (False, True):
        thing = bench.make()
        _read_below(bench, thing)
        for call in list(by_members.values())[:_BODIES_REPEATED]:
            headers = {name: value for name, value in call.headers.items() if not name.startswith("if-")}
            call = replace(call, path=thing.path(template), headers=headers)
            # A second body tells adding from replacing.
            bodies = (renewed(bench, call.body, thing, shorter=each) for each in (shorter, not shorter))
            for body in distinct(bodies):
                _act(bench, thing, template, replace(call, body=body))
        bench.delete(thing)


def detach(bench: Bench, route: Route) -> None:
    """`DELETE /issues/8/labels/3`: make the label, put it on an own issue, and take it off."""
    noun = stems(shape_of(route.template)[-2])
    members = [each for each in bench.usual if each.target and each.many and stems(each.name) == noun]
    if not members:
        raise DeclinedError(f"{route.method} {route.template}, which names what the explorer cannot make.")
    theirs = _bench_of_target(bench, members[0])
    targets = [theirs.make(), theirs.make()]
    thing = bench.make(**{members[0].name: [id for each in targets for id in members[0].naming(each)]})
    for target in [*targets, targets[0]]:
        values = [*thing.address[: len(parameters_of(route.template)) - 1], target.id]
        _act(bench, thing, route.template, Call(route.method, filled(route.template, values)), target)
    bench.delete(thing)
    for target in targets:
        theirs.delete(target)


def renewed(bench: Bench, body: Json, thing: Thing, *, shorter: bool = False) -> Json:
    """A recorded body with new values for the members that are known, and without another entity's id."""
    for at, value in list(pointers.leaves(body, arrays=False)):
        name = pointers.last_name(at)
        if name == bench.collection.id_field:
            body = pointers.put(body, at, ABSENT)
        elif member := bench.members.get(name):
            body = pointers.put(body, at, bench.fresh([member], thing)[name])
        elif isinstance(value, list) and len(value) > 1 and shorter:
            body = pointers.put(body, at, value[:-1])
    return body


def _notice_if_gone(bench: Bench, thing: Thing) -> None:
    if refresh(bench.site, thing).status in _GONE and thing in bench.site.lab.own:
        bench.site.lab.forget(thing)


def _bench_of_target(bench: Bench, member: Member) -> Bench:
    assert member.target
    collection = bench.site.chart.collections[member.target]
    scope = member.referents[0].scope if member.referents else bench.scope
    return Bench(bench.site, collection, scope[: len(parameters_of(collection.create_template))])


def _act(bench: Bench, thing: Thing, template: str, call: Call, below: Thing | None = None) -> None:
    neighbours = bench.neighbours(thing)
    bench.pause()
    bench.site.lab.change(thing, template, call, below=below)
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
