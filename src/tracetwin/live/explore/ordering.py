"""Trying a list's sorts and pages."""

from collections.abc import Iterable
from functools import partial

from tracetwin.core.messages import Answer
from tracetwin.live.explore.chart import objects_in
from tracetwin.live.explore.lists import DIRECTIONS, POSITIONS, SIZES, SORTS, LiveList
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, is_scalar
from tracetwin.values.text import Query

_SORTS_TRIED = 4


def reverse_recorded(live: LiveList, recorded: list[Query]) -> None:
    """A recorded sort may go by a word that is no field's name."""
    opposite = {"asc": "desc", "desc": "asc"}
    for query in recorded:
        if any(value in opposite for _, value in query):
            live.send(tuple((name, opposite.get(value, value)) for name, value in query))
        elif len(query) == 1 and query[0][0] in SORTS:
            [(name, field)] = query
            live.changes(((name, field[1:] if field.startswith("-") else f"-{field}"),))


def try_sorts(live: LiveList, columns: Iterable[str]) -> list[tuple[str, str]]:
    """Gives a sort that worked, descending if it can."""
    shown = objects_in(live.plain_body, live.collection.id_field)
    names = [pointers.head(at) for at in columns if not pointers.tail(at)]
    names = [name for name in names if name not in live.collection.type.formulas]
    fields = {name: [each.get(name) for each in shown] for name in names}
    fields = {n: held for n, held in fields.items() if all(map(is_scalar, held)) and len(set(held)) > 1}
    by_use = sorted(fields, key=lambda name: (_is_ascending(fields[name]), bool(read_clock(fields[name][0]))))
    if not by_use:
        return []
    tries = ((name, field) for field in by_use[:3] for name in live.conventions.among(SORTS))
    name, lead = next((pair for pair in tries if _sorts(live, *pair, fields[pair[1]])), ("", ""))
    if not name:
        return []
    by_use.sort(key=lambda field: field != lead)
    ascending = live.ids(live.send(((name, by_use[0]),)))
    ways: list[Query] = [((name, by_use[0]), (each, "desc")) for each in DIRECTIONS if each != name]
    ways.append(((name, f"-{by_use[0]}"),))
    turning = (each for each in ways if live.changes(each, by=lambda a: live.ids(a) not in ([], ascending)))
    way = next(turning, ())
    for field in by_use[:_SORTS_TRIED]:
        if live.changes(((name, field),), by=partial(_is_sorted_by, live, field)) and way:
            live.send(((name, field), way[1]) if way[1:] else ((name, f"-{field}"),))
    for direction, _ in way[1:]:
        live.send(((name, by_use[0]), (direction, "asc")))
    return list(way) or [(name, by_use[0])]


def _sorts(live: LiveList, name: str, field: str, held: list[Json]) -> bool:
    if _is_ascending(held):
        worked = live.changes(((name, f"-{field}"),))
    else:
        worked = live.changes(((name, field),), by=partial(_is_sorted_by, live, field))
    live.conventions.note(name, worked)
    return worked


def _is_sorted_by(live: LiveList, field: str, answer: Answer) -> bool:
    shown = [each.get(field) for each in objects_in(answer.body, live.collection.id_field)]
    return len(shown) > 1 and all(map(is_scalar, shown)) and _is_ascending(shown)


def try_pages(live: LiveList) -> list[tuple[str, str]]:
    """Gives a small page size, if the list takes one."""
    few = "2" if len(live.plain) > 2 else "1"
    size = live.first_that_works(SIZES, few)
    positions = live.conventions.among(POSITIONS)
    if not size:  # some lists take a size only together with a page
        pairs = [(each, "page") for each in live.conventions.among(SIZES)[:3]]
        size = next((name for name, page in pairs if live.changes(((page, "1"), (name, few)))), None)
    if not size:
        return []
    first = live.ids(live.walk(((size, few),)))
    for position in positions:
        query = ((position, "2"), (size, few))
        worked = live.changes(query, by=lambda answer: live.ids(answer) not in ([], first))
        live.conventions.note(position, worked)
        if worked:
            for count, place in ((few, "1"), ("3", "2"), ("3", "40")):
                live.send(((position, place), (size, count)))
            live.send(((position, "2"),))
    for count in ("3", "100"):
        live.send(((size, count),))
    return [(size, few)]


def _is_ascending(held: list[Json]) -> bool:
    keys = [(isinstance(value, str), value) for value in held]
    folded = [(is_text, value.casefold() if is_text else value) for is_text, value in keys]
    return keys == sorted(keys) or folded == sorted(folded)
