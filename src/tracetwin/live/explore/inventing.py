"""New texts in the shape of recorded ones, so that a call can be sent again where values must be unique."""

import re
import string
from random import Random

from tracetwin.live.explore.names import is_naming, squashed
from tracetwin.values.clocks import read_clock
from tracetwin.values.ids import is_uuid

_WORDS = "amber birch cedar delta ember fjord grove heron inlet juniper kelp larch maple nettle otter".split()
_WORDS += "pine quartz reed sorrel thistle umber vale willow yarrow zinc".split()
_HEXADECIMAL = re.compile(r"#?[0-9a-f]{6,}")


class Inventor:
    def __init__(self, random: Random, *, marks: bool) -> None:
        """With `marks`, names end in `tt` and a number, which tells them from any that were there."""
        self._random, self._marks = random, marks
        self._serial = random.randrange(10, 9000) if marks else 0
        self._used: set[str] = set()

    def like(self, text: str, name: str) -> str:
        """Another text that whatever took this one should take. A word such as a status stays."""
        for _ in range(20):
            if (new := self._like(text, name)) not in self._used:
                break
        self._used.add(new)
        return new

    def _like(self, text: str, name: str) -> str:
        if not text or read_clock(text) or "://" in text or text.lstrip().startswith(("{", "[", "<")):
            return text
        if is_uuid(text) or _HEXADECIMAL.fullmatch(text):
            return text[:-5] + "".join(self._random.choices("0123456789abcdef", k=5))
        if re.fullmatch(r"[^@\s]+@[^@\s]+", text):
            return f"{self._word()}.{self._word()}{self._mark()}@{text.partition('@')[2]}"
        is_prose = re.search(r"[A-Za-z]{2} [A-Za-z]*[a-z]{2}|[A-Z][a-z]{2}", text) is not None
        if is_prose and (" " in text or is_naming(name)):
            *first, _ = text.split(" ")
            start = first[:3] if first and self._random.random() < 0.5 else [self._word().title()]
            last = self._word().title() if text.istitle() else self._word()
            return " ".join(
                [*start, last, self._mark()] if first else [start[0] + last + self._mark()]
            ).strip()
        if is_naming(name) and re.fullmatch(r"[a-z][a-z_/-]*\d*", text) and squashed(name) != "code":
            folder, slash, _ = text.rpartition("/")
            return f"{folder}{slash}{self._word()}{'-' * ('-' in text)}{self._word()}{self._mark()}"
        if any(map(str.isdigit, text)) or is_naming(name):
            return self._scrambled(text)
        return text

    def _scrambled(self, text: str) -> str:
        """A code with its last digits changed, or its letters if it has none."""
        digits = [index for index, char in enumerate(text) if char.isdigit()]
        letters = [index for index, char in enumerate(text) if char.isalpha()]
        changed = list(text)
        for index in digits[-3:] or letters:
            alphabet = "123456789" if digits else string.ascii_uppercase
            new = self._random.choice(alphabet)
            changed[index] = new.lower() if text[index].islower() else new
        return "".join(changed)

    def _word(self) -> str:
        return self._random.choice(_WORDS)

    def _mark(self) -> str:
        self._serial += 1
        return f"tt{self._serial}" if self._marks else ""
