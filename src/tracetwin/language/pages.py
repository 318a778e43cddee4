"""What the answer to a list says about its page, and about how to get the others."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression
from tracetwin.language.queries.arguments import arguments_of
from tracetwin.language.queries.cursor import Cursor
from tracetwin.language.queries.pages import ListPage
from tracetwin.values.data import ABSENT, Json, as_text, quoted
from tracetwin.values.ids import is_digits
from tracetwin.values.text import Query, parse_query

FIGURES: dict[str, Callable[[ListPage], int | bool | None]] = {
    "whether there is a next page": lambda page: page.has_next,
    "whether there is a page before": lambda page: page.offset > 0,
    "whether it is the last page": lambda page: not page.has_next,
    "whether it is the first page": lambda page: page.offset == 0,
    "whether the page is empty": lambda page: not page.shown,
    "the next page's number": lambda page: page.index + 2 if page.has_next else None,
    "the previous page's number": lambda page: page.index or None,
    "the next page's offset": lambda page: page.end if page.has_next else None,
    "the previous page's offset": lambda page: page.previous_offset,
    "the size of a page": lambda page: page.limit,
    "the number of pages": lambda page: page.count,
    "the number of pages, or 1": lambda page: page.count or 1,
    "the page's number": lambda page: page.index + 1,
    "the page's number from 0": lambda page: page.index,
    "the offset": lambda page: page.offset,
    "the first entity's place": lambda page: page.offset + 1 if page.shown else None,
    "the offset from 1": lambda page: page.offset + 1,
    "the last entity's place": lambda page: page.end if page.shown else None,
    "the offset of the page's end": lambda page: page.end,
    "the number of entities after the page": lambda page: max(page.total - page.end, 0),
}


RELATIONS = {name: name for name in ("next", "prev", "first", "last", "self")}
RELATIONS |= {"previous": "prev", "current": "self"}


OCCASIONS: dict[str, Callable[[ListPage], bool]] = {
    "next": lambda page: page.has_next,
    "prev": lambda page: page.offset > 0,
    "several": lambda page: page.has_next or page.offset > 0,
    "always": lambda page: True,
}


_LINK = re.compile(r'<([^<>]*)>; ?rel="(\w+)"')


class OfPage(Expression):
    """A value that follows from the page of a list."""


@dataclass(frozen=True)
class PageFigure(OfPage):
    """A number or a flag says where a page stands.

    Example: `X-WP-TotalPages: 3` for seven posts, three to a page.
    """

    figure: str
    text: bool = False
    none: Json = None  # what stands where there is no such figure
    blank_shown: bool = False  # whether an empty page was recorded

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        value = FIGURES[self.figure](page_in(context))
        if value is None and self.figure.endswith("place") and not self.blank_shown:
            context.assume("in-doubt", "No recorded answer shows where an empty page starts or ends.")
        return self.none if value is None else as_text(value) if self.text else value

    def describe(self) -> str:
        return self.figure


@dataclass(frozen=True)
class PageRange(OfPage):
    """A text gives the places of a page's first and last entities, and the total.

    Example: `Content-Range: posts 0-4/27`.
    """

    unit: str
    counted: bool

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        page = page_in(context)
        total = page.total if self.counted else "*"
        if page.shown:
            return f"{self.unit}{page.offset}-{page.end - 1}/{total}"
        context.assume("in-doubt", "The range of an empty page has several spellings.")
        return f"{self.unit}*/{total}"

    def describe(self) -> str:
        return "the range of the page"


@dataclass(frozen=True)
class Asked(Expression):
    """A list's answer repeats an argument.

    Example: `?q=ferry` answers `"query": "ferry"`.
    """

    name: str
    number: bool = False
    default: Json = ABSENT

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        texts = arguments_of(context.call).get(self.name)
        if texts is None:
            if self.default is ABSENT and not context.is_recorded and self.number:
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
    """

    expression: Expression
    shown_with: tuple[tuple[str, ...], ...]  # the sets of paging arguments that it was recorded with

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        sent = set(page_in(context).sent)
        if not sent:
            return ABSENT
        if not any(sent.issuperset(names) for names in self.shown_with):
            context.assume(
                "in-doubt", f"No recorded call pages by {', '.join(map(quoted, sorted(sent)))} alone."
            )
        return self.expression.evaluate(context, seen)

    def describe(self) -> str:
        return f"when a page is asked for, {self.expression.describe()}"


