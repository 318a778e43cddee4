"""What each position in the paths is, where the templates may have it wrong.

A parameter may be a literal, a literal may be a parameter, and the rest of a path may be one key.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import LONG_TOKEN, MOST_TABLES
from tracetwin.learn.structure.choices import Chooser, Option, Question
from tracetwin.learn.structure.folders import is_folder, names_listed
from tracetwin.learn.structure.stray_values import stray_values
from tracetwin.routes import segments
from tracetwin.routes.mentions import Mentions
from tracetwin.routes.names import unused
from tracetwin.routes.positions import fields_holding
from tracetwin.routes.shapes import is_listing
from tracetwin.routes.spellings import is_scaffolding, looks_generated, may_name_operation
from tracetwin.routes.templates import literal, parameters_of
from tracetwin.routes.templating import Templates, find_templates
from tracetwin.values.data import ABSENT

Parts = tuple[str, ...]  # the segments of a template or a path
# Spells a template from one position on, given its parts from there and the text that a call has there.
Reading = Callable[[Parts, str], Parts]


class _Call(NamedTuple):
    """A call, from one position on."""

    parts: Parts  # of its template
    texts: Parts  # of its path, with no trailing slash
    exchange: Exchange


class Segments:
    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._mentions = Mentions(exchanges)
        self.as_found = find_templates(exchanges, self._mentions)
        strays = stray_values(self.as_found)
        self._templates = find_templates(exchanges, self._mentions, strays) if strays else self.as_found
        self._calls: dict[Parts, list[_Call]] = {}  # by the template above each position
        for template, recorded in self._templates.items():
            parts = segments(template)
            paths = [(segments(exchange.call.path.rstrip("/")), exchange) for exchange in recorded]
            for index, part in enumerate(parts):
                if part and "+}" not in "".join(parts[:index]):
                    below = (_Call(parts[index:], texts[index:], exchange) for texts, exchange in paths)
                    self._calls.setdefault(parts[:index], []).extend(below)
        folders = {entry.removesuffix("/") for entry in names_listed(exchanges) if is_folder(entry)}
        self._keyed = self._keyed_positions(folders)

    def templates(self, chooser: Chooser) -> Templates:
        readings = {}
        for above, calls in self._calls.items():
            ordinals = (call.exchange.ordinal for call in calls)
            options = partial(self._options, above)
            if reading := chooser.choose(Question.SEGMENT, "/".join(above), options, ordinals):
                readings[above] = reading
        chosen: Templates = {}
        for template, exchanges in self._templates.items():
            found = segments(template)
            indexes = [index for index, part in enumerate(found) if part and found[:index] in readings]
            for exchange in exchanges:
                parts = found
                for index in reversed(indexes):
                    text = segments(exchange.call.path)[index]
                    parts = (*found[:index], *readings[found[:index]](parts[index:], text))
                chosen.setdefault("/" + "/".join(parts), []).append(exchange)
        return chosen

    def _options(self, above: Parts) -> Iterator[Option[Reading | None]]:
        calls, outer = self._calls[above], parameters_of("/".join(above))
        values = [call for call in calls if "{" in call.parts[0] and "+}" not in call.parts[0]]
        as_parameter = partial(_as_parameter, "{" + unused("id", outer) + "}")
        fields = self._fields_naming(above, calls)
        if above in self._keyed:
            yield "key with slashes", partial(_as_parameter, "{" + unused("path", outer) + "+}")
        # One call shows the cost too little, so what two ids or an odd answer suggest is the default.
        if len(fields) > 1 and all("id" in names for names in fields):
            yield "ids", as_parameter
        odd = _odd_words(values)
        yield "as found, but for odd words", partial(_as_literal, odd) if odd else None
        if len(fields) == 1 and all(fields):
            yield "parameter", as_parameter
        if _may_be_literals(values):
            yield "literal", partial(_as_literal, {call.texts[0] for call in values})

    def _fields_naming(self, above: Parts, calls: list[_Call]) -> list[set[str]]:
        """For each word that follows a verb, as in `POST /restart/nightly`, the identities that hold it."""
        if not above or "{" in above[-1] or is_scaffolding(above[-1]):
            return []
        if any(
            call.parts[1:] or may_name_operation(call.parts[0]) or is_listing(call.exchange.answer.body)
            for call in calls
        ):
            return []
        return [
            {
                found.field
                for found in self._mentions.of(text)
                if found.identifies and found.source[-1:] != (text,)
            }
            for text in {call.parts[0] for call in calls}
        ]

    def _keyed_positions(self, folders: set[str]) -> set[Parts]:
        """Where paths run through a folder that a list named. `/undelete/a` takes the keys of `/read/a/b`."""
        rests = {
            above: [call.texts for call in calls if call.exchange.succeeded]
            for above, calls in self._calls.items()
            if folders and above and not is_scaffolding(above[-1])
            if not any("+}" in part for call in calls for part in call.parts)
        }
        keyed = {above for above in rests if any(rest[1:] and rest[0] in folders for rest in rests[above])}
        keys, parents = {rest for above in keyed for rest in rests[above]}, {above[:-1] for above in keyed}
        beside = (above for above in rests if above[:-1] in parents)
        keyed |= {
            above for above in beside if sum(rest in keys for rest in rests[above]) * 2 > len(rests[above])
        }
        # Two paths to the same entries, `/text/a/b` and `/about/a/b`, are no folders themselves.
        return keyed - parents


def _as_parameter(parameter: str, parts: Parts, text: str) -> Parts:
    return (parameter,)


def _as_literal(texts: set[str], parts: Parts, text: str) -> Parts:
    return (literal(text), *parts[1:]) if text in texts else parts


def _odd_words(calls: list[_Call]) -> set[str]:
    """`/flows/global` among generated ids is a route of its own, if it has few of the fields that they do."""
    reads = (call for call in calls if call.exchange.succeeded and call.exchange.call.method == "GET")
    bodies = {call.texts[0]: call.exchange.answer.body for call in reads if not call.texts[1:]}
    sizes = {text: len(body) for text, body in bodies.items() if isinstance(body, dict)}
    usual = [size for text, size in sizes.items() if looks_generated(text)]
    words = [text for text in sizes if text.isalpha()]
    return {text for text in words if len(words) < len(usual) and sizes[text] * 2 < min(usual)}


def _may_be_literals(calls: list[_Call]) -> bool:
    """Tables with columns of their own are only passed through, as in `/tables/t4x9/rows`.

    And the one word of `/posts/detail?id=7` names nothing: its arguments do.
    """
    texts = {call.texts[0] for call in calls}
    ending = [call.exchange for call in calls if not call.texts[1:]]
    if len(texts) != 1:
        return not ending and 1 < len(texts) <= MOST_TABLES
    has_arguments = all(call.call.query or call.call.body is not ABSENT for call in ending)
    is_echoed = any(any(fields_holding(call.answer.body, min(texts))) for call in ending)
    return has_arguments and not is_echoed if ending else len(min(texts)) >= LONG_TOKEN
