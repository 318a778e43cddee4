"""Ordinary CRUD: a write stores what it is sent, and keeps or defaults the rest.

A write's rules explain its recorded calls. This package carries them over to bodies with fewer members
(`omissions`) and with more (`additions`). Each step is sure where the held entities, the type's other writes
and the application's `habits` bear it out, and is otherwise an inference.
"""

from dataclasses import dataclass, replace

from tracetwin.core.evidence import WriteEvidence
from tracetwin.language.effects import Assign
from tracetwin.learn.synthesis.crud.additions import Addition, additions_to, takes_fields, with_additions
from tracetwin.learn.synthesis.crud.free_form import free_form
from tracetwin.learn.synthesis.crud.habits import Habits
from tracetwin.learn.synthesis.crud.omissions import Omissions
from tracetwin.learn.synthesis.expressions.unknowns import untried


@dataclass(frozen=True)
class Crud:
    """What one write does with any body that it accepts."""

    assign: Assign
    omissions: Omissions
    additions: dict[str, Addition]  # by member


def generalise(write: WriteEvidence, habits: Habits, *, is_partial: bool, is_irregular: bool) -> Crud:
    """A partial write keeps what it is not sent. The entities of an irregular type differ in their fields."""
    assign, omissions = Assign(write.assignments), Omissions(write, habits, is_partial=is_partial)
    if write.operation.kind == "delete" or not isinstance(write.cases[0].context.body, dict):
        return Crud(assign, omissions, {})
    assign = (is_irregular and free_form(write, is_partial=is_partial)) or assign
    additions = additions_to(write, habits) if assign.open_at is None else {}
    rules = with_additions(write, omissions.keeping(assign.cells), additions)
    # A cell that a create or an edit leaves unexplained may follow any field, an added one included.
    edits = list(filter(takes_fields, write.of_the_same_type))
    lost = untried(write) | untried(replace(write, assignments=write.assignments | rules, siblings=edits))
    lost = {cell: rule for cell, rule in lost.items() if cell not in rules}
    return Crud(replace(assign, cells=rules | lost), omissions, additions)
