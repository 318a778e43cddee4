"""Sending single calls on to an application, and recording them."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tracetwin.core.errors import TracetwinError
from tracetwin.live.har import HarWriter
from tracetwin.live.rewriting import forwarded
from tracetwin.live.wire import NETWORK_ERRORS, Origin, Request, Response, cause_of


class Upstream:
    def __init__(
        self, url: str, path: Path, *, scrub_fields: Sequence[str] = (), keep_fields: Sequence[str] = ()
    ) -> None:
        self.origin = Origin(url)
        self.har = HarWriter(path, self.origin.url, scrub_fields=scrub_fields, keep_fields=keep_fields)

    def send(self, request: Request) -> Response:
        """The whole answer, decompressed and already in the HAR. Raises TracetwinError."""
        request, started = replace(request, headers=forwarded(request.headers)), time.time_ns()
        try:
            response = self.origin.fetch(request)
        except NETWORK_ERRORS as error:
            raise TracetwinError(f"{self.origin.url} did not answer: {cause_of(error)}.") from None
        self.har.add(request, response, started, time.time_ns())
        return response

    def close(self) -> None:
        self.har.close()
