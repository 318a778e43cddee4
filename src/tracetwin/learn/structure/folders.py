"""Stores whose keys hold slashes, and whose lists show one folder at a time: `["mail", "harbour/"]`."""

from collections.abc import Iterable

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import MOST_ENVELOPE_DEPTH
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import Packing
from tracetwin.learn.structure.variants import Variant, shape_of, usable
from tracetwin.values import pointers

_ENTRIES = Packing(inside=None, id_name="path", id_at="", in_folder=True)


def names_listed(exchanges: Iterable[Exchange]) -> dict[str, str]:
    """The texts in the answers' arrays, each with the pointer of its array."""
    return {
        entry: at
        for exchange in exchanges
        for at, value in pointers.walk(exchange.answer.body, arrays=False)
        if isinstance(value, list) and at.count("/") <= MOST_ENVELOPE_DEPTH
        for entry in value
        if isinstance(entry, str)
    }


def folder_listings(layout: Layout) -> dict[str, Variant]:
    """By tool, the calls that list a folder. The same route may read an entity with other arguments."""
    listings = {}
    for keyed in {shape_of(route.template) for route in layout.routes if route.template.endswith("+}")}:
        routes = [*layout.routes_at(keyed[:-1]), *layout.routes_at(keyed)]
        reads = [route for route in routes if route.tool not in layout.writing]
        listed = names_listed(exchange for route in reads for exchange in layout.recorded(route))
        for at in [at for entry, at in listed.items() if is_folder(entry)][:1]:
            for route in reads:
                recorded = usable(layout.recorded(route))
                if calls := [
                    call for call in recorded if isinstance(pointers.get(call.answer.body, at), list)
                ]:
                    listings[route.tool] = Variant(route, calls, writes=False, pointer=at, packing=_ENTRIES)
    return listings


def is_folder(entry: str) -> bool:
    return entry.find("/") == len(entry) - 1 > 0
