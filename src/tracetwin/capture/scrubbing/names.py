"""What the name of a member, parameter, header or cookie says about its value."""

import enum
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from tracetwin.values.text import words

COOKIE_HEADERS = ("cookie", "set-cookie", "set-cookie2")


class Secrecy(enum.IntEnum):
    NONE = 0
    IF_OPAQUE = 1  # `key` is as often a label as a credential
    UNLESS_WORDS = 2  # `require_password` is a setting, and `pwd` may be a folder
    TOKEN = 3  # a credential, unless the capture shows it to be an id or a cursor
    ALWAYS = 4


# Each is matched against a name's words, joined by nothing: `apiKey`, `API_KEY` and `apikey` are one name.
_QUALIFIER = r"(confirm(ation)?|repeat|hash|digest|salt|value|string|plain(text)?|base64|b64|hex|pem|[0-9])*"
_ALWAYS = re.compile(
    rf"""
    ( .*(pass(word|wd|phrase|code)|secretkey|authorization|cookie|jwt|mnemonic)
    | .*(api|access|auth|app|account|client|consumer|encryption|license|master|private|secret|session)key
    | .*(signing|subscription|shared)key | .*keybase | connectionstring | authstring | codeverifier
    | .*(access|api|auth|bearer|csrf|xsrf|login|private|refresh|reset|security|session)token | idtoken
    | .*(auth|authorization|backup|mfa|otp|pin|recovery|reset|security|verification)code
    | jsessionid | .*sessid | cardnumber
    )s?{_QUALIFIER}
    """,
    re.VERBOSE,
)
_ALWAYS_WORDS = frozenset({"csrf", "cvc", "cvv", "otp", "pin", "pw", "pwd", "totp", "xsrf"})
_ACCOUNT_WORDS = frozenset({"admin", "auth", "db", "ftp", "mail", "new", "old", "proxy", "smtp", "user"})
_TOKEN = re.compile(rf".*(token|secret(id)?|credential)s?{_QUALIFIER}")
_IF_OPAQUE = re.compile(r"(.*(auth|bearer|hmac|nonce|salt|session(id)?|signature)|(api)?keys?|sig|.{0,8}sid)")
_PAGING_WORD = r"next|prev(ious)?|pag(e|ing|ination)|cursor|continu(e|ation)|marker|scroll|resum(e|ption)"
_PAGING = re.compile(rf"({_PAGING_WORD})+(token|link|url|key)?")
_NOT_CREDENTIAL = re.compile(
    r"(.*(idempotency|sync|delta|concurrency|clientrequest)|change|version|after|start(ing)?)token"
)
_PLAIN_KEY = re.compile(
    r"""
    .*( cache | dedup(e|lication)? | foreign | idempoten(cy|ce|t) | object | parent | partition | primary
      | pub(lic|lishable)? | routing | row | shard | sort | ssh )keys?
    """,
    re.VERBOSE,
)
# A name that starts so says something about a secret, as a setting or a caption does.
_ABOUT = frozenset(
    "allow can disable enable enforce enter forgot forgotten has hide incorrect invalid is missing must "
    "need needs no prompt remember require required requires should show use uses wrong".split()
)
_AMBIGUOUS = re.compile(
    r".*secretids?|.*tokens"
)  # Secrets Manager's `SecretId` is a name; a parser's `tokens`
_IDS = frozenset({"id", "gid", "guid", "pk", "uid", "uuid"})
_PUBLIC_WORDS = _IDS | {"ids", "checksum", "digest", "etag", "fingerprint", "hash", "href", "name", "url"}
_CONTENTS = frozenset(
    "again confirm confirmation content current data new old plain plaintext raw repeat value values".split()
)
_PHONE = re.compile(r".*(phone|mobile|msisdn|fax)(number|no)?s?|tel|cell")


@lru_cache(maxsize=8192)
def squashed(name: str) -> str:
    return "".join(words(name[-80:]))


