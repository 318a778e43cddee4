"""Values that follow one rule in some calls or entities, and another in the rest."""

from collections.abc import Hashable, Iterator

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression, cells_read, is_generated, members_read, parts_of
from tracetwin.language.apply import applied
from tracetwin.language.cases import Changed, if_sent, look_up, unless_empty, when
from tracetwin.language.inputs import Constant, Keep
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Cost
from tracetwin.learn.synthesis.expressions.question import Candidate, Question, entities_in
from tracetwin.learn.synthesis.expressions.sources import Source, namesakes, pointers_relate, sources
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, frozen, is_empty, is_integer, kind
from tracetwin.values.text import is_word, names_relate, stems

_MAX_TRIGGERS = 12
_MAX_DECIDERS = 4
_MAX_NESTING = 2
_PRESENCE = "a test for a member"


def named_members(question: Question) -> Iterator[Candidate]:
    """A field follows the member of its own name when that is sent, before its parts are looked at singly."""
    if question.within[-1:] != (_PRESENCE,):
        named = [at for group in _splits(question) for at in group if pointers.last_name(at) == question.name]
        yield from _by_presence(question, [[member] for member in named[:2]])


def any_members(question: Question) -> Iterator[Candidate]:
    if question.within.count(_PRESENCE) < _MAX_NESTING:
        yield from _by_presence(question, _splits(question)[:_MAX_TRIGGERS])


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


def nullable(question: Question) -> Iterator[Candidate]:
    """A value is put inside an object and a null stays null; or a blank is stored as another, or ignored."""
    if "a test for a blank" in question.within:
        return
    wrapped = [example for example in question.examples if isinstance(example.value, dict)]
    if wrapped and None in [*question.values, *question.held]:
        for source in namesakes(question, wrapped[0], "row" if question.purpose == "formula" else "body")[:1]:
            wrapping = question.ask("a test for a blank", wrapped)
            read = members_read(wrapping) or [pointers.child("", cell) for cell in cells_read(wrapping)]
            if wrapping and read == [source.pointer] and wrapping != source.expression:
                yield Candidate(unless_empty(source.expression, wrapping, Constant(None)))
    for source in sources(question, question.telling, "body"):
        filled, empty = _sides(question, source.expression) if source.name == question.name else ([], [])
        if not filled or not empty or any(example.outcome(source.expression) is ABSENT for example in empty):
            continue
        if then := question.ask("a test for a blank", filled):
            if is_empty(empty[0].value):
                yield Candidate(unless_empty(source.expression, then, Constant(empty[0].value)))
            if question.purpose == "update":
                yield Candidate(unless_empty(source.expression, then, Keep(question.pointer)))


def empty_fields(question: Question) -> Iterator[Candidate]:
    """A formula follows one rule while another field is empty, and a second rule while it is not."""
    if "a test for an empty field" in question.within:
        return
    unsure = []
    for source in _deciders(question):
        sides = filled, empty = _sides(question, source)
        otherwise = question.ask("a test for an empty field", empty, branch=True)
        if otherwise and (then := question.ask("a test for an empty field", filled, branch=True)):
            reading = Candidate(unless_empty(source, then, otherwise))
            if set(cells_read(then)) & set(source.cells_read()):
                yield reading
            is_blank = otherwise.constant() is not UNKNOWN and is_empty(otherwise.constant())
            is_likely = is_blank or cells_read((then, otherwise)) or _were_both_written(question, sides)
            unsure.append(reading if is_likely else None)
    if len(unsure) == 1 and unsure[0]:
        yield unsure[0]


def flags(question: Question) -> Iterator[Candidate]:
    """A flag says whether another field is filled, holds some word, or is the opposite flag."""
    if set(map(kind, question.values)) != {"boolean"} or len(set(question.values)) < 2:
        return
    for source in _plain_fields(question):
        held = distinct(question.outcomes(source.expression))
        states = filter(is_word, held if len(held) < len(entities_in(question.examples)) else ())
        for state in (state for state in states if names_relate(question.name, state)):
            yield from (
                Candidate(look_up(source.expression, [(state, flag)], Constant(not flag)))
                for flag in (False, True)
            )
        empty = applied("is empty", source.expression)
        if isinstance(source.value, bool):
            yield from [Candidate(empty)] if _flips_on_one_entity(question) else ()
        elif stems(source.name) < stems(question.name):
            yield from map(Candidate, (empty, applied("negated", empty)))


