from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression, parts_of
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.doubts import Agreed
from tracetwin.rules.fields.inputs import Field, Sent
from tracetwin.rules.fields.sources import Source, pointers_relate, sources, varies
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, is_empty, is_scalar, quoted
from tracetwin.values.text import is_word, stems

_PERSONAL_WORDS = frozenset({"password", "passphrase", "secret", "username", "login"})


@dataclass(frozen=True)
class Switch(Expression):
    """A sent word decides which rule a field follows. A word that was never recorded is refused.

    Example: `"state": "closed"` sets `closed_at`; `"colour": "red"` is stored as `"#d73a4a"`.
    Near miss: a title decides nothing, though each recorded title came with its own outcome.
    """

    chooses = True

    source: Expression
    words: tuple[Json, ...]
    outcomes: tuple[Expression, ...]

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        # The members of an object are asked about one by one.
        if cls in question.asked_by or any(
            len(list(pointers.leaves(value))) > 4 for value in question.values
        ):
            return
        deciders = [
            source for source in sources(question, question.examples[0]) if _may_decide(question, source)
        ]
        named = [source for source in deciders if pointers_relate(question.pointer, source.pointer)]
        for group in (named, deciders):
            readings = [each for source in group[:6] if (each := cls._on(question, source))]
            if readings := [reading for reading in readings if question.survives(reading)]:
                readings = [each for each in readings if each.suits_the_held(question)] or readings
                yield readings[0] if len(readings) == 1 else Agreed(tuple(readings))

    @classmethod
    def _on(cls, question: Question, source: Source) -> "Switch | None":
        sent = [source.expression.evaluate(each.scene) for each in question.examples]
        words, outcomes = distinct(sent), []
        for word in words:
            examples = [
                each for each, value in zip(question.examples, sent, strict=True) if equal(value, word)
            ]
            if word is ABSENT or not (outcome := question.ask(cls, examples)):
                return None
            outcomes.append(outcome)
        fixed = [value for outcome in outcomes for part in parts_of(outcome) for value in part.fixed()]
        if question.purpose == "formula":
            return (
                None
                if any(isinstance(each, Constant) for each in outcomes) or len(words) < 2
                else cls(source.expression, tuple(words), tuple(outcomes))
            )
        if not pointers_relate(question.pointer, source.pointer):
            # A word that never varied cannot be why a field is empty.
            explains_nothing = len(words) == 1 and not varies(question) and is_empty(question.values[0])
            if (explains_nothing and not _was_filled(question)) or not all(map(_is_a_state, fixed)):
                return None
        for word, value in _shown_by_held(question, source, words):
            words.append(word)
            outcomes.append(Constant(value))
        return cls(source.expression, tuple(words), tuple(outcomes))

    def suits_the_held(self, question: Question) -> bool:
        """Whether the entities that hold a word which empties the field have it empty.

        Later writes may have filled it, so this only chooses between rivals.
        """
        if question.type is None or not isinstance(self.source, Sent):
            return True
        cell = pointers.last_name(self.source.pointer)
        emptying = [
            word
            for word, outcome in zip(self.words, self.outcomes, strict=True)
            if isinstance(outcome, Constant) and is_empty(outcome.value)
        ]
        rows = question.history.rows[question.type.name]
        alike = (row for row in rows if any(equal(row.cells.get(cell, ABSENT), word) for word in emptying))
        values = (pointers.get(row.cells, question.pointer) for row in alike)
        return all(value is UNKNOWN or is_empty(value) for value in values)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        for word, outcome in zip(self.words, self.outcomes, strict=True):
            if equal(word, value):
                return outcome.evaluate(scene, seen)
        if value is UNKNOWN:
            return value
        known = " or ".join(map(quoted, self.words))
        refuse(
            "value-not-accepted",
            f"{quoted(value)} stands for {self.source.describe()}, known only as {known}.",
        )

    def pins(self) -> dict[str, tuple[Json, ...]]:
        return dict.fromkeys(self.source.members_read(), self.words)

    def doubt(self) -> str:
        return f"Only {', '.join(map(quoted, self.words))} was recorded for {self.source.describe()}."

    def describe(self) -> str:
        pairs = zip(self.words, self.outcomes, strict=True)
        return f"by {self.source.describe()}: " + "; ".join(
            f"for {quoted(w)}, {o.describe()}" for w, o in pairs
        )


def _may_decide(question: Question, source: Source) -> bool:
    if not isinstance(source.expression, Field if question.purpose == "formula" else Sent):
        return False
    if _is_personal(source) or _is_one_of_several(question, source):
        return False
    if not is_scalar(source.value) or (question.purpose == "formula" and not _is_a_link(question)):
        return False
    if source.name.lower() == question.name.lower() and question.purpose != "formula":
        return not any(isinstance(value, dict) for value in question.values)
    if question.type and source.name == question.type.id_field:
        return False
    sent = [source.expression.evaluate(each.scene) for each in question.examples]
    if pointers_relate(question.pointer, source.pointer) and all(
        isinstance(each.value, dict) and equal(each.value.get("id"), id)
        for each, id in zip(question.examples, sent, strict=True)
    ):
        return question.purpose != "formula"  # a reference decides the object that it names
    if not all(isinstance(value, bool) or is_word(value) for value in sent):
        return False
    held = replace(question, pointer=pointers.child("", source.name)).held
    return len(held) < 3 or len(distinct(held)) < len(held)


def _is_one_of_several(question: Question, source: Source) -> bool:
    """The first element of an array does not decide for the others."""
    arrays = (pointers.get(each.scene.body, pointers.parent(source.pointer)) for each in question.examples)
    return question.purpose != "formula" and any(isinstance(each, list) and len(each) > 1 for each in arrays)


def _was_filled(question: Question) -> bool:
    olds = (each.scene.held_before(question.pointer) for each in question.examples if each.scene.before)
    return any(old is not UNKNOWN and not is_empty(old) for old in olds)


def _is_personal(source: Source) -> bool:
    """A password or a person's name may be spelled like a word, and is never one of a set."""
    named = stems(source.name)
    is_a_name = any(each.endswith("name") for each in named) and str(source.value).istitle()
    return isinstance(source.value, str) and (is_a_name or not _PERSONAL_WORDS.isdisjoint(named))


def _is_a_link(question: Question) -> bool:
    return all(isinstance(value, str) and "/" in value for value in question.values)


def _is_a_state(value: Json) -> bool:
    """Whether a word could plausibly lead to this value, as it could not to a size or a digest."""
    return all(is_empty(leaf) or leaf == 1 or is_word(leaf) for _, leaf in pointers.leaves(value))


def _shown_by_held(question: Question, source: Source, known: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Other words, under which all entities held have the field empty: what is open has no `closed_at`."""
    if question.type is None or source.name == question.name:
        return
    rows = question.history.rows[question.type.name]
    for word in distinct(row.cells.get(source.name, UNKNOWN) for row in rows):
        if is_scalar(word) and not any(equal(word, each) for each in known):
            values = [
                pointers.get(row.cells, question.pointer)
                for row in rows
                if equal(row.cells.get(source.name), word)
            ]
            if (
                len(values) > 1
                and len(distinct(values)) == 1
                and is_empty(values[0])
                and values[0] is not UNKNOWN
            ):
                yield word, values[0]