@dataclass(frozen=True)
class LinkStyle:
    """How an application spells the address of another page."""

    origin: str | None  # all that stands before the path; None if the address is only a query
    sorted: bool = False
    bare_first: bool = False  # whether the first page's address has no offset or number
    sized: bool = False  # whether it gives the size, though the call did not
    unescaped: str = ""
    repeats: bool = True  # whether it repeats the call's other arguments
    defaults: Query = ()  # the arguments that it adds where the call sent none
    size_last: bool = False  # whether the size follows the position, where it adds both

    def address(self, context: EvalContext, relation: str, seen: Json) -> str:
        page = page_in(context)
        is_all = not page.pagers and not page.has_next  # so the first page, and the last, is this one
        if is_all or (relation == "self" and not page.sent and not self.sized):
            changes, dropped = {}, None
        else:
            name, value, is_first = page.move(context, relation)
            if _is_opaque(page) and isinstance(seen, str):
                value = dict(parse_query(seen.partition("?")[2])).get(name, value)
            size = page.size_argument() if self.sized else {}
            changes = {name: value} | size if self.size_last else size | {name: value}
            dropped = name if is_first and self.bare_first else None
        query = [(name, changes.get(name, value)) for name, value in context.call.query if self.repeats]
        for added in (changes.items(), self.defaults):
            query += [pair for pair in added if pair[0] not in dict(query)]
        query = [pair for pair in query if pair[0] != dropped]
        if self.sorted:
            query.sort(key=lambda pair: pair[0])
        start = "" if self.origin is None else self.origin + context.call.path
        return start + ("?" + urlencode(query, safe=self.unescaped) if query else "")


@dataclass(frozen=True)
class PageLink(OfPage):
    """A member or header is the address of another page.

    Example: `"next": "https://app.example/sites/?limit=3&offset=3"`, and null on the last page.
    """

    relation: str
    style: LinkStyle | None  # None if the recording shows only that there was no such page
    none: Json = None

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if self.relation in OCCASIONS and not OCCASIONS[self.relation](page_in(context)):
            return self.none
        if self.style is None:
            refuse("unknown-value", f"No recorded answer shows how it points to the {self.relation} page.")
        return self.style.address(context, self.relation, seen)

    def describe(self) -> str:
        return f"the address of the {self.relation} page"


@dataclass(frozen=True)
class LinkHeader(OfPage):
    """A `Link` header gives the addresses of other pages.

    Example: `<…?page=2>; rel="next", <…?page=3>; rel="last"`.
    """

    relations: tuple[tuple[str, str], ...]  # each with the occasion on which it is given
    style: LinkStyle
    separator: str
    none: Json = ABSENT

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        page, recorded = page_in(context), page_links(seen)
        links = [
            f'<{self.style.address(context, RELATIONS[name], recorded.get(name))}>; rel="{name}"'
            for name, occasion in self.relations
            if OCCASIONS[occasion](page)
        ]
        if (
            page.offset
            and not any(occasion == "prev" for _, occasion in self.relations)
            and not page.pager(Cursor)
        ):
            context.assume("in-doubt", "No recorded answer shows a link to an earlier page.")
        return self.separator.join(links) or self.none

    def describe(self) -> str:
        return "links to other pages: " + ", ".join(name for name, _ in self.relations)


@dataclass(frozen=True)
class NextCursor(OfPage):
    """A member or header is the cursor of the next page.

    Example: `X-Next-Token: edge`, which the next call sends as `next_token`.
    """

    none: Json = None
    always: bool = False  # whether the last page, too, names its last entity
    number: bool = False

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        page = page_in(context)
        if not (page.has_next or (self.always and page.shown)):
            return self.none
        _, cursor = page.pager(Cursor) or ("", None)
        if not isinstance(cursor, Cursor):
            refuse("unknown-value", "No recorded call shows the cursor of this list.")
        if cursor.opaque and isinstance(seen, str) and seen and "?" not in seen:
            return seen
        text = page.next_cursor(context, cursor)
        return int(text) if self.number and is_digits(text) else text

    def describe(self) -> str:
        return "the cursor of the next page"


def page_links(value: Json) -> dict[str, str]:
    found = _LINK.findall(value) if isinstance(value, str) else []
    return {relation: url for url, relation in found if relation in RELATIONS}


def _is_opaque(page: ListPage) -> bool:
    return any(isinstance(each, Cursor) and each.opaque for each in page.pagers.values())


def page_in(context: EvalContext) -> ListPage:
    if not isinstance(context.page, ListPage):
        refuse("unknown-value", "The answer describes a page, and this call lists nothing.")
    return context.page
