from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.fields.inputs import Element, Sent
from tracetwin.rules.fields.sources import Source, pointers_relate, sources, telling
from tracetwin.rules.fields.structure import Object
from tracetwin.rules.fields.transform import Transform
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, JsonObject, as_text, equal, is_scalar, quoted
from tracetwin.values.text import is_word


@dataclass(frozen=True)
class Expansion(Expression):
    """A sent word is stored as the object that the recording shows for it, on any entity.

    Example: `"status": "planned"` is stored as `{"value": "planned", "label": "Planned"}`.
    Near miss: no entity shows the object for `"flooded"`.
    """

    source: Expression
    objects: dict[str, Json]
    otherwise: Expression | None = None  # how the recorded objects seem to be built from their words

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if not isinstance(example.value, dict) or len(example.value) < 2:
            return
        for source in sources(question, example):
            sent = isinstance(source.expression, Sent | Element) and is_scalar(source.value)
            sent = sent and " " not in str(source.value) and not isinstance(source.value, bool)
            if (
                sent
                and pointers_relate(question.pointer, source.pointer)
                and not _is_spelled_out(question, source)
            ):
                for name, member in example.value.items():
                    if equal(member, source.value) and (objects := _seen(question, example.value, name)):
                        yield cls(source.expression, objects, _pattern(source.expression, objects))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        word = self.source.evaluate(scene)
        if word is None or isinstance(word, Blank):
            return word
        if as_text(word) in self.objects:
            return self.objects[as_text(word)]
        known = ", ".join(map(quoted, self.objects))
        message = f"The recording does not show what {quoted(word)} stands for, only {known}."
        if self.otherwise is None:
            refuse("value-not-accepted", message)
        scene.assume("value-not-accepted", message)
        return self.otherwise.evaluate(scene)

    def pins(self) -> dict[str, tuple[Json, ...]]:
        words = tuple(self.objects)
        return {} if any(map(str.isdecimal, words)) else dict.fromkeys(self.source.members_read(), words)

    def describe(self) -> str:
        return f"the object recorded for {self.source.describe()}"


def _is_spelled_out(question: Question, source: Source) -> bool:
    """Whether the word is one of several members that were sent for the object."""
    holder = pointers.parent(source.pointer)
    sent = pointers.get(telling(question).scene.body, holder)
    return pointers.last_name(holder) == question.name and isinstance(sent, dict) and len(sent) > 1


def _are_labels(objects: dict[str, Json]) -> bool:
    spellings = ((word, member) for word, each in objects.items() for member in each.values())
    return all(is_word(word) and member in (word, word.capitalize()) for word, member in spellings)


def _pattern(source: Expression, objects: dict[str, Json]) -> Expression | None:
    if not _are_labels(objects):
        return None
    word, sample = next(iter(objects.items()))
    label = Transform(source, ("capitalised",))
    return Object({name: source if member == word else label for name, member in sample.items()})


def _seen(question: Question, sample: JsonObject, key: str) -> dict[str, Json]:
    """The objects like a sample that entities of the type show, by one of their members."""
    rows = question.history.rows[question.type.name] if question.type else []
    elsewhere = [value for row in rows for _, value in pointers.walk(row.cells)] if len(sample) > 2 else []
    keys = {row.key for row in rows}
    written = (cells for (_, key), cells in question.history.outcomes.items() if key in keys)
    here = [
        *question.values,
        *question.held,
        *(v for cells in written for v in pointers.gather(cells, question.pointer)),
    ]
    objects: dict[str, Json] = {}
    for value in [*here, *elsewhere]:
        if isinstance(value, dict) and value.keys() == sample.keys():
            objects.setdefault(as_text(value[key]), value)
    # Words recur. Where each entity has an object of its own, it is built from the call.
    found = [
        value
        for value in [*question.held, *elsewhere]
        if isinstance(value, dict) and value.keys() == sample.keys()
    ]
    return objects if len(objects) < len(found) or _are_labels(objects) else {}
