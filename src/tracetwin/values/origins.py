"""Moving the links in a value from one origin to another."""

import re

from tracetwin.values.data import Json

# What would make an origin the start of another: a longer host, or a port.
GOES_ON = re.compile(r"[A-Za-z0-9_-]|\.[A-Za-z0-9]|:[0-9]")


def relinked(value: Json, old: str, new: str) -> Json:
    if isinstance(value, dict):
        return {name: relinked(member, old, new) for name, member in value.items()}
    if isinstance(value, list):
        return [relinked(element, old, new) for element in value]
    return relinked_text(value, old, new) if isinstance(value, str) else value


def relinked_text(text: str, old: str, new: str) -> str:
    if not old or old not in text:
        return text
    first, *rest = text.split(old)
    return first + "".join((old if GOES_ON.match(part) else new) + part for part in rest)
