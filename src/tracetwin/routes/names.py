"""Names for tools and their arguments, in the characters that every model API accepts."""

import hashlib
import itertools
import re
from collections.abc import Collection, Iterable

from tracetwin.routes.spellings import is_scaffolding
from tracetwin.routes.templates import Slot, parse
from tracetwin.values.text import words

MAX_TOOL_NAME = 48


def name_tool(method: str, template: str, taken: Collection[str], operation: str = "") -> str:
    """A name such as `get_users_by_id` that is not yet taken: the shortest form that is free."""
    parts = [part for part in parse(template) if part]
    telling = [part for part in parts if isinstance(part, Slot) or not is_scaffolding(part)] or parts
    last_literal = max((index for index, part in enumerate(telling) if isinstance(part, str)), default=0)
    brief = [part for index, part in enumerate(telling) if isinstance(part, str) or index >= last_literal]
    forms = [
        "_".join([*words(method.lower()), *(_spoken(form) + _words(operation) or ["root"])])
        for form in (brief, telling, parts)
    ]
    for name in forms:
        if len(name) <= MAX_TOOL_NAME and name not in taken:
            return name
    # A digest, unlike a count, stays the same when another capture adds routes.
    digest = hashlib.sha256(f"{method} {template} {operation}".encode(errors="replace")).hexdigest()[:4]
    return unused(f"{_shortened(forms[0], MAX_TOOL_NAME - 8)}_{digest}", taken)


def unused(name: str, taken: Collection[str]) -> str:
    """The name itself, or else with the first number that makes it new."""
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([name], numbered) if candidate not in taken)


def _words(text: str) -> list[str]:
    """The words of a text, with digits left on theirs: `v2`, `oauth2`."""
    return re.findall(r"[a-z]+[0-9]*|[0-9]+", re.sub(r" (?=[0-9])", "", " ".join(words(text))))


def _spoken(parts: Iterable[str | Slot]) -> list[str]:
    spoken: list[str] = []
    joint = "by"
    for part in parts:
        if isinstance(part, str):
            spoken += _words(part.removesuffix(".json"))
            joint = "by"
        else:
            spoken += [
                *words(part.before),
                joint,
                *_words(part.name),
                *words(part.after.removesuffix(".json")),
            ]
            joint = "and"
    return spoken


def _shortened(name: str, limit: int) -> str:
    """Without the words that follow the method: the end of a path says the most."""
    method, *rest = name.split("_")
    while len(rest) > 1 and len("_".join([method, *rest])) > limit:
        del rest[0]
    return "_".join([method, *rest])[:limit]
