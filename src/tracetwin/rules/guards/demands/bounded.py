from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.scene import Scene
from tracetwin.rules.guards.demands.demand import Certainty, Demand, Offence
from tracetwin.rules.guards.demands.inputs import Input
from tracetwin.values import pointers
from tracetwin.values.data import Json, kind, quoted
from tracetwin.values.text import stems

_QUANTITY_WORDS = frozenset("limit count quantity size price capacity height weight age".split())


@dataclass(frozen=True)
class Bounded(Demand):
    """A number, or the length of a text, must not go past a bound.

    Example: `"limit": -1` was rejected, so -4 is too; 0 lies between that and all that was accepted.
    Near miss: the rejected call sent a higher number than any other, and the error is about its name.
    """

    cues = frozenset(
        {"greater", "less", "least", "most", "minimum", "maximum", "range", "positive", "negative"}
        | {"long", "short", "length", "character", "exceed", "between"}
    )

    member: str
    of_length: bool
    accepted: int | float  # the nearest to the bound that is known to be taken
    rejected: int | float  # and the nearest that is not

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        for each in inputs:
            sizes = _sizes(each.seen, of_length=False)
            if sizes and min(sizes) >= 0 and not _QUANTITY_WORDS.isdisjoint(stems(each.name)):
                yield cls(each.member, of_length=False, accepted=0, rejected=-1)

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        for each in inputs:
            value = pointers.get(rejected.body, each.member)
            of_length = isinstance(value, str)
            negative = kind(value) == "number" and value < 0
            if not negative and cls.cues.isdisjoint(stems(said)):
                continue  # in most calls, some value is the highest or the longest yet
            sizes = _sizes(each.seen, of_length=of_length)
            for size in _sizes([value], of_length=of_length) if sizes else ():
                if not min(sizes) <= size <= max(sizes):
                    yield cls(each.member, of_length, min(sizes) if size < min(sizes) else max(sizes), size)

    def offence(self, scene: Scene) -> Offence | None:
        value = pointers.get(scene.body, self.member)
        for size in _sizes([value], of_length=self.of_length):
            if size < self.accepted if self._is_lower else size > self.accepted:
                past = size <= self.rejected if self._is_lower else size >= self.rejected
                message = f"{quoted(value)} was sent, and {self.describe()}."
                return Offence(message, value, None, Certainty.PLAIN if past else Certainty.OPEN)
        return None

    @property
    def _is_lower(self) -> bool:
        return self.rejected < self.accepted

    def reads_like(self, other: Demand) -> bool:
        return isinstance(other, Bounded) and not other.of_length and other.rejected < 0 <= other.accepted

    def describe(self) -> str:
        what = f"the length of {quoted(self.member)}" if self.of_length else quoted(self.member)
        return f"{what} must be at {'least' if self._is_lower else 'most'} {self.accepted:g}"


def _sizes(values: list[Json], *, of_length: bool) -> list[float]:
    if of_length:
        return [len(value) for value in values if isinstance(value, str) and value]
    return [value for value in values if kind(value) == "number"]
