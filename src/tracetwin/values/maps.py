"""An immutable mapping whose changed copies share all that they did not touch.

It is a hash trie with small dicts for leaves. The packages that offer one either need a compiler on a new
Python, or iterate in an order that differs from run to run, and a twin must not.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Generic, TypeAlias, TypeVar, overload

Key = TypeVar("Key")
Value = TypeVar("Value")
Default = TypeVar("Default")

# A leaf, or a branch with a child for each value of the hash's next bits. Neither is ever changed.
# Most maps are one leaf, so the commonest reads try that first.
_Node: TypeAlias = "dict[Any, Any] | list[_Node]"

_BITS = 5
_WIDTH = 1 << _BITS
_MASK = _WIDTH - 1
_LEAF_SIZE = 21  # a dict doubles its memory at the next member
_EMPTY: dict[Any, Any] = {}


class Map(Generic[Key, Value]):
    __slots__ = ("_root", "_size")

    def __init__(self, items: Mapping[Key, Value] | Iterable[tuple[Key, Value]] = ()) -> None:
        members = dict(items)
        self._root, self._size = _node_of(members, 0), len(members)

    def set(self, key: Key, value: Value) -> Map[Key, Value]:
        leaf = self._leaf(key)
        return self._with_leaf(key, leaf | {key: value}, key not in leaf)

    def delete(self, key: Key) -> Map[Key, Value]:
        leaf = self._leaf(key).copy()
        del leaf[key]
        return self._with_leaf(key, leaf, -1)

    @overload
    def get(self, key: Key) -> Value | None: ...

    @overload
    def get(self, key: Key, default: Default) -> Value | Default: ...

    def get(self, key: Key, default: object = None) -> object:
        root = self._root
        return (root if type(root) is dict else self._leaf(key)).get(key, default)

    def __getitem__(self, key: Key) -> Value:
        root = self._root
        leaf: dict[Key, Value] = root if type(root) is dict else self._leaf(key)
        return leaf[key]

    def __contains__(self, key: object) -> bool:
        return key in self._leaf(key)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Key]:
        root = self._root
        return iter(root) if type(root) is dict else chain.from_iterable(_leaves(root))

    def values(self) -> Iterator[Value]:
        return chain.from_iterable(map(dict.values, _leaves(self._root)))

    def items(self) -> Iterator[tuple[Key, Value]]:
        return chain.from_iterable(map(dict.items, _leaves(self._root)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Map) and (self is other or dict(self.items()) == dict(other.items()))

    def __repr__(self) -> str:
        return f"Map({dict(self.items())})"

    def __reduce__(self) -> tuple[object, ...]:
        """Texts hash differently in another process."""
        return Map, (dict(self.items()),)

    def _leaf(self, key: object) -> dict[Key, Value]:
        node = self._root
        if isinstance(node, dict):
            return node
        bits = hash(key)
        while isinstance(node, list):
            node = node[bits & _MASK]
            bits >>= _BITS
        return node

    def _with_leaf(self, key: Key, leaf: dict[Key, Value], growth: int) -> Map[Key, Value]:
        changed: Map[Key, Value] = object.__new__(Map)
        changed._root, changed._size = _replaced(self._root, hash(key), 0, leaf), self._size + growth
        return changed


def _node_of(members: dict[Any, Any], shift: int) -> _Node:
    if len(members) <= _LEAF_SIZE or shift >= sys.hash_info.width:
        return members or _EMPTY
    groups: list[dict[Any, Any]] = [{} for _ in range(_WIDTH)]
    for key, value in members.items():
        groups[hash(key) >> shift & _MASK][key] = value
    return [_node_of(group, shift + _BITS) for group in groups]


def _replaced(node: _Node, bits: int, shift: int, leaf: dict[Any, Any]) -> _Node:
    """A copy of the path to a hash's leaf, with another leaf at its end."""
    if isinstance(node, dict):
        return _node_of(leaf, shift)
    branch, place = node.copy(), bits >> shift & _MASK
    branch[place] = _replaced(node[place], bits, shift + _BITS, leaf)
    return branch if any(branch) else _EMPTY


def _leaves(node: _Node) -> Iterable[dict[Any, Any]]:
    return (node,) if isinstance(node, dict) else chain.from_iterable(map(_leaves, node))
