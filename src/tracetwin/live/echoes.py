"""Hiding the values of the headers that the user gave, wherever the application repeats one.

The scrubber judges by shape what is a secret. These values are hidden whatever they look like.
"""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from tracetwin.capture.scrubbing.credentials import credentials_of
from tracetwin.capture.scrubbing.standins import stand_in

_SHORTEST = 4  # replacing every "1" would leave nothing of a recording
_UNMISTAKABLE = 8  # a shorter value counts only where it stands alone
_JSON_WORDS = ("true", "false", "null")
_FIRST_SERIAL = 10**6  # far from the scrubber's
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4}))"


class Echoes:
    def __init__(self, headers: Mapping[str, str]) -> None:
        self._values: list[str] = []
        self.add(headers)

    def add(self, headers: Mapping[str, str]) -> None:
        """Take the headers that are sent from now on. The earlier ones stay hidden."""
        # These describe the format, which every exchange has to name.
        given = {n: v for n, v in headers.items() if not n.lower().startswith(("accept", "content-type"))}
        self.too_short = [name for name, value in given.items() if value and not _can_be_hidden(value)]
        self.as_credentials = [{"name": _as_credential(n), "value": v} for n, v in given.items()]
        values = [*given.values(), *self._parts(), *(v.rpartition(" ")[2] for v in given.values())]
        self._values = list(dict.fromkeys([*self._values, *filter(_can_be_hidden, values)]))
        longest_first = sorted(self._values, key=len, reverse=True)
        self._pattern = re.compile("|".join(f"({_spellings(value)})" for value in longest_first))
        self._stand_ins = [
            quote(stand_in(value, serial), safe="")
            for serial, value in enumerate(longest_first, _FIRST_SERIAL)
        ]

    def hide(self, text: str) -> str:
        if not self._stand_ins:
            return text
        return self._pattern.sub(lambda found: self._stand_ins[(found.lastindex or 1) - 1], text)

    def hide_in_bytes(self, content: bytes) -> bytes:
        """A header's value is ASCII, so the content's encoding need not be known."""
        return self.hide(content.decode("latin-1")).encode("latin-1")

    def _parts(self) -> Iterator[str]:
        """A token without its scheme, the password of a Basic pair, and each cookie's value."""
        for header in self.as_credentials:
            for _, part in credentials_of({"request": {"headers": [header]}}):
                # The "admin" of admin:admin is a user's name too, and hiding it would rename that user.
                if not header["value"].endswith(b64encode(f"{part}:{part}".encode()).decode()):
                    yield part


def _as_credential(name: str) -> str:
    return name if name.lower().endswith(("authorization", "cookie")) else f"{name}-key"


def _can_be_hidden(value: str) -> bool:
    return len(value) >= _SHORTEST and value not in _JSON_WORDS


def _spellings(value: str) -> str:
    pattern = "".join(char if char.isascii() and char.isalnum() else _escapes(char) for char in value)
    return pattern if len(value) >= _UNMISTAKABLE else f"{_WORD_START}{pattern}(?![A-Za-z0-9])"


def _escapes(char: str) -> str:
    """The ways to write a sign in JSON, in a URL and in HTML."""
    code = ord(char)
    named = {" ": r"|\+", "&": "|&amp;", "<": "|&lt;", ">": "|&gt;", '"': "|&quot;"}.get(char, "")
    return rf"(?i:\\u{code:04x}|%(?:25)?{code:02x}|&#x{code:x};|&#0*{code};{named}|\\?{re.escape(char)})"
