"""Values that are an input, or functions of one, found bottom-up.

Every input is put through the text functions, up to two deep, and chains that give the same values are
merged. A last step may then cut the result or change its type, as a length or a digest does.
"""

from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice, permutations, product
from unicodedata import normalize

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import is_field
from tracetwin.language.apply import applied
from tracetwin.language.cases import while_empty
from tracetwin.language.functions import FUNCTIONS
from tracetwin.language.functions.texts import DIGESTS, ENCODINGS, TEXT, digest_input
from tracetwin.language.functions.times import DATE_PARTS
from tracetwin.language.inputs import Keep
from tracetwin.language.patches import operations_at
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import STEP, Cost, Need
from tracetwin.learn.synthesis.expressions.costs import as_it_stood, need_of, shortfall, unless_taken
from tracetwin.learn.synthesis.expressions.inputs import Input, equal_inputs, inputs, pointers_relate
from tracetwin.learn.synthesis.expressions.inverses import (
    AS_TEXT,
    AS_WHOLE_NUMBER,
    Step,
    fixed_places,
    solved_steps,
)
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.sorting import sorted_arrays
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, distinct, equal, is_empty, is_integer, is_scalar
from tracetwin.values.ids import is_digits
from tracetwin.values.text import words

_MAX_PROBES = 6  # the examples on which chains are told apart
_MAX_DEPTH = 2
_MAX_LENGTH = 300  # a longer text is prose, and gets one step
_SHORTEST_DIGEST = 32
_MAX_DIGEST_FIELDS = 6
_MAX_DIGEST_INPUTS = 4

Chain = tuple[Step, ...]
Variants = dict[tuple[Json, ...], list[Chain]]

_COMMON_STEPS = [Step(name, unrelated=Need.CHANGED_TEXT) for name in TEXT if name in lexicon.COMMON_FUNCTIONS]
_TEXT_STEPS = _COMMON_STEPS + [
    Step(name, unrelated=Need.UNRELATED, cost=STEP) for name in TEXT if name not in lexicon.COMMON_FUNCTIONS
]
_PIECES = [
    Step(side, {"separator": separator}, related=Need.UNRELATED, unrelated=Need.UNRELATED, cost=STEP)
    for separator in lexicon.PIECE_SEPARATORS
    for side in ("first piece", "last piece")
]
_DATE_STEPS = [Step(name, related=Need.CHANGED_TEXT, unrelated=Need.UNRELATED) for name in DATE_PARTS]
_ENCODING_STEPS = [Step(name, unrelated=Need.CHANGED_TEXT) for name in ENCODINGS]


def echoes(question: Question) -> Iterator[Candidate]:
    """The member of the same name, and the functions that the recording could not tell from no change."""
    call = question.context.call
    may_merge = question.purpose == "update" and call.method != "PUT" and operations_at(call.body) is None
    for source in echoed(question):
        sent = source.expression
        candidates = [Candidate(sent)]
        if isinstance(source.value, dict) and may_merge:
            candidates.append(Candidate(applied("merged", Keep(question.pointer), sent)))
        if places := fixed_places(question):
            candidates.insert(0, Candidate(applied("with places", sent, places=places)))
        yield from question.choose([*sorted_arrays(question, sent), *candidates])


def echoed(question: Question) -> list[Input]:
    """The body may wrap its members in an envelope, but a member of another object is another member."""
    ours, found = pointers.steps(question.pointer), []
    for source in equal_inputs(question, question.telling, "element", "body"):
        theirs = pointers.steps(source.pointer)
        pairs = list(zip(reversed(ours), reversed(theirs), strict=False))
        is_namesake = pairs and all(_plain(one) == _plain(other) for one, other in pairs)
        if is_namesake and len(theirs) - len(ours) <= 2:
            found.append(source)
    return sorted(found, key=lambda source: -min(len(ours), len(pointers.steps(source.pointer))))


