"""Trying a list's query parameters: the recorded ones, its siblings', and those that convention suggests."""

from collections.abc import Iterator
from functools import partial

from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.live.explore.chart import Chart, Collection, Thing
from tracetwin.live.explore.filters import Filters, columns_of
from tracetwin.live.explore.lab import Lab, Question
from tracetwin.live.explore.lists import Conventions, LiveList
from tracetwin.live.explore.ordering import reverse_recorded, try_pages, try_sorts
from tracetwin.live.explore.survey import Survey, values_in
from tracetwin.values.text import Query


def query_questions(lab: Lab, chart: Chart, survey: Survey) -> Iterator[Question]:
    conventions = Conventions()
    lists = [(each, route) for each in chart.collections.values() for route in each.lists]
    lists.sort(key=lambda pair: -len(pair[1].query))  # where most is known, guesses are fewest
    for collection, route in lists:
        if route.method == "GET":
            trial = partial(_ask, lab, chart, survey, conventions, collection, route)
            yield Question(f"Page, sort, search and filter GET {route.template}", trial)


def _ask(
    lab: Lab, chart: Chart, survey: Survey, conventions: Conventions, collection: Collection, route: Route
) -> None:
    queried = [each.call.path for each in chart.accepted(route) if each.call.query]
    answers = {path: survey.read(Call("GET", path)) for path in survey.paths(chart, route)}
    shown = {
        path: collection.things_in(answer.body, values_in(route.template, path))
        for path, answer in answers.items()
        if answer.ok
    }
    path = max(
        shown, key=lambda path: (len(shown[path]) > 2 and path in queried, len(shown[path])), default=""
    )
    if path and len(shown[path]) > 1:
        scope = values_in(route.template, path)
        held = [each for each in lab.held[collection.name].values() if each.scope[: len(scope)] == scope]
        live = LiveList(lab, survey, conventions, collection, Call("GET", path))
        recorded = [each.call.query for each in chart.accepted(route) if each.call.query]
        _try_parameters(live, held, survey.choices.get(collection.name, {}), recorded)
        for query in _borrowed(chart, recorded):
            live.changes(query, by=lambda answer: answer.body != live.plain_body)


def _try_parameters(
    live: LiveList, things: list[Thing], words: dict[str, list[str]], recorded: list[Query]
) -> None:
    filters = Filters(live, things, words)
    filters.vary_recorded(recorded)
    reverse_recorded(live, recorded)
    filters.guess({name for query in recorded for name, _ in query})
    filters.search()
    sort, size = try_sorts(live, columns_of(things)), try_pages(live)
    # Parameters may not combine as they do alone.
    first, last = filters.worked[:1], filters.worked[-1:]
    for pairs in ([*first, *last], [*first, *sort], [*sort, *size], [*first, *size]):
        if len(dict(pairs)) > 1:
            live.walk(tuple(pairs))


def _borrowed(chart: Chart, own: list[Query]) -> list[Query]:
    """Switches recorded on other lists, such as `brief=true`."""
    recorded = (each.call.query for route in chart.reads for each in chart.accepted(route))
    switches: list[Query] = [
        query for query in recorded if len(query) == 1 and query[0][1] in ("true", "all")
    ]
    return [query for query in dict.fromkeys(switches) if query not in own][:3]
