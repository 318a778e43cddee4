"""Children that live in an array of their parent's, and that calls name by their own ids."""

from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, is_integer, is_scalar, quoted


@dataclass(frozen=True)
class ChildId(Expression):
    """The next number among the children of all parents. Those of one call are numbered in turn.

    Example: the steps of all recipes have the ids 1 to 7, and a new recipe's two steps get 8 and 9.
    """

    generated = True

    pointer: str  # such as "/steps/*/id"

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if is_integer(seen):
            return seen  # the children of parents that no read showed have used up numbers too
        assert context.row
        table = context.state.tables[context.row.type]
        ids = (id for row in table for id in pointers.gather(row.cells, self.pointer) if is_integer(id))
        arrays = (value for _, value in pointers.walk(context.body) if isinstance(value, list))
        places = (n for array in arrays for n, element in enumerate(array) if element is context.element)
        return max(ids, default=0) + 1 + next(places, 0) + context.value_source.counter_offset

    def describe(self) -> str:
        return "the next number among all children"


@dataclass(frozen=True)
class Child(Expression):
    """One child of the row in hand: the one that the call names, or else the last.

    Example: `PATCH /recipes/5/steps/9` answers with step 9, and `POST /recipes/5/steps` with the new step.
    """

    pointer: str  # to the array
    id: Expression | None = None

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        children = context.value(context.row, self.pointer) if context.row else ABSENT
        if not isinstance(children, list) or not children:
            return UNKNOWN
        return children[_place_of(context, children, self.id) if self.id else -1]

    def cells_read(self) -> tuple[str, ...]:
        return (pointers.head(self.pointer),)

    def describe(self) -> str:
        which = f"whose id is {self.id.describe()}" if self.id else "that is last"
        return f"the one of {quoted(self.pointer)} {which}"


@dataclass(frozen=True)
class ChangedChild(Expression):
    """The children as they were, with the one that the call names changed or taken out.

    Example: `PATCH /recipes/5/steps/9 {"text": "Stir"}` sets the text of step 9.
    """

    pointer: str  # to the array
    id: Expression
    changes: dict[str, Expression] | None  # a member whose rule gives nothing is kept; None removes the child

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if not isinstance(children := context.held_before(self.pointer), list):
            return UNKNOWN
        place = _place_of(context, children, self.id)
        if self.changes is None:
            return [*children[:place], *children[place + 1 :]]
        child: JsonObject = dict(children[place])
        for name, rule in self.changes.items():
            shown = pointers.get(seen, pointers.child(f"/{place}", name))
            if (value := rule.evaluate(replace(context, element=children[place]), shown)) is UNKNOWN:
                return UNKNOWN
            if value is not ABSENT:
                child[name] = value
        return [*children[:place], child, *children[place + 1 :]]

    def describe(self) -> str:
        which = f"the one whose id is {self.id.describe()}"
        if self.changes is None:
            return f"what it was, without {which}"
        changes = "; ".join(f"{quoted(name)}: {rule.describe()}" for name, rule in self.changes.items())
        return f"what it was, with {{{changes}}} in {which}"


def place_of(children: list[Json], id: Json) -> int | None:
    ids = [child.get("id") if isinstance(child, dict) else None for child in children]
    return next((n for n, own in enumerate(ids) if is_scalar(own) and as_text(own) == as_text(id)), None)


def _place_of(context: EvalContext, children: list[Json], id: Expression) -> int:
    named = id.evaluate(context)
    if not is_scalar(named) or (place := place_of(children, named)) is None:
        refuse(
            "unknown-entity", f"No child has the id {quoted(named)}, and no recorded call shows the answer."
        )
    return place
