"""Writing a HAR file that is whole after every exchange, and holds no credentials."""

import base64
import itertools
import json
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from tracetwin.capture import CredentialStripper
from tracetwin.capture.saved import RESET
from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Exchange
from tracetwin.live.echoes import Echoes
from tracetwin.live.wire import Headers, Request, Response, header, unpacked
from tracetwin.values.clocks import SECOND
from tracetwin.values.data import JsonObject
from tracetwin.values.text import count, parse_query

_CLOSING = b"\n]}}\n"


class HarWriter:
    """Each entry is written over the closing brackets, with new ones after it, in one system call.

    The file is made with the first entry, so a run that reaches nothing leaves an older file alone. Any other
    run renames it to `earlier`.
    """

    def __init__(
        self,
        path: Path,
        origin: str,
        echoes: Echoes | None = None,
        *,
        scrub_fields: Sequence[str] = (),
        keep_fields: Sequence[str] = (),
    ) -> None:
        self.path, self.count = path, 0
        self.lost = 0  # how many exchanges could not be written
        self._why_lost = ""
        self._origin, self._echoes = origin, echoes or Echoes({})
        self._stripper, self._lock = CredentialStripper(add=scrub_fields, keep=keep_fields), threading.Lock()
        self._file: int | None = None
        self._end = 0  # of the last entry
        writable = all(os.access(place, os.W_OK) for place in (path, path.parent) if place.exists())
        if not writable or not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise TracetwinError(f"Cannot write {path}: it must be a file in a folder that you may write to.")
        self.earlier = _name_for_earlier(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._file is not None:
                os.close(self._file)
                self._file = None

    def add(
        self, request: Request, response: Response, started: int, ended: int, *, reset: bool = False
    ) -> Exchange:
        """Write an exchange, and give it without its secrets. If it raises, the file is as it was."""
        entry = _entry(self._origin, *self._without_echoes(unpacked(request), response), started, ended)
        if reset:
            entry[RESET] = True
        # The stripper drops these, and replaces their digests too.
        entry["request"]["headers"] += self._echoes.as_credentials
        with self._lock:
            stripped, exchange = self._stripper.strip_and_read(entry)
            text = json.dumps(stripped)
            try:
                self._append(f"{',' if self.count else _opening()}\n{text}".encode())
            except OSError as error:
                self.lost, self._why_lost = self.lost + 1, str(error.strerror)
                with suppress(OSError):
                    self._undo()
                raise TracetwinError(f"Cannot write {self.path}: {error.strerror}.") from None
            self.count += 1
        return exchange

    def check_nothing_lost(self) -> None:
        if self.lost:
            kept = f"It is a whole HAR of the other {self.count:,}." if self.count else "Nothing was written."
            raise TracetwinError(
                f"Lost {count(self.lost, 'call')} that could not be written to {self.path}: "
                f"{self._why_lost}. {kept}"
            )

    def content(self) -> bytes:
        """The file as it stands between two entries."""
        with self._lock:
            return self.path.read_bytes()

    def _without_echoes(self, request: Request, response: Response) -> tuple[Request, Response]:
        hide, hide_in_bytes = self._echoes.hide, self._echoes.hide_in_bytes
        sent, received = (
            [(n, v if n.lower() == "content-type" else hide(v)) for n, v in side.headers]
            for side in (request, response)
        )
        return (
            Request(request.method, hide(request.target), sent, hide_in_bytes(request.content)),
            replace(
                response,
                reason=hide(response.reason),
                headers=received,
                content=hide_in_bytes(response.content),
            ),
        )

    def _append(self, piece: bytes) -> None:
        if self._file is None:
            if not self.count and (earlier := _name_for_earlier(self.path)):
                self.earlier = self.path.rename(earlier)
            self._file = os.open(self.path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
        os.lseek(self._file, self._end, os.SEEK_SET)
        pending = piece + _CLOSING
        while pending:
            pending = pending[os.write(self._file, pending) :]
        self._end += len(piece)

    def _undo(self) -> None:
        """Close the document where it was closed before, which needs no more room on the disk."""
        if self._file is None:
            return
        if self.count:
            os.ftruncate(self._file, self._end + len(_CLOSING))
            os.lseek(self._file, self._end, os.SEEK_SET)
            os.write(self._file, _CLOSING)
            return
        os.close(self._file)
        self._file = None
        self.path.unlink()
        if self.earlier:
            self.earlier.rename(self.path)


def _name_for_earlier(path: Path) -> Path | None:
    """`app.1.har` for `app.har`, or the next number that is free. None if there is nothing to keep."""
    if not path.exists() or not path.stat().st_size:
        return None
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _opening() -> str:
    creator = json.dumps({"name": "tracetwin", "version": version("tracetwin")})
    return f'{{"log": {{"version": "1.2", "creator": {creator}, "entries": ['


def _entry(origin: str, request: Request, response: Response, started: int, ended: int) -> JsonObject:
    milliseconds = round((ended - started) / 10**6, 3)
    sent = {
        "method": request.method,
        "url": origin + request.target,
        "queryString": _pairs(list(parse_query(urlsplit(origin + request.target).query))),
        **_message(request.headers, request.content),
    }
    if request.content:
        sent["postData"] = _body(request.headers, request.content)
    content = {"size": len(response.content), **_body(response.headers, response.content)}
    if response.is_cut:
        content = {"size": 1, "mimeType": content["mimeType"], "comment": "It broke off, or was too long."}
    return {
        "startedDateTime": datetime.fromtimestamp(started / SECOND, UTC).isoformat(timespec="microseconds"),
        "time": milliseconds,
        "request": sent,
        "response": {
            "status": response.status,
            "statusText": response.reason,
            "content": content,
            "redirectURL": header(response.headers, "location") if 300 <= response.status < 400 else "",
            **_message(response.headers, response.content),
        },
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
    }


def _message(headers: Headers, content: bytes) -> JsonObject:
    return {
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": _pairs(headers),
        "headersSize": -1,
        "bodySize": len(content),
    }


def _body(headers: Headers, content: bytes) -> JsonObject:
    body = {"mimeType": header(headers, "content-type")}
    if content and header(headers, "content-encoding"):
        return body | {"comment": "Its encoding cannot be undone, so its secrets could not be replaced."}
    try:
        return body | {"text": content.decode()}
    except UnicodeDecodeError:
        return body | {"text": base64.b64encode(content).decode(), "encoding": "base64"}


def _pairs(pairs: Headers) -> list[JsonObject]:
    return [{"name": name, "value": value} for name, value in pairs]
