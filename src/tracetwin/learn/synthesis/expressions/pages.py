"""What the answer to a list says about its page: figures, ranges, sentences and repeated arguments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from tracetwin.core.context import Page
from tracetwin.core.parts import Expression
from tracetwin.language import pages as nodes
from tracetwin.language.aggregates import Aggregate, Operation
from tracetwin.language.apply import template
from tracetwin.language.cases import Case, when
from tracetwin.language.doubts import Agreed, Assumed
from tracetwin.language.inputs import Constant, Field
from tracetwin.language.lists.arguments import arguments_of
from tracetwin.language.pages import (
    FIGURES,
    OCCASIONS,
    Asked,
    PageFigure,
)
from tracetwin.language.rows import Results
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.page_links import links, relation_named
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, distinct, is_integer, is_scalar, quoted
from tracetwin.values.ids import is_digits
from tracetwin.values.text import stems, words

_RANGE = re.compile(r"(\D*)[0-9]+-[0-9]+/([0-9]+|\*)")
_SEVERAL = PageFigure(OCCASIONS["several"])
_NUMBERS = (
    "the number of entities",
    "the number of entities on the page",
    "the page's number",
    "the number of pages",
    "the offset",
    "the offset from 1",
    "the offset of the page's end",
)
# Each place on a page, with the figure that is the same but on an empty one.
_UNLESS_EMPTY = {
    "the first entity's place": "the offset from 1",
    "the last entity's place": "the offset of the page's end",
}


def page_values(question: Question) -> Iterator[Candidate]:
    if pages_of(question):
        yield from map(Candidate, chain(_ends(question), _figures(question), _ranges(question)))
        yield from links(question)
        yield from map(Candidate, _arguments(question))
        for propose in (_sentences, _unnamed_figures):
            yield from (Candidate(guess, lexicon.Cost.PAGE_GUESS) for guess in propose(question))
        yield from (Candidate(guess, lexicon.Cost.USUAL) for guess in _on_a_single_page(question))


def only_when_paged(question: Question) -> Iterator[Candidate]:
    pages = pages_of(question)
    paged = [example for example, page in zip(question.examples, pages, strict=False) if page.sent]
    if "a test for paging" in question.within or not paged or ABSENT not in question.values:
        return
    # An address that was recorded once is no constant.
    if (expression := question.ask("a test for paging", paged)) and "?" not in str(expression.fixed()):
        shown_with = sorted({tuple(sorted(page.sent)) for page in pages if page.sent})
        readings = [nodes.when_paged(expression, tuple(shown_with))]
        if isinstance(paged[0].value, dict) and "last" in map(relation_named, paged[0].value):
            readings.append(when(_SEVERAL, expression, Constant(ABSENT)))
        yield from question.choose(map(Candidate, readings))


def pages_of(question: Question) -> list[Page]:
    """The page of each example; none unless the question is about a list's answer."""
    pages = [page for example in question.examples if (page := example.context.page)]
    return pages if len(pages) == len(question.examples) and not question.examples[0].context.row else []


def _figures(question: Question) -> Iterator[Expression]:
    values = question.values
    if any(isinstance(value, dict | list) for value in values):
        return
    text = any(is_digits(value) or value in ("true", "false") for value in values)
    blanks = distinct(value for value in values if value is ABSENT or not value or value == "all") or [None]
    named = [figure for figure, hints in lexicon.PAGE_FIGURES.items() if _suggests(hints, question.name)]
    if relation := relation_named(question.pointer.rpartition("/")[0]):
        named = [figure for figure in FIGURES if figure.startswith(f"the {relation}")] + named  # `next.page`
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


def _unnamed_figures(question: Question) -> Iterator[Expression]:
    """Two numbers are too few to choose a figure that no name suggests, so all that fit are rivals."""
    if all(map(is_integer, question.values)) and len(set(question.values)) > 1:
        yield from (found.expression for found in question.choose(map(Candidate, map(PageFigure, _NUMBERS))))


