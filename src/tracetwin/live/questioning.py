"""Questioning a live instance for a twin: exploring, asking and measuring, each with its budget and files."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count, pairwise, takewhile
from pathlib import Path

from msgspec import structs

from tracetwin.api import Twin, build_or_load, open_folder
from tracetwin.capture import encode_capture
from tracetwin.capture.openapi import operations_in, read_document
from tracetwin.core.errors import CaptureError, TracetwinError
from tracetwin.core.messages import Capture, Exchange
from tracetwin.learn.build import learn
from tracetwin.live.budget import Budget, spending
from tracetwin.live.client import Client
from tracetwin.live.compare import Shadow
from tracetwin.live.explore.asking import ask
from tracetwin.live.explore.explorer import Explorer
from tracetwin.live.explore.findings import Finding, findings_in
from tracetwin.live.explore.guide import Guide
from tracetwin.live.explore.limits import Exclusion, Limits
from tracetwin.live.explore.runs import Run
from tracetwin.live.explore.sample import take_sample
from tracetwin.live.explore.script import Line
from tracetwin.live.explore.session import Result, Session
from tracetwin.live.gains import lost_routes, weakened_routes
from tracetwin.live.har import HarWriter
from tracetwin.twin.fidelity import Fidelity, digest_of, write_fidelity
from tracetwin.twin.file import is_twin_file
from tracetwin.twin.folder import Folder
from tracetwin.twin.model import Model
from tracetwin.twin.sources import Options, Progress, moved_to, read_scrubbed, silently
from tracetwin.values.files import write_atomically

_ASKED = "ask"
_LONGEST_BUILD_SECONDS = 60  # at the end of a run, where it only tells what was gained and lost


@dataclass
class Exploration:
    run: Run
    file: Path
    kept: int = 0
    earlier: Path | None = None  # where the file went that had the output's name
    findings: list[Finding] = field(default_factory=list)
    short_sequences: dict[Result, Result] = field(default_factory=dict)
    not_asked: list[str] = field(default_factory=list)
    unreached: list[str] = field(default_factory=list)  # recorded writes that the application never accepted
    recorded_writes: int = 0
    after: Model | None = None  # the twin that has learned from the new exchanges too
    lost: list[str] = field(default_factory=list)
    unchecked: str = ""  # why it is not known what was lost


class Questioning:
    def __init__(
        self,
        path: Path,
        client: Client,
        limits: Limits,
        progress: Progress = silently,
        origin: str | None = None,
    ) -> None:
        """`path` is a folder, a twin file, or a recording with this `origin`."""
        self.path, self._client, self._limits, self._progress = path, client, limits, progress
        self.folder = Folder(path) if path.is_dir() else None
        self.budget: Budget | None = None  # the folder's, after a run
        self._options = self.folder.options if self.folder else Options()
        self._seed_reads: list[Exchange] = []
        if self.folder or path.suffix == ".twin" or is_twin_file(path):
            twin = build_or_load(path, progress)
            self._recordings = [Capture(twin._model.origin, twin._model.exchanges)]
        else:
            self._recordings = list(read_scrubbed([path], Options(origin), progress))
            progress("Learning", 0, None)
            twin = Twin(learn(self._recordings))
        episode = twin.episode()
        self.model, self._mode = episode._model, episode._mode
        self.guide = (
            self._guide_of_folder(self.folder) if self.folder else Guide(self._recordings[0].exchanges)
        )

    def idle_exclusions(self) -> list[Exclusion]:
        """Those that cover no path that the recording shows or implies, and so may be misspelled."""
        paths = {exchange.call.path for exchange in self.guide.exchanges}
        paths |= {
            f"{path.rstrip('/')}/{key.id}"
            for path in paths
            for key in self.guide.inventory.held
            if key.kind in path
        }
        return [exclusion for exclusion in self._limits.excluded if not any(map(exclusion.covers, paths))]

    def first_round(self) -> Iterator[str]:
        return Explorer(self._session(None, self._limits.max_calls, teaches=True), silently).first_round()

    def explore(
        self,
        output: Path | None,
        openapi: Path | None = None,
        *,
        budget: int | None = None,
        learns: bool = False,
    ) -> Exploration:
        """A folder keeps the run as a transcript, or with `learns` as a recording. Or `output` does."""
        folder = self.folder
        if not openapi and folder and folder.openapi.exists():
            openapi = folder.openapi
        described = operations_in(read_document(openapi)) if openapi else []
        with self._spending(budget) as purse:
            most = self._affordable(purse.left_to_ask if purse else None)
            file = output or self._new_file("explore", learns)
            with self._writing(file, is_stored=output is None) as har:
                teaches = learns or output is not None
                session = self._session(har, most, teaches=teaches)
                explorer = Explorer(
                    session, self._progress, described, purse.asked if purse and not teaches else None
                )
                run = explorer.run()
        if folder and explorer.graphql_schema and not folder.graphql_schema.exists():
            write_atomically(folder.graphql_schema, explorer.graphql_schema.encode())
        if not (run.halted or run.calls or self._seed_reads):
            run.halted = (
                "There is nothing to ask: every read of the recording is excluded, or needs --allow-writes."
            )
        recorded = {example.endpoint.line for example in self.guide.examples if not example.endpoint.reads}
        exploration = Exploration(
            run,
            file,
            har.count,
            har.earlier if har.count else None,
            findings_in(run.results),
            explorer.short_sequences,
            list(explorer.not_asked),
            sorted(recorded - {result.endpoint.line for result in run.results if result.accepted}),
            len(recorded),
        )
        if teaches and har.count and not run.halted:
            self._learn_from(exploration, is_in_folder=output is None)
        return exploration

    def ask(
        self, sequences: list[list[Line]], say: Callable[[str], None], budget: int | None = None
    ) -> tuple[Run, Path | None]:
        with self._spending(budget) as purse, tempfile.TemporaryDirectory() as scratch:
            most = self._affordable(purse.left_to_ask if purse else None)
            file = self._new_file(_ASKED) if self.folder else Path(scratch, "asked.har")
            with self._writing(file, is_stored=bool(self.folder)) as har:
                session = self._session(har, most)
                session.recall(())  # who asks wants the application's own word
                return ask(session, sequences, say), file if self.folder and har.count else None

    def measure(self, budget: int | None = None) -> tuple[Run, Fidelity | None]:
        digest = digest_of(self.path)
        with self._spending(budget) as purse, tempfile.TemporaryDirectory() as scratch:
            most = self._affordable(purse.left if purse else None)
            with self._writing(Path(scratch, "sample.har"), is_stored=False) as har:
                run, fidelity = take_sample(self._session(har, most), self._progress, digest)
        if fidelity:
            write_fidelity(self.path, fidelity)
        return run, fidelity

    def _guide_of_folder(self, folder: Folder) -> Guide:
        """The recordings, and what was asked by hand of routes or members that they lack."""
        self._recordings = list(folder.recordings().values())
        transcripts = folder.transcripts()
        guide = Guide([exchange for capture in self._recordings for exchange in capture.exchanges])
        for capture in transcripts.values() if self._limits.reset else ():
            for start, end in pairwise([*capture.resets, len(capture.exchanges)]):
                self._seed_reads += takewhile(guide.only_reads, capture.exchanges[start:end])
        asked = [capture for file, capture in transcripts.items() if file.name.startswith(_ASKED)]
        news = guide.news_in(exchange for capture in asked for exchange in capture.exchanges)
        return Guide([*guide.exchanges, *news]) if news else guide

    def _session(self, har: HarWriter | None, most: int, *, teaches: bool = False) -> Session:
        shadow = Shadow(self.model, self._mode, self._client.origin.url)
        session = Session(
            self.guide, self._client, replace(self._limits, max_calls=most), shadow, har, teaches=teaches
        )
        session.recall(() if teaches else self._seed_reads)
        return session

    def _affordable(self, left: int | None) -> int:
        if left == 0:
            raise TracetwinError(f"The budget of calls is spent. {self.budget} --budget N raises it.")
        return min(self._limits.max_calls, left or self._limits.max_calls)

    @contextmanager
    def _spending(self, total: int | None) -> Iterator[Budget | None]:
        if not self.folder:
            yield None
            return
        self.folder.make_cache()
        with spending(self.folder.budget_file, self.folder.cache) as self.budget:
            self.budget.budget = total or self.budget.budget
            try:
                yield self.budget
            finally:
                self.budget.spent += self._client.calls

    def _new_file(self, stem: str, learns: bool = False) -> Path:
        assert self.folder
        places = self.folder.recordings_folder, self.folder.transcripts_folder
        names = (f"{stem}-{number}.har" for number in count(1))
        name = next(name for name in names if not any((place / name).exists() for place in places))
        places[not learns].mkdir(exist_ok=True)
        return places[not learns] / name

    @contextmanager
    def _writing(self, file: Path, *, is_stored: bool) -> Iterator[HarWriter]:
        options, client = self._options, self._client
        try:
            with HarWriter(
                file,
                client.origin.url,
                client.echoes,
                scrub_fields=options.scrub_fields,
                keep_fields=options.keep_fields,
            ) as har:
                yield har
        finally:
            if is_stored and file.exists():
                self._store_as_recordings_are(file)

    def _store_as_recordings_are(self, file: Path) -> None:
        """Scrubbed by the folder's options, and at the recorded origin. One with no JSON is dropped."""
        try:
            [capture] = read_scrubbed([file], structs.replace(self._options, origin=None))
        except CaptureError:
            file.unlink()
            return
        with suppress(OSError):  # on a full disk, the file stays as it is
            write_atomically(file, encode_capture(moved_to(self.model.origin, capture)))

    def _learn_from(self, exploration: Exploration, *, is_in_folder: bool) -> None:
        if self._mode.overrides and not is_in_folder:
            return  # a program learns nothing from a file beside it
        self._progress("Learning", 0, None)
        outcome: Future[tuple[Model, list[str]]] = Future()

        def build() -> None:
            try:
                outcome.set_result(self._learned(exploration, is_in_folder))
            except Exception as error:  # a bug in the learner must not hide what was left behind
                outcome.set_exception(error)

        threading.Thread(target=build, daemon=True).start()  # which ends with the command
        try:
            exploration.after, exploration.lost = outcome.result(_LONGEST_BUILD_SECONDS)
        except CaptureError:
            pass  # the run holds nothing to learn from
        except TimeoutError:
            exploration.unchecked = f"the build did not end in {_LONGEST_BUILD_SECONDS} seconds"
        except KeyboardInterrupt:
            exploration.unchecked = "the build was interrupted"
        except Exception as error:
            exploration.unchecked = f"the build failed with {error!r:.200}"

    def _learned(self, exploration: Exploration, is_in_folder: bool) -> tuple[Model, list[str]]:
        """The twin that has the run's exchanges too, and the routes on which it is worse."""
        if is_in_folder:
            episode = open_folder(Folder(self.path)).episode()
            after, mode = episode._model, episode._mode
        else:
            [explored] = read_scrubbed([exploration.file], Options())
            recorded = (moved_to(explored.origin, capture) for capture in self._recordings)
            after, mode = learn([explored, *recorded]), self._mode
        lost = lost_routes(self.model, after)
        weakened = weakened_routes(exploration.run.results, Shadow(after, mode, self.model.origin))
        return after, [f"{line}: {why}".removesuffix(": ") for line, why in (weakened | lost).items()]
