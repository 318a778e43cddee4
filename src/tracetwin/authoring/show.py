"""A recording in few tokens."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tracetwin.authoring.shorthand import Shorthand
from tracetwin.core.messages import VALIDATORS, Exchange
from tracetwin.routes import line_of
from tracetwin.twin.model import Model
from tracetwin.values.clocks import Spelling
from tracetwin.values.data import ABSENT, UNKNOWN, Json, dumps, frozen

_TIME = Spelling("iso", 3, zone="Z")


class Labelled(NamedTuple):
    label: str  # "12" in the first recording, and "casual:12" in another
    exchange: Exchange


def timeline(exchanges: Sequence[Labelled]) -> Iterator[str]:
    """A line for each exchange. What all of them share stands once, at the top."""
    usual = _usual_headers([exchange for _, exchange in exchanges])
    if usual:
        yield f"Unless shown, wherever they apply: {_headers(usual)}"
    yield from _lines(exchanges, usual, Shorthand())


def by_route(model: Model, exchanges: Sequence[Labelled]) -> Iterator[str]:
    usual, shorthand = _usual_headers([exchange for _, exchange in exchanges]), Shorthand()
    if usual:
        yield f"Unless shown, wherever they apply: {_headers(usual)}"
    groups: dict[str, list[Labelled]] = {}
    for labelled in exchanges:
        groups.setdefault(route_line(model, labelled.exchange), []).append(labelled)
    for line in sorted(groups, key=lambda line: line.partition(" ")[2]):
        yield ""
        yield line
        yield from _lines(groups[line], usual, shorthand)


def in_full(label: str, exchange: Exchange) -> Iterator[str]:
    call, answer = exchange.call, exchange.answer
    yield f"#{label} {call} at {_TIME.spell(exchange.started)}"
    yield from (f"> {name}: {value}" for name, value in call.all_headers.items())
    if call.body is not ABSENT:
        yield f"> {_whole(call.body)}"
    yield f"< {answer.status} {answer.content_type}".rstrip()
    yield from (f"< {name}: {value}" for name, value in answer.headers.items())
    if answer.body is not ABSENT:
        yield f"< {_whole(answer.body)}"


def route_line(model: Model, exchange: Exchange) -> str:
    match = model.router.match(exchange.call)
    return line_of(match[0]) if match else f"{exchange.call.method} {exchange.call.path}"


def is_of_route(model: Model, exchange: Exchange, text: str) -> bool:
    """Whether a route's line or the call holds a text, whatever the names of the parameters."""
    wanted = _unnamed(text)
    return wanted in _unnamed(route_line(model, exchange)) or wanted in _unnamed(str(exchange.call))


def _unnamed(line: str) -> str:
    return re.sub(r"\{[^{}]*\}", "{}", line).lower()


def _lines(exchanges: Iterable[Labelled], usual: dict[str, str], shorthand: Shorthand) -> Iterator[str]:
    last: dict[object, Labelled] = {}
    for _, group in groupby(
        exchanges, key=lambda labelled: (_asked(labelled.exchange), _answered(labelled.exchange))
    ):
        (label, exchange), *repeats = group
        call, answer = exchange.call, exchange.answer
        sent, answered = (_unusual(headers, usual) for headers in _both_headers(exchange))
        request = [str(call), _headers(sent), shorthand.of(call.body, f"{label} sent")]
        earlier = last.get(_asked(exchange))
        if earlier and earlier.exchange.answer.status == answer.status:
            body = shorthand.since(earlier.exchange.answer.body, earlier.label, answer.body, label)
        else:
            body = shorthand.of(answer.body, label)
        last[_asked(exchange)] = Labelled(label, exchange)
        times = f"({len(repeats) + 1} times)" if repeats else ""
        yield " ".join(
            filter(None, [f"#{label}", *request, "->", str(answer.status), _headers(answered), body, times])
        )


def _asked(exchange: Exchange) -> object:
    return str(exchange.call), frozen(exchange.call.body), *exchange.call.headers.items()


def _answered(exchange: Exchange) -> object:
    return exchange.answer.status, frozen(exchange.answer.body)


def _both_headers(exchange: Exchange) -> tuple[dict[str, str], dict[str, str]]:
    """The request's and the answer's. An answer's name starts with `<`, to keep the two apart."""
    answer = exchange.answer
    answered = {"content-type": answer.content_type} | answer.headers
    return exchange.call.all_headers, {
        f"<{name}": value for name, value in answered.items() if value and name not in VALIDATORS
    }


def _usual_headers(exchanges: Sequence[Exchange]) -> dict[str, str]:
    """Those with one value on most exchanges, or on most that have a body."""
    counts = Counter(
        pair for exchange in exchanges for side in _both_headers(exchange) for pair in side.items()
    )
    with_body = sum(exchange.call.body is not ABSENT for exchange in exchanges)
    return {
        name: value
        for (name, value), number in counts.items()
        if number > 1 and 2 * number > (with_body if name == "content-type" else len(exchanges))
    }


def _unusual(headers: dict[str, str], usual: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if usual.get(name) != value}


def _headers(headers: dict[str, str]) -> str:
    return " ".join(f"[{name}: {value}]" for name, value in headers.items())


def _whole(body: Json) -> str:
    return "(a body that the recording did not keep)" if body is UNKNOWN else dumps(body)
