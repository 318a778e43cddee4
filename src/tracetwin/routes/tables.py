"""Tables with columns of their own: `/tables/books/rows` and `/tables/loans/rows` list two kinds of thing."""

from collections.abc import Sequence

from tracetwin.routes.positions import Sibling
from tracetwin.routes.shapes import rows
from tracetwin.routes.spellings import looks_generated

_Columns = list[frozenset[str]]  # the member names of each row


def find_tables(siblings: Sequence[Sibling]) -> set[str]:
    """The texts that stay literal, whatever gave them, so that each kind is learned by itself.

    Tables that are addressed themselves are entities. The next one must find a route, so they stay values.
    """
    if any(looks_generated(sibling.text) or sibling.methods for sibling in siblings):
        return set()
    listed: dict[tuple[str, ...], dict[str, _Columns]] = {}  # by the rest of the path, then by table
    for sibling in siblings:
        for visit in sibling.successes:
            if visit.after and visit.exchange.call.method == "GET":
                columns = listed.setdefault(visit.after, {}).setdefault(sibling.text, [])
                columns.extend(map(frozenset, rows(visit.exchange.answer.body)))
    return {
        text for tables in listed.values() if _differ([*filter(None, tables.values())]) for text in tables
    }


def _differ(tables: list[_Columns]) -> bool:
    return any(_has_its_own(tables[0], other) and _has_its_own(other, tables[0]) for other in tables[1:])


def _has_its_own(mine: _Columns, theirs: _Columns) -> bool:
    """One member that the others lack may merely be optional."""
    return len(frozenset.intersection(*mine).difference(*theirs)) > 1
