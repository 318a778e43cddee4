"""The files of a twin that an environment needs to serve it, and no others."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from tracetwin.api import Twin
from tracetwin.capture import encode_capture, read_capture
from tracetwin.twin.fidelity import Fidelity, fidelity_file
from tracetwin.twin.file import encode_model
from tracetwin.twin.folder import Folder

_FILE, _FOLDER = "app.twin", "twin"


def served_path(twin: Twin) -> str:
    """What the environment's `serve` is given."""
    return _FOLDER if twin._folder else _FILE


def twin_files(twin: Twin, fidelity: Fidelity | None) -> Iterator[tuple[str, bytes]]:
    if twin._folder:
        yield from ((f"{_FOLDER}/{name}", content) for name, content in _folder_files(twin._folder))
        if fidelity:
            yield f"{_FOLDER}/{fidelity_file(twin._folder.path).name}", msgspec.json.encode(fidelity)
        return
    yield _FILE, (content := encode_model(twin._model))
    if fidelity:
        # A file of an older format is written in the present one. It is the same twin.
        figure = replace(fidelity, digest=hashlib.sha256(content).hexdigest())
        yield fidelity_file(Path(_FILE)).name, msgspec.json.encode(figure)


def _folder_files(folder: Folder) -> Iterator[tuple[str, bytes]]:
    """Tasks hold their solutions, and a stray file may hold anything. So the folder is not copied whole."""
    plain = [folder.manifest_file, folder.seed_file, *_program_files(folder), *folder.cache.glob("*.twin")]
    for file in plain:
        yield file.relative_to(folder.path).as_posix(), file.read_bytes()
    for file, scrubbed in folder.recordings().items():
        # A recording that was copied into the folder is scrubbed only as it is read.
        is_scrubbed = read_capture(str(file), allow_cut=True).scrubbed_of >= scrubbed.scrubbed_of
        content = file.read_bytes() if is_scrubbed else encode_capture(scrubbed)
        yield file.relative_to(folder.path).as_posix(), content


def _program_files(folder: Folder) -> list[Path]:
    """The program, and the files beside it that it names, such as a GraphQL schema or a module."""
    found = [folder.program]
    beside = sorted(
        file for file in folder.path.iterdir() if file.is_file() and not file.name.startswith(".")
    )
    for module in found:
        if module.suffix == ".py":
            source = module.read_bytes().decode(errors="replace")
            found += [file for file in beside if file not in found and _is_named(file, source)]
    return found


def _is_named(file: Path, source: str) -> bool:
    imports = (f"import {file.stem}", f"from {file.stem} ") if file.suffix == ".py" else ()
    return any(mention in source for mention in (f'{file.name}"', f"{file.name}'", *imports))
