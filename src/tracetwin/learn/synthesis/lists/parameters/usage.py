"""The evidence that the meanings of a parameter are proposed from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tracetwin.core.context import EvalContext
from tracetwin.core.schema import EntityType, Schema
from tracetwin.core.state import Row
from tracetwin.language.queries.reading import Reading
from tracetwin.language.queries.terms import Texts
from tracetwin.values.data import Json, JsonObject

Fields = dict[str, list[Json]]  # by pointer, some of the values that a type's rows hold there
# Ranks. A parameter does nothing unless its name, or else the evidence, says otherwise.
NAMED, IDLE, UNNAMED = 0, 20, 40


@dataclass(frozen=True)
class Trial:
    """One recorded use of a parameter."""

    context: EvalContext
    texts: Texts
    listed: list[Row]
    left_out: list[Row]  # the rows that nothing but this parameter can have kept out
    objects: list[JsonObject]  # as the answer shows the rows listed


@dataclass(frozen=True)
class Usage:
    """All that a recording shows of one parameter."""

    name: str
    trials: list[Trial]
    type: EntityType
    schema: Schema
    fields: Fields
    named_only: bool = False  # whether a rule may spare itself the guesses ranked UNNAMED or worse

    @property
    def texts(self) -> list[str]:
        return [text for trial in self.trials for text in trial.texts]


# Each guess has a rank. Of those that survive, the lowest ranked are kept as rivals.
Guesses = Iterator[tuple[int, Reading]]
Proposer = Callable[[Usage], Guesses]
