"""The secrets found so far, their stand-ins, and where else in a text they stand."""

import hashlib
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus

from tracetwin.capture.scrubbing.standins import stand_in

_PREFIX_LENGTH = 6
_PREFIXES = re.compile(rf"(?=(.{{{_PREFIX_LENGTH}}}))", re.DOTALL)
_WORDS_OR_NUMBER = re.compile(r"[A-Za-z][a-z]{0,10}|[0-9.]{1,8}")
_UNMISTAKABLE_LENGTH = 16
_TRIES_PER_LENGTH = 50


class Known:
    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._taken: set[str] = set()
        self._serial = 0
        self._spellings: dict[str, str] = {}  # each way to write a secret, with its stand-in written so
        self._lengths: dict[str, set[int]] = {}  # of the spellings with each prefix

    def __len__(self) -> int:
        return len(self._stand_ins)

    def __contains__(self, secret: str) -> bool:
        return secret in self._stand_ins

    def stand_in_for(self, secret: str) -> str:
        """The secret's stand-in. From now on, `occurrences` finds the secret too."""
        if secret not in self._stand_ins:
            self._stand_ins[secret] = new = self._unused_stand_in(secret)
            # Replacing the password "admin" everywhere would rename a user and a role, and so tell it.
            if len(secret) >= _PREFIX_LENGTH and not _WORDS_OR_NUMBER.fullmatch(secret):
                for old_spelling, new_spelling in zip(_spellings(secret), _spellings(new), strict=True):
                    self._spellings.setdefault(old_spelling, new_spelling)
                    self._lengths.setdefault(old_spelling[:_PREFIX_LENGTH], set()).add(len(old_spelling))
        return self._stand_ins[secret]

    def occurrences(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Each span that holds a secret, with its replacement. The time does not grow with their number."""
        if not self._lengths:
            return
        prefixes = _PREFIXES.findall(text)
        if self._lengths.keys().isdisjoint(prefixes):
            return
        for start, prefix in enumerate(prefixes):
            for length in self._lengths.get(prefix, ()):
                end = start + length
                new = self._spellings.get(text[start:end]) if end <= len(text) else None
                if new is not None and (length >= _UNMISTAKABLE_LENGTH or _stands_alone(text, start, end)):
                    yield start, end, new

    def _unused_stand_in(self, secret: str) -> str:
        tries = 0
        while True:
            self._serial += 1
            # Very short shapes can run out.
            new = stand_in(secret, self._serial) + "0" * (tries // _TRIES_PER_LENGTH)
            if new not in self._taken:
                self._taken.add(new)
                return new
            tries += 1


def _spellings(text: str) -> list[str]:
    """A digest is one too, since it would confirm a guess: an avatar's URL holds one of an e-mail address."""
    raw = text.encode(errors="replace")
    encoded = [quote(raw, safe=""), quote(raw), quote_plus(raw), quote(quote(raw, safe=""), safe="")]
    digests = [
        hashlib.new(name, raw, usedforsecurity=False).hexdigest() for name in ("md5", "sha1", "sha256")
    ]
    return [text, *encoded, json.dumps(text)[1:-1], *digests]


def _stands_alone(text: str, start: int, end: int) -> bool:
    follows_escape = start >= 3 and text[start - 3] == "%"
    return (follows_escape or not text[start - 1 : start].isalnum()) and not text[end : end + 1].isalnum()
