"""A transport that writes less often."""

import asyncio
from typing import Any


class Gathering:
    """Sends what one turn of the loop wrote at its end, so that clients are woken once for many answers."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self.pending: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self.pending:
            self._loop.call_soon(self._flush)
        self.pending.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        pending, self.pending = self.pending, []
        if pending and not self._transport.is_closing():
            self._transport.write(b"".join(pending))