def copies(question: Question) -> Iterator[Candidate]:
    """Any input as it stands."""
    found = equal_inputs(question, question.telling)
    for source in sorted(found, key=lambda source: not pointers_relate(question.pointer, source.pointer)):
        if not question.survives(copy := source.expression):
            continue
        cost = shortfall(question, copy, need_of(question, source))
        rivals = [*(sorted_arrays(question, copy) if source.origin == "body" else ()), Candidate(copy)]
        if lexicon.suggests(question.name, lexicon.SLUG) and source.is_sent and isinstance(source.value, str):
            rivals, cost = [*rivals, Candidate(applied("as a slug", copy))], 0
        if source.origin == "row" and str(source.value).startswith("http") and not question.varies:
            cost = max(cost, Cost.TEMPLATE - Cost.COPY)  # one link may as well be built anew
        for reading, _ in question.choose(rivals):
            yield as_it_stood(question, Candidate(reading, cost), [source])


def functions(question: Question) -> Iterator[Candidate]:
    """For each input that can become the value, its cheapest chains."""
    for example in _changed_examples(question):
        for source in inputs(question, example):
            if _may_become(source.value, example.value) and (
                chains := list(_chains(question, source, example.value))
            ):
                for best in question.choose(_priced(question, source, chain) for chain in chains):
                    derived = best if source.name == question.name else unless_taken(question, best)
                    yield derived if source.reference else as_it_stood(question, derived, [source])


def digests(question: Question) -> Iterator[Candidate]:
    """The digest of several fields, joined. One that was always empty may be an input too."""
    example = question.telling
    if question.within or not lexicon.suggests(question.name, lexicon.DIGEST):
        return
    own = (source for source in inputs(question, example) if source.is_own_field)
    fields = [source for source in own if is_field(pointers.head(source.pointer))]
    silent = [source.name for source in fields if all(map(is_empty, question.outcomes(source.expression)))]
    texts = [source for source in fields if digest_input(source.value) and not read_clock(source.value)]
    ways = [
        {"algorithm": algorithm, "in_base64": in_base64, "separator": separator}
        for algorithm, in_base64, separator in product(DIGESTS, (False, True), lexicon.DIGEST_SEPARATORS)
    ]
    compute = FUNCTIONS["digest"].compute
    ways = [way for way in ways if len(compute("", **way)) == len(str(example.value))]
    for count in range(1, _MAX_DIGEST_INPUTS + 1):
        for chosen, way in product(permutations(texts[:_MAX_DIGEST_FIELDS], count), ways):
            if compute(*(source.value for source in chosen), **way) == example.value:
                digest = applied("digest", *(source.expression for source in chosen), **way)
                yield Candidate(while_empty(silent, digest))


@lru_cache(maxsize=16384)
def variants_of(*texts: str) -> Variants:
    """What some texts can become together, each with the shortest chains that lead there."""
    if read_clock(texts[0]) and not is_digits(texts[0]):
        return _grown(texts, [_DATE_STEPS, _COMMON_STEPS])
    return _grown(texts, [_TEXT_STEPS + _PIECES] * (_MAX_DEPTH if max(map(len, texts)) <= _MAX_LENGTH else 1))


@lru_cache(maxsize=16384)
def encodings_of(*texts: str) -> Variants:
    """Likewise, where the last step brings in letters of its own."""
    plain = _grown(texts, [_COMMON_STEPS] * _MAX_DEPTH)
    return _one_step_on(plain, _ENCODING_STEPS, plain)


def chained(source: Expression, chain: Chain) -> Expression:
    for step in chain:
        source = step.of(source)
    return source


def _plain(step: str) -> tuple[str, ...] | str:
    return words(step.partition("#")[0]) or step


def _grown(texts: tuple[str, ...], levels: list[list[Step]]) -> Variants:
    level: Variants = {texts: [()]}
    found = dict(level)
    for steps in levels:
        level = _one_step_on(level, steps, found)
        found |= level
    return found


@lru_cache(maxsize=16384)
def _letters(text: str) -> frozenset[str]:
    return frozenset(filter(str.isalnum, normalize("NFKD", text).casefold()))


def _one_step_on(level: Variants, steps: list[Step], known: Collection[tuple[Json, ...]]) -> Variants:
    following: Variants = {}
    for (variant, chains), step in product(level.items(), steps):
        result = tuple(map(step, variant))
        if result not in known and UNKNOWN not in result:
            alike = following.setdefault(result, [])
            # The same steps in another order are no rival.
            alike += [(*chain, step) for chain in chains if {*chain, step} not in map(set, alike)]
    return following


