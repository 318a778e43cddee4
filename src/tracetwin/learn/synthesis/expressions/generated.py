"""Values that the application makes up: ids, counters and tokens."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise, takewhile

from tracetwin.core.evidence import Example, History
from tracetwin.core.parts import Expression
from tracetwin.language.apply import applied, template
from tracetwin.language.functions.numbers import split_revision
from tracetwin.language.generated import (
    OPAQUE_TAG,
    Counter,
    EntityTag,
    PerResponse,
    Token,
    Uuid,
)
from tracetwin.language.inputs import Keep
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import STEP
from tracetwin.learn.synthesis.expressions.inputs import equal_inputs, inputs
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.templates import templates
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, as_text, equal, is_empty, is_integer, is_scalar, kind
from tracetwin.values.ids import alphabet, is_digits, is_token, is_uuid, split_serial
from tracetwin.values.text import is_word, slug, token_spans, words

_LONG = re.compile(r"[A-Za-z0-9_+/-]{65,512}=*")  # any but a key is likelier an encoding of some content
_ONE_NUMBER = re.compile(r"(\D{0,4})([1-9][0-9]{0,11})(\D{0,2})")
_COUNTED = re.compile(r"[0-9]{1,3}-")
_KIND = re.compile(r"([a-z]+_)+")
_SEPARATORS = "#_/-"  # between a code and its number
_PREFIX = re.compile(r".*[^A-Za-z0-9]")
_SUFFIX = re.compile(r"[^A-Za-z0-9].*")


def ids(question: Question) -> Iterator[Candidate]:
    """An id that no call sent is generated, however little it looks it."""
    type, values = question.type, question.values
    if type is None or (question.within and len(pointers.steps(question.pointer)) > 1):
        return
    if question.name != type.id_field and words(question.name) not in (("id",), ("pk",)):
        return
    yield from sequences(question)
    if all(is_integer(value) or is_digits(value) for value in values):
        # It predicts none of the recorded ids, and takes them all from the recording.
        yield Candidate(
            Counter(question.name, text=is_digits(values[0]), gaps=True, floor=_floor(question)),
            lexicon.MARGIN / 2,
        )
    elif all(map(is_uuid, values)):
        yield Candidate(Uuid(upper="".join(values).isupper()))
    elif all(isinstance(value, str) and " " not in value and len(value) > 3 for value in values):
        if all(map(_holds_a_sent_text, question.examples)):
            return  # it is made from that text, not at random
        if len(values) > 1 == len(set(values)) and is_word(values[0]):
            return  # each parent has one such child, under a fixed name
        held = [id for id in question.held if isinstance(id, str)]
        arrived = [*sorted(id for id in held if id not in values), *values]
        if token := _token_like([*values, *held]):
            rises = (
                len(arrived) >= lexicon.ENOUGH_TO_RISE and arrived == sorted(arrived) and token.length >= 16
            )
            highest = arrived[-1].removeprefix(token.prefix)[: token.length // 2]
            yield Candidate(replace(token, after=highest) if rises and len(values) > 1 else token)


def sequences(question: Question) -> Iterator[Candidate]:
    """One more than the highest so far, in the type, the collection or under a parent, after some prefix."""
    type, values = question.type, question.values
    serials = [serial for value in values if not read_clock(value) and (serial := split_serial(value))]
    if (
        type is None
        or len(pointers.steps(question.pointer)) != 1
        or len(serials) < len(values)
        or question.part
    ):
        return
    digits, cell = as_text(values[0]).removeprefix(serials[0][0]), pointers.head(question.pointer)
    width = len(digits) if digits.startswith("0") else 0
    olds = question.outcomes(Keep(question.pointer))
    # An update gives a number only to an entity that had none, as when a draft is issued.
    if not all(map(is_empty, olds)) or (len(question.held) < 2 and cell != type.id_field):
        return
    scopes = [(), type.scope]
    if cell != type.id_field and _repeats(question, ()):
        parents = (reference for reference in question.references if not reference.many)
        scopes += [parent.pointers for parent in parents if parent.cell in (question.settled or ())]
        # The second attempt at one stage of one permit.
        states = [
            found.pointer for found in inputs(question, question.telling, "row") if is_word(found.value)
        ]
        scopes += [(*parent, state) for parent in scopes[2:] for state in states if question.varies]
    for scope in (scope for scope in dict.fromkeys(scopes) if not _repeats(question, scope)):
        counter = Counter(cell, scope, isinstance(values[0], str), prefix=serials[0][0], width=width)
        yield from question.choose(map(Candidate, _with_prefixes(question, counter)))


def child_ids(question: Question) -> Iterator[Candidate]:
    """Each new child in an array has a number that no child had before."""
    if not question.pointer.endswith("/*/id") or not all(map(is_integer, question.values)):
        return
    is_new = (
        example.value not in pointers.gather(row.cells, question.pointer)
        for example in question.examples
        if example.context.row
        for row in example.context.state.tables[example.context.row.type]
    )
    if len(set(question.values)) == len(question.values) and all(is_new):
        yield Candidate(
            Counter(pointers.head(question.pointer), gaps=True, inside=pointers.tail(question.pointer))
        )


def revisions(question: Question) -> Iterator[Candidate]:
    """The next number of one counter that all the application's writes advance."""
    values, history, name = question.values, question.history, question.name
    if not all(map(is_integer, values)) or read_clock(values[0]) or not _rises(question):
        return
    is_reply = question.purpose == "reply"
    if is_reply and not all(example.ordinal in history.targets for example in question.examples):
        return
    if is_reply and _is_a_ticket(history, name):
        yield Candidate(
            Counter(name, scope=None, gaps=True, floor=_start(history, counter_readings(history, {name})))
        )
    elif lexicon.suggests(name, lexicon.REVISION) and (readings := counter_readings(history, None)):
        start = _start(history, readings)
        tops = (_tops_all_held(question, example) for example in question.examples)
        if (start > 1 and min(values) > 1) if is_reply else all(tops):
            yield Candidate(Counter(name, scope=None, gaps=True, floor=start), STEP)


