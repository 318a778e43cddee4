"""MCP over standard input and output: one message a line."""

import time
from typing import IO

from tracetwin.engine.episode import Episode
from tracetwin.serve.links import Links
from tracetwin.serve.mcp import Mcp, error_response
from tracetwin.serve.rpc import INVALID_REQUEST, RpcError
from tracetwin.serve.site import Watch
from tracetwin.values.limits import MAX_REQUEST_BYTES, MIB


def serve_lines(
    mcp: Mcp,
    episode: Episode,
    requests: IO[bytes],
    replies: IO[bytes],
    watch: Watch | None = None,
) -> None:
    """Answer until the input ends. With no URL of its own, the twin leaves links as they were recorded."""
    links = Links("", "")
    while line := requests.readline(MAX_REQUEST_BYTES + 1):
        if len(line) > MAX_REQUEST_BYTES:
            _skip_rest_of(line, requests)
            error = RpcError(INVALID_REQUEST, f"A message may take at most {MAX_REQUEST_BYTES // MIB} MiB.")
            _write(replies, error_response(error).body)
        elif line.strip():
            logged = episode._log.length
            response = mcp.handle(episode, line, None, links)
            if response.delay:
                time.sleep(response.delay)
            _write(replies, response.body)
            if watch:
                for entry in episode._log.entries(logged):
                    watch(0, entry)


def _skip_rest_of(line: bytes, requests: IO[bytes]) -> None:
    while line and not line.endswith(b"\n"):
        line = requests.readline(MIB)


def _write(replies: IO[bytes], message: bytes) -> None:
    if message:
        replies.write(message + b"\n")
        replies.flush()
