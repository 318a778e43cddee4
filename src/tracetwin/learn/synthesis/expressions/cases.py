"""Values that follow one rule in some calls or entities, and another in the rest.

A subject parts the examples, and each part is a question of its own. Any two examples can be parted and given
a constant each, so a subject that neither names nor rules tie to the value needs more of them.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression, cells_read, is_generated, members_read, parts_of
from tracetwin.language.apply import applied
from tracetwin.language.cases import Case, Changed, IsSent, when
from tracetwin.language.functions.numbers import as_number
from tracetwin.language.inputs import Constant, Keep
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.inputs import Input, inputs, pointers_relate
from tracetwin.learn.synthesis.expressions.question import Candidate, Question, entities_in
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, frozen, is_empty, is_scalar, kind
from tracetwin.values.text import is_word, stems

_MAX_SPLITS = 12
_MAX_SUBJECTS = 6
_MAX_NESTING = 2
_MAX_LEAVES = 4  # the members of a larger object are asked about one by one
_PRESENCE, _BLANK, _SWITCH = "a test for a member", "a test for a blank", "a switch"


class Test(NamedTuple):
    subject: Expression  # true or false
    pointer: str  # to what it looks at


def named_members(question: Question) -> Iterator[Candidate]:
    """A field follows the member of its own name when that is sent, before its parts are looked at singly."""
    if question.within[-1:] != (_PRESENCE,):
        named = [at for at in _members(question) if pointers.last_name(at) == question.name]
        for member in named[:2]:
            yield from _two_ways(question, _PRESENCE, [Test(IsSent(member), member)])


def any_members(question: Question) -> Iterator[Candidate]:
    def likeliest(member: str) -> tuple[bool, bool]:
        others = (example for example in question.examples if not example.outcome(IsSent(member)))
        are_kept = all(equal(example.outcome(Keep(question.pointer)), example.value) for example in others)
        return not pointers_relate(question.pointer, member), not are_kept

    if question.within.count(_PRESENCE) < _MAX_NESTING:
        members = sorted(_members(question), key=likeliest)
        yield from _two_ways(question, _PRESENCE, (Test(IsSent(member), member) for member in members))


def blanks(question: Question) -> Iterator[Candidate]:
    """One rule while a sent member or another field is empty, and a second while it is not."""
    if _BLANK not in question.within:
        origin = "row" if question.purpose == "formula" else "body"
        found = (source for source in inputs(question, question.telling) if source.origin == origin)
        tests = (
            Test(_is_unset(question, source), source.pointer)
            for source in found
            if _may_decide_by_being_empty(question, source)
        )
        yield from _two_ways(question, _BLANK, tests)


def _is_unset(question: Question, source: Input) -> Expression:
    """A 0 counts as empty only if one was recorded."""
    if kind(source.value) == "number" and 0 not in question.outcomes(source.expression):
        return applied("is empty", applied("as text", source.expression))
    return applied("is empty", source.expression)


def real_changes(question: Question) -> Iterator[Candidate]:
    """A clock or a revision moves only when the update really changes something."""
    if question.within or question.type is None:
        return
    settable = question.history.sent[question.type.name] & (question.settled or frozenset())
    changed = Changed(tuple(pointers.child("", cell) for cell in sorted(settable)))
    changing = [example for example in question.examples if example.outcome(changed)]
    if changing and len(changing) < len(question.examples):
        then, old = question.ask("a test for a change", changing), Keep(question.pointer)
        if then and (is_generated(then) or then == applied("incremented", old)):
            yield Candidate(when(changed, then, old))


def switches(question: Question) -> Iterator[Candidate]:
    """A word decides which rule a field follows. A word that was never recorded is refused."""
    if _SWITCH in question.within or any(
        len([*pointers.leaves(value)]) > _MAX_LEAVES for value in question.values
    ):
        return
    is_a_formula = question.purpose == "formula"
    found = inputs(question, question.examples[0], "row" if is_a_formula else "body")
    subjects = [source for source in found if _may_switch(question, source)]
    subjects.sort(key=lambda source: not lexicon.suggests(source.name, lexicon.STATE))
    named = [source for source in subjects if pointers_relate(question.pointer, source.pointer)]
    switch = _formula_by_word if is_a_formula else _write_by_word
    for group in (named, subjects):
        readings = (switch(question, source) for source in group[:_MAX_SUBJECTS])
        yield from question.choose(map(Candidate, filter(None, readings)))


def _two_ways(question: Question, building: str, tests: Iterable[Test]) -> Iterator[Candidate]:
    """Tests that part the examples alike are rivals, unless one is read by a side or named for the value."""
    alike: dict[tuple[bool, ...], list[Test]] = {}
    for test in tests:
        outcomes = tuple(outcome is True for outcome in question.outcomes(test.subject))
        if len(set(outcomes)) > 1:
            alike.setdefault(outcomes, []).append(test)
    for rivals in list(alike.values())[:_MAX_SPLITS]:
        parts = _parted(question.examples, rivals[0].subject)
        met, others = parts.pop(frozen(True))[1], [example for _, part in parts.values() for example in part]
        is_a_branch = question.purpose == "formula"
        otherwise = question.ask(building, others, branch=is_a_branch)
        blank = _blank_of(met) if building == _BLANK else None
        then = otherwise and (blank or question.ask(building, met, branch=is_a_branch))
        if not otherwise or not then or then == otherwise:
            continue
        sides = then, otherwise
        read = [*members_read(sides), *(pointers.child("", cell) for cell in cells_read(sides))]
        tied = [test for test in rivals if any(pointers.within(at, test.pointer) for at in read)]
        tied = tied or [test for test in rivals if pointers_relate(question.pointer, test.pointer)]
        readings = [when(test.subject, then, otherwise) for test in tied[-1:] or rivals]
        if tied or not _is_memorised(question, readings, sides, min(len(met), len(others))):
            yield from question.choose(map(Candidate, readings))


def _is_memorised(
    question: Question, readings: list[Expression], sides: tuple[Expression, ...], fewest: int
) -> bool:
    """Whether a split does no more than repeat its examples."""
    if question.purpose == "formula":
        # Built-in entities differ from the others in many fields, none of which causes another.
        return len(readings) > 1 or not (cells_read(sides) or _is_blank(sides[0]))
    if fewest > 1:
        return False
    if question.purpose == "create" and any(
        _holds_a_recorded_value(side) and not is_generated(side) for side in sides
    ):
        return True
    are_constants = all(side.constant() is not UNKNOWN for side in sides)
    return all(map(_holds_a_recorded_value, sides)) or (
        are_constants and _held_disagree(question, readings[0])
    )


def _held_disagree(question: Question, reading: Expression) -> bool:
    right, wrong = question.on_held(reading)
    return wrong * lexicon.RIGHT_FOR_EACH_WRONG > len(right)


def _holds_a_recorded_value(expression: Expression) -> bool:
    fixed = (value for part in parts_of(expression) for value in part.fixed())
    return is_generated(expression) or any(not is_empty(value) and value is not True for value in fixed)


def _is_blank(expression: Expression) -> bool:
    return expression.constant() is not UNKNOWN and is_empty(expression.constant())


def _blank_of(examples: list[Example]) -> Expression | None:
    """The one empty value that some examples have, if so."""
    values = distinct(example.value for example in examples)
    return Constant(values[0]) if len(values) == 1 and is_empty(values[0]) else None


def _parted(examples: list[Example], subject: Expression) -> dict[Hashable, tuple[Json, list[Example]]]:
    parts: dict[Hashable, tuple[Json, list[Example]]] = {}
    for example in examples:
        key = example.outcome(subject)
        parts.setdefault(frozen(key), (key, []))[1].append(example)
    return parts


def _members(question: Question) -> list[str]:
    """Those that some examples send, and others do not."""
    bodies = [example.context.body for example in question.examples]
    sent = dict.fromkeys(at for body in bodies for at, _ in pointers.walk(body, arrays=False))
    return [at for at in sent if any(pointers.get(body, at) is ABSENT for body in bodies)]


def _may_decide_by_being_empty(question: Question, source: Input) -> bool:
    """A member decides for its namesake. A field's being empty must go with one outline of the value."""
    if question.purpose != "formula":
        return pointers_relate(question.pointer, source.pointer) and ABSENT not in question.outcomes(
            source.expression
        )
    if not source.is_own_field or ABSENT in question.outcomes(source.expression):
        return False
    if all(isinstance(value, bool) for value in question.values):
        return stems(source.name) < stems(question.name)
    sides: tuple[list[Example], list[Example]] = [], []
    for example in question.examples:
        sides[is_empty(example.outcome(source.expression))].append(example)
    filled, empty = ({_outline(example.value) for example in side} for side in sides)
    # A null that goes into a sum needs one witness.
    is_a_number = as_number(source.value) is not None and question.variety >= lexicon.ENOUGH_VALUES
    is_shown = min(len(entities_in(side)) for side in sides) > (not is_a_number)
    return is_shown and len(empty) == 1 and filled.isdisjoint(empty)


