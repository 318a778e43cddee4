"""A task in the making: its episode, the steps so far, and how its entities are named."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from tracetwin.api import Twin
from tracetwin.core.context import EvalContext
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.engine.episode import Episode
from tracetwin.tasks.changes import context_of, flatten, own_cells
from tracetwin.tasks.finding import Finder, Found, Sighting, finder_of
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.forms import Form
from tracetwin.tasks.incidentals import incidentals_of
from tracetwin.tasks.playing import Played, written_rows
from tracetwin.tasks.readers import parents_of
from tracetwin.tasks.targets import either
from tracetwin.tasks.task import ToolCall
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, JsonObject, as_text, equal, is_scalar
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import is_word, stems

_EVIDENT_LABELS = ("name", "title", "subject", "label")
_LABEL_WORDS = (
    *_EVIDENT_LABELS,
    *"username login email code sku plate ref reference slug path".split(),
    *"what body text content description".split(),
)
_MAX_LABEL = 70
_LABELS_TRIED = 3
_LARGE_TABLE = 100


class Name(NamedTuple):
    """How an instruction speaks of some rows, and the reads that find them."""

    text: str
    rows: tuple[Row, ...] = ()  # with those that the text mentions on the way
    lookups: tuple[ToolCall, ...] = ()
    worked_out: tuple[tuple[int, Sighting], ...] = ()  # the rows, by key, that only the lookups can tell
    twists: int = 0  # how often the agent must compare or reckon, and not only look up

    def saying(self, text: str, *others: "Name | None") -> "Name":
        """Another text, which needs all that this name and some others need."""
        names = [*(other for other in others if other), self]
        return Name(
            text,
            tuple(row for name in names for row in name.rows),
            tuple(lookup for name in names for lookup in name.lookups),
            tuple(pair for name in names for pair in name.worked_out),
            sum(name.twists for name in names),
        )

    def within(self, parent: "Name | None") -> "Name":
        return self.saying(f"{self.text} in {parent.text}", parent) if parent else self


class Origin(NamedTuple):
    """The cell that an argument's value was taken from."""

    twin: str
    row: Row
    pointer: str


class Write(NamedTuple):
    played: Played
    origins: dict[str, Origin]  # by the pointer of the argument


class Step(NamedTuple):
    """Something to ask for, and the fork in which it was done."""

    episode: Episode
    writes: Sequence[Write]
    clause: wording.Clause
    names: Sequence[Name]
    form: Form | None = None
    answer: Json = None


