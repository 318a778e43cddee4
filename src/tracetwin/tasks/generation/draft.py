"""A task in the making: its episode, the calls so far, and how its entities are named."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import NamedTuple

from tracetwin.api import Twin
from tracetwin.core.operation import Operation
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.engine.episode import Episode
from tracetwin.tasks.changes import flatten, incidentals_of, own_cells, scene_of
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.finding import Finder
from tracetwin.tasks.playing import Played
from tracetwin.tasks.task import ToolCall
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, JsonObject, as_text, equal, is_scalar
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import stems

_LABEL_WORDS = ("name", "title", "subject", "label", "slug", "path", "body", "text", "content", "description")
_MAX_LABEL = 70
_LABELS_TRIED = 3


class Name(NamedTuple):
    """How an instruction speaks of some rows, and the reads that find them."""

    text: str
    rows: tuple[Row, ...] = ()  # with those that the text mentions on the way
    lookups: tuple[ToolCall, ...] = ()

    def within(self, parent: "Name | None") -> "Name":
        if parent is None:
            return self
        return Name(f"{self.text} in {parent.text}", self.rows + parent.rows, parent.lookups + self.lookups)


@dataclass
class Draft:
    twin: Twin
    episode: Episode
    random: Random
    calls: list[Played] = field(default_factory=list)
    clauses: list[wording.Clause] = field(default_factory=list)
    lookups: list[ToolCall] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    used: set[int] = field(default_factory=set)  # the keys of rows that a later step must leave alone
    written: set[int] = field(default_factory=set)  # and of those that it must not name
    answer: Json = None

    def __post_init__(self) -> None:
        self.schema = self.twin._model.schema
        self._first = self.episode.fork()
        self.start = scene_of(self.schema, self.episode._state)

    @property
    def scene(self) -> Scene:
        return scene_of(self.schema, self.episode._state)

    @cached_property
    def finder(self) -> Finder:
        return Finder(self._first)

    def add(
        self, episode: Episode, calls: Iterable[Played], clause: wording.Clause, names: Iterable[Name]
    ) -> None:
        """Take a step that was tried in a fork."""
        self.episode = episode
        self.calls += calls
        self.clauses.append(clause)
        for name in names:
            self.used.update(row.key for row in name.rows)
            for lookup in name.lookups:
                if lookup not in self.lookups:
                    self.lookups.append(lookup)

    def is_new(self, row: Row) -> bool:
        return self.start.state.row(row.type, row.key) is None

    def free_rows(self, type: str) -> list[Row]:
        """The rows that a step may change."""
        return [row for row in self.episode._state.tables[type] if row.key not in self.used]

    def choose_referents(self, rows: Iterable[Row], count: int = 1) -> list[Row]:
        """Rows for a step to mention. The task's own go first, so that steps build on each other."""
        nameable = [row for row in rows if self.is_new(row) or row.key not in self.written]
        self.random.shuffle(nameable)
        return sorted(nameable, key=lambda row: not self.is_new(row))[:count]

    def parent_reference(self, type: str) -> Reference | None:
        by_path = [reference for reference in self.schema.references_from(type) if reference.by_path]
        return max(by_path, key=lambda reference: len(reference.pointers), default=None)

    def parent_of(self, row: Row) -> Row | None:
        reference = self.parent_reference(row.type)
        return next(iter(self.scene.referents(reference, row)), None) if reference else None

    def siblings(self, row: Row) -> list[Row]:
        """The rows of its collection at the start."""
        reference = self.parent_reference(row.type)
        table = self.start.state.tables[row.type]
        address = next(iter(row.addresses(reference.pointers)), None) if reference else None
        return table.find(reference.pointers, address) if reference and address else list(table)

    def values_of(self, row: Row) -> JsonObject:
        """The fields that a person could speak of, by pointer."""
        incidentals = incidentals_of(self.twin)
        return {
            pointer: value
            for pointer, value in flatten(own_cells(self.start, row)).items()
            if is_field(pointers.head(pointer)) and not incidentals.cover(row.type, pointer)
        }

    def name(self, row: Row, *, inside: Row | None = None) -> Name:
        """As a person would: by its label. By its id only where no read leads from a label to it."""
        type, parent = self.schema.types[row.type], self.parent_of(row)
        if self.is_new(row):
            labels = [wording.spelled(value) for _, value in self._labels(row)[:1]]
            return Name(" ".join([f"the new {wording.noun(row.type)}", *labels]), (row,))
        if type.id_field is None:
            own = Name(f"the {wording.plural(row.type)}", (row,))
        else:
            own = self._by_label(row) or self._by_id(row)
        is_evident = parent is None or (inside is not None and inside.key == parent.key)
        return own.within(None if is_evident or parent is None else self.name(parent))

    def _by_label(self, row: Row) -> Name | None:
        id = pointers.child("", self.schema.types[row.type].id_field or "")
        others = [other for other in self.siblings(row) if other.key != row.key]
        for pointer, value in self._labels(row)[:_LABELS_TRIED]:
            if any(equal(pointers.get(other.cells, pointer), value) for other in others):
                continue
            lookup = None if pointer == id else self.finder.read_showing(row, pointer, value)
            if lookup or pointer == id:
                noun, label = wording.noun(row.type), wording.spelled(value)
                evident = _rank(pointer) < _LABEL_WORDS.index("label") or pointer == id
                text = (
                    f"the {noun} {label}"
                    if evident
                    else f"the {noun} whose {wording.field_name(pointer)} is {label}"
                )
                return Name(text, (row,), (lookup,) if lookup else ())
        return None

    def _by_id(self, row: Row) -> Name:
        id_field = self.schema.types[row.type].id_field or ""
        id = row.cells.get(id_field)
        text = wording.spelled(id if is_scalar(id) else None)
        id_name = wording.field_name(pointers.child("", id_field))
        return Name(f"the {wording.noun(row.type)} with {id_name} {text}", (row,))

    def _labels(self, row: Row) -> list[tuple[str, Json]]:
        """The texts that could name a row, the likeliest first."""
        id_field = self.schema.types[row.type].id_field or ""
        values = self.values_of(row) | {pointers.child("", id_field): row.cells.get(id_field)}
        labels = [
            (at, value) for at, value in values.items() if is_readable(value) and isinstance(value, str)
        ]
        wordy = [(at, value) for at, value in labels if not as_text(value).isdecimal()]
        ranked = sorted(wordy, key=lambda label: (_rank(label[0]), len(pointers.steps(label[0]))))
        return [(at, value) for at, value in ranked if _rank(at) < len(_LABEL_WORDS) or at[1:] == id_field]


def is_readable(value: Json) -> bool:
    """Whether a value is one that a person would type."""
    if not isinstance(value, str):
        return is_scalar(value) and not read_clock(value)
    opaque = is_uuid(value) or is_token(value) or read_clock(value) or "://" in value or "<" in value
    return 0 < len(value) <= _MAX_LABEL and value.isprintable() and value == value.strip() and not opaque


def _rank(pointer: str) -> int:
    named = stems(pointers.head(pointer))
    exact = [rank for rank, word in enumerate(_LABEL_WORDS) if named == {word}]
    return exact[0] if exact else len(_LABEL_WORDS)
