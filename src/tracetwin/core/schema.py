"""The kinds of entity, and how they refer to each other.

A row's cells are its fields, by name, and four kinds that no single view shows as a field:

    @@repos     a value of the path that the entity lies under
    ^etag       a member that lies beside the entity, in the envelope of its item views
    ~summary    the whole body of a route below the entity
    title#2     a field as some views show it, where they differ from the others
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from tracetwin.core.conditions import Coverage
from tracetwin.core.parts import Expression
from tracetwin.core.state import Pointers
from tracetwin.values import pointers

SCOPE, BESIDE, FACET, VARIANT = "@@", "^", "~", "#"  # real fields start with one @ in JSON-LD and OData


@lru_cache(maxsize=8192)
def is_field(cell: str) -> bool:
    """Whether a cell is a field as the application's reads show it."""
    return not cell.startswith((SCOPE, BESIDE, FACET)) and shown_name(cell) == cell


@lru_cache(maxsize=8192)
def shown_name(cell: str) -> str:
    """The name that the application uses for a cell."""
    name, mark, number = cell.rpartition(VARIANT)
    return (name if mark and number.isdecimal() else cell).removeprefix(SCOPE).lstrip(BESIDE + FACET)


@dataclass(frozen=True)
class EntityType:
    name: str
    id_field: str | None  # None for a document, which is a type with one row in each scope
    collection_template: str  # or a document's own template
    scope: Pointers = ()  # the cells that fill the template's parameters, then any others that an id needs
    formulas: dict[str, Expression] = field(default_factory=dict)  # cells that are worked out when read
    volatile: tuple[str, ...] = ()  # cells that differ between reads with no write between them
    coverage: Coverage = field(default_factory=Coverage)
    declared: bool = False  # by a program
    bookkeeping: bool = False  # a program's own notes, which no diff shows and no task grades
    ungraded: Pointers = ()  # the values that a task leaves open, such as a revision count

    @property
    def address(self) -> Pointers:
        """The pointers whose values single out one row."""
        return self.scope if self.id_field is None else (*self.scope, pointers.child("", self.id_field))


@dataclass(frozen=True)
class Reference:
    """A row of `type` refers to the rows of `target` that hold the same values. The last pair is the id."""

    type: str
    pointers: Pointers  # such as ("/site/id",) or ("/tags/*",)
    target: str
    target_pointers: Pointers

    @staticmethod
    def to_all(type: str) -> "Reference":
        """With no pointers, every row of a type refers to anything."""
        return Reference(type, (), "", ())

    @property
    def reversed(self) -> "Reference":
        return Reference(self.target, self.target_pointers, self.type, self.pointers)

    @property
    def cell(self) -> str:
        return pointers.head(self.pointers[-1])

    @property
    def many(self) -> bool:
        return "/*" in self.pointers[-1]

    @property
    def by_path(self) -> bool:
        """Whether the row lies under its target's path."""
        return self.cell.startswith(SCOPE)


@dataclass(frozen=True)
class Schema:
    types: dict[str, EntityType] = field(default_factory=dict)
    references: tuple[Reference, ...] = ()

    def references_from(self, type: str) -> list[Reference]:
        return list(self._by_end.get((type, "from"), ()))

    def references_to(self, type: str) -> list[Reference]:
        return list(self._by_end.get((type, "to"), ()))

    @cached_property
    def _by_end(self) -> dict[tuple[str, str], list[Reference]]:
        by_end: dict[tuple[str, str], list[Reference]] = {}
        for reference in self.references:
            by_end.setdefault((reference.type, "from"), []).append(reference)
            by_end.setdefault((reference.target, "to"), []).append(reference)
        return by_end
