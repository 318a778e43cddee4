"""The ways in which an application may spell the address of a page.

A link to the next page is seldom recorded together with a filter. So how it repeats one is taken from the
application's other links.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import History
from tracetwin.language.pages import RELATIONS, LinkStyle, page_in, page_links
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.values import pointers
from tracetwin.values.text import Query, parse_query, words

# By its place in the answers, the query of each link, with that of the call that was given it.
Links = dict[str, list[tuple[str, Query]]]

_ESCAPES = (
    LinkStyle(None),
    LinkStyle(None, unescaped=",:[]$*"),
    LinkStyle(None, space="%20"),
    LinkStyle(None, space=" "),
)


def link_styles(question: Question, url: str, context: EvalContext) -> Iterator[LinkStyle]:
    """The likeliest first: parameters that stand in alphabetical order were probably sorted."""
    (address, _, text), path = url.partition("?"), context.call.path
    if path in address or not address:
        origin, base = address[: address.rindex(path)] if address else None, ""
    elif path.endswith("/" + address.removeprefix("/")):
        origin, base = "", path.removesuffix(address)
    else:
        return
    links = question.remembered("links", lambda: _recorded_links(question.history))
    escapes = question.remembered("escapes", lambda: sorted(_ESCAPES, key=lambda way: -_spelled(way, links)))
    page, query = page_in(context), parse_query(text)
    defaults = tuple(pair for pair in query if pair[0] not in (*page.pagers, *dict(context.call.query)))
    omitted = question.remembered(("omitted", *page.pagers), lambda: _omitted(links, page.pagers))
    is_sorted = list(dict(query)) == sorted(dict(query))
    sizes = (True, False) if page.pager("size") else (False,)
    options = product((True, False), (is_sorted, not is_sorted), (False, True), sizes, escapes, (False, True))
    for repeats, in_order, bare_first, sized, escape, size_last in options:
        style = LinkStyle(origin, in_order, bare_first, sized, escape.unescaped, repeats, defaults, size_last)
        yield replace(style, base=base, space=escape.space, omitted=omitted)


def _recorded_links(history: History) -> Links:
    found: Links = {}
    for exchange in (exchange for exchange in history.exchanges if exchange.call.query):
        call, answer = exchange.call, exchange.answer
        members = dict(pointers.leaves(answer.body, arrays=False))
        for place, url in (members | page_links(answer.headers.get("link"))).items():
            if isinstance(url, str) and not RELATIONS.keys().isdisjoint(words(place)):
                address, _, text = url.partition("?")
                if url and (call.path in address or call.path.endswith(address)):
                    found.setdefault(place, []).append((text, call.query))
    return found


def _spelled(style: LinkStyle, links: Links) -> int:
    """How many of the repeated arguments are spelled in a style."""
    return sum(
        style.spell(pair) in text.split("&")
        for given in links.values()
        for text, sent in given
        for pair in sent
    )


def _omitted(links: Links, pagers: Collection[str]) -> tuple[str, ...]:
    """The arguments that no link repeats, though one that repeats others could have."""
    lacking, repeated = set[str](), set[str]()
    for given in links.values():
        sent = {name for _, query in given for name, _ in query}.difference(pagers)
        if held := sent & {name for text, _ in given for name, _ in parse_query(text)}:
            lacking, repeated = lacking | sent, repeated | held
    return tuple(sorted(lacking - repeated))
