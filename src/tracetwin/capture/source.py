"""A recording's file as text: plain, gzipped or zipped, in any Unicode encoding, with its side files."""

import codecs
import gzip
import json
import os
import posixpath
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from tracetwin.capture.limits import EXPANSION_FLOOR_BYTES, MAX_BODY_BYTES, MAX_EXPANSION
from tracetwin.core.errors import CaptureError
from tracetwin.values.data import quoted
from tracetwin.values.limits import GIB, MAX_CAPTURE_BYTES, MIB

Progress = Callable[[int, int | None], None]

GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_ARCHIVES = {b"BZh": "bzip2", b"\xfd7zX": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7-Zip"}
_UNPACKING_ERRORS = (gzip.BadGzipFile, zlib.error, zipfile.BadZipFile, NotImplementedError, EOFError)


class _Counted:
    """A stream that counts what was read from it, and can show its first bytes without seeking."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.head = stream.read(4)
        self.count = 0
        self._stream = stream

    def read(self, size: int = MIB) -> bytes:
        data = self.head[self.count : self.count + size] or self._stream.read(size)
        self.count += len(data)
        return data


class Source:
    """An open recording."""

    def __init__(self, path: Path | None, cleanup: ExitStack, progress: Progress | None) -> None:
        self.name = str(path) if path else "standard input"
        self._folder = path.parent if path else None
        self._progress = progress
        self._archive: zipfile.ZipFile | None = None
        self._member = ""
        self._bytes_taken = 0
        self._bytes_unpacked = 0

        file = cleanup.enter_context(path.open("rb")) if path else sys.stdin.buffer
        self._size = (os.fstat(file.fileno()).st_size or None) if path else None
        self._stored = _Counted(file)
        if self._stored.head in _ZIP_MAGIC:
            self._open_archive(file if self._size else self._spooled(cleanup), cleanup)
        for magic, tool in _OTHER_ARCHIVES.items():
            if self._stored.head.startswith(magic):
                raise CaptureError(f"{self.name} is packed with {tool}. Unpack it, or use gzip or zip.")
        self._check_size(self._size or 0)

    def chunks(self) -> Iterator[str]:
        """The text, piece by piece. A byte that is not UTF-8 spoils only the body that holds it."""
        pieces = self._unpacked()
        start = b""
        while len(start) < 4 and (piece := next(pieces, b"")):
            start += piece
        encoding = json.detect_encoding(start)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
        decoder = codecs.getincrementaldecoder(encoding)(errors)
        yield decoder.decode(start)
        yield from map(decoder.decode, pieces)

    def side_file(self, name: str) -> bytes | None:
        """A body that is kept beside the HAR, up to just past the body limit. Never one from elsewhere."""
        try:
            with self._open_side_file(name) as file:
                content = file.read(MAX_BODY_BYTES + 1)
        except (OSError, KeyError, ValueError, RuntimeError, *_UNPACKING_ERRORS):
            return None
        self._take(len(content))
        return content

    def count_unpacked(self, size: int) -> None:
        """Count bytes that came out of a compressed stream or a compressed body."""
        self._take(size)
        self._bytes_unpacked += size
        self._check_expansion(self._stored.count, self._bytes_unpacked)

    def _take(self, size: int) -> None:
        self._bytes_taken += size
        self._check_size(self._bytes_taken)

    def _open_side_file(self, name: str) -> IO[bytes]:
        if self._archive:
            return self._archive.open(posixpath.join(posixpath.dirname(self._member), name))
        if self._folder:
            path = (self._folder / name).resolve()
            if path.is_relative_to(self._folder.resolve()) and path.is_file():
                return path.open("rb")
        raise FileNotFoundError(name)

    def _unpacked(self) -> Iterator[bytes]:
        gzipped = self._stored.head.startswith(GZIP_MAGIC)
        read = (
            gzip.GzipFile(fileobj=cast(IO[bytes], self._stored), mode="rb").read1
            if gzipped
            else self._stored.read
        )
        try:
            while piece := read(MIB):
                self.count_unpacked(len(piece))
                if self._progress:
                    self._progress(self._stored.count, self._size)
                yield piece
        except EOFError:
            return  # the text ends early, and its reader says where

    def _spooled(self, cleanup: ExitStack) -> IO[bytes]:
        """A pipe's content in a file, because a zip archive is read from its end."""
        spool = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        while piece := self._stored.read():
            self._check_size(self._stored.count)
            spool.write(piece)
        return spool

    def _open_archive(self, file: IO[bytes], cleanup: ExitStack) -> None:
        packed_size = file.seek(0, os.SEEK_END)
        archive = self._archive = cleanup.enter_context(zipfile.ZipFile(file))
        members = [member for member in archive.infolist() if not member.filename.startswith("__MACOSX/")]
        self._check_expansion(packed_size, sum(member.file_size for member in members))
        if any(member.flag_bits & 1 for member in members):
            raise CaptureError(f"{self.name} is encrypted. Unpack it first.")
        # The other methods unpack without a bound, whatever size the archive declares.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise CaptureError(f"{self.name} is packed with a method other than deflate. Unpack it first.")
        files = [member for member in members if not member.filename.endswith("/")]
        hars = [member for member in files if member.filename.lower().endswith((".har", ".har.gz"))] or files
        if len(hars) != 1:
            names = ", ".join(quoted(member.filename) for member in hars[:5]) or "no file"
            raise CaptureError(f"{self.name} must hold exactly one .har file, and holds {names}.")
        self._member, self._size = hars[0].filename, hars[0].file_size
        self._stored = _Counted(cleanup.enter_context(archive.open(hars[0])))

    def _check_size(self, size: int) -> None:
        if size > MAX_CAPTURE_BYTES:
            raise CaptureError(
                f"{self.name} holds more than {MAX_CAPTURE_BYTES / GIB:g} GiB, the limit for one recording. "
                "Record less at a time, or save only the API calls."
            )

    def _check_expansion(self, packed: int, unpacked: int) -> None:
        if unpacked > max(EXPANSION_FLOOR_BYTES, packed * MAX_EXPANSION):
            raise CaptureError(
                f"{self.name} unpacks to more than {MAX_EXPANSION} times its size, like a compression bomb. "
                "If you trust it, unpack it first."
            )


@contextmanager
def open_source(source: str | Path, progress: Progress | None = None) -> Iterator[Source]:
    """Open a file, or standard input for "-". Any failure to read it becomes a CaptureError."""
    path = None if str(source) == "-" else Path(source)
    name = path or "standard input"
    try:
        with ExitStack() as cleanup:
            yield Source(path, cleanup, progress)
    except UnicodeError as error:
        raise CaptureError(f"{name} is damaged: it holds text that cannot be decoded ({error}).") from None
    except _UNPACKING_ERRORS as error:
        raise CaptureError(f"{name} is a damaged or cut archive ({error}).") from None
    except OSError as error:
        raise CaptureError(f"{name} cannot be read: {error.strerror or error}.") from None
