import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.fields.inputs import Element, Field, PathValue
from tracetwin.rules.fields.slug import Slug
from tracetwin.rules.fields.sources import Source, sources, varies
from tracetwin.rules.fields.transform import Unwrapped, digests
from tracetwin.rules.relations.related import Related
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    as_text,
    distinct,
    dumps,
    equal,
    is_integer,
    is_scalar,
    quoted,
)
from tracetwin.values.ids import is_uuid
from tracetwin.values.text import slug, token_spans, words

_MAX_GUESSES = 96
_MAX_LENGTH = 4000
_MARKUP = re.compile(r"<[a-z]+[ >]")
_CHANGED_BY_MARKUP = re.compile(r"""[<>&"'\n*`_\[]|--| - |\.\.\.|://""")
_IN_A_HOST = re.compile(r"://[^/]*$")
_SAFE_IN_A_URL = re.compile(r"[A-Za-z0-9._~:@/+-]*")

Span = tuple[int, int]


@dataclass(frozen=True)
class Template(Expression):
    """A text is built around other values, each standing in it as a whole word.

    Example: `"url": "https://app.example/orders/105"` beside `"id": 105`.
    Near miss: `"plan": "tier 1"` beside `"id": 1`, when other entities are in tier 1 too.
    """

    texts: tuple[str, ...]  # before each value, and after the last
    values: tuple[Expression, ...]

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not all(isinstance(value, str) and len(value) < _MAX_LENGTH for value in question.values):
            return
        first = question.values[0]
        if (
            read_clock(first)
            or is_uuid(first)
            or (not varies(question) and question.held.count(first) > len(question.values))
        ):
            return
        # The last examples have the highest ids, which are least likely to stand in a text by chance.
        for example in question.examples[:-3:-1]:
            options = _options(question, example)
            choices = itertools.product(*([*each, None] for each in options.values()))
            for chosen in itertools.islice(choices, _MAX_GUESSES):
                if slots := [(span, value) for span, value in zip(options, chosen, strict=True) if value]:
                    template = cls._around(example.value, slots)
                    if question.purpose != "create" or template.fits_the_held(question):
                        yield template

    @classmethod
    def _around(cls, text: str, slots: list[tuple[Span, Expression]]) -> "Template":
        slots.sort(key=lambda slot: slot[0])
        edges = [0, *(edge for span, _ in slots for edge in span), len(text)]
        texts = tuple(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return cls(texts, tuple(value for _, value in slots))

    def fits_the_held(self, question: Question) -> bool:
        """A held text of the very same length with other fixed parts shows that those are not fixed."""
        pattern = re.compile(".+".join(map(re.escape, self.texts)), re.DOTALL)
        lengths = {len(value) for value in question.values}
        alike = [each for each in question.held[:200] if isinstance(each, str) and len(each) in lengths]
        return len(lengths) > 1 or sum(not pattern.fullmatch(each) for each in alike) < 2

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        pieces = [self.texts[0]]
        for expression, text in zip(self.values, self.texts[1:], strict=True):
            value = expression.evaluate(scene)
            if not is_scalar(value):
                return ABSENT if value is ABSENT else UNKNOWN
            pieces += [as_text(value), text]
        result = "".join(pieces)
        if result != seen and not all(map(self._is_plain, pieces[1::2])):
            message = f"The recording does not show how {quoted(result)} would be escaped."
            if _MARKUP.search(self.texts[0]):
                refuse("in-doubt", message)  # renderers differ too much for a guess
            scene.assume("in-doubt", message)
        return result

    def _is_plain(self, text: str) -> bool:
        if text.isalnum() and text.isascii():
            return True
        if text.startswith(("http://", "https://")) and not _MARKUP.search(self.texts[0]):
            return True
        if self.texts[0].startswith(("{", "[")):
            return dumps(text)[1:-1] == text
        if _MARKUP.search(self.texts[0]):
            return bool(text) and not _CHANGED_BY_MARKUP.search(text)
        return not self.texts[0].startswith(("http", "/")) or bool(_SAFE_IN_A_URL.fullmatch(text))

    def describe(self) -> str:
        slots = ", ".join(value.describe() for value in self.values)
        return f"the text {quoted('{}'.join(self.texts))} around {slots}"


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
                options[start, end] = fillers[text][:4]
    return options


def _is_incidental(text: str, start: int, end: int) -> bool:
    """Whether a place is in a host's name or in a dotted number, such as a version."""
    dotted = re.search(r"\d\.$", text[:start]) or re.match(r"\.\d", text[end:])
    return bool(_IN_A_HOST.search(text, 0, start) or (dotted and text[start:end].isdecimal()))


def _fillers(question: Question, example: Example) -> dict[str, list[Expression]]:
    known = sorted(sources(question, example), key=lambda each: _rank(question, each))
    fillers = {digest: [rule] for digest, rule in digests(example.value, known)}
    for source in filter(partial(_may_fill, question), known):
        fillers.setdefault(text := as_text(source.value), []).append(source.expression)
        if paragraph := re.fullmatch(r"(<p>)([^<&]+)(</p>\s*)", text):
            fillers.setdefault(paragraph[2], []).append(
                Unwrapped(source.expression, paragraph[1], paragraph[3])
            )
        elif " " in text or not text.islower():
            fillers.setdefault(slug(text), []).append(Slug(source.expression))
    return fillers


def _may_fill(question: Question, source: Source) -> bool:
    if is_integer(source.value):
        changes = len(distinct(each.outcome(source.expression) for each in question.examples[:12])) > 1
        return (varies(question) and changes) or _rank(question, source) < 2
    if not isinstance(source.value, str) or not source.value:
        return False
    if source.value.startswith(("http:", "https:")):
        inherited = isinstance(source.expression, Related) and source.name == question.name
        return inherited or question.purpose == "reply"
    if _rank(question, source) < 2:
        return True
    # A field that is the same on every entity is as good as fixed text, and less safe.
    is_fixed = isinstance(source.expression, Field) and _is_the_same_on_all(question, source.pointer)
    return not is_fixed and (len(source.value) > 3 or varies(question))


def _is_the_same_on_all(question: Question, pointer: str) -> bool:
    key = "the same on all", question.type and question.type.name, pointer
    if key not in question.memo:
        held = replace(question, pointer=pointer).held
        question.memo[key] = len(held) > 1 and all(equal(each, held[0]) for each in held)
    return bool(question.memo[key])


def _rank(question: Question, source: Source) -> int:
    """Ids are what texts are most often built around."""
    if isinstance(source.expression, Element):
        return 0
    own = question.type and isinstance(source.expression, Field) and source.pointer in question.type.address
    if own or isinstance(source.expression, PathValue):
        return 0
    return 1 if "id" in words(source.name) else 2
