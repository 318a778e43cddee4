"""Values for members: new ones that an application should accept, and ones that it may not."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_lowercase

from tracetwin.live.explore.lab import MARK
from tracetwin.live.explore.members import Member
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, SECOND, read_clock
from tracetwin.values.data import ABSENT, Json, as_text, equal, is_integer
from tracetwin.values.ids import is_digits, is_uuid

# Case, punctuation and accents tell a copy from a slug, and the initials show how a list is sorted.
_PROSE = (
    "Zinc & Copper, Ltd.",
    "amber Café (east)",
    "Moss_and-Fern 4/5",
    "kelp's NEW row!",
    "Birch: second try",
    "Yarrow field",
    "dune Walk",
)
_NAMES = ("zinc-copper", "Amber-East", "moss_fern", "kelp-row", "Birch_Two", "yarrow", "dune-walk")
# As prose and as a name. Each collation puts these in another order, among themselves or the others.
SORTING_WORDS = (("Éb z", "eb-z"), ("ebb 9", "ebb-9"), ("Ebb 10", "Ebb-10"))
_COLOUR = re.compile(r"#?[0-9a-fA-F]{6}")
_HOUR = 3600 * SECOND


class Inventor:
    def __init__(self, held: Iterable[Json]) -> None:
        """No text will be one that is `held`, such as what an earlier run left behind."""
        marked = (re.findall(rf"{MARK}([0-9]{{1,9}})\b", each) for each in held if isinstance(each, str))
        self._serials = itertools.count(max((int(n) for found in marked for n in found), default=0) + 1)
        self._turns: dict[str, int] = {}

    def fresh(self, member: Member, *, other_than: Json = ABSENT, plain: bool = False) -> Json:
        """Each call gives another value. A `plain` one stays close to what was recorded."""
        for _ in range(4):
            turn = self._turns[member.name] = self._turns.get(member.name, -1) + 1
            value = self._value(member, turn, plain)
            if not equal(value, other_than):
                break
        return value

    def unknown(self, member: Member) -> Json:
        """A word or a reference that the application has not heard of."""
        serial = next(self._serials)
        sample = [
            *member.samples,
            *(pointers.get(each.fields, member.target_at) for each in member.referents),
        ][0]
        if is_integer(sample) or is_digits(sample):
            value = type(sample)(900_000 + serial)
        elif is_uuid(sample):
            value = f"00000000-0000-4000-8000-{serial:012}"
        elif member.is_choice:
            # With a digit in it, the member would no longer look like one that takes a few words.
            value = "unheard" + "".join(ascii_lowercase[int(digit)] for digit in str(serial))
        else:
            value = f"unheard{MARK}{serial}"
        return [value] if member.many else value

    def has_a_format(self, member: Member) -> bool:
        """Whether its values are other than prose, and so may be checked."""
        return not any(isinstance(each, str) and (" " in each or not each) for each in member.samples)

    def takes_any_word(self, member: Member) -> bool:
        """Whether its made-up values are words, and not colours, numbers or addresses."""
        return self._text(member, 0, plain=False).startswith((_PROSE[0], _NAMES[0]))

    def to_sort(self, member: Member, turn: int) -> str:
        prose, name = SORTING_WORDS[turn]
        return f"{prose} {self.mark()}" if _is_prose(member) else f"{name}-{self.mark()}"

    def mark(self) -> str:
        return f"{MARK}{next(self._serials)}"

    def name_like(self, sample: str) -> str:
        """The mark follows the first word, which keeps the form of a name such as `@finn:chat.test`."""
        return re.sub(r"\w+|$", lambda found: found[0] + self.mark(), sample, count=1)

    def _value(self, member: Member, turn: int, plain: bool) -> Json:
        options = [pointers.get(each.fields, member.target_at) for each in member.referents]
        if member.target and not options:
            return [] if member.many else None
        if member.many:
            options = options or member.samples
            chosen = {options[(turn + step) % len(options)]: None for step in range(2 - turn % 2)}
            return sorted(chosen, key=as_text, reverse=True)  # which shows whether they are sorted
        sample = member.samples[0] if member.samples else None
        if options or member.is_choice:
            options = options or member.samples
            return options[turn % len(options)]
        if isinstance(sample, bool):
            return sample != bool(turn % 2)
        if sample in ("true", "false"):  # a form spells flags and numbers as text
            return as_text((sample == "true") != bool(turn % 2))
        if plain and is_digits(sample) and not member.is_id:
            numbers = [int(each) for each in member.samples if is_digits(each) or is_integer(each)]
            return as_text(self._number(replace(member, samples=list(numbers)), turn, plain))
        if clock := read_clock(sample):
            # Another hour shows whether only the day is kept. A midnight may be all that is accepted.
            hours = (turn + 1) * _HOUR if clock[0] % DAY and not plain else 0
            return clock[1].spell(clock[0] + (turn + 1) * 9 * DAY + hours)
        if isinstance(sample, str):
            return self._text(member, turn, plain)
        return self._number(member, turn, plain)

    def _number(self, member: Member, turn: int, plain: bool) -> Json:
        numbers = [each for each in member.samples if isinstance(each, int | float)]
        if member.is_id:
            return max(numbers) + 70_000 + next(self._serials)
        low, high = int(min(numbers)), int(max(numbers))
        # Between the extremes lie values that are likely to be valid, and that no entity has.
        unused = [n for n in range(low + 1, min(high, low + 200)) if n not in numbers]
        options = unused or ([] if plain else [high + 1, high + 2]) or numbers
        if len(set(numbers)) > 2 and not unused:
            options = numbers
        return options[turn * 7 % len(options)] if len(options) % 7 else options[turn % len(options)]

    def _text(self, member: Member, turn: int, plain: bool) -> str:
        texts = [each for each in member.samples if isinstance(each, str) and each]
        sample, mark = texts[0] if texts else "", self.mark()
        serial = int(mark.removeprefix(MARK))
        if texts and all(map(_COLOUR.fullmatch, texts)):
            return sample[:-6] + f"{(serial * 0x3B5F27 + 0xA1) % 0x1000000:06x}"
        if is_uuid(sample):
            return f"5e1f0000-0000-4000-8000-{serial:012}"
        if is_digits(sample):
            return str(int(sample) + 70_000 + serial)
        if "://" in sample or member.name.lower().endswith(("url", "website")):
            return f"https://example.com/{mark}"
        if "@" in sample or "email" in member.name.lower():
            return f"{mark}@example.com"
        is_prose = _is_prose(member)
        if plain:
            return f"{sample[:24]}{' ' if is_prose else ''}{mark}".strip()
        if is_prose:
            return f"{_PROSE[turn % len(_PROSE)]} {mark}"
        return f"{_NAMES[turn % len(_NAMES)]}-{mark}"


def _is_prose(member: Member) -> bool:
    texts = [each for each in member.samples if isinstance(each, str) and each]
    return not member.is_id and (not texts or any(" " in each for each in texts))


def mistyped(member: Member) -> Json:
    """A value of another JSON type."""
    return ["wrong", "type"] if member.is_text or member.is_choice else "wrong type"
