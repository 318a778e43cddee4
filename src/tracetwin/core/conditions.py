"""Conditions on rows, and under which of them the recording showed every row."""

from collections.abc import Collection
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Condition:
    """A test of the values at a pointer. `language.lists` gives the operators their meaning."""

    pointer: str
    operator: str  # "in" is equality with one of the values
    values: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # further pointers, any of which will do

    def implies(self, other: "Condition") -> bool:
        """Whether every row that meets this condition meets the other."""
        if self.operator != "in" or self.pointer != other.pointer or self.others or other.others:
            return self == other
        if other.operator == "in folder":  # the first value is the folder, and the rest are left out of it
            folder, *left_out = other.values
            return all(key.startswith(folder) and not key.startswith(tuple(left_out)) for key in self.values)
        if other.operator == "not in" and "/*" not in self.pointer:
            return set(self.values).isdisjoint(other.values)
        return other.operator == "in" and set(self.values) <= set(other.values)


@dataclass(frozen=True)
class Coverage:
    """What is known of which rows a type has."""

    listed: tuple[tuple[Condition, ...], ...] = ()  # every row that meets one of these was shown
    parent_scope: tuple[str, ...] = ()  # the pointers that name a row's parent, if all parents are known
    first_parents: tuple[tuple[str, ...], ...] = ()  # under any other parent, writes made every row

    def includes(self, conditions: Collection[Condition]) -> bool:
        """Whether the state holds every row that meets these conditions."""
        if self._lists(conditions) or any(
            self._lists_each_value(condition, conditions) for condition in conditions
        ):
            return True
        named = {
            condition.pointer: condition.values for condition in conditions if condition.operator == "in"
        }
        parent = tuple(value for pointer in self.parent_scope for value in named.get(pointer, ()))
        return bool(parent) and len(parent) == len(self.parent_scope) and parent not in self.first_parents

    def _lists(self, conditions: Collection[Condition]) -> bool:
        return any(
            all(any(condition.implies(needed) for condition in conditions) for needed in listed)
            for listed in self.listed
        )

    def _lists_each_value(self, split: Condition, conditions: Collection[Condition]) -> bool:
        """One list of the open rows and one of the closed show all that are either."""
        if split.operator != "in" or len(split.values) < 2:
            return False
        return all(self._lists([*conditions, replace(split, values=(value,))]) for value in split.values)
