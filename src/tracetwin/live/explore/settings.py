"""Changing a setting of an instance that cannot be reset: as the recording did, and then back again."""

from tracetwin.live.explore.drafts import Draft, put
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Result, Session, SpentError
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, dumps, equal


def try_setting(session: Session, example: Example) -> None:
    """Only if a read shows each member that the example sends, since only then can it be put back."""
    endpoint = example.endpoint
    if session.limits.excludes(endpoint.route.method, endpoint.route.template):
        return
    before = _read(session, endpoint)
    sent = list(pointers.leaves(example.draft.get("body"), arrays=False))
    undo = example.draft
    for at, _ in sent:
        if (held := _shown(before.answer.body, at)) is ABSENT or not before.accepted:
            raise DeclinedError(f"{endpoint.line}, since no read shows how to put it back.")
        undo = put(undo, f"/body{at}", held)
    # The members go to their recorded values together, and then each by itself.
    drafts = [example.draft, *(_with_only(example, undo, at) for at, _ in sent[:6] if sent[1:])]
    if session.calls_left < 4:
        raise SpentError
    session.disturbed[endpoint] = undo
    for draft in drafts:
        session.send(endpoint, draft, restorable=True)
        _read(session, endpoint)
    put_back(session, endpoint)


def put_back(session: Session, endpoint: Endpoint) -> None:
    undo = session.disturbed[endpoint]
    was_tidying, session.is_tidying = session.is_tidying, True
    try:
        session.send(endpoint, undo, restorable=True)
        after = _read(session, endpoint).answer.body
    finally:
        session.is_tidying = was_tidying
    if all(equal(_shown(after, at), value) for at, value in pointers.leaves(undo["body"], arrays=False)):
        del session.disturbed[endpoint]


def how_to_undo(endpoint: Endpoint, undo: Draft) -> str:
    route = endpoint.route
    return f"changes to {route.template}, which {route.method} {dumps(undo['body'])} would undo"


def _with_only(example: Example, undo: Draft, at: str) -> Draft:
    return put(undo, f"/body{at}", pointers.get(example.draft["body"], at))


def _read(session: Session, endpoint: Endpoint) -> Result:
    read = session.guide.has_route("GET", endpoint.route.template)
    assert read, "a write is to a setting only if its path is read"
    return session.send(read, read.plainest.draft)


def _shown(body: Json, at: str) -> Json:
    """The value at a pointer of an answer, which may have an envelope."""
    inner = body.values() if isinstance(body, dict) else ()
    found = (pointers.get(value, at) for value in (body, *inner))
    return next((value for value in found if value is not ABSENT), ABSENT) if at else ABSENT
