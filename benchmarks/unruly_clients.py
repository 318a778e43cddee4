"""What a served twin's other clients notice of one that is silent, does not read, or sends a huge body.

    python benchmarks/unruly_clients.py

The exit status is 1 if a target is missed.
"""

import http.client
import json
import resource
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from load import BLOG, Server, report, running, serve_command

SILENT = 1100
PIPELINED = 500_000
WITH_FEW_FILES = """
import resource
from tracetwin.cli import main
resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
main()
"""


def request(server: Server, method: str, path: str, body: bytes | None = None) -> int:
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request(method, path, body, {"content-type": "application/json"})
        return connection.getresponse().status


def ordinary_wait(server: Server) -> float:
    start = time.perf_counter()
    assert request(server, "GET", "/posts/1") == 200
    return time.perf_counter() - start


def silent(server: Server) -> bool:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 2 * SILENT), most_files))
    with ExitStack() as connections:
        for _ in range(SILENT):
            connections.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        wait = ordinary_wait(server)
    return report(f"a call waits {wait:.3f} s behind {SILENT:,} silent connections (under 1)", wait < 1)


def unread(server: Server) -> bool:
    before = server.peak_megabytes()
    with socket.create_connection(("127.0.0.1", server.port), timeout=3) as connection:
        with suppress(TimeoutError):
            connection.sendall(b"GET /posts HTTP/1.1\r\nhost: localhost\r\n\r\n" * PIPELINED)
        ordinary_wait(server)
        growth = server.peak_megabytes() - before
    return report(f"a client that pipelines without reading adds {growth:.0f} MB (under 20)", growth < 20)


def huge(server: Server) -> bool:
    post = {"title": "Slack water", "author": "mate", "views": [{"a": 1}] * 875_000, "draft": False}
    body, waits = json.dumps(post, separators=(",", ":")).encode(), []
    with ThreadPoolExecutor(1) as threads:
        refused = threads.submit(request, server, "POST", "/posts", body)
        while not refused.done():
            waits.append(ordinary_wait(server))
            time.sleep(0.05)
    figures = f"a call waits at most {max(waits):.2f} s while a body of 7 MB gets its {refused.result()}"
    return report(f"{figures} (under 1)", max(waits) < 1)


if __name__ == "__main__":
    with running(serve_command(BLOG, program=WITH_FEW_FILES)) as served:
        sys.exit(not all([silent(served), unread(served), huge(served)]))
