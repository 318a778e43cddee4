"""Where the bodies of a capture gave the texts that its paths hold."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tracetwin.core.messages import Exchange
from tracetwin.routes.shapes import rows, subjects
from tracetwin.routes.spellings import (
    is_category_field,
    is_identity_field,
    is_scaffolding,
    looks_generated,
    may_name_operation,
    split_affixes,
)
from tracetwin.routes.templates import decoded_segments
from tracetwin.values.data import Json, JsonObject, is_integer, is_scalar
from tracetwin.values.text import singular, stems, words

_MAX_DEPTH = 6
_LINK_FIELDS = frozenset({"href", "self", "uri", "url"})
_MAX_MENTIONS = 32  # of one text, of each sort; more add time and no knowledge


@dataclass(frozen=True, slots=True)
class Mention:
    field: str  # empty for an element of an array of texts, and for the key of a map
    source: tuple[str, ...]  # the segments of the exchange's path, with no trailing slash
    nouns: frozenset[str]  # what the thing mentioned may be called
    nested: bool  # whether it lies inside another entity
    listed: bool  # whether it lies in an array
    record: JsonObject  # the object that holds the field

    @property
    def identifies(self) -> bool:
        return not self.field or is_identity_field(self.field)

    def is_about(self, nouns: frozenset[str]) -> bool:
        """Paths abbreviate: `/repos` holds what a body calls a repository."""
        return any(
            mine == other
            or (min(len(mine), len(other)) > 2 and (mine.startswith(other) or other.startswith(mine)))
            for mine in self.nouns
            for other in nouns
        )

    def companion(self, text: str) -> str | None:
        """Another member of the record that holds this text, itself or in an embedded entity."""
        for name, member in self.record.items():
            held = member.values() if isinstance(member, dict) else [member]
            if name != self.field and not is_category_field(name) and text in map(spelling, held):
                return name
        return None


class _Place(NamedTuple):
    source: tuple[str, ...]
    nouns: frozenset[str]
    nested: bool = False
    listed: bool = False
    depth: int = 0


def spelling(value: Json) -> str | None:
    """A value as a path would hold it, if one could."""
    return value.strip("/") if isinstance(value, str) else str(value) if is_integer(value) else None


@lru_cache(maxsize=8192)
def nouns_of(*texts: str) -> frozenset[str]:
    """The head word of each text: a list at `/work_pools` is a list of pools."""
    heads = (words(split_affixes(text)[1])[-1:] for text in texts if not is_scaffolding(text))
    return frozenset(singular(word) for head in heads for word in head)


class Mentions:
    """An index of successful exchanges' bodies, by the path text that they hold."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        paths = [decoded_segments(exchange.call.path) for exchange in exchanges]
        texts = {text for path in paths for text in path}
        self._wanted = (texts | {split_affixes(text)[1] for text in texts}) - {""}
        self._links: dict[tuple[str, ...], set[str]] = {}
        self._found: dict[str, dict[bool, dict[Hashable, Mention]]] = {}
        for exchange, path in zip(exchanges, paths, strict=True):
            if exchange.answer.ok:
                source = path if path[-1] else path[:-1]
                place = _Place(source, _nouns_of_source(source))
                self._read(exchange.answer.body, place)
                self._read(exchange.call.body, place)
                self._read_links(exchange, source)

    def of(self, text: str) -> Iterator[Mention]:
        for mentions in self._found.get(text, {}).values():
            yield from mentions.values()

    def is_linked(self, prefix: tuple[str, ...], text: str) -> bool:
        """Whether the collection at a path gave one of its entities the address that ends in this text."""
        return text in self._links.get(prefix, ())

    def _read_links(self, exchange: Exchange, source: tuple[str, ...]) -> None:
        answer = exchange.answer
        is_create = exchange.call.method == "POST" and answer.status == 201
        links = [answer.headers.get("location", "")] if is_create else []
        for entity in subjects(answer.body)[:2] if is_create else rows(answer.body):
            links += [
                value
                for name, value in entity.items()
                if isinstance(value, str)
                and "/" in value
                and (name in _LINK_FIELDS or is_identity_field(name))
            ]
        for link in links:
            texts = decoded_segments(link.rstrip("/"))
            if source and texts[-2:-1] == source[-1:]:
                self._links.setdefault(source, set()).add(texts[-1])

    def _read(self, value: Json, place: _Place) -> None:
        if place.depth > _MAX_DEPTH:
            return
        if isinstance(value, dict):
            self._read_object(value, place)
        elif isinstance(value, list):
            inner = place._replace(listed=True, depth=place.depth + 1)
            for element in value:
                if isinstance(element, str):
                    self._note(element, "", {}, inner)
                else:
                    self._read(element, inner)

    def _read_object(self, value: JsonObject, place: _Place) -> None:
        is_map = _is_map(value)
        is_entity = any(_names_an_entity(name) and spelling(member) for name, member in value.items())
        for name, member in value.items():
            if is_map:
                self._note(name, "", member, place)
            if not isinstance(member, dict | list):
                self._note(member, name, value, place)
            elif member:
                # What an entity embeds is another kind of thing; what an envelope holds is not.
                nouns = nouns_of(name) if is_entity else nouns_of(name) | place.nouns
                nested = place.nested or is_entity
                self._read(member, _Place(place.source, nouns, nested, place.listed, place.depth + 1))

    def _is_in_a_path(self, text: str) -> bool:
        return text in self._wanted or ("/" in text and self._wanted.issuperset(text.split("/")))

    def _note(self, value: Json, field: str, record: JsonObject, place: _Place) -> None:
        text = spelling(value)
        if not text or not self._is_in_a_path(text) or is_category_field(field):
            return
        # Kept apart, so that many references to an entity cannot crowd out the entity itself.
        is_primary = not place.nested and (not field or is_identity_field(field))
        mentions = self._found.setdefault(text, {}).setdefault(is_primary, {})
        if len(mentions) == _MAX_MENTIONS:
            return
        nouns = place.nouns | stems(field)
        if place.source[-1:] == (text,) and not place.nested:
            nouns |= nouns_of(*place.source[-3:-1])  # an entity at its own address, of one or two segments
        same_entity = (field, place.source, *filter(is_scalar, islice(record.values(), 3)))
        mentions.setdefault(
            same_entity, Mention(field, place.source, nouns, place.nested, place.listed, record)
        )


def _names_an_entity(field: str) -> bool:
    """An envelope may bear the id of the call."""
    return is_identity_field(field) and words(field)[0] not in ("request", "trace", "correlation")


def _nouns_of_source(source: tuple[str, ...]) -> frozenset[str]:
    """What a path's bodies are about: `/flows`, `/flows/filter` and `/flows/7` all tell of flows."""
    telling = [text for text in source[-2:] if not looks_generated(split_affixes(text)[1])]
    return nouns_of(*(telling if telling and may_name_operation(telling[-1]) else telling[-1:]))


def _is_map(value: JsonObject) -> bool:
    """Whether an object holds entities of one kind under their keys."""
    first = next(iter(value.values()), None)
    if len(value) < 2 or not first or not isinstance(first, dict):
        return False
    return all(isinstance(member, dict) and member.keys() == first.keys() for member in value.values())
