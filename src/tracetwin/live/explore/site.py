"""What all benches share, and the calls about one entity that need no bench."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tracetwin.core.messages import Answer, Call
from tracetwin.live.explore.chart import Chart, Collection, Scope, Thing
from tracetwin.live.explore.inventing import Inventor
from tracetwin.live.explore.lab import DeclinedError, Lab
from tracetwin.live.explore.survey import Survey, values_in
from tracetwin.live.explore.trust import Trust
from tracetwin.routes import parameters_of
from tracetwin.values.data import as_text, is_scalar
from tracetwin.values.text import Query, words


@dataclass
class Site:
    lab: Lab
    chart: Chart
    survey: Survey
    inventor: Inventor
    writes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by type and kind
    stirs: set[tuple[str, str, str]] = field(default_factory=set)  # those that move another type's clock
    trust: dict[tuple[str, str], Trust] = field(default_factory=dict)  # by type and method
    untraceable: set[str] = field(default_factory=set)  # the types whose creates without a text get lost
    lingering: set[str] = field(default_factory=set)  # the item templates that still answer after a delete


def refresh(site: Site, thing: Thing) -> Answer:
    """Read an entity again."""
    collection = site.chart.collections[thing.type]
    if not site.survey.reads_items(collection):
        return Answer(0)
    with suppress(DeclinedError):
        answer = site.lab.read(Call("GET", thing.path(collection.item)))
        for shown in collection.things_in(answer.body, thing.scope)[:1] if answer.ok else ():
            if shown.id == thing.id:
                thing.fields = shown.fields
        return answer
    return Answer(0)


def remove(site: Site, thing: Thing) -> Answer:
    """Delete an own entity, as the recording does if it shows how."""
    collection = site.chart.collections[thing.type]
    routes = [each for each in site.chart.at_item(collection) if each.method == "DELETE"]
    example = next((each.call for route in routes for each in site.chart.accepted(route)), None)
    template = routes[0].template if routes else collection.item
    call = Call("DELETE", thing.path(template))
    if example:
        call = replace(call, query=_with_own_values(example.query, thing))
    if example and isinstance(
        example.body, dict
    ):  # only its switches, since the rest may name other entities
        switches = {name: value for name, value in example.body.items() if isinstance(value, bool)}
        call = replace(call, body=switches, headers={"content-type": example.headers.get("content-type", "")})
    answer = site.lab.change(thing, template, call)
    if answer.ok or (answer.status in (404, 410) and (routes or refresh(site, thing).status in (404, 410))):
        site.lab.forget(thing)
    return answer


def scopes_of(site: Site, collection: Collection) -> list[Scope]:
    """Where to write: where the recording did, and where the most entities lie."""
    route, template = collection.create, collection.create_template
    count = len(parameters_of(template))
    held = Counter(thing.scope[:count] for thing in site.lab.held[collection.name].values())
    recorded = [
        values_in(route.template, each.call.path)[:count] for each in site.chart.accepted(route) if route
    ]
    owner = site.chart.owner(template)
    parents = list(site.lab.held[owner.name]) if owner else [*recorded, *held]
    wanted = [*recorded, *(scope for scope, _ in held.most_common()), *parents]
    return [scope for scope in dict.fromkeys(wanted) if scope in parents and len(scope) == count]


def _with_own_values(query: Query, thing: Thing) -> Query:
    """A parameter that is named like a field, as `rev` is like `_rev`, takes this entity's value."""
    own = {words(name): as_text(value) for name, value in thing.fields.items() if is_scalar(value)}
    return tuple((name, own.get(words(name), value)) for name, value in query)
