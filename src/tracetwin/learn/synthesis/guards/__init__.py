"""The guards of a write: what the application rejects, and what the twin cannot vouch for.

`candidates.py` lists the constraints that all successes and entities obey. `diagnosis.py` puts each recorded
rejection down to one of them, and `constraints.py` weighs the others by those precedents and `priors.py`.
"""

from collections.abc import Iterable
from dataclasses import replace

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.operation import Operation
from tracetwin.language.guards.rejects import Constraint, Constraints
from tracetwin.learn.synthesis.guards import untested
from tracetwin.learn.synthesis.guards.candidates import passes
from tracetwin.learn.synthesis.guards.constraints import constraints_of
from tracetwin.learn.synthesis.guards.diagnosis import complaints


def with_guards(operation: Operation, evidence: WriteEvidence) -> Operation:
    """The operation with the constraints that let every accepted call through."""
    evidence = replace(evidence, operation=operation)
    constraints = constraints_of(evidence)
    lists_all = any(len(complaints(case)) > 1 for write in evidence.siblings for case in write.rejections[:3])
    evidence = _guarded(evidence, (c for c in constraints if c.rejects), answers=True, lists_all=lists_all)
    doubts = [constraint for constraint in constraints if not constraint.rejects]
    doubts += [doubt for doubt in untested.before_the_write(evidence) if passes(doubt, evidence)]
    evidence = _guarded(evidence, doubts)
    late = (doubt for doubt in untested.after_the_write(evidence) if passes(doubt, evidence, late=True))
    evidence = _guarded(evidence, late, late=True)
    return _guarded(evidence, untested.unexplained_rejections(evidence)).operation


def _guarded(evidence: WriteEvidence, constraints: Iterable[Constraint], **options: bool) -> WriteEvidence:
    guard, operation = Constraints(tuple(constraints), **options), evidence.operation
    guards = (*operation.guards, guard) if guard.constraints else operation.guards
    return replace(evidence, operation=replace(operation, guards=guards))
