"""Flaws of real recordings that say nothing about the application."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

from tracetwin.core.messages import Capture, Exchange
from tracetwin.routes import segments
from tracetwin.routes.shapes import is_listing
from tracetwin.routes.spellings import looks_generated
from tracetwin.values.data import frozen, grouped


def without_duplicates(capture: Capture) -> Capture:
    """An entry that repeats another to the instant was written twice, as when two exports are joined."""
    kept: dict[Hashable, Exchange] = {}
    for exchange in capture.exchanges:
        call, answer = exchange.call, exchange.answer
        content = frozen([call.method, call.target, call.body, answer.status, answer.body])
        kept.setdefault((exchange.started, exchange.ended, content), exchange)
    if not (dropped := len(capture.exchanges) - len(kept)):
        return capture
    return replace(
        capture, exchanges=tuple(kept.values()), left_out=capture.left_out | {"duplicate": dropped}
    )


def ignores_trailing_slashes(exchanges: Sequence[Exchange]) -> bool:
    """Whether some path succeeded both with a trailing slash and without, and none answered otherwise."""
    places = grouped((exchange for exchange in exchanges if exchange.succeeded), _place).values()
    both = [calls for calls in places if len(set(map(_has_slash, calls))) > 1]
    kinds = ({is_listing(call.answer.body) for call in calls if call.call.method == "GET"} for calls in both)
    return bool(both) and all(len(answers) < 2 for answers in kinds)


def with_usual_slashes(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Each path spelled as most like it are, or else as most of all paths are."""
    votes: Counter[Hashable] = Counter()
    for exchange in exchanges:
        votes[_place(exchange)] += 1 if _has_slash(exchange) else -1
    respelled = []
    for exchange in exchanges:
        vote = votes[_place(exchange)]
        slash = (vote if abs(vote) > 1 else votes.total()) > 0
        path = exchange.call.path.removesuffix("/") + "/" * slash or "/"
        is_redirect = 300 <= exchange.answer.status < 400
        respelled.append(
            exchange if is_redirect else replace(exchange, call=replace(exchange.call, path=path))
        )
    return respelled


def _has_slash(exchange: Exchange) -> bool:
    return exchange.call.path.endswith("/")


def _place(exchange: Exchange) -> Hashable:
    texts = segments(exchange.call.path.removesuffix("/"))
    return tuple("" if looks_generated(text) else text for text in texts)
