from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.schema import Reference
from tracetwin.language.lists.matching import (
    BY_DAY,
    RANGES,
    RELATIONS,
    TEXT_TESTS,
    holds,
    magnitude,
    select,
)
from tracetwin.language.lists.reading import ListRequest, Reading
from tracetwin.language.lists.terms import Texts
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, as_text, quoted

WILDCARDS = frozenset({"all", "any", "*"})
# Applications give these a meaning of their own, where no entity holds them.
_SPECIAL = frozenset({"", "null", "none", "me", "0", "-1"})
TRUTHS = (("false", "true"), ("0", "1"), ("False", "True"), ("no", "yes"))
_EQUALITIES = ("in", "not in", "is set and not in", "has all")


@dataclass(frozen=True)
class Filter(Reading):
    """A parameter keeps the entities whose field stands in some relation to its value.

    Example: `min_priority=5` lists the tasks whose `priority` is 5 or more, and no others.
    Near miss: `status=active` was recorded only while every entity was active.
    """

    pointer: str
    operator: str = "in"
    holds: str = "string"  # the JSON type of the field
    separator: str = ""  # between several values
    several: bool = False  # whether a recorded call sent more than one value
    through: Reference | None = None  # the value names the entity that the field refers to
    named_by: str = ""  # and this is the field of that entity which holds it
    tree: Reference | None = None  # the value also stands for all that lies below that entity
    closed: bool = False  # whether the application may turn down a value that no entity holds
    rejects_unknown: bool = False  # whether it was seen to do so
    known: Texts = ()  # values that it takes though no entity holds them now
    ignores_unknown: bool = False  # whether it was seen to pass over such a value
    plain_commas: bool = False  # whether a recorded comma was part of the value
    heeds: int | None = None  # the only one that counts of a repeated parameter: 0 the first, -1 the last
    single: bool = False  # whether several values were recorded, and no reading explains them
    unexplained: Texts = ()  # recorded values that stand for something else
    truths: tuple[str, str] = TRUTHS[0]  # how a call spells false and true
    wildcards: tuple[str, str] = ("", "")  # those that every recorded value has before and after its text

    def parts(self, texts: Texts, separator: str = "") -> Texts:
        separator = separator or self.separator
        if self.heeds is not None:
            texts = (texts[self.heeds],)
        if self.holds == "boolean":
            texts = tuple(
                TRUTHS[0][self.truths.index(text)] if text in self.truths else text for text in texts
            )
        return tuple(part for text in texts for part in text.split(separator)) if separator else texts

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        values = self._values(texts, context)
        bounds = 2 if self.operator == "between" else self.operator in (*RANGES, *BY_DAY)
        if bounds and (len(values) != bounds or None in map(magnitude, values)):
            what = "two numbers or times" if bounds == 2 else "one number or time"
            refuse("query-not-accepted", f"{quoted(self.pointer)} is compared with {what}.")
        if self.operator in TEXT_TESTS:
            values = plain_terms(tuple(map(self._unwrapped, values)), context)
        if self.through:
            values = self._referents(values, context)
        elif self.operator in _EQUALITIES and not (values := self._that_count(values, request, context)):
            return
        if self.tree:
            values = _with_descendants(self.tree, values, context)
        request.conditions.append(Condition(self.pointer, self.operator, values))

    def _unwrapped(self, text: str) -> str:
        before, after = self.wildcards
        if (before or after) and wildcards_of(text) != self.wildcards:
            refuse(
                "in-doubt", f"Recorded patterns are spelled {before}text{after}, and {quoted(text)} is not."
            )
        return text.removeprefix(before).removesuffix(after)

    def _values(self, texts: Texts, context: EvalContext) -> Texts:
        if not texts:
            refuse("query-not-accepted", f"No recorded call filters {quoted(self.pointer)} by no value.")
        if self.truths != TRUTHS[0] and not set(self.truths).issuperset(texts):
            context.assume(
                "in-doubt", f"Recorded calls spell this as {' or '.join(map(quoted, self.truths))}."
            )
        if odd := [text for text in texts if text in self.unexplained]:
            refuse("in-doubt", f"No rule explains which entities {quoted(odd[0])} stands for.")
        separator = self.separator
        if self.single and (len(texts) > 1 or any(map(looks_like_a_list, texts))):
            refuse("in-doubt", f"No rule explains how {quoted(self.pointer)} is filtered by several values.")
        commas_settled = bool(separator) or self.plain_commas
        if not commas_settled and self.operator in _EQUALITIES and any(map(looks_like_a_list, texts)):
            context.assume("in-doubt", f"No recorded filter of {quoted(self.pointer)} holds a comma.")
            separator = ","
        values = self.parts(texts, separator)
        if len(values) > 1 and not self.several:
            context.assume("in-doubt", f"No recorded call filters {quoted(self.pointer)} by several values.")
        return values

    def _that_count(self, values: Texts, request: ListRequest, context: EvalContext) -> Texts:
        """Question each value that no entity holds. None are left if the call is taken to ask for all."""
        ignored = set()
        for value in values:
            if value in self.known or is_held(context, request.type, Condition(self.pointer, "in", (value,))):
                continue
            if value.lower() in WILDCARDS or not value:
                context.assume("in-doubt", f"No recorded call shows what {quoted(value)} stands for.")
                request.lifted |= bool(value)
                return ()
            if self._may_be_turned_down(value, request.type, context):
                if self.rejects_unknown:
                    message = f"No entity has {quoted(value)} at {quoted(self.pointer)}"
                    refuse("query-not-accepted", f"{message}, and the application rejected such a value.")
                context.assume(
                    "in-doubt",
                    f"No entity has {quoted(value)} at {quoted(self.pointer)}, "
                    "and the application may reject that value, or read it otherwise.",
                )
                if self.ignores_unknown:
                    ignored.add(value)
        return tuple(value for value in values if value not in ignored)

    def _may_be_turned_down(self, value: str, type: str, context: EvalContext) -> bool:
        if self.holds == "boolean":
            return value not in ("true", "false")
        if value.lower() in _SPECIAL or (self.holds == "number" and magnitude(value) is None):
            return True
        for reference in context.schema.references_from(type):
            if reference.cell == pointers.head(self.pointer) and not reference.by_path:
                by_id = self.pointer == reference.pointers[-1]
                at = reference.target_pointers[-1] if by_id else "/" + pointers.last_name(self.pointer)
                return not is_held(context, reference.target, Condition(at, "in", (value,)))
        return self.closed or is_held(context, type, Condition(self.pointer, "is, in any case,", (value,)))

    def _referents(self, values: Texts, context: EvalContext) -> Texts:
        assert self.through
        ids: list[str] = []
        for value in values:
            rows = select(context, self.through.target, [Condition(self.named_by, "in", (value,))])
            if not rows:
                context.assume("in-doubt", f"None of the {self.through.target} is called {quoted(value)}.")
            ids += (as_text(context.value(row, self.through.target_pointers[-1])) for row in rows)
        return tuple(ids)

    def keywords(self) -> JsonObject:
        if self.truths != TRUTHS[0]:
            return {"enum": list(self.truths)}
        return {"type": self.holds} if self.holds != "string" and not self.several else {}

    def describe(self) -> str:
        relation = RELATIONS.get(self.operator, self.operator)
        value = f"the entity of that {quoted(self.named_by)}" if self.through else "the value"
        return (
            f"keeps those whose {quoted(self.pointer)} {relation} {value}{' or below it' * bool(self.tree)}"
        )


