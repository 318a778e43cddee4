"""The front door: build or load a twin, and start episodes of it."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike, fspath
from pathlib import Path

from tracetwin.capture import read_capture, scrub
from tracetwin.core.errors import CaptureError
from tracetwin.engine.answering import Mode
from tracetwin.engine.catalog import Tool, catalog, select
from tracetwin.engine.documents import from_document
from tracetwin.engine.episode import Episode
from tracetwin.overrides.applying import Overridden
from tracetwin.overrides.checking import check
from tracetwin.overrides.declaring import Overrides
from tracetwin.twin.file import is_twin_file, load_model, save_model
from tracetwin.twin.model import Model
from tracetwin.values.data import JsonObject

Progress = Callable[[str, int, int | None], None]


class Twin:
    """What `build` learned from a recording. It never changes; its episodes do."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._catalogs: dict[tuple[Mode, tuple[str, ...]], dict[str, Tool]] = {}
        self._overridden: dict[Overrides, Overridden] = {}

    def episode(
        self,
        *,
        seed: int = 0,
        state: JsonObject | None = None,
        infer: bool = False,
        nearest: bool = False,
        replay_only: bool = False,
        tools: Sequence[str] = (),
        overrides: Overrides | str | PathLike[str] | None = None,
    ) -> Episode:
        """Start a private state: the initial one, or that of a state document.

        The seed decides the generated ids and where faults strike. `tools` holds globs over tool names.
        `overrides` may name a Python file, which is then run.
        """
        overridden = None if overrides is None else self._with(overrides)
        model = overridden.model if overridden else self._model
        mode = Mode(infer, nearest, replay_only, overridden)
        start = model.initial if state is None else from_document(model, state)
        return Episode(model, self._catalog(model, mode, _several(tools)), mode, seed, start)

    @property
    def tools(self) -> list[Tool]:
        """The tools of an episode that is started with no options."""
        return self.episode().tools

    def save(self, path: str | PathLike[str]) -> None:
        save_model(self._model, Path(path))

    def _with(self, given: Overrides | str | PathLike[str]) -> Overridden:
        overrides = given if isinstance(given, Overrides) else Overrides.load(given)
        if overrides not in self._overridden:
            check(self._model, overridden := Overridden(self._model, overrides))
            self._overridden[overrides] = overridden
        return self._overridden[overrides]

    def _catalog(self, model: Model, mode: Mode, patterns: tuple[str, ...]) -> dict[str, Tool]:
        if (mode, patterns) not in self._catalogs:
            self._catalogs[mode, patterns] = select(catalog(model, mode), patterns)
        return self._catalogs[mode, patterns]


def _silently(stage: str, done: int, total: int | None) -> None:
    """Progress that nobody watches."""


def build(
    *captures: str | PathLike[str],
    origin: str | None = None,
    scrub_fields: Sequence[str] = (),
    keep_fields: Sequence[str] = (),
    scrub_personal: bool = False,
    allow_cut: bool = False,
    progress: Progress = _silently,
) -> Twin:
    """Learn a twin from HAR files. The first gives the initial state, and all give evidence.

    `progress` is told the stage, how much of it is done, and out of how much if that is known.
    """
    from tracetwin.learn.build import learn  # a process that only serves need not load the learner

    if not captures:
        raise CaptureError("Name at least one recording to build from.")
    recordings = [
        read_capture(name, origin=origin, allow_cut=allow_cut, progress=partial(progress, f"Reading {name}"))
        for name in (fspath(capture) for capture in captures)
    ]
    progress("Replacing secrets", 0, None)
    scrubbed = scrub(
        recordings, add=_several(scrub_fields), keep=_several(keep_fields), personal=scrub_personal
    )
    progress("Learning", 0, None)
    return Twin(learn(scrubbed))


def load(path: str | PathLike[str]) -> Twin:
    """Open a twin file."""
    return Twin(load_model(Path(path)))


def build_or_load(path: Path, progress: Progress = _silently) -> Twin:
    """The twin of a file that may be a twin or a recording."""
    return load(path) if path.suffix == ".twin" or is_twin_file(path) else build(path, progress=progress)


def _several(names: Sequence[str]) -> tuple[str, ...]:
    """One name is a sequence too, of letters, which nobody means."""
    return (names,) if isinstance(names, str) else tuple(names)
