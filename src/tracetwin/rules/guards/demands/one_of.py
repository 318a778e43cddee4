import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.scene import Scene
from tracetwin.rules.guards.demands.demand import Certainty, Demand, Offence
from tracetwin.rules.guards.demands.inputs import Input
from tracetwin.values import pointers
from tracetwin.values.data import frozen, quoted
from tracetwin.values.text import is_word, token_spans, words

_KIND_WORDS = frozenset(
    {"status", "state", "type", "kind", "role", "visibility", "priority", "severity", "level", "mode"}
    | {"algorithm", "strategy", "policy", "format", "action", "effect", "protocol"}
)
_GRANT_WORDS = frozenset({"actions", "scopes", "permissions", "events", "capabilities"})
_SEPARATOR = r"""['"`]?(?:,? (?:or|and) |, ?| ?\| ?|\n)['"`]?"""
_ENUMERATION = re.compile(rf"[\w-]+(?:{_SEPARATOR}[\w-]+)+")


@dataclass(frozen=True)
class OneOf(Demand):
    """A word must be one of a closed set.

    Example: `"status": "flooded"` was answered `must be one of open, closed, merged`.
    Near miss: most posts are by the same few authors, but a create added another.
    """

    cues = frozenset({"choice", "one", "valid", "invalid", "enum", "allowed", "included", "unknown"})
    customary = True

    member: str
    known: tuple[str, ...]
    rejected: str | None = None
    others: str = Certainty.LIKELY.value  # how surely any further word is outside the set
    recurs: bool = False  # whether each known word is held twice at least, so that few can be unseen
    each_of: bool = False  # whether the member is an array of such words

    @classmethod
    def suspect(cls, lesson: Lesson, inputs: list[Input]) -> Iterator[Demand]:
        for each in inputs:
            if granted := _granted(lesson, each):
                yield cls(each.member, granted, each_of=True)
            if not each.stored or not _holds_words(each):
                continue
            known = tuple(dict.fromkeys(each.texts))
            rows = lesson.history.before[0].tables[lesson.type.name]
            first = Counter(frozen(pointers.get(row.cells, each.stored)) for row in rows)
            added = [word for word in known if not first[frozen(word)]]
            if _names_a_kind(each) and len(added) < 2:
                yield cls(each.member, known, recurs=all(first[frozen(word)] > 1 for word in known))
            elif not added and len(known) * 3 <= sum(map(bool, each.held)):
                yield cls(each.member, known, others=Certainty.OPEN.value)

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        for each in inputs:
            value, known = pointers.get(rejected.body, each.member), tuple(dict.fromkeys(each.texts))
            if not isinstance(value, str) or not value or not _holds_words(each):
                continue
            if listed := _listed(said, known, value):
                yield cls(each.member, listed, value, Certainty.PLAIN.value)
            elif _names_a_kind(each) or len(known) < sum(map(bool, each.held)):
                yield cls(each.member, known, value)

    def offence(self, scene: Scene) -> Offence | None:
        sent = pointers.gather(scene.body, self.member + "/*" * self.each_of)
        value = next((each for each in sent if isinstance(each, str) and each not in self.known), None)
        if not value:
            return None
        certainty = Certainty.PLAIN if value == self.rejected else Certainty(self.others)
        return Offence(
            f"{quoted(self.member)} is {quoted(value)}, not {self._choices()}.", value, None, certainty
        )

    def reads_like(self, other: Demand) -> bool:
        # An error that lists one set says nothing true of another.
        return self.recurs and isinstance(other, OneOf) and other.others != Certainty.PLAIN.value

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


def _names_a_kind(input: Input) -> bool:
    return not _KIND_WORDS.isdisjoint(words(input.name)[-1:])


def _holds_words(input: Input) -> bool:
    """Where the name speaks of a kind, `sha256` is a word too. Elsewhere it is likelier an id."""
    texts = [re.sub(r"\d+", "", text) for text in input.texts] if _names_a_kind(input) else input.texts
    return bool(texts) and all(map(is_word, texts))


def _granted(lesson: Lesson, input: Input) -> tuple[str, ...]:
    """The words seen in an array of scopes, permissions or the like, which an application defines."""
    if _GRANT_WORDS.isdisjoint(words(input.name)[-1:]):
        return ()
    arrays = [*input.sent, *(held for cell in input.cells[:1] for held in lesson.held(cell))]
    found = (word for each in arrays if isinstance(each, list) for word in each if isinstance(word, str))
    return tuple(dict.fromkeys(found))


def _listed(said: str, known: tuple[str, ...], rejected: str) -> tuple[str, ...]:
    """The choices that an error spells out, if it does: a run of words that has all the known ones."""
    for line in said.splitlines():
        for run in _ENUMERATION.findall(line):
            if all(token_spans(run, word) for word in known):
                return tuple(dict.fromkeys(word for word in re.split(_SEPARATOR, run) if word != rejected))
    return ()
