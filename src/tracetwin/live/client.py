"""Calling a live application politely: one origin, a limited rate, and an end to it when things go wrong."""

import re
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from tracetwin.capture import answer_headers, decode_body, encode_body, raw_body
from tracetwin.capture.bodies import media_type
from tracetwin.capture.forms import MULTIPART
from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer, Call
from tracetwin.live import wire
from tracetwin.live.echoes import Echoes
from tracetwin.live.wire import Origin, Request, Response
from tracetwin.values.data import UNKNOWN, UnusableJsonError, loads, quoted

HEADERS_VARIABLE = "TRACETWIN_HEADERS"

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e]*")
_RETRIES = 4
_LONGEST_WAIT_SECONDS = 300
_RESET_SECONDS = 600
_FAILURES_IN_A_ROW = 3
_FAILURES_IN_ALL = 25


class HaltError(TracetwinError):
    """No more calls may be sent."""


@dataclass(frozen=True)
class Trip:
    """One call's way to the application and back. Its request is without the given headers."""

    request: Request
    response: Response
    started: int
    ended: int

    @property
    def answer(self) -> Answer:
        content_type = wire.header(self.response.headers, "content-type")
        try:
            body = decode_body(content_type, self.response.content)
        except UnusableJsonError:
            body = UNKNOWN
        return Answer(self.response.status, body, content_type, answer_headers(self.response.headers))


class Client:
    def __init__(self, url: str, headers: Mapping[str, str], rate: float) -> None:
        """`rate` is in calls a second."""
        self.origin, self.headers = Origin(url), dict(headers)
        if self.origin.path:
            raise TracetwinError(f"Give the origin alone, {self.origin.url}: the recording has the paths.")
        if not rate > 0:
            raise TracetwinError("--rate takes a number of calls a second, above 0.")
        self.calls, self.echoes = 0, Echoes(headers)
        self.only_redirected_to: str | None = None  # the first Location, while every answer is a redirect
        self._was_answered = False
        self._interval, self._next_slot = 1 / rate, 0.0
        self.failures = self._failures_in_a_row = 0

    def reset(self, command: str) -> None:
        """Put the application's seed back. A JSON object that the command prints holds new headers."""
        # A file and not a pipe, which a server that the command starts would keep open.
        with tempfile.TemporaryFile() as output:
            try:
                done = subprocess.run(
                    command, shell=True, stdin=subprocess.DEVNULL, stdout=output, timeout=_RESET_SECONDS
                )
            except subprocess.TimeoutExpired:
                raise HaltError(f"The reset command did not end in {_RESET_SECONDS} seconds.") from None
            output.seek(0)
            printed = output.read().decode(errors="replace").strip()
        if done.returncode:
            raise HaltError(f"The reset command ended with status {done.returncode}.")
        with suppress(TracetwinError):  # it may print anything else
            self.headers |= read_headers((), {HEADERS_VARIABLE: printed})
            self.echoes.add(self.headers)

    def pause(self, seconds: float) -> None:
        """Send the next call no sooner than this."""
        self._next_slot = max(self._next_slot, time.monotonic() + seconds)

    def send(self, call: Call, *, retries: int = _RETRIES) -> Trip:
        """Send a call, and again for as long as the application asks for patience."""
        self._check_health()
        for attempt in range(min(retries, _RETRIES) + 1):
            trip = self._send_once(_request(call, self.headers))
            wait = _asked_wait(trip.response, attempt)
            if wait is None:
                break
            if wait > _LONGEST_WAIT_SECONDS:
                raise HaltError(f"The application asks for a wait of {wait:,.0f} seconds.")
            self.pause(wait)
            if trip.response.status != 429 and call.method != "GET":
                break  # a write that failed may still have taken effect
        status = trip.response.status
        if status == 429:
            raise HaltError("The application keeps answering 429. Lower --rate.")
        if status == 401:
            raise HaltError(
                f"{call.method} {call.path} was answered 401. "
                f"Give a credential with --header or {HEADERS_VARIABLE}."
            )
        self._note_redirect(trip.response)
        has_failed = status >= 500 and status != HTTPStatus.NOT_IMPLEMENTED  # which a healthy server says
        self.failures += has_failed
        self._failures_in_a_row = self._failures_in_a_row + 1 if has_failed else 0
        return trip

    def _note_redirect(self, response: Response) -> None:
        location = wire.header(response.headers, "location") if 300 <= response.status < 400 else ""
        self._was_answered |= not location
        # The query of a login page may hold a token.
        shown = quoted(self.echoes.hide(location).partition("?")[0], 200)
        self.only_redirected_to = None if self._was_answered else self.only_redirected_to or shown

    def _check_health(self) -> None:
        if self._failures_in_a_row >= _FAILURES_IN_A_ROW or self.failures >= _FAILURES_IN_ALL:
            raise HaltError(f"The application answered {self.failures} calls with a status of 500 or more.")

    def _send_once(self, request: Request) -> Trip:
        time.sleep(max(0.0, self._next_slot - time.monotonic()))
        self._next_slot = time.monotonic() + self._interval
        self.calls += 1
        signed = Request(
            request.method, request.target, [*request.headers, *self.headers.items()], request.content
        )
        started = time.time_ns()
        try:
            response = self.origin.fetch(signed)
        except (*wire.NETWORK_ERRORS, ValueError) as error:
            raise HaltError(f"{self.origin.url} did not answer: {wire.cause_of(error)}.") from None
        return Trip(request, response, started, time.time_ns())


def read_headers(lines: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
    """The headers of the environment's JSON object, then of "Name: value" lines. No message shows a value."""
    try:
        given = loads(environment.get(HEADERS_VARIABLE) or "{}")
    except UnusableJsonError:
        given = None
    if not isinstance(given, dict) or not all(isinstance(value, str) for value in given.values()):
        raise TracetwinError(f'{HEADERS_VARIABLE} must be a JSON object, such as {{"X-Api-Key": "…"}}.')
    headers = {}
    for line in [*(f"{name}: {value}" for name, value in given.items()), *lines]:
        name, colon, value = line.partition(":")
        if not (colon and _HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise TracetwinError("A header is written 'Name: value', in printable ASCII.")
        if name.lower() in ("host", "content-length", "transfer-encoding"):
            raise TracetwinError(f"The {name} header cannot be given.")
        headers[name.title()] = value.strip()
    return headers


def _request(call: Call, given: Mapping[str, str]) -> Request:
    headers = {"accept": "application/json", "user-agent": "tracetwin"} | call.all_headers
    if media_type(headers.get("content-type", "")) == MULTIPART:
        headers["content-type"] = f"{MULTIPART}; boundary=tracetwin-4f1c9a7be2d0"
    content = (
        raw_body(call) if call.body is UNKNOWN else encode_body(headers.get("content-type", ""), call.body)
    )
    kept = wire.without(headers.items(), *map(str.lower, given))
    return Request(call.method, call.target, [(name.title(), value) for name, value in kept], content)


def _asked_wait(response: Response, attempt: int) -> float | None:
    """How many seconds the application wants to be left alone. Some say so with a 403 or a 503."""
    asked = wire.header(response.headers, "retry-after").strip()
    if response.status != 429 and not (asked and response.status >= 400):
        return None
    if asked.isascii() and asked.isdecimal():
        return float(asked)
    try:
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    except ValueError:
        return float(2**attempt)
