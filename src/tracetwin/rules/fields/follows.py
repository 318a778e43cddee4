"""Fields that say again, in other words, what another field says."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.inputs import Field
from tracetwin.rules.fields.sources import Source, names_relate, sources
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    as_text,
    distinct,
    frozen,
    is_empty,
    is_integer,
    quoted,
)
from tracetwin.values.text import is_word, stems

_LABEL_WORDS = frozenset(
    {"name", "label", "display", "text", "title", "description", "code", "color", "icon"}
)


@dataclass(frozen=True)
class Whether(Expression):
    """A flag says whether another field is filled, or holds some word.

    Example: `"has_memo"` goes with `"memo"`, and `"is_closed"` with `"state": "closed"`.
    Near miss: `"pinned"` happens to be true on the entities that have a memo.
    """

    source: Expression
    word: str | None  # None for any value that is not empty
    negated: bool

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not all(isinstance(value, bool) for value in question.values) or len(set(question.values)) < 2:
            return
        for source in _fields(question):
            held = distinct(each.outcome(source.expression) for each in question.examples)
            words = filter(is_word, held if len(held) < _entities(question) else ())
            named: list[str | None] = [each for each in words if names_relate(question.name, each)]
            is_a_flag = isinstance(source.value, bool)
            if _flips_on_one_entity(question) if is_a_flag else stems(source.name) < stems(question.name):
                named.append(None)
            for word in named:
                yield from (
                    cls(source.expression, word, negated) for negated in (True, False)[: 2 - is_a_flag]
                )

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        if value is UNKNOWN:
            return UNKNOWN
        return (not is_empty(value) if self.word is None else value == self.word) != self.negated

    def describe(self) -> str:
        state = "filled" if self.word is None else quoted(self.word)
        return f"whether {self.source.describe()} is {'not ' * self.negated}{state}"


@dataclass(frozen=True)
class Caption(Expression):
    """A field is the caption that the recording shows for the word or number in another.

    Example: every entity with `"priority": 3` has `"priority_name": "High"`.
    Near miss: no entity has priority 4, so its caption is unknown.
    """

    source: Expression
    captions: dict[str, Json]

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        for source in _fields(question) if not _LABEL_WORDS.isdisjoint(stems(question.name)) else ():
            if stems(source.name) - {"id"} != stems(question.name) - _LABEL_WORDS or source.name == "id":
                continue
            keys = [each.outcome(source.expression) for each in question.examples]
            if all(key is None or is_word(key) or is_integer(key) for key in keys):
                captions = dict(zip(map(as_text, keys), question.values, strict=True))
                if 1 < len(captions) < _entities(question):
                    yield cls(source.expression, captions)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        key = self.source.evaluate(scene)
        return UNKNOWN if key is UNKNOWN or key is ABSENT else self.captions.get(as_text(key), UNKNOWN)

    def describe(self) -> str:
        return f"the caption recorded for {self.source.describe()}"


def _fields(question: Question) -> Iterator[Source]:
    for source in sources(question, question.examples[0]) if not question.asked_by else ():
        if isinstance(source.expression, Field) and source.pointer.count("/") == 1:
            yield source


def _entities(question: Question) -> int:
    return len({each.scene.row.key for each in question.examples if each.scene.row})


def _flips_on_one_entity(question: Question) -> bool:
    """Two flags may be opposed by chance, but then they do not turn together."""
    shown: set[tuple[int, Hashable]] = {
        (each.scene.row.key, frozen(each.value)) for each in question.examples if each.scene.row
    }
    return len({key for key, _ in shown}) < len(shown)