def plain_terms(texts: Texts, context: EvalContext) -> Texts:
    """Texts to look for, once it is settled that they are not patterns."""
    if any(mark in text for text in texts for mark in '*%"^$|\\:') or any(text[:1] == "-" for text in texts):
        context.assume("in-doubt", f"{quoted(' '.join(texts))} may be read as a pattern, or as an operator.")
        return tuple(text.strip('*%"') for text in texts)
    return texts


def wildcards_of(text: str) -> tuple[str, str]:
    before, after = (mark if mark in ("*", "%") else "" for mark in (text[:1], text[1:][-1:]))
    return before, after


def _with_descendants(upward: Reference, ids: Texts, context: EvalContext) -> Texts:
    table, found = context.state.tables[upward.type], dict.fromkeys(ids)
    pending = list(found)
    while pending:
        for child in table.find(upward.pointers, [pending.pop()]):
            if (id := as_text(context.value(child, upward.target_pointers[-1]))) not in found:
                found[id] = None
                pending.append(id)
    return tuple(found)


def is_held(context: EvalContext, type: str, condition: Condition) -> bool:
    table = context.state.tables[type]
    if condition.operator == "in" and table.count((condition.pointer,), condition.values):
        return True
    return any(holds(context, row, condition) for row in table.rows.values())


def looks_like_a_list(text: str) -> bool:
    return "," in text and ", " not in text
