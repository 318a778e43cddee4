"""The front door: build or load a twin, and start episodes of it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from tracetwin.capture import read_capture, scrub
from tracetwin.core.errors import CaptureError
from tracetwin.engine.answering import Mode
from tracetwin.engine.catalog import Tool, catalog
from tracetwin.engine.documents import from_document
from tracetwin.engine.episode import Episode
from tracetwin.learn.build import learn
from tracetwin.twin.file import load_model, save_model
from tracetwin.twin.model import Model
from tracetwin.values.data import JsonObject


class Twin:
    """What `build` learned from a recording. It never changes; its episodes do."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._catalogs: dict[Mode, dict[str, Tool]] = {}

    def episode(
        self,
        *,
        seed: int = 0,
        state: JsonObject | None = None,
        infer: bool = False,
        nearest: bool = False,
        replay_only: bool = False,
    ) -> Episode:
        """Start a private state: the initial one, or that of a state document."""
        mode = Mode(infer, nearest, replay_only)
        start = self._model.initial if state is None else from_document(self._model, state)
        return Episode(self._model, self._catalog(mode), mode, seed, start)

    def save(self, path: str | PathLike[str]) -> None:
        save_model(self._model, Path(path))

    def _catalog(self, mode: Mode) -> dict[str, Tool]:
        if mode not in self._catalogs:
            self._catalogs[mode] = catalog(self._model, mode)
        return self._catalogs[mode]


def build(
    *captures: str | PathLike[str],
    origin: str | None = None,
    scrub_fields: Sequence[str] = (),
    keep_fields: Sequence[str] = (),
    scrub_personal: bool = False,
) -> Twin:
    """Learn a twin from HAR files. The first gives the initial state, and all give evidence."""
    if not captures:
        raise CaptureError("Name at least one recording to build from.")
    recordings = [read_capture(Path(capture), origin=origin) for capture in captures]
    return Twin(learn(scrub(recordings, add=scrub_fields, keep=keep_fields, personal=scrub_personal)))


def load(path: str | PathLike[str]) -> Twin:
    """Open a twin file."""
    return Twin(load_model(Path(path)))
