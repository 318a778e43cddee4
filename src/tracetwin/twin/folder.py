"""A twin's folder: what a team commits.

twin.json      the format version, the build options, and the recording that gave the seed
recordings/    scrubbed HAR files, which are learned from and checked
transcripts/   scrubbed HAR files, which are only checked
seed.json      the state that an episode starts from
program.py     the types and handlers that complete the learned twin
AGENTS.md      how to complete it
openapi.json   what a description suggests, if one was given; schema.graphql is from introspection
live.json      the budget of calls to a live instance, and what was asked
fidelity.json  the last measurement
.cache/        the learned twin, which is built again whenever it is missing
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from tracetwin.core.errors import TwinFileError
from tracetwin.core.messages import Capture
from tracetwin.twin.file import load_model, save_model
from tracetwin.twin.model import Model
from tracetwin.twin.sources import Options, Progress, read_scrubbed, silently
from tracetwin.values.data import Json, UnusableJsonError, loads
from tracetwin.values.limits import MAX_DEPTH

FOLDER_VERSION = 1


class Manifest(Struct, frozen=True):
    version: int
    first: str = ""  # the file in recordings/ that gave the seed
    options: Options = Options()
    # A digest of each type's entries as `init` wrote them. Those that nobody has edited follow the learner.
    seed: dict[str, str] = {}


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_file, self.seed_file = path / "twin.json", path / "seed.json"
        self.program, self.instructions = path / "program.py", path / "AGENTS.md"
        self.recordings_folder, self.transcripts_folder = path / "recordings", path / "transcripts"
        self.openapi, self.graphql_schema = path / "openapi.json", path / "schema.graphql"
        self.budget_file = path / "live.json"
        self.cache = path / ".cache"

    @cached_property
    def manifest(self) -> Manifest:
        if not self.manifest_file.exists():
            raise TwinFileError(
                f"{self.path} is not a twin's folder: it has no twin.json. `tracetwin init` makes one."
            )
        members = _read_json(self.manifest_file)
        if (
            isinstance(members, dict)
            and (version := members.get("version", FOLDER_VERSION)) != FOLDER_VERSION
        ):
            raise TwinFileError(
                f"{self.manifest_file} has version {version!r}. Upgrade tracetwin to read it."
            )
        try:
            return msgspec.convert(members, Manifest)
        except msgspec.ValidationError as error:
            raise TwinFileError(f"{self.manifest_file} cannot be used: {error}.") from None

    @property
    def options(self) -> Options:
        return self.manifest.options

    def seed(self) -> Json:
        return _read_json(self.seed_file)

    def recording_files(self) -> list[Path]:
        """The one that gave the seed comes first."""
        first = self.recordings_folder / self.manifest.first
        if first not in (files := _hars(self.recordings_folder)):
            raise TwinFileError(f"{first} is missing. It is the recording that gave the twin its seed.")
        return sorted(files, key=lambda file: file != first)

    def transcript_files(self) -> list[Path]:
        return _hars(self.transcripts_folder)

    def recordings(self, progress: Progress = silently) -> dict[Path, Capture]:
        return self._read(self.recording_files(), progress)

    def transcripts(self, progress: Progress = silently) -> dict[Path, Capture]:
        return self._read(self.transcript_files(), progress)

    def digest(self) -> str:
        """A text that changes whenever the twin does."""
        return _digest_of_files([self.manifest_file, self.seed_file, self.program, *self.recording_files()])

    def cached(self, learn: Callable[[], Model]) -> Model:
        """The learned twin. A folder that cannot be written still opens, only more slowly."""
        source = f"{_build_of_tracetwin()} {self.options} {_digest_of_files(self.recording_files())}"
        file = self.cache / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.twin"
        with suppress(TwinFileError):
            return load_model(file)
        model = learn()
        with suppress(OSError, TwinFileError):
            self.make_cache()
            for outdated in self.cache.glob("*.twin"):
                outdated.unlink()
            save_model(model, file)
        return model

    def make_cache(self) -> None:
        self.cache.mkdir(exist_ok=True)
        (self.cache / ".gitignore").write_text("*\n")

    def _read(self, files: list[Path], progress: Progress) -> dict[Path, Capture]:
        # `init` has picked the origin, and a later recording may be of another instance.
        captures = read_scrubbed(files, structs.replace(self.options, origin=None), progress) if files else ()
        return dict(zip(files, captures, strict=True))


def recording_name(file: Path) -> str:
    return file.name.removesuffix(".gz").removesuffix(".har")


def _digest_of_files(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        # Git may change the ends of lines when it checks a file out.
        digest.update(hashlib.sha256(_read(file).replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()


def _hars(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.har"), *folder.glob("*.har.gz")])


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise TwinFileError(f"Cannot read {file}: {error.strerror}.") from None


def _read_json(file: Path) -> Json:
    try:
        return loads(_read(file), max_depth=2 * MAX_DEPTH)
    except UnusableJsonError as error:
        raise TwinFileError(f"{file} cannot be read: {error}.") from None


@cache
def _build_of_tracetwin() -> str:
    """Another learner may learn another twin, and a checkout changes without a new version number."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return _digest_of_files(files)
