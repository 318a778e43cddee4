"""Texts that are built around other values."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.language.apply import applied, template
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Need
from tracetwin.learn.synthesis.expressions.costs import shortfall, unless_taken
from tracetwin.learn.synthesis.expressions.inputs import Input, inputs
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.terms import chained, encodings_of, variants_of
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import distinct, equal, is_integer
from tracetwin.values.ids import is_uuid
from tracetwin.values.text import slug, token_spans, words

_MAX_GUESSES = 96
_MAX_LENGTH = 4000
_MAX_FILLERS = 4
_SHORTEST_VARIANT = 4
_PARAGRAPH = re.compile(r"(<p>)([^<&]+)(</p>\s*)")
_SPLICE = re.compile(r"([A-Za-z._]{2,30})(@.*)?")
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


def splices(question: Question) -> Iterator[Candidate]:
    """The starts of two words are run together, as in the initials `WPR` or the login `pryce.w@`."""
    if not isinstance(value := question.telling.value, str) or not (parts := _SPLICE.fullmatch(value)):
        return
    names = (
        source
        for source in inputs(question, question.telling, "body", "row")
        if _is_written(question, source)
    )
    spliced, ending, found = parts[1], parts[2] or "", list[Expression]()
    for source in (
        source for source in names if isinstance(source.value, str) and " " in source.value.strip()
    ):
        for start, first in _starts_of_words(source, spliced):
            rest = spliced.removeprefix(start).lstrip("._")
            between = spliced[len(start) : len(spliced) - len(rest)]
            seconds = (second for end, second in _starts_of_words(source, rest) if end == rest)
            found += (template(("", between, ending), (first, second)) for second in seconds)
    priced = (Candidate(text, shortfall(question, text, Need.UNNAMED_LAW)) for text in found)
    yield from (unless_taken(question, best) for best in question.choose(priced))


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
    """By their texts, the values that stand in a template: inputs, and functions of them."""
    fillers: dict[str, list[Expression]] = {}
    pool = inputs(question, example)
    for digest in re.findall(r"\b[0-9a-f]{32,64}\b", example.value):
        for source in (source for source in pool if isinstance(source.value, str)):
            for chain in encodings_of(source.value).get((digest,), ())[:1]:
                # Addresses are hashed in lower case, since their case means nothing.
                is_folded = "@" in source.value and source.value.islower()
                hashed = applied("in lower case", source.expression) if is_folded else source.expression
                fillers.setdefault(digest, [chained(hashed, chain)])
    found = [(source, *form) for source in pool for form in _forms(question, source, example.value)]
    for source, text, expression, is_plain in sorted(found, key=lambda form: _rank(question, form[0])):
        if (is_plain or text not in fillers) and _may_fill(question, source):
            fillers.setdefault(text, []).append(expression)
    return fillers


def _forms(question: Question, source: Input, whole: str) -> Iterator[tuple[str, Expression, bool]]:
    """The forms of an input that a text holds, each with whether it is a usual one."""
    if not isinstance(source.value, str) and not is_integer(source.value):
        return
    if (text := str(source.value)) in whole:
        yield text, source.expression, True
    if paragraph := _PARAGRAPH.fullmatch(text):
        yield (
            paragraph[2],
            applied("stripped", source.expression, prefix=paragraph[1], suffix=paragraph[3]),
            True,
        )
    elif text != (slugged := slug(text)) and slugged and slugged in whole:
        yield slugged, applied("as a slug", source.expression), True
    if _is_written(question, source) and isinstance(source.value, str):
        shortest = 2 if read_clock(text) and question.variety > 2 else _SHORTEST_VARIANT
        shortest = shortest if question.varies else max(lexicon.LONG_TEXT, len(text))
        for (variant,), chains in (*variants_of(text).items(), *encodings_of(text).items()):
            if len(variant) >= shortest and variant in whole and chains[0]:
                yield variant, chained(source.expression, chains[0]), False


def _is_written(question: Question, source: Input) -> bool:
    sent = question.history.sent[question.type.name] if question.type else set()
    return source.origin == "body" or (source.is_own_field and source.name in sent)


def _starts_of_words(source: Input, target: str) -> Iterator[tuple[str, Expression]]:
    """Each start of an input's first or last word that begins a target, in the target's case."""
    case = "in upper case" if target[:1].isupper() else "in lower case"
    for which, word in (("first", source.value.split()[0]), ("last", source.value.split()[-1])):
        cased = applied(case, applied(f"cut to its {which} word", source.expression))
        for count in range(len(word), 0, -1):
            if target[:count].lower() == word[:count].lower():
                yield (
                    target[:count],
                    cased if count == len(word) else applied("shortened", cased, count=count),
                )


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
