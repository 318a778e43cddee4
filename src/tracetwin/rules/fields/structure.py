from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.constant import Constant
from tracetwin.values.data import ABSENT, UNKNOWN, Json, quoted

_MAX_MEMBERS = 200
_MAX_ELEMENTS = 12


@dataclass(frozen=True)
class Object(Expression):
    """Each member of an object has a rule of its own.

    Example: `"audit": {"touchedAt": "…", "channel": "api"}` is a clock and a constant.
    Near miss: the time inside moves with some updates and not with others.
    """

    members: dict[str, Expression]

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not all(isinstance(value, dict) for value in question.values):
            return
        names = dict.fromkeys(name for value in question.values for name in value)
        members = {}
        for name in list(names)[:_MAX_MEMBERS]:
            examples = (replace(each, value=each.value.get(name, ABSENT)) for each in question.examples)
            if not (expression := question.ask(cls, examples, name)):
                return
            members[name] = expression
        if not all(isinstance(member, Constant) for member in members.values()):
            yield cls(members)
        elif question.purpose == "create":
            yield Constant(question.values[0])

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        shown = seen if isinstance(seen, dict) else {}
        result = {}
        for name, expression in self.members.items():
            value = expression.evaluate(scene, shown.get(name, ABSENT))
            if value is UNKNOWN:
                return UNKNOWN
            if value is not ABSENT:
                result[name] = value
        return result

    def describe(self) -> str:
        return (
            "{" + "; ".join(f"{quoted(name)}: {each.describe()}" for name, each in self.members.items()) + "}"
        )


@dataclass(frozen=True)
class Array(Expression):
    """Each element of an array of fixed length has a rule of its own.

    Example: `"self": [{"href": "/posts/12"}]` holds a template.
    Near miss: the array is longer in another call.
    """

    elements: tuple[Expression, ...]

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        lengths = {len(value) if isinstance(value, list) else 0 for value in question.values}
        if len(lengths) > 1 or not 0 < (length := lengths.pop()) <= _MAX_ELEMENTS:
            return
        if all(not each.scene.row and len(each.scene.rows) == length for each in question.examples):
            return  # it has an element for each target, and another call has more
        elements = []
        for index in range(length):
            examples = (replace(each, value=each.value[index]) for each in question.examples)
            if not (expression := question.ask(cls, examples, str(index))):
                return
            elements.append(expression)
        if not all(isinstance(element, Constant) for element in elements):
            yield cls(tuple(elements))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        fits = isinstance(seen, list) and len(seen) == len(self.elements)
        values = [each.evaluate(scene, seen[n] if fits else ABSENT) for n, each in enumerate(self.elements)]
        return (
            UNKNOWN if any(value is UNKNOWN for value in values) else [v for v in values if v is not ABSENT]
        )

    def describe(self) -> str:
        return "[" + "; ".join(element.describe() for element in self.elements) + "]"