def _changed_examples(question: Question) -> Iterator[Example]:
    """A value that stands as it is in the call says nothing of how values are changed."""
    examples = sorted(question.examples, key=lambda example: example is not question.telling)
    filled = (example for example in examples if example.value is False or not is_empty(example.value))
    unsent = (
        example for example in filled if not any(found.is_sent for found in equal_inputs(question, example))
    )
    return islice(unsent, 1 if question.purpose == "formula" else 2)


def _may_become(value: Json, target: Json) -> bool:
    """By their kinds, which is quick to tell."""
    if isinstance(value, list):
        return not equal(value, target)
    if isinstance(value, str):
        return value != target and not isinstance(target, dict)
    return (
        is_scalar(value) and is_scalar(target) and not isinstance(target, bool) and not equal(value, target)
    )


def _chains(question: Question, source: Input, target: Json) -> Iterator[Chain]:
    if isinstance(source.value, str) and (isinstance(target, str) or is_integer(target)):
        ending = (AS_WHOLE_NUMBER,) if is_integer(target) else ()
        yield from (chain + ending for chain in _text_chains(question, source, str(target)) if chain)
    for step in solved_steps(question, source, target):
        if equal(result := step(source.value), target):
            yield (step,)
        elif is_integer(result) and is_digits(target) and str(result) == target:
            yield step, AS_TEXT


def _text_chains(question: Question, source: Input, target: str) -> Iterator[Chain]:
    """One example picks the inputs that are worth the while, and several pick the chain."""
    text = source.value
    is_within = _letters(target) <= _letters(text) or read_clock(text)
    is_a_start = is_within and 1 < len(target) < len(text) and target[0].lower() == text.lower().lstrip()[:1]
    if is_a_start or (is_within and (target,) in variants_of(text)):
        grow = variants_of
    elif len(target) > min(len(text.strip()), _SHORTEST_DIGEST - 1) and (target,) in encodings_of(text):
        grow = encodings_of
    else:
        return
    pairs = distinct(
        [given, str(example.value)]
        for example in question.examples
        if isinstance(given := example.outcome(source.expression), str) and not is_empty(example.value)
    )
    givens, wanted = zip(*sorted(pairs, key=lambda pair: pair[0] == pair[1])[:_MAX_PROBES], strict=True)
    variants = grow(*givens)
    yield from variants.get(wanted, ())
    if is_a_start and wanted not in variants:
        count = max(map(len, wanted))
        if count < lexicon.LONG_TEXT and question.purpose == "formula":
            return  # a code stays when the name changes
        # Any one long text can be cut to fit.
        need = Need.UNRELATED if count < lexicon.LONG_TEXT else Need.UNNAMED_LAW
        cut = Step("shortened", {"count": count}, related=need, unrelated=need, cost=STEP)
        for variant, chains in variants.items():
            if variant[0][:count] == wanted[0] and tuple(map(cut, variant)) == wanted:
                yield from ((*chain, cut) for chain in chains)


def _priced(question: Question, source: Input, chain: Chain) -> Candidate:
    expression = chained(source.expression, chain)
    needed = chain[:-1] if chain[1:] and chain[-1] is AS_TEXT else chain
    related, unrelated = max(step.related for step in needed), max(step.unrelated for step in needed)
    # A part of a time is no time, and does not match another by being made in the same second.
    need = need_of(
        question, source._replace(value="") if chain[0] in _DATE_STEPS else source, related, unrelated
    )
    is_written = question.type and source.name in question.history.sent[question.type.name]
    if chain[0] in _PIECES and source.origin == "row" and not is_written:
        return Candidate(expression, Cost.UNEXPLAINED)  # sample data often has a login that starts an address
    cost = sum(STEP + step.cost for step in chain) + shortfall(question, expression, need, source.expression)
    is_named = chain[-1].function == "as a slug" and lexicon.suggests(question.name, lexicon.SLUG)
    return Candidate(expression, cost - STEP * is_named)
