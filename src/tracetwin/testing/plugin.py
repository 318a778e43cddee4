"""The pytest plugin. Each test gets a fresh episode, and fails if the twin could not answer one of its calls.

Pytest loads this in every project where tracetwin is installed, so the server and httpx load on first use.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from tracetwin.core.errors import StateError, TracetwinError
from tracetwin.values.data import Json, UnusableJsonError, loads, quoted

if TYPE_CHECKING:
    from tracetwin.api import Twin
    from tracetwin.engine.episode import Episode
    from tracetwin.engine.log import Entry
    from tracetwin.testing.transport import Transport

_LISTED = 10


@dataclass
class _Trial:
    """One test's episode."""

    episode: Episode
    allow_unanswered: bool
    served: list[Entry] = field(default_factory=list)  # outlasts a reset, as the log does not

    def watch(self, _: int, entry: Entry) -> None:
        if entry.unanswered:
            self.served.append(entry)

    def complaint(self) -> str | None:
        logged = [entry for entry in self.episode._log.entries() if entry.unanswered]
        # A served call is in both, and a repeated call is one entry several times.
        by_id = {id(entry): entry for entry in (*self.served, *logged)}
        calls = Counter(map(id, self.served)) | Counter(map(id, logged))
        entries = [by_id[each] for each in calls.elements()]
        if self.allow_unanswered or not entries:
            return None
        lines = [
            f"  {quoted(str(entry.call or entry.tool), 200)}: {entry.refusal.message}"
            for entry in entries[:_LISTED]
            if entry.refusal
        ]
        return "\n".join([f"The twin could not answer {len(entries)} of this test's calls:", *lines])


_TWINS = pytest.StashKey[dict[Path, "Twin"]]()
_TRIAL = pytest.StashKey[_Trial]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("tracetwin", "The twin file or HAR behind the twin_* fixtures, from the root directory.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "tracetwin(twin, *, allow_unanswered=False, **options): the twin behind the twin_* fixtures, "
        "and the options of Twin.episode, such as state, seed and infer.",
    )


@pytest.fixture
def twin_episode(request: pytest.FixtureRequest) -> Episode:
    """A fresh episode: its state, diff, log, clock and faults."""
    source = request.config.getini("tracetwin")
    options: dict[str, Any] = {}
    for marker in reversed(list(request.node.iter_markers("tracetwin"))):  # the closest has the last word
        source = marker.args[0] if marker.args else source
        options |= marker.kwargs
    allow_unanswered = options.pop("allow_unanswered", False)
    try:
        episode = _start(request.config, source, options)
    except TracetwinError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    request.node.stash[_TRIAL] = _Trial(episode, allow_unanswered)
    return episode


@pytest.fixture
def twin_url(request: pytest.FixtureRequest, twin_episode: Episode) -> Iterator[str]:
    """The base URL of `twin_episode`, on a loopback port of its own."""
    from tracetwin.serve.server import serving_in_background
    from tracetwin.serve.site import Site

    with serving_in_background(Site.of(twin_episode, watch=request.node.stash[_TRIAL].watch)) as url:
        yield url


@pytest.fixture
def twin_transport(request: pytest.FixtureRequest, twin_episode: Episode) -> Transport:
    """An httpx transport to `twin_episode`, with no socket."""
    from tracetwin.testing.transport import Transport

    return Transport(twin_episode, request.node.stash[_TRIAL].watch)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    try:
        yield
    except (Exception, pytest.fail.Exception) as error:
        if complaint := _complaint_about(item):
            error.add_note(complaint)  # very likely why the test failed
        raise
    if complaint := _complaint_about(item):
        pytest.fail(complaint, pytrace=False)


def _complaint_about(item: pytest.Item) -> str | None:
    if _TRIAL not in item.stash:
        return None
    trial = item.stash[_TRIAL]
    del item.stash[_TRIAL]  # pytest keeps every item until the end
    return trial.complaint()


def _start(config: pytest.Config, source: Any, options: dict[str, Any]) -> Episode:
    from tracetwin.api import Twin, build_or_load

    if not source:
        raise TracetwinError(
            'Name a twin: with @pytest.mark.tracetwin("app.twin"), or the tracetwin setting.'
        )
    if isinstance(options.get("state"), str | Path):
        options["state"] = _read_state(config.rootpath / options["state"])
    if isinstance(source, Twin):
        return source.episode(**options)
    twins, path = config.stash.setdefault(_TWINS, {}), config.rootpath / source
    if path not in twins:
        twins[path] = build_or_load(path)
    return twins[path].episode(**options)


def _read_state(path: Path) -> Json:
    from tracetwin.engine.documents import DOCUMENT_DEPTH

    try:
        return loads(path.read_bytes(), max_depth=DOCUMENT_DEPTH)
    except OSError as error:
        raise StateError(f"Cannot read {path}: {error.strerror}.") from None
    except UnusableJsonError as error:
        raise StateError(f"{path} holds no state document: {error}.") from None
