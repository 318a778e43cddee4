"""Constraints on one member of a body, whatever the state holds."""

import re
from dataclasses import dataclass

from tracetwin.core.context import EvalContext
from tracetwin.language.constraints.base import Certainty, Constraint, Violation
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, kind, quoted

# Each is loose: a text that fails it is no such thing by any application's reading.
FORMATS = {
    "an email address": re.compile(r".+@.+"),
    "a URL": re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*://\S+"),
    "a UUID": re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"),
    "a date": re.compile(r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([T ][0-9]{2}:[0-9]{2}\S*)?"),
    "a colour": re.compile(r"#?([0-9a-fA-F]{3}|[0-9a-fA-F]{6})"),
    "a path": re.compile(r"/.*"),
    "a name that ends in a dot": re.compile(r"\S+\.\S+\."),
    "a slug": re.compile(r"[\w.-]+"),
}


@dataclass(frozen=True)
class Required(Constraint):
    """A member must be sent.

    Example: the one create without `"title"` was answered `title is required`.
    Near miss: that create left out `"notes"` too, which the error does not name.
    """

    code = "member-missing"

    member: str

    def violation(self, context: EvalContext) -> Violation | None:
        holder = pointers.get(context.body, pointers.parent(self.member))
        if isinstance(holder, dict) and pointers.steps(self.member)[-1] not in holder:
            return Violation(f"{quoted(self.member)} is missing.")
        return None

    def members_required(self) -> tuple[str, ...]:
        return (self.member,)

    def describe(self) -> str:
        return f"{quoted(self.member)} must be sent"


@dataclass(frozen=True)
class Filled(Constraint):
    """A text must not be blank.

    Example: every entity has a `"name"`, so `"name": ""` is in doubt.
    Near miss: one entity's `"title"` is empty.
    """

    member: str

    def violation(self, context: EvalContext) -> Violation | None:
        value = pointers.get(context.body, self.member)
        if isinstance(value, str) and not value.strip():
            return Violation(f"{quoted(self.member)} is blank.", value)
        return None

    def describe(self) -> str:
        return f"{quoted(self.member)} must not be blank"


@dataclass(frozen=True)
class NotOfType(Constraint):
    """A member must not be of a JSON type that the application turned down.

    Example: `"seats": "many"` was answered `seats must be an integer`.
    Near miss: `"seats": "4"` is text too, but many applications read it as a number.
    """

    code = "wrong-type"

    member: str
    wanted: str
    unwanted: str

    def violation(self, context: EvalContext) -> Violation | None:
        value = pointers.get(context.body, self.member)
        if value is ABSENT or kind(value) != self.unwanted or self._may_be_converted(value):
            return None
        return Violation(f"{quoted(self.member)} is {quoted(value)}, which is no {self.wanted}.", value)

    def _may_be_converted(self, value: object) -> bool:
        if not isinstance(value, str) or self.wanted not in ("number", "boolean"):
            return False
        return value.lstrip("-").replace(".", "", 1).isdecimal() or value.lower() in ("true", "false")

    def describe(self) -> str:
        return f"{quoted(self.member)} must not be of type {self.unwanted}"


@dataclass(frozen=True)
class Formatted(Constraint):
    """A text must have the form that all others have, such as an email address, URL, date or slug.

    Example: every `"color"` is six hexadecimal digits, so `"seagreen"` is in doubt.
    Near miss: one entity's `"homepage"` is `"none"`.
    """

    member: str
    format: str

    def violation(self, context: EvalContext) -> Violation | None:
        value = pointers.get(context.body, self.member)
        if isinstance(value, str) and value and not FORMATS[self.format].fullmatch(value):
            return Violation(f"{quoted(self.member)} is {quoted(value)}, which is not {self.format}.", value)
        return None

    def describe(self) -> str:
        return f"{quoted(self.member)} must be {self.format}"


@dataclass(frozen=True)
class OneOf(Constraint):
    """A word must be one of a closed set.

    Example: `"status": "flooded"` was answered `must be one of open, closed, merged`.
    Near miss: most posts are by the same few authors, but a create added another.
    """

    member: str
    known: tuple[str, ...]
    rejected: str | None = None
    others: str = Certainty.LIKELY.value  # how surely any further word is outside the set
    each_of: bool = False  # whether the member is an array of such words

    def violation(self, context: EvalContext) -> Violation | None:
        sent = pointers.gather(context.body, self.member + "/*" * self.each_of)
        value = next((word for word in sent if isinstance(word, str) and word not in self.known), None)
        if not value:
            return None
        certainty = Certainty.PLAIN if value == self.rejected else Certainty(self.others)
        return Violation(
            f"{quoted(self.member)} is {quoted(value)}, not {self._choices()}.", value, None, certainty
        )

    def pins(self) -> dict[str, tuple[object, ...]]:
        return {} if self.each_of else {self.member: self.known}

    def doubt(self) -> str | None:
        if self.others == Certainty.PLAIN.value:
            return None
        return f"{quoted(self.member)} may take other words than {self._choices()}."

    def _choices(self) -> str:
        return " or ".join(map(quoted, self.known[:12])) + (" or others seen" if self.known[12:] else "")

    def describe(self) -> str:
        return f"{quoted(self.member)} must be {self._choices()}"


@dataclass(frozen=True)
class Bounded(Constraint):
    """A number, or the length of a text, must not go past a bound.

    Example: `"limit": -1` was rejected, so -4 is too; 0 lies between that and all that was accepted.
    Near miss: the rejected call sent a higher number than any other, and the error is about its name.
    """

    member: str
    of_length: bool
    accepted: int | float  # the nearest to the bound that is known to be taken
    rejected: int | float  # and the nearest that is not

    def violation(self, context: EvalContext) -> Violation | None:
        value = pointers.get(context.body, self.member)
        for size in sizes([value], of_length=self.of_length):
            if size < self.accepted if self._is_lower else size > self.accepted:
                past = size <= self.rejected if self._is_lower else size >= self.rejected
                message = f"{quoted(value)} was sent, and {self.describe()}."
                return Violation(message, value, None, Certainty.PLAIN if past else Certainty.OPEN)
        return None

    @property
    def _is_lower(self) -> bool:
        return self.rejected < self.accepted

    def describe(self) -> str:
        what = f"the length of {quoted(self.member)}" if self.of_length else quoted(self.member)
        return f"{what} must be at {'least' if self._is_lower else 'most'} {self.accepted:g}"


@dataclass(frozen=True)
class Spelled(Constraint):
    """An id or a name must do without some characters.

    Example: `"name": "no good!"` was answered `invalid name`, and no other name has a space or a `!`.
    Near miss: a rejected call's description ends in `!`, and the error is about something else.
    """

    member: str  # or none, if the text is the id that the path gives a new entity
    accepted: str  # the characters seen, beside ASCII letters and digits
    rejected: str = ""  # those of a rejected text, of which one at least is to blame

    def violation(self, context: EvalContext) -> Violation | None:
        value = sent_text(context, self.member)
        unseen = set(signs_in(value)) - set(self.accepted) if isinstance(value, str) else set()
        if not unseen:
            return None
        if self.rejected and unseen >= set(self.rejected):
            certainty = Certainty.PLAIN
        else:
            certainty = Certainty.OPEN if unseen <= set("-_.") - set(self.rejected) else Certainty.LIKELY
        signs, name = quoted("".join(sorted(unseen))), quoted(self.member) if self.member else "id"
        return Violation(
            f"{quoted(value)} holds {signs}, unlike any recorded {name}.", value, None, certainty
        )

    def describe(self) -> str:
        signs = f" and {quoted(self.accepted)}" if self.accepted else ""
        name = quoted(self.member) if self.member else "a new id"
        return f"{name} must be made of letters, digits{signs}"


@dataclass(frozen=True)
class InOneCase(Constraint):
    """A code or a login in another case than all others may be folded, or turned down.

    Example: every `"code"` is in capitals, so `"spring10"` is in doubt.
    Near miss: every `"title"` happens to be in lower case.
    """

    member: str
    upper: bool

    def violation(self, context: EvalContext) -> Violation | None:
        value = pointers.get(context.body, self.member)
        if not isinstance(value, str) or value == (value.upper() if self.upper else value.lower()):
            return None
        message = f"{quoted(self.member)} is {quoted(value)}, and all recorded ones are {self._case()}."
        return Violation(message, value, None, Certainty.OPEN)

    def _case(self) -> str:
        return "in upper case" if self.upper else "in lower case"

    def describe(self) -> str:
        return f"{quoted(self.member)} must be {self._case()}"


def sizes(values: list[Json], *, of_length: bool) -> list[float]:
    if of_length:
        return [len(value) for value in values if isinstance(value, str) and value]
    return [value for value in values if kind(value) == "number"]


def sent_text(context: EvalContext, member: str) -> Json:
    if member:
        return pointers.get(context.body, member)
    return ABSENT if context.before else next(reversed(context.parameters.values()), ABSENT)


def signs_in(text: str) -> str:
    return "".join(sorted(char for char in set(text) if not (char.isascii() and char.isalnum())))
