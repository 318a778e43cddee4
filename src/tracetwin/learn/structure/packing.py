"""How an answer holds its entities, where they are not plain objects that hold their own ids."""

from dataclasses import dataclass
from typing import NamedTuple

from tracetwin.language.folders import as_folder
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, is_scalar


class Children(NamedTuple):
    """Children that a list shows after their parent, and that an item read shows inside it."""

    member: str  # the parent's array of them
    reference: str  # their field that names the parent
    id_name: str  # the parent's field that it repeats


@dataclass(frozen=True)
class Packing:
    """Unpacking gives plain objects, so the rest of the learner knows no others.

    ["a", "b"]                       inside=None, id_name="name", id_at=""
    {"a": {…}, "b": {…}}             keyed=True, id_name="name"
    {"a/": {…}, "b/": {…}}           keyed=True, id_name="name", key_ending="/"
    [{"node": {…}}]                  inside="/node"
    {"meta": {"name": "a"}, …}       id_name="name", id_at="/meta/name"
    {…}, as the answer at /flags/a   id_name="name"
    ["b", "c/"], at /files/a         inside=None, id_name="path", id_at="", in_folder=True
    [{"id": 1}, {"of": 1}]           children=Children("steps", "of", "id")
    """

    keyed: bool = False  # whether the elements are those of a map
    inside: str | None = ""  # where an element holds its entity; None if it tells only the id
    id_name: str = ""  # the id's name, if the entity's own object lacks it
    id_at: str | None = None  # where an element holds that id; None if its key or its path does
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
        return [
            (None, element) for element in (_nested(elements, self.children) if self.children else elements)
        ]

    def unpack(self, element: Json, key: str | None = None) -> JsonObject | None:
        entity = {} if self.inside is None else pointers.get(element, self.inside)
        if not isinstance(entity, dict):
            return None
        if not self.id_name:
            return {name: value for name, value in entity.items() if name not in self.parts}
        id = key if self.id_at is None else pointers.get(element, self.id_at)
        if self.in_folder:
            id = None if not isinstance(id, str) or id.endswith("/") else as_folder(key or "") + id
        return {self.id_name: id} | entity if is_scalar(id) and self.id_name not in entity else None


def _nested(elements: list[Json], children: Children) -> list[Json]:
    parents: list[Json] = []
    for element in (element for element in elements if isinstance(element, dict)):
        if parents and element.get(children.reference) == parents[-1].get(children.id_name):
            parents[-1][children.member].append(element)
        else:
            parents.append(element | {children.member: []})
    return parents


PLAIN = Packing()
