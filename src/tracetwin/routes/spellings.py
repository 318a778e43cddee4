"""What the spelling of a segment or a field suggests, before any evidence is weighed."""

import re
from functools import lru_cache

from tracetwin.values.ids import is_uuid
from tracetwin.values.text import singular, words

_VERSION = re.compile(r"v\d+([._]\d+)*([a-z]+\d*)?|\d+(\.\d+)+", re.ASCII | re.IGNORECASE)
_SCAFFOLDING = frozenset({"api", "apis", "rest", "json"})
_NUMBERS = re.compile(r"-?\d+([-,:;_T]\d+)*Z?|\d+(\.\d+){2,}|-?[\d.]+(,-?[\d.]+)+", re.ASCII)
_SERIAL = re.compile(r"[A-Z][A-Z0-9]+-\d+|[A-Za-z]{1,8}[-_]?\d{3,}", re.ASCII)
_HEXADECIMAL = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}", re.ASCII | re.IGNORECASE)
_NUMBERED_WORD = re.compile(r"(v|sha|x|pkcs|iso|rfc|utf|ed|p|aes|rs|hs|es|h)[-_]?\d+", re.IGNORECASE)
_UNLIKE_CODE = re.compile(r"[\s/!#?&%|]|@.+[.:]|:.+:")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", re.ASCII)
_FORMAT = re.compile(
    r"(.+)(\.(?:json|xml|csv|tsv|txt|html|ya?ml|atom|rss|ics|pdf|diff|patch|md|png|jpg|svg|zip))"
)
_METHOD = re.compile(r"([^:]+)(:[a-z][A-Za-z]+)")
_CALL = re.compile(r"([A-Za-z_]\w*\((?:\w+=)?'?)([^()'=]+)('?\))")
_MIN_CODE_LENGTH = 12  # of a code in capitals and digits, such as a licence number

# The last word of a field that names its entity, the likeliest first.
_IDENTITY_WORDS = (
    *("id", "uuid", "uid", "guid", "key", "slug", "login", "username", "handle", "path", "name"),
    *("number", "code", "identifier", "alias", "sku", "email", "sha", "hash", "ref"),
)

# Fields that sort entities into kinds. A literal segment often repeats their value.
_CATEGORY_WORDS = frozenset(
    {"type", "kind", "object", "status", "state", "action", "method", "resource", "event", "result", "op"}
)

# Words that APIs put beside their ids. Each is a parameter only if its own answer says so.
_OPERATION_WORDS = frozenset(
    {"search", "filter", "query", "find", "lookup", "count", "list", "all", "paginate", "bulk", "batch"}
    | {"new", "create", "update", "delete", "export", "import", "upload", "stats", "summary"}
    | {"get", "set", "add", "remove", "fetch", "describe", "show", "save"}
    | {"me", "self", "current", "latest", "mine", "by"}
)

# Nouns that the API's own sections follow, where ids follow other nouns.
_SECTIONED_WORDS = frozenset(
    {"action", "health", "preference", "relationship", "setting", "stat", "statistic"}
)


@lru_cache(maxsize=8192)
def is_scaffolding(segment: str) -> bool:
    """Whether a segment, such as `api` or `v1`, says where the API is and names no thing in it."""
    last = words(segment.removesuffix(".json"))[-1:]
    return bool(_VERSION.fullmatch(segment)) or not _SCAFFOLDING.isdisjoint(last)


@lru_cache(maxsize=65536)
def looks_generated(text: str) -> bool:
    """Whether no programmer would have written this text into a route."""
    if _NUMBERS.fullmatch(text) or is_uuid(text) or _HEXADECIMAL.fullmatch(text) or _UNLIKE_CODE.search(text):
        return True
    if len(text) >= _MIN_CODE_LENGTH and text.isupper() and sum(map(str.isdigit, text)) > 2:
        return True
    if _SERIAL.fullmatch(text):
        return not _NUMBERED_WORD.fullmatch(text)
    return not is_scaffolding(text) and any(map(_is_scrambled, re.split(r"[-_.:]", text)))


def _is_scrambled(text: str) -> bool:
    """Random characters change between cases and digits far more often than `oauth2Applications` does."""
    pieces = _PIECE.findall(text)
    if len(text) < 8 or not any(piece.isdigit() for piece in pieces):
        return len(text) >= 16 and len(text) < 2.5 * len(pieces)
    return len(pieces) >= 4 and len(text) < (3.5 if len(text) >= 16 else 2.5) * len(pieces)


def names_operation(segment: str) -> bool:
    """`search`, `bulk_delete` and `_changes`, but not `new-york`."""
    spoken = words(segment)
    return segment.startswith(("_", "$")) or (bool(spoken) and _OPERATION_WORDS.issuperset(spoken))


def may_name_operation(segment: str) -> bool:
    """Also `count-deployments`, and so `new-york` too."""
    return names_operation(segment) or any(word in _OPERATION_WORDS for word in words(segment)[:1])


def ends_in_operation(segment: str) -> bool:
    """`group_show`, and so `reading-list` too."""
    return any(word in _OPERATION_WORDS for word in words(segment)[-1:])


def has_sections(noun: str) -> bool:
    return any(singular(word) in _SECTIONED_WORDS for word in words(noun)[-1:])


def is_plural(noun: str) -> bool:
    return any(singular(word) != word for word in words(noun)[-1:])


@lru_cache(maxsize=8192)
def identity_rank(field: str) -> int:
    """Lower for a field more likely to be an identity; `id` comes before `owner_id`."""
    spoken = words(field)
    if not spoken or spoken[-1] not in _IDENTITY_WORDS:
        return 2 * len(_IDENTITY_WORDS)
    return _IDENTITY_WORDS.index(spoken[-1]) + (len(_IDENTITY_WORDS) if len(spoken) > 1 else 0)


def is_identity_field(field: str) -> bool:
    return identity_rank(field) < 2 * len(_IDENTITY_WORDS)


def is_category_field(field: str) -> bool:
    return any(word in _CATEGORY_WORDS for word in words(field)[-1:])


def split_affixes(segment: str) -> tuple[str, str, str]:
    """The text before a value, the value and the text after it: `7.json`, `7:cancel`, `Users('ann')`."""
    if found := _CALL.fullmatch(segment):
        return found[1], found[2], found[3]
    if found := _FORMAT.fullmatch(segment) or _METHOD.fullmatch(segment):
        return "", found[1], found[2]
    return "", segment, ""
