"""The questions about writes to several entities at once. Each names own entities by their ids."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.messages import Answer, Call
from tracetwin.core.route import Route
from tracetwin.live.explore.bench import Bench
from tracetwin.live.explore.chart import Thing, filled
from tracetwin.live.explore.lab import DeclinedError
from tracetwin.live.explore.relations import bench_below, renewed
from tracetwin.live.explore.site import refresh
from tracetwin.values import pointers
from tracetwin.values.data import Json, is_scalar
from tracetwin.values.text import stems


def write_in_bulk(bench: Bench, route: Route) -> None:
    """Create several entities at once, or change several by the ids in a body."""
    lab, effect = bench.site.lab, bench.site.chart.effect(route)[0]
    call, at = next(bulk_calls(bench, route))
    call = replace(call, path=filled(route.template, bench.scope))
    recorded = pointers.get(call.body, at)[0]
    for count in (2, 3):
        if effect == "create":
            sent = [bench.fresh(bench.usual) for _ in range(count)]
            _, things = bench.send_create(replace(call, body=_only(call, at, sent)), sent)
        else:
            things = _make_and_list(bench, count)
            body = _only(call, at, [_element(bench, recorded, thing, count) for thing in reversed(things)])
            bench.pause()
            if lab.change_many(things, replace(call, body=body)).ok and effect == "delete":
                for thing in things:
                    lab.forget(thing)
        _look_and_delete(bench, things)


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


def write_in_a_batch(bench: Bench, route: Route) -> None:
    """Send a recorded batch of calls, with own entities' paths in it."""
    call, at, path_at, unsaid = next(batch_calls(bench, route))
    recorded = pointers.get(call.body, at)[0]
    for count in (2, 3):
        things = _make_and_list(bench, count)
        elements = [
            pointers.put(
                renewed(bench, recorded, thing),
                path_at,
                thing.path(bench.collection.item).removeprefix(unsaid),
            )
            for thing in things
        ]
        bench.pause()
        bench.site.lab.change_many(things, replace(call, body=pointers.put(call.body, at, elements)))
        _look_and_delete(bench, things)


def batch_calls(bench: Bench, route: Route) -> Iterator[tuple[Call, str, str, str]]:
    """The recorded calls with one array of calls to entities, and no path anywhere else.

    Each comes with the array's pointer, that of an element's path, and the prefix that it leaves out.
    """
    held = bench.site.lab.held[bench.collection.name].values()
    paths = [thing.path(bench.collection.item) for thing in held]
    for call in (each.call for each in bench.site.chart.accepted(route) if not each.call.query):
        members = dict(pointers.leaves(call.body, arrays=False))
        arrays = [at for at, value in members.items() if isinstance(value, list) and value]
        if len(arrays) != 1 or any(isinstance(value, str) and "/" in value for value in members.values()):
            continue
        for path_at, text in pointers.leaves(members[arrays[0]][0]):
            named = [path for path in paths if isinstance(text, str) and "/" in text and path.endswith(text)]
            if named:
                yield call, arrays[0], path_at, named[0].removesuffix(text)


def delete_by_query(bench: Bench, parents: Bench, route: Route) -> None:
    """Delete by a filter on the ids. It is tried below an own parent, in case the filter is ignored."""
    lab = bench.site.lab
    below = bench_below(bench, parent := parents.make())
    recorded = {name for each in bench.site.chart.accepted(route) for name, _ in each.call.query}
    shared = below.fresh(each for each in below.usual if each.name in recorded and each.is_choice)
    things = [below.make(**shared) for _ in range(6)]
    below.read_list()
    for doomed, filters in ((things[:2], ()), (things[2:4], tuple(shared.items())), (things[4:5], ())):
        call = _selecting(below, Call("GET", filled(route.template, below.scope), filters), doomed)
        if lab.change(parent, route.template, replace(call, method="DELETE")).ok:
            for thing in doomed:
                lab.forget(thing)
        for thing in doomed:
            refresh(bench.site, thing)
        below.read_list()


def _selecting(bench: Bench, call: Call, things: list[Thing]) -> Call:
    """The call with a filter on ids, which a read has just shown to select these entities and no others."""
    id, ids = bench.collection.id_field, [thing.id for thing in things]

    def selects_them(answer: Answer) -> bool:
        return sorted(each.id for each in bench.collection.things_in(answer.body, bench.scope)) == sorted(ids)

    joined = [((name, ",".join(ids)),) for name in (id, f"in_{id}", f"{id}__in", f"{id}s")]
    for query in [tuple((id, each) for each in ids), *joined]:
        if selects_them(bench.site.lab.read(asking := replace(call, query=call.query + query), selects_them)):
            return asking
    raise DeclinedError(f"DELETE {call.path}, since no filter singles out ids.")


def _make_and_list(bench: Bench, count: int) -> list[Thing]:
    """A write that answers with nothing is known only by the reads before and after it."""
    things = [bench.make() for _ in range(count)]
    for thing in things:
        refresh(bench.site, thing)
    bench.read_list()
    return things


def _look_and_delete(bench: Bench, things: list[Thing]) -> None:
    for thing in things:
        bench.look(thing, "bulk", closely=True)
    for thing in things:
        if thing in bench.site.lab.own:
            bench.delete(thing)


def _only(call: Call, at: str, elements: list[Json]) -> Json:
    """Of the rest of a body only switches are kept: anything else could select other entities."""
    body: Json = {}
    for pointer, value in pointers.leaves(call.body, arrays=False):
        if isinstance(value, bool) and "all" not in stems(pointer):
            body = pointers.put(body, pointer, value)
    return pointers.put(body, at, elements)


def _element(bench: Bench, recorded: Json, thing: Thing, count: int) -> Json:
    id = thing.fields[bench.collection.id_field]
    if not isinstance(recorded, dict):
        return id
    members = [each for name, each in bench.members.items() if name in recorded and not each.is_id]
    if members and count > 2:
        members = [each for each in bench.usual if not each.is_id]
    return {bench.collection.id_field: id} | bench.fresh(members, thing)
