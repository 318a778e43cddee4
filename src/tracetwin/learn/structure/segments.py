"""What each position in the paths is, where the templates may have it wrong.

A parameter may be a literal, a literal may be a parameter, and the rest of a path may be one key.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import LONG_TOKEN, MOST_TABLES
from tracetwin.learn.structure.choices import Chooser, Option, Question
from tracetwin.learn.structure.folders import is_folder, names_listed
from tracetwin.routes import segments
from tracetwin.routes.mentions import Mentions
from tracetwin.routes.names import unused
from tracetwin.routes.positions import fields_holding
from tracetwin.routes.shapes import is_listing
from tracetwin.routes.spellings import is_scaffolding, looks_generated, may_name_operation
from tracetwin.routes.templates import literal, parameters_of
from tracetwin.routes.templating import Templates, find_templates
from tracetwin.values.data import ABSENT

Parts = tuple[str, ...]  # the segments of a template
# Spells a template from one position on, given its parts from there and the text that a call has there.
Reading = Callable[[Parts, str], Parts]


@dataclass
class _Position:
    """The calls that share a template up to some segment, and go on."""

    above: Parts
    below: list[tuple[Parts, Exchange]] = field(default_factory=list)  # each with the rest of its template

    @cached_property
    def rests(self) -> list[tuple[Parts, Exchange]]:
        """The calls that succeeded, each with the rest of its path."""
        succeeded = (exchange for _, exchange in self.below if exchange.succeeded)
        return [(segments(call.call.path.rstrip("/"))[len(self.above) :], call) for call in succeeded]

    @property
    def follows_a_word(self) -> bool:
        return bool(self.above) and "{" not in self.above[-1] and not is_scaffolding(self.above[-1])

    def parameter(self, name: str, mark: str = "") -> str:
        taken = {found for parts, _ in self.below for found in parameters_of("/".join((*self.above, *parts)))}
        above = parameters_of("/".join(self.above))
        return "{" + unused(name, above if mark else taken) + mark + "}"


class Segments:
    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._mentions = Mentions(exchanges)
        self.as_found = find_templates(exchanges, self._mentions)
        self._folders = {entry.removesuffix("/") for entry in names_listed(exchanges) if is_folder(entry)}
        self._positions: dict[Parts, _Position] = {}
        for template, recorded in self.as_found.items():
            parts = segments(template)
            for index in (index for index, part in enumerate(parts) if part):
                position = self._positions.setdefault(parts[:index], _Position(parts[:index]))
                position.below += [(parts[index:], exchange) for exchange in recorded]
                if parts[index].endswith("+}"):
                    break
        self._keyed = self._keyed_positions()

    def templates(self, chooser: Chooser) -> Templates:
        readings = {}
        for above, position in self._positions.items():
            ordinals = (exchange.ordinal for _, exchange in position.below)
            options = partial(self._options, position)
            if reading := chooser.choose(Question.SEGMENT, "/".join(above), options, ordinals):
                readings[above] = reading
        chosen: Templates = {}
        for template, exchanges in self.as_found.items():
            found = segments(template)
            indexes = [index for index, part in enumerate(found) if part and found[:index] in readings]
            for exchange in exchanges:
                parts = found
                for index in reversed(indexes):
                    text = segments(exchange.call.path)[index]
                    parts = (*found[:index], *readings[found[:index]](parts[index:], text))
                chosen.setdefault("/" + "/".join(parts), []).append(exchange)
        return chosen

    def _options(self, position: _Position) -> Iterator[Option[Reading | None]]:
        if position.above in self._keyed:
            key = position.parameter("path", "+")
            yield "key with slashes", lambda parts, text: (key,)
        literals = {parts[0] for parts, _ in position.below if "{" not in parts[0]}
        are_ids = self._are_ids(position, literals)
        name = position.parameter("id") if are_ids else ""
        if are_ids and len(literals) > 1:
            yield "parameter", lambda parts, text: (name, *parts[1:])
        if odd := _odd_words(position):
            yield (
                "as found, but for odd words",
                lambda parts, text: (literal(text), *parts[1:]) if text in odd else parts,
            )
        else:
            yield "as found", None
        if are_ids and len(literals) == 1:
            yield "parameter", lambda parts, text: (name, *parts[1:])
        if _may_be_literals(position):
            yield "literal", lambda parts, text: (literal(text), *parts[1:])

    def _are_ids(self, position: _Position, literals: set[str]) -> bool:
        """Whether all that follows a verb, as in `POST /restart/nightly`, is the id of some entity."""
        ends_in_words = all(len(parts) == 1 and "{" not in parts[0] for parts, _ in position.below)
        if not (position.follows_a_word and ends_in_words) or any(map(may_name_operation, literals)):
            return False
        if any(is_listing(exchange.answer.body) for _, exchange in position.below):
            return False
        # Several words need no help from the cost, so a mere name will not do for them.
        return all(self._is_an_id(text, or_a_name=len(literals) == 1) for text in literals)

    def _is_an_id(self, text: str, *, or_a_name: bool) -> bool:
        elsewhere = (mention for mention in self._mentions.of(text) if mention.source[-1:] != (text,))
        return any(mention.identifies if or_a_name else mention.field == "id" for mention in elsewhere)

    def _keyed_positions(self) -> set[Parts]:
        """Where the rest of the path is one key. `/undelete/a` takes the keys that `/read/a/b` does."""
        keyed = {
            above for above, position in self._positions.items() if self._has_keys_with_slashes(position)
        }
        keys = {rest for above in keyed for rest, _ in self._positions[above].rests}
        parents = {above[:-1] for above in keyed}
        # Two paths to the same entries, `/text/a/b` and `/about/a/b`, are no folders themselves.
        keyed -= parents
        return keyed | {
            above
            for above, position in self._positions.items()
            if above[:-1] in parents and above not in parents and position.rests
            if sum(rest in keys for rest, _ in position.rests) * 2 > len(position.rests)
        }

    def _has_keys_with_slashes(self, position: _Position) -> bool:
        """Whether paths run through a folder that a list named."""
        if not position.above or is_scaffolding(position.above[-1]):
            return False
        if any("+}" in part for parts, _ in position.below for part in parts):
            return False
        return any(len(rest) > 1 and rest[0] in self._folders for rest, _ in position.rests)


def _odd_words(position: _Position) -> set[str]:
    """`/flows/global` among generated ids is a route of its own, if it has few of the fields that they do."""
    found = {parts[0] for parts, _ in position.below}
    if any("+}" in part for part in found):
        return set()
    reads = ((rest, call.answer.body) for rest, call in position.rests if call.call.method == "GET")
    sizes = {rest[0]: len(body) for rest, body in reads if len(rest) == 1 and isinstance(body, dict)}
    usual = [size for text, size in sizes.items() if looks_generated(text)]
    others = {text: size for text, size in sizes.items() if text.isalpha() and text not in found}
    is_rare = len(others) < len(usual)
    return {text for text, size in others.items() if is_rare and size * 2 < min(usual)}


def _may_be_literals(position: _Position) -> bool:
    """Tables with columns of their own are only passed through, as in `/tables/t4x9/rows`.

    And the one word of `/posts/detail?id=7` names nothing: its arguments do.
    """
    index = len(position.above)
    calls = [(parts, call) for parts, call in position.below if "{" in parts[0] and "+}" not in parts[0]]
    texts = {segments(call.call.path)[index] for _, call in calls}
    ending = [call for parts, call in calls if not any(parts[1:])]
    if not ending:
        return 1 < len(texts) <= MOST_TABLES or (len(texts) == 1 and len(min(texts)) >= LONG_TOKEN)
    has_arguments = all(call.call.query or call.call.body is not ABSENT for call in ending)
    is_echoed = any(any(fields_holding(call.answer.body, min(texts))) for call in ending)
    return len(texts) == 1 and has_arguments and not is_echoed
