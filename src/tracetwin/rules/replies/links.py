"""What an answer says about how to get other pages."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations, product
from urllib.parse import urlencode

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.queries.cursor import Cursor
from tracetwin.rules.queries.pages import ListPage
from tracetwin.rules.queries.paging import Limit
from tracetwin.rules.replies.page_figure import OfPage, page_in, pages_of
from tracetwin.values.data import ABSENT, Json, distinct, is_integer
from tracetwin.values.ids import is_digits
from tracetwin.values.text import Query, parse_query, words

_RELATIONS = {"next": "next", "prev": "prev", "previous": "prev", "first": "first", "last": "last"} | {
    "self": "self",
    "current": "self",
}
_OCCASIONS: dict[str, Callable[[ListPage], bool]] = {
    "next": lambda page: page.has_next,
    "prev": lambda page: page.offset > 0,
    "several": lambda page: page.has_next or page.offset > 0,
    "always": lambda page: True,
}
_USUAL_ORDERS = (
    ("next", "last", "first", "prev"),
    ("first", "prev", "next", "last"),
    ("prev", "next", "last", "first"),
)
_LINK = re.compile(r'<([^<>]*)>; ?rel="(\w+)"')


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

    @staticmethod
    def guesses(url: str, scene: Scene) -> Iterator["LinkStyle"]:
        """The likeliest first: parameters that stand in alphabetical order were probably sorted."""
        address, _, text = url.partition("?")
        if address and scene.call.path not in address:
            return
        origin = address[: address.rindex(scene.call.path)] if address else None
        page, query = page_in(scene), parse_query(text)
        defaults = tuple(pair for pair in query if pair[0] not in (*page.pagers, *dict(scene.call.query)))
        is_sorted = list(dict(query)) == sorted(dict(query))
        sizes = (True, False) if page.pager(Limit) else (False,)
        options = product((True, False), (is_sorted, not is_sorted), (False, True), sizes, ("", ",:[]$*"))
        for repeats, in_order, bare_first, sized, unescaped in options:
            yield LinkStyle(origin, in_order, bare_first, sized, unescaped, repeats, defaults)

    def address(self, scene: Scene, relation: str, seen: Json) -> str:
        page = page_in(scene)
        is_all = not page.pagers and not page.has_next  # so the first page, and the last, is this one
        if is_all or (relation == "self" and not page.sent and not self.sized):
            changes, dropped = {}, None
        else:
            name, value, is_first = page.move(scene, relation)
            if _is_opaque(page) and isinstance(seen, str):
                value = dict(parse_query(seen.partition("?")[2])).get(name, value)
            changes = (page.size_argument() if self.sized else {}) | {name: value}
            dropped = name if is_first and self.bare_first else None
        query = [(name, changes.get(name, value)) for name, value in scene.call.query if self.repeats]
        query += [pair for pair in (*changes.items(), *self.defaults) if pair[0] not in dict(query)]
        query = [pair for pair in query if pair[0] != dropped]
        if self.sorted:
            query.sort(key=lambda pair: pair[0])
        start = "" if self.origin is None else self.origin + scene.call.path
        return start + ("?" + urlencode(query, safe=self.unescaped) if query else "")


@dataclass(frozen=True)
class PageLink(OfPage):
    """A member or header is the address of another page.

    Example: `"next": "https://app.example/sites/?limit=3&offset=3"`, and null on the last page.
    Near miss: `"next"` is the address of an entity.
    """

    relation: str
    style: LinkStyle | None  # None if the recording shows only that there was no such page
    none: Json = None

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        relations = [_RELATIONS[word] for word in words(question.pointer) if word in _RELATIONS]
        if not relations or not pages_of(question) or question.name == "link":
            return
        linked = [each for each in question.examples if each.value and isinstance(each.value, str)]
        none = next((value for value in question.values if value in (None, "", ABSENT)), None)
        if not linked and relations[-1] in ("next", "prev"):
            yield cls(relations[-1], None, none)
        for example in linked[:1]:
            for style in LinkStyle.guesses(example.value, example.scene):
                yield cls(relations[-1], style, none)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        if self.relation in _OCCASIONS and not _OCCASIONS[self.relation](page_in(scene)):
            return self.none
        if self.style is None:
            refuse("unknown-value", f"No recorded answer shows how it points to the {self.relation} page.")
        return self.style.address(scene, self.relation, seen)

    def describe(self) -> str:
        return f"the address of the {self.relation} page"


@dataclass(frozen=True)
class LinkHeader(OfPage):
    """A `Link` header gives the addresses of other pages.

    Example: `<…?page=2>; rel="next", <…?page=3>; rel="last"`.
    Near miss: `<https://app.example/api/>; rel="service"` is the same on every page.
    """

    relations: tuple[tuple[str, str], ...]  # each with the occasion on which it is given
    style: LinkStyle
    separator: str
    none: Json = ABSENT

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        pages = pages_of(question)
        links = [page_links(value) for value in question.values]
        if not pages or not any(links):
            return
        occasions = {}
        for relation in dict.fromkeys(relation for each in links for relation in each):
            given = [relation in each for each in links]
            fitting = [name for name, test in _OCCASIONS.items() if list(map(test, pages)) == given]
            if not fitting:
                return
            occasions[relation] = _RELATIONS[relation] if _RELATIONS[relation] in fitting else fitting[0]
        usual = [
            sorted(occasions, key=lambda each: (*order, _RELATIONS[each]).index(_RELATIONS[each]))
            for order in _USUAL_ORDERS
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
        for style in LinkStyle.guesses(url, example.scene):
            yield cls(tuple((name, occasions[name]) for name in order), style, separator, none)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        page, recorded = page_in(scene), page_links(seen)
        links = [
            f'<{self.style.address(scene, _RELATIONS[name], recorded.get(name))}>; rel="{name}"'
            for name, occasion in self.relations
            if _OCCASIONS[occasion](page)
        ]
        if (
            page.offset
            and not any(occasion == "prev" for _, occasion in self.relations)
            and not page.pager(Cursor)
        ):
            scene.assume("in-doubt", "No recorded answer shows a link to an earlier page.")
        return self.separator.join(links) or self.none

    def describe(self) -> str:
        return "links to other pages: " + ", ".join(name for name, _ in self.relations)


@dataclass(frozen=True)
class NextCursor(OfPage):
    """A member or header is the cursor of the next page.

    Example: `X-Next-Token: edge`, which the next call sends as `next_token`.
    Near miss: a token that no later call sends.
    """

    none: Json = None
    always: bool = False  # whether the last page, too, names its last entity
    number: bool = False

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        pages = pages_of(question)
        named = any(
            word in question.pointer.lower() for word in ("next", "cursor", "token", "after", "continu")
        )
        if (
            pages
            and pages[0].pager(Cursor)
            and named
            and any(isinstance(each, str | int) for each in question.values)
        ):
            for none in distinct(each for each in question.values if each in (None, "", ABSENT)) or [None]:
                yield from (
                    cls(none, always, any(map(is_integer, question.values))) for always in (False, True)
                )

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        page = page_in(scene)
        if not (page.has_next or (self.always and page.shown)):
            return self.none
        _, cursor = page.pager(Cursor) or ("", None)
        if not isinstance(cursor, Cursor):
            refuse("unknown-value", "No recorded call shows the cursor of this list.")
        if cursor.opaque and isinstance(seen, str) and seen and "?" not in seen:
            return seen
        text = page.next_cursor(scene, cursor)
        return int(text) if self.number and is_digits(text) else text

    def describe(self) -> str:
        return "the cursor of the next page"


def _is_opaque(page: ListPage) -> bool:
    return any(isinstance(each, Cursor) and each.opaque for each in page.pagers.values())


def page_links(value: Json) -> dict[str, str]:
    found = _LINK.findall(value) if isinstance(value, str) else []
    return {relation: url for url, relation in found if relation in _RELATIONS}
