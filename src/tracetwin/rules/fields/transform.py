import base64
import hashlib
import html
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import shown_name
from tracetwin.rules.fields.clock import is_creation_time
from tracetwin.rules.fields.sources import (
    Source,
    equal_sources,
    lends_its_id,
    pointers_relate,
    sources,
    telling,
    varies,
)
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, SECOND, Spelling, read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Blank, Json, as_text, equal, is_scalar, quoted
from tracetwin.values.ids import is_digits

_FLAGS = {"true": True, "false": False, "True": True, "False": False}
_STEPS: dict[str, Callable[[str], Json]] = {
    "trimmed": str.strip,
    "in lower case": str.lower,
    "in upper case": str.upper,
    "capitalised": str.capitalize,
    "with single spaces": lambda text: " ".join(text.split()),
    "with underscores for spaces": lambda text: text.replace(" ", "_"),
    "escaped for HTML": html.escape,
    "percent-encoded": lambda text: quote(text, safe=""),
    "as text": str,
    "as a number": lambda text: int(text) if is_digits(text) else text,
    "as a flag": lambda text: _FLAGS.get(text, text),
    "in Base64": lambda text: base64.b64encode(text.encode()).decode(),
    "as its MD5": lambda text: hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
    "as its SHA-1": lambda text: hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest(),
    "as its SHA-256": lambda text: hashlib.sha256(text.encode()).hexdigest(),
}
_DIGESTS = {32: "as its MD5", 40: "as its SHA-1", 64: "as its SHA-256"}


@dataclass(frozen=True)
class Transform(Expression):
    """A value is a text after one or two simple steps, such as trimming and lower case, or a change of type.

    Example: `"email": "Ivo@Mail.example"` is stored as `"ivo@mail.example"`.
    Near miss: only the part after the `@` is lowered.
    """

    source: Expression
    steps: tuple[str, ...]

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        filled = (
            each for each in question.examples if is_scalar(each.value) and each.value not in ("", None)
        )
        # A value that stands as it is in the call says nothing of how values are changed.
        for example in itertools.islice((each for each in filled if not _is_sent(question, each)), 2):
            known = sources(question, example)
            yield from (rule for text, rule in digests(str(example.value), known) if text == example.value)
            for source in known:
                if _may_become(question, source, example.value) and not lends_its_id(question, source):
                    paths = itertools.chain(zip(_STEPS), itertools.permutations(list(_STEPS)[:6], 2))
                    fitting = (steps for steps in paths if equal(_after(source.value, steps), example.value))
                    yield from (cls(source.expression, steps) for steps in fitting)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        if "as a number" in self.steps and isinstance(value, str) and not is_digits(value):
            refuse("value-not-accepted", f"{quoted(value)} was sent where the recording shows digits.")
        if "as a flag" in self.steps and isinstance(value, str) and value not in _FLAGS:
            refuse("value-not-accepted", f"{quoted(value)} was sent where the recording shows true or false.")
        return _after(value, self.steps) if is_scalar(value) else value

    def describe(self) -> str:
        return f"{self.source.describe()}, {' and '.join(self.steps)}"


@dataclass(frozen=True)
class Unwrapped(Expression):
    """A value is a text without the fixed characters around it.

    Example: `"color": "#c2e0c6"` is stored as `"c2e0c6"`.
    Near miss: a text that lacks them is in doubt.
    """

    source: Expression
    prefix: str
    suffix: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if not isinstance(example.value, str) or len(example.value) < 3:
            return
        for source in sources(question, example):
            prefix, found, suffix = str(source.value).partition(example.value)
            if not isinstance(source.value, str) or not found or not (prefix + suffix).strip():
                continue
            is_paragraph = (prefix, suffix.rstrip()) == ("<p>", "</p>") and source.expression.members_read()
            is_steady = varies(question) or len(prefix + suffix) < 3
            if is_paragraph or (is_steady and _is_the_same_field(question.pointer, source.pointer)):
                yield cls(source.expression, prefix, suffix)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        text = self.source.evaluate(scene)
        if not isinstance(text, str):
            return text
        if not (text.startswith(self.prefix) and text.endswith(self.suffix)):
            scene.assume(
                "in-doubt", f"{quoted(text)} lacks the {quoted(self.prefix + self.suffix)} recorded."
            )
        inner = text.removeprefix(self.prefix).removesuffix(self.suffix)
        return UNKNOWN if self.prefix.startswith("<") and re.search("[<&]", inner) else inner

    def describe(self) -> str:
        return f"{self.source.describe()} without {quoted(self.prefix + '…' + self.suffix)}"


