"""Whether a route reads or writes."""

from collections.abc import Iterator
from functools import partial

from tracetwin.core.messages import Exchange, may_write
from tracetwin.core.route import Route
from tracetwin.learn.lexicon import READING_WORDS, WRITING_WORDS
from tracetwin.learn.structure.choices import Chooser, Option, Question
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import shape_of, verbs_of
from tracetwin.routes.graphql import root_field_of
from tracetwin.routes.logins import find_logins
from tracetwin.routes.shapes import is_listing
from tracetwin.values import pointers
from tracetwin.values.data import as_text


def writing_tools(layout: Layout, chooser: Chooser) -> frozenset[str]:
    writing = (
        route.tool
        for route in layout.routes
        if chooser.choose(Question.ACCESS, route.tool, partial(_options, layout, route), route.ordinals)
    )
    return frozenset(writing) - find_logins(layout.routes, layout.exchanges)


def _options(layout: Layout, route: Route) -> Iterator[Option[bool]]:
    """Whether the route writes. Only a POST that answers 200 leaves any doubt."""
    answered = [exchange for exchange in layout.recorded(route) if exchange.answer.ok]
    if route.method != "POST":
        yield "as its method says", may_write(route.method)
    elif field := route.selector.get("field") or (answered and root_field_of(answered[0].call)):
        yield "as its document says", field.startswith("mutation.")
    elif not answered or not all(map(_may_only_read, answered)) or verbs_of(route) & WRITING_WORDS:
        yield "write", True
    else:
        reads = bool(verbs_of(route) & READING_WORDS) or all(map(_answers_by_sent_ids, answered))
        yield "as its name says", not reads
        # `POST /filter` makes a filter, where a GET of the same path lists them. An action may well change
        # nothing that is seen, so only a list can prove a read.
        has_a_get = any(other.method == "GET" for other in layout.routes_at(shape_of(route.template)))
        if has_a_get if reads else not has_a_get and all(is_listing(call.answer.body) for call in answered):
            yield "against its name", reads


def _may_only_read(exchange: Exchange) -> bool:
    body = exchange.answer.body
    is_only_an_id = isinstance(body, dict) and [*map(str.lower, body)] == ["id"]
    return exchange.answer.status == 200 and isinstance(body, dict | list | int) and not is_only_an_id


def _answers_by_sent_ids(exchange: Exchange) -> bool:
    """An object with one member for each id sent holds what was looked up, unless it only says "done"."""
    body = exchange.answer.body
    sent = {as_text(value) for at, value in pointers.leaves(exchange.call.body) if at[-1:].isdecimal()}
    return isinstance(body, dict) and bool(sent) and sent == body.keys() and True not in body.values()