def _sentences(question: Question) -> Iterator[Expression]:
    """A text such as "Found 7 books". A number that never varied is a figure only if it is the total."""
    if not all(isinstance(text, str) and " " in text and not read_clock(text) for text in question.values):
        return
    pieces = [re.split(r"\b([0-9]{1,9})\b", text) for text in question.values]
    if len({tuple(split[::2]) for split in pieces}) > 1:
        return
    texts, figures = [pieces[0][0]], []
    for index in range(1, len(pieces[0]), 2):
        numbers = [int(split[index]) for split in pieces]
        is_the_total = numbers[0] > 1 and numbers == [page.total for page in pages_of(question)]
        if is_the_total or len(set(numbers)) > 1:
            examples = [replace(shown, value=n) for shown, n in zip(question.examples, numbers, strict=True)]
            guesses = map(Candidate, map(PageFigure, _NUMBERS))
            figures += [found.expression for found in replace(question, examples=examples).choose(guesses)]
            texts.append(pieces[0][index + 1])
        else:
            texts[-1] += pieces[0][index] + pieces[0][index + 1]
    if figures and len(figures) == len(texts) - 1:
        yield template(texts, figures)


def _on_a_single_page(question: Question) -> Iterator[Expression]:
    """An unexplained member, such as a button for each page, costs only the lists that have several."""
    if lexicon.has_word(question.name, lexicon.PAGE_CONTROLS):
        alone = (shown.value for shown in question.examples if shown.outcome(_SEVERAL) is False)
        if len(usual := distinct(alone)) == 1 < len(distinct(question.values)):
            yield when(_SEVERAL, Constant(UNKNOWN), Constant(usual[0]))


def _ends(question: Question) -> Iterator[Expression]:
    """The id of the first or the last entity shown."""
    id_field, pages = question.type and question.type.id_field, pages_of(question)
    ends: tuple[Operation, ...] = ("first", "last")
    for end in ends if id_field else ():
        if {end, "id"} <= set(words(question.name)):
            id = Aggregate(end, (Results(matching=False),), Field(pointers.child("", str(id_field))))
            shown = [value for value, page in zip(question.values, pages, strict=True) if not page.shown]
            why = f"No recorded answer shows {quoted(question.name)} of an empty page."
            none = Constant(shown[0]) if shown else Assumed(Constant(None), why, "in-doubt")
            yield when(PageFigure("whether the page is empty"), none, id)


def _ranges(question: Question) -> Iterator[Expression]:
    for value in question.values:
        if isinstance(value, str) and (found := _RANGE.fullmatch(value)):
            yield nodes.page_range(found[1], found[2] != "*")
            return


def _arguments(question: Question) -> Iterator[Expression]:
    calls = [(arguments_of(example.context.call), example.value) for example in question.examples]
    for name in dict.fromkeys(name for sent, _ in calls for name in sent):
        echoes = [value for sent, value in calls if name in sent]
        number = not isinstance(echoes[0], str)
        is_text = not number and echoes[0] not in ("true", "false")
        if is_scalar(echoes[0]) and (is_text or distinct(echoes)[1:] or stems(name) & stems(question.name)):
            yield Asked(name, number, next((value for sent, value in calls if name not in sent), ABSENT))
        # As `"sorted": true` is, beside `sort=year`.
        others = [value for sent, value in calls if name not in sent]
        is_named = any(stem in question.pointer.lower() for stem in stems(name))
        if is_named and isinstance(echoes[0], bool) and others and others[0] is (not echoes[0]):
            yield Case(Asked(name), (ABSENT,), (Constant(others[0]),), Constant(echoes[0]))


def _names_a_last_page(question: Question) -> bool:
    answer = question.history.exchanges[question.examples[0].ordinal].answer
    return any(
        "last" in words(pointer) and value is not True and value is not False
        for pointer, value in pointers.leaves(answer.body, arrays=False)
    )


def _suggests(hints: str, name: str) -> bool:
    return any(set(hint.split()) <= set(words(name)) for hint in hints.split("|"))
