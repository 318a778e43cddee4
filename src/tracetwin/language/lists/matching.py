"""The operators of conditions."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.state import Row
from tracetwin.language.lists.arguments import Texts
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, instant_of
from tracetwin.values.data import UNKNOWN, Json, as_text, is_empty, quoted
from tracetwin.values.text import token_spans

# What is sent has a start and an end: those of a range, or of the one day that it names.
COMPARISONS: dict[str, Callable[[float, float, float], bool]] = {
    ">=": lambda held, start, end: held >= start,
    ">": lambda held, start, end: held > start,
    "<=": lambda held, start, end: held <= start,
    "<": lambda held, start, end: held < start,
    "<= the end of": lambda held, start, end: held < end,
    "> the end of": lambda held, start, end: held >= end,
    "between": lambda held, start, end: start <= held <= end,
}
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
# Each with the words for it.
EQUALITIES = {
    "in": "is",
    "not in": "is not",
    "is set and not in": "is set and is not",
    "has all": "has all of",
}

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")


def select(context: EvalContext, type: str, conditions: Sequence[Condition]) -> list[Row]:
    """The rows that meet all the conditions, in order of arrival. Refuses if an unknown value decides."""
    indexed = [condition for condition in conditions if _is_indexed(context, type, condition)]
    others = [condition for condition in conditions if condition not in indexed]
    at, values = tuple(test.pointer for test in indexed), [test.values[0] for test in indexed]
    return [row for row in context.state.tables[type].find(at, values) if _meets(context, row, others)]


def holds(context: EvalContext, row: Row, condition: Condition) -> bool | None:
    """None if it rests on an unknown value."""
    held = context.values(row, condition.pointer)
    for pointer in condition.others:
        held += context.values(row, pointer)
    if UNKNOWN not in held:
        return _passes(held, condition)
    return True if condition.operator in TEXT_TESTS and _passes(held, condition) else None


def is_held(context: EvalContext, type: str, pointer: str, values: Texts, operator: str = "in") -> bool:
    """Whether some row has one of the values."""
    table, condition = context.state.tables[type], Condition(pointer, operator, values)
    if operator == "in" and table.count((pointer,), values):
        return True
    return any(holds(context, row, condition) for row in table.rows.values())


def magnitude(value: Json) -> float | None:
    """A number or a clock, as something to compare."""
    if isinstance(value, str):
        return _magnitude_of_text(value)
    return value if type(value) in (int, float) else None


def is_day(value: Json) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value))


def describe_condition(condition: Condition) -> str:
    relation = EQUALITIES.get(condition.operator, condition.operator)
    return f"{quoted(condition.pointer)} {relation} {' or '.join(map(quoted, condition.values))}".strip()


@lru_cache(maxsize=4096)
def _magnitude_of_text(text: str) -> float | None:
    if _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    return instant_of(text)


def _meets(context: EvalContext, row: Row, conditions: list[Condition]) -> bool:
    undecided = None
    for condition in conditions:
        if (outcome := holds(context, row, condition)) is False:
            return False
        undecided = undecided if outcome else condition.pointer
    if undecided:
        refuse("unknown-value", f"The filter needs {quoted(undecided)}, which is not known of every entity.")
    return True


def _passes(held: list[Json], condition: Condition) -> bool:
    name, sent = condition.operator, condition.values
    if test := TEXT_TESTS.get(name):
        return all(any(isinstance(value, str) and test(value, text) for value in held) for text in sent)
    if compare := COMPARISONS.get(name):
        start, end = magnitude(sent[0]), magnitude(sent[-1])
        if start is None or end is None:
            return False
        if name.endswith("end of"):
            end += DAY if is_day(sent[0]) else 1
        return any(size is not None and compare(size, start, end) for size in map(magnitude, held))
    if name in ("is empty", "is set"):
        return all(map(is_empty, held)) == (name == "is empty")
    texts = {as_text(value) for value in held if value is not None}
    texts.update(str(int(value)) for value in held if isinstance(value, float) and value.is_integer())
    if name == "is set and not in":
        return bool(texts) and texts.isdisjoint(sent)
    return texts.issuperset(sent) if name == "has all" else texts.isdisjoint(sent) == (name == "not in")


def _is_indexed(context: EvalContext, type: str, condition: Condition) -> bool:
    """An index sees what cells store, and not what a formula works out."""
    if condition.operator != "in" or len(condition.values) != 1 or condition.others:
        return False
    table, at, cell = context.state.tables[type], (condition.pointer,), pointers.head(condition.pointer)
    if cell in context.schema.types[type].formulas or (type, cell) in context.state.unknown:
        return False
    # 5.0 is indexed under another text than 5.
    return not table.has_unknown(at) and not table.count(at, (condition.values[0] + ".0",))
