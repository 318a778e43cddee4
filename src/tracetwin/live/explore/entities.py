"""The entities that answers show, found without a model of the application."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from tracetwin.live.explore.drafts import starred
from tracetwin.live.explore.names import (
    ID_NAMES,
    KEY_NAMES,
    STATE_NAMES,
    is_opaque,
    noun_at,
    noun_in,
    noun_of,
    squashed,
)
from tracetwin.routes import parameters_of, segments
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, is_integer
from tracetwin.values.text import words

ID = ""  # as a member's name: whichever member holds the id

_SHARED_MEMBERS = 0.7  # the share of member names at which two objects are of one kind
_FEWEST_MEMBERS = 4  # smaller objects look alike by chance


class Key(NamedTuple):
    kind: str
    id: str
    scope: tuple[str, ...] = ()  # the path values above it, where its id counts only below them


@dataclass(frozen=True)
class Entity:
    key: Key
    id: Json
    fields: JsonObject = field(default_factory=dict)
    refers_to: frozenset[Key] = frozenset()

    def value(self, member: str) -> Json:
        return self.fields.get(member, self.id)

    @cached_property
    def identifiers(self) -> list[tuple[str, str]]:
        """The members by which a call may name it, each with its text."""
        named = [
            (member, as_text(value))
            for member, value in self.fields.items()
            if squashed(member) in (*ID_NAMES, *KEY_NAMES) and _can_be_id(value)
        ]
        return [(ID, self.key.id), *named]

    @cached_property
    def state(self) -> tuple[str, ...]:
        return tuple(
            as_text(value) for name, value in sorted(self.fields.items()) if squashed(name) in STATE_NAMES
        )

    def is_linked_to(self, other: "Entity") -> bool:
        return other.key in self.refers_to or self.key in other.refers_to


class Sighting(NamedTuple):
    entity: Entity
    pointer: str
    is_new: bool
    is_outermost: bool  # not inside another entity
    has_news: bool  # it is new, or shows a member that it had not


@dataclass(frozen=True)
class Source:
    """The call whose answer is read."""

    line: str
    noun: str
    path_values: tuple[str, ...]
    reads: bool
    creates: bool


class Kinds:
    """Which kind of entity each place in an answer holds. A recording and a live run share this."""

    def __init__(self, templates: Iterable[str], sent: set[str]) -> None:
        """`sent` are the texts that recorded calls look something up by."""
        self.sent = sent
        self.at: dict[tuple[str, str], str] = {}  # by route and starred pointer
        self.bare_lists: set[tuple[str, str]] = set()
        self.nouns: dict[str, set[str]] = {}  # all that a kind was called
        self.members: dict[str, set[str]] = {}
        self.depth: dict[str, int] = {}  # how many path values stand before a noun, at least
        self.addressed: set[str] = set()  # the nouns that a path's parameter follows
        for template in templates:
            self.add_template(template)

    def add_template(self, template: str) -> None:
        parts = segments(template)
        for index, part in enumerate(parts):
            noun, depth = noun_of(part), len(parameters_of("/".join(parts[:index])))
            self.depth[noun] = min(depth, self.depth.get(noun, depth))
            if noun and "".join(parts[index + 1 :]).startswith("{"):
                self.addressed.add(noun)

    def shaped_like(self, fields: JsonObject) -> str | None:
        def likeness(kind: str) -> float:
            return len(self.members[kind] & fields.keys()) / len(fields)

        best = max(self.members, key=likeness, default=None) if len(fields) >= _FEWEST_MEMBERS else None
        return best if best and likeness(best) >= _SHARED_MEMBERS else None


class Inventory:
    """The entities that are known to be there."""

    def __init__(self, kinds: Kinds, entities: Iterable[Entity] = ()) -> None:
        self.kinds = kinds
        self.held = {entity.key: entity for entity in entities}
        self.deleted: dict[Key, Entity] = {}
        self._by_id: dict[str, dict[Key, None]] = {}
        for key in self.held:
            self._by_id.setdefault(key.id, {})[key] = None

    def of(self, kind: str) -> list[Entity]:
        return [entity for entity in self.held.values() if entity.key.kind == kind]

    def with_id(self, text: str) -> list[Entity]:
        return [self.held[key] for key in self._by_id.get(text, ()) if key in self.held]

    def related(self, entity: Entity) -> list[Entity]:
        return [other for other in self.held.values() if other.is_linked_to(entity)]

    def link(self, key: Key, others: Iterable[Key]) -> None:
        if entity := self.held.get(key):
            self.held[key] = replace(entity, refers_to=entity.refers_to.union(others) - {key})

    def remove(self, key: Key) -> None:
        """With all that lies below its path."""
        if not (entity := self.held.pop(key, None)):
            return
        self.deleted[key] = entity
        spellings = {text for _, text in entity.identifiers}
        for other in list(self.held.values()):
            if key in other.refers_to and not spellings.isdisjoint(other.key.scope[len(key.scope) :]):
                self.remove(other.key)

    def observe(self, source: Source, body: Json) -> list[Sighting]:
        return list(self._sightings(source, body, "", ()))

    def add(self, source: Source, kind: str, id: Json, fields: JsonObject, pointer: str = "") -> Sighting:
        return self._store(source, self._key(source, kind, id, ()), id, fields, pointer, ())

    def _sightings(
        self, source: Source, value: Json, pointer: str, outer: tuple[Entity, ...]
    ) -> Iterator[Sighting]:
        if not isinstance(value, dict | list):
            return
        noun = noun_at(pointer) or source.noun
        if source.reads and not outer and (ids := self._bare_ids(source, value, pointer)):
            for id in ids:
                fields = value[id] if isinstance(value, dict) and isinstance(value[id], dict) else {}
                yield self.add(
                    source, noun, id.rstrip("/") if isinstance(id, str) else id, fields, f"{pointer}/0"
                )
            return
        is_object = isinstance(value, dict) and not (outer and pointer.endswith("/attributes"))
        if is_object and isinstance(value, dict) and (member := id_member(value, noun)):
            fields = flattened(value)
            kind = self._kind(source, pointer, noun, value[member], fields)
            key = self._key(source, kind, value[member], outer)
            yield (sighting := self._store(source, key, value[member], fields, pointer, outer))
            if outer and not pointer.rpartition("/")[2].isdecimal():
                self.link(outer[-1].key, [key])
            outer = (*outer, sighting.entity)
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from self._sightings(source, inner, pointers.child(pointer, name), outer)

    def _bare_ids(self, source: Source, value: JsonObject | list[Json], pointer: str) -> list[Json]:
        """The elements or names of a list that holds ids alone, which it does if a call looked one up."""
        ids = list(value)
        if not all(map(_can_be_id, ids)):
            return []
        if isinstance(value, dict) and not all(isinstance(inner, dict) for inner in value.values()):
            return []
        if any(as_text(id).rstrip("/") in self.kinds.sent for id in ids):
            self.kinds.bare_lists.add((source.line, pointer))
        return ids if (source.line, pointer) in self.kinds.bare_lists else []

    def _kind(self, source: Source, pointer: str, noun: str, id: Json, fields: JsonObject) -> str:
        declared = fields.get("__typename") or (fields.get("type") if _is_resource(fields, id) else None)
        place = source.line, starred(pointer)
        kind = noun_of(declared) if isinstance(declared, str) else self.kinds.at.get(place)
        if not kind:
            kind = self.kinds.at[place] = self._likeliest_kind(source, noun, id, fields)
        if noun_at(pointer):
            self.kinds.nouns.setdefault(kind, set()).add(noun)
        return kind

    def _likeliest_kind(self, source: Source, noun: str, id: Json, fields: JsonObject) -> str:
        namesakes = self.with_id(as_text(id))
        if same := next((entity for entity in namesakes if _is_same(entity, fields)), None):
            return same.key.kind
        is_listed = source.reads and noun == source.noun
        if is_listed or noun in self.kinds.members or noun in self.kinds.addressed:
            return noun
        # The short copies of all kinds may look alike. One with this id and another name tells them apart.
        alike, name = self.kinds.shaped_like(fields), fields.get("name")
        is_other = any(other.key.kind == alike and other.fields.get("name") != name for other in namesakes)
        return alike if alike and not (is_other and name) else noun

    def _key(self, source: Source, kind: str, id: Json, outer: Sequence[Entity]) -> Key:
        above = [*source.path_values, *(entity.key.id for entity in outer)]
        return Key(kind, as_text(id), tuple(above[: self.kinds.depth.get(kind, 0)]))

    def _store(
        self, source: Source, key: Key, id: Json, fields: JsonObject, pointer: str, outer: Sequence[Entity]
    ) -> Sighting:
        known = self.held.get(key)
        if source.creates and not outer:
            self.deleted.pop(key, None)  # some applications give an id again
        parents = [entity.key for entity in self.with_id(key.scope[-1])] if key.scope else []
        refers_to = {
            *self._references(source, key, fields),
            *(p for p in parents if p.scope == key.scope[:-1]),
        }
        before = known or Entity(key, id)
        entity = Entity(key, id, before.fields | fields, before.refers_to | refers_to)
        is_new = known is None and key not in self.deleted
        if key not in self.deleted or (source.reads and len(fields) > 2):
            self.held[key] = entity
            self._by_id.setdefault(key.id, {})[key] = None
        self.kinds.members.setdefault(key.kind, set()).update(fields)
        self.kinds.nouns.setdefault(key.kind, set()).add(key.kind)
        return Sighting(
            entity, pointer, is_new, not outer, is_new or not fields.keys() <= before.fields.keys()
        )

    def _references(self, source: Source, key: Key, fields: JsonObject) -> Iterator[Key]:
        """What the fields name. An entity that only a member such as `customer_id` names becomes known."""
        for name, value in fields.items():
            if not _can_be_id(value) or (as_text(value) == key.id and noun_in(name) in ("", key.kind)):
                continue
            noun = noun_in(name)
            named = [
                entity.key
                for entity in self.with_id(as_text(value))
                if is_opaque(value) or noun in self.kinds.nouns.get(entity.key.kind, ())
            ]
            if not named and noun and words(name)[-1:] == ("id",) and self.kinds.depth.get(noun) == 0:
                named = [self.add(source, noun, value, {}).entity.key]
            yield from named


def id_member(value: JsonObject, noun: str) -> str | None:
    by_name = {squashed(name): name for name, member in value.items() if _can_be_id(member)}
    wanted = (*ID_NAMES, f"{noun}id", *KEY_NAMES, f"{noun}name", f"{noun}url")
    return next((by_name[name] for name in wanted if name in by_name), None)


def flattened(value: JsonObject) -> JsonObject:
    """JSON:API keeps an entity's members one level down."""
    attributes = value.get("attributes")
    return value | attributes if isinstance(attributes, dict) else value


def _can_be_id(value: Json) -> bool:
    return is_integer(value) or (isinstance(value, str) and value != "")


def _is_resource(fields: JsonObject, id: Json) -> bool:
    return isinstance(id, str) and ("attributes" in fields or fields.keys() == {"type", "id"})


def _is_same(entity: Entity, fields: JsonObject) -> bool:
    """Whether an object with an entity's id is that entity. A small number alone does not tell."""
    return is_opaque(entity.id) or any(
        isinstance(value, str)
        and value != entity.key.id
        and (" " in value or squashed(name) in (*KEY_NAMES, "title", "reference", "url"))
        and value == entity.fields.get(name)
        for name, value in fields.items()
    )