def _outline(value: Json) -> Json:
    if isinstance(value, str):
        return "".join(char for char in value if char in "/?#=")
    return frozenset(value) if isinstance(value, dict) else type(value)


def _may_switch(question: Question, source: Input) -> bool:
    """Whether an input is one of a set of words, as a status is and a name is not."""
    if not is_scalar(source.value) or _is_personal(source):
        return False
    keys = question.outcomes(source.expression)
    if question.purpose != "formula":
        holders = (
            pointers.get(example.context.body, pointers.parent(source.pointer))
            for example in question.examples
        )
        if any(isinstance(holder, list) and len(holder) > 1 for holder in holders):
            return False  # the first element of an array does not decide for the others
        if source.name.lower() == question.name.lower():
            return not any(isinstance(value, dict) for value in question.values)
        ids = [pointers.get(value, "/id") for value in question.values]
        if pointers_relate(question.pointer, source.pointer) and equal(ids, keys) and source.name != "id":
            return True  # a reference decides the object that it names
    if not all(isinstance(key, bool) or is_word(key) for key in keys):
        return False
    held = replace(question, pointer=pointers.child("", source.name), part=None).held
    return len(held) < lexicon.ENOUGH_VALUES or len(distinct(held)) < len(held)


def _is_personal(source: Input) -> bool:
    """A password or a person's name may be spelled like a word, and is never one of a set."""
    is_a_name = any(stem.endswith("name") for stem in stems(source.name)) and str(source.value).istitle()
    return isinstance(source.value, str) and (is_a_name or lexicon.suggests(source.name, lexicon.PERSONAL))


