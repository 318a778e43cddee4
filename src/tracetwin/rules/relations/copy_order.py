"""The order in which an array shows the copies of the entities that it links to."""

from dataclasses import dataclass
from math import factorial, prod
from typing import Any

from tracetwin.core.evidence import Question
from tracetwin.core.scene import Scene
from tracetwin.core.schema import FACET, Reference
from tracetwin.rules.relations.links import copies_in, id_member, named_ids
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, is_scalar, quoted

# The arrays could have stood in so many orders that chance does not explain their being sorted.
_BEYOND_CHANCE = 12


@dataclass(frozen=True)
class ByMember:
    name: str
    by_code_point: bool = False  # whether capitals come first

    def sort(self, copies: list[JsonObject]) -> list[JsonObject]:
        return sorted(copies, key=lambda copy: sort_key(copy.get(self.name), self.by_code_point))


@dataclass(frozen=True)
class CopyOrder:
    readings: tuple[ByMember, ...]  # that fit every recorded array, the likeliest first
    may_be_as_sent: bool  # whether the arrays could as well be in the order that they were given
    only: tuple[tuple[str, ...], ...] | None = None  # the ids of the arrays seen, if these prove no order
    id: str = ""  # the member that holds those

    @classmethod
    def learn(cls, question: Question, reference: Reference, members: list[str]) -> "CopyOrder | None":
        """None if they are not sorted. People sort by name, and databases by id."""
        arrays = [copies for value in question.values if len(copies := copies_in(value)) > 1]
        # A member in which no two copies differ sorts nothing.
        telling = [name for name in members if any(_differ_in(name, copies) for copies in arrays)]
        id = id_member(reference)
        ranked = sorted(telling, key=lambda name: (name.lower() not in ("name", "title"), name != id))
        readings = []
        for name in ranked[:2] if arrays else ():
            fitting = [
                reading
                for reading in (ByMember(name), ByMember(name, by_code_point=True))
                if all(reading.sort(copies) == copies for copies in arrays)
            ]
            readings += fitting[:1]
        if not readings:
            return None
        links = {tuple(named_ids(reference, {reference.cell: copies})) for copies in arrays}
        by_chance = prod(factorial(min(len(ids), _BEYOND_CHANCE)) for ids in links) < _BEYOND_CHANCE
        rearranged = by_chance and _was_rearranged(question, reference)
        if rearranged and reference.cell.startswith(FACET):
            # A list of links is a join, which a database may give in any order.
            return cls(tuple(readings), False, tuple(sorted(links)), id)
        return cls(tuple(readings), by_chance and not rearranged)

    def arrange(self, scene: Scene, copies: list[JsonObject], cell: str) -> list[JsonObject]:
        first, *rivals = (reading.sort(copies) for reading in self.readings)
        ids = {as_text(copy.get(self.id)) for copy in copies} if self.only else set()
        is_unseen = self.only is not None and not any(map(ids.issubset, self.only))
        if any(rival != first for rival in rivals) or (self.may_be_as_sent and copies != first) or is_unseen:
            scene.assume(
                "in-doubt", f"The recording does not show in which order {quoted(cell)} would stand."
            )
        return first


def sort_key(value: Json, by_code_point: bool = False) -> tuple[bool, Any]:
    if isinstance(value, str):
        return True, value if by_code_point else value.lower()
    return False, value if is_scalar(value) else 0


def _differ_in(name: str, copies: list[JsonObject]) -> bool:
    return len({sort_key(copy.get(name)) for copy in copies}) > 1


def _was_rearranged(question: Question, reference: Reference) -> bool:
    """Whether a write left several links that it neither found nor was sent in that order."""
    history = question.history
    for ordinal, targets in history.targets.items():
        for target in (each for each in targets if each.type == reference.type):
            left = history.outcomes.get((ordinal, target.key), {})
            found = history.before[ordinal].row(target.type, target.key)
            copies = copies_in(left.get(reference.cell))
            if len(copies) < 2 or (found and named_ids(reference, found.cells) == named_ids(reference, left)):
                continue
            if not any(_names_in_turn(sent, copies) for _, sent in pointers.walk(target.body, arrays=False)):
                return True
    return False


def _names_in_turn(sent: Json, copies: list[JsonObject]) -> bool:
    if not isinstance(sent, list) or len(sent) != len(copies):
        return False
    pairs = zip(sent, copies, strict=True)
    return all(leaf in copy.values() for element, copy in pairs for _, leaf in pointers.leaves(element))
