"""Learning from a recording while it grows, to say which writes it confirms and what to do next."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tracetwin.api import build
from tracetwin.core.errors import CaptureError
from tracetwin.core.verdict import Verdict
from tracetwin.live.har import HarWriter
from tracetwin.twin.model import Model

_PAUSE_SECONDS = 1.0
# Learning shares the interpreter with the proxy, so it rests this many times as long as it works.
_REST_FACTOR = 4


class Coach:
    def __init__(
        self, har: HarWriter, tell: Callable[[Model, Verdict], None], keep_fields: Sequence[str] = ()
    ) -> None:
        """`tell` is given each write whose standing has changed."""
        self._har, self._tell, self._keep_fields = har, tell, keep_fields
        self._standings: dict[str, tuple[bool, str | None]] = {}
        self._learned = 0
        self._model: Model | None = None

    def review(self) -> Model | None:
        """The twin of what is recorded so far; None until that holds a JSON API."""
        if self._learned == self._har.count:
            return self._model
        self._learned = self._har.count
        try:
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder, self._har.path.name)
                copy.write_bytes(self._har.content())
                self._model = model = build(copy, keep_fields=self._keep_fields)._model
        except (CaptureError, OSError):  # a full disk is the recorder's to report
            return None
        for verdict in model.verdicts:
            standing = verdict.served, verdict.reason
            if verdict.writes and verdict.ordinals and self._standings.get(verdict.tool) != standing:
                self._standings[verdict.tool] = standing
                self._tell(model, verdict)
        return model

    @contextmanager
    def watching(self) -> Iterator[None]:
        stopped = threading.Event()

        def watch() -> None:
            rest = 0.0
            while not stopped.wait(_PAUSE_SECONDS + rest):
                started = time.monotonic()
                self.review()
                rest = (time.monotonic() - started) * _REST_FACTOR

        thread = threading.Thread(target=watch, name="tracetwin-coach", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