def _formula_by_word(question: Question, source: Input) -> Expression | None:
    """Some states leave the value empty and the others share a rule; or each has its own form of link."""
    keys, parts = zip(*_parted(question.examples, source.expression).values(), strict=True)
    outcomes = list(map(_blank_of, parts))
    rest = [example for part, blank in zip(parts, outcomes, strict=True) if not blank for example in part]
    if any(outcomes) and question.variety >= lexicon.ENOUGH_VALUES:
        rule = question.ask(_SWITCH, rest)
        outcomes = [blank or rule for blank in outcomes]
    elif len(keys) > 1 and all(isinstance(value, str) and "/" in value for value in question.values):
        outcomes = [question.ask(_SWITCH, part, branch=True) for part in parts]
    rules = tuple(rule for rule in outcomes if rule and (_is_blank(rule) or rule.constant() is UNKNOWN))
    return Case(source.expression, keys, rules) if len(rules) == len(keys) and rest else None


def _write_by_word(question: Question, source: Input) -> Expression | None:
    table = []
    for key, part in _parted(question.examples, source.expression).values():
        if key is ABSENT or not (rule := question.ask(_SWITCH, part, branch=True)):
            return None
        table.append((key, rule))
    if not pointers_relate(question.pointer, source.pointer):
        # A word that never varied cannot be why a field is empty.
        olds = (example.context.held_before(question.pointer) for example in question.examples)
        explains_nothing = len(table) == 1 and not question.variety and all(map(is_empty, olds))
        fixed = [part.constant() for part in parts_of(table)]
        if explains_nothing or not all(map(_is_a_state, fixed)):
            return None
    table += _shown_by_held(question, source, [key for key, _ in table])
    keys, rules = zip(*table, strict=True)
    switch = Case(source.expression, keys, rules, is_open=True)
    is_tied = pointers_relate(question.pointer, source.pointer) or question.purpose == "update"
    return switch if is_tied or is_generated(switch) or not _held_disagree(question, switch) else None


def _is_a_state(value: Json) -> bool:
    """Whether a word could plausibly lead to this value, as it could not to a size or a digest."""
    return all(is_empty(leaf) or leaf == 1 or is_word(leaf) for _, leaf in pointers.leaves(value))


def _shown_by_held(question: Question, source: Input, known: list[Json]) -> Iterator[tuple[Json, Expression]]:
    """Other words, under which all entities held have the field empty: what is open has no `closed_at`."""
    by_word: dict[Json, list[Json]] = {}
    for row in question.rows if source.name != question.name else ():
        if is_scalar(word := row.cells.get(source.name)) and word not in known:
            by_word.setdefault(word, []).append(pointers.get(row.cells, question.pointer))
    for word, values in by_word.items():
        if (
            len(values) > 1
            and len(distinct(values)) == 1
            and is_empty(values[0])
            and values[0] is not UNKNOWN
        ):
            yield word, Constant(values[0])
