"""JSON:API's compound documents: `?include=author.publisher` brings the related entities along."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression
from tracetwin.core.state import Row
from tracetwin.values.data import ABSENT, UNKNOWN, Json, quoted

INCLUDE = "include"


@dataclass(frozen=True)
class Included(Expression):
    """The entities that the `include` parameter leads to from those shown, each once and in its own view.

    Example: `GET /books/7?include=author` has the author under `included`.
    Near miss: a relationship to many is refused, since including it may also change how the book is shown.
    """

    views: dict[str, Expression]  # by type

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        paths = [path for name, text in context.call.query if name == INCLUDE for path in text.split(",")]
        if not paths:
            return ABSENT
        primary = context.rows
        found: dict[int, Row] = {}
        for row in primary:
            for path in paths:
                found |= {related.key: related for related in self._along(context, row, path)}
        others = [row for key, row in found.items() if all(key != shown.key for shown in primary)]
        if not others:
            refuse("in-doubt", "Nothing is included, and no recorded call shows how that is said.")
        return [self.views[row.type].evaluate(context.about(row)) for row in others]

    def _along(self, context: EvalContext, row: Row, path: str) -> list[Row]:
        reached = []
        for name in path.split("."):
            links = (link for link in context.schema.references_from(row.type) if link.cell == name)
            link = next(links, None)
            if link is None or link.many or link.target not in self.views:
                refuse("query-not-accepted", f"The twin cannot include {quoted(name)} of the {row.type}.")
            if (value := context.field(row, name)) is None:
                break
            if value is UNKNOWN or not (related := context.referents(link, row)):
                refuse("unknown-entity", f"The recording does not show the {name} of one of the {row.type}.")
            reached.append(row := related[0])
        return reached

    def describe(self) -> str:
        return "the related entities that the query includes"
