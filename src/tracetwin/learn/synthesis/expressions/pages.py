"""What the answer to a list says about its page: figures, ranges, links, cursors and repeated arguments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, permutations, product

from tracetwin.core.context import Page
from tracetwin.core.parts import Expression, parts_of
from tracetwin.language import pages as nodes
from tracetwin.language.cases import when
from tracetwin.language.doubts import Agreed
from tracetwin.language.inputs import Constant
from tracetwin.language.lists.arguments import arguments_of
from tracetwin.language.pages import (
    FIGURES,
    OCCASIONS,
    RELATIONS,
    Asked,
    LinkHeader,
    LinkStyle,
    PageFigure,
    PageLink,
)
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.link_styles import link_styles
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, is_integer, is_scalar
from tracetwin.values.ids import is_digits
from tracetwin.values.text import stems, words

_RANGE = re.compile(r"(\D*)[0-9]+-[0-9]+/([0-9]+|\*)")
# Each place on a page, with the figure that is the same but on an empty one.
_UNLESS_EMPTY = {
    "the first entity's place": "the offset from 1",
    "the last entity's place": "the offset of the page's end",
}


def page_values(question: Question) -> Iterator[Candidate]:
    if pages_of(question):
        for propose in (_figures, _ranges, _links, _link_headers, _cursors, _arguments):
            yield from map(Candidate, propose(question))
        yield from _on_occasion(question)


def only_when_paged(question: Question) -> Iterator[Candidate]:
    pages = pages_of(question)
    paged = [example for example, page in zip(question.examples, pages, strict=False) if page.sent]
    if "a test for paging" in question.within or not paged or ABSENT not in question.values:
        return
    if expression := question.ask("a test for paging", paged):
        shown_with = sorted({tuple(sorted(page.sent)) for page in pages if page.sent})
        yield Candidate(nodes.when_paged(expression, tuple(shown_with)))


def pages_of(question: Question) -> list[Page]:
    """The page of each example; none unless the question is about a list's answer."""
    pages = [page for example in question.examples if (page := example.context.page)]
    return pages if len(pages) == len(question.examples) and not question.examples[0].context.row else []


def _on_occasion(question: Question) -> Iterator[Candidate]:
    """A link that only some pages have, in an object of its own. An unexplained one costs only those."""
    pages, given = pages_of(question), [not _is_blank(value) for value in question.values]
    relation = next((RELATIONS[word] for word in words(question.name) if word in RELATIONS), None)
    if all(given) or not (relation or lexicon.has_word_starting(question.pointer, lexicon.CURSOR)):
        return
    likely = ["next"] if relation is None else [relation] if relation in OCCASIONS else list(OCCASIONS)
    occasions = [name for name in likely if [nodes.is_occasion(name, page) for page in pages] == given]
    shown = list(compress(question.examples, given))
    is_an_object = occasions and shown and isinstance(shown[0].value, dict)
    link = question.ask("a link to another page", shown) if is_an_object else None
    is_explained = any(part.about_the_page for part in parts_of(link))
    then = link if link and is_explained else Constant(UNKNOWN)
    # One that was shown must not pass for a constant of every call that asks for a page.
    cost = 0 if is_explained else lexicon.STEP if shown else lexicon.Cost.USUAL
    blank = Constant(_blanks(question)[0])
    readings = (when(PageFigure(OCCASIONS[name]), then, blank) for name in occasions)
    yield from question.choose(Candidate(reading, cost) for reading in readings)


def _figures(question: Question) -> Iterator[Expression]:
    values = question.values
    if any(isinstance(value, dict | list) for value in values):
        return
    text = any(is_digits(value) or value in ("true", "false") for value in values)
    blanks = distinct(value for value in values if value is ABSENT or not value or value == "all") or [None]
    named = [figure for figure, hints in lexicon.PAGE_FIGURES.items() if _suggests(hints, question.name)]
    if not pages_of(question)[0].pager("number"):
        named.sort(key=lambda figure: "page's number" in figure)
    if all(value is None or value is ABSENT for value in values):
        # Nothing shows whether a number or a link would stand here, unless the name does.
        named = named if lexicon.suggests(question.pointer, lexicon.PAGINATION) else []
    if question.name.lower() in (
        pointers.last_name(f"/{name}").lower() for name in pages_of(question)[0].pagers
    ):
        # Under the name of a parameter it says what was asked for, on an empty page too.
        named.sort(key=lambda figure: figure in _UNLESS_EMPTY)
    empty = not all(page.shown for page in pages_of(question))
    for figure in dict.fromkeys([*named, *(FIGURES if len(distinct(values)) > 2 else ())]):
        for none in blanks:
            spelled = nodes.page_figure(figure, text, none, empty)
            # For no entities the count is 0, unless the answer names a last page, which is seldom the 0th.
            if figure == "the number of pages" and _names_a_last_page(question):
                yield Agreed((nodes.page_figure("the number of pages, or 1", text), spelled))
            if figure in _UNLESS_EMPTY and not (empty or question.name in lexicon.NULL_ON_AN_EMPTY_PAGE):
                at_zero = nodes.page_figure(figure, text, "0" if text else 0, blank_shown=True)
                yield Agreed((nodes.page_figure(_UNLESS_EMPTY[figure], text), at_zero))
            yield spelled


