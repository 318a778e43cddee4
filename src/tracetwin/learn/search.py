"""The search for the cheapest structure.

It starts from the default of every choice. Where the cost finds something unexplained, it tries the other
options of the choices that those exchanges depend on, and keeps the option that lowers the cost most.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from tracetwin.core.messages import Exchange
from tracetwin.learn.cost import Cost, CostModel
from tracetwin.learn.lexicon import Search
from tracetwin.learn.structure.choices import Choice, Name, Picks, Question
from tracetwin.learn.structure.derive import Deriver, Structure


class _Priced(NamedTuple):
    structure: Structure
    cost: Cost

    def in_doubt(self, question: Question) -> Iterator[Choice]:
        """The choices on which unexplained exchanges depend. A few odd calls put no write in doubt."""
        share = Search.SHARE_OF_WRITES if question in (Question.ACCESS, Question.TARGET) else 0
        for choice in (choice for choice in self.structure.choices.values() if choice.name[0] is question):
            if len(self.cost.unexplained.intersection(choice.ordinals)) > share * len(choice.ordinals):
                yield choice


def cheapest_structure(exchanges: Sequence[Exchange], starts: tuple[int, ...]) -> Structure:
    search = _Search(exchanges, starts)
    best = search.with_best_targets({})
    for _ in range(Search.ROUNDS):
        for question in Question:
            for choice in best.in_doubt(question) if question is not Question.TARGET else ():
                best = search.reconsider(best, choice)
    return best.structure


class _Search:
    def __init__(self, exchanges: Sequence[Exchange], starts: tuple[int, ...]) -> None:
        self._deriver, self._costs = Deriver(exchanges), CostModel(starts)
        self._trials_left = max(Search.MIN_TRIALS, Search.EXCHANGES_TO_SPEND // max(1, len(exchanges)))
        self._tried: set[tuple[Name, Hashable]] = set()

    def reconsider(self, best: _Priced, choice: Choice) -> _Priced:
        """The cheapest of a structure and those with another option of one choice about the reads."""
        for label in islice(choice.labels(), 1, None):
            if not self._may_try(choice.name, label):
                continue
            picks = {**best.structure.picks, choice.name: label}
            if (trial := self.with_best_targets(picks)).cost.total >= best.cost.total:
                continue
            best = trial
            # An application has one house style, so what helps one route is tried on the rest at once.
            alike = {other.name: label for other in best.in_doubt(choice.name[0]) if label in other.labels()}
            if alike.keys() - picks.keys():
                best = _cheaper(best, self.with_best_targets(alike | picks))
        return best

    def with_best_targets(self, picks: Picks) -> _Priced:
        """A reading of the reads shows its worth only once the writes have found their targets in it."""
        best = self._priced({name: label for name, label in picks.items() if name[0] is not Question.TARGET})
        for _ in range(Search.ROUNDS):
            before = best
            for choice in best.in_doubt(Question.TARGET):
                for label in islice(choice.labels(), 1, None):
                    best = _cheaper(best, self._priced({**best.structure.picks, choice.name: label}))
            if best is before:
                break
        return best

    def _may_try(self, name: Name, label: Hashable) -> bool:
        if (name, label) in self._tried or not self._trials_left:
            return False
        self._tried.add((name, label))
        self._trials_left -= 1
        return True

    def _priced(self, picks: Picks) -> _Priced:
        structure = self._deriver.derive(picks)
        return _Priced(structure, self._costs.cost_of(structure))


def _cheaper(best: _Priced, trial: _Priced) -> _Priced:
    return trial if trial.cost.total < best.cost.total else best
