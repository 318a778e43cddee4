"""An httpx transport that hands requests straight to an episode."""

import time

import anyio
import httpx

from tracetwin.engine.episode import Episode
from tracetwin.engine.faults import NO_ANSWER
from tracetwin.serve.settings import Settings
from tracetwin.serve.site import Site, Watch
from tracetwin.serve.wire import REFUSAL_HEADER, Request, Response, encode_headers, reason_of
from tracetwin.testing.intercepting import redirected


class SiteTransport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    def __init__(self, site: Site) -> None:
        self._site = site

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        response = self._handle(request, request.read())
        if response.delay:
            time.sleep(_wait(request, response))
        return _received(request, response)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = self._handle(request, await request.aread())
        if response.delay:
            await anyio.sleep(_wait(request, response))
        return _received(request, response)

    def _handle(self, request: httpx.Request, body: bytes) -> Response:
        path, _, query = request.url.raw_path.decode().partition("?")
        headers = dict(request.headers.items())
        outcome = self._site.handle(Request(request.method, path, query, headers, body, request.url.scheme))
        return outcome if isinstance(outcome, Response) else outcome()


class Transport(SiteTransport):
    """Answers for any host, in `httpx.Client` and `httpx.AsyncClient`. Links lead back to that host."""

    def __init__(self, episode: Episode, watch: Watch | None = None) -> None:
        super().__init__(Site.of(episode, Settings(allowed_hosts=["*"], allowed_origins=["*"]), watch))


class Redirection(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """Sends calls for any host to one origin. It keeps no connection, so it outlasts clients and loops."""

    def __init__(self, origin: str) -> None:
        self._origin = origin
        limits = httpx.Limits(max_keepalive_connections=0)
        self._plain, self._async = httpx.HTTPTransport(limits=limits), httpx.AsyncHTTPTransport(limits=limits)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return self._plain.handle_request(redirected(httpx, request, self._origin))

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await self._async.handle_async_request(redirected(httpx, request, self._origin))


def _wait(request: httpx.Request, response: Response) -> float:
    """How long the client waits: the whole delay, or until its timeout."""
    timeout: float | None = request.extensions.get("timeout", {}).get("read")
    return response.delay if timeout is None else min(timeout, response.delay)


def _received(request: httpx.Request, response: Response) -> httpx.Response:
    """Fails as a socket would."""
    if _wait(request, response) < response.delay:
        raise httpx.ReadTimeout("The twin's answer came too late.", request=request)
    if response.status == NO_ANSWER:
        raise httpx.RemoteProtocolError("The twin hung up without answering.", request=request)
    stream = httpx.ByteStream(response.body)
    reason = {"reason_phrase": reason_of(response.status, response.headers.get(REFUSAL_HEADER)).encode()}
    return httpx.Response(response.status, headers=encode_headers(response), stream=stream, extensions=reason)
