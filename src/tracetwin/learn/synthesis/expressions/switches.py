"""Values that a word decides: by a table of what the recording shows for each."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.parts import Expression, parts_of
from tracetwin.language.apply import applied
from tracetwin.language.cases import Case, look_up
from tracetwin.language.doubts import Assumed
from tracetwin.language.inputs import Constant
from tracetwin.language.structures import Object
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.sources import Source, namesakes, pointers_relate, sources
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    JsonObject,
    as_text,
    distinct,
    equal,
    is_empty,
    is_scalar,
    kind,
    quoted,
)
from tracetwin.values.text import is_word, slug, stems

_MAX_DECIDERS = 6
_MAX_LEAVES = 4  # the members of a larger object are asked about one by one


def switches(question: Question) -> Iterator[Candidate]:
    """A word decides which rule a field follows. A word that was never recorded is refused."""
    if "a switch" in question.within or any(
        len(list(pointers.leaves(value))) > _MAX_LEAVES for value in question.values
    ):
        return
    found = sources(question, question.examples[0], "row" if question.purpose == "formula" else "body")
    deciders = [source for source in found if _may_decide(question, source)]
    named = [source for source in deciders if pointers_relate(question.pointer, source.pointer)]
    for group in (named, deciders):
        readings = (_switch_on(question, source) for source in group[:_MAX_DECIDERS])
        yield from question.choose(map(Candidate, filter(None, readings)))


def adjusted_echoes(question: Question) -> Iterator[Candidate]:
    """A sent value is mostly stored, but some were rounded, capped or tidied in a way that no function gives.

    Another value is stored as it is only by inference.
    """
    if question.is_a_branch or not all(map(is_scalar, question.values)) or any(map(is_word, question.values)):
        return
    for source in sources(question, question.examples[0], "body"):
        pairs = list(zip(question.outcomes(source.expression), question.values, strict=True))
        is_near = any(equal(*pair) for pair in pairs) or all(_resembles(*pair) for pair in pairs)
        if source.name == question.name and is_near:
            why = (
                f"Some recorded values of {quoted(source.pointer)} were changed, in a way that is not known."
            )
            table = list(
                {as_text(sent): (sent, stored) for sent, stored in pairs if is_scalar(sent)}.values()
            )
            yield Candidate(
                look_up(source.expression, table, Assumed(source.expression, why, "value-not-accepted"))
            )


def expansions(question: Question) -> Iterator[Candidate]:
    """A sent word is stored as the object that the recording shows for it, on any entity."""
    example = question.telling
    if not isinstance(example.value, dict) or len(example.value) < 2:
        return
    for source in namesakes(question, example, "body", "element"):
        is_a_key = (
            is_scalar(source.value) and " " not in str(source.value) and not isinstance(source.value, bool)
        )
        for name, member in (
            example.value.items() if is_a_key and not _is_spelled_out(question, source) else ()
        ):
            if equal(member, source.value) and (objects := _objects_like(question, example.value, name)):
                table = [
                    (None, None),
                    (ABSENT, ABSENT),
                    *((shown[name], shown) for shown in objects.values()),
                ]
                yield Candidate(look_up(source.expression, table, _pattern(source.expression, objects)))


def _resembles(sent: Json, stored: Json) -> bool:
    """Whether two values are numbers or times, or have the same letters and digits."""
    if kind(sent) == kind(stored) == "number" or (read_clock(sent) and read_clock(stored)):
        return True
    return isinstance(sent, str) and slug(sent).replace("-", "") == slug(as_text(stored)).replace("-", "")


def _switch_on(question: Question, source: Source) -> Expression | None:
    sent = question.outcomes(source.expression)
    keys, outcomes = distinct(sent), []
    for key in keys:
        examples = [
            example for example, value in zip(question.examples, sent, strict=True) if equal(value, key)
        ]
        if key is ABSENT or not (outcome := question.ask("a switch", examples, branch=True)):
            return None
        outcomes.append(outcome)
    if question.purpose == "formula":
        is_a_table = len(keys) < 2 or any(outcome.constant() is not UNKNOWN for outcome in outcomes)
        return None if is_a_table else Case(source.expression, tuple(keys), tuple(outcomes))
    if not pointers_relate(question.pointer, source.pointer):
        # A word that never varied cannot be why a field is empty.
        explains_nothing = len(keys) == 1 and not question.varies and is_empty(question.values[0])
        fixed = [part.constant() for part in parts_of(outcomes) if isinstance(part, Expression)]
        if (explains_nothing and not _was_filled(question)) or not all(map(_is_a_state, fixed)):
            return None
    for key, value in _shown_by_held(question, source, keys):
        keys.append(key)
        outcomes.append(Constant(value))
    return Case(source.expression, tuple(keys), tuple(outcomes))


def _pattern(word: Expression, objects: dict[str, Json]) -> Expression | None:
    """How the recorded objects seem to be built from their words."""
    if not _are_labels(objects):
        return None
    key, sample = next(iter(objects.items()))
    members = {
        name: word if member == key else applied("capitalised", word) for name, member in sample.items()
    }
    why = f"The recording shows an object only for {', '.join(map(quoted, objects))}."
    return Assumed(Object(members), why, "value-not-accepted")


def _may_decide(question: Question, source: Source) -> bool:
    if _is_personal(source) or _is_one_of_several(question, source):
        return False
    if not is_scalar(source.value) or (question.purpose == "formula" and not _is_a_link(question)):
        return False
    if source.name.lower() == question.name.lower() and question.purpose != "formula":
        return not any(isinstance(value, dict) for value in question.values)
    if question.type and source.name == question.type.id_field:
        return False
    sent = question.outcomes(source.expression)
    if pointers_relate(question.pointer, source.pointer) and all(
        isinstance(example.value, dict) and equal(example.value.get("id"), id)
        for example, id in zip(question.examples, sent, strict=True)
    ):
        return question.purpose != "formula"  # a reference decides the object that it names
    if not all(isinstance(value, bool) or is_word(value) for value in sent):
        return False
    held = replace(question, pointer=pointers.child("", source.name)).held
    return len(held) < 3 or len(distinct(held)) < len(held)


def _is_one_of_several(question: Question, source: Source) -> bool:
    """The first element of an array does not decide for the others."""
    arrays = (
        pointers.get(example.context.body, pointers.parent(source.pointer)) for example in question.examples
    )
    return question.purpose != "formula" and any(
        isinstance(value, list) and len(value) > 1 for value in arrays
    )


def _was_filled(question: Question) -> bool:
    olds = (
        example.context.held_before(question.pointer)
        for example in question.examples
        if example.context.before
    )
    return any(old is not UNKNOWN and not is_empty(old) for old in olds)


def _is_personal(source: Source) -> bool:
    """A password or a person's name may be spelled like a word, and is never one of a set."""
    named = stems(source.name)
    is_a_name = any(each.endswith("name") for each in named) and str(source.value).istitle()
    return isinstance(source.value, str) and (is_a_name or lexicon.suggests(source.name, lexicon.PERSONAL))


