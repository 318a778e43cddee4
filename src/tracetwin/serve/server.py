"""Listening on a port."""

import asyncio
import errno
import gc
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tracetwin.core.errors import TracetwinError
from tracetwin.serve.connection import Connection
from tracetwin.serve.pool import Pool
from tracetwin.serve.site import Site
from tracetwin.values.data import quoted
from tracetwin.values.limits import MAX_CONNECTIONS

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    import resource

    from uvloop import new_event_loop

_BACKLOG = 4096
_SWEEP_SECONDS = 1.0
_GRACE_SECONDS = 2
_SPARE_FILES = 64  # for the files that a process opens, and for connections on their way in or out
# Calls make few cycles, and each collection walks the requests in flight and the newest of the log.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
# While a thread works on a large request, the others wait this long at each read and write.
_SWITCH_SECONDS = 0.0005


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
    """Serve as the one job of this process."""
    server = _Server(site, listener, _capacity(claim=True))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: server.stop())
    gc.freeze()  # the twin never becomes garbage, so collections need not look at it
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(_SWITCH_SECONDS)
    announce()
    server.run()


@contextmanager
def serving_in_background(site: Site) -> Iterator[str]:
    """Serve on a free loopback port, from a thread. Gives the URL."""
    listener = listen("127.0.0.1", 0)
    server, url = _Server(site, listener, _capacity(claim=False)), url_of(listener)
    thread = threading.Thread(target=server.run, name="tracetwin")
    thread.start()
    try:
        yield url
    finally:
        server.stop()
        thread.join()


class _Server:
    def __init__(self, site: Site, listener: socket.socket, capacity: int) -> None:
        self._site, self._listener, self._pool = site, listener, Pool(capacity)
        self._loop, self._stopping = new_event_loop(), asyncio.Event()

    def run(self) -> None:
        with self._listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    def stop(self) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stopping.set)

    async def _serve(self) -> None:
        site, pool = self._site, self._pool
        accepting = await self._loop.create_server(
            lambda: Connection(site, pool), sock=self._listener, backlog=_BACKLOG
        )
        while not self._stopping.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), _SWEEP_SECONDS)
            pool.drop_overdue()
        accepting.close()
        pool.stop_all()
        deadline = time.monotonic() + _GRACE_SECONDS
        while pool and time.monotonic() < deadline:
            await asyncio.sleep(0.001)
        pool.drop_all()


def _capacity(*, claim: bool) -> int:
    """How many connections this process has files for. With `claim`, it first asks the system for more."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    wanted = MAX_CONNECTIONS + _SPARE_FILES
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    files, most = (wanted if limit == resource.RLIM_INFINITY else min(limit, wanted) for limit in limits)
    if claim and files < most:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, limits[1]))
        files = most
    return max(files - _SPARE_FILES, files // 2)
