"""Trying a list's filters and searches, with values that its entities hold."""

from collections import Counter

from tracetwin.capture.scrubbing.names import secrecy
from tracetwin.live.explore.chart import Thing
from tracetwin.live.explore.lists import DIRECTIONS, POSITIONS, SEARCHES, SIZES, SORTS, LiveList
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, is_integer, is_scalar
from tracetwin.values.text import Query, singular, stems

# How filters are named after a field. Each family of frameworks has its own.
_NUMBER_FILTERS = ("{}_gte", "{}_lte", "min_{}", "max_{}", "gt_{}", "lt_{}", "{}__gte", "{}__lte")
_TEXT_FILTERS = ("{}_like", "like_{}", "{}__ic", "{}__icontains")
_WORD_FILTERS = ("{}_ne", "not_{}", "{}__n", "in_{}", "{}__in", "exclude_{}")

_FILTERS_GUESSED = 8
_FILTERS_TRIED_FULLY = 3


class Filters:
    def __init__(self, live: LiveList, things: list[Thing], words: dict[str, list[str]]) -> None:
        """`words` are those that a member is known to take, which no entity need show."""
        self._list, self._things, self._words = live, things, words
        self._columns = columns_of(things)
        self.worked: list[tuple[str, str]] = []

    def vary_recorded(self, recorded: list[Query]) -> None:
        """A recorded value that some column holds is tried with that column's other values."""
        for name, value in dict.fromkeys(pair for query in recorded for pair in query):
            if name in (*SIZES, *POSITIONS, *SORTS, *DIRECTIONS, *SEARCHES):
                if value not in ("asc", "desc"):  # `order` may name a field, or only a direction
                    self._list.conventions.note(name, True)
                continue
            holding = [at for at, held in self._columns.items() if value in map(as_text, held)]
            named = [at for at in holding if stems(pointers.head(at)) & stems(name)]
            named += [at for at in self._columns if pointers.head(at) == name]  # as in `state=all`
            for at in named[:1] or holding[:1]:
                self._try_values(name, self._columns[at], known=True)
            within = [
                held for held in self._columns.values() if any(value.lower() in str(v).lower() for v in held)
            ]
            for word in _search_words(within[0]) if within and not holding and value.isalpha() else ():
                self._list.send(((name, word),))

    def guess(self, recorded: set[str]) -> None:
        telling = [
            at for at, held in self._columns.items() if self._tells_apart(held) and not read_clock(held[0])
        ]
        for at in sorted(telling, key=lambda at: len(set(self._columns[at])))[:_FILTERS_GUESSED]:
            field, inner = pointers.head(at), pointers.last_name(at)
            noun = singular(field)
            names = [f"{noun}_id", field] if inner == "id" != field else [field, noun]
            for name in dict.fromkeys(names):
                if name in recorded or name in dict(self.worked) or self._try_values(name, self._columns[at]):
                    break
        plain = {pointers.head(at): self._columns[at] for at in telling if not pointers.tail(at)}
        numbers = [name for name, held in plain.items() if all(map(is_integer, held))]
        texts = [name for name, held in plain.items() if isinstance(held[0], str)]
        for name in sorted(numbers, key=lambda name: name == self._list.collection.id_field)[:1]:
            ordered = sorted(set(plain[name]))
            self._try_patterns(_NUMBER_FILTERS, name, [ordered[len(ordered) // 2], ordered[-1], ordered[0]])
        for name in sorted(texts, key=lambda name: -sum(" " in str(each) for each in plain[name]))[:1]:
            self._try_patterns(_TEXT_FILTERS, name, _search_words(plain[name]))
        for name in sorted(texts, key=lambda name: len(set(plain[name])))[:1]:
            held = list(dict.fromkeys(map(as_text, plain[name])))
            self._try_patterns(_WORD_FILTERS, name, [held[0], held[-1], ",".join(held[:2])])

    def _tells_apart(self, held: list[Json]) -> bool:
        return len(set(held)) > 1 or len(held) < len(self._things)

    def _try_values(self, name: str, held: list[Json], *, known: bool = False) -> bool:
        values = [as_text(value) for value, _ in Counter(held).most_common()]
        rare = ((name, values[-1]),)
        if not known and not self._list.changes(rare):
            return False
        self.worked.append((name, values[0]))
        for value in [values[-1], *values[: 1 + known], *self._words.get(name, ())]:
            self._list.send(((name, value),))
        if not isinstance(held[0], bool) and (known or len(self.worked) <= _FILTERS_TRIED_FULLY):
            nothing = ((name, "90017" if is_integer(held[0]) else "nothing-here"),)
            self._list.send_for_nothing(nothing)
            # Several values may select what each does alone. Whatever else they do is rarely meant.
            either = {
                id
                for each in (values[0], values[-1])
                for id in self._list.ids(self._list.send(((name, each),)))
            }
            repeated = ((name, values[0]), (name, values[-1]))
            for query in (repeated, ((name, f"{values[0]},{values[-1]}"),)) if values[1:] else ():
                self._list.changes(query, by=lambda answer: set(self._list.ids(answer)) == either)
        return True

    def _try_patterns(self, patterns: tuple[str, ...], field: str, values: list[Json]) -> None:
        for pattern in filter(self._list.conventions.is_worth_trying, patterns) if values else ():
            first, *others = (((pattern.format(field), as_text(value)),) for value in values)
            worked = self._list.changes(first)
            self._list.conventions.note(pattern, worked)
            for query in others if worked else ():
                self._list.changes(query)

    def search(self) -> None:
        prose = [held for held in self._columns.values() if any(" " in str(each) for each in held)]
        texts = prose or [held for held in self._columns.values() if isinstance(held[0], str)]
        found = [word for held in texts[:4] for word in _search_words(held)]
        if found and (name := self._list.first_that_works(SEARCHES, found[0])):
            for word in [*found[1:], found[0][1:-1], "nothinghere"]:
                self._list.send(((name, word),))


def columns_of(things: list[Thing]) -> dict[str, list[Json]]:
    """For each pointer to a plain value, or to the name or id of something embedded, what it holds."""
    columns: dict[str, list[Json]] = {}
    for thing in things:
        for at, value in pointers.leaves(thing.fields):
            steps = ["*" if step.isdecimal() else step for step in pointers.steps(at)]
            inner = [step for step in steps[1:] if step != "*"]
            names_it = not inner or inner in (["id"], ["slug"], ["name"], ["value"], ["login"])
            plain = is_scalar(value) and value != "" and "://" not in as_text(value)
            if names_it and plain and not secrecy(steps[0]):
                columns.setdefault("/" + "/".join(steps), []).append(value)
    return columns


def _search_words(held: list[Json]) -> list[str]:
    """Words that only some of the values have, one of them in the wrong case."""
    having = Counter(word for value in held for word in dict.fromkeys(str(value).split()) if word.isalpha())
    found = [word for word, count in having.items() if count < len(held) and len(word) > 3]
    return [found[0], found[-1].swapcase()] if found else []
