"""Calls, answers, and the recorded exchanges that pair them.

A body is a JSON value. Under a media type that is not JSON, a form is an object and any other text is a
string. ABSENT is no body at all, and UNKNOWN a body that the recording did not keep in a usable form.
Header names are in lower case.
"""

from dataclasses import dataclass, field
from typing import Literal

from tracetwin.values.data import ABSENT, Json, JsonObject
from tracetwin.values.text import Query, format_query

# These headers are digests and clocks of a whole answer, so they say nothing that its body does not.
VALIDATORS = ("etag", "last-modified")

Source = Literal["state", "recording", "inferred", "override", "fault", "refused"]

WRITE_METHODS = frozenset({"POST", "PUT", "PATCH", "DELETE"})

_READ_METHODS = frozenset(
    {"GET", "HEAD", "LIST", "OPTIONS", "PROPFIND", "QUERY", "REPORT", "SEARCH", "TRACE"}
)
_NOT_STORED = {"stored": False}  # in a twin file
# These speak of the caller or the moment, and not of the call.
_TRANSIENT_STATUSES = frozenset({401, 407, 408, 429, 502, 503, 504})
_FAILURE_MEMBERS = frozenset({"error", "errors", "data", "ok", "success", "jsonrpc", "id", "message", "code"})


def may_write(method: str) -> bool:
    """A method that is not known to be safe, such as MERGE or MOVE, is taken to change something."""
    return method not in _READ_METHODS


def is_json_type(content_type: str) -> bool:
    media_type = content_type.partition(";")[0].strip().lower()
    return media_type.endswith(("/json", "+json", "/x-json")) and media_type != "application/stream+json"


@dataclass(frozen=True, slots=True)
class Call:
    method: str
    path: str  # as sent, still percent-encoded
    query: Query = ()  # decoded, in the order sent
    body: Json = ABSENT
    headers: dict[str, str] = field(default_factory=dict)  # those known to change an outcome
    # For programs and for sending a call again. Two calls that differ only in these are the same call.
    other_headers: dict[str, str] = field(default_factory=dict, compare=False, metadata=_NOT_STORED)
    raw: bytes | None = field(default=None, compare=False, repr=False, metadata=_NOT_STORED)  # the body
    # Of a GraphQL root field's call, as operations take it: the field's name, with the members selected.
    selection: JsonObject = field(default_factory=dict, metadata=_NOT_STORED)

    @property
    def all_headers(self) -> dict[str, str]:
        """Every header but credentials, cookies and those of the connection."""
        return self.other_headers | self.headers

    @property
    def target(self) -> str:
        return f"{self.path}?{format_query(self.query)}" if self.query else self.path

    def __str__(self) -> str:
        return f"{self.method} {self.target}"


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why the twin gives no answer of the application's."""

    code: str  # stable, such as "member-not-accepted"
    message: str  # what was sent, what is accepted, and why
    status: int = 501  # 4xx when the application would reject the call too


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    body: Json = ABSENT
    content_type: str = ""
    headers: dict[str, str] = field(default_factory=dict)  # without content-type and content-length
    source: Source = "recording"
    ordinal: int | None = None  # the exchange that the answer repeats, or is modelled on
    exact_match: bool = False  # whether that exchange recorded this very call
    provenance: JsonObject = field(default_factory=dict)  # view, type, collection, id, path or reason
    refusal: Refusal | None = None

    @property
    def is_only_a_body(self) -> bool:
        """Whether its headers are unknown, as those of a call in a batch may be."""
        return self.body is not ABSENT and not self.content_type and not self.headers

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


def refusing(refusal: Refusal) -> Answer:
    """A refusal as an answer, whose body is a problem document (RFC 9457)."""
    problem = {
        "type": f"urn:tracetwin:refusal:{refusal.code}",
        "title": "The twin cannot answer this call",
        "status": refusal.status,
        "detail": refusal.message,
        "code": refusal.code,
        "message": refusal.message,  # the member that SDKs show
    }
    return Answer(refusal.status, problem, "application/problem+json", source="refused", refusal=refusal)


@dataclass(frozen=True, slots=True)
class Exchange:
    ordinal: int
    call: Call
    answer: Answer  # with status 0 if none came
    started: int  # instants, as in values.clocks
    ended: int
    failed: bool = False  # whether a member that the learner found says so, in an answer of 200

    @property
    def is_rejection(self) -> bool:
        """Whether the call was turned down, and would be again. Some protocols reject with a 200."""
        if self.answer.ok:
            return not self.succeeded
        return self.answer.status >= 400 and self.answer.status not in _TRANSIENT_STATUSES

    @property
    def succeeded(self) -> bool:
        """Some protocols answer 200 to everything, and put the failure in the body."""
        body = self.answer.body
        if self.failed:
            return False
        if not self.answer.ok or not isinstance(body, dict):
            return self.answer.ok
        if not (body.get("error") or body.get("errors")):
            return True
        data = body.get("data")
        has_data = any(data.values()) if isinstance(data, dict) else bool(data)
        return has_data or not _FAILURE_MEMBERS.issuperset(body) or ("id" in body and "jsonrpc" not in body)


@dataclass(frozen=True)
class SlashRedirect:
    """How the application answers a path that lacks its route's trailing slash, or has one too many."""

    method: str
    adds_slash: bool
    status: int
    is_absolute: bool  # whether its Location names the origin


@dataclass(frozen=True)
class Capture:
    """One recording's exchanges with its primary origin, in the order that they started."""

    origin: str  # such as "https://app.example"
    exchanges: tuple[Exchange, ...]
    left_out: dict[str, int] = field(default_factory=dict)  # how many entries, for each reason
    scrubbed: dict[str, int] = field(default_factory=dict)  # how many values, for each place
    revalidated: tuple[Call, ...] = ()  # the reads that sent an entity tag, and were answered 304
    resets: tuple[int, ...] = ()  # the ordinals before which the application was put back to its seed
    slash_redirects: tuple[SlashRedirect, ...] = ()
    # What `scrub` has replaced, and so skips: "secrets", "personal", and "field NAME" for each added field.
    scrubbed_of: frozenset[str] = field(default=frozenset(), compare=False)
