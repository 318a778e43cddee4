import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.sources import sources, telling
from tracetwin.values.data import ABSENT, Json, quoted
from tracetwin.values.text import slug

# Applications keep, drop or spell out these, each in its own way.
_TREATED_VARIOUSLY = re.compile(r"[^\x00-\x7f]|_|\w['./]\w")


@dataclass(frozen=True)
class Slug(Expression):
    """A field is the slug of a text: lower case, with hyphens between the words.

    Example: `"title": "Nuts & Bolts"` gives `"slug": "nuts-bolts"`.
    Near miss: `"Crème"` could give `creme`, `crme` or `cr-me`, so it is in doubt.
    """

    source: Expression

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if isinstance(example.value, str) and example.value:
            for source in sources(question, example):
                text = source.value
                if isinstance(text, str) and text != example.value and slug(text) == example.value:
                    yield cls(source.expression)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        text = self.source.evaluate(scene)
        if not isinstance(text, str):
            return text
        if seen is ABSENT and (_TREATED_VARIOUSLY.search(text) or not slug(text)):
            scene.assume("in-doubt", f"The recording does not show what the slug of {quoted(text)} would be.")
        return slug(unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())

    def describe(self) -> str:
        return f"the slug of {self.source.describe()}"
