"""Demands on how a text is written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.scene import Scene
from tracetwin.rules.guards.demands.demand import Certainty, Demand, Offence
from tracetwin.rules.guards.demands.inputs import Input
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, quoted
from tracetwin.values.text import stems, words

# Each is loose: a text that fails it is no such thing by any application's reading.
_FORMATS = {
    "an email address": re.compile(r".+@.+"),
    "a URL": re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://\S+"),
    "a UUID": re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"),
    "a date": re.compile(r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([T ][0-9]{2}:[0-9]{2}\S*)?"),
    "a colour": re.compile(r"#?([0-9a-fA-F]{3}|[0-9a-fA-F]{6})"),
    "a path": re.compile(r"/.*"),
    "a name that ends in a dot": re.compile(r"\S+\.\S+\."),
    "a slug": re.compile(r"[\w.-]+"),
}
# Many texts have these forms by chance, so the member's name must speak for them.
_NAMED_FORMATS = {"a colour": {"color", "colour"}, "a slug": {"slug"}}
_UPPER_NAMES = frozenset({"code", "key", "sku", "symbol", "currency", "country"})
_LOWER_NAMES = frozenset({"slug", "email", "username", "login"})


@dataclass(frozen=True)
class Formatted(Demand):
    """A text must have the form that all others have, such as an email address, URL, date or slug.

    Example: every `"color"` is six hexadecimal digits, so `"seagreen"` is in doubt.
    Near miss: one entity's `"homepage"` is `"none"`.
    """

    cues = frozenset({"valid", "invalid", "format", "match", "pattern", "parse", "malformed"})
    habitual = basic = customary = True

    member: str
    format: str

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        for each in inputs:
            for format, pattern in _FORMATS.items():
                names = {"slug"} if _is_a_spaceless_id(lesson, each) else stems(each.name)
                named = format not in _NAMED_FORMATS or _NAMED_FORMATS[format] & names
                if named and each.texts and all(map(pattern.fullmatch, each.texts)):
                    yield cls(each.member, format)

    def offence(self, scene: Scene) -> Offence | None:
        value = pointers.get(scene.body, self.member)
        if isinstance(value, str) and value and not _FORMATS[self.format].fullmatch(value):
            return Offence(f"{quoted(self.member)} is {quoted(value)}, which is not {self.format}.", value)
        return None

    def reads_like(self, other: Demand) -> bool:
        return isinstance(other, Formatted) and other.format == self.format

    def describe(self) -> str:
        return f"{quoted(self.member)} must be {self.format}"


@dataclass(frozen=True)
class Spelled(Demand):
    """An id or a name must do without some characters.

    Example: `"name": "no good!"` was answered `invalid name`, and no other name has a space or a `!`.
    Near miss: a rejected call's description ends in `!`, and the error is about something else.
    """

    cues = frozenset({"valid", "invalid", "character", "match", "pattern", "regex", "letter", "contain"})
    stands_alone = False

    member: str  # or none, if the text is the id that the path gives a new entity
    accepted: str  # the characters seen, beside ASCII letters and digits
    rejected: str = ""  # those of a rejected text, of which one at least is to blame

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        ids = [each for each in inputs if each.stored in lesson.type.address[-1:] and each.texts]
        for each in ids or _id_in_the_path(lesson):
            yield cls(each.member, _signs("".join(each.texts) + "-"))

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        if cls.cues.isdisjoint(stems(said)):
            return  # most texts hold some character that the others do not
        in_body = any(each.stored in lesson.type.address[-1:] for each in inputs)
        for each in inputs if in_body else [*inputs, *_id_in_the_path(lesson)]:
            value, accepted = _text(rejected, each.member), _signs("".join(each.texts))
            if isinstance(value, str) and each.texts and " " not in accepted:
                yield cls(each.member, accepted, "".join(c for c in _signs(value) if c not in accepted))

    def offence(self, scene: Scene) -> Offence | None:
        value = _text(scene, self.member)
        unseen = set(_signs(value)) - set(self.accepted) if isinstance(value, str) else set()
        if not unseen:
            return None
        if self.rejected and unseen >= set(self.rejected):
            certainty = Certainty.PLAIN
        else:
            certainty = Certainty.OPEN if unseen <= set("-_.") - set(self.rejected) else Certainty.LIKELY
        signs, name = quoted("".join(sorted(unseen))), quoted(self.name) if self.name else "id"
        return Offence(f"{quoted(value)} holds {signs}, unlike any recorded {name}.", value, None, certainty)

    def describe(self) -> str:
        signs = f" and {quoted(self.accepted)}" if self.accepted else ""
        name = quoted(self.member) if self.member else "a new id"
        return f"{name} must be made of letters, digits{signs}"


@dataclass(frozen=True)
class InOneCase(Demand):
    """A code or a login in another case than all others may be folded, or turned down.

    Example: every `"code"` is in capitals, so `"spring10"` is in doubt.
    Near miss: every `"title"` happens to be in lower case.
    """

    member: str
    upper: bool

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        for each in (each for each in inputs if each.stored and len(set(each.texts)) > 2):
            name = words(each.name)[-1:]
            if all(map(str.isupper, each.texts)) and _UPPER_NAMES.intersection(name):
                yield cls(each.member, upper=True)
            elif all(map(str.islower, each.texts)) and _LOWER_NAMES.intersection(name):
                yield cls(each.member, upper=False)

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterable[Demand]:
        return ()

    def offence(self, scene: Scene) -> Offence | None:
        value = pointers.get(scene.body, self.member)
        if not isinstance(value, str) or value == (value.upper() if self.upper else value.lower()):
            return None
        message = f"{quoted(self.member)} is {quoted(value)}, and all recorded ones are {self._case()}."
        return Offence(message, value, None, Certainty.OPEN)

    def _case(self) -> str:
        return "in upper case" if self.upper else "in lower case"

    def describe(self) -> str:
        return f"{quoted(self.member)} must be {self._case()}"


def _is_a_spaceless_id(lesson: Lesson, input: Input) -> bool:
    """Whether callers choose the ids, and were seen to join words by a hyphen or the like."""
    is_id = lesson.type.id_field is not None and input.stored == lesson.type.address[-1]
    return is_id and any(re.fullmatch("[a-z]+[-_][a-z_-]+", text) for text in input.texts)


def _text(scene: Scene, member: str) -> Json:
    if member:
        return pointers.get(scene.body, member)
    return ABSENT if scene.before else next(reversed(scene.parameters.values()), ABSENT)


def _id_in_the_path(lesson: Lesson) -> list[Input]:
    """The ids that callers chose, as an input with no member, if a call creates at an entity's path."""
    id = lesson.type.id_field
    sent = [_text(case.scene, "") for case in lesson.cases]
    if id is None or sent != [case.after and case.after.cells.get(id) for case in lesson.cases]:
        return []
    held = [row.cells.get(id) for row in lesson.history.rows[lesson.type.name]]
    return [Input("", (id,), pointers.child("", id), sent, held)]


def _signs(text: str) -> str:
    return "".join(sorted(char for char in set(text) if not (char.isascii() and char.isalnum())))