def revisions_in_texts(question: Question) -> Iterator[Candidate]:
    """A revision such as `W/"7"` or `"v7"` is one more than it was, or else its number is a question."""
    found = [_ONE_NUMBER.fullmatch(value) if isinstance(value, str) else None for value in question.values]
    ends = {(parts[1], parts[3]) for parts in found if parts}
    if not all(found) or len(ends) > 1 or not lexicon.suggests(question.name, lexicon.MOVED_BY_WRITES):
        return
    prefix, suffix = texts = ends.pop()
    old = applied(
        "as a whole number", applied("stripped", Keep(question.pointer), prefix=prefix, suffix=suffix)
    )
    numbers = (replace(example, value=_number_in(example.value)) for example in question.examples)
    for number in (
        replace(question, part=_number_in).ask("a revision", numbers),
        applied("incremented", old),
    ):
        if number and number.constant() is UNKNOWN:
            yield Candidate(template(texts, (number,)))


def _number_in(value: Json) -> Json:
    found = _ONE_NUMBER.fullmatch(value) if isinstance(value, str) else None
    return int(found[2]) if found else value


def random_values(question: Question) -> Iterator[Candidate]:
    values = question.values
    if not all(isinstance(value, str) for value in values):
        return
    if not _are_fresh(question):
        # The token of a revision is often a digest, which recurs whenever the same content is written.
        yield from _numbered_tokens(question) if len(set(values)) > 1 else ()
        return
    if all(map(is_uuid, values)):
        yield Candidate(Uuid(upper="".join(values).isupper()))
    yield from _numbered_tokens(question)
    samples = list(
        dict.fromkeys([*values, *(held for held in question.held if held and isinstance(held, str))])
    )
    others = {len(sample) for sample in samples if sample not in values}
    if len(others) == 1 and len(samples) > len(values) + 1 and abs(len(values[0]) - min(others)) > 1:
        return  # the type's tokens have another length, so this is something else
    if token := _token_like(samples):
        # A digest follows from the content, so a random one would be wrong to whoever checks it.
        is_digest = lexicon.suggests(question.name, lexicon.DIGEST) and len(token.characters) > 16
        is_digest = is_digest and not lexicon.suggests(question.name, lexicon.SALTED)
        is_a_key = lexicon.KEY & set(words(question.name)[-1:]) and all(map(_LONG.fullmatch, values))
        if (is_a_key or _is_opaque(token, values)) and not _holds_a_source(question, token) and not is_digest:
            yield Candidate(token)


