"""The one interpreter. The server and the gate both call it, so what was checked is what is served."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tracetwin.core.context import Dispatch, EvalContext, Stop, ValueSource, refuse
from tracetwin.core.messages import Answer, Call
from tracetwin.core.operation import Operation
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row, State
from tracetwin.engine.documents import locate
from tracetwin.twin.model import size_of
from tracetwin.values.data import ABSENT, UNKNOWN, JsonObject, is_scalar, quoted
from tracetwin.values.limits import MAX_STATE_BYTES, MIB


@dataclass(slots=True)
class Outcome:
    state: State
    answer: Answer
    operation: Operation | None = None  # the one that took the call
    touched: Sequence[Row] = ()  # the rows that it stored or removed
    assumptions: Sequence[str] = ()
    omitted: Sequence[tuple[Row, str]] = ()  # the unknown cells that its answer leaves out


def run(
    schema: Schema,
    operations: Sequence[Operation],
    state: State,
    call: Call,
    parameters: dict[str, str],
    value_source: ValueSource,
    *,
    infer: bool = False,
    dispatch: Dispatch | None = None,
) -> Outcome:
    """Answer a call with one of its route's operations. A call that stops changes nothing."""
    context = EvalContext(
        schema,
        state,
        call,
        parameters,
        value_source,
        value_source.now(state),
        infer,
        call.body,
        dispatch=dispatch,
    )
    operation = None
    try:
        operation = _choose(operations, context)
        answer = _perform(operation, context)
    except Stop as stop:
        return Outcome(state, stop.answer, operation)
    return Outcome(
        context.state, answer, operation, context.touched, context.assumptions, context.omitted or ()
    )


def _choose(operations: Sequence[Operation], context: EvalContext) -> Operation:
    stops = []
    for operation in operations:
        try:
            for guard in operation.when:
                guard.check(context)
        except Stop as stop:
            context.assumptions.clear()
            stops.append(stop)
        else:
            return operation
    raise stops[0]


def _perform(operation: Operation, context: EvalContext) -> Answer:
    start = context.state
    if operation.assumption:
        if not context.infer:
            _check_rejections(operation, context)
        context.assume("unconfirmed", operation.assumption)
    targets, growth = [], 0
    for _ in operation.address.locate(context):
        before = context.before
        try:
            operation.perform(context)
        except Stop as stop:
            operation.address.check_rejection(context, stop.answer)
            raise
        if context.row:
            targets.append(context.row)
            if context.state is not start:
                _check_address(context, before)
                growth += _growth(context, before, growth)
    context.rows, context.body = targets or context.rows, context.call.body
    context.omitted = [] if operation.reply.partial and context.infer else None
    answer = operation.reply.render(context, _provenance(operation, context))
    if operation.writes or context.state is not start:
        inferred = context.state.inferred.union(row.type for row in context.touched if context.assumptions)
        context.state = replace(
            context.state,
            clock=max(context.now, context.state.clock),
            writes=max(start.writes + 1, context.state.writes),
            skipped=context.state.skipped + operation.step - 1,
            size=context.state.size + growth,
            inferred=inferred,
            # A write that is only guessed to change nothing may still change what recordings show.
            written=context.state.written.union([operation.type] if operation.assumption else []),
        )
    return answer


def _growth(context: EvalContext, before: Row | None, so_far: int) -> int:
    """The bytes that the target gained. The state must stay small enough for its document to load back."""
    assert context.row
    growth = size_of(context.state.row(context.row.type, context.row.key)) - size_of(before)
    if growth > 0 and context.state.size + so_far + growth > MAX_STATE_BYTES:
        limit = f"{MAX_STATE_BYTES // MIB} MiB"
        refuse("resource_constraint", f"This write would take the state past its limit of {limit}.")
    return growth


def _check_address(context: EvalContext, before: Row | None) -> None:
    """Whatever a recording suggests, a state document could not hold an entity with no address of its own."""
    assert context.row
    type = context.schema.types[context.row.type]
    id = context.row.cells.get(type.id_field or "", ABSENT)
    if type.id_field is None or id is UNKNOWN or (before and before.cells.get(type.id_field) is id):
        return
    if not is_scalar(id):
        refuse("value-not-accepted", f"{quoted(id)} cannot be the id of one of the {type.name}.")
    for address in filter(None, context.row.addresses(type.address)):
        if context.state.tables[type.name].count(type.address, address) > 1:
            refuse("in-doubt", f"Another of the {type.name} has the id {quoted(id)}.")


def _check_rejections(operation: Operation, context: EvalContext) -> None:
    """However little is known of what a call does, it fails if its entity is missing or it is invalid."""
    trial = replace(context, assumptions=[], dispatch=None)
    try:
        next(iter(operation.address.locate(trial)), None)
        for guard in operation.guards if trial.row else ():
            if guard.answers:
                guard.check(trial)
    except Stop as stop:
        answer = stop.answer
        if not answer.refusal and 400 <= answer.status < 500:
            # The route is not served, so the answer is the twin's own and not the application's.
            if answer.provenance.get("view") == "missing":
                refuse("missing-entity", "The state does not hold the entity that this call names.", 404)
            reason = answer.provenance.get("reason", "The application rejected a like call.")
            refuse("value-not-accepted", reason, answer.status)
        if answer.status != 501:
            raise


def _provenance(operation: Operation, context: EvalContext) -> JsonObject:
    provenance: JsonObject = {"view": operation.kind}
    if operation.kind.startswith("document"):
        return provenance | {"path": context.call.path}
    provenance["type"] = operation.type
    if context.row and not operation.bulk:
        provenance["collection"], provenance["id"] = locate(context.schema, context.row)
    return provenance
