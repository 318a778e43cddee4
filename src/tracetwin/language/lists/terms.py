"""Taking a compound argument apart, so that each of its terms is learned as any other argument is.

q=tag:invoice ferry                             q[tag] = invoice, q = ferry
filter=(Type == "batch")                        filter[Type][==] = batch
where=(age,gt,3)                                where[age][gt] = 3
age=gt.3                                        age[gt] = 3
ids=[3,5]                                       ids = 3 and 5
filter={"age":{"_gt":3}}                        filter[age][_gt] = 3
filter=[["age",">",3]]                          filter[age][>] = 3
filter=[{"field":"age","op":"gt","value":3}]    filter[age][gt] = 3
sort=[{"field":"age","direction":"desc"}]       sort = age and desc
"""

import re

from tracetwin.language.lists.words import is_direction
from tracetwin.values.data import Blank, Json, JsonObject, UnusableJsonError, as_text, is_scalar, loads
from tracetwin.values.text import words

Texts = tuple[str, ...]  # more than one for a repeated parameter or an array
Terms = list[tuple[str, Texts]]  # each with what it adds to its argument's name

_FIELD = r"[A-Za-z_][\w.]{0,60}"
_OPERATOR = r"(?: ?(==|!=|>=|<=|\?=|=|>|<|~) ?| (eq|ne|gt|ge|lt|le|contains|like|LIKE|ILIKE) )"
_COMPARISON = re.compile(rf"""({_FIELD}){_OPERATOR}("[^"]*"|'[^']*'|[^\s"'()|&]+)""")
_FUNCTION = re.compile(rf"(contains|startswith|endswith)\(({_FIELD}), ?('[^']*')\)")
_TRIPLE = re.compile(rf"\(({_FIELD}),(\w+),([^()]*)\)")
_PREFIXED = re.compile(r"(?:((?:not\.)?(?:n?eq|ne|[gl]te?|n?in|i?like|is|cs))[.:]|([<>]=?))(.+)")
_KEYED = re.compile(rf"""([-!]?{_FIELD}):(>=|<=|>|<|-|~)?("[^"]*"|'[^']*'|\[[^\]]*\]|[^\s"',:()\[\]]+)""")
_AND = re.compile(r" and | AND | ?&& ?|~and")
_BRACKETED = re.compile(r"\(([^(),]*)\)")
_KEYED_PIECE = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s+])+""")
_MAX_LENGTH = 2000

_FIELD_WORDS = frozenset({"field", "key", "name", "property", "attribute", "column", "col", "id"})
_OR_WORDS = frozenset({"or", "any", "should", "nor", "not"})


def terms_of(text: str) -> Terms | None:
    """The terms of a compound argument, all of which must hold. None for plain text."""
    if len(text) > _MAX_LENGTH:
        return None
    if text.startswith(("{", "[")):
        try:
            return [(_bracketed(steps), texts) for steps, texts in leaves_of(loads(text))]
        except UnusableJsonError:
            return None
    clauses = [_clause(part) for part in _AND.split(_unbracketed(text))]
    if all(clauses):
        return [clause for clause in clauses if clause]
    return _keyed_terms(text) or prefixed_terms(text)


def prefixed_terms(text: str) -> Terms | None:
    """The one term of a value that starts with its operator."""
    if not (found := _PREFIXED.fullmatch(text)):
        return None
    operator, value = found[1] or found[2], found[3]
    if value[0] + value[-1] in ("()", "{}"):
        value = f"[{value[1:-1]}]"
    return [(f"[{operator}]", _literal(value))]


def leaves_of(value: Json, steps: Texts = ()) -> list[tuple[Texts, Texts]]:
    """The values inside JSON, each with the names that lead to it. An array stays whole, or holds terms."""
    if isinstance(value, dict) and value:
        if any(isinstance(member, str) and member.lower() == "or" for member in value.values()):
            return [((*steps, name), _texts(member)) for name, member in value.items()]
        return [leaf for name, member in value.items() for leaf in leaves_of(member, (*steps, name))]
    nested = isinstance(value, list) and value and all(isinstance(member, dict | list) for member in value)
    if nested and _OR_WORDS.isdisjoint(words(" ".join(steps))):
        return [leaf for member in value for leaf in _element(member, steps)]
    return [(steps, _texts(value))] if steps or value != {} else []


def _element(element: JsonObject | list[Json], steps: Texts) -> list[tuple[Texts, Texts]]:
    """A condition or a sort key names its field in a value, where other terms name it in a name."""
    if isinstance(element, dict):
        field = [name for name in element if _FIELD_WORDS.issuperset(words(name)[-1:])][:1]
        value = [name for name in element if words(name)[-1:] in (("value",), ("values",))][:1]
        if not field or len(element) < 2:
            return leaves_of(element, steps)
        others = [name for name in element if name not in field + value]
        element = [element[name] for name in (*field, *others, *value)]
    if len(element) < 2 or not all(map(is_scalar, element[:-1])):
        return [(steps, (as_text(element),))]
    if len(element) == 2 and is_direction(as_text(element[1])):
        return [(steps, _texts(element))]
    return leaves_of(element[-1], (*steps, *_texts(element[:-1])))


def _texts(value: Json) -> Texts:
    elements = value if isinstance(value, list) else [value]
    return tuple("" if isinstance(member, Blank) else as_text(member) for member in elements)


def _bracketed(steps: Texts) -> str:
    return "".join(f"[{step}]" for step in steps)


def _unbracketed(text: str) -> str:
    return found[1] if (found := _BRACKETED.fullmatch(text)) else text


def _clause(text: str) -> tuple[str, Texts] | None:
    if found := _FUNCTION.fullmatch(text):
        return _bracketed((found[2], found[1])), _literal(found[3])
    if not (found := _COMPARISON.fullmatch(_unbracketed(text)) or _TRIPLE.fullmatch(text)):
        return None
    field, operator, value = (part for part in found.groups() if part is not None)
    return _bracketed((field, operator)), _literal(value)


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
        return tuple(part.strip("\"' ") for part in text[1:-1].split(","))
    return (text[1:-1],) if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else (text,)
