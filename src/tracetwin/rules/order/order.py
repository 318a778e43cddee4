from dataclasses import dataclass
from typing import Any

from tracetwin.core.scene import Scene, refuse
from tracetwin.core.state import Row
from tracetwin.values.clocks import instant_of
from tracetwin.values.data import UNKNOWN, Json, quoted
from tracetwin.values.ids import is_digits


@dataclass(frozen=True)
class Order:
    """By a field, and then in order of arrival."""

    pointer: str | None = None
    descending: bool = False
    newest_first: bool = False  # among rows that tie

    def sort(self, scene: Scene, rows: list[Row]) -> list[Row]:
        rows = sorted(rows, key=lambda row: row.key, reverse=self.newest_first)
        if (pointer := self.pointer) is not None:
            rows.sort(key=lambda row: _key(pointer, scene.value(row, pointer)), reverse=self.descending)
        return rows

    def describe(self) -> str:
        if self.pointer is None:
            return "newest first" if self.newest_first else "newest last"
        return f"by {quoted(self.pointer)}, {'falling' if self.descending else 'rising'}"


def _key(pointer: str, value: Json) -> tuple[int, Any]:
    if value is UNKNOWN:
        refuse("unknown-value", f"The order needs {quoted(pointer)}, which is not known for every entity.")
    if is_digits(value) or isinstance(value, int | float):
        return 1, int(value) if isinstance(value, str) else value
    if (instant := instant_of(value)) is not None:
        return 1, instant
    return (2, value.lower()) if isinstance(value, str) else (0, 0)
