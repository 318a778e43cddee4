"""What a write accepts in its body, and what it does with a member that is left out or was never sent."""

from collections import Counter
from dataclasses import dataclass, field, replace

from tracetwin.capture.scrubbing.names import Secrecy, secrecy
from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, members_read, parts_of
from tracetwin.core.schema import is_field, shown_name
from tracetwin.language.apply import applied
from tracetwin.language.doubts import was_seen_to_change
from tracetwin.language.guards.members import Member, Members
from tracetwin.language.guards.naming import foremost_name
from tracetwin.language.inputs import Keep, Sent
from tracetwin.language.structures import places_read
from tracetwin.learn.synthesis.omissions import Defaults, is_blank
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, kind
from tracetwin.values.text import is_word

ANY_KIND = ("string", "number", "boolean", "array", "object", "null")


@dataclass
class OptionalFields:
    """How a body may differ from the recorded ones."""

    optional: set[str] = field(default_factory=set)
    likely_optional: set[str] = field(default_factory=set)
    likely_members: dict[str, Member] = field(default_factory=dict)
    open_at: str | None = None
    consumed: tuple[str, ...] = ()  # the members there that are not stored
    defaults: Defaults | None = None  # for the members that are neither optional nor likely to be


def envelope_of(assignments: dict[str, Expression]) -> str:
    """The object in the body that holds the entity's fields."""
    holders = Counter(
        pointers.parent(at)
        for cell, rule in assignments.items()
        for at in members_read(rule)
        if is_field(cell) and pointers.last_name(at) == cell
    )
    return max(holders, key=lambda at: (holders[at], at.count("/")), default="")


def accepted_members(evidence: WriteEvidence, optional_fields: OptionalFields) -> Members:
    bodies = [case.context.body for case in evidence.cases]
    body = _Acceptance(evidence, optional_fields).member("", bodies, len(bodies))
    needs_one = (
        all(any(at for at, _ in pointers.leaves(body)) for body in bodies)
        and evidence.operation.kind != "create"
    )
    return Members(body, needs_one and isinstance(bodies[0], dict))


