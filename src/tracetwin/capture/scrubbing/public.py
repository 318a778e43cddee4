"""Values that look like credentials and are not: the ids of entities, and paging cursors."""

import re
from collections.abc import Iterator, Sequence

from tracetwin.capture.scrubbing.looks import is_card_number
from tracetwin.capture.scrubbing.names import Secrecy, is_id, is_paging, is_reference, may_be_id, secrecy
from tracetwin.core.messages import Exchange
from tracetwin.values.data import Json
from tracetwin.values.ids import is_uuid
from tracetwin.values.text import decode_segment, parse_query

_PAGING_LINK = re.compile(r"<([^<>]*)>[^<]{0,80}rel=\"?(?:next|prev|first|last)")
_CHOSEN_NAME = re.compile(r"[a-z]{1,12}(?:[-_][a-z]{1,12}){0,4}")


def public_values(exchanges: Sequence[Exchange]) -> Iterator[str]:
    for exchange in exchanges:
        yield from _ids_and_cursors(exchange)
        yield from _listed_keys(exchange)
    yield from _fellow_addresses(exchanges)


def _fellow_addresses(exchanges: Sequence[Exchange]) -> Iterator[str]:
    """Where a call addresses one entity by its `key` or `token`, that field is the id of the others too.

    A generated one may still be a credential, if it is called a token or its collection is called `keys`.
    """
    addresses: dict[str, set[str]] = {}  # by collection
    held: dict[tuple[str, str], set[str]] = {}  # by collection and field
    for exchange in (exchange for exchange in exchanges if exchange.answer.ok):
        path = exchange.call.path.rstrip("/")
        parent, _, last = path.rpartition("/")
        addresses.setdefault(parent, set()).add(decode_segment(last))
        for holder, _ in _objects(exchange.answer.body, ""):
            for name, value in holder.items():
                if (
                    isinstance(value, str)
                    and secrecy(name)
                    and may_be_id(name)
                    and not any(map(is_id, holder))
                ):
                    for collection in (path, parent):
                        held.setdefault((collection, name), set()).add(value)
    for (collection, name), values in held.items():
        if not values.isdisjoint(addresses.get(collection, ())):
            is_plain_id = name.lower() == "key" and not _names_secrets(collection)
            yield from (value for value in values if is_plain_id or _CHOSEN_NAME.fullmatch(value))


def _listed_keys(exchange: Exchange) -> Iterator[str]:
    """The UUIDs in `"keys": […]`, with which a store lists what it holds."""
    if exchange.call.method == "GET" and not _names_secrets(exchange.call.path):
        for holder, outer in _objects(exchange.answer.body, ""):
            if isinstance(keys := holder.get("keys"), list) and not secrecy(outer):
                yield from (key for key in keys if isinstance(key, str) and is_uuid(key))


def _names_secrets(path: str) -> bool:
    return any(secrecy(segment) is not Secrecy.NONE for segment in path.split("/")[-2:])


def _ids_and_cursors(exchange: Exchange) -> Iterator[str]:
    call, answer = exchange.call, exchange.answer
    is_read = call.method == "GET" and answer.ok
    address = decode_segment(call.path.rstrip("/").rpartition("/")[2]) if is_read else None
    links = _PAGING_LINK.findall(answer.headers.get("link", ""))
    links += [value for name, value in answer.headers.items() if is_paging(name)]
    for holder, outer in _objects(answer.body, ""):
        for name, value in holder.items():
            if is_reference(name) and isinstance(value, str) and is_card_number(value):
                yield value  # one id in ten of that length has a right check digit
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
