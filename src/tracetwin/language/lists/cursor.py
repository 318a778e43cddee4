import base64
import re
from dataclasses import dataclass, field
from functools import partial

from tracetwin.core.context import EvalContext, Page, refuse
from tracetwin.core.state import Row
from tracetwin.language.lists.paging import Window
from tracetwin.language.lists.reading import ListRequest
from tracetwin.language.lists.terms import Texts
from tracetwin.values.data import JsonObject, as_text, is_scalar, quoted

SIZE = "<size>"  # in a template, the size of the page


@dataclass(frozen=True)
class Cursor(Window):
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
        text = ",".join(texts)
        if (numbers := self._numbers(text)).get("size") and not request.limit:
            request.limit = numbers["size"]
        request.start = partial(self._place, text, context)

    def _numbers(self, text: str) -> dict[str, int]:
        """The place, and the size if it holds one, in a token that counts."""
        if self.counts_from is None or self.template is None:
            return {}
        pattern = "(?P<place>[0-9]{1,9})".join(map(re.escape, self.template))
        found = re.fullmatch(pattern.replace(re.escape(SIZE), "(?P<size>[0-9]{1,9})"), decoded(text))
        return {name: int(number) for name, number in found.groupdict().items()} if found else {}

    def _place(self, text: str, context: EvalContext, rows: list[Row]) -> int:
        text = self.recorded.get(text, text)
        if self.counts_from is not None:
            if numbers := self._numbers(text):
                return numbers["place"] + 1 - self.counts_from
            rows = []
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

    def keywords(self) -> JsonObject:
        return {}

    def describe(self) -> str:
        return "is a cursor"


def decoded(token: str) -> str:
    try:
        return base64.urlsafe_b64decode(token + "==").decode()
    except ValueError:
        return ""
