"""JSON written briefly, by referring to what was written before."""

from collections import deque

from tracetwin.gate.compare import differences
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, dumps, equal

_LONGEST_TEXT = 600  # room for a GraphQL document or a database error
_MOST_CHANGES = 10  # with more, a list has probably shifted, and reads better whole
_REMEMBERED = 60  # objects of one shape


class Shorthand:
    """`{like #4/0, "title":"Tar"}` is the object at /0 in answer 4, with another title."""

    def __init__(self) -> None:
        self._written: dict[frozenset[str], deque[tuple[str, JsonObject]]] = {}

    def of(self, value: Json, place: str) -> str:
        if value is ABSENT:
            return ""
        if value is UNKNOWN:
            return "(not kept)"
        if isinstance(value, list):
            elements = (self.of(element, pointers.child(place, index)) for index, element in enumerate(value))
            return f"[{','.join(elements)}]"
        if isinstance(value, dict):
            return self._object(value, place)
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            return f"{dumps(value[:_LONGEST_TEXT])}…({len(value)} characters)"
        return dumps(value)

    def since(self, earlier: Json, earlier_place: str, value: Json, place: str) -> str:
        """A value as its difference from an earlier answer to the same call."""
        found = list(differences(earlier, value))
        if not found:
            return f"as #{earlier_place}" if value is not ABSENT else ""
        is_replaced = not found[0].pointer and not (isinstance(earlier, list) and isinstance(value, list))
        if is_replaced or len(found) > _MOST_CHANGES:
            return self.of(value, place)
        changes = [self._change(one.pointer, one.recorded, one.served, place) for one in found]
        return f"as #{earlier_place}, but {'; '.join(changes)}"

    def _change(self, pointer: str, old: Json, new: Json, place: str) -> str:
        if new is ABSENT:
            return f"no {pointer}"
        if isinstance(old, list) and isinstance(new, list):
            shorter, longer = sorted((old, new), key=len)
            surplus = len(longer) - len(shorter)
            start = next(
                (n for n, element in enumerate(shorter) if not equal(element, longer[n])), len(shorter)
            )
            if equal(longer[start + surplus :], shorter[start:]):
                places = [pointers.child(pointer, index) for index in range(start, start + surplus)]
                if longer is old:
                    return f"without {', '.join(places)}"
                added = zip(places, new[start:], strict=False)
                return "; ".join(f"new {at} {self.of(element, place + at)}" for at, element in added)
        return f"{pointer or 'all'} {self.of(new, place + pointer)}"

    def _object(self, value: JsonObject, place: str) -> str:
        alike = self._written.setdefault(frozenset(value), deque(maxlen=_REMEMBERED))
        names, lead = list(value), []
        if alike:
            source, model = max(alike, key=lambda earlier: _shared_size(earlier[1], value))
            reference = f"like #{source}"
            if _shared_size(model, value) > 2 * len(reference):
                names, lead = [name for name in value if not equal(value[name], model[name])], [reference]
        if names:
            alike.append((place, value))
        members = (f"{dumps(name)}:{self.of(value[name], pointers.child(place, name))}" for name in names)
        return "{" + ",".join([*lead, *members]) + "}"


def _shared_size(one: JsonObject, other: JsonObject) -> int:
    return sum(len(name) + len(repr(value)) + 3 for name, value in one.items() if value == other[name])
