"""Conditions on rows, and under which of them the recording showed every row."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Condition:
    """A test of the values at a pointer. `rules.queries` gives the operators their meaning."""

    pointer: str
    operator: str  # "in" is equality with one of the values
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Coverage:
    """What is known of which rows a type has."""

    listed: tuple[tuple[Condition, ...], ...] = ()  # every row that meets one of these was shown
    parent_scope: tuple[str, ...] = ()  # the pointers that name a row's parent, if all parents are known
    first_parents: tuple[tuple[str, ...], ...] = ()  # under any other parent, writes made every row

    def includes(self, conditions: Collection[Condition]) -> bool:
        """Whether the state holds every row that meets these conditions."""
        if any(all(each in conditions for each in listed) for listed in self.listed):
            return True
        named = {each.pointer: each.values for each in conditions if each.operator == "in"}
        parent = tuple(value for pointer in self.parent_scope for value in named.get(pointer, ()))
        return bool(parent) and len(parent) == len(self.parent_scope) and parent not in self.first_parents
