"""Sweeping a number or a date, and bisecting where the answer changes."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from tracetwin.live.explore.drafts import setting
from tracetwin.live.explore.endpoints import Example
from tracetwin.live.explore.session import Result
from tracetwin.live.explore.trials import Trials
from tracetwin.live.explore.variations import Change
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, read_clock
from tracetwin.values.data import Json, is_integer
from tracetwin.values.ids import is_digits

# People choose limits among these, so a search over them takes few calls.
_ROUND = [*range(11), 12, 14, 15, 16, 18, 20, 21, 24, 25, 28, 30, 32, 40, 50, 60, 64, 80, 90, 100, 120, 128]
_ROUND += [140, 150, 160, 180, 200, 240, 250, 255, 256, 280, 300, 365, 400, 500, 1000, 2000, 5000]
_ROUND += [10**4, 5 * 10**4, 10**5, 5 * 10**5, 10**6, 5 * 10**6]
_FACTORS = (2, 0.5, 4, 0.25, 10, 1.5)
_DAYS = (3, 4, -1, -2, 10, 13, 25, -365, -1500, 900)
_BISECTIONS = 4


class Thresholds:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials

    @staticmethod
    def can_sweep(value: Json) -> bool:
        return type(value) in (int, float) or read_clock(value) is not None

    def sweep(self, example: Example, slot: str) -> None:
        """Go on only if something else in the answer follows the value. Bisect where the twin parts."""
        value = pointers.get(example.draft, slot)
        spell: Callable[[int], Json]
        if read_clock(value):
            steps, spell = list(_DAYS), partial(_shifted, value)
        else:
            steps, spell = [round((value or 10) * factor) for factor in _FACTORS], int
        results: dict[int, Result] = {}
        for step in dict.fromkeys(steps):
            results[step] = self._send(example, slot, spell(step))
            others = {repr(_other_numbers(result, slot)) for result in results.values()}
            if len(results) == 2 and len(others) == 1 and all(result.agrees for result in results.values()):
                return
        ordered = sorted(step for step, result in results.items() if result.accepted)
        for low, high in pairwise(ordered):
            if results[low].agrees != results[high].agrees:
                for _ in range(_BISECTIONS):
                    if (middle := (low + high) // 2) == low:
                        break
                    agrees = self._send(example, slot, spell(middle)).agrees
                    low, high = (middle, high) if agrees == results[ordered[0]].agrees else (low, middle)
                return

    def bisect(self, example: Example, fault: Change, rejection: Result) -> None:
        """Find the limit between the example's value and one that was rejected."""
        value, sent = pointers.get(example.draft, fault.slot), fault.value
        spell: Callable[[int], Json]
        if fault.label == "long":
            good, bad, spell = len(value), len(sent), partial(_of_length, value)
            if " " not in value and not value.isalpha():
                return  # it has a format, which the long text broke
        elif fault.label == "in ten years":
            good, bad, spell = 0, 3650, partial(_shifted, value)
        elif type(value) in (int, float) or is_digits(value):
            good, bad, spell = int(float(value)), int(sent), int
        else:
            return
        beyond = 1 if bad > good else -1
        between = [n for n in _ROUND[::beyond] if min(good, bad) < n < max(good, bad)]
        named = [int(n) for n in re.findall(r"\b\d{1,9}\b", repr(rejection.answer.body))]
        named = [n for n in named if min(good, bad) < n < max(good, bad) and n != rejection.answer.status]
        while between:
            guess = named.pop() if named else between[len(between) // 2]
            if self._send(example, fault.slot, spell(guess)).accepted:
                good = guess
                if not named and guess in map(int, re.findall(r"\b\d{1,9}\b", repr(rejection.answer.body))):
                    break
            else:
                bad = guess
            between = [n for n in between if min(good, bad) < n < max(good, bad)]
            named = [n for n in named if min(good, bad) < n < max(good, bad)]
        if good + beyond != bad:
            self._send(example, fault.slot, spell(good + beyond))

    def _send(self, example: Example, slot: str, value: Json) -> Result:
        return self._trials.attempt(example, setting({slot: value}))


def _shifted(date: Json, days: int) -> Json:
    clock = read_clock(date)
    assert clock
    return clock[1].spell(clock[0] + days * DAY)


def _of_length(text: str, length: int) -> str:
    return f"{text} {'x' * length}"[:length]


def _other_numbers(result: Result, slot: str) -> list[Json]:
    """The numbers of an answer but for ids, clocks and the member itself; or else its status."""
    skipped = ("id", pointers.last_name(slot).lower())
    return [result.accepted] + [
        value
        for at, value in pointers.leaves(result.answer.body if result.accepted else None)
        if (is_integer(value) or isinstance(value, float))
        and not read_clock(value)
        and not pointers.last_name(at).lower().endswith(skipped)
    ]
