"""The entries of a HAR document, one at a time, so that memory holds one entry and not the file.

Only the path to `log.entries` is walked here. Each value on the way is parsed by the standard library,
which takes the raw control characters and half surrogate pairs that recorded binary bodies hold.
"""

import json
import re
from collections.abc import Iterator

from tracetwin.capture.limits import MAX_ENTRIES, MAX_ENTRY_BYTES
from tracetwin.core.errors import CaptureError
from tracetwin.values.data import Json
from tracetwin.values.limits import MIB

NOTES = "_tracetwin"

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[ \t\r\n]*")

# A number, a literal or an escape that starts this near the window's end may go on in the next chunk.
_LONGEST_TOKEN = 16


class CutFileError(CaptureError):
    """The text ends before the document does."""

    def __init__(self, name: str, where: str, whole_entries: int) -> None:
        advice = f", or build with --allow-cut to use the entries before the cut ({whole_entries:,})"
        super().__init__(
            f"{name} is cut short: it ends {where}. Save it again{advice * bool(whole_entries)}."
        )
        self.where = where


class Document:
    def __init__(self, name: str, chunks: Iterator[str]) -> None:
        self.notes: Json = None  # what tracetwin wrote before the entries
        self._name = name
        self._chunks = chunks
        self._text = ""  # the window
        self._at = 0
        self._line, self._column = 1, 1  # of the window's start
        self._whole_entries = 0
        self._in_entries = False

    def entries(self) -> Iterator[Json]:
        first = self._peek()
        if not first:
            raise CaptureError(f"{self._name} is empty.")
        if first != "{":
            raise self._not_har("it does not start with a JSON object")
        found = False
        for _ in self._members_named("log"):
            if self._peek() not in "{":
                raise self._not_har('its "log" is not an object')
            for _ in self._members_named("entries"):
                found = True
                yield from self._elements()
        if not found:
            raise self._not_har('it has no "log" with "entries"')
        if self._peek():
            raise self._malformed("more text follows the end of the HAR")

    def _members_named(self, wanted: str) -> Iterator[None]:
        """Pass through an object, stopping before the value of each member with this name."""
        for _ in self._items("{", "}"):
            if self._peek() not in '"':
                raise self._malformed("expecting a member name in double quotes")
            name = self._value()
            self._take(":")
            if name == wanted:
                yield
            elif name == NOTES:
                self.notes = self._value()
            else:
                self._value()

    def _elements(self) -> Iterator[Json]:
        if self._peek() not in "[":
            raise self._not_har('its "entries" is not an array')
        self._in_entries = True
        for _ in self._items("[", "]"):
            if self._whole_entries == MAX_ENTRIES:
                raise CaptureError(f"{self._name} has more than {MAX_ENTRIES:,} entries, which is the limit.")
            yield self._value()
            self._whole_entries += 1
        self._in_entries = False

    def _items(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self._peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._widen():
                return self._text[self._at : self._at + 1]

    def _take(self, accepted: str) -> str:
        found = self._peek()
        if not found:
            raise self._cut()
        if found not in accepted:
            raise self._malformed("expecting " + " or ".join(map(repr, accepted)))
        self._at += 1
        return found

    def _value(self) -> Json:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                rest = len(self._text) - error.pos
                unterminated = error.msg.startswith("Unterminated")
                if (unterminated or rest < _LONGEST_TOKEN) and self._widen():
                    continue
                tail = self._text[error.pos : error.pos + _LONGEST_TOKEN]
                if unterminated or (rest < _LONGEST_TOKEN and "}" not in tail):
                    raise self._cut() from None
                self._at = error.pos
                raise self._malformed(error.msg[0].lower() + error.msg[1:]) from None
            except RecursionError:
                raise self._malformed("it nests too deeply") from None
            except ValueError:
                raise self._malformed("a number has too many digits") from None
            if len(self._text) - end >= _LONGEST_TOKEN or not self._widen():
                self._at = end
                return value

    def _widen(self) -> bool:
        """Drop what was read and at least double the rest, so that a long value is parsed few times."""
        unread = len(self._text) - self._at
        if unread > MAX_ENTRY_BYTES:
            raise CaptureError(
                f"{self._name} has a value of more than {MAX_ENTRY_BYTES // MIB} MiB {self._where()}, "
                "which is the limit for one entry. Save the recording without that download."
            )
        added: list[str] = []
        wanted = min(unread, MAX_ENTRY_BYTES - unread)
        for chunk in self._chunks:
            added.append(chunk)
            wanted -= len(chunk)
            if wanted < 0:
                break
        if not any(added):
            return False
        self._line, self._column = self._position()
        self._text, self._at = "".join([self._text[self._at :], *added]), 0
        return True

    def _position(self) -> tuple[int, int]:
        lines = self._text.count("\n", 0, self._at)
        column = self._at - self._text.rfind("\n", 0, self._at) if lines else self._column + self._at
        return self._line + lines, column

    def _where(self) -> str:
        line, column = self._position()
        entry = f"in entry {self._whole_entries + 1:,}, " if self._in_entries else ""
        return f"{entry}at line {line:,}, column {column:,}"

    def _cut(self) -> CutFileError:
        self._at = len(self._text)
        return CutFileError(self._name, self._where(), self._whole_entries)

    def _malformed(self, cause: str) -> CaptureError:
        return CaptureError(f"{self._name} is not valid JSON {self._where()}: {cause}.")

    def _not_har(self, cause: str) -> CaptureError:
        return CaptureError(f"{self._name} is not a HAR file: {cause}.")
