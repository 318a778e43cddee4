"""Sending a client's calls elsewhere, when its base URL cannot be changed.

Each library is wrapped at the one public method through which all its calls pass, and the call then goes over
a real socket. Timeouts, retries, streams and cookies are therefore the library's own.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from tracetwin.capture.urls import origin_of

Target = Callable[[object], str | None]  # the origin that stands in for a URL's, if one does
Patch = Callable[[type, str, object], None]


@contextmanager
def intercepting(targets: Mapping[str, str]) -> Iterator[None]:
    """Calls to each origin go to the one that it maps to. All others are left alone."""

    def target_of(url: object) -> str | None:
        return targets.get(origin_of(str(url)) or "")

    with ExitStack() as undo:

        def patch(owner: type, method: str, wrapper: object) -> None:
            undo.enter_context(mock.patch.object(owner, method, wrapper))

        for name, wrap in _LIBRARIES.items():
            if find_spec(name):
                wrap(import_module(name), patch, target_of)
        yield


def redirected(httpx: Any, request: Any, target: str) -> Any:
    """An httpx request, to another origin."""
    url = httpx.URL(target).copy_with(raw_path=request.url.raw_path)
    headers = request.headers.copy()
    headers["host"] = url.netloc.decode()
    return httpx.Request(
        request.method, url, headers=headers, stream=request.stream, extensions=request.extensions
    )


def _wrap_urllib3(urllib3: Any, patch: Patch, target_of: Target) -> None:
    """requests and botocore send through it."""
    send = urllib3.HTTPConnectionPool.urlopen

    def urlopen(
        pool: Any, method: str, url: str, body: Any = None, headers: Any = None, *rest: Any, **more: Any
    ) -> Any:
        host = f"[{pool.host}]" if ":" in pool.host else pool.host
        own = f"{pool.scheme}://{host}:{pool.port or ''}".rstrip(":")
        if target := target_of(own if url.startswith("/") else url):  # a proxy's pool is given whole URLs
            headers = {
                name: text for name, text in (headers or pool.headers).items() if name.lower() != "host"
            }
            url = url if url.startswith("/") else urllib3.util.parse_url(url).request_uri
            pool = urllib3.connection_from_url(target, timeout=pool.timeout, retries=pool.retries)
        return send(pool, method, url, body, headers, *rest, **more)

    patch(urllib3.HTTPConnectionPool, "urlopen", urlopen)


def _wrap_httpx(httpx: Any, patch: Patch, target_of: Target) -> None:
    send, send_async = httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request
    # The client's own transport may lead to a proxy. These keep no connection, so they need no closing.
    options = {"verify": httpx.create_ssl_context(), "limits": httpx.Limits(max_keepalive_connections=0)}
    direct, direct_async = httpx.HTTPTransport(**options), httpx.AsyncHTTPTransport(**options)

    def handle(transport: Any, request: Any) -> Any:
        if target := target_of(request.url):
            return send(direct, redirected(httpx, request, target))
        return send(transport, request)

    async def handle_async(transport: Any, request: Any) -> Any:
        if target := target_of(request.url):
            return await send_async(direct_async, redirected(httpx, request, target))
        return await send_async(transport, request)

    patch(httpx.HTTPTransport, "handle_request", handle)
    patch(httpx.AsyncHTTPTransport, "handle_async_request", handle_async)


def _wrap_aiohttp(aiohttp: Any, patch: Patch, target_of: Target) -> None:
    open_connection = aiohttp.BaseConnector.connect

    async def connect(connector: Any, req: Any, *rest: Any, **more: Any) -> Any:
        if target := target_of(req.url):
            req.url = type(req.url)(target + req.url.raw_path_qs, encoded=True)
            req.headers["Host"], req.proxy = urlsplit(target).netloc, None
        return await open_connection(connector, req, *rest, **more)

    patch(aiohttp.BaseConnector, "connect", connect)


_LIBRARIES = {"urllib3": _wrap_urllib3, "httpx": _wrap_httpx, "httpx2": _wrap_httpx, "aiohttp": _wrap_aiohttp}
