"""Texts that are built around other values."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.language.apply import applied, template
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.inputs import Input, inputs
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.terms import chained, encodings_of, variants_of
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import as_text, distinct, equal, is_integer
from tracetwin.values.ids import is_uuid
from tracetwin.values.text import slug, token_spans, words

_MAX_GUESSES = 96
_MAX_LENGTH = 4000
_MAX_FILLERS = 4
_IN_A_HOST = re.compile(r"://[^/]*$")

Span = tuple[int, int]


def templates(question: Question) -> Iterator[Candidate]:
    if not all(isinstance(value, str) and len(value) < _MAX_LENGTH for value in question.values):
        return
    first = question.values[0]
    is_a_default = not question.varies and question.held.count(first) > len(question.values)
    if read_clock(first) or is_uuid(first) or is_a_default:
        return
    # The last examples have the highest ids, which are least likely to stand in a text by chance.
    for example in question.examples[:-3:-1]:
        options = _options(question, example)
        for chosen in islice(product(*([*fillers, None] for fillers in options.values())), _MAX_GUESSES):
            if slots := {span: filler for span, filler in zip(options, chosen, strict=True) if filler}:
                spans = sorted(slots)
                edges = [0, *(edge for span in spans for edge in span), len(example.value)]
                texts = [example.value[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
                if question.purpose != "create" or _fits_the_held(question, texts):
                    yield Candidate(template(texts, [slots[span] for span in spans]))


def _fits_the_held(question: Question, texts: list[str]) -> bool:
    """A held text of the very same length with other fixed parts shows that those are not fixed."""
    pattern = re.compile(".+".join(map(re.escape, texts)), re.DOTALL)
    lengths = {len(value) for value in question.values}
    alike = [held for held in question.held[:200] if isinstance(held, str) and len(held) in lengths]
    return len(lengths) > 1 or sum(not pattern.fullmatch(held) for held in alike) < 2


def _options(question: Question, example: Example) -> dict[Span, list[Expression]]:
    """Each place in the text where a known value stands, with what could have put it there."""
    fillers = _fillers(question, example)
    options: dict[Span, list[Expression]] = {}
    for text in sorted(fillers, key=len, reverse=True):
        for start, end in (
            token_spans(example.value, text) if text != example.value or text.isdecimal() else ()
        ):
            if not _is_incidental(example.value, start, end) and all(
                end <= taken[0] or taken[1] <= start for taken in options
            ):
                options[start, end] = fillers[text][:_MAX_FILLERS]
    return options


def _is_incidental(text: str, start: int, end: int) -> bool:
    """Whether a place is in a host's name or in a dotted number, such as a version."""
    dotted = re.search(r"\d\.$", text[:start]) or re.match(r"\.\d", text[end:])
    return bool(_IN_A_HOST.search(text, 0, start) or (dotted and text[start:end].isdecimal()))


def _fillers(question: Question, example: Example) -> dict[str, list[Expression]]:
    """By their texts, the values that may stand in a template: sources, and functions of them."""
    fillers: dict[str, list[Expression]] = {}
    known = sorted(inputs(question, example), key=lambda source: _rank(question, source))
    for digest in re.findall(r"\b[0-9a-f]{32,64}\b", example.value):
        for source in (source for source in known if isinstance(source.value, str)):
            for chain in encodings_of(source.value).get((digest,), ())[:1]:
                # Addresses are hashed in lower case, since their case means nothing.
                is_folded = "@" in source.value and source.value.islower()
                hashed = applied("in lower case", source.expression) if is_folded else source.expression
                fillers.setdefault(digest, [chained(hashed, chain)])
    for source in (source for source in known if _may_fill(question, source)):
        fillers.setdefault(text := as_text(source.value), []).append(source.expression)
        if paragraph := re.fullmatch(r"(<p>)([^<&]+)(</p>\s*)", text):
            inner = applied("stripped", source.expression, prefix=paragraph[1], suffix=paragraph[3])
            fillers.setdefault(paragraph[2], []).append(inner)
        elif " " in text or not text.islower():
            fillers.setdefault(slug(text), []).append(applied("as a slug", source.expression))
        is_written = (
            question.type and source.is_own_field and source.name in question.history.sent[question.type.name]
        )
        for (variant,), chains in (
            (variants_of(text) | encodings_of(text)).items() if source.origin == "body" or is_written else ()
        ):
            is_telling = question.varies or len(variant) >= max(lexicon.LONG_TEXT, len(text))
            is_long = len(variant) > (1 if read_clock(text) and question.variety > 2 else 3)
            if is_telling and is_long and variant not in fillers and variant in example.value:
                fillers[variant] = [chained(source.expression, chains[0])]
    return fillers


def _may_fill(question: Question, source: Input) -> bool:
    if is_integer(source.value):
        changes = len(distinct(example.outcome(source.expression) for example in question.examples[:12])) > 1
        return (question.varies and changes) or _rank(question, source) < 2
    if not isinstance(source.value, str) or not source.value:
        return False
    if source.value.startswith(("http:", "https:")):
        inherited = source.origin == "parent" and source.name == question.name
        return inherited or question.purpose == "reply"
    if _rank(question, source) < 2:
        return True
    # A field that is the same on every entity is as good as fixed text, and less safe.
    is_fixed = source.origin == "row" and _is_the_same_on_all(question, source.pointer)
    return not is_fixed and (len(source.value) > 3 or question.varies)


def _is_the_same_on_all(question: Question, pointer: str) -> bool:
    def work_out() -> bool:
        held = replace(question, pointer=pointer, part=None).held
        return len(held) > 1 and all(equal(value, held[0]) for value in held)

    return question.remembered(
        ("the same on all", pointer, question.purpose == "reply"), work_out, question.type
    )


def _rank(question: Question, source: Input) -> int:
    """Ids are what texts are most often built around."""
    if source.origin == "element":
        return 0
    own = question.type and source.origin == "row" and source.pointer in question.type.address
    if own or source.origin == "path":
        return 0
    return 1 if "id" in words(source.name) else 2