def per_response(question: Question) -> Iterator[Candidate]:
    """A member of the envelope that differs each time that a read is repeated, or an opaque entity tag."""
    examples = question.examples
    if not all(map(is_scalar, question.values)):
        return
    repeats = [
        equal(one.value, other.value)
        for one, other in itertools.combinations(examples, 2)
        if one.ordinal != other.ordinal
        and one.context.call == other.context.call
        and question.history.is_quiet(one.ordinal, other.ordinal)
    ]
    # The time that an answer took is often the same twice.
    is_timing = kind(question.values[0]) == "number" and "".join(words(question.name)).startswith(
        lexicon.TIMING
    )
    if (is_timing and not question.context.row) or (len(repeats) > 1 and not any(repeats)):
        yield Candidate(PerResponse(question.pointer, question.values[0]))


def entity_tags(question: Question) -> Iterator[Candidate]:
    answers = [question.history.exchanges[example.ordinal].answer for example in question.examples]
    if question.pointer != "/etag" or question.values != [answer.headers.get("etag") for answer in answers]:
        return
    tags = [found for value in question.values if (found := OPAQUE_TAG.fullmatch(as_text(value)))]
    if len(tags) < len(answers):
        return
    texts = (as_text(value) for _, value in pointers.leaves(answers[0].body) if is_scalar(value))
    if read_clock(tags[0][2]) or any(len(text) >= lexicon.LONG_TEXT and text in tags[0][2] for text in texts):
        yield from templates(question)  # a time or a field, which a client may read
    else:
        yield Candidate(EntityTag(bool(tags[0][1]), len(tags[0][2])))


def counter_readings(history: History, names: set[str] | None) -> dict[int, int]:
    """The counter as each write left it: in members with these names, or else in a field named like it."""
    readings = {}
    for ordinal in history.writes:
        places = [history.outcomes.get((ordinal, target.key), {}) for target in history.targets[ordinal]]
        if names and isinstance(answer := history.exchanges[ordinal].answer.body, dict):
            places.append(answer)
        # A whole number further in is likelier that of an embedded entity.
        members = [
            (pointers.last_name(at), _number_in(value))
            for place in places
            for at, value in pointers.leaves(place, arrays=False)
            if isinstance(value, str) or at.count("/") == 1
        ]
        found = [
            number
            for name, number in members
            if is_integer(number) and (name in names if names else lexicon.suggests(name, lexicon.REVISION))
        ]
        if found:
            readings[ordinal] = max(found)
    return readings


def _with_prefixes(question: Question, counter: Counter) -> list[Expression]:
    """Where entities differ in their prefixes, these are a question of their own."""
    prefixes = {serial[0] for value in (*question.values, *question.held) if (serial := split_serial(value))}
    if len(prefixes) == 1:
        return [counter]
    code = counter.prefix.rstrip(_SEPARATORS)
    examples = (replace(example, value=_code_in(example.value)) for example in question.examples)
    if not code or not (lead := replace(question, part=_code_in).ask("a prefix", examples)):
        return []
    if lead.constant() is UNKNOWN:
        separator = counter.prefix.removeprefix(code)
        counter = replace(counter, prefix="", lead=template(("", separator), (lead,)) if separator else lead)
    return [counter, replace(counter, shared=True)]


def _code_in(value: Json) -> Json:
    return serial[0].rstrip(_SEPARATORS) if (serial := split_serial(value)) else UNKNOWN


def _numbered_tokens(question: Question) -> Iterator[Candidate]:
    """A count of the entity's writes, joined to a new token."""
    parts = [found for value in question.values if (found := split_revision(value))]
    if len(parts) < len(question.values):
        return
    places = [question.pointer]
    if question.purpose == "reply":
        cells = question.context.before.cells if question.context.before else {}
        places = [pointers.child("", cell) for cell, value in cells.items() if split_revision(value)]
    for at in places:
        lead = applied("next revision", Keep(at), separator=parts[0][2])
        yield Candidate(Token(len(parts[0][3]), alphabet([part[3] for part in parts]), lead=lead))