def _is_a_link(question: Question) -> bool:
    return all(isinstance(value, str) and "/" in value for value in question.values)


def _is_a_state(value: Json) -> bool:
    """Whether a word could plausibly lead to this value, as it could not to a size or a digest."""
    return all(is_empty(leaf) or leaf == 1 or is_word(leaf) for _, leaf in pointers.leaves(value))


def _shown_by_held(question: Question, source: Source, known: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Other words, under which all entities held have the field empty: what is open has no `closed_at`."""
    if question.type is None or source.name == question.name:
        return
    rows = question.history.rows[question.type.name]
    for word in distinct(row.cells.get(source.name, UNKNOWN) for row in rows):
        if is_scalar(word) and not any(equal(word, each) for each in known):
            values = [
                pointers.get(row.cells, question.pointer)
                for row in rows
                if equal(row.cells.get(source.name), word)
            ]
            if (
                len(values) > 1
                and len(distinct(values)) == 1
                and is_empty(values[0])
                and values[0] is not UNKNOWN
            ):
                yield word, values[0]


def _is_spelled_out(question: Question, source: Source) -> bool:
    """Whether the word is one of several members that were sent for the object."""
    holder = pointers.parent(source.pointer)
    sent = pointers.get(question.telling.context.body, holder)
    return pointers.last_name(holder) == question.name and isinstance(sent, dict) and len(sent) > 1


def _are_labels(objects: dict[str, Json]) -> bool:
    spellings = ((word, member) for word, shown in objects.items() for member in shown.values())
    return all(is_word(word) and member in (word, word.capitalize()) for word, member in spellings)


def _objects_like(question: Question, sample: JsonObject, key: str) -> dict[str, Json]:
    """The objects like a sample that entities of the type show, by one of their members."""
    rows = question.rows
    elsewhere = [value for row in rows for _, value in pointers.walk(row.cells)] if len(sample) > 2 else []
    keys = {row.key for row in rows}
    written = (cells for (_, key), cells in question.history.outcomes.items() if key in keys)
    here = [
        *question.values,
        *question.held,
        *(v for cells in written for v in pointers.gather(cells, question.pointer)),
    ]
    objects: dict[str, Json] = {}
    for value in [*here, *elsewhere]:
        if isinstance(value, dict) and value.keys() == sample.keys():
            objects.setdefault(as_text(value[key]), value)
    # Words recur. Where each entity has an object of its own, it is built from the call.
    found = [
        value
        for value in [*question.held, *elsewhere]
        if isinstance(value, dict) and value.keys() == sample.keys()
    ]
    return objects if len(objects) < len(found) or _are_labels(objects) else {}
