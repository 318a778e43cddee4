"""The operators of conditions."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.state import Row
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, instant_of
from tracetwin.values.data import UNKNOWN, Json, as_text, is_empty, quoted
from tracetwin.values.text import token_spans

RANGES = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
# A day as a bound may stand for its end, where its start would leave out all that happened on it.
BY_DAY = {"<= the end of": operator.lt, "> the end of": operator.ge}
TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "contains": lambda held, sent: sent.casefold() in held.casefold(),
    "contains, in the same case,": lambda held, sent: sent in held,
    "starts with": lambda held, sent: held.startswith(sent),
    "starts, in any case, with": lambda held, sent: held.casefold().startswith(sent.casefold()),
    "ends with": lambda held, sent: held.endswith(sent),
    "ends, in any case, with": lambda held, sent: held.casefold().endswith(sent.casefold()),
    "is, in any case,": lambda held, sent: held.casefold() == sent.casefold(),
    "has a word that starts with": lambda held, sent: f" {sent.casefold()}" in f" {held.casefold()}",
    "has the word": lambda held, sent: bool(token_spans(held.casefold(), sent.casefold())),
}
RELATIONS = {
    "in": "is",
    "not in": "is not",
    "is set and not in": "is set and is not",
    "has all": "has all of",
}
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")


def select(context: EvalContext, type: str, conditions: Sequence[Condition]) -> list[Row]:
    """The rows that meet all the conditions, in order of arrival."""
    table = context.state.tables[type]
    indexed = [condition for condition in conditions if _is_indexed(context, type, condition)]
    rows = table.find(
        tuple(condition.pointer for condition in indexed), [condition.values[0] for condition in indexed]
    )
    return meeting(context, rows, [condition for condition in conditions if condition not in indexed])


def meeting(context: EvalContext, rows: Iterable[Row], conditions: Sequence[Condition]) -> list[Row]:
    """Refuses if a value that nobody showed decides whether a row is among them."""
    found = []
    for row in rows:
        undecided = None
        for condition in conditions:
            outcome = holds(context, row, condition)
            if outcome is False:
                break
            if outcome is None:
                undecided = condition
        else:
            if undecided:
                needed = quoted(undecided.pointer)
                refuse("unknown-value", f"The filter needs {needed}, which is not known of every entity.")
            found.append(row)
    return found


def holds(context: EvalContext, row: Row, condition: Condition) -> bool | None:
    """None if it rests on an unknown value."""
    held = context.values(row, condition.pointer)
    for pointer in condition.others:
        held += context.values(row, pointer)
    if UNKNOWN not in held:
        return _passes(held, condition)
    known = [value for value in held if value is not UNKNOWN]
    return True if condition.operator in TEXT_TESTS and _passes(known, condition) else None


def magnitude(value: Json) -> float | None:
    """A number or a clock, as something to compare."""
    if isinstance(value, str):
        return _magnitude_of_text(value)
    return value if type(value) in (int, float) else None


def describe_condition(condition: Condition) -> str:
    relation = RELATIONS.get(condition.operator, condition.operator)
    return f"{quoted(condition.pointer)} {relation} {' or '.join(map(quoted, condition.values))}".strip()


@lru_cache(maxsize=4096)
def _magnitude_of_text(text: str) -> float | None:
    if _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    return instant_of(text)


def _passes(held: list[Json], condition: Condition) -> bool:
    name, sent = condition.operator, condition.values
    if name in TEXT_TESTS:
        test = TEXT_TESTS[name]
        return all(any(isinstance(value, str) and test(value, text) for value in held) for text in sent)
    if name in RANGES:
        bound, sizes = magnitude(sent[0]), map(magnitude, held)
        return bound is not None and any(size is not None and RANGES[name](size, bound) for size in sizes)
    if name in BY_DAY or name == "between":
        return any(_is_within(size, name, sent) for size in map(magnitude, held) if size is not None)
    if name in ("is empty", "is set"):
        return all(map(is_empty, held)) == (name == "is empty")
    texts = {as_text(value) for value in held if value is not None}
    texts.update(str(int(value)) for value in held if isinstance(value, float) and value.is_integer())
    if name == "is set and not in":
        return bool(texts) and texts.isdisjoint(sent)
    return texts.issuperset(sent) if name == "has all" else texts.isdisjoint(sent) == (name == "not in")


def _is_within(size: float, name: str, sent: tuple[str, ...]) -> bool:
    low, high = magnitude(sent[0]), magnitude(sent[-1])
    if low is None or high is None:
        return False
    return (
        low <= size <= high
        if name == "between"
        else BY_DAY[name](size, low + (DAY if is_day(sent[0]) else 1))
    )


def is_day(value: Json) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value))


def _is_indexed(context: EvalContext, type: str, condition: Condition) -> bool:
    """An index sees what cells store, and not what a formula works out."""
    if condition.operator != "in" or len(condition.values) != 1 or condition.others:
        return False
    cell = pointers.head(condition.pointer)
    if cell in context.schema.types[type].formulas or (type, cell) in context.state.unknown:
        return False
    table = context.state.tables[type]
    at = (condition.pointer,)
    # 5.0 is indexed under another text than 5.
    return not table.has_unknown(at) and not table.count(at, (condition.values[0] + ".0",))