@dataclass
class Draft:
    twin: Twin
    episode: Episode
    random: Random
    twin_name: str = ""  # if the task spans several
    steps: list[Step] = field(default_factory=list)
    lookups: list[ToolCall] = field(default_factory=list)
    worked_out: dict[int, Sighting] = field(default_factory=dict)
    twists: int = 0
    used: set[int] = field(default_factory=set)  # the keys of rows that a later step must leave alone
    written: set[int] = field(default_factory=set)  # and of those that it must not name
    written_types: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.schema, self._first = self.twin._model.schema, self.episode._state
        self.start = context_of(self.schema, self._first)

    @property
    def context(self) -> EvalContext:
        return context_of(self.schema, self.episode._state)

    @property
    def finder(self) -> Finder:
        return finder_of(self.twin, self._first)

    @property
    def calls(self) -> list[Played]:
        return [write.played for step in self.steps for write in step.writes]

    def take(self, step: Step | None) -> bool:
        """Add a step, if there is one."""
        if step is None:
            return False
        self.episode = step.episode
        self.steps.append(step)
        for name in step.names:
            self.mention(name)
        for old, new in (pair for write in step.writes for pair in written_rows(write.played)):
            self.written_types.add(either((old, new)).type)
            self.written.update([old.key] if old else [])
        self.used |= self.written
        return True

    def mention(self, name: Name) -> None:
        self.used.update(row.key for row in name.rows if not self.is_new(row))
        self.worked_out.update(name.worked_out)
        self.twists += name.twists
        for lookup in name.lookups:
            if lookup not in self.lookups:
                self.lookups.append(lookup)

    def is_new(self, row: Row) -> bool:
        return self._first.row(row.type, row.key) is None

    def any_row(self, type: str) -> Row | None:
        """A row of the start that a step may change."""
        rows = self.some_rows(type, len(self.used) + 3)
        return next((row for row in rows if row.key not in self.used and not self.is_new(row)), None)

    def some_rows(self, type: str, count: int) -> list[Row]:
        """Rows in a random order. In a large table, guessing keys costs less than listing them."""
        state = self.episode._state
        rows = state.tables[type].rows
        if len(rows) < max(_LARGE_TABLE, 4 * count):
            return [rows[key] for key in self.random.sample(sorted(rows), min(len(rows), count))]
        found: dict[int, Row] = {}
        while len(found) < count:
            if (key := self.random.randrange(state.next_key)) in rows:
                found[key] = rows[key]
        return list(found.values())

    def new_rows(self, type: str) -> list[Row]:
        table = self.episode._state.tables[type]
        keys = table.keys_that_may_differ(self._first.tables[type])
        return [table.rows[key] for key in keys if key in table.rows and self.is_new(table.rows[key])]

    def choose_referents(self, rows: Sequence[Row], count: int = 1) -> list[Row]:
        """Rows for a step to mention. The task's own go first, so that steps build on each other."""
        drawn = self.random.sample(rows, min(len(rows), count + len(self.written)))
        own = [row for row in rows[-3:] if self.steps and self.is_new(row)]
        nameable = {row.key: row for row in (*own, *drawn) if self.is_new(row) or row.key not in self.written}
        return list(nameable.values())[:count]

    def parent_reference(self, type: str) -> Reference | None:
        return parents_of(self.twin).get(type)

    def parent_of(self, row: Row) -> Row | None:
        reference = self.parent_reference(row.type)
        return next(iter(self.context.referents(reference, row)), None) if reference else None

    def siblings(self, row: Row, pointer: str = "", value: Json = None) -> list[Row]:
        """The rows of its collection at the start, or those of them that hold a value."""
        reference = self.parent_reference(row.type)
        at = reference.pointers if reference else self.schema.types[row.type].scope
        address = next(iter(row.addresses(at)), None) or ()
        at = at[: len(address)]
        table = self._first.tables[row.type]
        return table.find((*at, pointer), (*address, as_text(value))) if pointer else table.find(at, address)

    def values_of(self, row: Row) -> JsonObject:
        """The fields that a person could speak of, by pointer."""
        incidentals = incidentals_of(self.twin)
        return {
            pointer: value
            for pointer, value in flatten(own_cells(self.start, row)).items()
            if is_field(pointers.head(pointer)) and not incidentals.cover(row.type, pointer)
        }

    def plain_fields(self, row: Row) -> list[tuple[str, Json]]:
        """Those of them that are short, and no ids."""
        references = {reference.cell for reference in self.schema.references_from(row.type)}
        return [
            (pointer, value)
            for pointer, value in self.values_of(row).items()
            if is_readable(value) and pointers.head(pointer) not in references
            if len(pointers.steps(pointer)) < 3 and "id" not in stems(pointer)
        ]

    def name(self, row: Row, *, inside: Row | None = None) -> Name:
        """As a person would: by its label. By its id only where no read leads from a label to it."""
        type, parent = self.schema.types[row.type], self.parent_of(row)
        if self.is_new(row):
            labels = [wording.spelled(value) for _, value in self.labels(row)[:1]]
            return Name(" ".join([f"the new {wording.noun(row.type)}", *labels]), (row,))
        row = self._first.row(row.type, row.key) or row
        if type.id_field is None:
            own = Name(f"the {wording.plural(row.type)}", (row,))
        else:
            own = self._by_label(row) or self._by_relations(row, parent) or self._by_id(row)
        is_evident = parent is None or (inside is not None and inside.key == parent.key)
        return own.within(None if is_evident or parent is None else self.name(parent))

    def labels(self, row: Row) -> list[tuple[str, str]]:
        """The texts that could name a row, the likeliest first: a name, a chosen id, a code of its own."""
        id = pointers.child("", self.schema.types[row.type].id_field or "")
        values = dict(self.plain_fields(row)) | {id: self.values_of(row).get(id)}
        texts = {at: value for at, value in values.items() if isinstance(value, str) and is_readable(value)}
        table, labels = self.episode._state.tables[row.type], []
        for pointer, text in texts.items():
            is_code = not is_word(text) and text.count(" ") < 2 and not read_clock(text)
            if (
                _rank(pointer) < _UNRANKED
                or pointer == id
                or (is_code and table.count((pointer,), [text]) == 1)
            ):
                labels += [pointer] if any(map(str.isalpha, text)) else []
        labels.sort(key=lambda at: (_rank(at), at != id, len(pointers.steps(at))))
        return [(at, texts[at]) for at in labels]

    def _by_label(self, row: Row) -> Name | None:
        id, noun = pointers.child("", self.schema.types[row.type].id_field or ""), wording.noun(row.type)
        for pointer, value in self.labels(row)[:_LABELS_TRIED]:
            text = f"the {noun} {wording.spelled(value)}"
            if pointer == id:
                return Name(text, (row,))
            if _rank(pointer) >= len(_EVIDENT_LABELS):
                text = f"the {noun} {wording.whose(pointer, value)}"
            if not (found := self.finder.in_list([row], pointer, value)):
                continue
            if not (
                others := [other for other in self.siblings(row, pointer, value) if other.key != row.key]
            ):
                return Name(text, (row,), found.calls)
            if apart := self._apart_from(row, others):
                joint = " and" if " whose " in text else ""
                return Name(f"{text}{joint} {apart[0]}", (row,), found.calls + apart[1].calls, twists=1)
        return None

    def _by_relations(self, row: Row, parent: Row | None) -> Name | None:
        """As an enrolment is named, by its student and its course. Those must have labels themselves."""
        rivals, names = {other.key for other in self.siblings(row)}, []
        for reference in self.schema.references_from(row.type):
            referents = self.start.referents(reference, row)
            if reference.many or len(referents) != 1 or reference == self.parent_reference(row.type):
                continue
            [referent] = referents
            sharing = rivals & {other.key for other in self.start.referrers(reference, referent)}
            if (
                referent.key in self.written
                or not self.labels(referent)
                or sharing == rivals
                or referent.type == row.type
            ):
                continue
            id = pointers.get(referent.cells, reference.target_pointers[-1])
            if found := self.finder.in_list([row], reference.pointers[-1], id):
                name, rivals = self.name(referent, inside=parent), sharing
                text = f"whose {wording.relation(reference.cell)} is {name.text}"
                names.append(Name("", (row,), found.calls).saying(text, name))
            if len(rivals) == 1 and row.type not in self.written_types:
                conditions = " and ".join(name.text for name in names)
                return Name("").saying(f"the {wording.noun(row.type)} {conditions}", *names)
        return None

    def _apart_from(self, row: Row, others: Iterable[Row]) -> tuple[str, Found] | None:
        """A value that tells a row from others with its label, and a read that shows it."""
        for pointer, value in sorted(self.plain_fields(row), key=lambda field: -_rank(field[0])):
            is_own = not any(equal(pointers.get(other.cells, pointer), value) for other in others)
            if is_own and (found := self.finder.by_id(row, pointer, value)):
                return wording.whose(pointer, value), found
        return None

    def _by_id(self, row: Row) -> Name:
        id_field = self.schema.types[row.type].id_field or ""
        id = row.cells.get(id_field)
        text = wording.spelled(id if is_scalar(id) else None)
        id_name = wording.field_name(pointers.child("", id_field))
        return Name(f"the {wording.noun(row.type)} with {id_name} {text}", (row,))


def is_readable(value: Json) -> bool:
    """Whether a value is one that a person would type."""
    if not isinstance(value, str):
        return is_scalar(value) and not read_clock(value)
    clock = read_clock(value)
    opaque = is_uuid(value) or is_token(value) or "://" in value or "<" in value
    is_plain = not opaque and (clock is None or clock[1].style == "date")
    return 0 < len(value) <= _MAX_LABEL and value.isprintable() and value == value.strip() and is_plain


_UNRANKED = len(_LABEL_WORDS) + 1


def _rank(pointer: str) -> int:
    """A field that is a label word comes first, and then one such as `last_name` that holds one."""
    named = stems(pointers.last_name(pointer))
    exact = (rank for rank, word in enumerate(_LABEL_WORDS) if named == {word} and not pointers.tail(pointer))
    return next(exact, len(_LABEL_WORDS) if named & set(_LABEL_WORDS[:4]) else _UNRANKED)
