"""Which route a call belongs to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.routes.selectors import named_operation, operation_name, selects
from tracetwin.routes.templates import Slot, decoded_segments, match_parts, parse, with_other_slash

_Candidates = list[tuple[Route, tuple[str | Slot, ...]]]
_Fit = tuple[Route, dict[str, str]]

# Clients come back to the same paths. Few are kept, since a path may be long.
_REMEMBERED_PATHS = 256

# Comparing a call with every route must stay cheap, however long its path is.
_COMPARED_CHARACTERS = 300


@dataclass(slots=True)
class _Branch:
    literals: dict[str, "_Branch"] = field(default_factory=dict)
    slots: dict[Slot, "_Branch"] = field(default_factory=dict)  # the narrowest last
    ending: _Candidates = field(default_factory=list)
    spanning: _Candidates = field(default_factory=list)  # whose next value may hold slashes


class Router:
    """Matches calls to routes. From left to right, a literal beats a parameter."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self.routes = tuple(routes)
        self._roots: dict[str, _Branch] = {}
        self._remembered: dict[tuple[str, str], list[_Fit]] = {}
        for route in sorted(self.routes, key=_precedence):
            self._add(route, route.template)
        for route in sorted(self.routes, key=_precedence):
            if route.any_slash:
                self._add(route, with_other_slash(route.template))

    def match(self, call: Call) -> _Fit | None:
        """The call's route, and the value of each path parameter, percent-decoded once."""
        line = call.method, call.path
        if (fits := self._remembered.get(line)) is None:
            if len(self._remembered) >= _REMEMBERED_PATHS:
                self._remembered.clear()
            fits = self._remembered[line] = list(self._fits(*line))
        for route, values in fits:
            if not route.selector or selects(route.selector, call):
                return route, dict(values)
        return None

    def _fits(self, method: str, path: str) -> Iterator[_Fit]:
        """The routes that a path fits, the most specific first, up to one that takes any call."""
        texts = decoded_segments(path)
        # Each entry is a branch to go down, or the routes to try; the last is the most specific.
        pending: list[tuple[_Branch | _Candidates, int]] = [(self._roots.get(method, []), 0)]
        while pending:
            entry, index = pending.pop()
            if not isinstance(entry, _Branch):
                for route, parts in entry:
                    if (values := match_parts(parts, texts)) is not None:
                        yield route, values
                        if not route.selector:
                            return
            elif index == len(texts):
                pending.append((entry.ending, index))
            else:
                if entry.spanning:
                    pending.append((entry.spanning, index))
                for below in entry.slots.values():
                    pending.append((below, index + 1))
                if named := entry.literals.get(texts[index]):
                    pending.append((named, index + 1))

    def nearest(self, call: Call) -> Route | None:
        """The route that the caller most likely meant."""
        texts = decoded_segments(call.path[:_COMPARED_CHARACTERS])
        return max(self.routes, key=lambda route: _likeness(route, call, texts), default=None)

    def _add(self, route: Route, template: str) -> None:
        parts = parse(template)
        branch = self._roots.setdefault(route.method, _Branch())
        for part in parts:
            if isinstance(part, str):
                branch = branch.literals.setdefault(part, _Branch())
            elif part.spans:
                branch.spanning.append((route, parts))
                return
            else:
                branch.slots.setdefault(slot := part._replace(name=""), _Branch())
                branch.slots = dict(sorted(branch.slots.items(), key=lambda pair: _fixed_length(pair[0])))
                branch = branch.slots[slot]
        branch.ending.append((route, parts))


def _fixed_length(part: str | Slot) -> int:
    return len(part) if isinstance(part, str) else len(part.before) + len(part.after)


def _precedence(route: Route) -> tuple[int, int, int]:
    parts = parse(route.template)
    selecting = [key for key in route.selector if not key.startswith("default:")]
    return -len(parts), -sum(map(_fixed_length, parts)), -len(selecting)


def _likeness(route: Route, call: Call, texts: tuple[str, ...]) -> tuple[float, bool, float]:
    """How well the segments agree in place, less those left over; then the method; then the operation."""
    parts = parse(route.template)
    if match_parts(parts, texts) is not None:
        named = named_operation(route.selector, call)[:_COMPARED_CHARACTERS]
        likeness = SequenceMatcher(None, operation_name(route.selector), named).ratio()
        return float("inf"), route.method == call.method, likeness
    wanted, sent = [part for part in parts if part], [text for text in texts if text]
    agreement = sum(
        SequenceMatcher(None, part, text).ratio() ** 2 if isinstance(part, str) else 0.6
        for part, text in zip(wanted, sent, strict=False)
    )
    return agreement - 0.3 * abs(len(wanted) - len(sent)), route.method == call.method, 0
