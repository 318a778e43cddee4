"""Parameters that many applications read alike. A list takes them only as inferences."""

from collections.abc import Iterator

from tracetwin.learn.lists.draft import Draft
from tracetwin.rules.queries.filter import Filter, kind_held
from tracetwin.rules.queries.naming import distance, plain_name
from tracetwin.rules.queries.paging import Limit, Offset, PageNumber
from tracetwin.rules.queries.reading import Parameter, Reading
from tracetwin.rules.queries.search import Search, is_usually_searched, text_fields
from tracetwin.values import pointers

# By the name of a paging parameter, the others that usually come with it.
_COMPANIONS: dict[str, dict[str, Reading]] = {
    "limit": {"offset": Offset(), "page": PageNumber()},
    "offset": {"limit": Limit()},
    "skip": {"limit": Limit()},
    "start": {"limit": Limit()},
    "page": {"per_page": Limit(), "limit": Limit()},
    "perpage": {"page": PageNumber()},
    "pagesize": {"page": PageNumber()},
}


def conventional(draft: Draft, why: str) -> Iterator[Parameter]:
    for parameter in draft.taking("window"):
        plain = plain_name(parameter.name)
        before, found, after = parameter.name.rpartition(plain)
        for name, reading in _COMPANIONS.get(plain, {}).items():
            yield Parameter(before + name + after if found else name, (reading,), None, why)
    if draft.forms[0].route.method != "GET":
        return
    for name, reading in _plain_filters(draft):
        yield Parameter(name, (reading,), None, why, offered=False)


def usual_search(draft: Draft) -> Search | None:
    fields = tuple(filter(is_usually_searched, text_fields(draft.fields)))
    return Search(fields) if fields else None


def _plain_filters(draft: Draft) -> Iterator[tuple[str, Reading]]:
    if search := usual_search(draft):
        yield from (("q", search), ("search", search))
    for pointer, values in draft.fields.items():
        name, rest = pointers.head(pointer), pointers.tail(pointer)
        reading = Filter(pointer, holds=kind_held(values))
        if rest in ("", "/*", "/value"):
            yield name, reading
        elif rest == "/id" and distance(name, pointer) is not None:
            yield f"{name}_id", reading
