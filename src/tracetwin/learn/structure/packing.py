"""How an answer holds its entities, where they are not plain objects that hold their own ids."""

from dataclasses import dataclass

from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, is_scalar


@dataclass(frozen=True)
class Packing:
    """Unpacking gives plain objects, so the rest of the learner knows no other resource.

    ["a", "b"]                       inside=None, id_name="name", id_at=""
    {"a": {…}, "b": {…}}             keyed=True, id_name="name"
    [{"node": {…}}]                  inside="/node"
    {"meta": {"name": "a"}, …}       id_name="name", id_at="/meta/name"
    {…}, as the answer at /flags/a   id_name="name"
    """

    keyed: bool = False  # whether the elements are those of a map
    inside: str | None = ""  # where an element holds its entity; None if it tells only the id
    id_name: str = ""  # the id's name, if the entity's own object lacks it
    id_at: str | None = None  # where an element holds that id; None if its key or its path does

    def elements(self, found: Json) -> list[tuple[str | None, Json]]:
        """Each with its key, if it has one."""
        if self.keyed:
            return list(found.items()) if isinstance(found, dict) else []
        return [(None, element) for element in (found if isinstance(found, list) else [found])]

    def unpack(self, element: Json, key: str | None = None) -> JsonObject | None:
        entity = {} if self.inside is None else pointers.get(element, self.inside)
        if not isinstance(entity, dict):
            return None
        if not self.id_name:
            return entity
        id = key if self.id_at is None else pointers.get(element, self.id_at)
        return {self.id_name: id} | entity if is_scalar(id) and self.id_name not in entity else None


PLAIN = Packing()
