"""Values that look like credentials and are not: the ids of entities, and paging cursors."""

import re
from collections.abc import Iterator

from tracetwin.capture.scrubbing.names import is_id, is_paging, may_be_id
from tracetwin.core.messages import Exchange
from tracetwin.values.data import Json
from tracetwin.values.text import decode_segment, parse_query

_PAGING_LINK = re.compile(r"<([^<>]*)>[^<]{0,80}rel=\"?(?:next|prev|first|last)")


def public_values(exchange: Exchange) -> Iterator[str]:
    call, answer = exchange.call, exchange.answer
    is_read = call.method == "GET" and answer.ok
    address = decode_segment(call.path.rstrip("/").rpartition("/")[2]) if is_read else None
    links = _PAGING_LINK.findall(answer.headers.get("link", ""))
    links += [value for name, value in answer.headers.items() if is_paging(name)]
    for holder, outer in _objects(answer.body, ""):
        for name, value in holder.items():
            if not isinstance(value, str):
                continue
            if is_id(name) or (value == address and may_be_id(name) and not any(map(is_id, holder))):
                yield value
            elif is_paging(name) or is_paging(outer):
                links.append(value)

    # What a paging link repeats from its call is the caller's own, and may be a credential.
    sent = {value for _, value in call.query}
    for link in links:
        cursors = [value for _, value in parse_query(link.partition("?")[2])] if "?" in link else [link]
        yield from (cursor for cursor in cursors if cursor not in sent)


def _objects(value: Json, name: str) -> Iterator[tuple[dict[str, Json], str]]:
    """Every object, with the name that it stands under."""
    pending = [(value, name)]
    while pending:
        value, name = pending.pop()
        if isinstance(value, dict):
            yield value, name
            pending.extend((inner, key) for key, inner in value.items() if isinstance(inner, dict | list))
        elif isinstance(value, list):
            pending.extend((inner, name) for inner in value if isinstance(inner, dict | list))
