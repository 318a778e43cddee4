"""Sending queries to one list, and keeping only the guesses that have an effect."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from tracetwin.core.messages import Answer, Call
from tracetwin.live.explore.chart import Collection, objects_in
from tracetwin.live.explore.lab import Lab
from tracetwin.live.explore.survey import Survey
from tracetwin.values.data import frozen
from tracetwin.values.text import Query

SIZES = ("limit", "_limit", "per_page", "page_size", "pageSize", "size")
POSITIONS = ("page", "_page", "offset", "_start", "skip")
SORTS = ("sort", "_sort", "ordering", "order_by", "orderby", "sort_by", "order")
DIRECTIONS = ("order", "_order", "direction")
SEARCHES = ("q", "search", "query")

_MISSES_BEFORE_GIVING_UP = 2
_FAILURES_BEFORE_GIVING_UP = 2  # fewer than make the client stop


class Conventions:
    """Which guesses have worked on this application, so that each list need not be asked them all."""

    def __init__(self) -> None:
        self.worked: set[str] = set()
        self._misses: Counter[str] = Counter()
        self.failures = 0  # the guesses that were answered with 500 or more

    def is_safe(self, query: Query) -> bool:
        """Some applications fail on any name that they do not know. They are not asked many."""
        return self.failures < _FAILURES_BEFORE_GIVING_UP or all(name in self.worked for name, _ in query)

    def is_worth_trying(self, pattern: str) -> bool:
        return pattern in self.worked or self._misses[pattern] < _MISSES_BEFORE_GIVING_UP

    def among(self, patterns: tuple[str, ...]) -> list[str]:
        """Of several names for one thing, the one that has worked, or else all that may."""
        return [each for each in patterns if each in self.worked] or list(
            filter(self.is_worth_trying, patterns)
        )

    def note(self, pattern: str, worked: bool) -> None:
        if worked:
            self.worked.add(pattern)
        else:
            self._misses[pattern] += 1


class LiveList:
    def __init__(
        self, lab: Lab, survey: Survey, conventions: Conventions, collection: Collection, call: Call
    ) -> None:
        self._lab, self._survey, self._call = lab, survey, call
        self.conventions, self.collection = conventions, collection
        self.plain_body = survey.read(call).body  # with no query
        self.plain = self.ids(survey.read(call))
        self._asked: dict[Query, Answer] = {}

    def send_for_nothing(self, query: Query) -> None:
        """A value that selects nothing is recorded unless the list ignores it."""
        self._lab.read(replace(self._call, query=query), lambda answer: self.ids(answer) != self.plain)

    def first_that_works(self, names: tuple[str, ...], value: str) -> str | None:
        for name in self.conventions.among(names):
            worked = self.changes(((name, value),))
            self.conventions.note(name, worked)
            if worked:
                return name
        return None

    def walk(self, query: Query) -> Answer:
        """Follow a list's own links for a few pages, and give the first."""
        first = answer = self.send(query)
        for _ in range(3):
            if following := self._survey.next_page(self._call, answer):
                answer = self.send(following)
        return first

    def changes(self, query: Query, by: Callable[[Answer], bool] | None = None) -> bool:
        """Try a guess, which is recorded only if it has an effect.

        An empty list is none: some applications answer so to any name that they do not know.
        """

        def has_effect(answer: Answer) -> bool:
            return answer.ok and (by(answer) if by else self.ids(answer) not in ([], self.plain))

        if query in self._asked:
            return has_effect(self._asked[query])
        if not self.conventions.is_safe(query):
            return False
        answer = self._lab.read(replace(self._call, query=query), has_effect)
        self.conventions.failures += answer.status >= 500
        if has_effect(answer):
            self._asked[query] = answer
        return has_effect(answer)

    def send(self, query: Query) -> Answer:
        if query not in self._asked:
            self._asked[query] = self._lab.read(replace(self._call, query=query))
        return self._asked[query]

    def ids(self, answer: Answer) -> list[object]:
        id = self.collection.id_field
        return [frozen(each[id]) for each in objects_in(answer.body, id)] if answer.ok else []
