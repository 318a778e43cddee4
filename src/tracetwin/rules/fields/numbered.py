import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.freshness import are_fresh
from tracetwin.rules.fields.token import Token
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json
from tracetwin.values.ids import alphabet

_NUMBERED = re.compile(r"([0-9]{1,9})([-.:_])([A-Za-z0-9]{8,})")


@dataclass(frozen=True)
class Numbered(Expression):
    """A revision is a count of the entity's writes, joined to a new token.

    Example: a create gives `"rev": "1-72e9f426…"`, and the next update `"2-226526fb…"`.
    Near miss: the number before the dash is the same after every update.
    """

    generated = True

    pointer: str  # to the entity's last revision
    separator: str
    token: Token

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        parts = [found for value in question.values if (found := _parts(value))]
        if len(parts) < len(question.values) or not are_fresh(question):
            return
        token = Token(len(parts[0][3]), alphabet([each[3] for each in parts]))
        if question.purpose != "reply":
            yield cls(question.pointer, parts[0][2], token)
        elif before := question.examples[0].scene.before:
            cells = (cell for cell, value in before.cells.items() if _parts(value))
            yield from (cls(pointers.child("", cell), parts[0][2], token) for cell in cells)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        last = _parts(pointers.get(scene.before.cells, self.pointer)) if scene.before else None
        if scene.before and not last:
            return UNKNOWN
        number = int(last[1]) + 1 if last else 1
        return replace(self.token, prefix=f"{number}{self.separator}").evaluate(scene, seen)

    def describe(self) -> str:
        return "the entity's next revision number, and a new token"


def _parts(value: Json) -> re.Match[str] | None:
    return _NUMBERED.fullmatch(value) if isinstance(value, str) else None
