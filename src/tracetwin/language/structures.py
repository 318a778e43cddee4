"""Objects and arrays, built from their parts."""

from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Expression, parts_of
from tracetwin.values.data import ABSENT, UNKNOWN, Json, quoted


@dataclass(frozen=True)
class Object(Expression):
    """Each member of an object has a rule of its own.

    Example: `"audit": {"touchedAt": "…", "channel": "api"}` is a clock and a constant.
    """

    members: dict[str, Expression]

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        shown = seen if isinstance(seen, dict) else {}
        result = {}
        for name, expression in self.members.items():
            value = expression.evaluate(context, shown.get(name, ABSENT))
            if value is UNKNOWN:
                return UNKNOWN
            if value is not ABSENT:
                result[name] = value
        return result

    def by_member(self) -> dict[str, Expression]:
        return self.members

    def describe(self) -> str:
        return (
            "{" + "; ".join(f"{quoted(name)}: {part.describe()}" for name, part in self.members.items()) + "}"
        )


@dataclass(frozen=True)
class Array(Expression):
    """Each element of an array of fixed length has a rule of its own.

    Example: `"self": [{"href": "/posts/12"}]` holds a template.
    """

    elements: tuple[Expression, ...]

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        fits = isinstance(seen, list) and len(seen) == len(self.elements)
        values = [part.evaluate(context, seen[n] if fits else ABSENT) for n, part in enumerate(self.elements)]
        return (
            UNKNOWN if any(value is UNKNOWN for value in values) else [v for v in values if v is not ABSENT]
        )

    def describe(self) -> str:
        return "[" + "; ".join(element.describe() for element in self.elements) + "]"


@dataclass(frozen=True)
class Each(Expression):
    """An array is made from another, element by element.

    Example: `"tags": [4, 1]` is stored as `[{"id": 4}, {"id": 1}]`.
    """

    source: Expression
    element: Expression
    empty: Json = ABSENT  # what stands for no elements, if not an empty array

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        array = self.source.evaluate(context)
        if not isinstance(array, list):
            return array
        fits = isinstance(seen, list) and len(seen) == len(array)
        values = [
            self.element.evaluate(replace(context, element=element), seen[index] if fits else ABSENT)
            for index, element in enumerate(array)
        ]
        if any(value is UNKNOWN or value is ABSENT for value in values):
            return UNKNOWN
        return values if values or self.empty is ABSENT else self.empty

    def elements_read(self) -> dict[str, tuple[str, ...]]:
        arguments = filter(None, (part.argument() for part in parts_of(self.element)))
        inner = tuple(argument.name for argument in arguments if argument.place == "element")
        return dict.fromkeys(self.source.members_read(), inner)

    def describe(self) -> str:
        return f"for each of {self.source.describe()}, {self.element.describe()}"
