"""What an answer says about its page, in numbers."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.queries.arguments import arguments_of
from tracetwin.rules.queries.pages import ListPage
from tracetwin.rules.queries.paging import PageNumber
from tracetwin.values.data import ABSENT, Json, as_text, distinct, is_scalar, quoted
from tracetwin.values.ids import is_digits
from tracetwin.values.text import stems, words


class OfPage(Expression):
    """A value that follows from the page of a list."""


def pages_of(question: Question) -> list[ListPage]:
    """The page of each example; none unless the question is about a list's answer."""
    pages = [page for each in question.examples if isinstance(page := each.scene.page, ListPage)]
    return pages if len(pages) == len(question.examples) and not question.examples[0].scene.row else []


def page_in(scene: Scene) -> ListPage:
    if not isinstance(scene.page, ListPage):
        refuse("unknown-value", "The answer describes a page, and this call lists nothing.")
    return scene.page


# Each figure, with the words that suggest it where the recording shows only one value.
_FIGURES: dict[str, tuple[str, Callable[[ListPage], int | bool | None]]] = {
    "whether there is a next page": ("more|next|truncated", lambda page: page.has_next),
    "whether there is a page before": ("prev|previous", lambda page: page.offset > 0),
    "whether it is the last page": ("last", lambda page: not page.has_next),
    "whether it is the first page": ("first", lambda page: page.offset == 0),
    "whether the page is empty": ("empty", lambda page: not page.shown),
    "the next page's number": ("next", lambda page: page.index + 2 if page.has_next else None),
    "the previous page's number": ("prev|previous", lambda page: page.index or None),
    "the next page's offset": ("next", lambda page: page.end if page.has_next else None),
    "the previous page's offset": ("prev|previous", lambda page: page.previous_offset),
    "the size of a page": ("limit|size|per|perpage|pagesize|max", lambda page: page.limit),
    "the number of pages": ("pages|totalpages|page count|last page", lambda page: page.count),
    "the number of pages, or 1": ("pages|totalpages|page count|last page", lambda page: page.count or 1),
    "the page's number": ("page|number", lambda page: page.index + 1),
    "the page's number from 0": ("page|number", lambda page: page.index),
    "the offset": ("offset|start|skip|from", lambda page: page.offset),
    "the first entity's place": ("start|from", lambda page: page.offset + 1 if page.shown else None),
    "the offset from 1": ("start|from", lambda page: page.offset + 1),
    "the last entity's place": ("end|to", lambda page: page.end if page.shown else None),
    "the offset of the page's end": ("end|to", lambda page: page.end),
    "the number of entities after the page": ("remaining|left", lambda page: max(page.total - page.end, 0)),
}
_RANGE = re.compile(r"(\D*)[0-9]+-[0-9]+/([0-9]+|\*)")


@dataclass(frozen=True)
class PageFigure(OfPage):
    """A number or a flag says where a page stands.

    Example: `X-WP-TotalPages: 3` for seven posts, three to a page.
    Near miss: `"version": 1` on the first page.
    """

    figure: str
    text: bool = False
    none: Json = None  # what stands where there is no such figure
    blank_shown: bool = False  # whether an empty page was recorded

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        values = question.values
        if not pages_of(question) or any(isinstance(value, dict | list) for value in values):
            return
        text = any(is_digits(value) or value in ("true", "false") for value in values)
        blanks = distinct(value for value in values if value is ABSENT or not value or value == "all") or [
            None
        ]
        named = [figure for figure, (hints, _) in _FIGURES.items() if _suggests(hints, question.name)]
        if not pages_of(question)[0].pager(PageNumber):
            named.sort(key=lambda figure: "page's number" in figure)
        if all(value is None or value is ABSENT for value in values):
            # Nothing shows whether a number or a link would stand here, unless the name does.
            named = named if not stems(question.pointer).isdisjoint({"page", "pagination"}) else []
        empty = not all(page.shown for page in pages_of(question))
        for figure in dict.fromkeys([*named, *(_FIGURES if len(distinct(values)) > 2 else ())]):
            yield from (cls(figure, text, none, empty) for none in blanks)

    def rivals(self, question: Question) -> Iterator[Expression]:
        # A count of pages is 0 for no entities, but a last page is seldom the 0th.
        if self.figure == "the number of pages" and "last" in words(question.name):
            yield PageFigure("the number of pages, or 1", self.text, self.none)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = _FIGURES[self.figure][1](page_in(scene))
        if value is None and self.figure.endswith("place") and not self.blank_shown:
            scene.assume("in-doubt", "No recorded answer shows where an empty page starts or ends.")
        return self.none if value is None else as_text(value) if self.text else value

    def describe(self) -> str:
        return self.figure


