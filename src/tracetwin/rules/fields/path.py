from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.fields.inputs import PathValue
from tracetwin.rules.fields.sources import reference_at, telling, varies
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_integer, is_scalar, quoted
from tracetwin.values.ids import is_digits


@dataclass(frozen=True)
class FromPath(Expression):
    """A field holds a value of the path, decoded.

    Example: `POST /projects/atlas/tasks` gives `"project": "atlas"`.
    Near miss: `POST /lists/5/items` gives `"id": 5`, and the other items of list 5 have other ids.
    """

    source: Expression
    number: bool = False

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if not is_scalar(example.value):
            return
        if not (varies(question) or _names_the_parent(question) or _siblings_agree(question)):
            return
        for name, value in example.scene.parameters.items():
            if value == as_text(example.value):
                yield cls(PathValue(name), is_integer(example.value))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        if not self.number or not isinstance(value, str):
            return value
        if not is_digits(value):
            refuse("wrong-type", f"{quoted(value)} was sent where a whole number is due.", 400)
        return int(value)

    def describe(self) -> str:
        return self.source.describe()


def _names_the_parent(question: Question) -> bool:
    """Whether the value is a reference, and the call's path goes through the entity that it refers to."""
    example, reference = telling(question), reference_at(question)
    if reference is None:
        return False
    collection = example.scene.schema.types[reference.target].collection_template.rstrip("/")
    last_step = collection.rpartition("/")[2].partition(".")[0]
    return f"/{last_step}/{as_text(example.value)}/" in example.scene.call.path


def _siblings_agree(question: Question) -> bool:
    """Whether the rows already held in the same collection have the same value."""
    example = telling(question)
    if not (question.type and (row := example.scene.row)):
        return True
    scope = question.type.scope
    siblings = (
        each for each in question.history.rows[row.type] if each.addresses(scope) == row.addresses(scope)
    )
    values = (pointers.get(each.cells, question.pointer) for each in siblings)
    return all(value is UNKNOWN or value == example.value for value in values)
