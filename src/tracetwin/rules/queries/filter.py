from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from tracetwin.core.conditions import Condition
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import Reference
from tracetwin.rules.queries.arguments import Texts, is_member
from tracetwin.rules.queries.matching import (
    BY_DAY,
    RANGES,
    RELATIONS,
    TEXT_TESTS,
    holds,
    is_day,
    magnitude,
    select,
)
from tracetwin.rules.queries.naming import distance, is_title, name_words, named_operators
from tracetwin.rules.queries.reading import NAMED, UNNAMED, Ask, Reading, Usage
from tracetwin.rules.relations.ancestry import Depth
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, as_text, kind, quoted

WILDCARDS = frozenset({"all", "any", "*"})
# Applications give these a meaning of their own, where no entity holds them.
_SPECIAL = frozenset({"", "null", "none", "me", "0", "-1"})
_SET_WORDS = frozenset({"in", "any", "all", "nin"})
_PARTS = ("contains", "starts, in any case, with")
_PATTERNS = {(False, True): ("starts, in any case, with", "starts with"), (True, False): ("ends with",)}
_TRUTHS = (("false", "true"), ("0", "1"), ("False", "True"), ("no", "yes"))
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
    ignores_unknown: bool = False  # whether it was seen to pass over such a value
    plain_commas: bool = False  # whether a recorded comma was part of the value
    heeds: int | None = None  # the only one that counts of a repeated parameter: 0 the first, -1 the last
    single: bool = False  # whether several values were recorded, and no reading explains them
    unexplained: Texts = ()  # recorded values that stand for something else
    truths: tuple[str, str] = _TRUTHS[0]  # how a call spells false and true
    wildcards: tuple[str, str] = ("", "")  # those that every recorded value has before and after its text

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        spellings = list(_spellings(usage))
        # Of `assignee` and `assignees`, the one is usually just the first of the other.
        for pointer, values in sorted(usage.fields.items(), key=lambda field: "/*" not in field[0]):
            apart = distance(usage.name, pointer)
            if apart is None and usage.named_only:
                continue
            named = named_operators(usage.name, pointer)
            rank = UNNAMED + pointer.count("/") if apart is None else NAMED + 3 * apart
            for spelling in spellings:
                plain = replace(spelling, pointer=pointer, holds=kind_held(values))
                if plain.holds == "boolean" and apart is not None:
                    spelled = (pair for pair in _TRUTHS if set(pair).issuperset(usage.texts))
                    plain = replace(plain, truths=next(spelled, plain.truths))
                for penalty, operator in _operators(plain, named, usage):
                    if penalty >= UNNAMED and usage.named_only:
                        continue
                    guess = replace(plain, operator=operator)
                    if apart is None and penalty:
                        penalty += 3  # some long text nearly always holds a short value
                    readings = [guess] if guess._keeps_first_row(usage) else []
                    readings += _through_references(guess, usage)
                    for each in sorted(readings, key=lambda each: not _sums_up_subtrees(each.tree, usage)):
                        # `parent=3` asks for children, unless a recording shows grandchildren.
                        own_tree = each.tree is not None and each.tree.type == usage.type.name
                        yield rank + penalty + own_tree, each

    def _keeps_first_row(self, usage: Usage) -> bool:
        """A quick test that spares most guesses the full one."""
        if any(
            trial.scene.values(row, self.pointer) == [UNKNOWN]
            for trial in usage.trials
            for row in trial.listed[:1]
        ):
            return distance(usage.name, self.pointer) is not None
        shown = [trial for trial in usage.trials if trial.listed and trial.texts]
        for trial in shown:
            values = tuple(part.strip("*%") or part for part in self._parts(trial.texts))
            if (
                holds(trial.scene, trial.listed[0], Condition(self.pointer, self.operator, values))
                is not False
            ):
                return True
        return not shown

    def _parts(self, texts: Texts, separator: str = "") -> Texts:
        separator = separator or self.separator
        if self.heeds is not None:
            texts = (texts[self.heeds],)
        if self.holds == "boolean":
            texts = tuple(
                _TRUTHS[0][self.truths.index(each)] if each in self.truths else each for each in texts
            )
        return tuple(part for text in texts for part in text.split(separator)) if separator else texts

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        values = self._values(texts, scene)
        bounds = 2 if self.operator == "between" else self.operator in (*RANGES, *BY_DAY)
        if bounds and (len(values) != bounds or None in map(magnitude, values)):
            what = "two numbers or times" if bounds == 2 else "one number or time"
            refuse("query-not-accepted", f"{quoted(self.pointer)} is compared with {what}.")
        if self.operator in TEXT_TESTS:
            values = plain_terms(tuple(map(self._unwrapped, values)), scene)
        if self.through:
            values = self._referents(values, scene)
        elif self.operator in _EQUALITIES and not (values := self._that_count(values, ask, scene)):
            return
        if self.tree:
            values = _with_descendants(self.tree, values, scene)
        ask.conditions.append(Condition(self.pointer, self.operator, values))

    def _unwrapped(self, text: str) -> str:
        before, after = self.wildcards
        if (before or after) and _wildcards(text) != self.wildcards:
            refuse(
                "in-doubt", f"Recorded patterns are spelled {before}text{after}, and {quoted(text)} is not."
            )
        return text.removeprefix(before).removesuffix(after)

    def _values(self, texts: Texts, scene: Scene) -> Texts:
        if not texts:
            refuse("query-not-accepted", f"No recorded call filters {quoted(self.pointer)} by no value.")
        if self.truths != _TRUTHS[0] and not set(self.truths).issuperset(texts):
            scene.assume("in-doubt", f"Recorded calls spell this as {' or '.join(map(quoted, self.truths))}.")
        if odd := [text for text in texts if text in self.unexplained]:
            refuse("in-doubt", f"No rule explains which entities {quoted(odd[0])} stands for.")
        separator = self.separator
        if self.single and (len(texts) > 1 or any(map(_looks_like_a_list, texts))):
            refuse("in-doubt", f"No rule explains how {quoted(self.pointer)} is filtered by several values.")
        commas_settled = bool(separator) or self.plain_commas
        if not commas_settled and self.operator in _EQUALITIES and any(map(_looks_like_a_list, texts)):
            scene.assume("in-doubt", f"No recorded filter of {quoted(self.pointer)} holds a comma.")
            separator = ","
        values = self._parts(texts, separator)
        if len(values) > 1 and not self.several:
            scene.assume("in-doubt", f"No recorded call filters {quoted(self.pointer)} by several values.")
        return values

    def _that_count(self, values: Texts, ask: Ask, scene: Scene) -> Texts:
        """Question each value that no entity holds. None are left if the call is taken to ask for all."""
        ignored = set()
        for value in values:
            if is_held(scene, ask.type, Condition(self.pointer, "in", (value,))):
                continue
            if value.lower() in WILDCARDS or not value:
                scene.assume("in-doubt", f"No recorded call shows what {quoted(value)} stands for.")
                ask.lifted |= bool(value)
                return ()
            if self._may_be_turned_down(value, ask.type, scene):
                if self.rejects_unknown:
                    message = f"No entity has {quoted(value)} at {quoted(self.pointer)}"
                    refuse("query-not-accepted", f"{message}, and the application rejected such a value.")
                scene.assume(
                    "in-doubt",
                    f"No entity has {quoted(value)} at {quoted(self.pointer)}, "
                    "and the application may reject that value, or read it otherwise.",
                )
                if self.ignores_unknown:
                    ignored.add(value)
        return tuple(value for value in values if value not in ignored)

    def _may_be_turned_down(self, value: str, type: str, scene: Scene) -> bool:
        if self.holds == "boolean":
            return value not in ("true", "false")
        if value.lower() in _SPECIAL or (self.holds == "number" and magnitude(value) is None):
            return True
        for reference in scene.schema.references_from(type):
            if reference.cell == pointers.head(self.pointer) and not reference.by_path:
                by_id = self.pointer == reference.pointers[-1]
                at = reference.target_pointers[-1] if by_id else "/" + pointers.last_name(self.pointer)
                return not is_held(scene, reference.target, Condition(at, "in", (value,)))
        return self.closed or is_held(scene, type, Condition(self.pointer, "is, in any case,", (value,)))

    def _referents(self, values: Texts, scene: Scene) -> Texts:
        assert self.through
        ids: list[str] = []
        for value in values:
            rows = select(scene, self.through.target, [Condition(self.named_by, "in", (value,))])
            if not rows:
                scene.assume("in-doubt", f"None of the {self.through.target} is called {quoted(value)}.")
            ids += (as_text(scene.value(row, self.through.target_pointers[-1])) for row in rows)
        return tuple(ids)

    def keywords(self) -> JsonObject:
        if self.truths != _TRUTHS[0]:
            return {"enum": list(self.truths)}
        return {"type": self.holds} if self.holds != "string" and not self.several else {}

    def describe(self) -> str:
        relation = RELATIONS.get(self.operator, self.operator)
        value = f"the entity of that {quoted(self.named_by)}" if self.through else "the value"
        return (
            f"keeps those whose {quoted(self.pointer)} {relation} {value}{' or below it' * bool(self.tree)}"
        )


