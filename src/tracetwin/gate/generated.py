"""Generated values: the ids, tokens and times that a twin makes up, and the application's in their place.

A replay runs each call twice, with another seed, clock and counter offset. A value that differs between the
two runs is generated, whatever code made it. The application's value must then have its shape, and takes its
place in both states. So later calls need no translation, and later answers must show it exactly.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from tracetwin.core.messages import Exchange
from tracetwin.core.state import Row, State
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND, read_clock
from tracetwin.values.data import Json, as_text, equal, is_scalar, kind, loads
from tracetwin.values.ids import is_uuid

Pair = tuple[str, str]  # one generated value, as the two runs spell it

_SKEW = 600 * SECOND  # how far a server's clock may be from the recorder's
_MILLISECOND = SECOND // 1000
_UNIQUE_LENGTH = 6  # a shorter value may be generated twice by chance
_NUMBERS = (re.compile(r"\d+"), re.compile(r"\d+\.\d+"))  # of any length
_HEXADECIMAL = re.compile(r"[0-9a-f]{16,}")
_CLOCK = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?"
# A text is cut into tokens such as `INV-0042`, and if that explains nothing, into their parts.
_CUTS = (re.compile(rf"({_CLOCK}|[A-Za-z0-9_-]+)"), re.compile(r"([A-Za-z0-9]+)"))


class Generated:
    """The application's values for the generated ones, as one replay has found them."""

    def __init__(self, seed: State) -> None:
        held = (value for row in seed.rows() for _, value in pointers.leaves(row.cells))
        self._seeded_times = {as_text(value) for value in held if read_clock(value)}
        self._recorded_for: dict[Pair, str] = {}
        self._pair_for: dict[str, Pair] = {}
        self._starts: list[int] = []
        self._ends: list[int] = []

    def note_write(self, exchange: Exchange, now: int) -> None:
        self._starts.append(now)
        self._ends.append(now + exchange.ended - exchange.started)

    def explain(self, recorded: Json, ours: Json, other: Json) -> dict[Pair, str] | None:
        """The generated values that account for a recorded one; None if they do not."""
        if equal(ours, other) or not is_scalar(ours) or kind(ours) != kind(other):
            return {} if equal(recorded, ours) or self._same_moment(recorded, ours) else None
        if kind(recorded) != kind(ours):
            return None
        if read_clock(ours) or not isinstance(ours, str):
            return self._whole(recorded, ours, other)
        return self._in_parts(recorded, ours, other, _CUTS)

    def adopt(self, found: dict[Pair, str], first: State, second: State) -> tuple[State, State]:
        """Both states with the application's values for these. Once they are alike, they are one."""
        for pair, recorded in found.items():
            if len(recorded) >= _UNIQUE_LENGTH:
                self._recorded_for.setdefault(pair, recorded)
                self._pair_for.setdefault(recorded, pair)
        alike = True
        for one, other in list(_differing_rows(first, second)):
            if one is None or other is None:
                return first, first  # the runs took different turns, so the second can tell no more
            cells, other_cells = _adopted(one.cells, other.cells, found)
            if cells != one.cells or other_cells != other.cells:
                first = first.put(replace(one, cells=cells))
                second = second.put(replace(other, cells=other_cells))
            alike = alike and cells == other_cells
        return (first, first) if alike else (first, second)

    def _in_parts(
        self, recorded: str, ours: str, other: str, cuts: tuple[re.Pattern[str], ...]
    ) -> dict[Pair, str] | None:
        if ours == other:
            return {} if recorded == ours or self._same_moment(recorded, ours) else None
        if cuts and not (read_clock(ours) or is_uuid(ours)):
            parts = [cuts[0].split(text) for text in (recorded, ours, other)]
            if len(set(map(len, parts))) == 1:
                found = [
                    self._in_parts(one, two, three, cuts[1:]) for one, two, three in zip(*parts, strict=True)
                ]
                if None not in found:
                    inner = {pair: text for part in found if part for pair, text in part.items()}
                    return inner | {(ours, other): recorded}
        return self._whole(recorded, ours, other)

    def _whole(self, recorded: Json, ours: Json, other: Json) -> dict[Pair, str] | None:
        pair, text = (as_text(ours), as_text(other)), as_text(recorded)
        if equal(recorded, ours):
            fits = True
        elif pair in self._recorded_for:
            earlier = self._recorded_for[pair]
            fits = earlier == text or self._same_moment(text, earlier)
        elif read_clock(ours):
            fits = self._is_new_time(recorded, ours)
        else:
            fits = text not in self._pair_for and (not isinstance(ours, str) or _same_shape(text, *pair))
        return {pair: text} if fits else None

    def _is_new_time(self, recorded: Json, ours: Json) -> bool:
        clock, our_clock = read_clock(recorded), read_clock(ours)
        if clock is None or our_clock is None or not _same_spelling(recorded, ours):
            return False
        resolution, ahead = clock[1].resolution, our_clock[0] - clock[0]
        # A time that was shown before is one that the application kept, unless its clock has not ticked.
        is_old = as_text(recorded) in self._pair_for or as_text(recorded) in self._seeded_times
        if is_old and (resolution <= _MILLISECOND or ahead > 2 * resolution):
            return False
        return abs(ahead) <= _SKEW + resolution

    def _same_moment(self, recorded: Json, adopted: Json) -> bool:
        """A twin stamps all that one call writes with one time, where the application's clock runs on."""
        clock, ours = read_clock(recorded), read_clock(adopted)
        if not (clock and ours and as_text(adopted) in self._pair_for and _same_spelling(recorded, adopted)):
            return False
        resolution = ours[1].resolution
        index = max(bisect_right(self._starts, ours[0] + resolution) - 1, 0)
        longest = max(
            (
                self._ends[near] // resolution - self._starts[near] // resolution
                for near in range(max(index - 1, 0), min(index + 1, len(self._starts)))
            ),
            default=0,
        )
        return abs(clock[0] - ours[0]) <= longest * resolution + (_MILLISECOND if resolution < SECOND else 0)


