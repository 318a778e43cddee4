"""Answering a GraphQL document: each root field is a call to its own route, and is shaped as it was asked."""

from collections.abc import Callable
from dataclasses import replace

from tracetwin.core.context import Dispatch, Stop, refuse
from tracetwin.core.messages import Answer, Call, Refusal, refusing
from tracetwin.core.state import State
from tracetwin.engine.run import Outcome
from tracetwin.routes.graphql_fields import LINK_TYPE, RootField, Selected, members_of, root_fields
from tracetwin.values.data import Json, JsonObject, quoted


def run_field(run: Callable[[Call], Outcome], state: State, call: Call) -> Outcome:
    """Run a document of one root field with that field's operations."""
    if len(fields := root_fields(call)) != 1:
        message = (
            "The document is not valid GraphQL with these variables, or uses what the twin does not know."
        )
        return Outcome(state, refusing(Refusal("body-not-accepted", message)))
    field = fields[0]
    outcome = run(field.as_call(call, members_of(field.selected.fields)))
    body = outcome.answer.body
    if outcome.answer.refusal or not isinstance(body, dict):
        return outcome
    try:
        if isinstance(data := body.get("data"), dict):
            body = body | {
                "data": {field.selected.key: _shaped(data.get(field.selected.name), field.selected)}
            }
    except Stop as stop:
        return Outcome(state, stop.answer)
    return replace(outcome, answer=replace(outcome.answer, body=_with_errors_at(field, body)))


def respond_field_by_field(respond: Dispatch, state: State, call: Call) -> tuple[State, Answer] | None:
    """The answer to a document of several root fields; None for any other. If one is refused, all are."""
    if len(fields := root_fields(call)) < 2:
        return None
    after, answers = state, []
    for field in fields:
        after, answer = respond(after, field.alone(call))
        if answer.refusal:
            return state, answer
        if not (answer.ok and isinstance(answer.body, dict) and isinstance(answer.body.get("data"), dict)):
            message = f"The recording does not show what becomes of the other fields when {field.name} fails."
            return state, refusing(Refusal("in-doubt", message))
        answers.append(replace(answer, body=_with_errors_at(field, answer.body)))
    body = {"data": {key: value for answer in answers for key, value in answer.body["data"].items()}}
    errors = [error for answer in answers for error in answer.body.get("errors") or ()]
    weakest = min(answers, key=lambda answer: (answer.source != "inferred", answer.source != "recording"))
    return after, replace(weakest, body=body | ({"errors": errors} if errors else {}), exact_match=False)


def _shaped(value: Json, field: Selected) -> Json:
    """A value with just the fields that were selected, under their aliases."""
    if isinstance(value, list):
        return [_shaped(element, field) for element in value]
    if isinstance(value, dict) and LINK_TYPE in value and not field.fields:
        refuse(
            "body-not-accepted", f"{quoted(field.name)} is an entity, so some of its fields must be selected."
        )
    if value is None or not field.fields:
        return value
    if not isinstance(value, dict):
        refuse("body-not-accepted", f"{quoted(field.name)} has no fields to select.")
    # A fragment applies to this object if the object has any of its fields.
    types = {"", *(inner.only_on for inner in field.fields if inner.member in value)}
    if types == {""} and any(inner.only_on for inner in field.fields):
        refuse(
            "unknown-value", f"The recording does not show which fragment applies to {quoted(field.name)}."
        )
    shaped = {}
    for inner in (inner for inner in field.fields if inner.only_on in types):
        if inner.member not in value:
            refuse(
                "unknown-value",
                f"The recording does not show {quoted(inner.member)} of {quoted(field.name)}.",
            )
        shaped[inner.key] = _shaped(value[inner.member], inner)
    return shaped


def _with_errors_at(field: RootField, body: JsonObject) -> JsonObject:
    """An error names its field by the key and the place that this document gave it."""
    if not isinstance(errors := body.get("errors"), list):
        return body
    placed = []
    for error in errors:
        if isinstance(error, dict) and isinstance(path := error.get("path"), list) and len(path) == 1:
            place = {"path": [field.selected.key], "locations": [field.location]}
            error = {name: place.get(name, value) for name, value in error.items()}
        placed.append(error)
    return body | {"errors": placed}
