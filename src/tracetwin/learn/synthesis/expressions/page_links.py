"""How the answer to a list points to its pages: addresses, objects and arrays of them, a header, a cursor."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, permutations, product

from tracetwin.core.context import Page
from tracetwin.core.parts import Expression, parts_of
from tracetwin.language import pages as nodes
from tracetwin.language.cases import when
from tracetwin.language.inputs import Constant
from tracetwin.language.pages import (
    OCCASIONS,
    RELATIONS,
    LinkArray,
    LinkHeader,
    LinkStyle,
    PageFigure,
    PageLink,
)
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.link_styles import link_styles
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, is_integer
from tracetwin.values.text import words


def links(question: Question) -> Iterator[Candidate]:
    """For a question about a list's answer."""
    for propose in (_addresses, _link_arrays, _link_headers, _cursors):
        yield from map(Candidate, propose(question))
    yield from _on_occasion(question)


def relation_named(name: str) -> str | None:
    """The page that the last such word of a name or a pointer speaks of."""
    return next((RELATIONS[word] for word in reversed(words(name)) if word in RELATIONS), None)


def _addresses(question: Question) -> Iterator[Expression]:
    """One whose name says nothing is the page's own, if it was seen to hold a query."""
    texts = [shown for shown in question.examples if shown.value and isinstance(shown.value, str)]
    relation = relation_named(question.pointer) or (any("?" in shown.value for shown in texts) and "self")
    if not relation or question.name == "link":
        return
    unshown = [None] if relation in OCCASIONS else []
    styles = list(link_styles(question, texts[0].value, texts[0].context)) if texts else []
    if not lexicon.has_word(question.name, lexicon.ADDRESS.union(RELATIONS)):
        styles = [style for style in styles if not style.base]  # a link's title may be its path's last word
    # One function spells all the links of an answer, and the others may show more of its habits.
    shared = (style for style in styles if _spells_all_links(style, question))
    for style in chain(shared, styles) if texts else unshown:
        yield nodes.page_link(relation, style, _blanks(question)[0])


def _link_arrays(question: Question) -> Iterator[Expression]:
    """It is asked about as an object, with a member for each relation."""
    arrays = [value for value in question.values if isinstance(value, list)]
    elements = list(chain.from_iterable(arrays))
    if not elements or not all(isinstance(element, dict) for element in elements):
        return
    for key in elements[0]:
        if all(isinstance(name := link.get(key), str) and name in RELATIONS for link in elements):
            keyed = [replace(shown, value=nodes.by_relation(shown.value, key)) for shown in question.examples]
            fullest_first = sorted(keyed, key=lambda shown: -len(shown.value))
            if _is_about_the_page(members := question.ask("links by relation", fullest_first)) and members:
                none = (value for value in question.values if not isinstance(value, list))
                yield LinkArray(key, members, next(none, []))


def _on_occasion(question: Question) -> Iterator[Candidate]:
    """A link, or an object around one, that only some pages have. An unexplained one costs only those."""
    given, relation = [not _is_blank(value) for value in question.values], relation_named(question.name)
    if all(given) or not (relation or lexicon.has_word_starting(question.pointer, lexicon.CURSOR)):
        return
    occasions = [
        name
        for name in _likely_occasions(question, relation or "next")
        if [nodes.is_occasion(name, page) for page in _pages(question)] == given
    ]
    shown = list(compress(question.examples, given))
    may_be_a_link = (
        occasions and shown and (isinstance(shown[0].value, dict) or relation in ("first", "last"))
    )
    link = question.ask("a link to another page", shown) if may_be_a_link else None
    is_explained = _is_about_the_page(link)
    then = link if link and is_explained else Constant(UNKNOWN)
    # One that was shown must not pass for a constant of every call that asks for a page.
    cost = 0 if is_explained else lexicon.STEP if shown else lexicon.Cost.USUAL
    blank = Constant(_blanks(question)[0])
    readings = (when(PageFigure(OCCASIONS[name]), then, blank) for name in occasions)
    yield from question.choose(Candidate(reading, cost) for reading in readings)