def _same_spelling(one: Json, other: Json) -> bool:
    """Some encoders leave out the zeros that end a fraction, so the digits of a text do not count."""
    first, second = read_clock(one), read_clock(other)
    if first is None or second is None:
        return False
    if first[1].style != "iso":
        return first[1] == second[1]
    return replace(first[1], digits=0) == replace(second[1], digits=0)


def _same_shape(recorded: str, ours: str, other: str) -> bool:
    """Whether whatever made two values could have made a third."""
    for number in _NUMBERS:
        if number.fullmatch(ours) and number.fullmatch(other):
            return number.fullmatch(recorded) is not None
    if is_uuid(ours) or is_uuid(recorded):
        return is_uuid(ours) == is_uuid(recorded)
    if any(character.isspace() for character in ours):
        return False
    if _HEXADECIMAL.fullmatch(ours) and not _HEXADECIMAL.fullmatch(recorded):
        return False
    # Random characters agree by chance, so only a start that ends in punctuation is taken as fixed.
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(ours, other, strict=False))
    start = re.sub(r"[A-Za-z0-9]*$", "", "".join(character for character, _ in shared))
    return (len(start) < 2 or recorded.startswith(start)) and len(recorded) in _lengths(ours, other)


def _lengths(ours: str, other: str) -> Iterable[int]:
    return (len(ours),) if len(ours) == len(other) else range(1, 2 * max(len(ours), len(other)))


def _differing_rows(first: State, second: State) -> Iterator[tuple[Row | None, Row | None]]:
    for name, table in first.tables.items() if first is not second else ():
        for key in table.keys_that_may_differ(second.tables[name]):
            one, other = first.row(name, key), second.row(name, key)
            if (one and one.cells) != (other and other.cells):
                yield one, other


def _adopted(one: Json, other: Json, found: dict[Pair, str]) -> tuple[Json, Json]:
    """A value of each run, with the application's values wherever the two hold a pair that was found."""
    if one == other or type(one) is not type(other):
        return one, other
    if isinstance(one, dict) and len(one) == len(other):
        items, other_items = _adopted([*map(list, one.items())], [*map(list, other.items())], found)
        return dict(items), dict(other_items)
    if isinstance(one, list) and len(one) == len(other):
        elements = [_adopted(*pair, found) for pair in zip(one, other, strict=True)]
        return [first for first, _ in elements], [second for _, second in elements]
    if isinstance(one, str):
        return _adopted_text(one, other, found, _CUTS)
    if is_scalar(one) and (recorded := found.get((as_text(one), as_text(other)))):
        return (loads(recorded),) * 2 if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", recorded) else (one, other)
    return one, other


def _adopted_text(
    one: str, other: str, found: dict[Pair, str], cuts: tuple[re.Pattern[str], ...]
) -> tuple[str, str]:
    if (one, other) in found:
        return found[one, other], found[one, other]
    if one == other or not cuts or len(parts := cuts[0].split(one)) != len(others := cuts[0].split(other)):
        return one, other
    adopted = [_adopted_text(*pair, found, cuts[1:]) for pair in zip(parts, others, strict=True)]
    return "".join(first for first, _ in adopted), "".join(second for _, second in adopted)
