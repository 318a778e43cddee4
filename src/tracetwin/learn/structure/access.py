"""Whether a route reads or writes."""

import re
from collections.abc import Iterator

from tracetwin.core.messages import Exchange, may_write
from tracetwin.core.route import Route
from tracetwin.learn.lexicon import READING_WORDS, WRITING_WORDS
from tracetwin.learn.structure.choices import Option
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import shape_of, verbs_of
from tracetwin.routes.shapes import is_listing
from tracetwin.values import pointers
from tracetwin.values.data import as_text


def access_options(layout: Layout, route: Route) -> Iterator[Option[bool]]:
    """Whether the route writes. Only a POST that answers 200 leaves any doubt."""
    succeeded = [exchange for exchange in layout.recorded(route) if exchange.answer.ok]
    has_a_get = any(other.method == "GET" for other in layout.routes_at(shape_of(route.template)))
    if route.method != "POST":
        yield "as its method says", may_write(route.method)
    elif "field" in route.selector:
        yield "as its document says", route.selector["field"].startswith("mutation.")
    elif not succeeded or any(exchange.answer.status != 200 for exchange in succeeded):
        yield "write", True
    elif "graphql" in route.selector:
        body = succeeded[0].call.body
        query = str(body.get("query")) if isinstance(body, dict) else "mutation"
        yield "as its document says", bool(re.search(r"\bmutation\b", query))
    elif not _seems_to_write(route, succeeded):
        yield "read", False
        # `POST /filter` makes a filter, where a GET of the same path lists them.
        if has_a_get:
            yield "write", True
    else:
        yield "write", True
        # One action on an entity may well change nothing that is seen, so only a list can prove a read.
        lists = all(is_listing(exchange.answer.body) for exchange in succeeded)
        if lists and not has_a_get and verbs_of(route).isdisjoint(WRITING_WORDS):
            yield "read", False


def _seems_to_write(route: Route, succeeded: list[Exchange]) -> bool:
    """A POST only reads if it is named so, or answers by the ids that it is sent."""
    verbs = verbs_of(route)
    if not verbs.isdisjoint(WRITING_WORDS) or all(map(_answers_only_a_new_id, succeeded)):
        return True
    if not all(isinstance(exchange.answer.body, dict | list | int) for exchange in succeeded):
        return True
    return verbs.isdisjoint(READING_WORDS) and not all(map(_answers_by_sent_ids, succeeded))


def _answers_only_a_new_id(exchange: Exchange) -> bool:
    body = exchange.answer.body
    if not isinstance(body, dict) or [name.lower() for name in body] != ["id"]:
        return False
    return all(value not in body.values() for _, value in pointers.leaves(exchange.call.body))


def _answers_by_sent_ids(exchange: Exchange) -> bool:
    """An object with one member for each id sent holds what was looked up, unless it only says "done"."""
    body = exchange.answer.body
    sent = {as_text(value) for at, value in pointers.leaves(exchange.call.body) if at[-1:].isdecimal()}
    return isinstance(body, dict) and bool(sent) and sent == body.keys() and True not in body.values()