def _likely_occasions(question: Question, relation: str) -> list[str]:
    """The last page links to itself if the first does, and does not if only the others link to the first."""
    if relation in OCCASIONS:
        return [relation]
    if relation == "first":
        return ["prev", "several"]
    first = pointers.child("", question.name.replace("last", "first"))
    offsets = [
        page.offset
        for holder, page in zip(_holders(question), _pages(question), strict=True)
        if not _is_blank(pointers.get(holder, first))
    ]
    if "last" in question.name and offsets:
        return ["several" if 0 in offsets else "next"]
    return list(OCCASIONS)


def _is_about_the_page(expression: Expression | None) -> bool:
    return any(part.about_the_page for part in parts_of(expression))


def _pages(question: Question) -> list[Page]:
    return [nodes.page_in(example.context) for example in question.examples]


def _spells_all_links(style: LinkStyle, question: Question) -> bool:
    for example, beside in zip(question.examples, _holders(question), strict=True):
        for name, address in beside.items() if isinstance(beside, dict) else ():
            link = PageLink(RELATIONS.get(name, ""), style)
            if link.relation and address and replace(example, value=address).outcome(link) != address:
                return False
    return True


def _link_headers(question: Question) -> Iterator[Expression]:
    pages, headers = _pages(question), [nodes.page_links(value) for value in question.values]
    occasions = {}
    for name in dict.fromkeys(name for given in headers for name in given):
        has_it = [name in given for given in headers]
        fitting = (
            occasion
            for occasion in (RELATIONS[name], *OCCASIONS, "always")
            if occasion in (*OCCASIONS, "always")
            and [nodes.is_occasion(occasion, page) for page in pages] == has_it
        )
        occasions[name] = next(fitting, "always")
    usual = [
        sorted(occasions, key=lambda name: (*order, "self").index(RELATIONS[name]))
        for order in lexicon.LINK_ORDERS
    ]
    orders = (
        order
        for order in [*usual, *permutations(list(occasions)[:5])]
        if all([name for name in order if name in given] == list(given) for given in headers)
    )
    relations = tuple((name, occasions[name]) for name in next(orders, ()))
    none = next((value for value, given in zip(question.values, headers, strict=True) if not given), ABSENT)
    separator = "," if any('",<' in str(value) for value in question.values) else ", "
    for example, given in [pair for pair in zip(question.examples, headers, strict=True) if pair[1]][:1]:
        for style in link_styles(question, next(iter(given.values())), example.context):
            yield LinkHeader(relations, style, separator, none)


def _cursors(question: Question) -> Iterator[Expression]:
    if _pages(question)[0].pager("cursor") and any(
        word in question.pointer.lower() for word in lexicon.CURSOR
    ):
        for none, always in product(_blanks(question), (False, True)):
            yield nodes.next_cursor(none, always, any(map(is_integer, question.values)))


def _is_blank(value: Json) -> bool:
    return value is None or value is ABSENT or value == ""


def _blanks(question: Question) -> list[Json]:
    """What may stand where there is no such page. If that was never shown, the first page's `prev` tells."""
    holders = [holder for holder in _holders(question) if isinstance(holder, dict)]
    names = dict.fromkeys(name for holder in holders for name in holder if relation_named(name) == "prev")
    before = (holder.get(name, ABSENT) for name in names for holder in holders)
    return distinct(filter(_is_blank, question.values)) or distinct(filter(_is_blank, before)) or [None]


def _holders(question: Question) -> list[Json]:
    """For each example, the object of its answer that holds the value."""
    answers = (question.history.exchanges[example.ordinal].answer for example in question.examples)
    return [pointers.get(answer.body, question.pointer.rpartition("/")[0]) for answer in answers]