def kind_held(values: list[Json]) -> str:
    kinds = {kind(value) for value in values if value is not None}
    return kinds.pop() if len(kinds) == 1 else "string"


def plain_terms(texts: Texts, scene: Scene) -> Texts:
    """Texts to look for, once it is settled that they are not patterns."""
    if any(mark in text for text in texts for mark in '*%"^$|\\:') or any(text[:1] == "-" for text in texts):
        scene.assume("in-doubt", f"{quoted(' '.join(texts))} may be read as a pattern, or as an operator.")
        return tuple(text.strip('*%"') for text in texts)
    return texts


def _spellings(usage: Usage) -> Iterator[Filter]:
    """The ways in which the recorded calls may have sent several values, each as a filter of no field."""
    repeated = any(len(trial.texts) > 1 for trial in usage.trials)
    in_body = is_member(usage.name)
    is_set = in_body and not _SET_WORDS.isdisjoint(name_words(usage.name))
    commas = any(map(_looks_like_a_list, usage.texts))
    wrappings = set(map(_wildcards, usage.texts))
    plain = Filter("", wildcards=wrappings.pop()) if len(wrappings) == 1 else Filter("")
    for separator in ["", *(mark for mark in ",|" if any(mark in text for text in usage.texts))]:
        for heeds in (None, 0, -1) if repeated and not in_body else (None,):
            several = bool(separator) or is_set or (repeated and heeds is None)
            yield replace(
                plain,
                separator=separator,
                several=several,
                plain_commas=commas and not separator,
                heeds=heeds,
            )


