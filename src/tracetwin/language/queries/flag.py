"""Readings that hold for the recorded values alone."""

from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext
from tracetwin.language.queries.matching import RELATIONS
from tracetwin.language.queries.reading import ListRequest, Reading
from tracetwin.language.queries.terms import Texts
from tracetwin.values.data import quoted


@dataclass(frozen=True)
class Inert(Reading):
    """With a recorded value, a parameter changes nothing. Another value of it is refused.

    Example: `format=json` lists what the call without it lists.
    Near miss: `sort=id` lists them in the usual order, which a new entity may upset.
    """

    general = False

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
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

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        request.lifted = True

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

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        request.conditions.append(self.condition)

    def describe(self) -> str:
        return f"keeps those whose {describe_condition(self.condition)}"


def describe_condition(condition: Condition) -> str:
    relation = RELATIONS.get(condition.operator, condition.operator)
    return f"{quoted(condition.pointer)} {relation} {' or '.join(map(quoted, condition.values))}".strip()
