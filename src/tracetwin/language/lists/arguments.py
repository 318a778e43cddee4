"""The arguments of a list call, by name.

A query parameter keeps its name, a member of the body is named by its pointer, and the `Range` header is an
argument too. A compound one is taken apart, so that each of its terms is learned as any other argument is:

q=tag:invoice ferry                             q[tag] = invoice, q = ferry
filter=(Type == "batch")                        filter[Type][==] = batch
where=(age,gt,3)                                where[age][gt] = 3
filter=age:gt:3                                 filter[age][gt] = 3
age=gt.3                                        age[gt] = 3
ids=[3,5]                                       ids = 3 and 5
filter={"age":{"_gt":3}}                        filter[age][_gt] = 3
filter=[["age",">",3]]                          filter[age][>] = 3
filter=[{"field":"age","op":"gt","value":3}]    filter[age][gt] = 3
sort=[{"field":"age","direction":"desc"}]       sort = age and desc
projection={"age":1,"name":1}                   projection = age and name
projection={"age":0}                            projection[not] = age
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from tracetwin.core.messages import Call
from tracetwin.language.lists.words import FIELD_WORDS, OR_WORDS, PROJECTIONS, is_direction
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, UnusableJsonError, as_text, is_scalar, loads
from tracetwin.values.text import words

Texts = tuple[str, ...]  # more than one for a repeated parameter or an array
Arguments = dict[str, Texts]
Terms = list[tuple[Texts, Texts]]  # the steps that each adds to its argument's name, and its values

RANGE_HEADER = "Range:"

_INDEXED = re.compile(r"(.+)\[([0-9]{1,3})\]")
_FIELD = r"[A-Za-z_][\w.]{0,60}"
_OPERATOR = r"(?: ?(==|!=|>=|<=|\?=|=|>|<|~) ?| (eq|ne|gt|ge|lt|le|co|sw|ew|contains|like|LIKE|ILIKE) )"
_COMPARISON = re.compile(rf"""({_FIELD}){_OPERATOR}("[^"]*"|'[^']*'|[^\s"'()|&]+)""")
_FUNCTION = re.compile(rf"(contains|startswith|endswith)\(({_FIELD}), ?('[^']*')\)")
_PRESENCE = re.compile(rf"({_FIELD}) (pr)")
_TRIPLE = re.compile(rf"\(({_FIELD}),(\w+),([^()]*)\)")
_JOINED = re.compile(rf"({_FIELD})(?::|\|\|\$)(n?eq|ne|[gl]te?|n?in|i?like|cont)(?::|\|\|)([^\s|]+)")
_PREFIXED = re.compile(r"(?:((?:not\.)?(?:n?eq|ne|[gl]te?|n?in|i?like|is|cs))[.:]|([<>!]=?))(.+)")
_KEYED = re.compile(rf"""([-!]?{_FIELD}):(>=|<=|>|<|-|~)?("[^"]*"|'[^']*'|\[[^\]]*\]|[^\s"',:()\[\]]+)""")
_AND = re.compile(r" and | AND | ?&& ?|~and|;")
_BRACKETED = re.compile(r"\(([^(),]*)\)")
_KEYED_PIECE = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s+])+""")
_MAX_LENGTH = 2000


def arguments_of(call: Call, compound: Collection[str] = ()) -> Arguments:
    """Those that are `compound` are taken apart."""
    arguments: Arguments = {}
    for name, texts in _whole_arguments(call):
        terms = terms_of(texts[0], name) if name in compound and len(texts) == 1 else None
        for steps, values in terms or [((), texts)]:
            term = name + "".join(f"[{step}]" for step in steps)
            arguments[term] = arguments.get(term, ()) + values
    return arguments


def is_member(name: str) -> bool:
    return name.startswith("/")


def outer_name(name: str, compound: Collection[str]) -> str:
    """The name of the compound argument that a term is part of, or else the name itself."""
    outer = name.partition("[")[0]
    return outer if outer in compound else name


def terms_of(text: str, name: str = "") -> Terms | None:
    """The terms of a compound argument, all of which must hold. None for plain text."""
    if len(text) > _MAX_LENGTH:
        return None
    if text.startswith(("{", "[")):
        try:
            return _leaves(loads(text), holder=name)
        except UnusableJsonError:
            return None
    clauses = [_clause(part) for part in _AND.split(_unbracketed(text))]
    return list(filter(None, clauses)) if all(clauses) else _keyed_terms(text) or prefixed_terms(text)


def prefixed_terms(text: str) -> Terms | None:
    """The one term of a value that starts with its operator."""
    if not (found := _PREFIXED.fullmatch(text)):
        return None
    operator, value = found[1] or found[2], found[3]
    return [((operator,), _literal(f"[{value[1:-1]}]" if value[0] + value[-1] in ("()", "{}") else value))]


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
    for steps, texts in () if call.body is ABSENT else _leaves(call.body):
        yield "".join(pointers.child("", step) for step in steps) or "/", texts


def _leaves(value: Json, steps: Texts = (), holder: str = "") -> Terms:
    """The values inside JSON, each with the names that lead to it. An array stays whole, or holds terms."""
    if isinstance(value, dict) and value:
        if not PROJECTIONS.isdisjoint(words(steps[-1] if steps else holder)):
            if all(member == 1 for member in value.values()):
                return [(steps, tuple(value))]
            if all(member == 0 for member in value.values()):
                return [((*steps, "not"), tuple(value))]
        if any(isinstance(member, str) and member.lower() == "or" for member in value.values()):
            return [((*steps, name), _texts(member)) for name, member in value.items()]
        return [leaf for name, member in value.items() for leaf in _leaves(member, (*steps, name))]
    nested = isinstance(value, list) and value and all(isinstance(member, dict | list) for member in value)
    if nested and OR_WORDS.isdisjoint(words(" ".join(steps))):
        return [leaf for member in value for leaf in _element(member, steps)]
    return [(steps, _texts(value))] if steps or value != {} else []


def _element(element: Json, steps: Texts) -> Terms:
    """A condition or a sort key names its field in a value, where other terms name it in a name."""
    if isinstance(element, dict):
        field = [name for name in element if FIELD_WORDS.issuperset(words(name)[-1:])][:1]
        value = [name for name in element if words(name)[-1:] in (("value",), ("values",))][:1]
        if not field or len(element) < 2:
            return _leaves(element, steps)
        others = [name for name in element if name not in field + value]
        element = [element[name] for name in (*field, *others, *value)]
    if len(element) < 2 or not all(map(is_scalar, element[:-1])):
        return [(steps, (as_text(element),))]
    if len(element) == 2 and is_direction(as_text(element[1])):
        return [(steps, _texts(element))]
    return _leaves(element[-1], (*steps, *_texts(element[:-1])))


def _texts(value: Json) -> Texts:
    elements = value if isinstance(value, list) else [value]
    return tuple("" if isinstance(member, Blank) else as_text(member) for member in elements)


def _unbracketed(text: str) -> str:
    return found[1] if (found := _BRACKETED.fullmatch(text)) else text


def _clause(text: str) -> tuple[Texts, Texts] | None:
    if found := _FUNCTION.fullmatch(text):
        return (found[2], found[1]), _literal(found[3])
    if found := _PRESENCE.fullmatch(_unbracketed(text)):
        return found.groups(), ("true",)
    if not (
        found := _COMPARISON.fullmatch(_unbracketed(text))
        or _TRIPLE.fullmatch(text)
        or _JOINED.fullmatch(text)
    ):
        return None
    field, operator, value = (part for part in found.groups() if part is not None)
    return (field, operator), _literal(value)


def _keyed_terms(text: str) -> Terms | None:
    terms: Terms = []
    plain = []
    for piece in _KEYED_PIECE.findall(text):
        if keyed := _KEYED.fullmatch(piece):
            key, operator, value = keyed.groups()
            terms.append(((key, operator) if operator else (key,), _literal(value)))
        else:
            plain.append(piece)
    return [*terms, ((), (" ".join(plain),))] if terms and plain else terms or None


def _literal(text: str) -> Texts:
    if text.startswith("[") and text.endswith("]"):
        return tuple(part.strip("\"' ") for part in text[1:-1].split(","))
    return (text[1:-1],) if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else (text,)
