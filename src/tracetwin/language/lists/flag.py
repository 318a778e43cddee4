"""Readings that hold for the recorded values alone."""

from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, refuse
from tracetwin.language.lists.matching import describe_condition
from tracetwin.language.lists.reading import ListRequest, Reading
from tracetwin.language.lists.terms import Texts
from tracetwin.values.data import quoted


@dataclass(frozen=True)
class Flag(Reading):
    """A recorded value stands for an unspoken condition, lifts the default one, or does nothing.

    Example: `is:unread` lists the messages whose `Read` is false, `state=all` also lists the closed issues,
    and `format=json` lists what the call without it lists.
    Near miss: `view=mine` lists two entities that share a colour, and no word links the two.
    """

    general = False

    condition: Condition | None = None
    lifts: bool = False

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        request.conditions += [self.condition] if self.condition else []
        request.lifted |= self.lifts

    def describe(self) -> str:
        if self.condition:
            return f"keeps those whose {describe_condition(self.condition)}"
        return "lifts the default filter" if self.lifts else "changes nothing"


@dataclass(frozen=True)
class OddValue(Reading):
    """A recorded value did something that no reading explains. It is refused, and other values are not.

    Example: `genre=facts` lists two genres, where `genre=craft` lists one.
    """

    general = False
    is_known = False

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        refuse("query-not-accepted", f"No rule explains the recorded answer to {quoted(','.join(texts))}.")

    def describe(self) -> str:
        return "is not explained"


NO_EFFECT = Flag()
