"""The writes of a capture, in time."""

from bisect import bisect_left, bisect_right

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.layout import Layout


class Timeline:
    """The writes that may have changed something: any that the application did not turn down."""

    def __init__(self, layout: Layout, starts: tuple[int, ...], idle: set[int]) -> None:
        self._starts = starts
        exchanges = layout.exchanges
        written = (
            ordinal
            for route in layout.routes
            if route.tool in layout.writing
            for ordinal in route.ordinals
            if ordinal not in idle
        )
        self.ordinals = sorted(ordinal for ordinal in written if not _turned_down(exchanges[ordinal]))
        aimed = {
            exchange.ordinal
            for variant in layout.variants
            if variant.writes and variant.resource
            for exchange in variant.exchanges
        }
        self.opaque = [
            ordinal
            for ordinal in self.ordinals
            if ordinal not in aimed and exchanges[ordinal].answer.status < 500
        ]

    def between(self, first: int, last: int) -> list[int]:
        return self.ordinals[bisect_right(self.ordinals, first) : bisect_left(self.ordinals, last)]

    def none_between(self, first: int, last: int) -> bool:
        return bisect_right(self.ordinals, first) >= bisect_left(self.ordinals, last)

    def is_before_any_write(self, ordinal: int) -> bool:
        start = self._starts[bisect_right(self._starts, ordinal) - 1]
        return self.none_between(start - 1, ordinal + 1)

    def opaque_between(self, first: int, last: int) -> list[int]:
        return self.opaque[bisect_right(self.opaque, first) : bisect_left(self.opaque, last)]

    def suspects(self, first: int, last: int, limit: int = 200) -> tuple[int, ...]:
        """The writes that could have made a change. One of unknown aim is first, then the latest."""
        end = bisect_left(self.ordinals, last)
        latest = self.ordinals[max(bisect_right(self.ordinals, first), end - limit) : end]
        return tuple(dict.fromkeys([*self.opaque_between(first, last)[::-1][:limit], *latest[::-1]]))


def _turned_down(exchange: Exchange) -> bool:
    return 400 <= exchange.answer.status < 500 or (exchange.answer.ok and not exchange.succeeded)
