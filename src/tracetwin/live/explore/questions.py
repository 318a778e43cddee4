"""Which questions a chart raises, the most telling first, and which a twin's doubts raise."""

from collections.abc import Callable, Iterator
from functools import partial

from tracetwin.core.messages import Call
from tracetwin.core.parts import members_read, parts_of
from tracetwin.core.route import Route
from tracetwin.learn.structure.forms import PARAMETER, shape_of
from tracetwin.live.explore import bulk, documents, relations, trials
from tracetwin.live.explore.bench import Bench
from tracetwin.live.explore.lab import Question
from tracetwin.live.explore.site import Site, scopes_of
from tracetwin.routes import parameters_of
from tracetwin.twin.model import Model
from tracetwin.values import pointers

Trials = dict[str, Callable[[Bench], None]]
Ask = Callable[[], None]

_FIRST: Trials = {"create, update and delete two, with awkward values": trials.write_twice}
_ABSENCES: Trials = {
    "leave out each member in turn": trials.leave_out_each_member,
    "write to one that was deleted": trials.write_to_the_deleted,
}
_THEN: Trials = {
    "change each member by itself": trials.patch_each_member,
    **_ABSENCES,
    "list texts that show how it sorts": trials.show_the_order,
    "send duplicates": trials.send_duplicates,
}
_LAST: Trials = {
    "send the fields that no recorded write sent": trials.try_unsent_members,
    "send unknown words, dangling references and wrong types": trials.send_the_unheard_of,
    "PUT with members left out": trials.replace_in_part,
}


class Plan:
    def __init__(self, site: Site) -> None:
        self._site, self._chart = site, site.chart
        self._benches: dict[str, Bench] = {}
        self._elsewhere: list[Bench] = []  # a second scope shows what follows from the path
        for collection in site.chart.collections.values():
            benches = [Bench(site, collection, scope) for scope in scopes_of(site, collection)[:2]]
            benches = [bench for bench in benches if bench.usual or collection.is_created_by_name]
            if benches:
                self._benches[collection.name] = benches[0]
            self._elsewhere += benches[1:]
        covered = {
            (form.example.method, shape_of(form.template))
            for bench in self._benches.values()
            for form in (bench.creating, *bench.updating)
        } | {("DELETE", shape_of(bench.collection.item)) for bench in self._benches.values()}
        self._repeats = [(route, self._way_to_repeat(route)) for route in self._chart.writes]
        # The recorded writes that cannot be tried on own entities alone.
        self.unasked = [
            route
            for route, ask in self._repeats
            if not ask
            and self._chart.accepted(route)
            and (route.method, shape_of(route.template)) not in covered
        ]

    def questions(self) -> list[Question]:
        benches = list(self._benches.values())
        return [
            # The innermost come first, since writes to a parent may draw on their ids, as for its events.
            *_each(_FIRST, sorted(benches, key=lambda bench: -len(bench.scope))),
            *(
                Question(f"{route.method} {route.template}: repeat it with other values", ask)
                for route, ask in self._repeats
                if ask
            ),
            *_each(_THEN, benches),
            *self._relations(),
            *_each(_LAST, benches),
            *self._beside_the_members(),
            *_each(_FIRST | _ABSENCES, self._elsewhere),
        ]

    def about_doubts(self, model: Model) -> Iterator[Question]:
        """More values for the members that a write's doubts rest on. A doubt that stays keeps its title."""
        for bench in self._benches.values():
            shapes = {shape_of(form.template) for form in (bench.creating, *bench.updating)}
            routes = [each for each in model.routes if each.ordinals and shape_of(each.template) in shapes]
            verdicts = [model.verdict_of[route.tool] for route in routes]
            operations = [each for route in routes for each in model.operations_of[route.tool] if each.writes]
            doubting = [part for part in parts_of(operations) if part.doubt()]
            read = [*members_read(doubting), *(at for part in doubting for at in part.pins())]
            names = sorted({pointers.last_name(at) for at in read} & bench.members.keys())
            if names:
                title = f"{bench.title}: send other values for {', '.join(names)}"
                yield Question(title, partial(trials.vary, bench, names))
            elif any(each.writes and each.inferred for each in verdicts):
                yield Question(f"{bench.title}: confirm its writes", partial(trials.vary, bench, []))

    def _relations(self) -> Iterator[Question]:
        for bench in self._benches.values():
            for member in bench.members.values():
                if member.target in self._benches and (member.recorded or member in bench.usual):
                    title = f"{bench.title}: rename and delete what {member.name} refers to"
                    yield Question(title, partial(relations.delete_what_is_referred_to, bench, member))
            if parents := self._bench_above(bench.collection.create_template):
                title = f"{bench.title}: delete the parent"
                yield Question(title, partial(relations.delete_a_parent, bench, parents))

    def _beside_the_members(self) -> Iterator[Question]:
        """An update of one type that sends something beside the entity's members is tried on all."""
        calls: list[Call] = [
            exchange.call
            for bench in self._benches.values()
            for route in self._chart.at_item(bench.collection)
            for exchange in self._chart.accepted(route)
            if route.method == "PATCH"
            and any(
                not pointers.within(at, bench.creating.at) for at, _ in pointers.leaves(exchange.call.body)
            )
        ]
        for bench in self._benches.values() if calls else ():
            ask = partial(relations.repeat_on_own, bench, bench.collection.item, calls)
            yield Question(f"{bench.title}: send what lies beside the members", ask)

    def _bench_above(self, template: str) -> Bench | None:
        owner = self._chart.owner(template)
        return self._benches.get(owner.name) if owner else None

    def _way_to_repeat(self, route: Route) -> Ask | None:
        """How to try a write other than the create, update or delete of one entity."""
        effect, type = self._chart.effect(route)
        if not self._chart.accepted(route):
            return None
        if effect == "document" and not parameters_of(route.template):
            return partial(documents.change_a_document, self._site, route)
        shape = shape_of(route.template)
        for collection in self._chart.collections.values():
            if shape in (shape_of(collection.type.collection_template), shape_of(collection.create_template)):
                bench = self._benches.get(collection.name)
                return self._way_in_bulk(bench, route) if bench else None
        if not (above := self._bench_above(route.template)):
            bench = self._benches.get(type or "")
            return self._way_in_bulk(bench, route) if bench else None
        rest = shape[len(shape_of(above.collection.item)) :]
        if rest and PARAMETER not in rest and type in (None, above.collection.name):
            calls = [each.call for each in self._chart.accepted(route)]
            return partial(relations.repeat_on_own, above, route.template, calls)
        if route.method == "DELETE" and rest[1:] == (PARAMETER,):
            return partial(relations.detach, above, route)
        return None

    def _way_in_bulk(self, bench: Bench, route: Route) -> Ask | None:
        if any(bulk.batch_calls(bench, route)):
            return partial(bulk.write_in_a_batch, bench, route)
        if any(bulk.bulk_calls(bench, route)):
            return partial(bulk.write_in_bulk, bench, route)
        if route.method == "DELETE" and (parents := self._bench_above(route.template)):
            return partial(bulk.delete_by_query, bench, parents, route)
        return None


def _each(asks: Trials, benches: list[Bench]) -> Iterator[Question]:
    for what, ask in asks.items():
        yield from (Question(f"{bench.title}: {what}", partial(ask, bench)) for bench in benches)
