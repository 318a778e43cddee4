"""The questions that `tracetwin ask` is given: one call a line, and `---` between sequences.

order = POST /orders {"guests": <<10,50..52>>} | total
POST /orders/$order.id/confirm
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod
from urllib.parse import quote

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Call
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, UnusableJsonError, as_text, dumps, loads, quoted
from tracetwin.values.text import parse_query

_NAME = re.compile(r"([A-Za-z_]\w*)\s*=\s*")
_HTTP = re.compile(r"(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE)\s+(/\S*)\s*(.*)")
_GRAPHQL = re.compile(r"(\{|query\b|mutation\b).*")
_HEADER = re.compile(r"([A-Za-z][\w-]*): (.*)")
_PICKS = re.compile(r"\s\|\s*([\w.*/ ,-]+)$")
_CHOICES = re.compile(r"<<(.*?)>>")
_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)")
_REFERENCE = re.compile(r'("?)\$([A-Za-z_]\w*)((?:\.[\w-]+)*)("?)')
_JSON_MARKS = re.compile(r'"(?:[^"\\]|\\.)*"|[][{},]')
_MOST_CHOICES = 200


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    name: str = ""  # by which later lines use its answer
    picks: tuple[str, ...] = ()  # the members of the answer to print
    choice: str = ""  # the values that it has for its `<<…>>`
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def uses(self) -> list[str]:
        """The names after each `$`."""
        return [found[2] for found in _REFERENCE.finditer(self.text)]

    def call(self, answers: Mapping[str, tuple[Json, Json]], graphql_path: str | None) -> Call:
        """`answers` has, for each name, the body and the id of the entity that it shows."""
        if _GRAPHQL.fullmatch(self.text):
            if not graphql_path:
                raise TracetwinError(f"Line {self.number}: no recording shows where GraphQL is sent.")
            return Call("POST", graphql_path, (), {"query": self._filled(self.text, answers)}, self.headers)
        found = _HTTP.fullmatch(self.text)
        assert found
        path, _, query = self._filled(found[2], answers).partition("?")
        text = self._filled(found[3], answers)
        try:
            body = ABSENT if not text else loads(text) if text.startswith(("{", "[")) else text
        except UnusableJsonError as error:
            raise TracetwinError(f"Line {self.number}: the body cannot be sent, since {error}.") from None
        return Call(found[1], quote(path, safe="/%:@!$&'()*+,;=~"), parse_query(query), body, self.headers)

    def _filled(self, text: str, answers: Mapping[str, tuple[Json, Json]]) -> str:
        def fill(found: re.Match[str]) -> str:
            opening, name, members, closing = found.groups()
            if name not in answers:
                return found[0]  # a GraphQL variable, or an amount of money
            body, id = answers[name]
            value = pick(body, members) if members else id
            if value is ABSENT:
                raise MissingError(f"${name}{members} is not in that answer")
            is_bare = not opening and not closing and text.startswith(("{", "[", "query", "mutation"))
            return dumps(value) if is_bare else opening + dumps(as_text(value))[1:-1] + closing

        return _REFERENCE.sub(fill, text)


class MissingError(Exception):
    """A line uses a value that an earlier answer did not have."""


def read_script(text: str) -> list[list[Line]]:
    sequences: list[list[Line]] = [[]]
    headers: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line == "---":
            sequences.append([])
        elif header := _HEADER.fullmatch(line):
            headers[header[1].lower()] = header[2]
        elif line and not line.startswith("#"):
            sequences[-1] += _lines(number, line, headers)
            headers = {}
    if not any(sequences):
        raise TracetwinError("There is no call to send. Give one a line, such as: GET /orders?limit=2")
    return list(filter(None, sequences))


def pick(body: Json, members: str) -> Json:
    """The value at a path such as `order.total`, which may start at any depth. `*` is every element."""
    pointer = "/" + members.strip("./").replace(".", "/")
    if pointer in ("/", "/*"):
        return body
    for _, inner in pointers.walk(body):
        found = pointers.gather(inner, pointer)
        if found:
            return found if "*" in pointer else found[0]
    array, star, _ = pointer.partition("/*")
    places = [inner for _, inner in pointers.walk(body)] if array else [body]
    return [] if star and any(pointers.get(place, array) == [] for place in places) else ABSENT


def _lines(number: int, text: str, headers: dict[str, str]) -> Iterator[Line]:
    name, picks = _NAME.match(text), _PICKS.search(text)
    text = text[name.end() if name else 0 : picks.start() if picks else None].strip()
    if not (_HTTP.fullmatch(text) or _GRAPHQL.fullmatch(text)):
        raise TracetwinError(f"Line {number} is not a call such as `PATCH /posts/7 {{…}}`: {quoted(text)}.")
    choices = [_choices(listed) for listed in _CHOICES.findall(text)]
    if prod(map(len, choices)) > _MOST_CHOICES:
        raise TracetwinError(f"Line {number} stands for more than {_MOST_CHOICES} calls.")
    picked = tuple(picks[1].replace(",", " ").split()) if picks else ()
    for values in product(*choices):
        pieces = _CHOICES.split(text)
        pieces[1::2] = values
        yield Line(number, "".join(pieces), name[1] if name else "", picked, " ".join(values), headers)


def _choices(listed: str) -> list[str]:
    found: list[str] = []
    for value in _split_at_commas(listed):
        ends = _RANGE.fullmatch(value.strip())
        numbers = range(int(ends[1]), int(ends[2]) + 1)[: _MOST_CHOICES + 1] if ends else ()
        found += [str(number).zfill(len(ends[1])) for number in numbers] if ends else [value]
    return found


def _split_at_commas(text: str) -> Iterator[str]:
    """But not at those inside a JSON string, array or object."""
    start = depth = 0
    for mark in _JSON_MARKS.finditer(text):
        if mark[0] in ("[", "{"):
            depth += 1
        elif mark[0] in ("]", "}"):
            depth -= 1
        elif mark[0] == "," and depth <= 0:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]
