"""Whether a value or a reply is what a task expects: that very value, or one that an assertion allows."""

import re

from tracetwin.values import pointers
from tracetwin.values.data import (
    ABSENT,
    Json,
    UnusableJsonError,
    as_text,
    canonical,
    equal,
    is_integer,
    is_scalar,
    kind,
    loads,
    quoted,
)
from tracetwin.values.text import stems

EXACTLY = "$exactly"

_OPERANDS = {
    "$contains": "a text, a number or an array of those",
    "$one_of": "an array that is not empty",
    "$count": "a whole number",
    "$any": '"text", "number" or "value"',
    EXACTLY: "any value",
}
_ORDER_WORDS = stems(
    "order ordered ordering sequence steps stages stops route path rank ranking priority sort queue columns "
    "args arguments command history playlist waypoints coordinates"
)
_LEAD_IN = re.compile(r"^(final )?answer\W*?:", re.IGNORECASE)
_DECORATION = " \t*`\"'“”"


def is_assertion(value: Json) -> bool:
    return isinstance(value, dict) and len(value) == 1 and next(iter(value)) in _OPERANDS


def flaw_in(assertion: Json) -> str | None:
    """Why a value is no well-formed assertion, if it is none."""
    if not is_assertion(assertion):
        return f"{quoted(assertion)} is no assertion. One has a single member: {', '.join(_OPERANDS)}."
    [(name, operand)] = assertion.items()
    fits = {
        "$contains": bool(_parts(operand))
        and all(is_scalar(part) and part != "" for part in _parts(operand)),
        "$one_of": isinstance(operand, list) and bool(operand),
        "$count": is_integer(operand) and operand >= 0,
        "$any": operand in ("text", "number", "value"),
        EXACTLY: True,
    }
    return None if fits[name] else f"{name} takes {_OPERANDS[name]}, not {quoted(operand)}."


def holds(expected: Json, found: Json, pointer: str) -> bool:
    """Whether the value found at a pointer is as expected."""
    if not is_assertion(expected):
        if is_set(pointer, expected) and isinstance(found, list):
            return is_permutation(expected, found)
        return equal(expected, found)
    [(name, operand)] = expected.items()
    match name:
        case "$contains" if isinstance(found, str):
            return all(as_text(part).casefold() in found.casefold() for part in _parts(operand))
        case "$contains":
            elements = found if isinstance(found, list) else []
            return all(any(equal(part, element) for element in elements) for part in _parts(operand))
        case "$one_of":
            return any(holds(option, found, pointer) for option in operand)
        case "$count":
            return isinstance(found, list) and len(found) == operand
        case "$any" if operand == "text":
            return isinstance(found, str) and bool(found.strip())
        case "$any":
            return kind(found) == "number" if operand == "number" else found is not ABSENT
    return equal(operand, found)


def is_set(pointer: str, value: Json) -> bool:
    """Whether an array's order carries no meaning. That of numbers does, and a field's name may say so."""
    if not isinstance(value, list):
        return False
    name = pointers.last_name(pointer)
    holds_ids = "id" in stems(name)
    is_numeric = any(kind(element) in ("number", "array") for element in value)
    return holds_ids or not (is_numeric or stems(name) & _ORDER_WORDS)


def is_permutation(array: list[Json], other: list[Json]) -> bool:
    return equal(sorted(array, key=_sort_key), sorted(other, key=_sort_key))


def is_right(expected: Json, reply: Json) -> bool:
    """The whole reply or its last line must be the answer, so that naming several guesses earns nothing."""
    if reply is None:
        return False
    texts: list[Json] = _readings(reply) if isinstance(reply, str) else [reply]
    if is_assertion(expected):
        return _allows(expected, texts)
    if isinstance(expected, list):
        texts = [_elements(text) for text in texts]
    return any(normal(text) == normal(expected) for text in texts)


def example_of(answer: Json) -> Json:
    """A reply that is right."""
    if not is_assertion(answer):
        return answer
    [(name, operand)] = answer.items()
    match name:
        case "$contains":
            return " ".join(map(as_text, _parts(operand)))
        case "$one_of":
            return example_of(operand[0])
        case "$count":
            return list(range(operand))
        case "$any":
            return 0 if operand == "number" else "Done."
    return operand


def normal(value: Json) -> Json:
    """An answer without what replies may differ in: case, quotes, a full stop, the order of a list."""
    if isinstance(value, list):
        return sorted(map(str, map(normal, value)))
    text: str = re.sub(r"[*`\"“”]", "", " ".join(str(value).split()))
    text = text.lstrip(_DECORATION).rstrip(f"{_DECORATION}.").casefold()
    lead, colon, last = text.rpartition(": ")  # as in "DECLINED: 1.0"
    if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", last):
        last = last.replace(",", "")
    if re.fullmatch(r"-?\d+\.\d+", last):
        last = last.rstrip("0").removesuffix(".")
    return lead + colon + last


def _allows(assertion: Json, texts: list[Json]) -> bool:
    [(name, operand)] = assertion.items()
    match name:
        case "$one_of":
            return any(is_right(option, texts[0]) for option in operand)
        case "$count":
            return equal(len(_elements(texts[-1])), operand)
        case "$any" if operand == "number":
            return re.fullmatch(r"-?\d+(\.\d+)?", str(normal(texts[-1]))) is not None
        case "$any" | "$contains":
            return holds(assertion, as_text(texts[0]), "")
    found = _elements(texts[-1]) if isinstance(operand, list) else [texts[-1]]
    return list(map(normal, found)) == list(map(normal, _parts(operand)))


def _readings(reply: str) -> list[str]:
    last_line = (reply.strip().splitlines() or [""])[-1]
    return [reply, last_line, _LEAD_IN.sub("", last_line.lstrip(_DECORATION))]


def _elements(text: Json) -> list[Json]:
    if not isinstance(text, str):
        return _parts(text)
    try:
        value = loads(text)
    except UnusableJsonError:
        value = None
    return value if isinstance(value, list) else re.split(r"[,\n]", text.strip())


def _parts(operand: Json) -> list[Json]:
    return operand if isinstance(operand, list) else [operand]


def _sort_key(value: Json) -> bytes:
    """1.0 sorts as 1 does, since they are equal."""
    return re.sub(rb"(?<=\d)\.0\b", b"", canonical(value))
