"""Parameters that ask for a part of a list, and how that part is cut out of the rows in order."""

import base64
import re
from dataclasses import dataclass, field
from functools import partial

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Page, refuse
from tracetwin.core.state import Row
from tracetwin.language.lists.arguments import Texts, arguments_of
from tracetwin.language.lists.reading import ListRequest, Reading, Role
from tracetwin.values.data import JsonObject, as_text, is_scalar, quoted
from tracetwin.values.ids import is_digits

SPAN = re.compile(r"\[?([0-9]{1,9})[,-] ?([0-9]{1,9})\]?")
SIZE = "<size>"  # in a cursor's template, the size of the page

_PLACES = {
    "offset": "is the place of the first entity, from {}",
    "number": "is the number of a page, from {}",
    "end": "is the place at which the list stops",
    "range": "is the range of places to list",
}


@dataclass(frozen=True)
class Limit(Reading):
    """A parameter gives the size of a page.

    Example: `per_page=3` lists three posts of seven.
    Near miss: `size=2` lists five shirts, all of that size; `id__lte=3` lists three of them.
    """

    role = "size"

    largest: int = 100  # above it, the application may cut the page or turn the call down
    unlimited: tuple[str, ...] = ()  # the recorded values that ask for all
    only_with: str | None = None  # the parameter without which it is ignored
    too_large: int | None = None  # the smallest size that the application turned down

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        size = 0 if ",".join(texts) in self.unlimited else _whole_number(texts, least=1)
        if size and self.only_with and self.only_with not in arguments_of(context.call):
            return
        if self.too_large and size >= self.too_large:
            refuse("query-not-accepted", f"The application rejected a recorded page of {self.too_large}.")
        if size > self.largest:
            context.assume("in-doubt", f"The application may not allow pages of more than {self.largest}.")
        request.limit = size

    def keywords(self) -> JsonObject:
        if self.unlimited:
            return {} if "all" in self.unlimited else {"type": "integer"}
        return {"type": "integer", "minimum": 1, "maximum": self.largest}

    def describe(self) -> str:
        return "is the size of a page" + (f", if {quoted(self.only_with)} is sent" if self.only_with else "")


@dataclass(frozen=True)
class Place(Reading):
    """A parameter gives the offset of a page, its number, its end, or the range from its offset to its end.

    Example: `offset=3`, `page=2`, `_end=5`, `range=[2,4]`, and the header `Range: 2-4`.
    Near miss: `start=2026-01-01` is a time, and `range=18-65` keeps the people of those ages.
    """

    role: Role = "offset"
    base: int = 0  # what it counts from. An end that is itself listed counts from -1.

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        if self.role != "range":
            request.places[self.role] = _whole_number(texts, self.base) - self.base
        elif span := SPAN.fullmatch(",".join(texts)):
            request.places |= {"offset": int(span[1]), "end": int(span[2]) - self.base}
        else:
            refuse("query-not-accepted", f"{quoted(','.join(texts))} is not a range of two places.")

    def leading_to(self, relation: str, page: Page, context: EvalContext, seen: str | None) -> str:
        here, step = (page.index, 1) if self.role == "number" else (page.offset, page.limit or page.total)
        if self.role == "number" and relation == "prev" and here > max(page.count, 1):
            refuse("in-doubt", "Applications differ on which page comes before one far past the last.")
        places = {"prev": here - step, "self": here, "next": here + step, "last": (page.count - 1) * step}
        return str(max(places.get(relation, 0), 0) + self.base)

    def keywords(self) -> JsonObject:
        return {} if self.role == "range" else {"type": "integer", "minimum": max(self.base, 0)}

    def describe(self) -> str:
        return _PLACES[self.role].format(self.base)


