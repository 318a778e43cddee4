"""The front door: build or load a twin, and start episodes of it."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from tracetwin.capture.openapi import operations_in, read_document
from tracetwin.core.errors import TwinFileError
from tracetwin.core.messages import Capture
from tracetwin.engine.answering import Mode
from tracetwin.engine.catalog import Tool, catalog, select
from tracetwin.engine.documents import from_document
from tracetwin.engine.episode import Episode
from tracetwin.engine.seed import seeded
from tracetwin.program.applying import Program
from tracetwin.program.checking import check
from tracetwin.program.overrides import Overrides
from tracetwin.twin.described import noted_schema, with_descriptions
from tracetwin.twin.file import is_twin_file, load_model, save_model
from tracetwin.twin.folder import Folder
from tracetwin.twin.model import Model
from tracetwin.twin.sources import Options, Progress, read_scrubbed, silently
from tracetwin.values.data import JsonObject


class Twin:
    """What `build` learned from a recording, or what a folder holds. It never changes; its episodes do."""

    def __init__(self, model: Model, program: Program | None = None, folder: Folder | None = None) -> None:
        self._model, self._program, self._folder = program.stored if program else model, program, folder
        self._catalogs: dict[tuple[Mode, tuple[str, ...]], dict[str, Tool]] = {}
        self._overridden: dict[Overrides, Program] = {}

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
        program = self._program if overrides is None else self._with(overrides)
        model = program.model if program else self._model
        mode = Mode(infer, nearest, replay_only, program)
        start = model.initial if state is None else from_document(model, state)
        return Episode(model, self._catalog(model, mode, _several(tools)), mode, seed, start)

    @property
    def tools(self) -> list[Tool]:
        """The tools of an episode that is started with no options."""
        return self.episode().tools

    def save(self, path: str | PathLike[str]) -> None:
        if self._program:
            raise TwinFileError("A twin file holds no code, and this twin has a program. Copy its folder.")
        save_model(self._model, Path(path))

    def _with(self, given: Overrides | str | PathLike[str]) -> Program:
        overrides = given if isinstance(given, Overrides) else Overrides.load(given)
        if overrides not in self._overridden:
            if own := self._program:
                program = Program(own.learned, own.own, overrides, own.seeds)
            else:
                program = Program(self._model, None, overrides)
            check(self._model, own, program)
            self._overridden[overrides] = program
        return self._overridden[overrides]

    def _catalog(self, model: Model, mode: Mode, patterns: tuple[str, ...]) -> dict[str, Tool]:
        if (mode, patterns) not in self._catalogs:
            tools = {name: _noted(tool) for name, tool in catalog(model, mode).items()}
            if isinstance(mode.overrides, Program):
                tools = mode.overrides.described(tools)
            self._catalogs[mode, patterns] = select(tools, patterns)
        return self._catalogs[mode, patterns]


def build(
    *captures: str | PathLike[str],
    origin: str | None = None,
    scrub_fields: Sequence[str] = (),
    keep_fields: Sequence[str] = (),
    scrub_personal: bool = False,
    allow_cut: bool = False,
    openapi: str | PathLike[str] | None = None,
    progress: Progress = silently,
) -> Twin:
    """Learn a twin from HAR files. The first gives the initial state, and all give evidence.

    `openapi` names a document whose words describe the tools.
    `progress` is told the stage, how much of it is done, and out of how much if that is known.
    """
    options = Options(origin, _several(scrub_fields), _several(keep_fields), scrub_personal, allow_cut)
    described = operations_in(read_document(Path(openapi))) if openapi else []
    model = _learn(read_scrubbed(captures, options, progress), progress)
    return Twin(with_descriptions(model, described) if described else model)


def load(path: str | PathLike[str]) -> Twin:
    """Open a twin file, or a twin's folder. A folder's program is Python, and runs with all your rights."""
    return open_folder(Folder(Path(path))) if Path(path).is_dir() else Twin(load_model(Path(path)))


def build_or_load(path: Path, progress: Progress = silently) -> Twin:
    """The twin of a path that may be a folder, a twin file or a recording."""
    if path.is_dir():
        return open_folder(Folder(path), progress)
    return load(path) if path.suffix == ".twin" or is_twin_file(path) else build(path, progress=progress)


def open_folder(folder: Folder, progress: Progress = silently) -> Twin:
    learned = learned_model(folder, progress)  # first, so that no code runs from a folder that is no twin's
    overrides = Overrides.load(folder.program)
    declared = {declaration.name for declaration in overrides._types}
    model, seeds = seeded(learned, folder, declared)
    return Twin(model, None if overrides._is_empty else Program(model, overrides, None, seeds), folder)


def learned_model(folder: Folder, progress: Progress = silently) -> Model:
    model = folder.cached(lambda: _learn(list(folder.recordings(progress).values()), progress))
    has_document = folder.openapi.exists()
    return with_descriptions(model, operations_in(read_document(folder.openapi))) if has_document else model


def _learn(captures: Sequence[Capture], progress: Progress) -> Model:
    from tracetwin.learn.build import learn  # a process that only serves need not load the learner

    progress("Learning", 0, None)
    return learn(captures)


def _noted(tool: Tool) -> Tool:
    if not tool.route.notes:
        return tool
    description = f"{tool.route.notes.get('', '')} {tool.description}".strip()
    return replace(tool, description=description, input_schema=noted_schema(tool.route, tool.input_schema))


def _several(names: Sequence[str]) -> tuple[str, ...]:
    """One name is a sequence too, of letters, which nobody means."""
    return (names,) if isinstance(names, str) else tuple(names)
