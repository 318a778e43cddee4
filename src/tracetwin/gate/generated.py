"""The ids, tokens and clocks that a twin made up, and the application's that stand for them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tracetwin.core.messages import Call
from tracetwin.core.schema import Schema
from tracetwin.core.state import State
from tracetwin.core.verdict import Difference
from tracetwin.engine.changes import changed_rows
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND, read_clock
from tracetwin.values.data import Json, as_text, equal, is_integer, is_scalar, kind, loads
from tracetwin.values.ids import is_digits, is_token, is_uuid
from tracetwin.values.text import decode_segment

_SKEW = 600 * SECOND  # how far a server's clock may be from the recorder's
_TOKENS = re.compile(r"([A-Za-z0-9_-]+)")


@dataclass(frozen=True)
class _Place:
    type: str
    key: int
    pointer: str


class Generated:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._places: dict[str, list[_Place]] = {}  # by the value's text, until the application's is known

    def adopt(
        self, before: State, after: State, call: Call, differences: Sequence[Difference]
    ) -> tuple[State, tuple[Difference, ...]]:
        """The state with the application's values for the twin's, and the differences that are left."""
        written = [] if after is before else list(self._written(before, after, call))
        numbers: dict[str, list[_Place]] = {}  # a small number tells only in the answer that announces it
        for place, value, is_new in written:
            if read_clock(value) or is_uuid(value) or is_token(value):
                self._places.setdefault(as_text(value), []).append(place)
            elif is_new and self._is_next_number(before, place, value):
                numbers.setdefault(as_text(value), []).append(place)

        renames: dict[str, str] = {}
        left = []
        for difference in differences:
            if (pairs := self._pairs(difference, numbers)) is None:
                left.append(difference)
                continue
            for ours, theirs in pairs:
                renames.setdefault(ours, theirs)
                places = numbers.get(ours) or self._places[ours]
                name = pointers.last_name(difference.pointer)
                for place in [each for each in places if pointers.last_name(each.pointer) == name] or places:
                    after = _respelled(after, place, ours, theirs)
        for place, value, _ in written:
            if isinstance(value, str) and value not in renames:
                renamed = "".join(renames.get(token, token) for token in _TOKENS.split(value))
                after = _respelled(after, place, value, renamed)
        return after, tuple(left)

    def _written(self, before: State, after: State, call: Call) -> Iterator[tuple[_Place, Json, bool]]:
        """Each value that a call stored without having sent it, and whether its row is new."""
        sent = {value for _, value in pointers.leaves(call.body) if isinstance(value, str)}
        sent.update(decode_segment(each) for each in call.path.split("/") if not is_digits(each))
        for old, new in changed_rows(self._schema, before, after):
            for pointer, value in pointers.leaves(new.cells) if new else ():
                kept = old is not None and equal(pointers.get(old.cells, pointer), value)
                if new and is_scalar(value) and not kept and value not in sent:
                    yield _Place(new.type, new.key, pointer), value, old is None

    def _is_next_number(self, before: State, place: _Place, value: Json) -> bool:
        type, cell = self._schema.types[place.type], pointers.head(place.pointer)
        if pointers.tail(place.pointer) or not (is_integer(value) or is_digits(value)):
            return False
        return cell in (type.id_field, "id") or int(value) - 1 == before.tables[type.name].peak(cell)

    def _pairs(
        self, difference: Difference, numbers: dict[str, list[_Place]]
    ) -> list[tuple[str, str]] | None:
        """The made-up values, ours and theirs, that account for all of a difference."""
        served, recorded = difference.served, difference.recorded
        if not is_scalar(served) or kind(served) != kind(recorded) or difference.pointer == "status":
            return None
        ours, theirs = as_text(served), as_text(recorded)
        if ours in self._places:
            return [(ours, theirs)] if _alike(served, recorded) else None
        if not isinstance(served, str):
            names = {pointers.last_name(each.pointer) for each in numbers.get(ours, ())}
            return [(ours, theirs)] if pointers.last_name(difference.pointer) in names else None
        tokens, others = _TOKENS.split(ours), _TOKENS.split(theirs)
        if len(tokens) != len(others):
            return None
        pairs = [pair for pair in zip(tokens, others, strict=True) if pair[0] != pair[1]]
        made_up = all((one in numbers or one in self._places) and _alike(one, other) for one, other in pairs)
        return pairs if made_up else None


def _alike(ours: Json, theirs: Json) -> bool:
    """Whether whatever made one value could have made the other."""
    if clock := read_clock(ours):
        other = read_clock(theirs)
        # Some encoders leave out the zeros that end a fraction.
        if other is None or replace(other[1], digits=clock[1].digits) != clock[1]:
            return False
        return abs(other[0] - clock[0]) <= _SKEW + clock[1].resolution
    if is_digits(ours):
        return is_digits(theirs)
    return is_uuid(ours) == is_uuid(theirs) and len(ours) == len(theirs)


def _respelled(state: State, place: _Place, old: str, new: str) -> State:
    row = state.row(place.type, place.key)
    held = pointers.get(row.cells, place.pointer) if row else None
    if row is None or old == new or not is_scalar(held) or as_text(held) != old:
        return state
    try:
        value = new if isinstance(held, str) else loads(new)
    except ValueError:
        return state
    return state.put(replace(row, cells=pointers.put(row.cells, place.pointer, value)))
