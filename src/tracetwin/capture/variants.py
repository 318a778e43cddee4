"""Request headers that a recording shows to choose the answer, such as `Accept` or an API's version."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracetwin.capture.bodies import media_type
from tracetwin.capture.headers import OUTCOME_HEADERS
from tracetwin.core.messages import Call, Exchange, may_write
from tracetwin.values.data import UNKNOWN, frozen

# With such a name one pair of reads is evidence enough.
_LIKELY = re.compile(
    r"accept(-(language|profile))?|.*(account|format|locale|org|organi[sz]ation|project|tenant|version|workspace).*"
)
_OF_THE_CLIENT = re.compile(r"cache-control|origin|pragma|referer|.*(user-agent|client|sdk|stainless).*")
_ANY_ANSWER = ("*/*", "application/*", "application/json", "text/html")  # what clients accept by default


def variant_of(call: Call, name: str) -> str:
    """What a call's header asks for; empty if nothing in particular."""
    value = call.headers.get(name) or call.other_headers.get(name, "")
    if name != "accept":
        return value
    first = value.partition(",")[0].strip()
    return "" if media_type(first) in _ANY_ANSWER and "version" not in first else first


def choosing_headers_of(call: Call) -> list[str]:
    return [name for name in call.headers if name not in OUTCOME_HEADERS]


def with_headers_compared(call: Call, names: frozenset[str]) -> Call:
    """The call with these of its other headers among those that tell it from another call."""
    chosen = {name: value for name, value in call.other_headers.items() if name in names}
    if not chosen:
        return call
    others = {name: value for name, value in call.other_headers.items() if name not in names}
    return replace(call, headers=call.headers | chosen, other_headers=others)


def with_choosing_headers(exchanges: tuple[Exchange, ...]) -> tuple[Exchange, ...]:
    repeats = list(_like_reads(exchanges))
    names = {name for reads in repeats for read in reads for name in read.call.other_headers}
    choosing = frozenset(name for name in names if _chooses(name, repeats))
    if not choosing:
        return exchanges
    return tuple(
        replace(exchange, call=with_headers_compared(exchange.call, choosing)) for exchange in exchanges
    )


def _like_reads(exchanges: Sequence[Exchange]) -> Iterator[list[Exchange]]:
    """Reads that differ in nothing but their other headers, with no write between them."""
    groups: dict[tuple[object, ...], list[Exchange]] = {}
    writes = 0
    for exchange in exchanges:
        call = exchange.call
        if may_write(call.method):
            writes += 1
        elif exchange.answer.ok and exchange.answer.body is not UNKNOWN:
            key = writes, str(call), frozen(call.body), frozen(call.headers)
            groups.setdefault(key, []).append(exchange)
    return (reads for reads in groups.values() if len(reads) > 1)


def _chooses(name: str, repeats: list[list[Exchange]]) -> bool:
    """Whether, for some read, each value of the header has one answer, and not all have the same."""
    if _OF_THE_CLIENT.fullmatch(name):
        return False
    for reads in repeats:
        values = Counter(variant_of(read.call, name) for read in reads)
        # A request's id is new on every call, and so may be an answer that shows the time.
        if len(values) < 2 or not (_LIKELY.fullmatch(name) or len(values) < len(reads)):
            continue
        pairs = {(variant_of(read.call, name), frozen(read.answer.body)) for read in reads}
        if len(pairs) == len(values) and len({answer for _, answer in pairs}) > 1:
            return True
    return False
