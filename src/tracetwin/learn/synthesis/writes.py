"""Operations that write.

Each is drafted alone: its address, the rule for each cell, and its reply. Then, with all drafts in view, it
is given the members that no call showed, its effects on other entities, and its guards.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracetwin.core.evidence import RecordedCall, WriteEvidence
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import Address, Expression
from tracetwin.gate.findings import Obstacle
from tracetwin.language.doubts import Unknown
from tracetwin.language.effects import Assign
from tracetwin.language.lists.order import Order
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.addresses import address_of, conditions_of, with_upserts
from tracetwin.learn.synthesis.assignments import learn_assignments
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.calls import Aimed, Calls, at_reply, case_of, group_calls, rejections_of
from tracetwin.learn.synthesis.crud import generalise
from tracetwin.learn.synthesis.crud.bodies import accepted_members
from tracetwin.learn.synthesis.crud.habits import Habits
from tracetwin.learn.synthesis.effects import forgotten, side_effects
from tracetwin.learn.synthesis.effects.counter import step_of
from tracetwin.learn.synthesis.guards import with_guards
from tracetwin.learn.synthesis.operators import by_operator
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.learn.synthesis.side_effects import blame_drifts
from tracetwin.values.data import UNKNOWN

_NO_REPLY = Reply(200, "", Unknown(""))


class WriteLearner:
    def __init__(self, background: Background, lists: Sequence[Operation]) -> None:
        self._background, self._lists = background, lists
        self._blamed = blame_drifts(background.schema, background.history)
        self.obstacles: dict[str, Obstacle] = {}  # by tool, why no operation could be drafted

    def learn(self) -> list[Operation]:
        drafts = [draft for calls in group_calls(self._background) for draft in self._drafts(calls)]
        for _, evidence in drafts:
            evidence.siblings.extend(sibling for _, sibling in drafts)
        whole = [evidence for calls, evidence in drafts if not calls.is_partial]
        habits = Habits(self._background.history, [evidence for _, evidence in drafts], whole)
        finished = [
            (calls, rival) for calls, evidence in drafts for rival in self._finish(calls, evidence, habits)
        ]
        return with_upserts(self._background, finished)

    def _drafts(self, calls: Calls) -> Iterator[tuple[Calls, WriteEvidence]]:
        """If no rule explains its answers, a draft has none, and serves only to turn down invalid calls."""
        for part in by_operator(calls, self._background.history) or [calls]:
            if address := address_of(self._background, part):
                yield part, self._draft(part, address, self._reply(part) or _NO_REPLY)

    def _reply(self, calls: Calls) -> Reply | None:
        background, variant = self._background, calls.variant
        ordinals = {write.exchange.ordinal for write, _ in calls.writes if write.variant is variant}
        answered = [
            case_of(background, *aimed) for aimed in calls.answered if aimed[0].exchange.ordinal in ordinals
        ]
        cases = at_reply(background, answered, bulk=variant.elements is not None)
        try:
            if calls.kind != "delete" and not any(map(self._is_observed, calls.writes)):
                raise Unexplained("", [])
            return learn_reply(
                background.explainer, background.type_of(variant), cases, self._slots(variant, cases)
            )
        except Unexplained as failure:
            obstacle = Obstacle.unexplained(failure.pointer, failure.examples, calls.kind)
            self.obstacles.setdefault(variant.route.tool, obstacle)
            return None

    def _draft(self, calls: Calls, address: Address, reply: Reply) -> WriteEvidence:
        background, variant = self._background, calls.variant
        type, cases = background.type_of(variant), [case_of(background, *aimed) for aimed in calls.writes]
        assignments = learn_assignments(background, variant, calls.kind, cases)
        ordinals = dict.fromkeys(case.exchange.ordinal for case in cases)
        operation = Operation(
            variant.route.tool,
            kind="document-write" if type.id_field is None else calls.kind,
            type=type.name,
            address=address,
            reply=reply,
            when=conditions_of(background, calls),
            effects=(Assign(assignments),),
            bulk=variant.elements is not None,
        )
        return WriteEvidence(
            variant.route,
            operation,
            background.schema,
            background.history,
            assignments,
            cases,
            rejections=rejections_of(background, operation, variant),
            drifts=[drift for ordinal in ordinals for drift in self._blamed.get(ordinal, ())],
            explain=background.explainer.explain,
        )

    def _is_observed(self, aimed: Aimed) -> bool:
        write, entity = aimed
        outcome = self._background.history.outcomes.get((write.exchange.ordinal, entity.key), {})
        return any(value is not UNKNOWN for value in outcome.values())

    def _slots(self, variant: Variant, cases: list[RecordedCall]) -> dict[str, Expression]:
        """A bulk answer is in the order of the body, or else in that of the type's list."""
        slots, type = self._background.slots(variant), self._background.type_of(variant).name
        addresses = (
            operation.address for operation in self._lists if operation.type == type and variant.many
        )
        usual = [order for address in addresses for order in address.usual_orders()[:1]]
        fitting = (order for order in (None, *usual) if all(self._answers_in(order, case) for case in cases))
        order = next(fitting, None) if usual else None
        return {pointer: slot.in_order(order) for pointer, slot in slots.items()}

    def _answers_in(self, order: Order | None, case: RecordedCall) -> bool:
        rows = order.sort(case.context, case.context.rows) if order else case.context.rows
        shown = self._background.history.sightings.get(case.exchange.ordinal, [])
        return [row.key for row in rows] == [sighting.key for sighting in shown]

    def _finish(self, calls: Calls, evidence: WriteEvidence, habits: Habits) -> Iterator[Operation]:
        """The operation, and a rival that only forgets what was seen to change elsewhere."""
        assert calls.variant.resource
        is_irregular = self._background.observation.views[calls.variant.resource].irregular
        crud = generalise(evidence, habits, is_partial=calls.is_partial, is_irregular=is_irregular)
        assign, elsewhere = crud.assign, side_effects(evidence)
        effects = (assign, *elsewhere) if assign.cells or calls.kind != "delete" else tuple(elsewhere)
        reply = replace(evidence.operation.reply, partial=True)
        operation = replace(evidence.operation, effects=effects, reply=reply, step=step_of(evidence))
        operation = with_guards(operation, evidence)
        members = accepted_members(replace(evidence, operation=operation), crud)
        # The application's own rejections come first, and the doubts about a member after its being accepted.
        guards = sorted((members, *operation.guards), key=lambda guard: not guard.answers)
        yield (operation := replace(operation, guards=tuple(guards)))
        forgetting = forgotten(evidence, evidence.drifts)
        if calls.kind != "delete" and forgetting != list(elsewhere):
            yield replace(operation, effects=(assign, *forgetting))