def _ranges(question: Question) -> Iterator[Expression]:
    for value in question.values:
        if isinstance(value, str) and (found := _RANGE.fullmatch(value)):
            yield nodes.page_range(found[1], found[2] != "*")
            return


def _links(question: Question) -> Iterator[Expression]:
    relations = [RELATIONS[word] for word in words(question.pointer) if word in RELATIONS]
    if not relations or question.name == "link":
        return
    linked = next(
        (shown for shown in question.examples if shown.value and isinstance(shown.value, str)), None
    )
    unshown = [None] if relations[-1] in OCCASIONS else []
    styles = list(link_styles(question, linked.value, linked.context)) if linked else []
    if not lexicon.has_word(question.name, lexicon.ADDRESS.union(RELATIONS)):
        styles = [style for style in styles if not style.base]  # a link's title may be its path's last word
    # One function spells all the links of an answer, and the others may show more of its habits.
    shared = (style for style in styles if _spells_all_links(style, question))
    for style in chain(shared, styles) if linked else unshown:
        yield nodes.page_link(relations[-1], style, _blanks(question)[0])


def _spells_all_links(style: LinkStyle, question: Question) -> bool:
    holder, _, _ = question.pointer.rpartition("/")
    for example in question.examples:
        links = pointers.get(question.history.exchanges[example.ordinal].answer.body, holder)
        for name, address in links.items() if isinstance(links, dict) else ():
            link = PageLink(RELATIONS.get(name, ""), style)
            if link.relation and address and replace(example, value=address).outcome(link) != address:
                return False
    return True


def _link_headers(question: Question) -> Iterator[Expression]:
    pages, headers = pages_of(question), [nodes.page_links(value) for value in question.values]
    occasions = {}
    for name in dict.fromkeys(name for links in headers for name in links):
        given = [name in links for links in headers]
        fitting = (
            occasion
            for occasion in (RELATIONS[name], *OCCASIONS, "always")
            if occasion in (*OCCASIONS, "always")
            and [nodes.is_occasion(occasion, page) for page in pages] == given
        )
        occasions[name] = next(fitting, "always")
    usual = [
        sorted(occasions, key=lambda name: (*order, "self").index(RELATIONS[name]))
        for order in lexicon.LINK_ORDERS
    ]
    orders = (
        order
        for order in [*usual, *permutations(list(occasions)[:5])]
        if all([name for name in order if name in links] == list(links) for links in headers)
    )
    relations = tuple((name, occasions[name]) for name in next(orders, ()))
    none = next((value for value, links in zip(question.values, headers, strict=True) if not links), ABSENT)
    separator = "," if any('",<' in str(value) for value in question.values) else ", "
    for example, links in [pair for pair in zip(question.examples, headers, strict=True) if pair[1]][:1]:
        for style in link_styles(question, next(iter(links.values())), example.context):
            yield LinkHeader(relations, style, separator, none)


def _cursors(question: Question) -> Iterator[Expression]:
    if pages_of(question)[0].pager("cursor") and any(
        word in question.pointer.lower() for word in lexicon.CURSOR
    ):
        for none, always in product(_blanks(question), (False, True)):
            yield nodes.next_cursor(none, always, any(map(is_integer, question.values)))


def _arguments(question: Question) -> Iterator[Expression]:
    calls = [(arguments_of(example.context.call), example.value) for example in question.examples]
    for name in dict.fromkeys(name for sent, _ in calls for name in sent):
        echoes = [value for sent, value in calls if name in sent]
        number = not isinstance(echoes[0], str)
        is_text = not number and echoes[0] not in ("true", "false")
        if is_scalar(echoes[0]) and (is_text or distinct(echoes)[1:] or stems(name) & stems(question.name)):
            yield Asked(name, number, next((value for sent, value in calls if name not in sent), ABSENT))


def _names_a_last_page(question: Question) -> bool:
    answer = question.history.exchanges[question.examples[0].ordinal].answer
    return any(
        "last" in words(pointer) and value is not True and value is not False
        for pointer, value in pointers.leaves(answer.body, arrays=False)
    )


def _is_blank(value: Json) -> bool:
    return value is None or value is ABSENT or value == ""


def _blanks(question: Question) -> list[Json]:
    """What may stand where there is no such page."""
    return distinct(filter(_is_blank, question.values)) or [None]


def _suggests(hints: str, name: str) -> bool:
    return any(set(hint.split()) <= set(words(name)) for hint in hints.split("|"))
