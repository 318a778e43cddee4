"""Places the boxes of a directed graph in columns, so that no line runs through a box.

A box stands to the right of those that it points at. A line that skips a column gets a gap in it, which
all lines to the same box share.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

Edge = tuple[str, str]  # source and target

_GAP = 18
_SWEEPS = 3


@dataclass(frozen=True)
class Place:
    column: int
    top: int


@dataclass(frozen=True)
class Layout:
    boxes: dict[str, Place]
    passages: dict[Edge, list[Place]]  # the gaps that each line takes, from its source on


# A column holds at most one thing for each name: that box, or the gap for the lines to it.
_Slot = tuple[int, str]


def lay_out(heights: Mapping[str, int], edges: Sequence[Edge], *, min_columns: int) -> Layout:
    links = list(dict.fromkeys((source, target) for source, target in edges if source != target))
    column_of = _assign_columns(links)
    paths = {link: _slots_along(link, column_of) for link in links}
    tops = _stack(list(paths.values()), {(column, name): heights[name] for name, column in column_of.items()})
    boxes = {name: Place(column, tops[column, name]) for name, column in column_of.items()}

    # Boxes with no lines fill the columns from below, the shortest column first.
    floors = [0] * max(min_columns, max(column_of.values(), default=0) + 1)
    for (column, name), top in tops.items():
        height = heights[name] if column_of[name] == column else 0
        floors[column] = max(floors[column], top + height + _GAP)
    for name in heights:
        if name not in boxes:
            column = floors.index(min(floors))
            boxes[name] = Place(column, floors[column])
            floors[column] += heights[name] + _GAP
    passages = {link: [Place(slot[0], tops[slot]) for slot in path[1:-1]] for link, path in paths.items()}
    return Layout(boxes, passages)


def _assign_columns(links: list[Edge]) -> dict[str, int]:
    targets: dict[str, list[str]] = {name: [] for link in links for name in link}
    sources: dict[str, list[str]] = {name: [] for name in targets}
    for source, target in links:
        targets[source].append(target)
        sources[target].append(source)
    columns: dict[str, int] = {}

    def urgency(name: str) -> tuple[int, int]:
        """In a cycle, every box waits for another. The one that most others point at goes first."""
        return sum(target not in columns for target in targets[name]), -len(sources[name])

    while waiting := [name for name in targets if name not in columns]:
        name = min(waiting, key=urgency)
        columns[name] = 1 + max(columns.get(other, -1) for other in targets[name] + sources[name])
    return columns


def _slots_along(link: Edge, column_of: dict[str, int]) -> list[_Slot]:
    source, target = link
    start, end = column_of[source], column_of[target]
    step = 1 if end > start else -1
    return [(start, source), *((column, target) for column in range(start + step, end + step, step))]


def _stack(paths: list[list[_Slot]], heights: dict[_Slot, int]) -> dict[_Slot, int]:
    """The top of each slot. Each column is sorted by where its slots' neighbours are, to untangle lines."""
    neighbours: dict[_Slot, list[_Slot]] = {}
    for path in paths:
        for one, other in pairwise(path):
            neighbours.setdefault(one, []).append(other)
            neighbours.setdefault(other, []).append(one)
    columns: dict[int, list[_Slot]] = {}
    for slot in sorted(neighbours):
        columns.setdefault(slot[0], []).append(slot)
    tops = dict.fromkeys(neighbours, 0)
    for slots in list(columns.values()) * _SWEEPS:
        slots.sort(key=lambda slot: fmean(tops[other] for other in neighbours[slot]))
        floor = 0
        for slot in slots:
            tops[slot] = floor if slot in heights else max(floor, _GAP)
            floor = tops[slot] + heights.get(slot, 0) + _GAP
    return tops
