"""`--twin-live` and `--twin-record`, which put the real service in a twin's place."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from tracetwin.core.errors import TracetwinError
from tracetwin.live.keeping import Keeper
from tracetwin.live.proxy import recording
from tracetwin.live.wire import Origin
from tracetwin.testing.choices import Choice
from tracetwin.testing.services import RealService


@dataclass
class _Switch:
    flag: str
    name: str  # empty for the only twin
    origin: str
    service: RealService | None = None

    def selects(self, choice: Choice) -> bool:
        return self.name in ("", choice.label)


class Switches:
    def __init__(self, live: Sequence[str], record: Sequence[str]) -> None:
        self._switches = [_read("--twin-live", text) for text in live]
        self._switches += [_read("--twin-record", text) for text in record]
        self._recorders: list[tuple[ExitStack, Keeper]] = []

    def check(self, choices: Sequence[Choice]) -> None:
        """Before any test runs, so that no call goes to a service that it was not meant for."""
        labels = ", ".join(sorted({choice.label for choice in choices})) or "none"
        for switch in self._switches:
            sources = {choice.source for choice in choices if switch.selects(choice)}
            if len(sources) != 1:
                raise pytest.UsageError(
                    f"{switch.flag} must stand for one twin, as NAME=URL. These tests use: {labels}."
                )
            source = sources.pop()
            if switch.flag == "--twin-record" and (not isinstance(source, Path) or source.is_file()):
                raise pytest.UsageError("--twin-record writes into a twin's folder. Name one in the marker.")
        if any(sum(switch.selects(choice) for switch in self._switches) > 1 for choice in choices):
            raise pytest.UsageError("Give each twin one --twin-live or --twin-record.")

    def service_for(self, choice: Choice) -> RealService | None:
        switch = next((switch for switch in self._switches if switch.selects(choice)), None)
        if switch and not switch.service:
            url = self._record(switch.origin, choice) if switch.flag == "--twin-record" else switch.origin
            switch.service = RealService(switch.origin, url)
        return switch.service if switch else None

    def finish(self) -> tuple[list[str], bool]:
        """What became of each recording, and whether all were kept."""
        lines, all_kept = [], True
        for recorder, keeper in self._recorders:
            try:
                try:
                    recorder.close()
                finally:
                    lines.append(keeper.keep())
            except TracetwinError as error:
                lines.append(f"error: {error}")
                all_kept = False
        return lines, all_kept

    def _record(self, origin: str, choice: Choice) -> str:
        assert isinstance(choice.source, Path)
        keeper, recorder = Keeper(choice.source, "pytest"), ExitStack()
        proxy = recorder.enter_context(recording(origin, keeper.har, **keeper.fields))
        self._recorders.append((recorder, keeper))
        return proxy.url


def _read(flag: str, text: str) -> _Switch:
    name, _, url = ("", "", text) if text.startswith(("http://", "https://")) else text.partition("=")
    try:
        return _Switch(flag, name, Origin(url).url)
    except TracetwinError as error:
        raise pytest.UsageError(f"{flag} takes URL or NAME=URL. {error}") from None