@dataclass(frozen=True)
class Cursor(Reading):
    """A parameter names the entity at which, or after which, a page starts. It may be opaque.

    A token that is one number or id in a fixed text, under base64, is spelled as the application spells it.

    Example: `starting_after=cus_3`, and `_token=eyJsYXN0…` as the page before gave it.
    Near miss: `after=2026-01-01` is a time.
    """

    role = "cursor"

    fields: tuple[str, ...]  # whose values spell it
    separator: str = ""
    inclusive: bool = False  # whether it names the first entity of its page, not the last of the one before
    opaque: bool = False
    recorded: dict[str, str] = field(default_factory=dict)  # what each opaque one stands for
    template: tuple[str, str] | None = None  # the text around the value, in one that is plain under base64
    padded: bool = False
    counts_from: int | None = None  # if that value is the place of the last entity shown, that of the first

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        text = self.recorded.get(",".join(texts), ",".join(texts))
        pattern = "(?P<place>[0-9]{1,9})".join(map(re.escape, self.template or ()))
        if self.counts_from is None:
            request.start = partial(self._find, text, context)
        elif found := re.fullmatch(pattern.replace(SIZE, "(?P<size>[1-9][0-9]{0,8})"), decoded(text)):
            request.places["offset"] = int(found["place"]) + 1 - self.counts_from
            if SIZE in pattern and request.limit is None:
                request.limit = int(found["size"])
        else:
            refuse("query-not-accepted", f"The cursor {quoted(text)} names no place in this list.")

    def _find(self, text: str, context: EvalContext, rows: list[Row]) -> int:
        for index, row in enumerate(rows):
            if self.spell(context, row) == text:
                return index if self.inclusive else index + 1
        refuse("query-not-accepted", f"The cursor {quoted(text)} names no entity of this list.")

    def leading_to(self, relation: str, page: Page, context: EvalContext, seen: str | None) -> str:
        if relation != "next":
            return super().leading_to(relation, page, context, seen)
        if self.opaque and seen:
            return seen
        if self.counts_from is not None:
            return self._encode(str(page.end - 1 + self.counts_from), page.limit)
        if (row := page.following if self.inclusive else page.shown[-1]) is None:
            refuse("unknown-entity", "The next cursor names an entity that the recording does not show.")
        return self.spell(context, row)

    def spell(self, context: EvalContext, row: Row) -> str:
        values = [context.value(row, pointer) for pointer in self.fields]
        if not all(map(is_scalar, values)):
            refuse("unknown-value", f"A cursor needs {quoted(self.fields[0])}, which is not known.")
        return self._encode(self.separator.join(map(as_text, values)))

    def _encode(self, text: str, size: int | None = None) -> str:
        if not (self.opaque or self.template):
            return text
        around = (part.replace(SIZE, str(size)) for part in self.template or ("after ", ""))
        token = base64.urlsafe_b64encode(text.join(around).encode()).decode()
        return token if self.padded else token.rstrip("=")

    def describe(self) -> str:
        return "is a cursor"


@dataclass(frozen=True)
class Head:
    """The start of a list whose rest the recording does not show."""

    conditions: tuple[Condition, ...]
    keys: tuple[tuple[str, bool | None], ...]  # the order that was asked for
    falling: bool | None
    ids: tuple[str, ...]
    unseen: int | None  # how many more entities there are than the state holds; None if no total said

    def reach(self, context: EvalContext, rows: list[Row]) -> int:
        """How many of the rows in order surely have no unseen one before them."""
        ids = set(self.ids)
        for count, row in reversed(list(enumerate(rows, 1))):
            # A row that was written may have moved among the unseen.
            if row.ordinals and as_text(row.cells.get(context.schema.types[row.type].id_field or "")) in ids:
                return count
        return 0


@dataclass(frozen=True)
class Paging:
    default_size: int | None = None
    uncut: int | None = None  # where that size is unknown, the most rows that surely fit in a page
    past_the_end: bool = False  # whether a page after the last was recorded
    ceiling: int | None = None  # the size that a larger one was recorded to be cut to
    floor: int = 0  # and that which a smaller one was raised to
    unsure_below: int = 0  # a smaller size may be raised, as it was on another list

    def window(self, request: ListRequest, rows: list[Row]) -> tuple[int, int | None]:
        """The offset and the limit that a call asks for."""
        limit = (self.default_size if request.limit is None else request.limit) or None
        limit = limit and max(min(limit, self.ceiling or limit), self.floor)
        offset = request.places.get("offset", 0) + request.places.get("number", 0) * (limit or 0)
        offset += request.start(rows) if request.start else 0
        return offset, request.places["end"] - offset if "end" in request.places else limit

    def cut(self, context: EvalContext, request: ListRequest, rows: list[Row]) -> tuple[int, int | None]:
        """The window, unless the recording leaves in doubt what the application does with it."""
        (offset, limit), number = self.window(request, rows), request.places.get("number")
        if number and limit is None:
            refuse("query-not-accepted", "The recording does not show the size of a page. Send one.")
        if limit is not None and limit <= 0:
            refuse("query-not-accepted", "The range ends before it starts.")
        if request.limit and request.limit < min(self.unsure_below, len(rows)):
            context.assume("in-doubt", f"Another list raised a page of fewer than {self.unsure_below}.")
        if limit is None and request.limit is None and self.uncut and len(rows) - offset > self.uncut:
            context.assume("in-doubt", f"The list has over {self.uncut} entities, and may be cut into pages.")
        if number and offset >= len(rows) and not self.past_the_end:
            context.assume("in-doubt", "No recorded call asks for a page after the last.")
        return offset, limit


def decoded(token: str) -> str:
    try:
        return base64.urlsafe_b64decode(token + "==").decode()
    except ValueError:
        return ""


def _whole_number(texts: Texts, least: int) -> int:
    if not is_digits(text := ",".join(texts)) or int(text) < least:
        refuse("query-not-accepted", f"Paging takes a whole number from {max(least, 0)}, not {quoted(text)}.")
    return int(text)
