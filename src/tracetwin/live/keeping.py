"""Keeping a recording in a twin's folder."""

import shutil
import tempfile
from pathlib import Path

from msgspec import structs

from tracetwin.authoring.init import add_recordings, init
from tracetwin.core.errors import TracetwinError
from tracetwin.twin.folder import Folder
from tracetwin.twin.sources import Options


class Keeper:
    """Record to `har`, which lies outside the folder: only the whole recording can be scrubbed for good."""

    def __init__(self, path: Path, name: str) -> None:
        self._folder = Folder(path)
        self._is_new = not self._folder.manifest_file.exists()
        # The recording has one origin, which may be another instance's than the folder's first.
        self._options = Options() if self._is_new else structs.replace(self._folder.options, origin=None)
        self.fields = {"scrub_fields": self._options.scrub_fields, "keep_fields": self._options.keep_fields}
        self.har = Path(tempfile.mkdtemp(prefix="tracetwin-"), f"{name}.har")

    def keep(self) -> str:
        """Move the recording into the folder, which is made if it is new. Says what was done."""
        try:
            outcome = self._move() if self.har.exists() else f"No call was recorded for {self._folder.path}."
        except TracetwinError as error:
            raise TracetwinError(f"{error} The recording is still at {self.har}.") from None
        shutil.rmtree(self.har.parent)
        return outcome

    def _move(self) -> str:
        folder = self._folder
        if self._is_new:
            (file,) = init([str(self.har)], folder.path, self._options).recording_files()
        else:
            folder.manifest = structs.replace(folder.manifest, options=self._options)
            (file,) = add_recordings([str(self.har)], folder)
        return f"Recorded {file}. Next: tracetwin check {folder.path}"
