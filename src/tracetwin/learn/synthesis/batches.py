"""Batches: calls that carry other calls. Those join the timeline, and are learned from like any other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tracetwin.capture import answer_headers
from tracetwin.core.messages import Answer, Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import Expression
from tracetwin.language.addresses.batch import PATH_NAMES, STATUS_NAMES, Batch
from tracetwin.language.guards.choice import SameQuery
from tracetwin.language.inputs import Constant, Element
from tracetwin.language.structures import Object
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.background import Background
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, is_integer


@dataclass(frozen=True)
class Unpacked:
    address: Batch
    responses: str  # the pointer to them
    inner: list[Exchange]


def unpack(exchange: Exchange) -> Unpacked | None:
    if exchange.call.method != "POST" or not exchange.answer.ok:
        return None
    for requests_at, requests in _arrays_of_objects(exchange.call.body):
        for responses_at, responses in _arrays_of_objects(exchange.answer.body):
            success = _success_member(responses)
            if len(requests) != len(responses) or not (success or all(map(_status, responses))):
                continue
            shared = "/defaults" if requests_at and "defaults" in exchange.call.body else None
            prefix = exchange.call.path.rstrip("/").rpartition("/")[0]
            address = Batch(requests_at, prefix, shared, responses[0] | {"body": None}, success)
            if any(name in requests[0] for name in PATH_NAMES) and address.calls(exchange.call.body):
                return Unpacked(address, responses_at, list(_inner(exchange, address, responses)))
    return None


def with_inner_calls(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The timeline with the calls of each batch right after it."""
    alone = {_place(exchange): exchange.answer for exchange in exchanges if exchange.answer.ok}
    timeline = []
    for exchange in exchanges:
        timeline.append(exchange)
        if batch := unpack(exchange):
            timeline += [
                _as_if_alone(inner, alone) if batch.address.success else inner for inner in batch.inner
            ]
    return timeline


def _place(exchange: Exchange) -> tuple[str, str]:
    return exchange.call.method, exchange.call.path


def _as_if_alone(inner: Exchange, alone: dict[tuple[str, str], Answer]) -> Exchange:
    """An answer that is only a body has the status of the same call outside a batch, and unknown headers."""
    if (answer := alone.get(_place(inner))) is None:
        return inner
    return replace(inner, answer=replace(inner.answer, status=answer.status, content_type=""))


def batch_operations(background: Background, operations: Sequence[Operation]) -> list[Operation]:
    """One for each route whose calls carry others. It counts as a write to the type of the first of them."""
    type_of = {operation.tool: operation.type for operation in operations}
    batches = []
    for route in background.layout.routes:
        unpacked = ((exchange, unpack(exchange)) for exchange in background.layout.recorded(route))
        for exchange, batch in unpacked:
            if batch and (type := type_of.get(background.history.tools[exchange.ordinal + 1])):
                reply, when = _reply(exchange, batch), (SameQuery(exchange.call.query),)
                batches.append(Operation(route.tool, "update", type, batch.address, reply, when, bulk=True))
                break
    return batches


def _reply(exchange: Exchange, batch: Unpacked) -> Reply:
    """The answers of the calls, within whatever stood around the recorded ones."""
    answer = exchange.answer
    body: Expression = Element()
    if batch.responses:
        around = {name: Constant(value) for name, value in answer.body.items()}
        body = Object(around | {pointers.head(batch.responses): body})
    return Reply(answer.status, answer.content_type, body, ordinal=exchange.ordinal)


def _status(response: JsonObject) -> int:
    """0 if the object is no answer to a call."""
    status: Json = next((response[name] for name in STATUS_NAMES if name in response), None)
    return status if is_integer(status) and 200 <= status < 600 else 0


def _success_member(responses: list[JsonObject]) -> str | None:
    """The one member of answers such as `{"success": {…}}`."""
    return next(
        (name for name in lexicon.BATCH_SUCCESS if all(element.keys() == {name} for element in responses)),
        None,
    )


def _arrays_of_objects(body: Json) -> Iterator[tuple[str, list[JsonObject]]]:
    places = [pointers.child("", name) for name in body] if isinstance(body, dict) else [""]
    for pointer in places:
        value = pointers.get(body, pointer)
        if isinstance(value, list) and value and all(isinstance(element, dict) for element in value):
            yield pointer, value


def _inner(outer: Exchange, address: Batch, responses: list[JsonObject]) -> Iterator[Exchange]:
    """They share the batch's time evenly."""
    span = (outer.ended - outer.started) // len(responses)
    for index, (_, call) in enumerate(address.calls(outer.call.body)):
        response, started = responses[index], outer.started + index * span
        recorded = response["headers"] if isinstance(response.get("headers"), dict) else {}
        headers = answer_headers((name, str(value)) for name, value in recorded.items())
        body = response.get(address.success or "body", ABSENT)
        answer = Answer(_status(response) or 200, body, outer.answer.content_type, headers)
        yield replace(outer, call=call, answer=answer, started=started, ended=started + span)
