"""What the answer to a list says about its page: figures, ranges, links, cursors and repeated arguments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Expression
from tracetwin.language.doubts import Agreed
from tracetwin.language.pages import (
    FIGURES,
    OCCASIONS,
    RELATIONS,
    Asked,
    LinkHeader,
    LinkStyle,
    NextCursor,
    PageFigure,
    PageLink,
    PageRange,
    WhenPaged,
    page_in,
    page_links,
)
from tracetwin.language.queries.arguments import arguments_of
from tracetwin.language.queries.cursor import Cursor
from tracetwin.language.queries.pages import ListPage
from tracetwin.language.queries.paging import Limit, PageNumber
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.values.data import ABSENT, distinct, is_integer, is_scalar
from tracetwin.values.ids import is_digits
from tracetwin.values.text import parse_query, stems, words

_RANGE = re.compile(r"(\D*)[0-9]+-[0-9]+/([0-9]+|\*)")


def page_values(question: Question) -> Iterator[Candidate]:
    if pages_of(question):
        for propose in (_figures, _ranges, _links, _link_headers, _cursors, _arguments):
            yield from map(Candidate, propose(question))


def only_when_paged(question: Question) -> Iterator[Candidate]:
    pages = pages_of(question)
    paged = [example for example, page in zip(question.examples, pages, strict=False) if page.sent]
    if "a test for paging" in question.within or not paged or ABSENT not in question.values:
        return
    if expression := question.ask("a test for paging", paged):
        shown_with = sorted({tuple(sorted(page.sent)) for page in pages if page.sent})
        yield Candidate(WhenPaged(expression, tuple(shown_with)))


def pages_of(question: Question) -> list[ListPage]:
    """The page of each example; none unless the question is about a list's answer."""
    pages = [page for each in question.examples if isinstance(page := each.context.page, ListPage)]
    return pages if len(pages) == len(question.examples) and not question.examples[0].context.row else []


def _figures(question: Question) -> Iterator[Expression]:
    values = question.values
    if any(isinstance(value, dict | list) for value in values):
        return
    text = any(is_digits(value) or value in ("true", "false") for value in values)
    blanks = distinct(value for value in values if value is ABSENT or not value or value == "all") or [None]
    named = [figure for figure, hints in lexicon.PAGE_FIGURES.items() if _suggests(hints, question.name)]
    if not pages_of(question)[0].pager(PageNumber):
        named.sort(key=lambda figure: "page's number" in figure)
    if all(value is None or value is ABSENT for value in values):
        # Nothing shows whether a number or a link would stand here, unless the name does.
        named = named if lexicon.suggests(question.pointer, lexicon.PAGINATION) else []
    empty = not all(page.shown for page in pages_of(question))
    for figure in dict.fromkeys([*named, *(FIGURES if len(distinct(values)) > 2 else ())]):
        for none in blanks:
            rule = PageFigure(figure, text, none, empty)
            # A count of pages is 0 for no entities, but a last page is seldom the 0th.
            if figure == "the number of pages" and "last" in words(question.name):
                yield Agreed((rule, replace(rule, figure="the number of pages, or 1")))
            yield rule


def _ranges(question: Question) -> Iterator[Expression]:
    for value in question.values:
        if isinstance(value, str) and (found := _RANGE.fullmatch(value)):
            yield PageRange(found[1], found[2] != "*")
            return


def _links(question: Question) -> Iterator[Expression]:
    relations = [RELATIONS[word] for word in words(question.pointer) if word in RELATIONS]
    if not relations or question.name == "link":
        return
    linked = [each for each in question.examples if each.value and isinstance(each.value, str)]
    none = next((value for value in question.values if value in (None, "", ABSENT)), None)
    if not linked and relations[-1] in ("next", "prev"):
        yield PageLink(relations[-1], None, none)
    for example in linked[:1]:
        for style in _styles(example.value, example.context):
            yield PageLink(relations[-1], style, none)


def _link_headers(question: Question) -> Iterator[Expression]:
    pages = pages_of(question)
    links = [page_links(value) for value in question.values]
    if not any(links):
        return
    occasions = {}
    for relation in dict.fromkeys(relation for each in links for relation in each):
        given = [relation in each for each in links]
        fitting = [name for name, test in OCCASIONS.items() if list(map(test, pages)) == given]
        if not fitting:
            return
        occasions[relation] = RELATIONS[relation] if RELATIONS[relation] in fitting else fitting[0]
    usual = [
        sorted(occasions, key=lambda each: (*order, RELATIONS[each]).index(RELATIONS[each]))
        for order in lexicon.LINK_ORDERS
    ]
    orders = (
        order
        for order in [*usual, *permutations(list(occasions)[:5])]
        if all([name for name in order if name in each] == list(each) for each in links)
    )
    order = next(orders, ())
    example, first = next(pair for pair in zip(question.examples, links, strict=True) if pair[1])
    none = next((value for value, each in zip(question.values, links, strict=True) if not each), ABSENT)
    separator = "," if any('",<' in str(value) for value in question.values) else ", "
    url = next(iter(first.values()))
    for style in _styles(url, example.context):
        yield LinkHeader(tuple((name, occasions[name]) for name in order), style, separator, none)


def _cursors(question: Question) -> Iterator[Expression]:
    pages = pages_of(question)
    named = any(word in question.pointer.lower() for word in lexicon.CURSOR)
    if pages[0].pager(Cursor) and named and any(isinstance(each, str | int) for each in question.values):
        for none in distinct(each for each in question.values if each in (None, "", ABSENT)) or [None]:
            yield from (
                NextCursor(none, always, any(map(is_integer, question.values))) for always in (False, True)
            )


def _arguments(question: Question) -> Iterator[Expression]:
    calls = [arguments_of(each.context.call) for each in question.examples]
    for name in dict.fromkeys(name for arguments in calls for name in arguments):
        echoes = [value for each, value in zip(calls, question.values, strict=True) if name in each]
        others = [value for each, value in zip(calls, question.values, strict=True) if name not in each]
        number = not isinstance(echoes[0], str)
        is_text = not number and echoes[0] not in ("true", "false")
        telling = is_text or len(distinct(echoes)) > 1 or stems(name) & stems(question.name)
        if telling and is_scalar(echoes[0]):
            yield Asked(name, number, others[0] if others else ABSENT)


def _styles(url: str, context: EvalContext) -> Iterator[LinkStyle]:
    """The likeliest first: parameters that stand in alphabetical order were probably sorted."""
    address, _, text = url.partition("?")
    if address and context.call.path not in address:
        return
    origin = address[: address.rindex(context.call.path)] if address else None
    page, query = page_in(context), parse_query(text)
    defaults = tuple(pair for pair in query if pair[0] not in (*page.pagers, *dict(context.call.query)))
    is_sorted = list(dict(query)) == sorted(dict(query))
    sizes = (True, False) if page.pager(Limit) else (False,)
    options = product((True, False), (is_sorted, not is_sorted), (False, True), sizes, ("", ",:[]$*"))
    for (repeats, in_order, bare_first, sized, unescaped), size_last in product(options, (False, True)):
        yield LinkStyle(origin, in_order, bare_first, sized, unescaped, repeats, defaults, size_last)


def _suggests(hints: str, name: str) -> bool:
    return any(set(hint.split()) <= set(words(name)) for hint in hints.split("|"))
