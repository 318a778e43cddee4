"""Values that follow the chain of an entity's parents."""

from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.rules.fields.template import Template
from tracetwin.rules.relations.links import tree_references
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_empty, is_integer, is_scalar, quoted
from tracetwin.values.text import stems

_DEPTH_WORDS = frozenset({"depth", "level", "generation", "tier", "indent"})
_SEPARATORS = ("/", " / ", " > ", ".", ":", "::", "\\", " - ", " » ", ",", "-")
_ENOUGH_WITHOUT_A_NAME = 6


@dataclass(frozen=True)
class Depth(Expression):
    """A number says how far an entity is from the root of its tree.

    Example: `"depth"` is 0 on regions with no parent, and 1 on their children.
    Near miss: `"rank"` is 0 on the one root and 1 on its one child.
    """

    tree: Reference
    at_root: int

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not all(map(is_integer, question.values)) or len(set(question.values)) < 2:
            return
        witnesses = {each.scene.row.key for each in question.examples if each.scene.row}
        if len(witnesses) >= _ENOUGH_WITHOUT_A_NAME or not _DEPTH_WORDS.isdisjoint(stems(question.name)):
            yield from (cls(tree, at_root) for tree in _trees(question) for at_root in (0, 1))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        chain = _chain(scene, self.tree)
        return self.at_root + len(chain) - 1 if chain else UNKNOWN

    def describe(self) -> str:
        return f"its depth in the tree of {self.tree.type}"


@dataclass(frozen=True)
class Lineage(Expression):
    """A text joins one field of each of an entity's ancestors, and its own.

    Example: `"link": "/category/vegetables/salads/"` on the child `salads` of `vegetables`.
    Near miss: the path stays as it was when a recorded call moves the entity.
    """

    tree: Reference
    pointer: str
    separator: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not all(isinstance(value, str) for value in question.values):
            return
        for tree in _trees(question):
            nested = (each for each in reversed(question.examples) if len(_chain(each.scene, tree)) > 1)
            if example := next(nested, None):
                yield from cls._found_in(example, tree, question.settled)

    @classmethod
    def _found_in(
        cls, example: Example, tree: Reference, settled: frozenset[str] | None
    ) -> Iterator[Expression]:
        assert example.scene.row
        for cell, value in example.scene.row.cells.items():
            readable = is_field(cell) and (settled is None or cell in settled)
            if not readable or not is_scalar(value) or value == "" or as_text(value) not in example.value:
                continue
            for separator in _SEPARATORS:
                lineage = cls(tree, pointers.child("", cell), separator)
                if isinstance(text := lineage.evaluate(example.scene), str) and text in example.value:
                    before, _, after = example.value.rpartition(text)
                    yield Template((before, after), (lineage,)) if before or after else lineage

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        names = [scene.value(row, self.pointer) for row in reversed(_chain(scene, self.tree))]
        return self.separator.join(map(as_text, names)) if names and all(map(is_scalar, names)) else UNKNOWN

    def describe(self) -> str:
        return f"{quoted(self.pointer)} of each ancestor and its own, joined by {quoted(self.separator)}"


def _trees(question: Question) -> list[Reference]:
    scene = question.examples[0].scene
    return tree_references(scene.schema, scene.row.type) if scene.row else []


def _chain(scene: Scene, tree: Reference) -> list[Row]:
    """The row in hand, its parent, and so on to the root. Empty if one of them is not known."""
    assert scene.row
    chain = {scene.row.key: (row := scene.row)}
    while parents := scene.referents(tree, row):
        if (row := parents[0]).key in chain:
            refuse("in-doubt", f"One of the {tree.type} would be its own ancestor.")
        chain[row.key] = row
    parent = pointers.get(row.cells, tree.pointers[-1])
    return list(chain.values()) if parent is not UNKNOWN and (is_empty(parent) or parent == 0) else []
