"""Sending on to the application what a served twin cannot answer."""

from collections.abc import Callable

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import may_write
from tracetwin.engine.episode import Episode
from tracetwin.engine.log import Entry
from tracetwin.live import wire
from tracetwin.live.rewriting import Rewriter
from tracetwin.live.upstream import Upstream
from tracetwin.serve.wire import SOURCE_HEADER, Rejection, Request, Response
from tracetwin.values.text import parse_query

PARTED_HEADER = "tracetwin-parted"

_TWIN_IS_AHEAD = "the twin holds writes that the application never saw"
_APPLICATION_IS_AHEAD = "the application holds writes that the twin never saw"


class Passthrough:
    """`log` is told of each call that is sent on, and `warn` once of each way in which the states part."""

    def __init__(
        self, upstream: Upstream, log: Callable[[str], None], warn: Callable[[str], None], *, writes: bool
    ) -> None:
        self._upstream, self._log, self._warn, self._writes = upstream, log, warn, writes
        self._has_written = False
        self._warned: set[str] = set()

    def takes(self, episode: Episode, request: Request, entry: Entry) -> bool:
        return entry.unanswered and (self._writes or _only_reads(episode, request, entry))

    def send(self, episode: Episode, request: Request, entry: Entry, path: str, base: str) -> Response:
        rewriter = Rewriter(self._upstream.origin.url, base)
        target = f"{path}?{request.query}" if request.query else path
        sent = wire.Request(request.method, target, list(request.headers.items()), request.body)
        self._has_written |= not _only_reads(episode, request, entry)  # even if no answer comes
        try:
            received = self._upstream.send(rewriter.inward(sent))
        except TracetwinError as error:
            raise Rejection(502, "passthrough-failed", str(error)) from None
        if received.is_cut:
            raise Rejection(502, "passthrough-failed", "The application's answer is too long.")
        self._log(f"{received.status} passthrough {request.method} {path}")
        response = _relayed(received, rewriter)
        twin_is_ahead = episode._state.tables is not episode._start.tables and bool(episode.diff())
        self.mark(response, twin_is_ahead=twin_is_ahead or episode._base is not episode._start)
        return response

    def mark(self, response: Response, *, twin_is_ahead: bool = False) -> None:
        """Say so if an answer may disagree with those from the other side."""
        reasons = [_TWIN_IS_AHEAD] * twin_is_ahead + [_APPLICATION_IS_AHEAD] * self._has_written
        if reasons:
            response.headers[PARTED_HEADER] = "; ".join(reasons)
        for reason in set(reasons) - self._warned:
            self._warned.add(reason)
            self._warn(f"The two states have parted: {reason}. Their answers may disagree.")


def _only_reads(episode: Episode, request: Request, entry: Entry) -> bool:
    """By its method, unless the twin serves the route and knows better. In doubt, a call writes."""
    names = (*request.headers, *(name for name, _ in parse_query(request.query)))
    if any(name == "_method" or name.startswith(("x-http-method", "x-method-override")) for name in names):
        return False
    if entry.tool is None:
        return not may_write(request.method)
    model = episode._model
    is_known = bool(model.operations_of[entry.tool]) or not may_write(request.method)
    return is_known and not model.verdict_of[entry.tool].writes


def _relayed(received: wire.Response, rewriter: Rewriter) -> Response:
    headers: dict[str, str] = {}
    for name, value in rewriter.outward_headers(wire.without(received.headers, "date")):
        name = name.lower()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    content = rewriter.outward_body(received.headers, received.content)
    return Response(received.status, headers | {SOURCE_HEADER: "passthrough"}, content)
