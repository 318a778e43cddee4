"""Tables with columns of their own: `/tables/books/rows` and `/tables/loans/rows` list two kinds of thing."""

from collections.abc import Sequence

from tracetwin.routes.positions import Segment
from tracetwin.routes.shapes import rows
from tracetwin.routes.spellings import looks_generated

_Columns = list[frozenset[str]]  # the member names of each row


def find_tables(candidates: Sequence[Segment]) -> set[str]:
    """The texts that stay literal, whatever gave them, so that each kind is learned by itself.

    Tables that are addressed themselves are entities. The next one must find a route, so they stay values.
    """
    if any(looks_generated(candidate.text) or candidate.methods for candidate in candidates):
        return set()
    listed: dict[tuple[str, ...], dict[str, _Columns]] = {}  # by the rest of the path, then by table
    for candidate in candidates:
        for cursor in candidate.successes:
            if cursor.after and cursor.exchange.call.method == "GET":
                columns = listed.setdefault(cursor.after, {}).setdefault(candidate.text, [])
                columns.extend(map(frozenset, rows(cursor.exchange.answer.body)))
    return {
        text for tables in listed.values() if _differ([*filter(None, tables.values())]) for text in tables
    }


def _differ(tables: list[_Columns]) -> bool:
    return any(_has_its_own(tables[0], other) and _has_its_own(other, tables[0]) for other in tables[1:])


def _has_its_own(mine: _Columns, theirs: _Columns) -> bool:
    """One member that the others lack may merely be optional."""
    return len(frozenset.intersection(*mine).difference(*theirs)) > 1
