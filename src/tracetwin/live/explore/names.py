"""What the names in a call or an answer suggest."""

from tracetwin.core.route import Route
from tracetwin.routes import operation_name, segments
from tracetwin.values import pointers
from tracetwin.values.data import Json
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import singular, words

READ_VERBS = frozenset(
    "get list search filter find query describe count read lookup info detail show view fetch".split()
)
CREATE_VERBS = frozenset("create add new insert register".split())
UPDATE_VERBS = frozenset("update edit set modify change patch rename save put upsert".split())
DELETE_VERBS = frozenset("delete remove destroy purge del".split())
WRITE_VERBS = CREATE_VERBS | UPDATE_VERBS | DELETE_VERBS

ID_NAMES = ("id", "uuid", "pk", "guid", "uid")
KEY_NAMES = ("key", "slug", "name", "code", "number", "login", "username", "path")
STATE_NAMES = frozenset({"status", "state", "phase"})

_ENVELOPES = frozenset(
    """data item result row record value list node edge entry body variable param attribute payload input
    response content connect where key id ids pk uuid all by json api included query doc""".split()
)
_REVISIONS = frozenset({"rev", "revision", "version", "etag", "match", "cas"})


def noun_in(name: str) -> str:
    """The last word of a name that may stand for a kind of entity."""
    found = (singular(word) for word in reversed(words(name)) if word.isalpha() and len(word) > 1)
    return next((word for word in found if word not in _ENVELOPES | READ_VERBS | WRITE_VERBS), "")


def noun_at(pointer: str) -> str:
    return next(filter(None, map(noun_in, reversed(pointers.steps(pointer)))), "")


def noun_of(template: str) -> str:
    """What a path is about. A plural such as `/records` counts, though it would not as a member."""
    for segment in reversed(segments(template)):
        plurals = [singular(word) for word in words(segment) if singular(word) != word]
        if "{" not in segment and (noun := plurals[-1] if plurals else noun_in(segment)):
            return noun
    return ""


def action_words(route: Route) -> tuple[str, ...]:
    """The words that may say what a route does: its operation's, or its last segment's."""
    last = segments(route.template.rstrip("/"))[-1]
    return words(operation_name(route.selector) or ("" if "{" in last else last))


def squashed(name: str) -> str:
    return "".join(words(name))


def is_naming(name: str) -> bool:
    return squashed(name).endswith((*ID_NAMES, *KEY_NAMES, "title", "label"))


def is_revision(name: str) -> bool:
    return not _REVISIONS.isdisjoint(words(name)[-1:]) or squashed(name) == "modifyindex"


def is_opaque(value: Json) -> bool:
    """Whether a value is so unlikely that whatever holds it means the same entity."""
    if not isinstance(value, str):
        return False
    is_code = len(value) >= 8 and value.isalnum() and not value.isalpha() and not value.isdecimal()
    return is_code or is_uuid(value) or is_token(value)
