"""What the answer to a list says about its page, and about how to get the others."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from tracetwin.core.context import EvalContext, Page, refuse
from tracetwin.core.parts import Expression
from tracetwin.language.apply import applied, template
from tracetwin.language.cases import Case, when
from tracetwin.language.doubts import Assumed, Refused
from tracetwin.language.inputs import Constant
from tracetwin.language.lists.arguments import arguments_of
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, quoted
from tracetwin.values.text import Query, parse_query

# These are null where there is no such page, place or size.
_OPTIONAL_FIGURES: dict[str, Callable[[Page], Json]] = {
    "the next page's number": lambda page: page.index + 2 if page.has_next else None,
    "the previous page's number": lambda page: page.index or None,
    "the next page's offset": lambda page: page.end if page.has_next else None,
    "the previous page's offset": lambda page: (
        max(page.offset - (page.limit or page.offset), 0) if page.offset else None
    ),
    "the size of a page": lambda page: page.limit,
    "the first entity's place": lambda page: page.offset + 1 if page.shown else None,
    "the last entity's place": lambda page: page.end if page.shown else None,
}
FIGURES: dict[str, Callable[[Page], Json]] = {
    "whether there is a next page": lambda page: page.has_next,
    "whether there is a page before": lambda page: page.offset > 0,
    "whether there are several pages": lambda page: page.has_next or page.offset > 0,
    "whether it is the last page": lambda page: not page.has_next,
    "whether it is the first page": lambda page: page.offset == 0,
    "whether the page is empty": lambda page: not page.shown,
    **_OPTIONAL_FIGURES,
    "the number of entities": lambda page: page.total,
    "the number of entities on the page": lambda page: len(page.shown),
    "the number of pages": lambda page: page.count,
    "the number of pages, or 1": lambda page: page.count or 1,
    "the page's number": lambda page: page.index + 1,
    "the page's number from 0": lambda page: page.index,
    "the offset": lambda page: page.offset,
    "the offset from 1": lambda page: page.offset + 1,
    "the offset of the page's end": lambda page: page.end,
    "the last entity's offset": lambda page: page.end - 1,
    "the number of entities after the page": lambda page: max(page.total - page.end, 0),
}
RELATIONS = {name: name for name in ("next", "prev", "first", "last", "self")}
RELATIONS |= {"previous": "prev", "current": "self"}
# When a link is given, unless it always is.
OCCASIONS = {
    "next": "whether there is a next page",
    "prev": "whether there is a page before",
    "several": "whether there are several pages",
}
_LINK = re.compile(r'<([^<>]*)>; ?rel="(\w+)"')


@dataclass(frozen=True)
class PageFigure(Expression):
    """A number or a flag says where a page stands.

    Example: `X-WP-TotalPages: 3` for seven posts, three to a page.
    """

    about_the_page = True

    figure: str

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return FIGURES[self.figure](page_in(context))

    def describe(self) -> str:
        return self.figure


@dataclass(frozen=True)
class IsPaged(Expression):
    """Whether the call asks for a page.

    Example: `X-Total-Count` comes with `_page=1&_limit=4`, and not with the plain list.
    """

    about_the_page = True

    recorded: tuple[tuple[str, ...], ...]  # the sets of paging arguments that calls sent

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        sent = set(page_in(context).sent)
        if sent and not any(map(sent.issuperset, self.recorded)):
            names = ", ".join(map(quoted, sorted(sent)))
            context.assume("in-doubt", f"No recorded call pages by {names} alone.")
        return bool(sent)

    def describe(self) -> str:
        return "a page is asked for"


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
                refuse("unknown-value", f"The answer repeats {quoted(self.name)}, whose default is unknown.")
            return self.default
        text = ",".join(texts)
        if self.number and re.fullmatch(r"-?[0-9]{1,30}", text):
            return int(text)
        return text == "true" if self.number and text in ("true", "false") else text

    def describe(self) -> str:
        return f"the argument {quoted(self.name)}"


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
    base: str = ""  # the start of the path, which a relative address leaves out
    space: str = "+"  # where that is a space, nothing at all is escaped
    omitted: tuple[str, ...] = ()  # the arguments that it does not repeat, though it repeats others

    def address(self, context: EvalContext, relation: str, seen: Json) -> str:
        page = page_in(context)
        is_all = not page.pagers and not page.has_next  # so the first page, and the last, is this one
        changes, dropped = {}, None
        if not is_all and (relation != "self" or page.sent or self.sized):
            name = page.pager("cursor", "number", "offset") or ""
            shown = dict(parse_query(seen.partition("?")[2])).get(name) if isinstance(seen, str) else None
            position = {name: _leading_to(context, relation, name, shown)}
            size_name = page.pager("size")
            size = {size_name: str(page.limit)} if self.sized and size_name and page.limit else {}
            changes = position | size if self.size_last else size | position
            may_be_bare = self.bare_first and page.pagers[name].role != "cursor"
            if may_be_bare and position[name] == _leading_to(context, "first", name):
                dropped = name
        query = [(name, changes.get(name, value)) for name, value in context.call.query if self.repeats]
        for added in (changes.items(), self.defaults):
            query += [pair for pair in added if pair[0] not in dict(query)]
        query = [pair for pair in query if pair[0] not in (dropped, *self.omitted)]
        if self.sorted:
            query.sort(key=lambda pair: pair[0])
        start = "" if self.origin is None else self.origin + context.call.path.removeprefix(self.base)
        return start + ("?" + "&".join(map(self.spell, query)) if query else "")

    def spell(self, argument: tuple[str, str]) -> str:
        if self.space == " ":
            return "=".join(argument)
        return "=".join(quote(text, safe=self.unescaped).replace("%20", self.space) for text in argument)


@dataclass(frozen=True)
class PageLink(Expression):
    """The address of another page; with no style, only the cursor that leads to it.

    Example: `"next": "https://app.example/sites/?limit=3&offset=3"`, and `X-Next-Token: edge`.
    """

    about_the_page = True

    relation: str
    style: LinkStyle | None = None

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if self.style:
            return self.style.address(context, self.relation, seen)
        shown = seen if isinstance(seen, str) and "?" not in seen else None
        return _leading_to(context, self.relation, page_in(context).pager("cursor") or "", shown)

    def describe(self) -> str:
        return f"the {'address' if self.style else 'cursor'} of the {self.relation} page"


@dataclass(frozen=True)
class LinkArray(Expression):
    """An array holds a link for each relation that the page has.

    Example: `"links": [{"rel": "self", "href": "…"}, {"rel": "next", "href": "…"}]`.
    """

    key: str  # the member of a link that names its relation
    links: Expression  # an object, with a member for each relation
    none: Json = ABSENT

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        links = self.links.evaluate(context, by_relation(seen, self.key))
        return UNKNOWN if links is UNKNOWN else list(links.values()) or self.none

    def describe(self) -> str:
        return f"an array of the links {self.links.describe()}"


@dataclass(frozen=True)
class LinkHeader(Expression):
    """A `Link` header gives the addresses of other pages.

    Example: `<…?page=2>; rel="next", <…?page=3>; rel="last"`.
    """

    about_the_page = True

    relations: tuple[tuple[str, str], ...]  # each with the occasion on which it is given
    style: LinkStyle
    separator: str
    none: Json = ABSENT

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        page, recorded = page_in(context), page_links(seen)
        links = [
            f'<{self.style.address(context, RELATIONS[name], recorded.get(name))}>; rel="{name}"'
            for name, occasion in self.relations
            if is_occasion(occasion, page)
        ]
        if page.offset and "prev" not in dict(self.relations).values() and not page.pager("cursor"):
            context.assume("in-doubt", "No recorded answer shows a link to an earlier page.")
        return self.separator.join(links) or self.none

    def describe(self) -> str:
        return "links to other pages: " + ", ".join(name for name, _ in self.relations)


def page_figure(figure: str, text: bool = False, none: Json = None, blank_shown: bool = False) -> Expression:
    """A figure as an answer spells it. `none` stands where there is no such figure."""
    shown = applied("as text", PageFigure(figure)) if text else PageFigure(figure)
    blank: Expression = Constant(none)
    if figure.endswith("place") and not blank_shown:
        blank = Assumed(blank, "No recorded answer shows where an empty page starts or ends.", "in-doubt")
    return Case(PageFigure(figure), (None,), (blank,), shown) if figure in _OPTIONAL_FIGURES else shown


def page_range(unit: str, counted: bool) -> Expression:
    """A text such as `posts 0-4/27`."""
    total = PageFigure("the number of entities") if counted else Constant("*")
    ends = PageFigure("the offset"), PageFigure("the last entity's offset")
    why = "The range of an empty page has several spellings."
    empty = Assumed(template([f"{unit}*/", ""], [total]), why, "in-doubt")
    return when(
        PageFigure("whether the page is empty"), empty, template([unit, "-", "/", ""], [*ends, total])
    )


def page_link(relation: str, style: LinkStyle | None, none: Json = None) -> Expression:
    """An address where there is such a page. With no style, the recording shows only that there was none."""
    unshown = Refused(f"No recorded answer shows how it points to the {relation} page.")
    link = PageLink(relation, style) if style else unshown
    return when(PageFigure(OCCASIONS[relation]), link, Constant(none)) if relation in OCCASIONS else link


def next_cursor(none: Json = None, always: bool = False, number: bool = False) -> Expression:
    """If it is given `always`, the last page too names its last entity."""
    cursor = applied("as a whole number", PageLink("next")) if number else PageLink("next")
    if always:
        return when(PageFigure("whether the page is empty"), Constant(none), cursor)
    return when(PageFigure(OCCASIONS["next"]), cursor, Constant(none))


def when_paged(expression: Expression, shown_with: tuple[tuple[str, ...], ...]) -> Expression:
    return when(IsPaged(shown_with), expression, Constant(ABSENT))


def is_occasion(occasion: str, page: Page) -> bool:
    return occasion not in OCCASIONS or bool(FIGURES[OCCASIONS[occasion]](page))


def page_links(value: Json) -> dict[str, str]:
    found = _LINK.findall(value) if isinstance(value, str) else []
    return {relation: url for url, relation in found if relation in RELATIONS}


def by_relation(links: Json, key: str) -> JsonObject:
    elements = links if isinstance(links, list) else []
    return {str(link.get(key)): link for link in elements if isinstance(link, dict)}


def page_in(context: EvalContext) -> Page:
    if context.page is None:
        refuse("unknown-value", "The answer describes a page, and this call lists nothing.")
    return context.page


def _leading_to(context: EvalContext, relation: str, name: str, seen: str | None = None) -> str:
    """The value of a paging parameter that asks for another page."""
    page = page_in(context)
    if name not in page.pagers:
        refuse("unknown-value", f"No recorded call shows how to ask for the {relation} page.")
    if page.limit is None and page.offset and relation in ("prev", "last"):
        refuse("unknown-value", f"The {relation} page depends on a default size that was not recorded.")
    return page.pagers[name].leading_to(relation, page, context, seen)
