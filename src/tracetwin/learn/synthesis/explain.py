"""The one judge of guesses about values."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from tracetwin.core.evidence import Example, History, Purpose, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Stop
from tracetwin.core.schema import EntityType
from tracetwin.rules.fields.doubts import Agreed
from tracetwin.rules.rulebook import EXPRESSIONS
from tracetwin.values.data import UNKNOWN

# Guesses are drawn from, and tested on, this many examples. The gate then tests the winner on all.
MAX_EXAMPLES = 60

Guess = TypeVar("Guess")


@dataclass(frozen=True)
class Explainer:
    history: History

    def question(
        self,
        purpose: Purpose,
        pointer: str,
        examples: list[Example],
        type: EntityType | None,
        settled: frozenset[str] | None = None,
    ) -> Question:
        known = [example for example in examples if example.value is not UNKNOWN]
        # The calls of a write are sampled already, and so that every outline of body is among them.
        chosen = known if purpose in ("create", "update") else sample(known)
        return Question(purpose, pointer, chosen, type, self.history, self.answer, settled)

    def explain(
        self, purpose: Purpose, pointer: str, examples: list[Example], type: EntityType | None
    ) -> Expression | None:
        return self.answer(self.question(purpose, pointer, examples, type))

    def answer(self, question: Question) -> Expression | None:
        return first_survivor(question, EXPRESSIONS[question.purpose])


def first_survivor(question: Question, rules: tuple[type[Expression], ...]) -> Expression | None:
    """The first guess that the examples do not contradict, with any rivals that they do not either."""
    if any(example.value is UNKNOWN for example in question.examples):
        question = replace(
            question, examples=[each for each in question.examples if each.value is not UNKNOWN]
        )
    for rule in rules if question.examples else ():
        for guess in guesses(rule.propose(question)):
            if question.survives(guess):
                rivals = tuple(filter(question.survives, guess.rivals(question)))
                return Agreed((guess, *rivals)) if rivals else guess
    return None


def guesses(proposals: Iterable[Guess]) -> Iterator[Guess]:
    """A rule's proposals, up to the first that it would refuse to evaluate."""
    with suppress(Stop):
        yield from proposals


def sample(examples: list[Example]) -> list[Example]:
    step = -(-len(examples) // MAX_EXAMPLES)
    return examples[::step] if step > 1 else examples
