"""Which questions a chart raises, the most telling first, and which a twin's doubts raise."""

from collections.abc import Callable, Iterator
from functools import partial

from tracetwin.core.parts import members_read, parts_of
from tracetwin.core.route import Route
from tracetwin.learn.forms import PARAMETER, shape_of
from tracetwin.live.explore import documents, relations, trials
from tracetwin.live.explore.bench import Bench, Site, scopes_of
from tracetwin.live.explore.lab import Question
from tracetwin.routes import parameters_of
from tracetwin.twin.model import Model
from tracetwin.values import pointers

_FIRST = (trials.write_twice,)
_THEN = (
    trials.patch_each_member,
    trials.leave_out_each_member,
    trials.write_to_the_deleted,
    trials.send_duplicates,
)
_LAST = (trials.send_the_unheard_of, trials.try_unsent_members, trials.replace_in_part)


class Plan:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.unasked: list[Route] = []  # the recorded writes that cannot be tried on own entities alone
        self._benches: dict[str, Bench] = {}
        self._elsewhere: list[Bench] = []  # a second scope shows what follows from the path
        for collection in site.chart.collections.values():
            benches = [Bench(site, collection, scope) for scope in scopes_of(site, collection)[:2]]
            benches = [bench for bench in benches if bench.usual]
            if benches:
                self._benches[collection.name] = benches[0]
            self._elsewhere += benches[1:]

    def questions(self) -> list[Question]:
        benches = list(self._benches.values())
        return [
            *_each(_FIRST, benches),
            *self._other_writes(),
            *_each(_THEN, benches),
            *self._relations(),
            *_each(_FIRST, self._elsewhere),
            *_each(_LAST, benches),
            *_each((trials.leave_out_each_member,), self._elsewhere),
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
                if member.target in self._benches and member.recorded | (member in bench.usual):
                    title = f"{bench.title}: rename and delete what {member.name} refers to"
                    yield Question(title, partial(relations.delete_what_is_referred_to, bench, member))
            owner = self._site.chart.owner(bench.creating.template)
            if owner and (parents := self._benches.get(owner.name)):
                title = f"{bench.title}: delete the parent"
                yield Question(title, partial(relations.delete_a_parent, bench, parents))

    def _other_writes(self) -> Iterator[Question]:
        chart = self._site.chart
        self.unasked = []
        for route in chart.writes:
            if chart.accepted(route):
                title = f"{route.method} {route.template}: repeat it with other values"
                yield from (Question(title, ask) for ask in self._ways_to_repeat(route))

    def _ways_to_repeat(self, route: Route) -> Iterator[partial[None]]:
        chart, shape = self._site.chart, shape_of(route.template)
        effect, type = chart.effect(route)
        owner = chart.owner(route.template)
        bench = self._benches.get(type or (owner.name if owner else ""))
        if effect == "document" and not (owner and owner.name in self._benches):
            if not owner and not parameters_of(route.template):
                yield partial(documents.change_a_document, self._site, route)
                return
        elif effect == "document":
            assert owner
            bench = self._benches[owner.name]
        if bench is None:
            self.unasked.append(route)
        elif owner is not bench.collection:
            if any(relations.bulk_calls(bench, route)):
                yield partial(relations.write_in_bulk, bench, route)
            elif route is not bench.collection.create:
                self.unasked.append(route)
        elif shape == (item := shape_of(owner.item)):
            if any(_sends_more(bench, each.call.body) for each in chart.accepted(route)):
                yield partial(relations.repeat_as_recorded, bench, route)
        elif PARAMETER not in shape[len(item) :]:
            yield partial(relations.repeat_as_recorded, bench, route)
        elif route.method == "DELETE" and shape[len(item) + 1 :] == (PARAMETER,):
            yield partial(relations.detach, bench, route)
        else:
            self.unasked.append(route)


def _each(asks: tuple[Callable[[Bench], None], ...], benches: list[Bench]) -> Iterator[Question]:
    for ask in asks:
        what = ask.__doc__ or ask.__name__
        for bench in benches:
            yield Question(
                f"{bench.title}: {what[0].lower() if what[1].islower() else what[0]}{what[1:]}",
                partial(ask, bench),
            )


def _sends_more(bench: Bench, body: object) -> bool:
    """Whether a recorded update holds anything but the members that the bench knows."""
    leaves = pointers.leaves(body, arrays=False)
    return any(at and pointers.last_name(at) not in bench.members for at, _ in leaves)
