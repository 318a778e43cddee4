import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.template import Template
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, as_text, canonical, is_scalar

_OPAQUE = re.compile(r'(W/)?"(?=.*[A-Za-z])([^"]{16,128})"')
_TELLING_LENGTH = 8


@dataclass(frozen=True)
class EntityTag(Expression):
    """An opaque `ETag` is a digest of the body, so it changes when the body does, and only then.

    Example: `W/"2ea-BZrekXwmFVIzs4cfUeD0hm8dRZE"`.
    Near miss: `W/"2026-03-02T09:00:00Z"` is the entity's `updated_at`.
    """

    generated = True

    weak: bool
    length: int

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        exchanges = [question.history.exchanges[each.ordinal] for each in question.examples]
        if question.pointer != "/etag" or question.values != [
            e.answer.headers.get("etag") for e in exchanges
        ]:
            return
        tags = [found for value in question.values if (found := _OPAQUE.fullmatch(as_text(value)))]
        if len(tags) < len(exchanges):
            return
        if _is_shown(tags[0][2], exchanges[0].answer.body):
            yield from Template.propose(question)  # before it is taken for a random token
        else:
            yield cls(bool(tags[0][1]), len(tags[0][2]))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        if isinstance(seen, str) and _OPAQUE.fullmatch(seen):
            return seen
        content = b"" if scene.answered is ABSENT else canonical(scene.answered)
        digest = hashlib.shake_256(content).hexdigest(self.length)[: self.length]
        return f'{"W/" * self.weak}"{digest}"'

    def describe(self) -> str:
        return "a digest of the body"


def _is_shown(tag: str, body: Json) -> bool:
    """Whether a tag is a time or a field, which a client may read."""
    texts = (as_text(value) for _, value in pointers.leaves(body) if is_scalar(value))
    return bool(read_clock(tag)) or any(len(text) >= _TELLING_LENGTH and text in tag for text in texts)
