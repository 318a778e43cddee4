from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.messages import Answer, Call
from tracetwin.core.parts import Address
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, JsonObject, dumps, merged, quoted
from tracetwin.values.text import parse_query

PATH_NAMES = ("path", "url", "relative_url", "uri")
STATUS_NAMES = ("status", "code", "status_code", "statusCode")

_REQUEST_NAMES = frozenset({*PATH_NAMES, "method", "body", "headers", "id"})


@dataclass(frozen=True)
class Batch(Address):
    """A call that carries other calls. Each is answered in turn; if one is refused, all are.

    It leaves the array of their answers as the element in hand.
    """

    requests: str  # the pointer to them
    prefix: str  # what their paths leave out
    defaults: str | None = None  # the pointer to members that they share
    sample: Json = ABSENT  # one recorded answer, without its body
    success: str | None = None  # where answers have no status, the member that holds the body of a success

    def locate(self, context: EvalContext) -> Iterator[None]:
        calls = self.calls(context.call.body)
        if not calls or context.dispatch is None:
            refuse("body-not-accepted", f"{quoted(self.requests or 'The body')} must be an array of calls.")
        answers = []
        for request, call in calls:
            context.state, answer = context.dispatch(context.state, call)
            if answer.refusal:
                message = f"In the batch, {quoted(str(call), 200)}: {answer.refusal.message}"
                refuse(answer.refusal.code, message)
            if not answer.ok and self.success:
                refuse("in-doubt", f"No recorded batch shows how {quoted(str(call), 200)} would fail.")
            if not answer.ok or answer.source == "inferred":
                context.assume(
                    "in-doubt", f"No recorded batch shows what follows from {quoted(str(call), 200)}."
                )
            answers.append(self.wrap(request, call, answer, context.state.clock))
        context.element = answers
        yield

    def calls(self, body: Json) -> list[tuple[JsonObject, Call]]:
        """Each request with its call; none unless all are well formed."""
        requests = pointers.get(body, self.requests)
        shared = {} if self.defaults is None else pointers.get(body, self.defaults)
        calls = []
        for own in requests if isinstance(requests, list) else ():
            request = merged(shared if isinstance(shared, dict) else {}, own)
            if not isinstance(request, dict) or not _REQUEST_NAMES.issuperset(request):
                return []
            target = next((request[name] for name in PATH_NAMES if name in request), None)
            method, headers = request.get("method", "GET"), request.get("headers", {})
            if not (isinstance(target, str) and isinstance(method, str) and isinstance(headers, dict)):
                return []
            path, _, query = ("/" + target.lstrip("/")).partition("?")
            path = path if path.startswith(f"{self.prefix}/") else self.prefix + path
            lowered = {name.lower(): str(value) for name, value in headers.items()}
            calls.append(
                (
                    request,
                    Call(method.upper(), path, parse_query(query), request.get("body", ABSENT), lowered),
                )
            )
        return calls

    def wrap(self, request: JsonObject, call: Call, answer: Answer, now: int) -> JsonObject:
        """One call's answer, in the form of the sample."""
        if self.success:
            return {self.success: answer.body}
        known = {"body": answer.body, "id": request.get("id", ABSENT)}
        known |= dict.fromkeys(STATUS_NAMES, answer.status) | dict.fromkeys(PATH_NAMES, call.target)
        if isinstance(self.sample.get("headers"), dict):
            headers = {
                name: _header(name, value, answer, now) for name, value in self.sample["headers"].items()
            }
            known["headers"] = {name: value for name, value in headers.items() if value is not None}
        wrapped = {name: known.get(name, value) for name, value in self.sample.items()}
        return {name: value for name, value in wrapped.items() if value is not ABSENT}

    def body_schema(self, schema: JsonObject, *, infer: bool = False) -> JsonObject:
        requests = {"type": "array", "items": {"type": "object"}, "minItems": 1}
        if not self.requests:
            return requests
        name = pointers.head(self.requests)
        shared = {pointers.head(self.defaults): {"type": "object"}} if self.defaults else {}
        return {"type": "object", "properties": {name: requests} | shared, "required": [name]}

    def describe(self) -> str:
        return f"each call in {quoted(self.requests or 'the body')}, in turn"


def _header(name: str, recorded: Json, answer: Answer, now: int) -> Json:
    if name.lower() == "content-length":
        return str(0 if answer.body is ABSENT else len(dumps(answer.body).encode()))
    if name.lower() in answer.headers or name.lower() in ("etag", "location"):
        return answer.headers.get(name.lower())
    return clock[1].spell(now) if (clock := read_clock(recorded)) else recorded
