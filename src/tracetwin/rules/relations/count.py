from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.relations.counted import COUNTING_WORDS, Counted, guesses
from tracetwin.rules.relations.links import address_of
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_integer, quoted
from tracetwin.values.text import stems


@dataclass(frozen=True)
class Count(Expression):
    """A number counts entities: all of a type, or those that refer to this one or to its descendants.

    It may count only those in one state, or sum several types. Where some were never shown, it moves from
    its recorded value.

    Example: a milestone's `open_issues` counts the issues that name it and have `"state": "open"`.
    Near miss: `"priority": 2` on an entity that happens to have two children.
    """

    counted: tuple[Counted, ...]
    # By address, how many it counts that the state does not hold; None where no answer showed the counter.
    unseen: dict[str, int | None] = field(default_factory=dict)
    guessed_from: str | None = None  # its name, if it was always 0 and the name says only part of the rule

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.type is None or not all(map(is_integer, question.values)) or min(question.values) < 0:
            return
        name = stems(question.name) or stems(question.type.name)
        if not any(question.values) and not _may_count_nothing_yet(question, name):
            return
        ranked = sorted(guesses(question), key=lambda counted: -_naming(name, counted))
        fitted = [fit for counted in ranked if (fit := cls(counted)._fitted(question, name))]
        yield from sorted(fitted, key=lambda count: bool(count.unseen))

    def _fitted(self, question: Question, name: frozenset[str]) -> "Count | None":
        """With what each counter holds beyond the rows that are known, if the evidence is enough."""
        remainders: dict[str, int] = {}
        counts: dict[str, set[int]] = {}
        for example in question.examples:
            if is_integer(count := self.evaluate(example.scene)):
                address, remainder = address_of(example.scene), example.value - count
                if remainder < 0 or remainders.setdefault(address, remainder) != remainder:
                    return None
                if remainder and _was_created(question, example.scene):
                    return None
                counts.setdefault(address, set()).add(count)
        if not counts:
            return None
        named = _naming(name, self.counted) > 1
        if not any(question.values):
            return self._by_name_alone(question, name) if named else None
        moved = any(len(each) > 1 for each in counts.values())
        counts_something = _naming(name, self.counted) > 0 or not COUNTING_WORDS.isdisjoint(name)
        if not any(remainders.values()):
            return self if counts_something or moved or len(set().union(*counts.values())) > 2 else None
        if named or (moved and counts_something):
            return replace(self, unseen=_unseen(question, remainders))
        return None

    def _by_name_alone(self, question: Question, name: frozenset[str]) -> "Count":
        counted = self.counted[0]
        rest = name - COUNTING_WORDS - counted.words()
        says_all = not rest or (len(rest) == 1 and bool(counted.where))
        return self if says_all else replace(self, guessed_from=question.name)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        counts = [self.unseen.get(address_of(scene), 0) if self.unseen else 0]
        counts += [counted.count(scene) for counted in self.counted]
        if None in counts:
            return UNKNOWN
        total = sum(filter(None, counts))
        if total and self.guessed_from:
            scene.assume("unknown-value", f"{quoted(self.guessed_from)} was 0 in every recorded answer.")
        return total

    def doubt(self) -> str | None:
        return f"Only its name says what {quoted(self.guessed_from)} counts." if self.guessed_from else None

    def describe(self) -> str:
        whose = "its" if self.counted[0].reference.pointers else "all"
        return f"the number of {whose} {' and '.join(each.describe() for each in self.counted)}"


def _naming(name: frozenset[str], counted: tuple[Counted, ...]) -> int:
    """How well a name says what is counted: 2 for the type, 1 for the state, and 1 off if it omits that."""
    first = counted[0]
    for_type = 2 if len(counted) == 1 and not name.isdisjoint(first.words()) else 0
    return for_type + (0 if not first.where else 1 if first.is_state_named(name) else -1)


def _may_count_nothing_yet(question: Question, name: frozenset[str]) -> bool:
    """`comment_count` and `comments` sound like counters. `comment_id` and `max_comments` do not."""
    plural = question.name.endswith("s")
    is_setting = not name.isdisjoint({"id", "max", "min", "limit", "per", "default", "for"})
    return (
        question.purpose == "formula" and not is_setting and (plural or not COUNTING_WORDS.isdisjoint(name))
    )


def _was_created(question: Question, scene: Scene) -> bool:
    history = question.history
    return scene.row is not None and not any(
        history.before[start].row(scene.row.type, scene.row.key) for start in history.starts
    )


def _unseen(question: Question, remainders: dict[str, int]) -> dict[str, int | None]:
    scene = question.examples[0].scene
    rows = question.history.before[0].tables[scene.row.type] if scene.row else ()
    addresses = [address_of(scene.about(row)) for row in rows] or [""]
    return {address: remainders.get(address) for address in addresses if remainders.get(address) != 0}
