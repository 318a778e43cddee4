"""Putting somebody's own questions to the application and the twin, and saying briefly how they answer."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random

from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.live.explore.binding import Binder
from tracetwin.live.explore.claiming import create_and_claim
from tracetwin.live.explore.crawl import Crawler
from tracetwin.live.explore.drafts import Draft, draft_of, is_graphql
from tracetwin.live.explore.endpoints import Endpoint, apparent_effect
from tracetwin.live.explore.findings import contrast, in_short, shortened
from tracetwin.live.explore.runs import Run, conduct
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.script import Line, MissingError, pick
from tracetwin.live.explore.session import Result, Session
from tracetwin.live.explore.writing import Writer
from tracetwin.routes.graphql import root_field_of
from tracetwin.routes.templates import literal
from tracetwin.values.data import ABSENT, Json

_LABEL = 70
_NOT_ALLOWED = "it is excluded, or a write that needs --reset."


def ask(session: Session, sequences: list[list[Line]], say: Callable[[str], None]) -> Run:
    writer = Writer(Binder(session, Random()))
    graphql = next((e.route.template for e in session.guide.endpoints if is_graphql(e.route)), None)
    every_line = [line for lines in sequences for line in lines]
    placeholders = {line.name: (ABSENT, 1) for line in every_line if line.name}
    for line in every_line:
        with suppress(MissingError):
            line.call(placeholders, graphql)  # so that a mistake in the last line costs no call

    def work() -> None:
        if session.limits.writes and not session.limits.reset:
            Crawler(writer.binder).run()  # to know what is not its own
        for lines in sequences:
            if lines is not sequences[0]:
                session.restart()
                say("---")
            for text in _sequence(writer, lines, graphql):
                say(text)

    return conduct(writer, work)


def _sequence(writer: Writer, lines: list[Line], graphql: str | None) -> Iterator[str]:
    answers: dict[str, tuple[Json, Json]] = {}
    failed: dict[str, str] = {}  # by name, why there is no answer to use
    for line in lines:
        try:
            for name in filter(failed.get, line.uses):
                raise MissingError(f"it needs ${name}, and {failed[name]}")
            result = _send(writer, line.call(answers, graphql))
        except (DeclinedError, MissingError) as error:
            yield f"{line.number} not sent: {str(error) or _NOT_ALLOWED}"
            failed[line.name] = f"line {line.number} was not sent"
            continue
        if result.accepted:
            failed.pop(line.name, None)
            answers[line.name] = result.answer.body, result.shown[0].id if result.shown else ABSENT
        else:
            failed[line.name] = f"line {line.number} was rejected"
        yield from _told(line, result)


def _send(writer: Writer, call: Call) -> Result:
    endpoint, draft = _understood(writer.session, call)
    if endpoint.effect == "create" and not writer.session.limits.reset:
        return create_and_claim(writer.session, writer.reader, endpoint, draft)
    return writer.session.send(endpoint, draft)


def _understood(session: Session, call: Call) -> tuple[Endpoint, Draft]:
    """A call's endpoint, and the call with the headers that recorded ones have."""
    guide = session.guide
    root = root_field_of(call)
    found = None if root else guide.match(call)
    if found:
        endpoint, draft = found
    else:
        route = Route("", call.method, literal(call.path), selector={"field": root} if root else {})
        is_document = isinstance(call.body, dict) and str(call.body.get("query")).startswith(("{", "query"))
        effect = (
            "read" if is_document and "mutation" not in call.body["query"] else apparent_effect(route, call)
        )
        endpoint, draft = Endpoint(route, effect), draft_of(call, {})
    alike = [e for e in endpoint.examples or guide.examples if ("body" in e.draft) == ("body" in draft)]
    usual = {
        n: v for example in alike[:1] for n, v in example.draft["headers"].items() if not n.startswith("if-")
    }
    if isinstance(call.body, str) and "json" in usual.get("content-type", "json"):
        usual["content-type"] = "text/plain"
    return endpoint, draft | {"headers": usual | draft["headers"]}


def _told(line: Line, result: Result) -> Iterator[str]:
    """One line where the two agree. An accepted answer's body is left out, unless members were picked."""
    step = result.step
    assert step
    theirs = step.exchange.answer
    label = f"{line.number}{f' <<{line.choice[:_LABEL]}>>' if line.choice else ''}"
    picked = [
        f"{members}={shortened(pick(theirs.body, members), sys.maxsize) or 'nothing'}"
        for members in line.picks
    ]
    if step.result == "agrees":
        shown = f"{theirs.status} {' '.join(picked)}" if result.accepted else in_short(theirs)
        yield f"{label} same {shown}".rstrip()
        return
    verdict = {"refused": "REFUSED", "differs": "DIFFERS", "knock-on": "differs after a missed write"}[
        step.result
    ]
    yield f"{label} {verdict} {' '.join(picked if result.accepted else ())}".rstrip()
    is_printed = result.accepted and "*" in line.picks
    yield from (f"  {text}" for text in contrast(result, with_body=not is_printed))