def _token_like(samples: list[str]) -> Token | None:
    """The shape of the first sample, with the fixed ends and the characters of those like it."""
    alike = [sample for sample in samples if len(sample) == len(samples[0])]
    start = _PREFIX.match(_common_start(alike)) if len(alike) > 1 or "_" in samples[0] else None
    prefix = start[0] if start else ""
    ending = _common_start([sample[len(prefix) :][::-1] for sample in alike])[::-1]
    end = _SUFFIX.search(ending) if len(alike) > 1 else None
    suffix = end[0] if end else "=" * (len(samples[0]) - len(samples[0].rstrip("=")))
    cores = [sample[len(prefix) : len(sample) - len(suffix)] for sample in alike]
    characters = alphabet(cores)
    return Token(len(cores[0]), characters, prefix, suffix) if characters else None


def _common_start(texts: list[str]) -> str:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return "".join(column[0] for column in columns)


def _holds_a_source(question: Question, token: Token) -> bool:
    """Whether the random part is or holds another value, such as the entity's id inside its link."""
    example = question.examples[0]
    core = example.value.removeprefix(token.prefix).removesuffix(token.suffix)
    pieces = [core, *filter(is_token, core.split("/"))]
    return any(equal_inputs(question, replace(example, value=piece)) for piece in pieces)


def _is_opaque(token: Token, values: list[str]) -> bool:
    cores = [value[len(token.prefix) : len(value) - len(token.suffix)] for value in values]
    if all(map(_COUNTED.match, cores)) or any(core.count("-") > 2 for core in cores):
        return False
    # A prefix such as `txn_` vouches for a shorter random part.
    return any(map(is_token, values if _KIND.fullmatch(token.prefix) else cores))


def _are_fresh(question: Question) -> bool:
    """Whether each example's value is one that no earlier exchange of its capture showed."""
    history, examples = question.history, question.examples
    are_distinct = len({(history.capture_of(example.ordinal), example.value) for example in examples}) == len(
        examples
    )
    return are_distinct and all(
        history.first_shown(example.value, example.ordinal) == example.ordinal for example in examples
    )


def _holds_a_sent_text(example: Example) -> bool:
    sent = (value for _, value in pointers.leaves(example.context.body) if isinstance(value, str))
    return any(len(text) > 3 and token_spans(slug(example.value), slug(text)) for text in sent)


def _floor(question: Question) -> int:
    """Entities that no answer showed may hold any number below that of the first recorded create."""
    first = question.examples[0]
    all_shown = question.type is not None and question.type.coverage.includes(())
    return 0 if all_shown or question.history.capture_of(first.ordinal) else int(first.value) - 1


def _repeats(question: Question, scope: tuple[str, ...]) -> bool:
    """Whether two rows that stood at the start share a number within a scope."""
    assert question.type
    rows = question.history.before[0].tables[question.type.name]
    addresses = [address for row in rows for address in row.addresses((*scope, question.pointer)) if address]
    return len(set(addresses)) < len(addresses)


def _rises(question: Question) -> bool:
    """Each capture has a counter of its own."""
    steps = [(question.history.capture_of(example.ordinal), example.value) for example in question.examples]
    return steps == sorted(set(steps))


def _tops_all_held(question: Question, example: Example) -> bool:
    """With several examples its own type will do, for others may have been first shown after a write."""
    tables = question.history.before[example.ordinal].tables
    types = [question.type.name] if question.type and len(question.examples) > 1 else tables
    rows = (row for type in types for row in islice(tables[type].rows.values(), 200))
    held = [
        value for row in rows if is_integer(value := _number_in(pointers.get(row.cells, question.pointer)))
    ]
    return bool(held) and example.value > max(held)


def _is_a_ticket(history: History, name: str) -> bool:
    """Whether each write whose answer has this member is given the next number."""
    if not lexicon.suggests(name, lexicon.TICKET):
        return False
    numbers = [
        value
        for ordinal, value in counter_readings(history, {name}).items()
        if not history.capture_of(ordinal)
    ]
    return len(numbers) >= lexicon.ENOUGH_VALUES and all(one + 1 == other for one, other in pairwise(numbers))


def _start(history: History, readings: dict[int, int]) -> int:
    """One less than the first reading, less the writes before that one."""
    first = min(readings)
    return readings[first] - 1 - history.writes.index(first)
