"""What a write does when a call leaves out a member that every recorded one sent."""

from dataclasses import replace

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, members_read, parts_of
from tracetwin.language.cases import if_sent
from tracetwin.language.guards.members import Member
from tracetwin.language.inputs import Keep
from tracetwin.language.structures import Object
from tracetwin.learn.synthesis.crud.defaults import Defaults, is_blank
from tracetwin.learn.synthesis.crud.habits import Habits, merges
from tracetwin.values import pointers


class Omissions:
    """An update that merges keeps the field. Any other write gives it its default."""

    def __init__(self, write: WriteEvidence, habits: Habits, *, is_partial: bool) -> None:
        self._write, self.defaults, self._is_partial = write, Defaults(write, habits), is_partial
        self._merges = is_partial or merges([write])  # None while nothing tells
        if self._merges is None and write.operation.kind == "update":
            self._merges = habits.merges
        self._read = members_read(write.assignments)
        self._kept: set[str] = set()  # the members without which the rules keep a field

    def keeping(self, rules: dict[str, Expression]) -> dict[str, Expression]:
        """The rules of an update that merges, each made to leave its cell alone unless its member is sent."""
        if not self._merges:
            return rules
        rules = {cell: self._keeping(rule, pointers.child("", cell)) for cell, rule in rules.items()}
        self._kept -= {member for rule in rules.values() for member in _always_read(rule)}
        return rules

    def _keeping(self, rule: Expression, pointer: str) -> Expression:
        members = rule.by_member()
        if members and any(part.places_kept() or part.presence() for part in parts_of(members)):
            return Object(
                {name: self._keeping(members[name], pointers.child(pointer, name)) for name in members}
            )
        if (sides := rule.presence()) and sides.otherwise == Keep(pointer):
            self._kept.add(sides.member)  # even if it came with every call that sent its holder
        if len(read := _always_read(rule)) != 1 or not read[0]:
            return rule
        self._kept.add(read[0])
        return if_sent(read[0], rule, Keep(pointer))

    def relax(self, member: Member, at: str) -> Member:
        """A required member, made optional as far as the evidence goes."""
        if (member.open and self._is_partial) or any(pointers.within(kept, at) for kept in self._kept):
            is_sure = self._is_partial or not self.defaults.is_essential(at)
            return replace(member, required=False) if is_sure else replace(member, likely="omitted")
        if not any(read and (pointers.within(at, read) or pointers.within(read, at)) for read in self._read):
            repeats_the_path = pointers.last_name(at) in map(pointers.last_name, self._write.type.address)
            return replace(member, likely="omitted") if repeats_the_path and not self._is_partial else member
        default = None if self._merges else self.defaults.of(at)
        if default is None or (member.members is not None and not default.place):
            return member
        if (
            (known := member.pinned or member.hints)
            and not is_blank(default.value)
            and default.value not in known
        ):
            return member
        member = replace(member, default=default.value)
        if default.is_sure and (self._write.operation.kind == "create" or self._merges is False):
            return replace(member, required=False)
        return replace(member, likely="omitted", stored_at=default.place if default.is_sure else "")


def _always_read(rule: Expression) -> list[str]:
    if members := rule.by_member():
        return list(dict.fromkeys(at for member in members.values() for at in _always_read(member)))
    return [] if any(part.presence() for part in parts_of(rule)) else members_read(rule)
