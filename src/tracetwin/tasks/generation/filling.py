"""Filling in a form: a value for each member, and how the instruction says it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tracetwin.core.schema import BESIDE, Reference
from tracetwin.core.state import Row
from tracetwin.tasks.changes import own_cells
from tracetwin.tasks.generation import wording
from tracetwin.tasks.generation.draft import Draft, Name, Origin, Write
from tracetwin.tasks.generation.forms import Form, Link, Slot, is_known
from tracetwin.tasks.generation.inventing import invent
from tracetwin.tasks.generation.wording import Setting
from tracetwin.tasks.playing import Played
from tracetwin.tasks.targets import can_omit
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text, equal, is_scalar, kind
from tracetwin.values.text import slug, stems

_ATTEMPTS_TO_DIFFER = 4
_CANDIDATES = 16
_UNTELLING = stems("id ids name data variables input params")  # of what a reference is


class Fact(NamedTuple):
    """A value that the agent must look up, such as the author of some post."""

    name: Name
    value: Json
    origin: Origin


@dataclass
class Filling:
    """The values chosen for a call, by the pointer of their slot. `row` is the entity that it changes."""

    draft: Draft
    form: Form
    row: Row | None = None
    values: JsonObject = field(default_factory=dict)
    referents: dict[str, list[Row]] = field(default_factory=dict)
    facts: dict[str, Fact] = field(default_factory=dict)
    chosen: dict[tuple[Reference, str], list[Row]] = field(default_factory=dict)  # for slots that go together
    _replaced: dict[str, str] = field(default_factory=dict)  # recorded texts, and what stands for each

    def choose(self, slot: Slot) -> None:
        """A new value, which the entity does not hold already if that can be helped."""
        if slot.link:
            self.referents[slot.pointer] = rows = self._choose_referents(slot, slot.link)
            self.values[slot.pointer] = self._spell(slot, slot.link, rows)
        elif not slot.matters:
            self.values[slot.pointer] = slot.sample
        else:
            held = self.held(slot, self.row) if self.row else ABSENT
            draws = (self.like(slot) for _ in range(_ATTEMPTS_TO_DIFFER))
            self.values[slot.pointer] = next(
                (value for value in draws if not equal(value, held)), slot.sample
            )

    def like(self, slot: Slot) -> Json:
        """A new value. Where the recorded call repeated a text, or sent its slug too, so does the new one."""
        sample, schema = slot.sample, self.form.schema_at(slot)
        if isinstance(sample, str) and sample in self._replaced and "enum" not in schema:
            return self._replaced[sample]
        name = pointers.last_name(slot.cell) if slot.cell and not slot.in_body else slot.name
        value = invent(self.draft.random, self.form.type, name, sample, list(slot.seen), schema)
        if isinstance(sample, str) and isinstance(value, str) and value not in slot.seen:
            self._replaced[sample] = value
            self._replaced.setdefault(slug(sample) or sample, slug(value))
        return value

    def borrow(self, slot: Slot, fact: Fact) -> None:
        self.values[slot.pointer], self.facts[slot.pointer] = fact.value, fact

    def held(self, slot: Slot, row: Row) -> Json:
        """What to send for a slot so that it stays as it is, or ABSENT if that is not plain to see."""
        context = self.draft.context
        if slot.link:
            return self._spell(slot, slot.link, context.referents(slot.link.reference, row))
        stored = pointers.get(own_cells(context, row), slot.cell) if slot.cell else ABSENT
        # A word is often stored inside an object, such as {"value": "active", "label": "Active"}.
        for _, value in pointers.walk(stored, arrays=False):
            if (kind(value) == kind(slot.sample) or value is None or slot.sample is None) and is_known(value):
                return value
        return ABSENT

    def arguments(self, row: Row | None = None, *, whole: bool = False) -> JsonObject | None:
        """The call for a row, with the new values. A whole one also sends the others, as they are."""
        arguments = self.form.arguments
        for slot in self.form.slots:
            value = self.values.get(slot.pointer, ABSENT)
            if slot.source and row:
                if not is_scalar(value := slot.source.value(self.draft.context, row)):
                    return None
                value = _as_sent(value, slot.sample[0] if isinstance(slot.sample, list) else slot.sample)
                value = [value] if isinstance(slot.sample, list) else value
            elif slot.pointer not in self.values and row and whole:
                value = self.held(slot, row)
            if value is ABSENT and not can_omit(arguments, slot.pointer):
                return None
            value = slot.prefix + as_text(value) if slot.prefix and is_scalar(value) else value
            arguments = pointers.put(arguments, slot.pointer, value)
        return self.form.tool.typed(arguments)

    def write(self, played: Played, row: Row | None = None) -> Write:
        """A call, with the cells that its arguments were taken from."""
        draft, origins = self.draft, {}
        for slot in (slot for slot in self.form.slots if not slot.prefix):
            named = [(row, slot.source)] if row and slot.source else []
            if slot.link:
                named = [(referent, slot.link.source) for referent in self.referents.get(slot.pointer, ())]
            for index, (start, source) in enumerate(named):
                member = slot.link.member if slot.link else ""
                at = f"{slot.pointer}/{index}{member}" if isinstance(slot.sample, list) else slot.pointer
                if holder := source.holder(draft.context, start):
                    origins[at] = Origin(draft.twin_name, holder, source.pointer)
        return Write(played, origins | {pointer: fact.origin for pointer, fact in self.facts.items()})

    def to_say(self) -> list[Slot]:
        """The slots that an instruction gives. The agent may send what it likes for the others."""
        return [slot for slot in self.form.slots if slot.pointer in self.values and slot.matters]

    def setting(self, slot: Slot, parent: Row | None = None) -> tuple[Setting, list[Name]]:
        if fact := self.facts.get(slot.pointer):
            return Setting(self.label(slot), fact.name.text, is_entity=True), [fact.name]
        if not slot.link:
            return Setting(self.label(slot), wording.spelled(self.values[slot.pointer])), []
        names = [self.draft.name(row, inside=parent) for row in self.referents[slot.pointer]]
        is_element = any(map(str.isdecimal, pointers.steps(self._own_part(slot))))
        steps = pointers.steps(slot.pointer)[1:]
        named = [step for step in steps if not step.isdecimal() and stems(step) - _UNTELLING]
        relation = wording.relation(named[-1] if named and not slot.prefix else slot.link.reference.cell)
        label = self.label(slot) if is_element else relation
        return Setting(label, wording.listed([name.text for name in names]) or None, is_entity=True), names

    def label(self, slot: Slot) -> str:
        """A member's name, without an envelope that every member lies in."""
        if slot.cell and (slot.pointer.endswith(slot.cell.replace(BESIDE, "")) or not slot.in_body):
            return wording.field_name(slot.cell)
        return wording.field_name(self._own_part(slot))

    def _own_part(self, slot: Slot) -> str:
        inner = [other.pointer for other in self.form.slots if other.in_body]
        envelope = pointers.parent(slot.pointer) if slot.in_body else ""
        while envelope and not all(pointers.within(pointer, envelope) for pointer in inner):
            envelope = pointers.parent(envelope)
        return slot.pointer.removeprefix(envelope)

    def _choose_referents(self, slot: Slot, link: Link) -> list[Row]:
        """Slots that name one entity, as an owner and a repository do, get the same. Elements differ."""
        reference, draft = link.reference, self.draft
        key = (
            reference,
            pointers.parent(slot.pointer) if reference.many or reference.type != self.form.type else "",
        )
        if key not in self.chosen:
            held = draft.context.referents(reference, self.row) if self.row else []
            taken = [row for (other, _), rows in self.chosen.items() if other == reference for row in rows]
            avoided = {row.key for row in (*taken, *([] if link.removes else held), self.row) if row}
            count = draft.random.randint(1, 2) if isinstance(slot.sample, list) else 1
            drawn = draft.choose_referents(
                held if link.removes else self._candidates(reference), count + len(avoided)
            )
            self.chosen[key] = [row for row in drawn if row.key not in avoided][:count]
        return self.chosen[key]

    def _candidates(self, reference: Reference) -> list[Row]:
        """The entities that may be referred to. Those under a parent must lie under the same one."""
        draft, context = self.draft, self.draft.context
        theirs = draft.parent_reference(reference.target)
        around = [row for rows in self.chosen.values() for row in rows]
        around += [self.row] if self.row else []
        for row in around:  # which grows by each one's parent
            if theirs and row.type == theirs.target:
                return context.referrers(theirs, row)
            around += [parent] if (parent := draft.parent_of(row)) and len(around) < 10 else []
        own = draft.new_rows(reference.target) if draft.steps else []
        return [*draft.some_rows(reference.target, _CANDIDATES), *own]

    def _spell(self, slot: Slot, link: Link, rows: list[Row]) -> Json:
        """Name rows as the recorded call named its own: by id or another field, bare or in an object."""
        values = [link.source.value(self.draft.context, row) for row in rows]
        values = [value for value in values if is_scalar(value)]
        if isinstance(slot.sample, list):
            first = pointers.get(slot.sample, f"/0{link.member}")
            return [pointers.put(None, link.member, _as_sent(value, first)) for value in values]
        return _as_sent(values[0], slot.sample) if values else None


def _as_sent(value: Json, sample: Json) -> Json:
    return as_text(value) if isinstance(sample, str) else value