def captions(question: Question) -> Iterator[Candidate]:
    """A field is the caption that the recording shows for the word or number in another."""
    for source in _plain_fields(question) if lexicon.suggests(question.name, lexicon.CAPTION) else ():
        if stems(source.name) - {"id"} == stems(question.name) - lexicon.CAPTION and source.name != "id":
            keys = question.outcomes(source.expression)
            if all(key is None or is_word(key) or is_integer(key) for key in keys):
                table = dict(zip(keys, question.values, strict=True))
                if 1 < len(table) < len(entities_in(question.examples)):
                    yield Candidate(look_up(source.expression, list(table.items()), Constant(UNKNOWN)))


def _by_presence(question: Question, splits: list[list[str]]) -> Iterator[Candidate]:
    """Of members that always came together, each is a rival, unless one is read or named for the field."""
    for members in splits:
        sent = [example for example in question.examples if _sends(example, members[0])]
        others = [example for example in question.examples if not _sends(example, members[0])]
        otherwise = question.ask(_PRESENCE, others)
        then = otherwise and question.ask(_PRESENCE, sent)
        if not otherwise or not then or then == otherwise:
            continue
        read = [member for member in members if any(pointers.within(at, member) for at in members_read(then))]
        named = [member for member in members if pointers_relate(question.pointer, member)]
        # Any two calls that differ in a member can be given a constant each.
        are_constants = all(_holds_a_recorded_value(side) for side in (then, otherwise))
        is_memorised = are_constants and not (read or named) and min(len(sent), len(others)) < 2
        rivals = (if_sent(member, then, otherwise) for member in (read or named)[-1:] or members)
        yield from question.choose(Candidate(rival, Cost.UNEXPLAINED * is_memorised) for rival in rivals)


def _holds_a_recorded_value(expression: Expression) -> bool:
    fixed = (value for part in parts_of(expression) for value in part.fixed())
    return is_generated(expression) or any(not is_empty(value) and value is not True for value in fixed)


def _were_both_written(question: Question, sides: tuple[list[Example], list[Example]]) -> bool:
    """Built-in entities differ from the others in many fields, none of which causes another."""
    written = {target.key for targets in question.history.targets.values() for target in targets}
    return all(entities_in(side) & written for side in sides)


def _plain_fields(question: Question) -> list[Source]:
    found = [] if question.within else sources(question, question.examples[0], "row")
    return [source for source in found if source.pointer.count("/") == 1]


def _sends(example: Example, member: str) -> bool:
    return pointers.get(example.context.body, member) is not ABSENT


def _splits(question: Question) -> list[list[str]]:
    """The members that only some examples send, grouped by which do, the likeliest cause first."""
    walked = (
        pointer
        for example in question.examples
        for pointer, _ in pointers.walk(example.context.body, arrays=False)
    )
    groups: dict[tuple[bool, ...], list[str]] = {}
    for member in dict.fromkeys(walked):
        senders = tuple(_sends(example, member) for example in question.examples)
        if not all(senders):
            groups.setdefault(senders, []).append(member)

    def rank(group: list[str]) -> tuple[bool, bool]:
        others = (example for example in question.examples if not _sends(example, group[0]))
        named = any(pointers_relate(question.pointer, member) for member in group)
        return not named, not all(
            equal(example.outcome(Keep(question.pointer)), example.value) for example in others
        )

    return sorted(groups.values(), key=rank)


def _sides(question: Question, source: Expression) -> tuple[list[Example], list[Example]]:
    filled: list[Example] = []
    empty: list[Example] = []
    for example in question.examples:
        (empty if is_empty(example.outcome(source)) else filled).append(example)
    return filled, empty


def _deciders(question: Question) -> list[Expression]:
    """The fields whose being empty goes with one outline of the value, on two entities at least each way."""
    found: list[Expression] = []
    for source in sources(question, question.examples[0]):
        if source.origin == "row" and source.pointer.count("/") == 1:
            sides = _sides(question, source.expression)
            entities = [entities_in(side) for side in sides]
            outlines = [{_outline(example.value) for example in side} for side in sides]
            left_out = any(example.outcome(source.expression) is ABSENT for example in sides[1])
            if (
                min(map(len, entities)) > 1
                and not left_out
                and len(outlines[1]) == 1
                and outlines[0].isdisjoint(outlines[1])
            ):
                found.append(source.expression)
    return found[:_MAX_DECIDERS]


def _outline(value: Json) -> Json:
    if isinstance(value, str):
        return "".join(char for char in value if char in "/?#=")
    return frozenset(value) if isinstance(value, dict) else type(value)


def _flips_on_one_entity(question: Question) -> bool:
    """Two flags may be opposed by chance, but then they do not turn together."""
    shown: set[tuple[int, Hashable]] = {
        (example.context.row.key, frozen(example.value))
        for example in question.examples
        if example.context.row
    }
    return len({key for key, _ in shown}) < len(shown)
