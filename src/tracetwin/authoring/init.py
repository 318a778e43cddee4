"""Making a twin's folder."""

import json
import re
import secrets
import shutil
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec import structs

from tracetwin.api import learned_model
from tracetwin.capture import encode_capture
from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Capture
from tracetwin.engine.documents import to_document
from tracetwin.engine.seed import digests_by_type
from tracetwin.routes.names import unused
from tracetwin.twin.folder import FOLDER_VERSION, Folder, Manifest, recording_name
from tracetwin.twin.sources import Options, Progress, read_scrubbed, silently
from tracetwin.values.data import JsonObject, dumps
from tracetwin.values.files import write_atomically

_EMPTY_PROGRAM = '''"""The program that completes this twin. AGENTS.md says how to write it."""

from tracetwin import Overrides

app = Overrides()
'''


def init(paths: Sequence[str], target: Path, options: Options, progress: Progress = silently) -> Folder:
    """Write a folder, whole or not at all. No file that is there already is touched."""
    if target.exists() and not target.is_dir():
        raise TracetwinError(f"{target} is a file. Name a folder.")
    folder = Folder(target)
    if folder.manifest_file.exists():
        raise TracetwinError(f"{target} already holds a twin. To give it more recordings, use --add.")
    captures = read_scrubbed(paths, options, progress)
    draft = Folder(target.resolve().with_name(f".{target.resolve().name}.{secrets.token_hex(4)}.tmp"))
    try:
        _write(draft, paths, captures, options, progress)
        # The manifest goes last: without it, the rest is no twin.
        written = sorted(draft.path.iterdir(), key=lambda path: path == draft.manifest_file)
        if taken := [path.name for path in written if (target / path.name).exists()]:
            raise TracetwinError(f"{target / taken[0]} exists, and `init` overwrites nothing.")
        target.mkdir(exist_ok=True)
        for path in written:
            shutil.move(path, target / path.name)
    except OSError as error:
        raise TracetwinError(f"{target} cannot be written: {error.strerror}.") from None
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)
    return folder


def add_recordings(paths: Sequence[str], folder: Folder, progress: Progress = silently) -> list[Path]:
    """Scrub more recordings as the first were, and put them beside those."""
    captures = read_scrubbed(paths, folder.options, progress)
    try:
        return _save(folder, paths, captures)
    except OSError as error:
        raise TracetwinError(f"{folder.path} cannot be written: {error.strerror}.") from None


def add_description(document: JsonObject, folder: Folder) -> None:
    """Keep an OpenAPI document, for the agent to read and for `explore`."""
    if folder.openapi.exists():
        raise TracetwinError(f"{folder.openapi} exists, and `init` overwrites nothing.")
    try:
        write_atomically(folder.openapi, json.dumps(document, indent=1).encode() + b"\n")
    except OSError as error:
        raise TracetwinError(f"{folder.path} cannot be written: {error.strerror}.") from None


def readable(document: JsonObject) -> str:
    """A state document with a line for each entity."""
    members = []
    for name, value in document.items():
        if isinstance(value, list) and value:
            members.append(f" {dumps(name)}: [\n  " + ",\n  ".join(map(dumps, value)) + "\n ]")
        else:
            members.append(f" {dumps(name)}: {dumps(value)}")
    return "{\n" + ",\n".join(members) + "\n}\n"


def _write(
    folder: Folder, paths: Sequence[str], captures: Sequence[Capture], options: Options, progress: Progress
) -> None:
    folder.recordings_folder.mkdir(parents=True)
    first, *_ = _save(folder, paths, captures)
    folder.manifest = Manifest(FOLDER_VERSION, first.name, options)
    model = learned_model(folder, progress)
    document = to_document(model, model.initial)
    # The learned types and the exchanges that showed each entity would go out of date with the first edit.
    seed = {"version": document["version"]} | {
        section: [{name: entry[name] for name in entry if name != "ordinals"} for entry in document[section]]
        for section in ("entities", "documents")
    }
    manifest = structs.replace(folder.manifest, seed=digests_by_type(seed))
    folder.seed_file.write_bytes(readable(seed).encode())
    folder.program.write_bytes(_EMPTY_PROGRAM.encode())
    folder.instructions.write_bytes(files(__package__).joinpath("AGENTS.md").read_bytes())
    folder.manifest_file.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def _save(folder: Folder, paths: Sequence[str], captures: Sequence[Capture]) -> list[Path]:
    saved = []
    for path, capture in zip(paths, captures, strict=True):
        taken = {recording_name(file).lower() for file in folder.recordings_folder.iterdir()}
        stem = re.sub(r"[^a-z0-9_-]+", "-", recording_name(Path(path)).lower()).strip("-") or "recording"
        saved.append(folder.recordings_folder / f"{unused(stem, taken)}.har")
        write_atomically(saved[-1], encode_capture(capture))
    return saved
