"""Proposing the constraints on one member of a body."""

import re
from collections import Counter
from collections.abc import Iterator

from tracetwin.core.evidence import WriteEvidence
from tracetwin.language.constraints.base import Certainty
from tracetwin.language.constraints.values import (
    FORMATS,
    Bounded,
    Filled,
    Formatted,
    InOneCase,
    NotOfType,
    OneOf,
    Required,
    Spelled,
    sent_text,
    signs_in,
    sizes,
)
from tracetwin.language.guards.naming import NAMES, foremost_name, has_an_identity, plain
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.guards.candidates import Candidate, Kind, RejectedCall
from tracetwin.learn.synthesis.guards.inputs import Input
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, frozen, kind
from tracetwin.values.text import is_word, stems, token_spans, words

_SEPARATOR = r"""['"`]?(?:,? (?:or|and) |, ?| ?\| ?|\n)['"`]?"""
_ENUMERATION = re.compile(rf"[\w-]+(?:{_SEPARATOR}[\w-]+)+")


_ANY_NAME = "the foremost name"


def _is_essential(input: Input, names: tuple[str, ...] = NAMES) -> bool:
    """Whether the member says what an entity is called, and no entity does without it."""
    own = input.stored.count("/") == 1 or input.member.count("/") == 1
    return own and plain(input.name) in names and bool(input.held) and all(input.seen)


