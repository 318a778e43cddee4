"""Where the two runs of a call differ from its recorded answer, generated values apart."""

from collections.abc import Collection
from dataclasses import dataclass, field

from tracetwin.core.messages import Answer
from tracetwin.core.verdict import Difference
from tracetwin.gate.generated import Generated, Pair
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, equal, frozen

_MAX_ALIGNED = 200  # aligning compares every element with every other


@dataclass
class Match:
    generated: Generated
    ignored: Collection[str] = ()  # the names of members and headers that may differ
    differences: list[Difference] = field(default_factory=list)
    found: dict[Pair, str] = field(default_factory=dict)

    def answers(self, recorded: Answer, ours: Answer, other: Answer) -> None:
        """Compare the status, the body by pointer, and each header that the twin gives."""
        if recorded.status != ours.status:
            self.differences.append(Difference("status", recorded.status, ours.status))
            return
        self._values(recorded.body, ours.body, other.body, "")
        for name, value in () if recorded.is_only_a_body else ours.headers.items():
            if name not in self.ignored:
                shown = recorded.headers.get(name, ABSENT)
                self._values(shown, value, other.headers.get(name, value), f"header {name}")

    def _values(self, recorded: Json, ours: Json, other: Json, pointer: str) -> None:
        if recorded is UNKNOWN or (ours == other and equal(recorded, ours)):
            return
        if isinstance(recorded, dict) and isinstance(ours, dict):
            self._objects(recorded, ours, other if isinstance(other, dict) else ours, pointer)
        elif isinstance(recorded, list) and isinstance(ours, list) and len(recorded) == len(ours):
            alike = isinstance(other, list) and len(other) == len(ours)
            self._arrays(recorded, ours, other if alike else ours, pointer)
        elif (found := self.generated.explain(recorded, ours, other)) is not None:
            self.found = found | self.found
        else:
            self.differences.append(Difference(pointer, recorded, ours))

    def _objects(self, recorded: JsonObject, ours: JsonObject, other: JsonObject, pointer: str) -> None:
        names = {name: (name, name) for name in recorded | ours}
        # A map may be keyed by generated ids.
        unpaired = (
            [name for name in one if name not in two]
            for one, two in ((recorded, ours), (ours, other), (other, ours))
        )
        for theirs, our_name, other_name in zip(*unpaired, strict=False):
            if found := self.generated.explain(theirs, our_name, other_name):
                self.found = found | self.found
                names[theirs] = our_name, other_name
                del names[our_name]
        for name, (our_name, other_name) in names.items():
            if name not in self.ignored:
                value = ours.get(our_name, ABSENT)
                self._values(
                    recorded.get(name, ABSENT),
                    value,
                    other.get(other_name, value),
                    pointers.child(pointer, name),
                )

    def _arrays(self, recorded: list[Json], ours: list[Json], other: list[Json], pointer: str) -> None:
        match = self._elements(recorded, ours, other, pointer)
        # Sorted by a generated value that was not shown before, each run has an order of its own.
        # Place by place, all its values then differ between the runs, and may pass for generated ones.
        if (match.differences or match.found) and ours != other and len(ours) <= _MAX_ALIGNED:
            aligned = self._elements(recorded, _aligned(ours, recorded), _aligned(other, recorded), pointer)
            explains_more = match.differences or len(aligned.found) < len(match.found)
            if aligned.found and not aligned.differences and explains_more:
                match = aligned
        self.differences += match.differences
        self.found = match.found | self.found

    def _elements(self, recorded: list[Json], ours: list[Json], other: list[Json], pointer: str) -> "Match":
        match = Match(self.generated, self.ignored)
        for index, (theirs, our_element, other_element) in enumerate(zip(recorded, ours, other, strict=True)):
            match._values(theirs, our_element, other_element, pointers.child(pointer, index))
        return match


def _aligned(elements: list[Json], model: list[Json]) -> list[Json]:
    """The elements, each at the place of the model's that it shares the most values with."""
    ours, theirs = (
        [{(at, frozen(value)) for at, value in pointers.leaves(element)} for element in array]
        for array in (elements, model)
    )
    ranked = sorted(
        (-len(one & other), place, index)
        for place, other in enumerate(theirs)
        for index, one in enumerate(ours)
    )
    chosen: dict[int, int] = {}
    used = set()
    for _, place, index in ranked:
        if place not in chosen and index not in used:
            chosen[place] = index
            used.add(index)
    return [elements[chosen[place]] for place in range(len(model))]
