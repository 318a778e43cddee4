"""The writes of a capture, in time."""

from bisect import bisect_left, bisect_right

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import MOST_SUSPECTS
from tracetwin.learn.structure.layout import Layout


class Timeline:
    """The writes that may have changed something: any that the application did not turn down."""

    def __init__(self, layout: Layout, starts: tuple[int, ...], idle: set[int]) -> None:
        self._starts = starts
        exchanges = layout.exchanges
        writes = (
            exchanges[n] for n, route in sorted(layout.route_of.items()) if route.tool in layout.writing
        )
        self.ordinals = [
            write.ordinal for write in writes if write.ordinal not in idle and not _turned_down(write)
        ]
        aimed = {n for write in layout.variants if write.writes and write.resource for n in write.ordinals}
        self._opaque = [n for n in self.ordinals if n not in aimed and exchanges[n].answer.status < 500]

    def between(self, first: int, last: int) -> list[int]:
        return self.ordinals[bisect_right(self.ordinals, first) : bisect_left(self.ordinals, last)]

    def none_between(self, first: int, last: int) -> bool:
        return bisect_right(self.ordinals, first) >= bisect_left(self.ordinals, last)

    def is_before_any_write(self, ordinal: int) -> bool:
        start = self._starts[bisect_right(self._starts, ordinal) - 1]
        return self.none_between(start - 1, ordinal + 1)

    def opaque_between(self, first: int, last: int) -> list[int]:
        return self._opaque[bisect_right(self._opaque, first) : bisect_left(self._opaque, last)]

    def suspects(self, first: int, last: int) -> tuple[int, ...]:
        """The writes that could have made a change. One of unknown aim is first, then the latest."""
        end = bisect_left(self.ordinals, last)
        latest = self.ordinals[max(bisect_right(self.ordinals, first), end - MOST_SUSPECTS) : end]
        return tuple(dict.fromkeys([*self.opaque_between(first, last)[::-1][:MOST_SUSPECTS], *latest[::-1]]))


def _turned_down(exchange: Exchange) -> bool:
    return 400 <= exchange.answer.status < 500 or (exchange.answer.ok and not exchange.succeeded)
