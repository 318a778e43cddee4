"""Noticing when a program reads the machine's clock or draws from its randomness."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

_CLOCKS = frozenset(
    "time time_ns monotonic monotonic_ns perf_counter perf_counter_ns "
    "datetime.now datetime.utcnow datetime.today date.today".split()
)
# These stand between a program and the system's randomness.
_RANDOM_MODULES = ("random", "secrets", "uuid")


@contextmanager
def watching(program: Path) -> Iterator[dict[str, str]]:
    """Gives the lines of the program that did either, each with what to use instead."""
    uses: dict[str, str] = {}

    def notice(frame: FrameType, event: str, function: Any) -> None:
        if event != "c_call" or not (advice := _advice(function)):
            return
        while frame.f_back and frame.f_globals.get("__name__") in _RANDOM_MODULES:
            frame = frame.f_back
        if frame.f_code.co_filename == str(program):
            uses[f"{program}, line {frame.f_lineno}"] = advice

    earlier = sys.getprofile()
    sys.setprofile(notice)
    try:
        yield uses
    finally:
        sys.setprofile(earlier)


def _advice(function: Any) -> str | None:
    if function.__qualname__ in _CLOCKS:
        return "It reads the wall clock. Use call.now"
    if function.__qualname__ == "urandom" or getattr(function, "__self__", None) is random.random.__self__:  # type: ignore[attr-defined]
        return "It draws from outside the episode's seed. Use call.random, call.uuid() or call.token()"
    return None
