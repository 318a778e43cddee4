"""How an answer holds its entities. Unpacking gives flat objects with ids, and the learner sees no others."""

import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from tracetwin.language.folders import as_folder
from tracetwin.learn.lexicon import FIELD_HOLDERS, MOST_BESIDE_A_HOLDER
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, is_scalar
from tracetwin.values.ids import is_digits

_AROUND_A_PATH = re.compile(r"^https?://[^/]*|[?#{].*")


class Children(NamedTuple):
    """Children that a list shows after their parent, and that an item read shows inside it."""

    member: str  # the parent's array of them
    reference: str  # their field that names the parent
    id_name: str  # the parent's field that it repeats

    def nest(self, elements: list[Json]) -> list[Json]:
        parents: list[Json] = []
        for element in (element for element in elements if isinstance(element, dict)):
            if parents and element.get(self.reference) == parents[-1].get(self.id_name):
                parents[-1][self.member].append(element)
            else:
                parents.append(element | {self.member: []})
        return parents


class Link(NamedTuple):
    """What stands around the id at the end of a link, or of a long name such as `gid://shop/Boat/5`."""

    before: str
    after: str

    def id_in(self, link: Json) -> str | int | None:
        if not isinstance(link, str) or not (text := link_text(link)).endswith(self.after):
            return None
        _, before, id = text.removesuffix(self.after).rpartition(self.before)
        if not (before and id) or "/" in id:
            return None
        return int(id) if is_digits(id) else id


@dataclass(frozen=True)
class Packing:
    """Where an element of an answer holds an entity and its id.

    ["a", "b"]                       inside=None, id_name="name", id_at=""
    {"a": {…}, "b": {…}}             keyed=True, id_name="name"
    {"a/": {…}, "b/": {…}}           keyed=True, id_name="name", key_ending="/"
    [{"node": {…}}]                  inside="/node"
    {"meta": {"name": "a"}, …}       id_name="name", id_at="/meta/name"
    {"url": "/depots/5", …}          id_name="id", id_at="/url", link=Link("depots/", "")
    {…}, as the answer at /flags/a   id_name="name"
    ["b", "c/"], at /files/a         inside=None, id_name="path", id_at="", in_folder=True
    [{"id": 1}, {"of": 1}]           children=Children("steps", "of", "id")
    """

    keyed: bool = False  # whether the elements are those of a map
    inside: str | None = ""  # where an element holds its entity; None if it tells only the id
    id_name: str = ""  # the id's name, if the entity's own object lacks it
    id_at: str | None = None  # where an element holds that id; None if its key or its path does
    link: Link | None = None  # if it holds more than the id there
    key_ending: str = ""
    in_folder: bool = False  # whether the ids go on from the path, and those that end in a slash are folders
    children: Children | None = None
    parts: tuple[str, ...] = ()  # a document's members that are the answers of other routes

    def elements(self, found: Json) -> list[tuple[str | None, Json]]:
        """Each with its key, if it has one."""
        if self.keyed:
            members = found.items() if isinstance(found, dict) else ()
            return [(key.removesuffix(self.key_ending), element) for key, element in members]
        elements = found if isinstance(found, list) else [found]
        return [(None, element) for element in (self.children.nest(elements) if self.children else elements)]

    def unpack(self, element: Json, key: str | None = None) -> JsonObject | None:
        entity = {} if self.inside is None else pointers.get(element, self.inside)
        if not isinstance(entity, dict):
            return None
        if not self.id_name:
            return {name: value for name, value in entity.items() if name not in self.parts}
        id = key if self.id_at is None else pointers.get(element, self.id_at)
        if self.link and (id := self.link.id_in(id)) is None:
            return None
        if self.in_folder:
            id = None if not isinstance(id, str) or id.endswith("/") else as_folder(key or "") + id
        return {self.id_name: id} | entity if is_scalar(id) and self.id_name not in entity else None


PLAIN = Packing()


def link_text(link: str) -> str:
    """A link's path, decoded. It may have ended in a template, such as `{?fields}`."""
    return unquote(_AROUND_A_PATH.sub("", link))


def holder_of(entity: JsonObject) -> str:
    """The member in which an entity keeps its fields, as those of JSON:API do in `attributes`."""
    if len(entity) > MOST_BESIDE_A_HOLDER or "id" not in entity:
        return ""
    return next((name for name in FIELD_HOLDERS if isinstance(entity.get(name), dict)), "")


def inner_places(entity: JsonObject) -> dict[str, str]:
    """Where each field lies that is not at the top. None do, if two would get the same name."""
    if not (holder := holder_of(entity)):
        return {}
    places = [(name, pointers.child(f"/{holder}", name)) for name in entity[holder]]
    related = entity.get("relationships")
    if isinstance(related, dict) and all(parts and isinstance(parts, dict) for parts in related.values()):
        for name, parts in related.items():
            at = pointers.child("/relationships", name)
            places += [(f"{name}.{part}".removesuffix(".data"), pointers.child(at, part)) for part in parts]
    names = [*entity, *(name for name, _ in places)]
    return dict(places) if len(set(names)) == len(names) else {}


def flattened(entity: JsonObject) -> JsonObject:
    """An entity with all its fields at the top. Its views put them back."""
    if not (places := inner_places(entity)):
        return entity
    emptied = {pointers.head(at) for at in places.values()}
    outer = {name: value for name, value in entity.items() if name not in emptied}
    return outer | {name: pointers.get(entity, at) for name, at in places.items()}
