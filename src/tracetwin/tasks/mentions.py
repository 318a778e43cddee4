"""What an instruction says: which values it gives, and which entities it singles out."""

import re
from collections.abc import Collection

from tracetwin.core.context import EvalContext
from tracetwin.core.state import Row
from tracetwin.tasks.changes import flatten, own_cells
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text, dumps, equal, is_scalar
from tracetwin.values.text import singular, stems, token_spans, words

# "The comment on the issue in the repository" is as far as a person goes.
_MAX_HOPS = 3


class Mentions:
    """`subjects` are the rows that the task is about. "Every draft" may mean several, if all are subjects.

    `worked_out` has the keys of those that an agent finds by reading, such as the post with the most views.
    """

    def __init__(
        self, instruction: str, context: EvalContext, subjects: Collection[Row], worked_out: set[int]
    ) -> None:
        self._worked_out = worked_out
        self._text, self._context, self._subjects = instruction, context, subjects
        self._stems = stems(instruction)
        self._keys = {row.key for row in subjects}

    def gives(self, value: Json) -> bool:
        if isinstance(value, str):
            return any(token_spans(self._text, text) for text in (value, dumps(value)[1:-1]))
        number = as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
        return re.search(rf"(?<![\w.-]){re.escape(number)}(\.0)?(?!\w|\.\d)", self._text) is not None

    def speaks_of(self, field: str, value: Json) -> bool:
        """A flag or an empty value has many wordings. Its field is named, and not with the opposite flag."""
        if isinstance(value, bool):
            stated = re.findall(rf"\b{re.escape(field)}(?: to| is|:| =)? (true|false)\b", self._text, re.I)
            if stated:
                return dumps(value) in map(str.lower, stated)
        return stems(field) - {"id", "ids", "is"} <= self._stems

    def singles_out(self, row: Row, hops: int = _MAX_HOPS) -> bool:
        """By its own values, by what it refers to, or as what a subject that is singled out refers to."""
        referrers = (
            s for s in self._subjects if hops and row.key in {found.key for found in self._referents(s)}
        )
        return self._describes(row, _MAX_HOPS) or any(
            self.singles_out(other, hops - 1) for other in referrers
        )

    def _describes(self, row: Row, hops: int) -> bool:
        if row.key in self._worked_out:
            return True
        facts = {at: value for at, value in self._values(row).items() if self._states(row, at, value)}
        anchors = {found.key for found in self._referents(row) if hops and self._describes(found, hops - 1)}
        table = self._context.state.tables[row.type]
        if not facts and not anchors:
            return self._context.schema.types[row.type].id_field is None and len(table) == 1
        allowed = self._keys if row.key in self._keys else {row.key}
        # An index finds the rows that share a value, so that a large table is not read through.
        sharing = (
            table.find((at,), [as_text(v)]) for at, v in facts.items() if pointers.get(row.cells, at) is v
        )
        rivals = min(sharing, key=len, default=None) or self._referrers(row, anchors) or table
        return not any(self._fits(other, facts, anchors) for other in rivals if other.key not in allowed)

    def _referrers(self, row: Row, anchors: set[int]) -> list[Row]:
        """The rows of its type that refer to one of the rows which it refers to."""
        references = self._context.schema.references_from(row.type)
        links = [(ref, found) for ref in references for found in self._context.referents(ref, row)]
        return [
            other
            for ref, found in links
            if found.key in anchors
            for other in self._context.referrers(ref, found)
        ]

    def _fits(self, row: Row, facts: dict[str, Json], anchors: set[int]) -> bool:
        values = self._values(row)
        same = all(equal(values.get(pointer), value) for pointer, value in facts.items())
        return same and anchors <= {referent.key for referent in self._referents(row)}

    def _states(self, row: Row, pointer: str, value: Json) -> bool:
        """A number or a flag could be about anything, so its field must be named too."""
        if not is_scalar(value) or not self.gives(value):
            return False
        if isinstance(value, str) and not value.isdecimal():
            return True
        name = pointers.last_name(pointer)
        if name == self._context.schema.types[row.type].id_field:
            noun = singular((words(row.type) or ("",))[-1])
            lead = "|".join(map(re.escape, (noun, name)))
            pattern = rf"((?<![a-z])({lead})( is)?\W+|#){re.escape(as_text(value))}\b"
            return bool(re.search(pattern, self._text, re.I))
        return stems(name) <= self._stems

    def _values(self, row: Row) -> dict[str, Json]:
        """Each text of an array counts by itself, at a pointer that does not depend on its position."""
        values = flatten(own_cells(self._context, row))
        arrays = [(pointer, value) for pointer, value in values.items() if isinstance(value, list)]
        return values | {
            pointers.child(pointer, text): text
            for pointer, array in arrays
            for text in array
            if isinstance(text, str)
        }

    def _referents(self, row: Row) -> list[Row]:
        references = self._context.schema.references_from(row.type)
        return [referent for reference in references for referent in self._context.referents(reference, row)]
