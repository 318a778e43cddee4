"""One test's twins, and what they have to say about its calls."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from tracetwin.api import Twin, build_or_load
from tracetwin.capture.urls import origin_of
from tracetwin.core.errors import StateError, TracetwinError
from tracetwin.engine.documents import DOCUMENT_DEPTH
from tracetwin.engine.log import Entry
from tracetwin.testing.choices import DEFAULT, Choice
from tracetwin.testing.intercepting import intercepting
from tracetwin.testing.services import Service, TwinService
from tracetwin.values.data import Json, UnusableJsonError, loads, quoted

if TYPE_CHECKING:
    from tracetwin.testing.switches import Switches

_LISTED = 10
_PLUGINS_OWN = ("allow_unanswered", "intercept")
_TWINS = pytest.StashKey[dict[Path, Twin]]()


class Trial(Mapping[str, Service]):
    """The `twins` fixture. A twin starts when it is first asked for."""

    def __init__(
        self, config: pytest.Config, choices: dict[str, Choice], switches: Switches | None, cleanup: ExitStack
    ) -> None:
        self._config, self._switches, self._cleanup = config, switches, cleanup
        self._default = choices.get(DEFAULT, Choice())
        self._choices = {choice.label: choice for _, choice in sorted(choices.items())}  # a given name wins
        self._started: dict[Choice, Service] = {}

    def __getitem__(self, name: str) -> Service:
        if name not in self._choices:
            raise KeyError(f"This test has no twin named {name!r}. It has: {', '.join(self) or 'none'}.")
        return self._service(self._choices[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._choices)

    def __len__(self) -> int:
        return len(self._choices)

    @property
    def default(self) -> Service:
        """The twin with no name, or else the only one."""
        if not self._default.source and len(self) == 1:
            return next(iter(self.values()))
        return self._service(self._default)

    def intercept(self) -> None:
        targets = {}
        for choice in self._choices.values():
            for origin in self._intercepted(choice):
                if origin in targets:
                    raise TracetwinError(f"Two twins intercept {origin}.")
                targets[origin] = self._service(choice).url_for(origin)
        elsewhere = {origin: url for origin, url in targets.items() if url != origin}
        self._cleanup.enter_context(intercepting(elsewhere))

    def unanswered(self) -> list[str]:
        """A complaint about each twin that did not know an answer."""
        return [
            _listing(f"{who} could not answer", entries)
            for who, choice, refused in self._refusals()
            if (entries := [entry for entry in refused if entry.unanswered])
            and not choice.options.get("allow_unanswered")
        ]

    def rejected(self) -> list[str]:
        """A remark about each twin that made up a 4xx."""
        return [
            _listing(f"{who} itself, and no recorded answer, rejected", entries)
            for who, _, refused in self._refusals()
            if (entries := [entry for entry in refused if not entry.unanswered])
        ]

    def _refusals(self) -> Iterator[tuple[str, Choice, list[Entry]]]:
        for choice, service in self._started.items():
            yield f"The twin {choice.label}" if len(self) > 1 else "The twin", choice, service.refused()

    def _intercepted(self, choice: Choice) -> list[str]:
        wanted = choice.options.get("intercept")
        if wanted is True:
            service = self._service(choice)
            is_built = isinstance(choice.source, Twin) or bool(choice.source and choice.source.exists())
            recorded = [self._twin(choice)._model.origin] if is_built else []
            return list(dict.fromkeys([*recorded, service.origin]))
        origins = [origin_of(str(url)) for url in ([wanted] if isinstance(wanted, str) else wanted or ())]
        if not all(origins):
            raise TracetwinError('"intercept" takes True, or origins such as "https://api.example".')
        return list(filter(None, origins))

    def _service(self, choice: Choice) -> Service:
        if choice not in self._started:
            try:
                self._started[choice] = self._start(choice)
            except TracetwinError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
        return self._started[choice]

    def _start(self, choice: Choice) -> Service:
        options = {name: value for name, value in choice.options.items() if name not in _PLUGINS_OWN}
        if choice.source and self._switches and (real := self._switches.service_for(choice)):
            if options.get("state") is not None:
                pytest.skip("It starts from a state, which the real service cannot be given.")
            return real
        if isinstance(options.get("state"), str | Path):
            options["state"] = _read_state(self._config.rootpath / options["state"])
        return TwinService(self._twin(choice).episode(**options), self._cleanup)

    def _twin(self, choice: Choice) -> Twin:
        if choice.source is None and len(self) > 1 and not choice.name:
            raise TracetwinError(f"This test has several twins. Take one from `twins`: {', '.join(self)}.")
        if choice.source is None:
            raise TracetwinError(
                'Name a twin: with @pytest.mark.tracetwin("app.twin"), or the tracetwin setting.'
            )
        if isinstance(choice.source, Twin):
            return choice.source
        twins = self._config.stash.setdefault(_TWINS, {})
        if choice.source not in twins:
            twins[choice.source] = build_or_load(choice.source)
        return twins[choice.source]


def _listing(opening: str, entries: list[Entry]) -> str:
    lines = [
        f"  {quoted(str(entry.call or entry.tool), 200)}: {entry.refusal.message}"
        for entry in entries[:_LISTED]
        if entry.refusal
    ]
    return "\n".join([f"{opening} {len(entries)} of this test's calls:", *lines])


def _read_state(path: Path) -> Json:
    try:
        return loads(path.read_bytes(), max_depth=DOCUMENT_DEPTH)
    except OSError as error:
        raise StateError(f"Cannot read {path}: {error.strerror}.") from None
    except UnusableJsonError as error:
        raise StateError(f"{path} holds no state document: {error}.") from None