class _Acceptance:
    def __init__(self, evidence: WriteEvidence, optional_fields: OptionalFields) -> None:
        operation = evidence.operation
        parts = list(parts_of((operation.address, operation.when, operation.guards, operation.effects)))
        self._lesson, self._optional_fields = evidence, optional_fields
        self._read = places_read(parts)
        self._required = {member for guard in operation.guards for member in guard.members_required()}
        self._hints = {at: values for part in parts for at, values in part.pins().items()}
        if any(
            applied("appended", Keep(pointers.child("", cell)), Sent("")) in parts
            for cell in evidence.assignments
        ):
            # An object that joins an array of records is no free-variant document.
            sent = (
                at for case in evidence.cases for at, _ in pointers.leaves(case.context.body, arrays=False)
            )
            self._read = (self._read - {""}) | set(sent)
        self._unknown = {
            shown_name(cell)
            for cell, rule in evidence.assignments.items()
            if any(isinstance(part, Expression) and was_seen_to_change(part) for part in parts_of(rule))
        }
        self._stored_in = {
            members[0]: cell
            for cell, rule in evidence.assignments.items()
            if len(members := members_read(rule)) == 1
        }
        self._echoed = {
            at
            for cell, rule in evidence.assignments.items()
            for at in members_read(rule)
            if pointers.last_name(at) == cell
        }
        if "body:method" in evidence.route.selector:
            self._read.add("/id")

    def member(self, at: str, values: list[Json], chances: int) -> Member:
        """From the values sent at a pointer, by the calls that could have sent one."""
        optional_fields = self._optional_fields
        always = len(values) == chances and (at not in optional_fields.optional or at in self._required)
        member = Member(self._kinds(at, values), always, hints=self._hints.get(at, ()))
        if always and at in optional_fields.likely_optional - self._required:
            member = replace(member, likely="omitted")
        objects = [value for value in values if isinstance(value, dict)]
        arrays = [value for value in values if isinstance(value, list)]
        inside = any(
            pointers.within(pointer, at) and pointer != at
            for pointer in (*self._read, *optional_fields.likely_members)
        )
        if at in self._read and not (arrays and any(pointer.startswith(f"{at}/*") for pointer in self._read)):
            if not at and objects and (name := self._naming_member(objects)):
                return replace(member, members={name: Member(ANY_KIND, required=True)}, open=True)
            elements = tuple(dict.fromkeys(kind(element) for array in arrays for element in array))
            return replace(member, element=Member(elements) if elements else None)
        if objects and (inside or not at or at == optional_fields.open_at):
            return replace(member, members=self._members(at, objects), open=at == optional_fields.open_at)
        if arrays and inside:
            return self._array(member, at, arrays)
        is_free = _is_free_text(values) or secrecy(pointers.last_name(at)) is Secrecy.ALWAYS
        feeds_the_unknown = not self._unknown.isdisjoint(pointers.steps(at))
        return member if is_free else replace(member, pinned=tuple(distinct(values)), loose=feeds_the_unknown)

    def _naming_member(self, bodies: list[Json]) -> str | None:
        """A body that is stored whole may hold anything, but a new entity will need its name."""
        always_sent = [name for name in bodies[0] if all(name in body for body in bodies)]
        return foremost_name(always_sent) if self._lesson.operation.kind == "create" else None

    def _members(self, at: str, objects: list[Json]) -> dict[str, Member]:
        members = {}
        for name in dict.fromkeys(name for body in objects for name in body):
            inner = pointers.child(at, name)
            if at == self._optional_fields.open_at and not any(
                pointers.within(pointer, inner) for pointer in self._read
            ):
                members[name] = Member(ANY_KIND)
            else:
                sent = [body[name] for body in objects if name in body]
                member = self.member(inner, sent, len(objects))
                members[name] = self._with_default(member, inner, sent, list(objects[0]))
        for inner, member in self._optional_fields.likely_members.items():
            if pointers.parent(inner) == at:
                members.setdefault(pointers.steps(inner)[-1], member)
        return members

    def _with_default(self, member: Member, at: str, sent: list[Json], siblings: list[str]) -> Member:
        if not self._optional_fields.defaults or not member.required or member.likely or at in self._required:
            return member
        default, known = self._optional_fields.defaults.of(at, sent, siblings), member.pinned or member.hints
        if default is UNKNOWN or (known and not is_blank(default) and default not in known):
            return member
        return replace(member, likely="omitted", default=default)

    def _array(self, member: Member, at: str, arrays: list[list[Json]]) -> Member:
        elements = [element for array in arrays for element in array]
        by_index = {
            pointer
            for pointer in self._read
            if pointer.startswith(f"{at}/") and not pointer.startswith(f"{at}/*")
        }
        if by_index and not any(pointer.startswith(f"{at}/*") for pointer in self._read):
            member = replace(member, length=len(arrays[0]))
            self._read |= {f"{at}/*{pointers.tail(pointer[len(at) :])}" for pointer in by_index}
        return replace(member, element=self.member(f"{at}/*", elements, len(elements)) if elements else None)

    def _kinds(self, at: str, values: list[Json]) -> tuple[str, ...]:
        """Those sent, and null if the field that the member is stored in has been seen to hold it."""
        kinds = list(map(kind, values))
        if at in self._echoed and at in self._stored_in:
            history, type, cell = self._lesson.history, self._lesson.type.name, self._stored_in[at]
            held = [row.cells.get(cell, ABSENT) for row in history.rows[type]]
            held += [drift.new for drift in history.drifts if (drift.type, drift.cell) == (type, cell)]
            held = [value for value in held if value is not UNKNOWN and value is not ABSENT]
            as_sent = set(kinds) <= set(map(kind, held))
            kinds += [kind(value) for value in held if value is None or as_sent]
        return tuple(dict.fromkeys(kinds))


def _is_free_text(values: list[Json]) -> bool:
    """A text that differed from call to call and changed nothing that reads show, such as a password."""
    return len(distinct(values)) > 1 and all(
        isinstance(value, str) and not is_word(value) for value in values
    )