def _suspect_required(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    """A slug beside a title may well be made from it, unless another type was seen to need its slug."""
    for input in filter(_is_essential, inputs) if evidence.operation.kind == "create" else ():
        holder = pointers.parent(input.member)
        beside = [other.name for other in inputs if pointers.parent(other.member) == holder]
        if plain(input.name) != "name" or not has_an_identity(beside):
            likeness = _ANY_NAME if input.name == foremost_name(beside) else input.name
            yield Candidate(Required(input.member), (likeness,))


def _blame_required(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    for input in inputs:
        if any(pointers.get(case.context.body, input.member) is not ABSENT for case in evidence.cases):
            yield Candidate(Required(input.member), (input.name, _ANY_NAME))


def _suspect_filled(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    names = (*NAMES, *lexicon.MAIN_TEXT_NAMES)
    return (Candidate(Filled(input.member)) for input in inputs if _is_essential(input, names))


def _blame_filled(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    return (Candidate(Filled(input.member)) for input in inputs if "" not in input.sent)


def _of_type(input: Input, wanted: str, unwanted: str) -> Candidate:
    return Candidate(NotOfType(input.member, wanted, unwanted), ((wanted, unwanted),))


def _suspect_type(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    for input in inputs:
        kinds = {kind(value) for value in input.seen if value is not None}
        if kinds in ({"number"}, {"boolean"}, {"array"}):
            yield _of_type(input, kinds.pop(), "string")


def _blame_type(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    for input in inputs:
        value = pointers.get(call.context.body, input.member)
        if value is not ABSENT and kind(value) not in map(kind, input.sent):
            yield _of_type(input, kind(input.sent[0]), kind(value))


def _suspect_format(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    for input in inputs:
        names = {"slug"} if _is_a_spaceless_id(evidence, input) else stems(input.name)
        for format, pattern in FORMATS.items():
            named = format not in lexicon.NAMED_FORMATS or lexicon.NAMED_FORMATS[format] & names
            if named and input.texts and all(map(pattern.fullmatch, input.texts)):
                yield Candidate(Formatted(input.member, format), (format,))


def _is_a_spaceless_id(evidence: WriteEvidence, input: Input) -> bool:
    """Whether callers choose the ids, and were seen to join words by a hyphen or the like."""
    is_id = evidence.type.id_field is not None and input.stored == evidence.type.address[-1]
    return is_id and any(re.fullmatch("[a-z]+[-_][a-z_-]+", text) for text in input.texts)


def _suspect_choice(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    for input in inputs:
        if granted := _granted(evidence, input):
            yield Candidate(OneOf(input.member, granted, each_of=True), ())
        if not input.stored or not _holds_words(input):
            continue
        known = tuple(dict.fromkeys(input.texts))
        rows = evidence.history.before[0].tables[evidence.type.name]
        first = Counter(frozen(pointers.get(row.cells, input.stored)) for row in rows)
        added = [word for word in known if not first[frozen(word)]]
        if _names_a_category(input) and len(added) < 2:
            # Where each word is held twice at least, few can be unseen.
            recurs = all(first[frozen(word)] > 1 for word in known)
            yield Candidate(OneOf(input.member, known), (input.name,) if recurs else ())
        elif not added and len(known) * 3 <= sum(map(bool, input.held)):
            yield Candidate(OneOf(input.member, known, others=Certainty.OPEN.value), ())


def _blame_choice(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    for input in inputs:
        value, known = pointers.get(call.context.body, input.member), tuple(dict.fromkeys(input.texts))
        if not isinstance(value, str) or not value or not _holds_words(input):
            continue
        if listed := _listed(call.said, known, value):
            # An error that lists one set says nothing true of another.
            yield Candidate(OneOf(input.member, listed, value, Certainty.PLAIN.value), ())
        elif _names_a_category(input) or len(known) < sum(map(bool, input.held)):
            yield Candidate(OneOf(input.member, known, value), (input.name,))


def _names_a_category(input: Input) -> bool:
    return not lexicon.CATEGORY.isdisjoint(words(input.name)[-1:])


def _holds_words(input: Input) -> bool:
    """Where the name speaks of a category, `sha256` is a word too. Elsewhere it is likelier an id."""
    texts = [re.sub(r"\d+", "", text) for text in input.texts] if _names_a_category(input) else input.texts
    return bool(texts) and all(map(is_word, texts))


def _granted(evidence: WriteEvidence, input: Input) -> tuple[str, ...]:
    """The words seen in an array of scopes, permissions or the like, which an application defines."""
    if lexicon.GRANT.isdisjoint(words(input.name)[-1:]):
        return ()
    arrays = [*input.sent, *(held for cell in input.cells[:1] for held in evidence.held(cell))]
    found = (word for array in arrays if isinstance(array, list) for word in array if isinstance(word, str))
    return tuple(dict.fromkeys(found))


def _listed(said: str, known: tuple[str, ...], rejected: str) -> tuple[str, ...]:
    """The choices that an error spells out, if it does: a run of words that has all the known ones."""
    for line in said.splitlines():
        for run in _ENUMERATION.findall(line):
            if all(token_spans(run, word) for word in known):
                return tuple(dict.fromkeys(word for word in re.split(_SEPARATOR, run) if word != rejected))
    return ()


def _suspect_bound(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    for input in inputs:
        numbers = sizes(input.seen, of_length=False)
        if numbers and min(numbers) >= 0 and not lexicon.QUANTITY.isdisjoint(stems(input.name)):
            yield Candidate(Bounded(input.member, of_length=False, accepted=0, rejected=-1), (input.name,))


def _blame_bound(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    for input in inputs:
        value = pointers.get(call.context.body, input.member)
        of_length, negative = isinstance(value, str), kind(value) == "number" and value < 0
        if not negative and lexicon.BOUND_CUES.isdisjoint(stems(call.said)):
            continue  # in most calls, some value is the highest or the longest yet
        seen = sizes(input.seen, of_length=of_length)
        for size in sizes([value], of_length=of_length) if seen else ():
            if not min(seen) <= size <= max(seen):
                bounded = Bounded(input.member, of_length, min(seen) if size < min(seen) else max(seen), size)
                yield Candidate(bounded, (input.name,) if negative and min(seen) >= 0 else ())


def _suspect_characters(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    ids = [input for input in inputs if input.stored in evidence.type.address[-1:] and input.texts]
    for input in ids or _id_in_the_path(evidence):
        yield Candidate(Spelled(input.member, signs_in("".join(input.texts) + "-")), (input.name,))


def _blame_characters(
    evidence: WriteEvidence, inputs: list[Input], call: RejectedCall
) -> Iterator[Candidate]:
    if lexicon.CHARACTER_CUES.isdisjoint(stems(call.said)):
        return  # most texts hold some character that the others do not
    in_body = any(input.stored in evidence.type.address[-1:] for input in inputs)
    for input in inputs if in_body else [*inputs, *_id_in_the_path(evidence)]:
        value, accepted = sent_text(call.context, input.member), signs_in("".join(input.texts))
        if isinstance(value, str) and input.texts and " " not in accepted:
            rejected = "".join(sign for sign in signs_in(value) if sign not in accepted)
            yield Candidate(Spelled(input.member, accepted, rejected), (input.name,))


def _id_in_the_path(evidence: WriteEvidence) -> list[Input]:
    """The ids that callers chose, as an input with no member, if a call creates at an entity's path."""
    id = evidence.type.id_field
    sent = [sent_text(case.context, "") for case in evidence.cases]
    if id is None or sent != [case.after and case.after.cells.get(id) for case in evidence.cases]:
        return []
    held = [row.cells.get(id) for row in evidence.history.rows[evidence.type.name]]
    return [Input("", (id,), pointers.child("", id), sent, held)]


def _suspect_case(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    for input in (input for input in inputs if input.stored and len(set(input.texts)) > 2):
        name = words(input.name)[-1:]
        if all(map(str.isupper, input.texts)) and lexicon.UPPER_CASE_NAMES.intersection(name):
            yield Candidate(InOneCase(input.member, upper=True))
        elif all(map(str.islower, input.texts)) and lexicon.LOWER_CASE_NAMES.intersection(name):
            yield Candidate(InOneCase(input.member, upper=False))


REQUIRED = Kind(
    _suspect_required, _blame_required, lexicon.REQUIRED_CUES, of_the_type=False, stands_alone=False
)
TYPE = Kind(_suspect_type, _blame_type, lexicon.TYPE_CUES, stands_alone=False)
FILLED = Kind(_suspect_filled, _blame_filled, lexicon.BLANK_CUES)
FORMAT = Kind(_suspect_format, None, lexicon.FORMAT_CUES)
CHOICE = Kind(_suspect_choice, _blame_choice, lexicon.CHOICE_CUES)
BOUND = Kind(_suspect_bound, _blame_bound, lexicon.BOUND_CUES)
CHARACTERS = Kind(_suspect_characters, _blame_characters, lexicon.CHARACTER_CUES, stands_alone=False)
CASE = Kind(_suspect_case, lambda *_: (), frozenset())
