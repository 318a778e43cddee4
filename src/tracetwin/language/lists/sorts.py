"""Parameters that ask for an order."""

import re
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from tracetwin.core.context import EvalContext, refuse
from tracetwin.language.lists.arguments import Texts
from tracetwin.language.lists.reading import ListRequest, Reading, split_at_commas
from tracetwin.language.lists.words import TRUTHS, is_direction
from tracetwin.values.data import JsonObject, quoted

_SUFFIXED = re.compile(r"(.+?)([ :.,_-])(asc|desc)(?:ending)?", re.IGNORECASE)
_CAMEL = re.compile(r"(.*[a-z])(Asc|Desc)")


class SortKey(NamedTuple):
    word: str
    falling: bool | None
    syntax: str  # "" for a bare word, the sign before it, "camel", else the mark and case of its suffix


@dataclass(frozen=True)
class Sort(Reading):
    """A parameter names the fields to sort by, as `title`, `-title`, `title desc` or `TITLE_DESC`.

    Example: `ordering=-name` lists the sites from Z to A.
    Near miss: `sort=popular` lists them in an order that no field has.
    """

    role = "sort"
    late = True  # another argument may give its direction

    fields: dict[str, str]  # by the word for it, the pointer of each field that it is sure of
    syntaxes: tuple[str, ...]
    bare: dict[str, bool]  # whether each word falls, where a call sent it with no direction
    likely: dict[str, str]  # the other fields that it may take
    several: bool = False

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        if len(keys := sort_keys(texts)) != 1 and not self.several:
            context.assume("in-doubt", "No recorded call sorts by several fields.")
        for word, falling, syntax in keys:
            if not (pointer := self.fields.get(word) or self.likely.get(word)):
                known = ", ".join(map(quoted, self.fields))
                refuse("query-not-accepted", f"The twin cannot sort by {quoted(word)}. It knows {known}.")
            if word not in self.fields:
                context.assume("in-doubt", f"No recorded call sorts by {quoted(word)}.")
            if syntax not in self._syntaxes():
                context.assume("in-doubt", f"No recorded order is spelled as {quoted(','.join(texts))} is.")
            if falling is None and request.falling is None:
                falling = self._falls_by_default(word, context)
            request.keys += ((pointer, falling),)

    def _syntaxes(self) -> tuple[str, ...]:
        """Where a minus makes a field fall, the bare word makes it rise."""
        return tuple(dict.fromkeys(["", *self.syntaxes])) if "-" in self.syntaxes else self.syntaxes

    def _falls_by_default(self, word: str, context: EvalContext) -> bool | None:
        if word in self.bare or len(set(self.bare.values())) == 1:
            return self.bare.get(word, any(self.bare.values()))
        if "-" in self.syntaxes:
            return False
        context.assume("in-doubt", f"No recorded call shows which way {quoted(word)} runs by default.")
        return None

    def keywords(self) -> JsonObject:
        spelled = [text for pair in product(self.fields, self._syntaxes()) for text in _spelled(*pair)]
        return {"enum": spelled} if spelled else {}

    def describe(self) -> str:
        return "sorts by " + " or ".join(map(quoted, self.fields))


@dataclass(frozen=True)
class Direction(Reading):
    """A parameter says which way the order runs, or turns it round.

    Example: `order=desc`, `order[title]=desc`, and `reverse=true`.
    Near miss: `order=title` names a field.
    """

    role = "sort"

    words: tuple[str, str]  # for rising and for falling; or for as usual and turned round
    pointer: str = ""  # the field that the parameter's own name gives
    is_absolute: bool = (
        False  # whether a truth gives the direction, as in `ascending=true`, and turns nothing
    )

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        if len(texts) != 1 or texts[0] not in self.words:
            refuse("query-not-accepted", f"A direction is {' or '.join(map(quoted, self.words))}.")
        is_second = texts[0] == self.words[1]
        if self.pointer:
            request.keys += ((self.pointer, is_second),)
        elif tuple(map(str.lower, self.words)) in TRUTHS and not self.is_absolute:
            request.reverse = is_second
        else:
            request.falling = is_second

    def keywords(self) -> JsonObject:
        return {"type": "boolean"} if "true" in self.words else {"enum": list(self.words)}

    def describe(self) -> str:
        return f"sorts by {quoted(self.pointer)}" if self.pointer else "sets the direction of the order"


def sort_keys(texts: Texts) -> list[SortKey]:
    keys: list[SortKey] = []
    for term in split_at_commas(texts):
        if keys and not keys[-1].syntax and is_direction(term):
            term = f"{keys.pop().word},{term}"
        if suffixed := _SUFFIXED.fullmatch(term):
            word, mark, way = suffixed.groups()
            keys.append(SortKey(word, way.lower() == "desc", mark + ("A" if way.isupper() else "a")))
        elif camel := _CAMEL.fullmatch(term):
            keys.append(SortKey(camel[1], camel[2] == "Desc", "camel"))
        elif term.startswith(("-", "+")):
            keys.append(SortKey(term[1:], term[0] == "-", term[0]))
        else:
            keys.append(SortKey(term, None, ""))
    return keys


def _spelled(word: str, syntax: str) -> list[str]:
    if syntax == "camel":
        return [f"{word}Asc", f"{word}Desc"]
    if len(syntax) < 2:
        return [syntax + word]
    return [word + syntax[0] + (way.upper() if syntax[1] == "A" else way) for way in ("asc", "desc")]
