from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, distinct, is_integer, quoted
from tracetwin.values.text import is_word, stems

_COUNTING_WORDS = frozenset({"count", "total", "num", "number", "n", "item", "size"})
_MAX_STATES = 6


@dataclass(frozen=True)
class Counted:
    """The rows of one kind that a counter counts."""

    reference: Reference  # with no pointers, every row of the type
    where: tuple[str, ...] = ()  # a pointer, if only some rows count
    equals: tuple[str, ...] = ()

    def count(self, scene: Scene, row: Row | None) -> int | None:
        table = scene.state.tables[self.reference.type]
        at = (*self.reference.pointers, *self.where)
        addresses = row.addresses(self.reference.target_pointers) if row else [()]
        if not scene.knows_members(self.reference.type) or None in addresses or table.has_unknown(at):
            return None
        return sum(table.count(at, (*values, *self.equals)) for values in addresses if values is not None)


@dataclass(frozen=True)
class Count(Expression):
    """A number counts entities: those that refer to this one, or all of a type, perhaps only in one state.

    Example: a milestone's `open_issues` counts the issues that name it and have `"state": "open"`.
    Near miss: `"priority": 2` on an entity that happens to have two children.
    """

    counted: tuple[Counted, ...]
    unseen: dict[str, int] = field(default_factory=dict)  # by address, those that the state does not hold

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not all(map(is_integer, question.values)) or not any(question.values):
            return
        plain = list(_kinds(question))
        guesses: list[tuple[Counted, ...]] = [(each,) for each in plain]
        referring = tuple(each for each in plain if each.reference.pointers)
        guesses += [referring] if len(referring) > 1 else []
        guesses += [(narrowed,) for each in plain for narrowed in _narrowed(question, each)]
        guesses.sort(key=lambda counted: -_shared_words(question, counted))
        fitted = [fit for counted in guesses if (fit := cls(counted)._fitted(question))]
        yield from sorted(fitted, key=lambda count: bool(count.unseen))

    def _fitted(self, question: Question) -> "Count | None":
        """With what each entity's counter holds beyond the rows that are known, if the evidence is enough."""
        remainders: dict[str, set[int]] = {}
        counts: dict[str, set[int]] = {}
        for example in question.examples:
            if is_integer(count := self.evaluate(example.scene)):
                remainders.setdefault(address := _address(example.scene), set()).add(example.value - count)
                counts.setdefault(address, set()).add(count)
        if not counts or any(len(each) > 1 or min(each) < 0 for each in remainders.values()):
            return None
        unseen = {address: min(each) for address, each in remainders.items() if min(each)}
        moved = any(len(each) > 1 for each in counts.values())
        named = _shared_words(question, self.counted) > 0
        counts_something = named or not _COUNTING_WORDS.isdisjoint(stems(question.name))
        if unseen:
            enough = named or (moved and counts_something)
        else:
            enough = counts_something or moved or len(set().union(*counts.values())) > 2
        return replace(self, unseen=unseen) if enough else None

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        total = self.unseen.get(_address(scene), 0) if self.unseen else 0
        for counted in self.counted:
            count = counted.count(scene, scene.row if counted.reference.pointers else None)
            if count is None:
                return UNKNOWN
            total += count
        return total

    def describe(self) -> str:
        kinds = (
            each.reference.type
            + "".join(
                f" with {quoted(at)} {quoted(v)}" for at, v in zip(each.where, each.equals, strict=True)
            )
            for each in self.counted
        )
        return f"the number of {'its' if self.counted[0].reference.pointers else 'all'} {' and '.join(kinds)}"


def _address(scene: Scene) -> str:
    if scene.row is None:
        return ""
    address = scene.row.addresses(scene.schema.types[scene.row.type].address)
    return "/".join(address[0] or ()) if address else ""


def _kinds(question: Question) -> Iterator[Counted]:
    scene = question.examples[0].scene
    if scene.row and scene.schema.types[scene.row.type].id_field:
        yield from map(Counted, scene.schema.references_to(scene.row.type))
    elif scene.page and question.type:
        yield Counted(Reference(question.type.name, (), "", ()))
    elif scene.row:
        listed = (type for type in scene.schema.types.values() if type.id_field)
        yield from (Counted(Reference(type.name, (), "", ())) for type in listed)


def _narrowed(question: Question, counted: Counted) -> Iterator[Counted]:
    rows = question.history.rows[counted.reference.type]
    for cell in filter(is_field, dict.fromkeys(cell for row in rows for cell in row.cells)):
        for pointer in (at := pointers.child("", cell), f"{at}/value"):
            values = [value for row in rows if (value := pointers.get(row.cells, pointer)) is not UNKNOWN]
            states = distinct(values)
            if all(isinstance(each, bool) or is_word(each) for each in states) and len(states) < min(
                len(values), _MAX_STATES
            ):
                yield from (replace(counted, where=(pointer,), equals=(as_text(state),)) for state in states)


def _shared_words(question: Question, counted: tuple[Counted, ...]) -> int:
    """How well the counter's name says what is counted. A condition that it does not name counts against."""
    assert question.type
    name = stems(question.name) or stems(question.type.name)
    kind, state = counted[0].reference.type, " ".join(counted[0].equals)
    named_state = bool(name & stems(state)) or any(
        word.endswith(stem) for word in name for at in counted[0].where for stem in stems(at)
    )
    return 2 * bool(name & stems(kind) and len(counted) == 1) + (1 if named_state else -1 if state else 0)
