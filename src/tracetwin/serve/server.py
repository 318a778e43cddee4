"""Listening on a port."""

import errno
import gc
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import cast

import uvicorn

from tracetwin.core.errors import TracetwinError
from tracetwin.serve.asgi import Application
from tracetwin.serve.protocol import Protocol
from tracetwin.serve.site import Site
from tracetwin.values.data import quoted

_BACKLOG = 4096
# An agent thinks between calls, and a connection that closes just as it is reused loses a call.
_KEEP_ALIVE_SECONDS = 600
_GRACE_SECONDS = 2
# Calls make few cycles, and each collection walks the requests in flight and the newest of the log.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def listen(host: str, port: int) -> socket.socket:
    """Take the port now, so that a failure comes before anything is announced. Port 0 takes a free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, ValueError, TypeError) as error:
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            raise TracetwinError(f"Port {port} is busy. Choose another with --port.") from None
        cause = os.strerror(code) if code and code > 0 else "it is no address of this machine"
        raise TracetwinError(f"Cannot listen on {quoted(host)}, port {port}: {cause}.") from None
    # Accepted sockets inherit this. Without it, a body waits for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # A connection may stay open while it is idle, so the system must notice a client that has vanished.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_until_signal(site: Site, listener: socket.socket, announce: Callable[[], None]) -> None:
    server = _server(site)
    # Uvicorn raises the signal again once it has stopped. These handlers make that a clean exit.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    gc.freeze()  # the twin never becomes garbage, so collections need not look at it
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    announce()
    server.run([listener])


@contextmanager
def serving_in_background(site: Site) -> Iterator[str]:
    """Serve on a free loopback port, from a thread. Gives the URL."""
    server, listener = _server(site), listen("127.0.0.1", 0)

    def run() -> None:
        with listener:
            server.run([listener])

    url = url_of(listener)
    threading.Thread(target=run, name="tracetwin").start()
    try:
        yield url
    finally:
        server.should_exit = True  # it takes a moment to stop, which a test need not wait for


def _server(site: Site) -> uvicorn.Server:
    application = Application(site)
    config = uvicorn.Config(
        application,
        interface="asgi3",
        http=cast(type[Protocol], partial(Protocol, application)),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)
