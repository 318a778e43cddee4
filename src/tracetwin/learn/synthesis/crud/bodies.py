"""The bodies that a write accepts."""

from dataclasses import replace

from tracetwin.capture.scrubbing.names import Secrecy, secrecy
from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import members_read, parts_of, places_read
from tracetwin.core.schema import shown_name
from tracetwin.language.apply import applied
from tracetwin.language.guards.members import Member, Members
from tracetwin.language.inputs import Keep, Sent
from tracetwin.learn.synthesis.crud import Crud
from tracetwin.learn.synthesis.naming import foremost_name
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, distinct, kind
from tracetwin.values.text import is_word

_ANY_KIND = ("string", "number", "boolean", "array", "object", "null")


def accepted_members(write: WriteEvidence, crud: Crud) -> Members:
    """For a write whose operation has its effects and its other guards."""
    bodies = [case.context.body for case in write.cases]
    body = replace(_Bodies(write, crud).member("", bodies), required=True)
    never_empty = all(isinstance(body, dict) and body for body in bodies)
    return Members(body, needs_one=never_empty and write.operation.kind != "create")


class _Bodies:
    def __init__(self, write: WriteEvidence, crud: Crud) -> None:
        operation, rules = write.operation, write.assignments
        parts = list(parts_of((operation.address, operation.when, operation.guards, operation.effects)))
        self._write, self._crud = write, crud
        self._required = {member for guard in operation.guards for member in guard.members_required()}
        self._hints = {at: values for part in parts for at, values in part.pins().items()}
        self._read = places_read(parts) | ({"/id"} if "body:method" in write.route.selector else set())
        if any(applied("appended", Keep(pointers.child("", cell)), Sent("")) in parts for cell in rules):
            # An object that joins an array of records is no free-form document.
            sent = (at for case in write.cases for at, _ in pointers.leaves(case.context.body, arrays=False))
            self._read = (self._read - {""}) | set(sent)
        self._unexplained = {
            shown_name(cell)
            for cell, rule in rules.items()
            if any(part.was_seen_to_change for part in parts_of(rule))
        }
        self._echoed = {
            read[0]
            for cell, rule in crud.assign.cells.items()
            if len(read := members_read(rule)) == 1 and pointers.last_name(read[0]) == cell
        } | crud.additions.keys()

    def member(self, at: str, values: list[Json]) -> Member:
        """What is accepted at a pointer, from the values that were sent there."""
        member = Member(self._kinds(at, values), hints=self._hints.get(at, ()))
        objects = [value for value in values if isinstance(value, dict)]
        arrays = [value for value in values if isinstance(value, list)]
        elements = [element for array in arrays for element in array]
        inside = [pointer[len(at) :] for pointer in self._read if pointer.startswith(f"{at}/")]
        is_a_loop = arrays and any(pointer.startswith("/*") for pointer in inside)
        if at in self._read and not is_a_loop:
            if not at and objects and (name := self._naming_member(objects)):
                return replace(member, members={name: Member(_ANY_KIND, required=True)}, open=True)
            return replace(member, element=Member(_kinds_of(elements)) if elements else None)
        is_open = at == self._crud.assign.open_at
        if objects and (inside or not at or is_open):
            return replace(member, members=self._members(at, objects), open=is_open)
        if arrays and inside:
            if not is_a_loop:  # its elements are read by position
                member = replace(member, length=len(arrays[0]))
                self._read |= {f"{at}/*{pointers.tail(pointer)}" for pointer in inside}
            return replace(member, element=self.member(f"{at}/*", elements) if elements else None)
        return self._without_effect(member, at, distinct(values))

    def _without_effect(self, member: Member, at: str, values: list[Json]) -> Member:
        """A member that no rule reads is pinned, unless it is a secret or a free text that varied."""
        is_free_text = len(values) > 1 and all(isinstance(text, str) and not is_word(text) for text in values)
        if is_free_text or secrecy(pointers.last_name(at)) is Secrecy.ALWAYS:
            return member
        is_loose = len(values) > 1 or not self._unexplained.isdisjoint(pointers.steps(at))
        return replace(member, pinned=tuple(values), loose=is_loose)

    def _naming_member(self, bodies: list[Json]) -> str | None:
        """A body that is stored whole may hold anything, but a new entity will need its name."""
        always_sent = [name for name in bodies[0] if all(name in body for body in bodies)]
        return foremost_name(always_sent) if self._write.operation.kind == "create" else None

    def _members(self, at: str, objects: list[Json]) -> dict[str, Member]:
        members = {}
        for name in dict.fromkeys(name for holder in objects for name in holder):
            inner, sent = pointers.child(at, name), [holder[name] for holder in objects if name in holder]
            if at == self._crud.assign.open_at and not any(
                pointers.within(read, inner) for read in self._read
            ):
                members[name] = Member(_ANY_KIND)
                continue
            members[name] = member = replace(self.member(inner, sent), required=len(sent) == len(objects))
            if member.required and inner not in self._required:
                members[name] = self._crud.omissions.relax(member, inner)
        for pointer, addition in self._crud.additions.items():
            if pointer.startswith(f"{at}/") and (name := pointers.head(pointer[len(at) :])) not in members:
                inner = pointers.child(at, name)
                member = self.member(inner, addition.samples if inner == pointer else [{}])
                members[name] = replace(member, likely="" if addition.is_sure else "sent")
        return members

    def _kinds(self, at: str, values: list[Json]) -> tuple[str, ...]:
        """Those sent, and those that the member's field holds if it is stored as sent."""
        if at not in self._echoed:
            return _kinds_of(values)
        history, type, cell = self._write.history, self._write.type.name, pointers.last_name(at)
        held = [row.cells.get(cell, ABSENT) for row in history.rows[type]]
        held += [drift.new for drift in history.drifts if (drift.type, drift.cell) == (type, cell)]
        held = [value for value in held if not isinstance(value, Blank)]
        if all(value is None for value in (*values, *held)):
            return _ANY_KIND
        nulls = [None] if None in held or self._crud.omissions.defaults.takes_null(at, values) else []
        is_stored_as_sent = set(_kinds_of(values)) <= set(_kinds_of(held))
        return _kinds_of([*values, *(held if is_stored_as_sent else ()), *nulls])


def _kinds_of(values: list[Json]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(kind, values)))