def _wildcards(text: str) -> tuple[str, str]:
    before, after = (mark if mark in ("*", "%") else "" for mark in (text[:1], text[1:][-1:]))
    return before, after


def _operators(plain: Filter, named: tuple[str, ...], usage: Usage) -> Iterator[tuple[int, str]]:
    """The operators that suit a field, each with how much less likely than the name's own it is."""
    suitable = ["in", "not in"]
    if "not in" in named and "/*" not in plain.pointer:
        suitable.append("is set and not in")
    if "/*" in plain.pointer and (plain.several or "has all" in named):
        suitable.append("has all")
    if all(magnitude(text) is not None for text in usage.texts):
        suitable += RANGES
        if all(map(is_day, usage.texts)) and not any(map(is_day, usage.fields[plain.pointer])):
            suitable += BY_DAY
            named += tuple(each for each in BY_DAY if each.split()[0] in named)
    if plain.several and "between" in named:
        suitable.append("between")
    if plain.holds == "string" and not plain.separator and all(usage.texts):
        suitable += TEXT_TESTS
    # A whole title, sent as it stands, does not show that a part of it would find nothing.
    likeliest = named or ("in", "has all", *(_PARTS if is_title(plain.pointer) else ()))
    likeliest = _PATTERNS.get((bool(plain.wildcards[0]), bool(plain.wildcards[1])), likeliest)
    for operator in sorted(suitable, key=lambda each: (*likeliest, each).index(each)):
        if operator in likeliest:
            yield 0, operator
        elif operator.startswith("contains"):
            yield 1, operator
        else:
            yield (2 if operator == "in" else UNNAMED), operator


def _through_references(guess: Filter, usage: Usage) -> Iterator[Filter]:
    for reference in usage.schema.references_from(usage.type.name) if guess.operator == "in" else ():
        if reference.pointers[-1] != guess.pointer:
            continue
        trees = [
            upward
            for upward in usage.schema.references_from(reference.target)
            if upward.target == reference.target and len(upward.pointers) == 1
        ]
        yield from (replace(guess, tree=upward) for upward in trees)
        # An embedded copy holds the names of its source, but not those of the source's ancestors.
        is_embedded = bool(pointers.tail(guess.pointer).strip("/*"))
        variants = [*trees] if is_embedded else [None, *trees]
        named = (
            pointers.child("", cell)
            for row in (usage.trials[0].scene.state.tables[reference.target] if variants else ())
            for cell, value in row.cells.items()
            if isinstance(value, str) and value in usage.texts
        )
        for at, tree in product(dict.fromkeys(named), variants):
            if at != reference.target_pointers[-1]:
                yield replace(guess, holds="string", through=reference, named_by=at, tree=tree)


def _sums_up_subtrees(tree: Reference | None, usage: Usage) -> bool:
    """An application that shows how deep a node lies keeps its tree so as to ask for whole branches."""
    formulas = usage.schema.types[tree.type].formulas.values() if tree else ()
    return any(isinstance(formula, Depth) for formula in formulas)


def _with_descendants(upward: Reference, ids: Texts, scene: Scene) -> Texts:
    table, found = scene.state.tables[upward.type], dict.fromkeys(ids)
    pending = list(found)
    while pending:
        for child in table.find(upward.pointers, [pending.pop()]):
            if (id := as_text(scene.value(child, upward.target_pointers[-1]))) not in found:
                found[id] = None
                pending.append(id)
    return tuple(found)


def is_held(scene: Scene, type: str, condition: Condition) -> bool:
    table = scene.state.tables[type]
    if condition.operator == "in" and table.count((condition.pointer,), condition.values):
        return True
    return any(holds(scene, row, condition) for row in table.rows.values())


def _looks_like_a_list(text: str) -> bool:
    return "," in text and ", " not in text