@dataclass(frozen=True)
class PageRange(OfPage):
    """A text gives the places of a page's first and last entities, and the total.

    Example: `Content-Range: posts 0-4/27`.
    Near miss: `Content-Range: bytes 0-499/1200`.
    """

    unit: str
    counted: bool

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        for value in question.values if pages_of(question) else ():
            if isinstance(value, str) and (found := _RANGE.fullmatch(value)):
                yield cls(found[1], found[2] != "*")
                return

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        page = page_in(scene)
        total = page.total if self.counted else "*"
        if page.shown:
            return f"{self.unit}{page.offset}-{page.end - 1}/{total}"
        scene.assume("in-doubt", "The range of an empty page has several spellings.")
        return f"{self.unit}*/{total}"

    def describe(self) -> str:
        return "the range of the page"


@dataclass(frozen=True)
class Asked(Expression):
    """A list's answer repeats an argument.

    Example: `?q=ferry` answers `"query": "ferry"`.
    Near miss: `?page=1` answers `"version": 1`.
    """

    name: str
    number: bool = False
    default: Json = ABSENT

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        calls = [arguments_of(each.scene.call) for each in question.examples] if pages_of(question) else []
        for name in dict.fromkeys(name for arguments in calls for name in arguments):
            echoes = [value for each, value in zip(calls, question.values, strict=True) if name in each]
            others = [value for each, value in zip(calls, question.values, strict=True) if name not in each]
            number = not isinstance(echoes[0], str)
            is_text = not number and echoes[0] not in ("true", "false")
            telling = is_text or len(distinct(echoes)) > 1 or stems(name) & stems(question.name)
            if telling and is_scalar(echoes[0]):
                yield cls(name, number, others[0] if others else ABSENT)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        texts = arguments_of(scene.call).get(self.name)
        if texts is None:
            if self.default is ABSENT and seen is ABSENT and self.number:
                refuse(
                    "unknown-value", f"The answer repeats {quoted(self.name)}, whose default is not known."
                )
            return self.default
        text = ",".join(texts)
        if self.number and re.fullmatch(r"-?[0-9]{1,30}", text):
            return int(text)
        return text == "true" if self.number and text in ("true", "false") else text

    def describe(self) -> str:
        return f"the argument {quoted(self.name)}"


@dataclass(frozen=True)
class WhenPaged(OfPage):
    """A member or header is there only when the call asks for a page.

    Example: `X-Total-Count` comes with `_page=1&_limit=4`, and not with the plain list.
    Near miss: it is missing from one page and there on the next.
    """

    expression: Expression
    shown_with: tuple[tuple[str, ...], ...]  # the sets of paging arguments that it was recorded with

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        pages = pages_of(question)
        paged = [each for each, page in zip(question.examples, pages, strict=False) if page.sent]
        if cls in question.asked_by or not paged or ABSENT not in question.values:
            return
        if expression := question.ask(cls, paged):
            yield cls(expression, tuple(sorted({tuple(sorted(page.sent)) for page in pages if page.sent})))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        sent = set(page_in(scene).sent)
        if not sent:
            return ABSENT
        if not any(sent.issuperset(names) for names in self.shown_with):
            scene.assume(
                "in-doubt", f"No recorded call pages by {', '.join(map(quoted, sorted(sent)))} alone."
            )
        return self.expression.evaluate(scene, seen)

    def describe(self) -> str:
        return f"when a page is asked for, {self.expression.describe()}"


def _suggests(hints: str, name: str) -> bool:
    return any(set(hint.split()) <= set(words(name)) for hint in hints.split("|"))
