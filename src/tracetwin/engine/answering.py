"""Who answers a call: the state, a recording, or nobody."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from tracetwin.core.context import ValueSource
from tracetwin.core.messages import Answer, Call, Refusal, refusing
from tracetwin.core.route import Route
from tracetwin.core.state import State
from tracetwin.engine.redirects import to_new_address, to_other_ending
from tracetwin.engine.replay import nearest_recording, same_recording, unexplained_recording, what_differs
from tracetwin.engine.revalidation import revalidated
from tracetwin.engine.run import run
from tracetwin.engine.variants import unrecorded_variant
from tracetwin.routes import line_of, named_operation
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, UnusableJsonError, as_text, check_storable, quoted

_NOT_KNOWN = 501


class Overriding(Protocol):
    """The user's overrides, which stand before the model."""

    def respond(
        self, state: State, call: Call, value_source: ValueSource, mode: "Mode"
    ) -> tuple[State, Answer]: ...

    def guards(self, tool: str) -> bool: ...


@dataclass(frozen=True, slots=True)
class Mode:
    infer: bool = False
    nearest: bool = False
    replay_only: bool = False
    overrides: Overriding | None = None


def respond(
    model: Model, state: State, call: Call, value_source: ValueSource, mode: Mode
) -> tuple[State, Answer]:
    """The next state and the answer, which may share values with it and so must not be changed."""
    if model.slash_redirects and (redirect := to_other_ending(model, call)):
        return state, redirect
    if mode.overrides:
        state, answer = mode.overrides.respond(state, call, value_source, mode)
    else:
        state, answer = respond_by_model(model, state, call, value_source, mode)
    return state, revalidated(model, call, answer, infer=mode.infer)


def respond_by_model(
    model: Model, state: State, call: Call, value_source: ValueSource, mode: Mode
) -> tuple[State, Answer]:
    if not (match := model.router.match(call)):
        return state, _no_route(model, call)
    route, parameters = match[0], _by_ids(state, *match)
    by_field = _is_a_learned_field(model, route)
    if by_field:
        from tracetwin.engine import graphql  # graphql-core takes a while to import

        one_field = partial(respond, model, value_source=value_source, mode=mode)
        if answered := graphql.respond_field_by_field(one_field, state, call):
            return answered
    if model.choosing_headers and (unrecorded := unrecorded_variant(model, route, call)):
        return state, refusing(unrecorded)
    writes = model.verdict_of[route.tool].writes
    operations = [] if mode.replay_only else model.operations_of[route.tool]
    if not operations and (redirect := to_new_address(model, route, call)):
        return state, redirect
    refusal = None if call.body is ABSENT else _unusable_body(call)
    dispatch = partial(_respond_within, call, model, value_source, mode)

    if operations and (odd := unexplained_recording(model, route, call)):
        doubt = Refusal("in-doubt", f"No rule explains how exchange {odd.ordinal} answered this call.")
        if recorded := _repeat(model, route, state, call, mode, doubt):
            return state, recorded
        refusal = doubt if odd.succeeded else refusal
    if operations and not refusal and model.verdict_of[route.tool].withheld:
        answer = run(model.schema, operations, state, call, parameters, value_source).answer
        return state, refusing(withheld(model, route, mode)) if answer.status == _NOT_KNOWN else answer
    if operations and not refusal:
        # A call that needs no inference must not be answered by one.
        for infer in (False, True) if mode.infer else (False,):
            running = partial(
                run, model.schema, operations, state, parameters=parameters, value_source=value_source
            )
            running = partial(running, infer=infer, dispatch=dispatch)
            outcome = graphql.run_field(running, state, call) if by_field else running(call)
            refusal = outcome.answer.refusal
            if refusal and not writes and (recorded := _repeat(model, route, state, call, mode, refusal)):
                return state, recorded
            if refusal is None or (refusal.status != _NOT_KNOWN and infer == mode.infer):
                return outcome.state, outcome.answer
    if writes:
        return state, refusing(refusal or withheld(model, route, mode))
    recorded = _repeat(model, route, state, call, mode, refusal)
    return state, recorded or _unrecorded(model, route, call, mode, refusal)


