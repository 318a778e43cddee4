"""Parameters that ask for an order."""

import re
from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.language.lists.reading import ListRequest, Reading
from tracetwin.language.lists.terms import Texts
from tracetwin.language.lists.words import direction_of, is_direction
from tracetwin.values.data import JsonObject, quoted

_SUFFIXED = re.compile(r"(.+?)([ :.,_-])(asc|desc)(?:ending)?", re.IGNORECASE)
TURNS = (("false", "true"), ("0", "1"))


@dataclass(frozen=True)
class SortKey:
    word: str
    falling: bool | None
    syntax: str  # "" for a bare word, the sign before it, else the mark and case of its suffix


@dataclass(frozen=True)
class Sort(Reading):
    """A parameter names the fields to sort by, as `title`, `-title`, `title desc` or `TITLE_DESC`.

    Example: `ordering=-name` lists the sites from Z to A.
    Near miss: `sort=popular` lists them in an order that no field has.
    """

    aspect = "order"
    late = True  # another argument may give its direction

    fields: dict[str, str]  # by the word for it, the pointer of each field that it is sure of
    syntaxes: tuple[str, ...]
    bare: dict[str, bool]  # whether each word falls, where a call sent it with no direction
    likely: dict[str, str]  # the other fields that it may take
    several: bool = False

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        keys = sort_keys(texts)
        if len(keys) != 1 and not self.several:
            context.assume("in-doubt", "No recorded call sorts by several fields.")
        for key in keys:
            pointer = self.fields.get(key.word) or self.likely.get(key.word)
            if pointer is None:
                known = ", ".join(map(quoted, self.fields))
                refuse("query-not-accepted", f"The twin cannot sort by {quoted(key.word)}. It knows {known}.")
            if key.word not in self.fields:
                context.assume("in-doubt", f"No recorded call sorts by {quoted(key.word)}.")
            if key.syntax not in self.syntaxes and (key.syntax or "-" not in self.syntaxes):
                context.assume("in-doubt", f"No recorded order is spelled as {quoted(','.join(texts))} is.")
            request.keys.append((pointer, self._falls(key, request, context)))

    def _falls(self, key: SortKey, request: ListRequest, context: EvalContext) -> bool | None:
        if key.falling is not None or request.falling is not None:
            return key.falling
        if key.word in self.bare or len(set(self.bare.values())) == 1:
            return self.bare.get(key.word, any(self.bare.values()))
        if "-" in self.syntaxes:
            return False
        context.assume("in-doubt", f"No recorded call shows which way {quoted(key.word)} runs by default.")
        return None

    def keywords(self) -> JsonObject:
        syntaxes = dict.fromkeys(["", *self.syntaxes] if "-" in self.syntaxes else self.syntaxes)
        spelled = [text for word in self.fields for syntax in syntaxes for text in _spelled(word, syntax)]
        return {"enum": spelled} if spelled else {}

    def describe(self) -> str:
        return "sorts by " + " or ".join(map(quoted, self.fields))


@dataclass(frozen=True)
class Direction(Reading):
    """A parameter says which way the order runs, or turns it round.

    Example: `order=desc`, `order[title]=desc`, and `reverse=true`.
    Near miss: `order=title` names a field.
    """

    aspect = "order"

    words: tuple[str, str]  # for rising and for falling; or for as usual and turned round
    pointer: str = ""  # the field that the parameter's own name gives

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        if len(texts) != 1 or texts[0] not in self.words:
            refuse("query-not-accepted", f"A direction is {' or '.join(map(quoted, self.words))}.")
        second = texts[0] == self.words[1]
        if self.pointer:
            request.keys.append((self.pointer, second))
        elif tuple(word.lower() for word in self.words) in TURNS:
            request.reverse = second
        else:
            request.falling = second

    def keywords(self) -> JsonObject:
        return {"type": "boolean"} if "true" in self.words else {"enum": list(self.words)}

    def describe(self) -> str:
        return f"sorts by {quoted(self.pointer)}" if self.pointer else "sets the direction of the order"


def _spelled(word: str, syntax: str) -> list[str]:
    if len(syntax) < 2:
        return [syntax + word]
    mark, case = syntax[0], syntax[1]
    return [f"{word}{mark}{direction.upper() if case == 'A' else direction}" for direction in ("asc", "desc")]


def sort_keys(texts: Texts) -> list[SortKey]:
    keys: list[SortKey] = []
    for term in (part.strip() for text in texts for part in text.split(",")):
        if keys and not keys[-1].syntax and is_direction(term):
            term = f"{keys.pop().word},{term}"
        if suffixed := _SUFFIXED.fullmatch(term):
            word, mark, direction = suffixed.groups()
            keys.append(SortKey(word, direction_of(direction), mark + ("A" if direction.isupper() else "a")))
        elif term.startswith(("-", "+")):
            keys.append(SortKey(term[1:], term[0] == "-", term[0]))
        else:
            keys.append(SortKey(term, None, ""))
    return keys
