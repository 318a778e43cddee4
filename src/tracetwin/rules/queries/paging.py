"""Parameters that ask for a part of a list by number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.queries.arguments import Texts, arguments_of
from tracetwin.rules.queries.naming import distance, plain_name
from tracetwin.rules.queries.reading import NAMED, Ask, Reading, Trial, Usage
from tracetwin.values.data import JsonObject, quoted
from tracetwin.values.ids import is_digits

_SIZE_NAMES = frozenset({"size", "perpage", "pagesize", "pagelen", "itemsperpage", "hitsperpage"})
LIMIT_NAMES = _SIZE_NAMES | {"limit", "pagelimit", "maxresults", "take", "top"}
_LOOSE_LIMIT_NAMES = frozenset({"count", "max", "first", "rows", "num", "n", "per", "length"})
OFFSET_NAMES = frozenset({"offset", "start", "skip", "startat", "startindex"})
PAGE_NAMES = frozenset({"page", "p", "pagenumber", "pagenum", "pageno", "pageindex", "currentpage"})
_NO_LIMIT = frozenset({"-1", "0", "all"})
_SPAN = re.compile(r"\[?([0-9]{1,9})[,-] ?([0-9]{1,9})\]?")
_USUAL_CEILING = 100


class Window(Reading):
    """A reading that picks a stretch of the rows in order."""

    aspect = "window"

    def keywords(self) -> JsonObject:
        return {"type": "integer", "minimum": 0}


@dataclass(frozen=True)
class Limit(Window):
    """A parameter gives the size of a page.

    Example: `per_page=3` lists three posts of seven.
    Near miss: `size=2` lists five shirts, all of that size; `id__lte=3` lists three of them.
    """

    largest: int = _USUAL_CEILING  # above it, the application may cut the page or turn the call down
    unlimited: tuple[str, ...] = ()  # the recorded values that ask for all
    only_with: str | None = None  # the parameter without which it is ignored
    too_large: int | None = None  # the smallest size that the application turned down

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        sized = [trial for trial in usage.trials if not _NO_LIMIT.issuperset(trial.texts)]
        if not all(len(trial.texts) == 1 and is_digits(trial.texts[0]) for trial in sized):
            return
        overfull = [trial for trial in sized if len(trial.listed) > int(trial.texts[0])]
        only_with = _missing_page_number(overfull, sized) if overfull else None
        heeded = [trial for trial in sized if not only_with or only_with in arguments_of(trial.scene.call)]
        sizes = [(int(trial.texts[0]), len(trial.listed)) for trial in heeded]
        full = {size for size, shown in sizes if size == shown}
        name = plain_name(usage.name)
        by_evidence = len(full) > 2 and all(distance(usage.name, at) != 0 for at in usage.fields)
        likely = name in LIMIT_NAMES or (full and name in _LOOSE_LIMIT_NAMES) or by_evidence
        if likely and all(shown <= size for size, shown in sizes):
            unlimited = {t.texts[0] for t in usage.trials if t.listed and t.texts and t not in sized}
            largest = max([_USUAL_CEILING, *(size for size, _ in sizes)])
            yield NAMED, cls(largest, tuple(sorted(unlimited)), only_with)

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        if len(texts) == 1 and texts[0] in self.unlimited:
            ask.unlimited = True
            return
        size = _whole_number(texts, least=1)
        if self.only_with and self.only_with not in arguments_of(scene.call):
            return
        ask.limit = size
        if self.too_large and size >= self.too_large:
            refuse("query-not-accepted", f"The application rejected a recorded page of {self.too_large}.")
        if size > self.largest:
            scene.assume("in-doubt", f"The application may not allow pages of more than {self.largest}.")

    def keywords(self) -> JsonObject:
        if self.unlimited:
            return {} if "all" in self.unlimited else {"type": "integer"}
        return {"type": "integer", "minimum": 1, "maximum": self.largest}

    def describe(self) -> str:
        return "is the size of a page" + (f", if {quoted(self.only_with)} is sent" if self.only_with else "")


@dataclass(frozen=True)
class Offset(Window):
    """A parameter gives the place of the first entity to list.

    Example: `offset=3` leaves out three.
    Near miss: `start=2026-01-01` is a time.
    """

    base: int = 0

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        small = all(is_digits(text) and len(text) < 8 for text in usage.texts)
        if small and plain_name(usage.name) in OFFSET_NAMES | {"from"}:
            yield from ((NAMED + base, cls(base)) for base in (0, 1) if not base or "0" not in usage.texts)

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        ask.offset = _whole_number(texts, self.base) - self.base

    def describe(self) -> str:
        return f"is the place of the first entity, from {self.base}"


@dataclass(frozen=True)
class PageNumber(Window):
    """A parameter gives the number of a page.

    Example: `page=2&limit=3` lists the fourth to the sixth.
    Near miss: `page=about` names a page of a site.
    """

    base: int = 1

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        name = plain_name(usage.name)
        named = name in PAGE_NAMES or (name == "number" and "page" in usage.name)
        if named and all(map(is_digits, usage.texts)):
            bases = (0, 1) if "0" in usage.texts else (1, 0)
            yield from ((NAMED + rank, cls(base)) for rank, base in enumerate(bases))

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        ask.page = _whole_number(texts, self.base) - self.base

    def keywords(self) -> JsonObject:
        return {"type": "integer", "minimum": self.base}

    def describe(self) -> str:
        return f"is the number of a page, from {self.base}"


@dataclass(frozen=True)
class End(Window):
    """A parameter gives the place at which a list stops, or both of its ends.

    Example: `_start=2&_end=5`, `range=[2,4]`, and the header `Range: 2-4`.
    Near miss: `range=18-65` keeps the people of those ages.
    """

    inclusive: bool = False
    both: bool = False

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        name = plain_name(usage.name)
        if name == "end" and all(is_digits(text) and len(text) < 8 for text in usage.texts):
            yield from ((NAMED, cls()), (NAMED + 1, cls(inclusive=True)))
        if name == "range" and all(_SPAN.fullmatch(",".join(trial.texts)) for trial in usage.trials):
            yield from ((NAMED, cls(inclusive=True, both=True)), (NAMED + 1, cls(both=True)))

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        if self.both:
            if not (span := _SPAN.fullmatch(",".join(texts))):
                refuse("query-not-accepted", f"{quoted(','.join(texts))} is not a range of two places.")
            ask.offset, texts = int(span[1]), (str(int(span[2])),)
        ask.end = _whole_number(texts, 0) + self.inclusive

    def keywords(self) -> JsonObject:
        return {} if self.both else super().keywords()

    def describe(self) -> str:
        return "is the range of places to list" if self.both else "is the place at which the list stops"


def _missing_page_number(overfull: list[Trial], trials: list[Trial]) -> str | None:
    """The page number that other calls send, and that none sends which got more than it asked for."""
    without = {name for trial in overfull for name in arguments_of(trial.scene.call)}
    names = (name for trial in trials for name in arguments_of(trial.scene.call))
    return next((name for name in names if plain_name(name) in PAGE_NAMES and name not in without), None)


def _whole_number(texts: Texts, least: int) -> int:
    if len(texts) != 1 or not is_digits(texts[0]) or int(texts[0]) < least:
        sent = quoted(",".join(texts))
        refuse("query-not-accepted", f"Paging takes one whole number from {least} here, and not {sent}.")
    return int(texts[0])
