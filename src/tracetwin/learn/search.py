"""The search for the cheapest structure.

It starts from the default of every choice. Where the cost finds something unexplained, it tries the other
options of the choices that those exchanges depend on, and keeps the option that lowers the cost most.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from tracetwin.core.messages import Exchange
from tracetwin.learn.cost import Cost, Pricer
from tracetwin.learn.structure.choices import Choice, Name, Picks, Question
from tracetwin.learn.structure.derive import Deriver, Structure

# Trying another target for a write prices only the types concerned. Any other trial lays out all the reads
# again, so those are rationed by the size of the capture, and not by the clock: a build is repeatable.
_EXCHANGES_TO_SPEND = 4000
_MIN_TRIALS = 4
_MAX_ROUNDS = 3


def cheapest_structure(exchanges: Sequence[Exchange], starts: tuple[int, ...]) -> Structure:
    search = _Search(exchanges, starts)
    for _ in range(_MAX_ROUNDS):
        if not search.improve():
            break
    return search.best


class _Search:
    def __init__(self, exchanges: Sequence[Exchange], starts: tuple[int, ...]) -> None:
        self._deriver, self._pricer = Deriver(exchanges), Pricer(starts)
        self._trials_left = max(_MIN_TRIALS, _EXCHANGES_TO_SPEND // max(1, len(exchanges)))
        self._tried: set[tuple[Name, Hashable]] = set()
        self.best = self._deriver.derive({})
        self._cost: Cost = self._pricer.price(self.best)

    def improve(self) -> bool:
        """Go once through the questions, and say whether that lowered the cost."""
        before = self._cost.total
        for question in Question:
            for choice in self._in_doubt(question):
                self._reconsider(choice)
        return self._cost.total < before

    def _in_doubt(self, question: Question) -> Iterator[Choice]:
        for choice in self.best.choices:
            if choice.name[0] is question and not self._cost.unexplained.isdisjoint(choice.ordinals):
                yield choice

    def _reconsider(self, choice: Choice) -> None:
        start, name = self.best.picks, choice.name
        for label in islice(choice.labels(), 1, None):
            if label == start.get(name) or not self._may_try(name, label):
                continue
            if self._try({**start, name: label}) and name[0] is not Question.TARGET:
                # An application has one house style, so what helps one route is tried on the rest at once.
                alike = [other.name for other in self._in_doubt(name[0]) if label in other.labels()]
                self._try({**dict.fromkeys(alike, label), **self.best.picks})

    def _may_try(self, name: Name, label: Hashable) -> bool:
        if name[0] is Question.TARGET:
            return True
        if (name, label) in self._tried or not self._trials_left:
            return False
        self._tried.add((name, label))
        self._trials_left -= 1
        return True

    def _try(self, picks: Picks) -> bool:
        structure = self._deriver.derive(picks)
        cost = self._pricer.price(structure)
        if is_cheaper := cost.total < self._cost.total:
            self.best, self._cost = structure, cost
        return is_cheaper