@dataclass(frozen=True)
class Respelled(Expression):
    """A time is another time, in another spelling.

    Example: `"due": "2031-07-14"` is stored as `"2031-07-14T00:00:00Z"`.
    Near miss: it is stored as noon of that day. Only the day's last second is another reading.
    """

    source: Expression
    spelling: Spelling
    ends_the_day: bool = False

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if clock := read_clock(example.value):
            # Two clocks of one write agree anyway. In an answer, the latest change is the likeliest source.
            for source in sorted(sources(question, example), key=lambda each: is_creation_time(each.name)):
                if (question.purpose == "reply" or source.expression.members_read()) and read_clock(
                    source.value
                ):
                    yield cls(source.expression, clock[1])
                    if question.purpose != "reply" and clock[0] % DAY == DAY - SECOND:
                        yield cls(source.expression, clock[1], ends_the_day=True)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        if value is None or isinstance(value, Blank):
            return value
        if not (clock := read_clock(value)):
            refuse("value-not-accepted", f"{quoted(value)} was sent where the recording shows a time.")
        if not self.ends_the_day:
            return self.spelling.spell(clock[0])
        if clock[1].zone.strip() not in ("", "Z", "UTC", "+00:00"):
            refuse(
                "value-not-accepted", f"No recorded call shows in which zone the day {quoted(value)} ends."
            )
        return self.spelling.spell(clock[0] - clock[0] % DAY + DAY - SECOND)

    def describe(self) -> str:
        end = "the end of the day of " if self.ends_the_day else ""
        return f"{end}{self.source.describe()}, spelled like {quoted(self.spelling.spell(10**18))}"


def digests(text: str, sources: list[Source]) -> Iterator[tuple[str, Expression]]:
    """The digests that a text holds of known values."""
    for digest in re.findall(r"\b[0-9a-f]{32,64}\b", text):
        for source in sources if (step := _DIGESTS.get(len(digest))) else ():
            if step and isinstance(source.value, str) and _after(source.value, (step,)) == digest:
                # Addresses are hashed in lower case, since their case means nothing.
                folded = "@" in source.value and source.value.islower()
                yield digest, Transform(source.expression, ("in lower case", step) if folded else (step,))


def _is_the_same_field(one: str, other: str) -> bool:
    heads = {shown_name(pointers.head(pointer)) for pointer in (one, other) if pointer}
    return len(heads) == 1 or pointers_relate(one, other)


def _after(value: Json, steps: tuple[str, ...]) -> Json:
    for step in steps:
        value = _STEPS[step](as_text(value))
    return value


def _is_sent(question: Question, example: Example) -> bool:
    return any(source.expression.members_read() for source in equal_sources(question, example))


def _may_become(question: Question, source: Source, value: Json) -> bool:
    if not is_scalar(source.value) or equal(source.value, value):
        return False
    if isinstance(value, str) and len(value) > 3 and value == _after(source.value, ("in Base64",)):
        return True
    ours, theirs = _first_letters(as_text(source.value)[:40]), _first_letters(as_text(value)[:40])
    if ours != theirs:
        return False
    distinctive = isinstance(source.value, str) and len(source.value) > 3 and varies(question)
    return distinctive or pointers_relate(question.pointer, source.pointer)


@lru_cache(maxsize=4096)
def _first_letters(text: str) -> str:
    return re.sub(r"\W|_", "", text.lower())[:2]
