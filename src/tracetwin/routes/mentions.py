"""Where the bodies of a capture gave the texts that its paths hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tracetwin.core.messages import Exchange
from tracetwin.routes.spellings import is_category_field, is_identity_field, is_scaffolding, split_affixes
from tracetwin.routes.templates import decoded_segments
from tracetwin.values.data import Json, JsonObject, is_integer
from tracetwin.values.text import singular, stems, words

_MAX_DEPTH = 5
_MAX_MENTIONS = 32  # of one text, of each sort; more add time and no knowledge


@dataclass(frozen=True, slots=True)
class Mention:
    field: str  # empty for an element of an array of texts, and for the key of a map
    source: tuple[str, ...]  # the segments of the exchange's path, with no trailing slash
    nouns: frozenset[str]  # what the thing mentioned may be called
    nested: bool  # whether it lies inside another entity
    record: JsonObject = field(compare=False)  # the object that holds the field

    @property
    def identifies(self) -> bool:
        return not self.field or is_identity_field(self.field)

    def accompanies(self, text: str) -> str | None:
        """The member of the same record that holds this other text, itself or in an embedded entity."""
        for name, member in self.record.items():
            held = member.values() if isinstance(member, dict) else [member]
            if not is_category_field(name) and any(spelling(each) == text for each in held):
                return name
        return None


def spelling(value: Json) -> str | None:
    """A value as a path would hold it, if one could."""
    return value.strip("/") if isinstance(value, str) else str(value) if is_integer(value) else None


def nouns_of(texts: Iterable[str]) -> frozenset[str]:
    """The head word of each text: a list at `/work_pools` is a list of pools."""
    heads = (words(split_affixes(text)[1])[-1:] for text in texts if not is_scaffolding(text))
    return frozenset(singular(word) for head in heads for word in head)


class Mentions:
    """An index of successful exchanges' bodies, by the path text that they hold."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        paths = [decoded_segments(exchange.call.path) for exchange in exchanges]
        texts = {text for path in paths for text in path}
        self._wanted = (texts | {split_affixes(text)[1] for text in texts}) - {""}
        self._found: dict[str, dict[bool, dict[Mention, None]]] = {}
        for exchange, path in zip(exchanges, paths, strict=True):
            if exchange.answer.ok:
                source = path if path[-1] else path[:-1]
                for body in (exchange.answer.body, exchange.call.body):
                    self._read(body, source, nouns_of(source[-2:]), "", nested=False, depth=0)

    def of(self, text: str) -> Iterator[Mention]:
        for mentions in self._found.get(text, {}).values():
            yield from mentions

    def _read(
        self, value: Json, source: tuple[str, ...], nouns: frozenset[str], name: str, nested: bool, depth: int
    ) -> None:
        if depth > _MAX_DEPTH:
            return
        if isinstance(value, list):
            for element in value:
                if isinstance(element, str):
                    self._note(element, "", source, nouns, nested, {})
                else:
                    self._read(element, source, nouns, name, nested, depth + 1)
        elif isinstance(value, dict):
            keyed = _is_map(value)
            is_entity = any(is_identity_field(each) and spelling(member) for each, member in value.items())
            for member_name, member in value.items():
                if keyed:
                    self._note(member_name, "", source, nouns, nested, member)
                if isinstance(member, dict | list):
                    # What an entity embeds is another kind of thing; what an envelope holds is not.
                    inner = nouns_of([member_name]) | (frozenset() if is_entity else nouns)
                    self._read(member, source, inner, member_name, nested or is_entity, depth + 1)
                else:
                    self._note(member, member_name, source, nouns, nested, value)

    def _note(
        self,
        value: Json,
        name: str,
        source: tuple[str, ...],
        nouns: frozenset[str],
        nested: bool,
        record: Json,
    ) -> None:
        text = spelling(value)
        if not text or not (text in self._wanted or self._wanted.issuperset(text.split("/"))):
            return
        if is_category_field(name):
            return
        mention = Mention(name, source, nouns | stems(name), nested, record)
        # Kept apart, so that many references to an entity cannot crowd out the entity itself.
        mentions = self._found.setdefault(text, {}).setdefault(mention.identifies and not nested, {})
        if len(mentions) < _MAX_MENTIONS:
            mentions.setdefault(mention)


def _is_map(value: JsonObject) -> bool:
    """Whether an object holds entities of one kind under their keys."""
    first = next(iter(value.values()), None)
    if len(value) < 2 or not first or not isinstance(first, dict):
        return False
    return all(isinstance(member, dict) and member.keys() == first.keys() for member in value.values())
