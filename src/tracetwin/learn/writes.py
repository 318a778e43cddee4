"""Operations that write: one for each route, kind of effect and query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

from tracetwin.core.evidence import Case, Lesson
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import Address, Effect, Expression, Guard, parts_of
from tracetwin.core.scene import Stop
from tracetwin.core.schema import SCOPE
from tracetwin.core.state import Row
from tracetwin.gate.findings import Obstacle
from tracetwin.learn.assignments import learn_assignments
from tracetwin.learn.bodies import accepted_members
from tracetwin.learn.context import Context
from tracetwin.learn.drifts import blame_drifts
from tracetwin.learn.entities import Entity, Write
from tracetwin.learn.explain import guesses
from tracetwin.learn.forms import Form
from tracetwin.learn.leeway import widen
from tracetwin.learn.locks import lock_parameters
from tracetwin.learn.reads import by_query
from tracetwin.learn.replies import Unexplained, learn_reply
from tracetwin.rules.addresses.enveloped import Enveloped
from tracetwin.rules.addresses.new import New
from tracetwin.rules.addresses.several import Several
from tracetwin.rules.effects.assign import Assign
from tracetwin.rules.effects.remove import Remove
from tracetwin.rules.guards.choice import BodyKind, Exists
from tracetwin.rules.guards.query import SameQuery
from tracetwin.rules.order.order import Order
from tracetwin.rules.order.ordering import Ordering
from tracetwin.rules.replies.shown import Listed
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, as_text, is_integer, kind

_MAX_CALLS = 160


@dataclass
class _Group:
    """The recorded calls of one operation."""

    form: Form
    kind: str
    query: SameQuery
    writes: list[tuple[Write, Entity]]
    upsert: bool = False


def _ignores_a_reference(case: Case) -> bool:
    """Whether the call named an entity that is not there, and the application went on without it.

    The twin refuses such a call, so it must not spoil the rule for all the others.
    """
    assert case.after
    sent = {pointers.last_name(at): value for at, value in pointers.walk(case.scene.body, arrays=False)}
    for reference in case.scene.schema.references_from(case.after.type):
        named = sent.get(reference.cell)
        kept = pointers.gather(case.after.cells, reference.pointers[-1])
        for id in named if isinstance(named, list) else [named]:
            held = case.scene.state.tables[reference.target].count(
                reference.target_pointers[-1:], [as_text(id)]
            )
            if is_integer(id) and id > 0 and not held and id not in kept:
                return True
    return False


def _sample(writes: list[tuple[Write, Entity]]) -> list[tuple[Write, Entity]]:
    """Enough calls to learn from: a spread of those with each outline of body. The gate checks them all."""
    by_outline: dict[frozenset[tuple[str, str]], list[int]] = {}
    for write, _ in writes:
        outline = frozenset((at, kind(value)) for at, value in pointers.walk(write.body, arrays=False))
        by_outline.setdefault(outline, []).append(write.exchange.ordinal)
    share = max(2, _MAX_CALLS // len(by_outline))
    chosen = {n for ordinals in by_outline.values() for n in ordinals[:: -(-len(ordinals) // share)]}
    return (
        writes
        if len(writes) <= _MAX_CALLS
        else [pair for pair in writes if pair[0].exchange.ordinal in chosen]
    )


class WriteLearner:
    def __init__(self, context: Context, lists: Sequence[Operation]) -> None:
        self._context, self._lists = context, lists
        self._blamed = blame_drifts(context.schema, context.history)
        self.obstacles: dict[str, Obstacle] = {}
        self.unaccounted: dict[int, Obstacle] = {}  # by the id of an operation

    def learn(self) -> list[Operation]:
        drafts = []
        for group in self._groups():
            try:
                drafts.append((group, self._draft(group)))
            except Unexplained as unexplained:
                self.obstacles.setdefault(
                    group.form.route.tool,
                    Obstacle.unexplained(unexplained.pointer, unexplained.examples, group.kind),
                )
        lessons = [lesson for _, lesson in drafts]
        for lesson in lessons:
            lesson.siblings.extend(lessons)
        return [self._finish(group, lesson) for group, lesson in drafts]

    def _groups(self) -> Iterator[_Group]:
        by_ordinal: dict[int, list[tuple[Write, Entity]]] = {}
        for entity in self._context.observation.entities:
            for write in entity.writes:
                by_ordinal.setdefault(write.exchange.ordinal, []).append((write, entity))
        groups: dict[tuple[str, str, SameQuery, bool], _Group] = {}
        forms = [form for form in self._context.layout.forms if form.writes and form.kind]
        for form in sorted(forms, key=lambda form: -len(form.exchanges)):
            usable = [
                each
                for each in form.exchanges
                if each.call.body is not UNKNOWN and each.ordinal in by_ordinal
            ]
            for query, exchanges in by_query(form, usable, lock_parameters(self._context, usable)).items():
                for exchange in exchanges:
                    writes = sorted(by_ordinal[exchange.ordinal], key=lambda pair: pair[0].position)
                    effect = writes[0][0].kind
                    if (form.addressed or effect == "create") and all(
                        each.kind == effect for each, _ in writes
                    ):
                        place = (form.route.tool, effect, query, form.elements is None)
                        groups.setdefault(place, _Group(form, effect, query, [])).writes.extend(writes)
        creating = {
            group.form.route.tool
            for group in groups.values()
            if group.kind == "create" and group.form.addressed
        }
        for group in sorted(
            groups.values(), key=lambda each: (each.form.route.tool, each.writes[0][0].exchange.ordinal)
        ):
            group.writes.sort(key=lambda pair: pair[0].exchange.ordinal)
            yield replace(group, writes=_sample(group.writes), upsert=group.form.route.tool in creating)

    def _draft(self, group: _Group) -> Lesson:
        context, form = self._context, group.form
        type = context.type_of(form)
        cases = [self._case(write, entity) for write, entity in group.writes]
        if (
            all(value is UNKNOWN for case in cases for value in self._outcome(case).values())
            and group.kind != "delete"
        ):
            raise Unexplained("", [])
        assignments = learn_assignments(
            context, form, group.kind, list(filterfalse(_ignores_a_reference, cases)) or cases
        )
        own_form = [case for case, (write, _) in zip(cases, group.writes, strict=True) if write.form is form]
        replying = self._at_reply(form, own_form)
        reply = learn_reply(context.explainer, type, replying, self._slots(form, replying))
        when: tuple[Guard, ...] = (group.query,)
        if sum(each.route is form.route and each.elements == "" for each in context.layout.forms):
            when = (BodyKind(kind(cases[0].exchange.call.body)), *when)
        if group.upsert:
            when += (Exists(context.one(form), group.kind != "create"),)
        effect = "document-write" if type.id_field is None else group.kind
        effects: tuple[Effect, ...] = (Assign(assignments),)
        operation = Operation(
            form.route.tool,
            effect,
            type.name,
            self._address(group),
            reply,
            when,
            (),
            effects,
            form.elements is not None,
        )
        ordinals = dict.fromkeys(case.exchange.ordinal for case in cases)
        drifts = [drift for ordinal in ordinals for drift in self._blamed.get(ordinal, ())]

        def reply_of(cases: list[Case]) -> Reply | None:
            try:
                return learn_reply(context.explainer, type, cases)
            except Unexplained:
                return None

        rejections = list(self._rejections(operation, form))
        return Lesson(
            form.route,
            operation,
            context.schema,
            context.history,
            assignments,
            cases,
            rejections,
            drifts,
            context.explainer.explain,
            reply_of,
        )

    def _slots(self, form: Form, cases: list[Case]) -> dict[str, Expression]:
        """A bulk answer is in the order of the body, or else in that of the type's list."""
        slots, history = self._context.slots(form), self._context.history
        if not isinstance(listed := slots.get(form.pointer or ""), Listed):
            return slots

        def fits(order: Order | None) -> bool:
            arranged = (
                order.sort(case.scene, case.scene.rows) if order else case.scene.rows for case in cases
            )
            shown = (history.sightings.get(case.exchange.ordinal, []) for case in cases)
            return all(
                [row.key for row in rows] == [each.key for each in seen]
                for rows, seen in zip(arranged, shown, strict=True)
            )

        of_the_type = [each.address for each in self._lists if each.type == self._context.type_of(form).name]
        usual = [
            order for each in parts_of(of_the_type) if isinstance(each, Ordering) for order in each.usual[:1]
        ]
        return {form.pointer or "": replace(listed, order=next(filter(fits, [None, *usual]), None))}

    def _finish(self, group: _Group, lesson: Lesson) -> Operation:
        assert group.form.kind
        rulebook, method = self._context.explainer.rulebook, lesson.route.method
        assignments, leeway = widen(
            lesson,
            partial=group.kind == "update" and method != "PUT" and not group.upsert,
            irregular=self._context.observation.views[group.form.kind].irregular,
            beyond=rulebook.generalises,
        )
        drops = group.kind == "update" and (method == "PUT" or group.upsert)
        effects: list[Effect] = [Assign(assignments, leeway.open_at, drops and leeway.open_at is not None)]
        effects = effects if assignments or group.kind != "delete" else []
        unaccounted = lesson.drifts
        for effect_rule in rulebook.effects:
            for effect in guesses(effect_rule.propose(replace(lesson, drifts=unaccounted))):
                effects.append(effect)
                unaccounted = [
                    each for each in unaccounted if (each.type, each.cell) not in effect.accounts_for()
                ]
        operation = replace(
            lesson.operation, effects=(*effects, *([Remove()] if group.kind == "delete" else []))
        )
        for guard_rule in rulebook.guards:
            for guard in guesses(guard_rule.propose(replace(lesson, operation=operation))):
                if self._lets_all_through(guard, lesson):
                    operation = replace(operation, guards=(*operation.guards, guard))
        members = accepted_members(replace(lesson, operation=operation), leeway)
        answering = [guard for guard in operation.guards if guard.answers]
        operation = replace(
            operation, guards=(*answering, members, *(g for g in operation.guards if not g.answers))
        )
        if unaccounted:
            self.unaccounted[id(operation)] = Obstacle.side_effect(unaccounted[0])
        return operation

    def _lets_all_through(self, guard: Guard, lesson: Lesson) -> bool:
        try:
            for case in lesson.cases:
                state = self._context.history.after[case.exchange.ordinal] if guard.late else case.scene.state
                guard.check(
                    replace(case.scene, state=state, row=case.after if guard.late else case.scene.before)
                )
        except Stop:
            return False
        return True

    def _address(self, group: _Group) -> Address:
        context, form = self._context, group.form
        address: Address
        if group.kind == "create":
            hidden = {
                pointers.head(at): source
                for at, source in form.bindings.items()
                if at.startswith("/" + SCOPE)
            }
            address = New(context.type_of(form).name, hidden, context.parents(form.route, inclusive=False))
        else:
            address = context.one(form)
        if form.elements is None:
            return address if form.envelope is None else Enveloped(form.envelope, address)
        body = form.exchanges[0].call.body
        elements = pointers.get(body, form.elements)
        rest = pointers.put(body, form.elements, ABSENT) if isinstance(elements[0], dict) else ABSENT
        return Several(form.elements, address, kind(elements[0]), rest)

    def _case(self, write: Write, entity: Entity) -> Case:
        history, ordinal, type = self._context.history, write.exchange.ordinal, entity.kind.name
        scene = self._context.scene(write.exchange)
        scene.body, scene.element, scene.before = write.body, write.element, scene.state.row(type, entity.key)
        shown = {
            cell: value
            for cell, value in history.outcomes.get((ordinal, entity.key), {}).items()
            if value is not UNKNOWN
        }
        base = history.after[ordinal].row(type, entity.key) or scene.before
        cells = (base.cells if base else {}) | shown
        scene.row = Row(
            type, entity.key, {cell: value for cell, value in cells.items() if value is not ABSENT}
        )
        return Case(write.exchange, scene, scene.row)

    def _outcome(self, case: Case) -> dict[str, object]:
        assert case.after
        return self._context.history.outcomes.get((case.exchange.ordinal, case.after.key), {})

    def _at_reply(self, form: Form, cases: list[Case]) -> list[Case]:
        calls: dict[int, Case] = {}
        for case in cases:
            reply = calls.setdefault(
                case.exchange.ordinal, Case(case.exchange, self._context.scene(case.exchange, after=True))
            )
            reply.scene.rows += [case.after] if case.after else []
            if form.elements is None:
                reply.scene.before, reply.scene.row = case.scene.before, case.after
        return list(calls.values())

    def _rejections(self, operation: Operation, form: Form) -> Iterator[Case]:
        """The calls that this operation would take, and that the application turned down."""
        for exchange in self._context.layout.recorded(form.route):
            if (
                exchange.answer.status
                and not exchange.succeeded
                and exchange.call.body is not UNKNOWN
                and not operation.bulk
            ):
                yield from self._attempt(operation, exchange)

    def _attempt(self, operation: Operation, exchange: Exchange) -> Iterator[Case]:
        scene = self._context.scene(exchange)
        try:
            for guard in operation.when:
                guard.check(scene)
            next(iter(operation.address.locate(scene)))
        except Stop:
            return
        trial = replace(scene)
        try:
            operation.perform(trial)
        except Stop:
            yield Case(exchange, scene)
        else:
            yield Case(exchange, scene, trial.row)
