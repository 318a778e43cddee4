"""Batches: calls that carry other calls. Those join the timeline, and are learned from like any other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tracetwin.capture import answer_headers
from tracetwin.core.messages import Answer, Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.gate.findings import Finding
from tracetwin.learn.context import Context
from tracetwin.rules.addresses.batch import PATH_NAMES, STATUS_NAMES, Batch
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.inputs import Element
from tracetwin.rules.fields.structure import Object
from tracetwin.rules.guards.query import SameQuery
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, is_integer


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
            statuses: list[Json] = [
                next((each[n] for n in STATUS_NAMES if n in each), None) for each in responses
            ]
            if len(requests) != len(responses) or not all(is_integer(n) and 200 <= n < 600 for n in statuses):
                continue
            shared = "/defaults" if requests_at and "defaults" in exchange.call.body else None
            prefix = exchange.call.path.rstrip("/").rpartition("/")[0]
            address = Batch(requests_at, prefix, shared, responses[0] | {"body": None})
            if any(name in requests[0] for name in PATH_NAMES) and address.calls(exchange.call.body):
                return Unpacked(address, responses_at, list(_inner(exchange, address, responses, statuses)))
    return None


def with_inner_calls(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The timeline with the calls of each batch right after it."""
    timeline = []
    for exchange in exchanges:
        batch = unpack(exchange)
        timeline += [exchange, *(batch.inner if batch else ())]
    return timeline


def batch_findings(context: Context, findings: Sequence[Finding]) -> Iterator[Finding]:
    """A batch is confirmed by whatever confirms the operations that answered its calls."""
    answered_by = {ordinal: finding for finding in findings for ordinal in finding.calls}
    for route in context.layout.routes:
        batches = [(each, batch) for each in context.layout.recorded(route) if (batch := unpack(each))]
        inner = [
            answered_by.get(each.ordinal + 1 + n) for each, batch in batches for n in range(len(batch.inner))
        ]
        if not inner or not (first := inner[0]) or not all(inner):
            continue
        exchange, batch = batches[0]
        answer = exchange.answer
        around = {n: Constant(v) for n, v in answer.body.items()} if batch.responses else {}
        body = Object(around | {pointers.head(batch.responses): Element()}) if batch.responses else Element()
        reply = Reply(answer.status, answer.content_type, body, ordinal=exchange.ordinal)
        when = (SameQuery(exchange.call.query),)
        operation = Operation(
            route.tool, "update", first.operation.type, batch.address, reply, when, bulk=True
        )
        confirmed_by = [ordinal for ordinal in first.confirmed_by if ordinal > exchange.ordinal]
        yield Finding(operation, [each.ordinal for each, _ in batches], [], True, confirmed_by)


def _arrays_of_objects(body: Json) -> Iterator[tuple[str, list[Json]]]:
    members = (
        [(pointers.child("", name), v) for name, v in body.items()]
        if isinstance(body, dict)
        else [("", body)]
    )
    for pointer, value in members:
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            yield pointer, value


def _inner(
    outer: Exchange, address: Batch, responses: list[Json], statuses: list[Json]
) -> Iterator[Exchange]:
    span = (outer.ended - outer.started) // len(responses)
    for index, (_, call) in enumerate(address.calls(outer.call.body)):
        recorded = responses[index].get("headers")
        headers = (
            answer_headers((n, str(v)) for n, v in recorded.items()) if isinstance(recorded, dict) else {}
        )
        answer = Answer(
            statuses[index], responses[index].get("body", ABSENT), outer.answer.content_type, headers
        )
        started = outer.started + index * span
        yield replace(outer, call=call, answer=answer, started=started, ended=started + span)