@lru_cache(maxsize=8192)
def secrecy(name: str) -> Secrecy:
    whole, parts = squashed(name), words(name[-80:])
    if not whole:
        return Secrecy.NONE
    if _ALWAYS.fullmatch(whole) or parts[-1] in _ALWAYS_WORDS:
        return Secrecy.ALWAYS
    if parts[-1] == "pass" and (len(parts) == 1 or parts[-2] in _ACCOUNT_WORDS):
        return Secrecy.ALWAYS
    if _TOKEN.fullmatch(whole):
        is_cursor = "token" in whole and is_paging(name)
        return Secrecy.NONE if is_cursor or _NOT_CREDENTIAL.fullmatch(whole) else Secrecy.TOKEN
    return Secrecy.IF_OPAQUE if _IF_OPAQUE.fullmatch(whole) else Secrecy.NONE


def is_credential_header(name: str) -> bool:
    name = name.lower()
    if name.startswith(("access-control-", "sec-")) or _PLAIN_KEY.fullmatch(squashed(name)):
        return False
    return name in COOKIE_HEADERS or name.endswith("-key") or bool(secrecy(name))


@lru_cache(maxsize=8192)
def suspicion(name: str) -> Secrecy:
    """As `secrecy`, where the value is at hand to settle a doubt."""
    own, whole, parts = secrecy(name), squashed(name), words(name[-80:])
    if own >= Secrecy.TOKEN:
        return Secrecy.UNLESS_WORDS if parts[0] in _ABOUT or _AMBIGUOUS.fullmatch(whole) else own
    is_key = parts[-1:] in (("key",), ("keys",)) and not (_PLAIN_KEY.fullmatch(whole) or is_paging(name))
    return Secrecy.IF_OPAQUE if is_key else own


def parameter_suspicion(name: str) -> Secrecy:
    return suspicion(name) or parameter_secrecy(name)


def parameter_secrecy(name: str) -> Secrecy:
    """In a URL, a few more names carry the one-time credentials of a login."""
    return Secrecy.IF_OPAQUE if name in ("code", "ticket") else secrecy(name)


def carried_secrecy(name: str) -> Secrecy:
    """A cookie is a credential if it looks like one, whatever it is called."""
    return max(secrecy(name), Secrecy.IF_OPAQUE)


@lru_cache(maxsize=8192)
def inherited(outer: Secrecy, name: str) -> Secrecy:
    """A member's secrecy inside an object: in `"token": {"name": …, "value": …}` only the value is one."""
    own = suspicion(name)
    if not outer:
        return own
    if not squashed(name) or squashed(name) in _CONTENTS:
        return max(own, outer)
    is_public = is_paging(name) or not _PUBLIC_WORDS.isdisjoint(words(name)[-1:])
    return own if is_public else max(own, Secrecy.IF_OPAQUE)


@lru_cache(maxsize=8192)
def is_paging(name: str) -> bool:
    return any(map(_PAGING.fullmatch, words(name[-80:])))


def may_be_id(name: str) -> bool:
    """Some applications address an entity by its `key` or its `token`; none by its `secret`."""
    return secrecy(name) < Secrecy.TOKEN or squashed(name) == "token"


def is_id(name: str) -> bool:
    return squashed(name) in _IDS


def is_reference(name: str) -> bool:
    return not _IDS.isdisjoint(word.removesuffix("s") for word in words(name)[-1:])


def is_phone(name: str) -> bool:
    return _PHONE.fullmatch(squashed(name)) is not None


class Fields:
    """Fields that a user named: `ssn`, `owner.name` or `*_code`, in any case style."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [_steps(pattern) for pattern in patterns]

    def __contains__(self, trail: tuple[str, ...]) -> bool:
        return bool(self._patterns) and any(
            0 < len(steps) <= len(trail) and all(map(fnmatchcase, map(_plain, trail[-len(steps) :]), steps))
            for steps in self._patterns
        )


def _steps(pattern: str) -> list[str]:
    return [_plain(step) for step in re.split(r"[./\[\]]", pattern) if step]


def _plain(name: str) -> str:
    return name.casefold().replace("_", "").replace("-", "").replace(" ", "")
