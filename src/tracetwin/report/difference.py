"""Where the twin would contradict the recording, as a diff."""

from difflib import unified_diff
from itertools import islice

from tracetwin.core.messages import Exchange
from tracetwin.core.verdict import Difference
from tracetwin.report.markup import Markup, shortened, tag
from tracetwin.report.pieces import link_to, pretty
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, equal

_CONTEXT_LINES = 3
_MAX_SHOWN_LINES = 24
_MAX_COMPARED_LINES = 300  # a diff takes quadratic time
_ELEMENTS = {"-": "del", "+": "ins"}


def difference_view(difference: Difference, witness: Exchange | None) -> Markup:
    caption = tag(
        "figcaption",
        link_to(witness) if witness else None,
        tag("span", "at ", tag("code", difference.pointer)) if difference.pointer else None,
        tag("span.key", tag("del", "- twin"), tag("ins", "+ recording")),
    )
    recorded, served = _in_context(difference, witness.answer.body if witness else ABSENT)
    return tag("figure.diff", caption, tag("pre", map(_diff_line, _diff(served, recorded))))


def _in_context(difference: Difference, body: Json) -> tuple[Json, Json]:
    """Both sides within the value that holds them, if the difference lies in this body."""
    pointer = difference.pointer
    if pointer.startswith("/") and equal(pointers.get(body, pointer), difference.recorded):
        parent = pointers.parent(pointer)
        around = pointers.get(body, parent)
        if isinstance(around, dict):
            return around, pointers.put(around, pointer.removeprefix(parent), difference.served)
    return difference.recorded, difference.served


def _diff(wrong: Json, right: Json) -> list[str]:
    old, new = (pretty(side).split("\n") if side is not ABSENT else [] for side in (wrong, right))
    first = next((n for n, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)
    start = max(0, first - _CONTEXT_LINES)
    window = slice(start, start + _MAX_COMPARED_LINES)
    # The first three lines name the files and the first hunk.
    lines = list(islice(unified_diff(old[window], new[window], n=_CONTEXT_LINES), 3, None))
    return lines if len(lines) <= _MAX_SHOWN_LINES else [*lines[:_MAX_SHOWN_LINES], "@"]


def _diff_line(line: str) -> Markup:
    if line.startswith("@"):
        return tag("span.faint", "  …")
    return tag(_ELEMENTS.get(line[0], "span"), shortened(f"{line[0]} {line[1:]}", 300))
