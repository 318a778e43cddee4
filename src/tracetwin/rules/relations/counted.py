"""What a counter may count, and how well its name says so."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Question
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.rules.relations.links import tree_references
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, as_text, is_empty, quoted
from tracetwin.values.text import is_word, stems

COUNTING_WORDS = frozenset({"count", "counter", "total", "num", "number", "n", "nb", "item", "size"})
_MAX_STATES = 6


@dataclass(frozen=True)
class Counted:
    """The rows of one type that a counter counts."""

    reference: Reference  # with no pointers, every row of the type
    where: tuple[str, ...] = ()  # a pointer, if only some rows count
    equals: tuple[str, ...] = ()
    below: Reference | None = None  # the tree, if those of an entity's descendants count too

    def count(self, scene: Scene) -> int | None:
        """None if the state does not say."""
        table = scene.state.tables[self.reference.type]
        at = (*self.reference.pointers, *self.where)
        if not scene.knows_members(self.reference.type) or table.has_unknown(at):
            return None
        if scene.state.unknown and any(
            (self.reference.type, pointers.head(p)) in scene.state.unknown for p in at
        ):
            return None
        if not self.reference.pointers:
            return table.count(at, self.equals)
        total = 0
        for row in self._holders(scene):
            for address in row.addresses(self.reference.target_pointers):
                if address is None:
                    return None
                total += table.count(at, (*address, *self.equals))
        return total

    def _holders(self, scene: Scene) -> list[Row]:
        assert scene.row
        rows, keys = [scene.row], {scene.row.key}
        for row in rows if self.below else ():
            assert self.below
            children = [child for child in scene.referrers(self.below, row) if child.key not in keys]
            keys.update(child.key for child in children)
            rows += children
        return rows

    def words(self) -> frozenset[str]:
        """Those that a name for this count would use."""
        kind = stems(self.reference.type)
        if self.reference.type == self.reference.target:
            kind |= {"child", "children", "reply", "sub", "descendant"}
        return kind

    def is_state_named(self, name: frozenset[str]) -> bool:
        """As `open_issues` names "open", and `unread` a flag `read` that is off."""
        if self.equals[0] not in ("true", "false"):
            return not name.isdisjoint(stems(self.equals[0]))
        flag = stems(self.where[0]) - {"is", "has"}
        prefixes = ("",) if self.equals[0] == "true" else ("un", "in", "non", "not")
        return any(prefix + word in name for prefix in prefixes for word in flag)

    def describe(self) -> str:
        states = "".join(
            f" with {quoted(at)} {quoted(v)}" for at, v in zip(self.where, self.equals, strict=True)
        )
        return self.reference.type + states + (", with those of its descendants" if self.below else "")


def guesses(question: Question) -> Iterator[tuple[Counted, ...]]:
    """The simplest first."""
    plain = list(_plain(question))
    yield from ((each,) for each in plain)
    scene, referring = question.examples[0].scene, tuple(each for each in plain if each.reference.pointers)
    if len({each.reference.type for each in referring}) == len(referring) > 1:
        yield referring
    for tree in tree_references(scene.schema, scene.row.type) if scene.row else ():
        yield from ((replace(each, below=tree),) for each in referring)
    for each in plain:
        for pointer, state in _states(question, each.reference.type):
            yield (replace(each, where=(pointer,), equals=(state,)),)


def _plain(question: Question) -> Iterator[Counted]:
    scene = question.examples[0].scene
    if scene.row and scene.schema.types[scene.row.type].id_field:
        yield from map(Counted, scene.schema.references_to(scene.row.type))
    elif scene.page and question.type:
        yield Counted(Reference(question.type.name, (), "", ()))
    elif scene.row:
        listed = (type for type in scene.schema.types.values() if type.id_field)
        yield from (Counted(Reference(type.name, (), "", ())) for type in listed)


def _states(question: Question, type: str) -> list[tuple[str, str]]:
    """Each flag or status of a type, with each value that it took."""
    if ("states", type) not in question.memo:
        history, schema = question.history, question.examples[0].scene.schema
        keys = {row.key for row in history.rows[type]}
        versions = [row.cells for row in history.rows[type]]
        versions += [cells for (_, key), cells in history.outcomes.items() if key in keys]
        cells = dict.fromkeys(cell for version in versions for cell in version)
        naming = {reference.cell for reference in schema.references_from(type)}
        places = [pointers.child("", cell) for cell in cells if is_field(cell) and cell not in naming]
        question.memo["states", type] = [
            (pointer, state)
            for place in places
            for pointer in (place, f"{place}/value")
            for state in _few_words([pointers.get(version, pointer) for version in versions])
        ]
    states: list[tuple[str, str]] = question.memo["states", type]
    return states


def _few_words(values: list[Json]) -> list[str]:
    values = [value for value in values if value is False or not (value is UNKNOWN or is_empty(value))]
    if values and all(isinstance(value, bool) for value in values):
        return ["true", "false"]
    if not all(map(is_word, values)):
        return []
    states = list(dict.fromkeys(map(as_text, values)))
    return states if len(states) < min(len(values), _MAX_STATES) else []
