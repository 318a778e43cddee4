"""The arguments of a list call, by name.

A query parameter keeps its name, and a member of the body is named by its pointer.
The `Range` header is an argument too.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from tracetwin.core.messages import Call
from tracetwin.language.lists.terms import Texts, leaves_of, terms_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT

__all__ = ["RANGE_HEADER", "Arguments", "Texts", "arguments_of", "is_member"]

Arguments = dict[str, Texts]

RANGE_HEADER = "Range:"
_INDEXED = re.compile(r"(.+)\[([0-9]{1,3})\]")


def arguments_of(call: Call, compound: Collection[str] = ()) -> Arguments:
    """Those that are `compound` are taken apart."""
    arguments: Arguments = {}
    for name, texts in _whole_arguments(call):
        terms = terms_of(texts[0]) if name in compound and len(texts) == 1 else None
        for suffix, values in terms or [("", texts)]:
            arguments[name + suffix] = arguments.get(name + suffix, ()) + values
    return arguments


def is_member(name: str) -> bool:
    return name.startswith("/")


def _whole_arguments(call: Call) -> Iterator[tuple[str, Texts]]:
    lengths = Counter[str]()
    for name, text in call.query:
        # `tag[1]` after `tag[0]` is a second value of the same argument.
        if (indexed := _INDEXED.fullmatch(name)) and int(indexed[2]) == lengths[indexed[1]]:
            lengths[indexed[1]] += 1
            name = f"{indexed[1]}[0]"
        yield ("?" + name if is_member(name) else name), (text,)
    if span := call.headers.get("range"):
        yield RANGE_HEADER, (span.rpartition("=")[2],)
    for steps, texts in () if call.body is ABSENT else leaves_of(call.body):
        yield "".join(pointers.child("", step) for step in steps) or "/", texts
