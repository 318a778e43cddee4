"""A function of other expressions."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression
from tracetwin.language.functions import FUNCTIONS
from tracetwin.language.functions.function import Doubtful, UnfitValueError
from tracetwin.values.data import ABSENT, Json, JsonObject, quoted


@dataclass(frozen=True)
class Apply(Expression):
    """A function of the table below, applied to other values.

    Example: `"title": "Nuts & Bolts"` gives `"code": "NUTS-BOLTS"`, as a slug and then in upper case.
    """

    function: str
    arguments: tuple[Expression, ...]
    options: JsonObject = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.function not in FUNCTIONS:
            raise ValueError(f"it names the unknown function {quoted(self.function)}")

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        function = FUNCTIONS[self.function]
        values = [argument.evaluate(context) for argument in self.arguments[:-1]]
        values.append(self.arguments[-1].evaluate(context, function.last_part(seen, *values)))
        try:
            result = function.compute(*values, **self.options)
        except UnfitValueError as error:
            refuse("value-not-accepted", str(error))
        if not isinstance(result, Doubtful):
            return result
        if not result.is_likely and not context.is_recorded:
            refuse("in-doubt", result.why)
        context.doubt(result.why)
        return result.value

    def fixed(self) -> tuple[Json, ...]:
        return tuple(self.options.get("texts", ()))

    def describe(self) -> str:
        arguments = [argument.describe() for argument in self.arguments]
        options = {name: quoted(value) for name, value in self.options.items()}
        options["texts"] = quoted("{}".join(self.fixed()))
        return FUNCTIONS[self.function].phrase.format(*arguments, all=", ".join(arguments), **options)


def applied(function: str, *arguments: Expression, **options: Json) -> Expression:
    return Apply(function, arguments, options)


def template(texts: Sequence[str], values: Sequence[Expression]) -> Expression:
    """A text around values. `texts` stand before each value, and after the last."""
    return applied("template", *values, texts=list(texts))
