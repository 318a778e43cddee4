"""One client's HTTP/1.1 connection. Its requests are answered in order, and no faster than it reads."""

import asyncio
import logging
import time
from collections import deque
from email.utils import formatdate
from functools import lru_cache
from typing import cast

from tracetwin.engine.faults import NO_ANSWER
from tracetwin.serve.parsing import Parser
from tracetwin.serve.pool import Pool
from tracetwin.serve.site import Site
from tracetwin.serve.wire import REFUSAL_HEADER, Later, Rejection, Request, Response, header_lines, reason_of
from tracetwin.values.limits import KIB, MAX_IDLE_CONNECTION_SECONDS, MAX_STALL_SECONDS, MIN_BYTES_A_SECOND

# What is parsed and answered before other clients get a turn.
_SLICE_BYTES = 16 * KIB
_REQUESTS_A_TURN = 16
_SMALL_ANSWER_BYTES = 4 * KIB


class Connection(asyncio.Protocol):
    def __init__(self, site: Site, pool: Pool) -> None:
        self._site, self._pool = site, pool
        self._loop = asyncio.get_running_loop()
        self._requests: deque[tuple[Request | Rejection, bool]] = deque()  # each with "keep alive"
        self._parser = Parser(site.body_limit, self._requests.append, self._let_continue)
        self._unparsed = b""
        self._output: list[bytes] = []
        self._working: asyncio.Task[None] | None = None
        self._working_bytes = 0
        self._unsent_bytes = 0
        self._blocked = False  # by answers that the client has not read
        self._reading = True
        self._input_ended = False
        self._ending = False
        self._idle = False
        self._deadline = time.monotonic() + MAX_STALL_SECONDS

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._pool.admit(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._ending = True
        self._pool.remove(self)
        self._parser.close()
        self._requests.clear()
        if self._working:
            self._working.cancel()

    def data_received(self, data: bytes) -> None:
        if self._ending:
            return
        if self._idle:
            self._idle, self._deadline = False, time.monotonic() + MAX_STALL_SECONDS
        else:
            self._credit(len(data))
        self._unparsed += data
        self._advance()

    def eof_received(self) -> bool:
        """A client may finish sending before it reads its answers."""
        self._input_ended = True
        self._advance()
        return not self._ending

    def pause_writing(self) -> None:
        self._blocked = True
        self._idle, self._deadline = False, time.monotonic() + MAX_STALL_SECONDS
        self._loop.call_soon(self._advance)

    def resume_writing(self) -> None:
        self._blocked = False
        self._loop.call_soon(self._advance)

    def is_overdue(self, now: float) -> bool:
        unsent = self._transport.get_write_buffer_size()
        if unsent < self._unsent_bytes:
            self._credit(self._unsent_bytes - unsent)
        self._unsent_bytes = unsent
        return now > self._deadline and not self._working

    def drop(self) -> None:
        self._ending = True
        self._transport.abort()

    def stop(self) -> None:
        """Close once the answers so far are sent."""
        if self._working:
            self._working.cancel()
        else:
            self._close()

    def _credit(self, transferred: int) -> None:
        """Progress buys time, but a byte now and then does not."""
        earned = self._deadline + transferred / MIN_BYTES_A_SECOND
        self._deadline = max(self._deadline, min(earned, time.monotonic() + MAX_STALL_SECONDS))

    def _advance(self) -> None:
        answered = 0
        while (self._requests or self._unparsed) and not (self._working or self._blocked or self._ending):
            if answered == _REQUESTS_A_TURN:
                self._loop.call_soon(self._advance)
                break
            if self._requests:
                self._answer(*self._requests.popleft())
                answered += 1
            else:
                data, self._unparsed = self._unparsed[:_SLICE_BYTES], self._unparsed[_SLICE_BYTES:]
                self._parser.feed(data)
        if self._transport.is_closing():
            return
        behind = bool(self._requests or self._unparsed)
        if self._reading == (behind and not self._ending):
            self._toggle_reading()
        if not (behind or self._working):
            if self._input_ended:
                self._close()
            elif self._parser.is_between_messages and not (self._idle or self._blocked or self._ending):
                self._idle, self._deadline = True, time.monotonic() + MAX_IDLE_CONNECTION_SECONDS
        held = self._parser.held + len(self._unparsed) + self._working_bytes
        if self._blocked:
            self._unsent_bytes = self._transport.get_write_buffer_size()
            held += self._unsent_bytes
        self._pool.note(self, held)

    def _toggle_reading(self) -> None:
        if not self._input_ended:
            self._reading = not self._reading
            (self._transport.resume_reading if self._reading else self._transport.pause_reading)()

    def _let_continue(self) -> None:
        if not self._requests:
            self._output.append(b"HTTP/1.1 100 Continue\r\n\r\n")
            self._flush()

    def _answer(self, request: Request | Rejection, keep_alive: bool) -> None:
        if isinstance(request, Rejection):
            return self._send(_sized(request.response()), keep_alive=False)
        try:
            outcome = self._site.handle(request)
        except Exception:
            outcome = _bug()
        if isinstance(outcome, Response) and not outcome.delay:
            self._send(outcome, keep_alive)
        else:
            self._working_bytes = len(request.body)
            self._working = self._loop.create_task(self._answer_later(outcome, keep_alive))

    async def _answer_later(self, outcome: Response | Later, keep_alive: bool) -> None:
        response = Response(NO_ANSWER)
        try:
            response = outcome if isinstance(outcome, Response) else await asyncio.to_thread(outcome)
            await asyncio.sleep(response.delay)
        except asyncio.CancelledError:  # a server that is stopping answers at once
            self._input_ended, keep_alive = True, False
        except Exception:
            response = _bug()
        self._working, self._working_bytes = None, 0
        if not self._transport.is_closing():
            self._send(response, keep_alive)
            self._advance()

    def _send(self, response: Response, keep_alive: bool) -> None:
        if response.status == NO_ANSWER:
            return self._close()
        self._idle, self._deadline = False, time.monotonic() + MAX_STALL_SECONDS
        first = _first_lines(response.status, response.headers.get(REFUSAL_HEADER), int(time.time()))
        last = b"\r\n" if keep_alive else b"connection: close\r\n\r\n"
        self._output.append(
            b"".join((first, *map(header_lines, response.headers.items()), last, response.body))
        )
        if not keep_alive or len(response.body) > _SMALL_ANSWER_BYTES:
            self._flush()
        elif len(self._output) == 1:
            self._loop.call_soon(self._flush)
        if not keep_alive:
            # Closing with input unread would reset the connection, and the client would lose this answer.
            self._ending, self._unparsed = True, b""
            self._requests.clear()
            self._transport.write_eof()

    def _flush(self) -> None:
        """Small answers go out at the end of the loop's turn, so that clients are woken once for many."""
        if self._output and not self._transport.is_closing():
            self._transport.write(b"".join(self._output))
        self._output.clear()

    def _close(self) -> None:
        self._ending = True
        self._flush()
        self._transport.close()


@lru_cache(maxsize=16)
def _first_lines(status: int, refusal: str | None, second: int) -> bytes:
    date = formatdate(second, usegmt=True)
    return f"HTTP/1.1 {status} {reason_of(status, refusal)}\r\ndate: {date}\r\n".encode()


def _sized(response: Response) -> Response:
    response.headers["content-length"] = str(len(response.body))
    return response


def _bug() -> Response:
    """Not a refusal, and not the application's 500: nothing may learn from it."""
    logging.getLogger("tracetwin").exception("A bug in tracetwin stopped a request.")
    return _sized(Rejection(500, "bug", "This is a bug in tracetwin. The server's log shows it.").response())
