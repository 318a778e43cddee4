import base64
import hashlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import is_field
from tracetwin.rules.fields.sources import telling
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_empty
from tracetwin.values.text import words

_ALGORITHMS: dict[str, Callable[[bytes], bytes]] = {
    "MD5": lambda data: hashlib.md5(data, usedforsecurity=False).digest(),
    "SHA-1": lambda data: hashlib.sha1(data, usedforsecurity=False).digest(),
    "SHA-256": lambda data: hashlib.sha256(data).digest(),
    "BLAKE2b-256": lambda data: hashlib.blake2b(data, digest_size=32).digest(),
}
_SEPARATORS = ("", ":", "|", "\n")
_MAX_CANDIDATES = 6
_MAX_INPUTS = 4
_WORDS = frozenset({"hash", "digest", "checksum", "signature", "sha", "md"})


def names_a_digest(name: str) -> bool:
    return not _WORDS.isdisjoint(words(name))


@dataclass(frozen=True)
class Digest(Expression):
    """A field is the digest of several others, joined.

    Example: `"hash"` is the SHA-256 of the name, the description and each label, in Base64.
    Near miss: a field that was empty on every entity may be an input too, so it must stay empty.
    """

    algorithm: str
    in_base64: bool
    cells: tuple[str, ...]
    separator: str
    silent: tuple[str, ...]  # the cells that were always empty

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if question.asked_by or not names_a_digest(question.name) or not example.scene.row:
            return
        cells = {
            cell: value
            for cell, value in example.scene.row.cells.items()
            if is_field(cell) and cell in (question.settled or ())
        }
        rows = [each.scene.row.cells for each in question.examples if each.scene.row]
        silent = tuple(cell for cell in cells if all(is_empty(row.get(cell)) for row in rows))
        texts = [cell for cell, value in cells.items() if _texts(value) and not read_clock(value)]
        for count in range(1, _MAX_INPUTS + 1):
            for inputs in itertools.permutations(texts[:_MAX_CANDIDATES], count):
                for algorithm, in_base64, separator in itertools.product(
                    _ALGORITHMS, (False, True), _SEPARATORS
                ):
                    rule = cls(algorithm, in_base64, inputs, separator, silent)
                    if rule._of([cells[cell] for cell in inputs]) == example.value:
                        yield rule

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        values = [scene.field(scene.row, cell) for cell in self.cells]
        others = [scene.field(scene.row, cell) for cell in self.silent]
        if any(_texts(value) is None for value in values) or UNKNOWN in others:
            return UNKNOWN
        return self._of(values) if all(map(is_empty, others)) else UNKNOWN

    def _of(self, values: list[Json]) -> str:
        joined = self.separator.join(text for value in values for text in _texts(value) or ())
        digest = _ALGORITHMS[self.algorithm](joined.encode())
        return base64.b64encode(digest).decode() if self.in_base64 else digest.hex()

    def cells_read(self) -> tuple[str, ...]:
        return self.cells

    def describe(self) -> str:
        return f"the {self.algorithm} of {', '.join(self.cells)}"


def _texts(value: Json) -> list[str] | None:
    """What a value adds to the input. A map adds its keys and values, in the order of the keys."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict) and all(isinstance(each, str) for each in value.values()):
        return [text for pair in sorted(value.items()) for text in pair]
    return [] if value is None else None
