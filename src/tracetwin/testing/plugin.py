"""The pytest plugin. Each test gets fresh episodes, and fails if a twin could not answer one of its calls.

Pytest loads this in every project where tracetwin is installed, so the rest loads on first use.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import pytest

from tracetwin.core.errors import TracetwinError
from tracetwin.testing import RejectionWarning
from tracetwin.testing.choices import choices_of, rivals_of_default

if TYPE_CHECKING:
    from tracetwin.engine.episode import Episode
    from tracetwin.testing.services import Service
    from tracetwin.testing.switches import Switches
    from tracetwin.testing.transport import Redirection, Transport
    from tracetwin.testing.trial import Trial

_TRIAL = pytest.StashKey["Trial"]()
_SWITCHES: pytest.StashKey[Switches] = pytest.StashKey()
_RECORDED = pytest.StashKey[list[str]]()
_FIXTURES = frozenset({"twins", "twin_episode", "twin_url", "twin_transport"})


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("tracetwin", "The twin behind the twin_* fixtures: a folder, a twin file or a HAR.")
    parser.addini("tracetwin_twins", "Further twins, each as NAME = PATH.", type="linelist")
    group = parser.getgroup("tracetwin")
    for flag, help in (
        ("--twin-live", "Run against the real service at URL, in place of its twin. Repeatable."),
        ("--twin-record", "As --twin-live, and record the calls into the twin's folder."),
    ):
        group.addoption(flag, action="append", default=[], metavar="[NAME=]URL", help=help)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "tracetwin(twin, *, name, intercept=False, allow_unanswered=False, **options): a twin for this test, "
        "and the options of Twin.episode, such as state, seed and infer.",
    )
    live, record = config.getoption("twin_live"), config.getoption("twin_record")
    if record and config.getoption("numprocesses", None):
        raise pytest.UsageError("--twin-record needs the calls in one order. Run it with -n 0.")
    if live or record:
        from tracetwin.testing.switches import Switches

        config.stash[_SWITCHES] = Switches(live, record)


def pytest_collection_finish(session: pytest.Session) -> None:
    if session.items and (switches := session.config.stash.get(_SWITCHES, None)):
        used = []
        for item in session.items:
            with suppress(TracetwinError):  # it fails that test alone, before any call
                if _FIXTURES.intersection(getattr(item, "fixturenames", ())) or _intercepts(item):
                    used += [choice for choice in choices_of(item).values() if choice.source]
        switches.check(used)


def pytest_sessionfinish(session: pytest.Session) -> None:
    if switches := session.config.stash.get(_SWITCHES, None):
        session.config.stash[_RECORDED], all_kept = switches.finish()
        if not all_kept:
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    for line in config.stash.get(_RECORDED, []):
        terminalreporter.write_line(line)


@pytest.fixture
def twins(_twin_trial: Trial) -> Trial:
    """Each twin of this test by name, with its `url`, `transport` and `episode`."""
    return _twin_trial


@pytest.fixture
def twin_episode(_twin_trial: Trial) -> Episode:
    """A fresh episode: its state, diff, log, clock and faults."""
    return _twin_trial.default.episode


@pytest.fixture
def twin_url(_twin_service: Service) -> str:
    """The base URL of `twin_episode`, on a loopback port of its own."""
    return _twin_service.url


@pytest.fixture
def twin_transport(_twin_service: Service) -> Transport | Redirection:
    """An httpx transport to `twin_episode`, with no socket."""
    return _twin_service.transport


@pytest.fixture
def _twin_service(request: pytest.FixtureRequest, _twin_trial: Trial) -> Service:
    from tracetwin.testing.services import TwinService

    service = _twin_trial.default
    if isinstance(service, TwinService):
        service.episode = request.getfixturevalue("twin_episode")  # which a project may wrap, to prepare it
    return service


@pytest.fixture
def _twin_trial(request: pytest.FixtureRequest) -> Iterator[Trial]:
    from tracetwin.testing.trial import Trial

    item, config = request.node, request.config
    with _failing_plainly():
        choices = choices_of(item)
    rivals = rivals_of_default(choices)
    if rivals and "twins" not in request.fixturenames and not _intercepts(item):
        unused = ", ".join(rivals)
        item.warn(pytest.PytestWarning(f"The twin_* fixtures give one twin. Take {unused} from `twins`."))
    with ExitStack() as cleanup:
        item.stash[_TRIAL] = Trial(config, choices, config.stash.get(_SWITCHES, None), cleanup)
        yield item.stash[_TRIAL]
        del item.stash[_TRIAL]  # pytest keeps every item until the end


@pytest.fixture(autouse=True)
def _twin_interception(request: pytest.FixtureRequest) -> None:
    if _intercepts(request.node):
        with _failing_plainly():
            request.getfixturevalue("_twin_trial").intercept()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    with _explaining_failure(item):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    with _explaining_failure(item):
        yield
    if _TRIAL in item.stash:
        if complaints := item.stash[_TRIAL].unanswered():
            pytest.fail("\n".join(complaints), pytrace=False)
        for remark in item.stash[_TRIAL].rejected():
            item.warn(RejectionWarning(remark))


def _intercepts(item: pytest.Item) -> bool:
    return any(marker.kwargs.get("intercept") for marker in item.iter_markers("tracetwin"))


@contextmanager
def _explaining_failure(item: pytest.Item) -> Iterator[None]:
    """A refusal is very likely why a test failed, and an SDK may have hidden its reason."""
    try:
        yield
    except (Exception, pytest.fail.Exception) as error:
        if _TRIAL in item.stash:
            for note in (*item.stash[_TRIAL].unanswered(), *item.stash[_TRIAL].rejected()):
                error.add_note(note)
        raise


@contextmanager
def _failing_plainly() -> Iterator[None]:
    try:
        yield
    except TracetwinError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
