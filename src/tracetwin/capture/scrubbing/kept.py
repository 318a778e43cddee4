"""Where scrubbed exchanges still hold values that look random, for a person to judge."""

import re
from collections.abc import Collection, Iterable, Iterator

from tracetwin.capture.scrubbing.looks import is_opaque
from tracetwin.capture.scrubbing.names import is_paging, is_reference
from tracetwin.core.messages import Exchange
from tracetwin.values import pointers
from tracetwin.values.data import quoted

_PIECE = re.compile(r"[\w+=-]{16,}", re.ASCII)


def random_values_kept(exchanges: Iterable[Exchange], replaced: Collection[str]) -> dict[str, int]:
    """How many different ones each place holds. Ids, cursors and the places in `replaced` are left out."""
    found: dict[str, set[str]] = {}
    explained: set[str] = set()
    for part, name, text in (named for exchange in exchanges for named in _texts(exchange)):
        pieces = set(filter(is_opaque, _PIECE.findall(text)))
        if not pieces:
            continue
        place = quoted(f"{part} {name}".strip())[1:-1]
        if place in replaced or is_reference(name) or is_paging(name) or name == "etag":
            explained |= pieces
        else:
            found.setdefault(place, set()).update(pieces)
    counts = {place: len(pieces - explained) for place, pieces in sorted(found.items())}
    return {place: count for place, count in counts.items() if count}


def _texts(exchange: Exchange) -> Iterator[tuple[str, str, str]]:
    call, answer = exchange.call, exchange.answer
    yield "path", "", call.path
    for name, value in call.query:
        yield "query", name, value
    for name, value in (call.all_headers | answer.headers).items():
        if name != "set-cookie":  # whose values are all stand-ins
            yield "header", name, value
    for body in (call.body, answer.body):
        for at, leaf in pointers.leaves(body):
            if isinstance(leaf, str):
                yield "body", pointers.last_name(at), leaf