def _by_ids(state: State, route: Route, parameters: dict[str, str]) -> dict[str, str]:
    """A path's parameters, with the id of each entity that they name by a second key."""
    for key in route.second_keys:
        names, table = route.parameters[: len(key.address)], state.tables[key.type]
        values = [parameters[name] for name in names]
        rows = (
            [] if table.count(key.address, values) else table.find((*key.address[:-1], key.pointer), values)
        )
        if len(rows) == 1:
            parameters = parameters | {names[-1]: as_text(pointers.get(rows[0].cells, key.address[-1]))}
    return parameters


def _is_a_learned_field(model: Model, route: Route) -> bool:
    """Whether a route is that of a GraphQL root field. A program runs whole documents by itself."""
    if "field" not in route.selector:
        return False
    return not any(operation.kind.startswith("handled") for operation in model.operations_of[route.tool])


def _respond_within(
    batch: Call, model: Model, value_source: ValueSource, mode: Mode, state: State, call: Call
) -> tuple[State, Answer]:
    if call.path == batch.path:
        return state, refusing(Refusal("body-not-accepted", "A batch cannot carry another."))
    return respond(model, state, call, value_source, replace(mode, nearest=False))


def _unusable_body(call: Call) -> Refusal | None:
    if call.body is UNKNOWN:
        return Refusal("body-unusable", "The body is not text. Only a program can take a file.")
    try:
        if isinstance(call.body, dict | list | str | float):
            check_storable(call.body)
    except UnusableJsonError as error:
        return unusable_body(error)
    return None


def unusable_body(error: UnusableJsonError) -> Refusal:
    return Refusal("body-unusable", f"The body cannot be kept: {error}.", 400)


def _repeat(
    model: Model, route: Route, state: State, call: Call, mode: Mode, refusal: Refusal | None
) -> Answer | None:
    exchange = same_recording(model, route, call, None if mode.replay_only else state)
    if exchange is None:
        return None
    reason = refusal.message if refusal else "No view of the state covers this route."
    return replace(exchange.answer, ordinal=exchange.ordinal, exact_match=True, provenance={"reason": reason})


def _unrecorded(model: Model, route: Route, call: Call, mode: Mode, refusal: Refusal | None) -> Answer:
    nearest = nearest_recording(model, route, call)
    if nearest is None:
        return refusing(refusal or Refusal("not-recorded", "No answer of this route was recorded."))
    difference = what_differs(call, nearest.call)
    if mode.nearest:
        reason = f"The nearest recording. {difference or 'A write may have changed its answer.'}"
        return replace(nearest.answer, ordinal=nearest.ordinal, provenance={"reason": reason})
    if not difference:
        message = "This call was recorded, but a write may have changed its answer."
        return refusing(refusal or Refusal("stale-recording", message))
    refusal = refusal or Refusal("not-recorded", "This call was never recorded.")
    hint = f"The nearest recorded call is {quoted(str(nearest.call), 200)}. {difference}"
    return refusing(replace(refusal, message=f"{refusal.message} {hint}"))


def withheld(model: Model, route: Route, mode: Mode) -> Refusal:
    if mode.replay_only:
        return Refusal("replay-only", "With --replay-only, no write is served.")
    verdict = model.verdict_of[route.tool]
    advice = f" To serve it, record: {'; '.join(verdict.record_next)}." if verdict.record_next else ""
    return Refusal("write-withheld", f"{route.tool} is withheld. {verdict.explanation}{advice}")


def _no_route(model: Model, call: Call) -> Answer:
    nearest = model.router.nearest(call)
    hint = f" The nearest is {line_of(nearest)}." if nearest else ""
    operation = named_operation(nearest.selector, call) if nearest else ""
    sent = quoted(f"{call.method} {call.path} {operation}".rstrip(), 200)
    return refusing(Refusal("no-route", f"No recorded route matches {sent}.{hint}"))
