"""What a function is, and how it says that it has no result, or a doubtful one."""

from collections.abc import Callable
from typing import NamedTuple

from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Blank,
    Json,
    as_text,
    is_scalar,
)


class UnfitValueError(Exception):
    """A function has no result for a value, so the call is refused."""


class Doubtful(NamedTuple):
    """A result on which applications differ. It is served if the call was recorded, or else by inference."""

    value: Json
    why: str
    is_likely: bool = True  # or else it is not even inferred


class Function(NamedTuple):
    phrase: str  # with a numbered slot for each argument, and a named one for each option
    compute: Callable[..., Json]
    # Given a recorded result and the other arguments, the part of it that the last argument made.
    last_part: Callable[..., Json] = lambda *_: ABSENT


def on_text(compute: Callable[[str], Json]) -> Callable[[Json], Json]:
    """Numbers and flags are taken as text. Anything else stays as it is."""
    return lambda value: compute(as_text(value)) if is_scalar(value) else value


def unless_null(compute: Callable[..., Json]) -> Callable[..., Json]:
    return lambda value, **options: (
        value if value is None or isinstance(value, Blank) else compute(value, **options)
    )


def if_known(compute: Callable[..., Json]) -> Callable[..., Json]:
    return lambda value, **options: UNKNOWN if value is UNKNOWN else compute(value, **options)
