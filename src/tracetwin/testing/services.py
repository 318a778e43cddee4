"""What one test talks to: an episode of a twin, or the real service in its place."""

from __future__ import annotations

from collections import Counter
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

import pytest

from tracetwin.engine.episode import Episode
from tracetwin.engine.log import Entry
from tracetwin.serve.server import serving_in_background
from tracetwin.serve.settings import Settings
from tracetwin.serve.site import Site

if TYPE_CHECKING:
    from tracetwin.testing.transport import Redirection, Transport


class TwinService:
    def __init__(self, episode: Episode, cleanup: ExitStack) -> None:
        self.episode, self._cleanup = episode, cleanup
        self._served: list[Entry] = []  # outlasts a reset, as the log does not

    @cached_property
    def url(self) -> str:
        return self._serve(Settings())

    @cached_property
    def transport(self) -> Transport:
        from tracetwin.testing.transport import Transport

        return Transport(self.episode, self._watch)

    @property
    def origin(self) -> str:
        """The recorded one."""
        return self.episode._model.origin

    def url_for(self, origin: str) -> str:
        """Where calls to an origin should go. Links lead back to that origin."""
        return self._serve(Settings(public_url=origin, allowed_origins=["*"]))

    def refused(self) -> list[Entry]:
        logged = [entry for entry in self.episode._log.entries() if entry.refusal]
        # A served call is in both, and a repeated call is one entry several times.
        by_id = {id(entry): entry for entry in (*self._served, *logged)}
        calls = Counter(map(id, self._served)) | Counter(map(id, logged))
        return [by_id[key] for key in calls.elements()]

    def _serve(self, settings: Settings) -> str:
        return self._cleanup.enter_context(
            serving_in_background(Site.of(self.episode, settings, self._watch))
        )

    def _watch(self, _: int, entry: Entry) -> None:
        if entry.refusal:
            self._served.append(entry)


class RealService:
    def __init__(self, origin: str, url: str) -> None:
        self.origin = origin
        self.url = url  # the origin itself, or a recorder before it

    @property
    def episode(self) -> Episode:
        pytest.skip("It uses a twin's episode, which the real service does not have.")

    @cached_property
    def transport(self) -> Redirection:
        from tracetwin.testing.transport import Redirection

        return Redirection(self.url)

    def url_for(self, origin: str) -> str:
        return self.url

    def refused(self) -> list[Entry]:
        return []


Service = TwinService | RealService
