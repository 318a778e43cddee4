"""Trying a list's query parameters: the recorded ones, its siblings', and those that convention suggests."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tracetwin.capture.scrubbing.names import secrecy
from tracetwin.core.messages import Answer, Call
from tracetwin.core.route import Route
from tracetwin.live.explore.chart import Chart, Collection, Thing, objects_in
from tracetwin.live.explore.lab import Lab, Question
from tracetwin.live.explore.survey import Survey, values_in
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, frozen, is_integer, is_scalar
from tracetwin.values.text import Query, singular, stems

_SIZES = ("limit", "_limit", "per_page", "page_size", "pageSize", "size")
_POSITIONS = ("page", "_page", "offset", "_start", "skip")
_SORTS = ("sort", "_sort", "ordering", "order_by", "orderby", "sort_by")
_DIRECTIONS = ("order", "_order", "direction")
_SEARCHES = ("q", "search", "query")
# How filters are named after a field. Each family of frameworks has its own.
_NUMBER_FILTERS = ("{}_gte", "{}_lte", "min_{}", "max_{}", "gt_{}", "lt_{}", "{}__gte", "{}__lte")
_TEXT_FILTERS = ("{}_like", "like_{}", "{}__ic", "{}__icontains")
_WORD_FILTERS = ("{}_ne", "not_{}", "{}__n", "in_{}", "{}__in", "exclude_{}")

_FILTERS_GUESSED = 8
_FILTERS_TRIED_FULLY = 3
_SORTS_TRIED = 4
_MISSES_BEFORE_GIVING_UP = 2


class Conventions:
    """Which guesses have worked on this application, so that each list need not be asked them all."""

    def __init__(self) -> None:
        self.worked: set[str] = set()
        self._misses: Counter[str] = Counter()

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


def query_questions(lab: Lab, chart: Chart, survey: Survey) -> Iterator[Question]:
    conventions = Conventions()
    lists = [(each, route) for each in chart.collections.values() for route in each.lists]
    lists.sort(key=lambda pair: -len(pair[1].query))  # where most is known, guesses are fewest
    for collection, route in lists:
        if route.method == "GET":
            trial = partial(_ask, lab, chart, survey, conventions, collection, route)
            yield Question(f"Page, sort, search and filter GET {route.template}", trial)


def _ask(
    lab: Lab, chart: Chart, survey: Survey, conventions: Conventions, collection: Collection, route: Route
) -> None:
    queried = [each.call.path for each in chart.accepted(route) if each.call.query]
    answers = {path: survey.read(Call("GET", path)) for path in survey.paths(chart, route)}
    shown = {
        path: collection.things_in(answer.body, values_in(route.template, path))
        for path, answer in answers.items()
        if answer.ok
    }
    path = max(
        shown, key=lambda path: (len(shown[path]) > 2 and path in queried, len(shown[path])), default=""
    )
    if path and len(shown[path]) > 1:
        scope = values_in(route.template, path)
        held = [each for each in lab.held[collection.name].values() if each.scope[: len(scope)] == scope]
        trial = _ListTrial(lab, survey, conventions, collection, Call("GET", path), held)
        trial.run([each.call.query for each in chart.accepted(route) if each.call.query], chart)


class _ListTrial:
    def __init__(
        self,
        lab: Lab,
        survey: Survey,
        conventions: Conventions,
        collection: Collection,
        call: Call,
        things: list[Thing],
    ) -> None:
        self._lab, self._survey, self._conventions = lab, survey, conventions
        self._collection, self._call, self._things = collection, call, things
        self._plain = self._ids(survey.read(call))
        self._words = survey.choices.get(collection.name, {})
        self._asked: dict[Query, Answer] = {}
        self._filters: list[tuple[str, str]] = []  # those that worked

    def run(self, recorded: list[Query], chart: Chart) -> None:
        columns = self._columns()
        self._vary_recorded(recorded, columns)
        self._reverse_recorded(recorded)
        self._filter(columns, {name for query in recorded for name, _ in query})
        self._search(columns)
        sort = self._sort(columns)
        size = self._page()
        # Parameters may not combine as they do alone.
        first, last = self._filters[:1], self._filters[-1:]
        for pairs in ([*first, *last], [*first, *sort], [*sort, *size], [*first, *size]):
            if len(dict(pairs)) > 1:
                self._walk(tuple(pairs))
        for query in _borrowed(chart, recorded):
            self._changes(query, by=lambda answer: answer.body != self._survey.read(self._call).body)

    def _columns(self) -> dict[str, list[Json]]:
        """For each pointer to a plain value, or to the name or id of something embedded, what it holds."""
        columns: dict[str, list[Json]] = {}
        for thing in self._things:
            for at, value in pointers.leaves(thing.fields):
                steps = ["*" if step.isdecimal() else step for step in pointers.steps(at)]
                inner = [step for step in steps[1:] if step != "*"]
                names_it = not inner or inner in (["id"], ["slug"], ["name"], ["value"], ["login"])
                plain = is_scalar(value) and value != "" and "://" not in as_text(value)
                if names_it and plain and not secrecy(steps[0]):
                    columns.setdefault("/" + "/".join(steps), []).append(value)
        return columns

    def _vary_recorded(self, recorded: list[Query], columns: dict[str, list[Json]]) -> None:
        """A recorded value that some column holds is tried with that column's other values."""
        for name, value in dict.fromkeys(pair for query in recorded for pair in query):
            if name in (*_SIZES, *_POSITIONS, *_SORTS, *_DIRECTIONS, *_SEARCHES):
                self._conventions.note(name, True)
                continue
            holding = [at for at, held in columns.items() if value in map(as_text, held)]
            named = [at for at in holding if stems(pointers.head(at)) & stems(name)]
            named += [at for at in columns if pointers.head(at) == name]  # as in `state=all`
            for at in named[:1] or holding[:1]:
                self._try_values(name, columns[at], known=True)
            within = [held for held in columns.values() if any(value.lower() in str(v).lower() for v in held)]
            for word in _search_words(within[0]) if within and not holding and value.isalpha() else ():
                self._send(((name, word),))

    def _reverse_recorded(self, recorded: list[Query]) -> None:
        """A recorded sort may go by a word that is no field's name."""
        opposite = {"asc": "desc", "desc": "asc"}
        for query in recorded:
            if any(value in opposite for _, value in query):
                self._send(tuple((name, opposite.get(value, value)) for name, value in query))
            elif len(query) == 1 and query[0][0] in _SORTS:
                [(name, field)] = query
                self._changes(((name, field[1:] if field.startswith("-") else f"-{field}"),))

    def _filter(self, columns: dict[str, list[Json]], recorded: set[str]) -> None:
        telling = [at for at, held in columns.items() if self._tells_apart(held) and not read_clock(held[0])]
        for at in sorted(telling, key=lambda at: len(set(columns[at])))[:_FILTERS_GUESSED]:
            field, inner = pointers.head(at), pointers.last_name(at)
            noun = singular(field)
            names = [f"{noun}_id", field] if inner == "id" != field else [field, noun]
            for name in dict.fromkeys(names):
                if name in recorded or name in dict(self._filters) or self._try_values(name, columns[at]):
                    break
        plain = {pointers.head(at): columns[at] for at in telling if not pointers.tail(at)}
        numbers = [name for name, held in plain.items() if all(map(is_integer, held))]
        texts = [name for name, held in plain.items() if isinstance(held[0], str)]
        for name in sorted(numbers, key=lambda name: name == self._collection.id_field)[:1]:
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
        if not known and not self._changes(rare):
            return False
        self._filters.append((name, values[0]))
        for value in [values[-1], *values[: 1 + known], *self._words.get(name, ())]:
            self._send(((name, value),))
        if not isinstance(held[0], bool) and (known or len(self._filters) <= _FILTERS_TRIED_FULLY):
            nothing = ((name, "90017" if is_integer(held[0]) else "nothing-here"),)
            self._lab.read(replace(self._call, query=nothing), lambda each: self._ids(each) != self._plain)
            # Several values may select what each does alone. Whatever else they do is rarely meant.
            either = {id for each in (values[0], values[-1]) for id in self._ids(self._send(((name, each),)))}
            repeated = ((name, values[0]), (name, values[-1]))
            for query in (repeated, ((name, f"{values[0]},{values[-1]}"),)) if values[1:] else ():
                self._changes(query, by=lambda answer: set(self._ids(answer)) == either)
        return True

    def _try_patterns(self, patterns: tuple[str, ...], field: str, values: list[Json]) -> None:
        for pattern in filter(self._conventions.is_worth_trying, patterns) if values else ():
            first, *others = (((pattern.format(field), as_text(value)),) for value in values)
            worked = self._changes(first)
            self._conventions.note(pattern, worked)
            for query in others if worked else ():
                self._changes(query)

    def _search(self, columns: dict[str, list[Json]]) -> None:
        prose = [held for held in columns.values() if any(" " in str(each) for each in held)]
        texts = prose or [held for held in columns.values() if isinstance(held[0], str)]
        found = [word for held in texts[:4] for word in _search_words(held)]
        if found and (name := self._first_that_works(_SEARCHES, found[0])):
            for word in [*found[1:], found[0][1:-1], "nothinghere"]:
                self._send(((name, word),))

    def _sort(self, columns: dict[str, list[Json]]) -> list[tuple[str, str]]:
        shown = objects_in(self._survey.read(self._call).body, self._collection.id_field)
        names = [pointers.head(at) for at in columns if not pointers.tail(at)]
        names = [name for name in names if name not in self._collection.type.formulas]
        fields = {name: [each.get(name) for each in shown] for name in names}
        fields = {n: held for n, held in fields.items() if all(map(is_scalar, held)) and len(set(held)) > 1}
        by_use = sorted(
            fields, key=lambda name: (_is_ascending(fields[name]), bool(read_clock(fields[name][0])))
        )
        if not by_use:
            return []
        tries = ((name, field) for field in by_use[:3] for name in self._conventions.among(_SORTS))
        name, lead = next((pair for pair in tries if self._sorts(*pair, fields[pair[1]])), ("", ""))
        if not name:
            return []
        by_use.sort(key=lambda field: field != lead)
        ascending = self._ids(self._send(((name, by_use[0]),)))
        ways: list[Query] = [((name, by_use[0]), (each, "desc")) for each in _DIRECTIONS]
        for way in [*ways, ((name, f"-{by_use[0]}"),)]:
            if self._changes(way, by=lambda answer: self._ids(answer) not in ([], ascending)):
                break
        for field in by_use[:_SORTS_TRIED]:
            if self._changes(((name, field),), by=partial(self._is_sorted_by, field)):
                self._send(((name, field), way[1]) if way[1:] else ((name, f"-{field}"),))
        for direction, _ in way[1:]:
            self._send(((name, by_use[0]), (direction, "asc")))
        return list(way)

    def _sorts(self, name: str, field: str, held: list[Json]) -> bool:
        if _is_ascending(held):
            worked = self._changes(((name, f"-{field}"),))
        else:
            worked = self._changes(((name, field),), by=partial(self._is_sorted_by, field))
        self._conventions.note(name, worked)
        return worked

    def _is_sorted_by(self, field: str, answer: Answer) -> bool:
        shown = [each.get(field) for each in objects_in(answer.body, self._collection.id_field)]
        return len(shown) > 1 and all(map(is_scalar, shown)) and _is_ascending(shown)

    def _page(self) -> list[tuple[str, str]]:
        few = "2" if len(self._plain) > 2 else "1"
        size = self._first_that_works(_SIZES, few)
        positions = self._conventions.among(_POSITIONS)
        if not size:  # some lists take a size only together with a page
            pairs = [(each, "page") for each in self._conventions.among(_SIZES)[:3]]
            size = next((name for name, page in pairs if self._changes(((page, "1"), (name, few)))), None)
        if not size:
            return []
        first = self._ids(self._walk(((size, few),)))
        for position in positions:
            query = ((position, "2"), (size, few))
            worked = self._changes(query, by=lambda answer: self._ids(answer) not in ([], first))
            self._conventions.note(position, worked)
            if worked:
                for count, place in ((few, "1"), ("3", "2"), ("3", "40")):
                    self._send(((position, place), (size, count)))
                self._send(((position, "2"),))
        for count in ("3", "100"):
            self._send(((size, count),))
        return [(size, few)]

    def _first_that_works(self, names: tuple[str, ...], value: str) -> str | None:
        for name in self._conventions.among(names):
            worked = self._changes(((name, value),))
            self._conventions.note(name, worked)
            if worked:
                return name
        return None

    def _walk(self, query: Query) -> Answer:
        """Follow a list's own links for a few pages, and give the first."""
        first = answer = self._send(query)
        for _ in range(3):
            if following := self._survey.next_page(self._call, answer):
                answer = self._send(following)
        return first

    def _changes(self, query: Query, by: Callable[[Answer], bool] | None = None) -> bool:
        """Try a guess, which is recorded only if it has an effect.

        An empty list is none: some applications answer so to any name that they do not know.
        """

        def has_effect(answer: Answer) -> bool:
            return answer.ok and (by(answer) if by else self._ids(answer) not in ([], self._plain))

        if query in self._asked:
            return has_effect(self._asked[query])
        answer = self._lab.read(replace(self._call, query=query), has_effect)
        if has_effect(answer):
            self._asked[query] = answer
        return has_effect(answer)

    def _send(self, query: Query) -> Answer:
        if query not in self._asked:
            self._asked[query] = self._lab.read(replace(self._call, query=query))
        return self._asked[query]

    def _ids(self, answer: Answer) -> list[object]:
        id = self._collection.id_field
        return [frozen(each[id]) for each in objects_in(answer.body, id)] if answer.ok else []


def _borrowed(chart: Chart, own: list[Query]) -> list[Query]:
    """Switches recorded on other lists, such as `brief=true`."""
    recorded = (each.call.query for route in chart.reads for each in chart.accepted(route))
    switches: list[Query] = [
        query for query in recorded if len(query) == 1 and query[0][1] in ("true", "all")
    ]
    return [query for query in dict.fromkeys(switches) if query not in own][:3]


def _search_words(held: list[Json]) -> list[str]:
    """Words that only some of the values have, one of them in the wrong case."""
    having = Counter(word for value in held for word in dict.fromkeys(str(value).split()) if word.isalpha())
    found = [word for word, count in having.items() if count < len(held) and len(word) > 3]
    return [found[0], found[-1].swapcase()] if found else []


def _is_ascending(held: list[Json]) -> bool:
    keys = [(isinstance(value, str), value) for value in held]
    folded = [(is_text, value.casefold() if is_text else value) for is_text, value in keys]
    return keys == sorted(keys) or folded == sorted(folded)
