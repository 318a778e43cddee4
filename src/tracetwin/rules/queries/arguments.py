"""The arguments of a list call, by name.

A query parameter keeps its name, and a member of the body is named by its pointer. A compound argument is
taken apart, so that each of its terms is learned as any other argument is:

    q=tag:invoice ferry         q[tag] = invoice, q = ferry
    filter=Type == "batch"      filter[Type][==] = batch
    where=(age,gt,3)            where[age][gt] = 3
    filter={"age":{"_gt":3}}    filter[age][_gt] = 3
"""

import re
from collections.abc import Collection, Iterator

from tracetwin.core.messages import Call
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, UnusableJsonError, as_text, loads

Texts = tuple[str, ...]  # more than one for a repeated parameter or an array
Arguments = dict[str, Texts]
Terms = list[tuple[str, Texts]]  # each with what it adds to its argument's name

_FIELD = r"[A-Za-z_][\w.]{0,60}"
_OPERATOR = r"(?: ?(==|!=|>=|<=|=|>|<|~) ?| (eq|ne|gt|ge|lt|le|contains) )"
_COMPARISON = re.compile(rf"""({_FIELD}){_OPERATOR}("[^"]*"|'[^']*'|[^\s"'()|&]+)""")
_TRIPLE = re.compile(rf"\(({_FIELD}),(\w+),([^()]*)\)")
_KEYED = re.compile(rf"""([-!]?{_FIELD}):(>=|<=|>|<|-|~)?("[^"]*"|'[^']*'|\[[^\]]*\]|[^\s"',:()\[\]]+)""")
_AND = re.compile(r" and | AND | ?&& ?|~and")
_KEYED_PIECE = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s+])+""")
_MAX_COMPOUND_LENGTH = 2000


def arguments_of(call: Call, compound: Collection[str] = ()) -> Arguments:
    arguments: Arguments = {}
    for name, texts in _whole_arguments(call):
        terms = terms_of(texts[0]) if name in compound and len(texts) == 1 else None
        for suffix, values in terms or [("", texts)]:
            arguments[name + suffix] = arguments.get(name + suffix, ()) + values
    return arguments


def is_member(name: str) -> bool:
    return name.startswith("/")


def terms_of(text: str) -> Terms | None:
    """The terms of a compound argument, all of which must hold. None for plain text."""
    if len(text) > _MAX_COMPOUND_LENGTH:
        return None
    if text.startswith("{"):
        return _json_terms(text)
    clauses = [_COMPARISON.fullmatch(each) or _TRIPLE.fullmatch(each) for each in _AND.split(text)]
    if all(clauses):
        parts = [[part for part in clause.groups() if part is not None] for clause in clauses if clause]
        return [(f"[{field}][{operator}]", _literal(value)) for field, operator, value in parts]
    return _keyed_terms(text)


def _whole_arguments(call: Call) -> Iterator[tuple[str, Texts]]:
    for name, text in call.query:
        yield ("?" + name if is_member(name) else name), (text,)
    if call.body is not ABSENT and call.body != {}:
        for pointer, value in pointers.leaves(call.body, arrays=False):
            yield pointer or "/", _texts(value)


def _texts(value: Json) -> Texts:
    elements = value if isinstance(value, list) else [value]
    return tuple("" if isinstance(each, Blank) else as_text(each) for each in elements)


def _json_terms(text: str) -> Terms | None:
    try:
        leaves = pointers.leaves(loads(text), arrays=False)
    except UnusableJsonError:
        return None
    return [
        ("".join(f"[{step}]" for step in pointers.steps(at)), _texts(value)) for at, value in leaves if at
    ]


def _keyed_terms(text: str) -> Terms | None:
    terms: Terms = []
    plain = []
    for piece in _KEYED_PIECE.findall(text):
        if keyed := _KEYED.fullmatch(piece):
            key, operator, value = keyed.groups()
            terms.append((f"[{key}][{operator}]" if operator else f"[{key}]", _literal(value)))
        else:
            plain.append(piece)
    return [*terms, ("", (" ".join(plain),))] if terms and plain else terms or None


def _literal(text: str) -> Texts:
    if text.startswith("[") and text.endswith("]"):
        return tuple(each.strip("\"' ") for each in text[1:-1].split(","))
    return (text[1:-1],) if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else (text,)
