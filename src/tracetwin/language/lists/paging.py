"""Parameters that ask for a part of a list by number."""

import re
from dataclasses import dataclass

from tracetwin.core.context import EvalContext, Page, refuse
from tracetwin.language.lists.arguments import arguments_of
from tracetwin.language.lists.reading import ListRequest, Reading
from tracetwin.language.lists.terms import Texts
from tracetwin.values.data import JsonObject, quoted
from tracetwin.values.ids import is_digits

SPAN = re.compile(r"\[?([0-9]{1,9})[,-] ?([0-9]{1,9})\]?")
USUAL_CEILING = 100


class Window(Reading):
    """A reading that picks a stretch of the rows in order."""

    aspect = "window"

    def keywords(self) -> JsonObject:
        return {"type": "integer", "minimum": 0}


@dataclass(frozen=True)
class Limit(Window):
    """A parameter gives the size of a page.

    Example: `per_page=3` lists three posts of seven.
    Near miss: `size=2` lists five shirts, all of that size; `id__lte=3` lists three of them.
    """

    role = "size"

    largest: int = USUAL_CEILING  # above it, the application may cut the page or turn the call down
    unlimited: tuple[str, ...] = ()  # the recorded values that ask for all
    only_with: str | None = None  # the parameter without which it is ignored
    too_large: int | None = None  # the smallest size that the application turned down

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        if len(texts) == 1 and texts[0] in self.unlimited:
            request.unlimited = True
            return
        size = _whole_number(texts, least=1)
        if self.only_with and self.only_with not in arguments_of(context.call):
            return
        request.limit = size
        if self.too_large and size >= self.too_large:
            refuse("query-not-accepted", f"The application rejected a recorded page of {self.too_large}.")
        if size > self.largest:
            context.assume("in-doubt", f"The application may not allow pages of more than {self.largest}.")

    def keywords(self) -> JsonObject:
        if self.unlimited:
            return {} if "all" in self.unlimited else {"type": "integer"}
        return {"type": "integer", "minimum": 1, "maximum": self.largest}

    def describe(self) -> str:
        return "is the size of a page" + (f", if {quoted(self.only_with)} is sent" if self.only_with else "")


@dataclass(frozen=True)
class Offset(Window):
    """A parameter gives the place of the first entity to list.

    Example: `offset=3` leaves out three.
    Near miss: `start=2026-01-01` is a time.
    """

    role = "offset"

    base: int = 0

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        request.offset = _whole_number(texts, self.base) - self.base

    def leading_to(self, relation: str, page: Page, context: EvalContext, seen: str | None) -> str:
        size = page.limit or page.total
        offsets = {"next": page.offset + size, "prev": page.offset - size, "last": (page.count - 1) * size}
        return str(max({"first": 0, "self": page.offset, **offsets}[relation], 0) + self.base)

    def describe(self) -> str:
        return f"is the place of the first entity, from {self.base}"


@dataclass(frozen=True)
class PageNumber(Window):
    """A parameter gives the number of a page.

    Example: `page=2&limit=3` lists the fourth to the sixth.
    Near miss: `page=about` names a page of a site.
    """

    role = "number"

    base: int = 1

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        request.page = _whole_number(texts, self.base) - self.base

    def leading_to(self, relation: str, page: Page, context: EvalContext, seen: str | None) -> str:
        last = max(page.count - 1, 0)
        if relation == "prev" and page.index > last + 1:
            refuse("in-doubt", "Applications differ on which page comes before one far past the last.")
        indexes = {
            "first": 0,
            "prev": page.index - 1,
            "self": page.index,
            "next": page.index + 1,
            "last": last,
        }
        return str(indexes[relation] + self.base)

    def keywords(self) -> JsonObject:
        return {"type": "integer", "minimum": self.base}

    def describe(self) -> str:
        return f"is the number of a page, from {self.base}"


@dataclass(frozen=True)
class End(Window):
    """A parameter gives the place at which a list stops, or both of its ends.

    Example: `_start=2&_end=5`, `range=[2,4]`, and the header `Range: 2-4`.
    Near miss: `range=18-65` keeps the people of those ages.
    """

    role = "end"

    inclusive: bool = False
    both: bool = False

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        if self.both:
            if not (span := SPAN.fullmatch(",".join(texts))):
                refuse("query-not-accepted", f"{quoted(','.join(texts))} is not a range of two places.")
            request.offset, texts = int(span[1]), (str(int(span[2])),)
        request.end = _whole_number(texts, 0) + self.inclusive

    def keywords(self) -> JsonObject:
        return {} if self.both else super().keywords()

    def describe(self) -> str:
        return "is the range of places to list" if self.both else "is the place at which the list stops"


def _whole_number(texts: Texts, least: int) -> int:
    if len(texts) != 1 or not is_digits(texts[0]) or int(texts[0]) < least:
        sent = quoted(",".join(texts))
        refuse("query-not-accepted", f"Paging takes one whole number from {least} here, and not {sent}.")
    return int(texts[0])
