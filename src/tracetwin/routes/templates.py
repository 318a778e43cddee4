"""Path templates, such as `/users/{id}/files/{path+}.json`.

A segment holds at most one parameter, perhaps with literal text around it. With `+`, the value may hold
slashes. Literal text is percent-encoded, so a brace always belongs to a parameter.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from tracetwin.values.text import decode_segment, encode_segment

_PARAMETER = re.compile(r"\{([^{}/+]+)(\+?)\}")


class Slot(NamedTuple):
    """A segment that holds a parameter. The text around it is decoded."""

    before: str
    name: str
    spans: bool  # whether the value may hold slashes
    after: str

    def value_in(self, text: str) -> str | None:
        if len(text) > len(self.before) + len(self.after) and text.startswith(self.before):
            return text[len(self.before) : len(text) - len(self.after)] if text.endswith(self.after) else None
        return None


def segments(template: str) -> tuple[str, ...]:
    """The segments of a template or a path. A trailing slash gives an empty last one."""
    return tuple(template.removeprefix("/").split("/"))


def decoded_segments(path: str) -> tuple[str, ...]:
    return tuple(map(decode_segment, segments(path))) if "%" in path else segments(path)


def with_other_slash(path: str) -> str:
    """A path or template with a trailing slash if it has none, and else without."""
    return path[:-1] if path.endswith("/") else path + "/"


def literal(text: str) -> str:
    """Recorded text as a template spells it."""
    return text.replace("{", "%7B").replace("}", "%7D")


@lru_cache(maxsize=8192)
def parse(template: str) -> tuple[str | Slot, ...]:
    """Each segment as a slot, or as its decoded text."""
    return tuple(map(_parse_segment, segments(template)))


def _parse_segment(segment: str) -> str | Slot:
    if not (found := _PARAMETER.search(segment)):
        return decode_segment(segment)
    before, after = segment[: found.start()], segment[found.end() :]
    return Slot(decode_segment(before), found[1], bool(found[2]), decode_segment(after))


@lru_cache(maxsize=8192)
def parameters_of(template: str) -> tuple[str, ...]:
    return tuple(part.name for part in parse(template) if isinstance(part, Slot))


def fill(template: str, values: Mapping[str, str]) -> str:
    """The path that a template gives for these values, percent-encoded."""

    def spell(parameter: re.Match[str]) -> str:
        value = values[parameter[1]]
        return quote(value, safe="/") if parameter[2] else encode_segment(value)

    return _PARAMETER.sub(spell, template)


def match_template(template: str, path: str) -> dict[str, str] | None:
    """Each parameter's value in a path, percent-decoded once; None if the path is of another form.

    A trailing slash makes no other form here. The router decides whether it matters.
    """
    parts = parse(template)
    values = match_parts(parts, decoded_segments(path))
    return match_parts(parts, decoded_segments(with_other_slash(path))) if values is None else values


def match_parts(parts: tuple[str | Slot, ...], texts: tuple[str, ...]) -> dict[str, str] | None:
    surplus = len(texts) - len(parts)
    if surplus < 0:
        return None
    values: dict[str, str] = {}
    index = 0
    for part in parts:
        text = texts[index]
        index += 1
        if isinstance(part, str):
            if part != text:
                return None
            continue
        if part.spans and surplus:
            text = "/".join(texts[index - 1 : index + surplus])
            index, surplus = index + surplus, 0
        if (value := part.value_in(text)) is None:
            return None
        values[part.name] = value
    return None if surplus else values
