"""Copies of what an agent may edit, and of what it must not."""

import tempfile
from pathlib import Path

from tracetwin.twin.folder import Folder
from tracetwin.values.files import write_atomically


class Versions:
    """The program and the seed as they stood at some moments. They are on disk, so a crash loses none."""

    def __init__(self, folder: Folder) -> None:
        folder.make_cache()
        self.path = folder.cache / Path(tempfile.mkdtemp(prefix="complete-", dir=folder.cache)).name
        self._files = folder.program, folder.seed_file

    def save(self, name: str) -> Path:
        (version := self.path / name).mkdir(parents=True, exist_ok=True)
        for file in self._files:
            write_atomically(version / file.name, _content(file) or b"")
        return version

    def differs_from(self, version: Path) -> bool:
        return any(_content(file) != _content(version / file.name) for file in self._files)

    def restore(self, version: Path) -> None:
        for file in self._files:
            write_atomically(file, (version / file.name).read_bytes())


class Evidence:
    """The recordings, transcripts and options as they are now. A new transcript is welcome."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        files = [folder.manifest_file, *folder.recording_files(), *folder.transcript_files()]
        self._contents = {file: _content(file) for file in files}

    def put_back(self, aside: Path) -> list[Path]:
        """Undo every change, and give the files that had one. What they held instead goes aside."""
        contents = dict.fromkeys(self._folder.recordings_folder.glob("*.har*")) | self._contents
        changed = [file for file, content in contents.items() if _content(file) != content]
        for file in changed:
            if file.exists():
                aside.mkdir(parents=True, exist_ok=True)
                file.replace(aside / f"{file.parent.name}-{file.name}")
            if (content := contents[file]) is not None:
                file.parent.mkdir(exist_ok=True)
                write_atomically(file, content)
        return changed


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None
