"""The candidates that test one member of a body, whatever the state holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations

from tracetwin.core.evidence import WriteEvidence
from tracetwin.language.predicates import Is, Subject
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.guards import priors
from tracetwin.learn.synthesis.guards.candidate import Candidate, Proof
from tracetwin.learn.synthesis.guards.members import Member
from tracetwin.learn.synthesis.guards.priors import Prior
from tracetwin.learn.synthesis.naming import NAMES, foremost_name, has_an_identity, plain
from tracetwin.values import pointers
from tracetwin.values.data import Json, frozen, kind
from tracetwin.values.text import is_word, stems, token_spans, words

_JSON_TYPES = ("string", "number", "boolean", "array", "object", "null")
_SEPARATOR = r"""['"`]?(?:,? (?:or|and) |, ?| ?\| ?|\n)['"`]?"""
_ENUMERATION = re.compile(rf"[\w-]+(?:{_SEPARATOR}[\w-]+)+")
_NUMBER = re.compile(r"(?<![\w.-])-?\d+(?![\w-]|\.\d)")


def of_value(evidence: WriteEvidence, member: Member) -> Iterator[Candidate]:
    is_text = _is_essential(member, (*NAMES, *lexicon.MAIN_TEXT_NAMES))
    if "" not in member.sent:
        prior = priors.USUAL if is_text else priors.ANY_VALUE
        yield Candidate(priors.FILLED, Is(member.subject, "blank"), prior, (member.name,))
    if "array" in map(kind, member.sent) and [] not in member.sent:
        yield Candidate(priors.FILLED, Is(member.subject, "one of", [[]]), priors.ANY_VALUE, (member.name,))
    yield from _types(member)
    yield from _formats(evidence, member)
    yield from _choices(evidence, member)
    yield from _bounds(member)
    if member.texts and " " not in "".join(member.texts):
        yield from characters(member.subject, member.name, member.texts, is_id=_is_the_id(evidence, member))


def required(evidence: WriteEvidence, members: list[Member]) -> Iterator[Candidate]:
    """A slug beside a title may well be made from it, unless another type was seen to need its slug."""
    for member in (member for member in members if not member.pointer.endswith("/*")):
        fault, prior = Is(member.subject, "missing"), priors.THIS_CALL_ONLY
        if evidence.operation.kind == "create" and _is_essential(member, NAMES):
            holder = pointers.parent(member.pointer)
            beside = [other.name for other in members if pointers.parent(other.pointer) == holder]
            if member.name == foremost_name(beside):
                prior = priors.IF_ENFORCED
            elif plain(member.name) != "name" or not has_an_identity(beside):
                prior = priors.IF_NAMED
        yield Candidate(priors.REQUIRED, fault, prior, (member.name,), member.name)


def periods(members: list[Member]) -> Iterator[Candidate]:
    """An end must not lie before its start."""
    dated = [member for member in members if "a date" in member.formats]
    for start, end in permutations(dated, 2):
        if lexicon.suggests(start.name, lexicon.START) and lexicon.suggests(end.name, lexicon.END):
            fault = Is(end.subject, "below", other=start.subject)
            yield Candidate(priors.BOUND, fault, priors.POSSIBLE, (end.name, start.name))


def characters(subject: Subject, name: str, texts: list[str], *, is_id: bool) -> Iterator[Candidate]:
    """Hyphens, dots and underscores are taken nearly everywhere."""
    accepted = set("".join(texts)) | set("-" * is_id)

    def proof(value: Json, _: str) -> Proof:
        signs = sorted(sign for sign in set(value) - accepted if not (sign.isascii() and sign.isalnum()))
        return Proof((Is(subject, "spelled with", "".join(signs)),))

    for more, belief in (("-_.", priors.REJECT), ("", priors.OPEN)):
        signs = "".join(sorted(sign for sign in accepted.union(more) if not sign.isalnum()))
        prior = Prior(priors.NONE, priors.NONE, belief if is_id else priors.NONE, belief, cost=3)
        fault = Is(subject, "not", f"[A-Za-z0-9{re.escape(signs)}]*")
        yield Candidate(priors.CHARACTERS, fault, prior, (name,), name, narrow=proof)


def _is_essential(member: Member, names: tuple[str, ...]) -> bool:
    """Whether the member says what an entity is called, and no entity does without it."""
    own = member.stored.count("/") == 1 or member.pointer.count("/") == 1
    return own and plain(member.name) in names and bool(member.held) and all(member.seen)


def _is_the_id(evidence: WriteEvidence, member: Member) -> bool:
    return evidence.type.id_field is not None and member.stored == evidence.type.address[-1]


def _types(member: Member) -> Iterator[Candidate]:
    kinds = {kind(value) for value in member.seen if value is not None}
    for unwanted in (name for name in _JSON_TYPES if member.sent and name not in map(kind, member.sent)):
        is_plain = unwanted == "string" and kinds in ({"number"}, {"boolean"}, {"array"})
        prior = priors.IF_NAMED if is_plain else priors.ANY_VALUE
        # Many applications read "4" as a number.
        converts = unwanted == "string" and kinds & {"number", "boolean"}
        fault = Is(member.subject, *(("not", "a number or a flag") if converts else ("of type", [unwanted])))
        yield Candidate(priors.TYPE, fault, prior, (member.name,), (unwanted, *sorted(kinds)))


def _formats(evidence: WriteEvidence, member: Member) -> Iterator[Candidate]:
    # Callers who join the words of an id by a hyphen avoid a space.
    is_slug = _is_the_id(evidence, member) and any(
        re.fullmatch("[a-z]+[-_][a-z_-]+", t) for t in member.texts
    )
    names = {"slug"} if is_slug else stems(member.name)
    for format in member.formats:
        is_a_case = format.endswith(" case")
        is_suggested = format not in lexicon.NAMED_FORMATS or lexicon.NAMED_FORMATS[format] & names
        is_shown = not is_a_case or (member.stored and len(set(member.texts)) > 2)
        if is_suggested and is_shown:
            prior = priors.HUNCH if is_a_case else priors.BY_NAME
            yield Candidate(priors.FORMAT, Is(member.subject, "not", format), prior, (member.name,), format)


def _choices(evidence: WriteEvidence, member: Member) -> Iterator[Candidate]:
    """Where the name speaks of a category, `sha256` is a word too. Elsewhere it is likelier an id."""
    last, known = words(member.name)[-1:], list(dict.fromkeys(member.texts))
    is_category = not lexicon.CATEGORY.isdisjoint(last)
    is_grant = member.pointer.endswith("/*") and not lexicon.GRANT.isdisjoint(last)
    if any(
        reference.cell in member.cells[:1]
        for reference in evidence.schema.references_from(evidence.type.name)
    ):
        return  # the names of entities are no fixed set
    if not known or not (is_grant or all(is_word(re.sub(r"\d+" * is_category, "", word)) for word in known)):
        return
    rows = evidence.history.before[0].tables[evidence.type.name] if member.stored else ()
    first = Counter(frozen(pointers.get(row.cells, member.stored)) for row in rows)
    added, filled = sum(not first[word] for word in known), sum(map(bool, member.held))
    if len(known) == 1 and not is_grant:
        prior = priors.ANY_VALUE  # any write that changes the field sends another word
    elif is_grant or (is_category and member.stored and added < 2):
        # Where each word is held twice at least, few can be unseen.
        prior = priors.CLOSED_SET if all(first[word] > 1 for word in known) else priors.SUSPECTED
    elif member.stored and not added and len(known) * 3 <= filled:
        prior = priors.POSSIBLE
    else:
        prior = priors.ANY_VALUE if is_category or len(known) < filled else priors.BY_CHANCE
    fault = Is(member.subject, "a word other than", known)
    yield Candidate(priors.CHOICE, fault, prior, (member.name,), member.name, narrow=partial(_listed, fault))


def _listed(fault: Is, rejected: Json, said: str) -> Proof:
    """The choices that an error spells out, if it does: a run of words that has all the known ones."""
    for run in (run for line in said.splitlines() for run in _ENUMERATION.findall(line)):
        if all(token_spans(run, word) for word in fault.operand):
            choices = [word for word in dict.fromkeys(re.split(_SEPARATOR, run)) if word != rejected]
            return Proof((replace(fault, operand=choices),), is_complete=True)
    return Proof((Is(fault.subject, "one of", [rejected]),))


def _bounds(member: Member) -> Iterator[Candidate]:
    numbers, lengths = [value for value in member.seen if kind(value) == "number"], [*map(len, member.texts)]
    if numbers and min(numbers) >= 0:
        negative = Is(member.subject, "below", 0)
        yield Candidate(priors.BOUND, negative, priors.BY_NAME, (member.name,), member.name, side="below")
    for sizes, tests in ((numbers, ("below", "above")), (lengths, ("shorter than", "longer than"))):
        for test, edge in zip(tests, (min, max), strict=True) if sizes else ():
            fault = Is(member.subject, test, edge(sizes))
            proof = partial(_stated, member.subject, tests, sizes)
            yield Candidate(priors.BOUND, fault, priors.BY_CHANCE, (member.name,), side=test, narrow=proof)


def _stated(
    subject: Subject, tests: tuple[str, str], sizes: Sequence[float], value: Json, said: str
) -> Proof:
    """The bounds that an error spells out, or else the rejected value and all beyond it."""
    size = len(value) if isinstance(value, str) else value
    stated = {int(number) for number in _NUMBER.findall(said)} - {size}
    lower = [n for n in stated if n <= min(sizes) and (size < n or (size > n and "between" in said))]
    upper = [n for n in stated if n >= max(sizes) and (size > n or (size < n and "between" in said))]
    is_low = size < min(sizes)
    if len(lower if is_low else upper) == 1:
        bounds = zip(tests, (lower, upper), strict=True)
        return Proof(tuple(Is(subject, test, found[0]) for test, found in bounds if len(found) == 1), True)
    if isinstance(value, str):
        return Proof((Is(subject, tests[0], size + 1) if is_low else Is(subject, tests[1], size - 1),))
    return Proof((Is(subject, "at most" if is_low else "at least", size),))
