"""Filling in a form: a value for each member, and how the instruction says it."""

from dataclasses import dataclass, field

from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.tasks.changes import own_cells
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Name
from tracetwin.tasks.generation.forms import Form, forms_of, is_lost, matters
from tracetwin.tasks.generation.inventing import invent
from tracetwin.tasks.generation.wording import Setting
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, equal, is_scalar, kind
from tracetwin.values.text import slug

_ROWS_SAMPLED = 200


@dataclass
class Filling:
    """The values chosen for one call. `place` holds the cells that say where its entity lies."""

    draft: Draft
    form: Form
    place: JsonObject
    values: JsonObject = field(default_factory=dict)
    referents: dict[str, list[Row]] = field(default_factory=dict)  # by member
    _replaced: dict[str, str] = field(default_factory=dict)  # recorded texts, and what stands for each

    def choose(self, member: str) -> None:
        sample, reference = self.form.members[member], self.form.reference_at(self.draft.schema, member)
        if reference and len(self.form.schema_at(member).get("enum", ())) != 1:
            count = self.draft.random.randint(1, 2) if reference.many else 1
            self.referents[member] = self.draft.choose_referents(self._candidates(reference), count)
            self.values[member] = self._spell(reference, sample, self.referents[member])
        else:
            name = pointers.last_name(member)
            self.values[member] = self.like(name, sample, self.seen(member), self.form.schema_at(member))

    def like(self, name: str, sample: Json, seen: list[Json], schema: JsonObject) -> Json:
        """A new value. Where the recorded call repeated a text, or sent its slug too, so does the new one."""
        if not isinstance(sample, str) or "enum" in schema:
            return invent(self.draft.random, name, sample, seen, schema)
        if sample not in self._replaced:
            self._replaced[sample] = value = invent(self.draft.random, name, sample, seen, schema)
            self._replaced.setdefault(slug(sample) or sample, slug(value))
        return self._replaced[sample]

    def seen(self, member: str) -> list[Json]:
        """What was sent for a member, and what entities hold where it is stored."""
        forms = (
            each for each in forms_of(self.draft.twin) if each.operation.type == self.form.operation.type
        )
        sent = [each.members[member] for each in forms if member in each.members]
        rows = list(self.draft.start.state.tables[self.form.operation.type])[:_ROWS_SAMPLED]
        held = (self.held(member, row) for row in rows)
        return [*sent, *(value for value in held if value is not ABSENT)]

    def held(self, member: str, row: Row) -> Json:
        """What to send for a member so that it stays as it is, or ABSENT if that is not plain to see."""
        sample, scene = self.form.members[member], self.draft.scene
        if reference := self.form.reference_at(scene.schema, member):
            return self._spell(reference, sample, scene.referents(reference, row))
        cells = own_cells(scene, row)
        for cell in (*self.form.cells_fed_by(member)[:1], pointers.child("", pointers.last_name(member))):
            # A word is often stored inside an object, such as {"value": "active", "label": "Active"}.
            for _, value in pointers.walk(pointers.get(cells, cell), arrays=False):
                if kind(value) == kind(sample) and not _holds_unknown(value):
                    return value
        return ABSENT

    def to_say(self, written: Row | None = None) -> list[str]:
        """The members that an instruction gives. The agent may send what it likes for the others."""
        operations = self.draft.twin._model.operations_of[self.form.tool.name]
        members = [member for member in self.values if matters(operations, member)]
        return [member for member in members if not (written and is_lost(operations, member, written))]

    def setting(self, member: str) -> tuple[Setting, list[Name]]:
        reference = self.form.reference_at(self.draft.schema, member)
        if reference and member in self.referents:
            return self.reference_setting(reference, self.referents[member])
        return Setting(self.label(member), wording.spelled(self.values[member])), []

    def reference_setting(self, reference: Reference, rows: list[Row]) -> tuple[Setting, list[Name]]:
        parent = self.draft.parent_of(Row(reference.type, -1, self.place))
        names = [self.draft.name(row, inside=parent) for row in rows]
        label = wording.relation(reference.cell)
        text = wording.listed([name.text for name in names])
        return Setting(
            label, (f"[{text}]" if reference.many else text) if names else None, is_entity=True
        ), names

    def label(self, member: str) -> str:
        """A member's name, without an envelope that every member lies in."""
        fed = self.form.cells_fed_by(member)
        return wording.field_name(fed[0] if fed and member.endswith(fed[0]) else member)

    def _candidates(self, reference: Reference) -> list[Row]:
        scope = [pointers.get(self.place, pointer) for pointer in reference.pointers[:-1]]
        table = self.draft.episode._state.tables[reference.target]
        if not all(map(is_scalar, scope)):
            return list(table)
        rows = table.find(reference.target_pointers[:-1], [as_text(value) for value in scope])
        return [row for row in rows if row.cells is not self.place]

    def _spell(self, reference: Reference, sample: Json, rows: list[Row]) -> Json:
        """Name rows as the recorded call named its own: by id or another field, bare or in an object."""
        if isinstance(sample, list):
            return [self._spell(reference, sample[0] if sample else None, [row]) for row in rows]
        if isinstance(sample, dict):
            return {name: rows[0].cells.get(name) for name in sample}
        held = self.draft.twin._model.initial.tables[reference.target]
        columns = [
            pointers.child("", cell) for row in held for cell, v in row.cells.items() if equal(v, sample)
        ]
        id = reference.target_pointers[-1]
        by_name = isinstance(sample, str) and columns and id not in columns and not sample.isdecimal()
        return pointers.get(rows[0].cells, columns[0] if by_name else id) if rows else None


def _holds_unknown(value: Json) -> bool:
    return any(leaf is UNKNOWN for _, leaf in pointers.leaves(value))
