"""Readings that hold for the recorded values alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.conditions import Condition
from tracetwin.core.scene import Scene
from tracetwin.rules.order.words import is_sort_parameter
from tracetwin.rules.queries.arguments import Texts
from tracetwin.rules.queries.filter import WILDCARDS
from tracetwin.rules.queries.matching import RELATIONS
from tracetwin.rules.queries.reading import IDLE, UNNAMED, Ask, Reading, Usage
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_scalar, quoted
from tracetwin.values.text import is_word, words

_OPPOSITES = {"true": "false", "false": "true", "1": "0", "0": "1", "yes": "no", "no": "yes"}


@dataclass(frozen=True)
class Inert(Reading):
    """With a recorded value, a parameter changes nothing. Another value of it is refused.

    Example: `format=json` lists what the call without it lists.
    Near miss: `sort=id` lists them in the usual order, which a new entity may upset.
    """

    general = False

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        if not is_sort_parameter(usage.name):
            yield IDLE, cls()

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        pass

    def describe(self) -> str:
        return "changes nothing"


@dataclass(frozen=True)
class Wildcard(Reading):
    """A value lifts the filter that applies by default.

    Example: `state=all` also lists the closed issues.
    Near miss: `pool=all` lists the jobs of a pool that is called "all".
    """

    general = False

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        yield (IDLE - 1 if WILDCARDS.issuperset(usage.texts) else IDLE + 1), cls()

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        ask.lifted = True

    def describe(self) -> str:
        return "lifts the default filter"


@dataclass(frozen=True)
class Flag(Reading):
    """A value stands for a condition that it does not spell out.

    Example: `is:unread` lists the messages whose `Read` is false.
    Near miss: `view=mine` lists two entities that share a colour, and no word links the two.
    """

    general = False

    condition: Condition

    @classmethod
    def propose(cls, usage: Usage) -> Iterator[tuple[int, Reading]]:
        if usage.named_only:
            return
        said = " ".join([usage.name, *usage.texts])
        listed = [(trial.scene, row) for trial in usage.trials for row in trial.listed[:50]]
        for pointer in usage.fields if listed and len(set(usage.texts)) == 1 else ():
            held = [
                value for scene, row in listed for value in scene.values(row, pointer) if is_scalar(value)
            ]
            guesses = [Condition(pointer, "is set"), Condition(pointer, "is empty")]
            if held and isinstance(held[0], bool):
                guesses = []
            if held and (isinstance(held[0], bool) or is_word(held[0])):
                guesses.append(Condition(pointer, "in", (as_text(held[0]),)))
            # A value that the field itself holds is a filter's.
            if not set(usage.texts) & {each for each in held if isinstance(each, str)}:
                yield from ((UNNAMED + 3, cls(guess)) for guess in guesses if _echoes(said, guess))

    def opposite(self, text: str) -> tuple[str, "Flag"]:
        """The value that would ask for the other rows: `read` for `unread`, `false` for `true`."""
        condition = self.condition
        if condition.operator != "in":
            condition = replace(
                condition, operator="is set" if condition.operator == "is empty" else "is empty"
            )
        elif condition.values[0] in _OPPOSITES:
            condition = replace(condition, values=(_OPPOSITES[condition.values[0]],))
        else:
            condition = replace(condition, operator="not in")
        return _OPPOSITES.get(text) or (text[2:] if text.startswith("un") else f"un{text}"), Flag(condition)

    def apply(self, texts: Texts, ask: Ask, scene: Scene) -> None:
        ask.conditions.append(self.condition)

    def describe(self) -> str:
        return f"keeps those whose {describe_condition(self.condition)}"


def describe_condition(condition: Condition) -> str:
    relation = RELATIONS.get(condition.operator, condition.operator)
    return f"{quoted(condition.pointer)} {relation} {' or '.join(map(quoted, condition.values))}".strip()


def _echoes(said: str, condition: Condition) -> bool:
    """Whether a word such as "unread" or "tagged" has the field's name, or its value, inside it."""
    own = words(" ".join([pointers.head(condition.pointer), *condition.values]))
    roots = [word.rstrip("s")[:5] for word in own if len(word) > 2 and word not in ("true", "false")]
    return any(root in word for root in roots for word in words(said))
