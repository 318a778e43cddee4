"""A position in the tree of paths: the calls that share a template so far, and what they hold next."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tracetwin.core.messages import Exchange
from tracetwin.routes.mentions import spelling
from tracetwin.routes.shapes import is_listing, says_absent, shape, subjects
from tracetwin.routes.spellings import is_category_field, is_plural, looks_generated, split_affixes
from tracetwin.values.data import Json


@dataclass(frozen=True, slots=True)
class Cursor:
    """An exchange, with how many segments of its path are already templated."""

    exchange: Exchange
    texts: tuple[str, ...]  # decoded
    at: int = 0

    @property
    def after(self) -> tuple[str, ...]:
        """The segments beyond the next one, with no trailing slash."""
        return self.texts[self.at + 1 : None if self.texts[-1] else -1]

    @property
    def succeeded(self) -> bool:
        return self.exchange.answer.ok and not says_absent(self.exchange.answer)

    def advanced(self, count: int = 1) -> "Cursor":
        return Cursor(self.exchange, self.texts, self.at + count)


@dataclass(frozen=True)
class Position:
    cursors: list[Cursor]
    template: str = ""
    literals: tuple[str, ...] = ()  # the last two, since the last parameter
    noun: str = ""  # the last literal that names a kind of thing
    parameters: tuple[str, ...] = ()
    spanned: bool = False  # whether an earlier value may hold slashes
    is_listed: bool = False  # whether a read of the template so far answers a list

    @property
    def follows_parameter(self) -> bool:
        return bool(self.parameters) and not self.literals

    @property
    def follows_noun(self) -> bool:
        return bool(self.noun) and self.literals[-1:] == (self.noun,)

    @property
    def is_collection(self) -> bool:
        return self.is_listed or (self.follows_noun and is_plural(self.noun))


@dataclass
class Segment:
    """One text at a position, with the calls that hold it there."""

    text: str
    cursors: list[Cursor]

    @cached_property
    def successes(self) -> list[Cursor]:
        return [cursor for cursor in self.cursors if cursor.succeeded]

    @cached_property
    def own(self) -> list[Exchange]:
        """The successful exchanges whose path ends with this text."""
        return [cursor.exchange for cursor in self.successes if not cursor.after]

    @cached_property
    def methods(self) -> frozenset[str]:
        return frozenset(cursor.exchange.call.method for cursor in self.cursors if not cursor.after)

    @cached_property
    def next_texts(self) -> list[str]:
        return list(
            dict.fromkeys(split_affixes(cursor.after[0])[1] for cursor in self.cursors if cursor.after)
        )

    @cached_property
    def echoes(self) -> list[str]:
        """The fields in which its own answers repeat the text."""
        found = (name for exchange in self.own for name in fields_holding(exchange.answer.body, self.text))
        return list(dict.fromkeys(found))

    @cached_property
    def is_sent_back(self) -> bool:
        """Whether a call to it holds the text in its own body too, as an upsert does."""
        return any(any(fields_holding(exchange.call.body, self.text)) for exchange in self.own)

    @cached_property
    def is_argument(self) -> bool:
        """Whether it stands in parentheses, as in `Users('ann')`."""
        return any(split_affixes(cursor.texts[cursor.at])[0] for cursor in self.cursors)

    @cached_property
    def was_made(self) -> bool:
        """Whether a call to it created it, or it was both written and deleted."""
        if any(exchange.call.method == "PUT" and exchange.answer.status == 201 for exchange in self.own):
            return True
        methods = {exchange.call.method for exchange in self.own}
        return "DELETE" in methods and not methods.isdisjoint({"PUT", "POST"})

    @cached_property
    def prefixes(self) -> frozenset[tuple[str, ...]]:
        """The concrete paths that lead to it."""
        return frozenset(cursor.texts[: cursor.at] for cursor in self.cursors)

    @cached_property
    def answers_lists(self) -> bool:
        return bool(self.own) and all(is_listing(exchange.answer.body) for exchange in self.own)

    @cached_property
    def reads(self) -> list[Json]:
        return [exchange.answer.body for exchange in self.own if exchange.call.method == "GET"]

    @cached_property
    def has_ids_below(self) -> bool:
        """Among names that their answers repeat, `build104` is one more name."""
        if not any(map(looks_generated, self.next_texts)):
            return False
        plain = (cursor for cursor in self.successes if cursor.after and not looks_generated(cursor.after[0]))
        names = {
            cursor.after[0]
            for cursor in plain
            if any(fields_holding(cursor.exchange.answer.body, cursor.after[0]))
        }
        return len(names) < 2

    @cached_property
    def is_collection(self) -> bool:
        """Whether it is followed by ids, or lists what is posted to it, or lists under its own name."""
        return self.has_ids_below or any(
            "POST" in self.methods or (isinstance(body, dict) and self.text in body)
            for body in filter(is_listing, self.reads)
        )

    @cached_property
    def behaviour(self) -> dict[tuple[str, tuple[str, ...]], set[Hashable]]:
        """The shapes of its successful answers, by method and the rest of the path."""
        shapes: dict[tuple[str, tuple[str, ...]], set[Hashable]] = {}
        for cursor in self.successes:
            rest = tuple("*" if looks_generated(text) else text for text in cursor.after)
            shapes.setdefault((cursor.exchange.call.method, rest), set()).add(
                shape(cursor.exchange.answer.body)
            )
        return shapes


def fields_holding(body: Json, text: str) -> Iterator[str]:
    """The fields that hold a text, in the outermost object of a body that has any."""
    for subject in subjects(body):
        names = [name for name, value in subject.items() if spelling(value) == text]
        if names := [name for name in names if not is_category_field(name)]:
            yield from names
            return
