from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.messages import Call
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.doubts import Assumed
from tracetwin.rules.fields.sources import is_bare
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, is_empty, is_integer, quoted
from tracetwin.values.text import is_word, words

_DELETING = frozenset({"delete", "remove", "destroy"})
_EDITING = frozenset({"updated", "modified", "changed", "edited", "update", "last"})


class Stamp(Expression):
    """An update sets a field that it was not sent, always to the same value.

    Example: `updated_by` becomes the caller, beside a `created_by`; archiving sets `"archived": true` on an
    entity that is archived already, too; a PUT clears what it leaves out.
    Near miss: starring was only ever recorded on entities with no star, so it may be a toggle.
    """

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        value, examples = question.values[0], question.examples
        olds = distinct(each.scene.held_before(question.pointer) for each in examples)
        constant = Constant(value)
        if any(rule.chooses for rule in question.asked_by):
            yield (
                constant
                if _follows_a_stored_member(question)
                else Transition(question.pointer, tuple(olds), value)
            )
        elif all(map(is_bare, examples)):
            marks_deletion = _deletes(examples[0].scene.call) and _is_a_mark(question.name, olds, value)
            if any(equal(old, value) for old in olds):
                yield constant
            elif marks_deletion:
                yield constant if UNKNOWN in olds else Once(question.pointer, value)
            elif all(old is not UNKNOWN for old in olds):
                why = f"No recorded call found {question.name} at {quoted(value)}, so it may be a toggle."
                yield Assumed(Transition(question.pointer, tuple(olds), value), why)
        elif _names_the_editor(question) or _is_cleared(question):
            yield constant
        elif is_empty(value) and len(examples) > 1 and olds[0] is UNKNOWN and not question.held:
            yield constant  # only the answers of updates show it


@dataclass(frozen=True)
class Transition(Expression):
    """A value that is known only for entities that start where the recorded ones did."""

    pointer: str
    olds: tuple[Json, ...]
    new: Json

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        old = scene.held_before(self.pointer)
        if not any(equal(old, each) for each in self.olds):
            refuse(
                "in-doubt",
                f"{quoted(self.pointer)} is {quoted(old)}, and the recording shows {self.describe()}.",
            )
        return self.new

    def fixed(self) -> tuple[Json, ...]:
        return (self.new,)

    def describe(self) -> str:
        return f"{quoted(self.new)} only after {' or '.join(map(quoted, self.olds))}"


@dataclass(frozen=True)
class Once(Expression):
    """The mark that a delete leaves. What a second delete does is in doubt."""

    pointer: str
    mark: Json

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        if scene.before and equal(pointers.get(scene.before.cells, self.pointer), self.mark):
            message = f"{quoted(self.pointer)} is {quoted(self.mark)} already, which no recorded call found."
            scene.expect_rejection("in-doubt", message, 404)
        return self.mark

    def fixed(self) -> tuple[Json, ...]:
        return (self.mark,)

    def describe(self) -> str:
        return f"{quoted(self.mark)}, unless it is already"


@dataclass(frozen=True)
class Toggle(Expression):
    """An action flips a flag.

    Example: starring was recorded on an entity with a star and on one without, and turned each around.
    Near miss: only one direction was recorded.
    """

    pointer: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        both_ways = equal(sorted(distinct(question.values), key=str), [False, True])
        if both_ways and all(map(is_bare, question.examples)):
            yield cls(question.pointer)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        old = scene.held_before(self.pointer)
        return not old if isinstance(old, bool) else UNKNOWN

    def describe(self) -> str:
        return "the opposite of what it was"


def _is_a_mark(name: str, olds: list[Json], value: Json) -> bool:
    """A number that a delete changes is likelier to count something."""
    if is_integer(value):
        return olds == [0] or not {"state", "status", "active", "enabled"}.isdisjoint(words(name))
    return not isinstance(value, str) or is_word(value)


def _deletes(call: Call) -> bool:
    return call.method == "DELETE" or not _DELETING.isdisjoint(words(call.path.rpartition("/")[2]))


def _follows_a_stored_member(question: Question) -> bool:
    """A stored member says where the entity ends up. One stored nowhere is a command, which may not."""
    scene = question.examples[0].scene
    stored = {word for cell in (scene.row.cells if scene.row else ()) for word in words(cell)}
    names = (pointers.last_name(pointer) for pointer, _ in pointers.leaves(scene.body, arrays=False))
    return all(stored.issuperset(words(name)) for name in names)


def _names_the_editor(question: Question) -> bool:
    row, ours = question.examples[0].scene.row, set(words(pointers.head(question.pointer)))
    if row is None or ours.isdisjoint(_EDITING) or ours.isdisjoint({"by", "user"}):
        return False
    return any(
        set(words(cell)) - {"created", "create"} == ours - _EDITING != set(words(cell)) for cell in row.cells
    )


def _is_cleared(question: Question) -> bool:
    value, examples = question.values[0], question.examples
    if value is ABSENT or examples[0].scene.call.method == "PUT":
        return is_empty(value) or len(examples) > 1
    changed = [each for each in examples if not equal(each.scene.held_before(question.pointer), value)]
    outlines = {frozenset(each.scene.body) for each in changed if isinstance(each.scene.body, dict)}
    olds = distinct(each.scene.held_before(question.pointer) for each in changed)
    return len(outlines) > 1 and (is_empty(value) or (len(olds) > 1 and question.name in _settable(question)))


def _settable(question: Question) -> set[str]:
    """A field that callers set may go back to its default when they do not."""
    return question.history.created_with[question.type.name] if question.type else set()
