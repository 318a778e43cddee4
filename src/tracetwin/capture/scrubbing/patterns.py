"""Secrets and personal data that a text gives away by its format. Every pattern runs in linear time."""

import ipaddress
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from tracetwin.capture.scrubbing.looks import is_card_number, is_opaque
from tracetwin.capture.scrubbing.names import Secrecy, parameter_suspicion

CARD_NUMBER = "card number"

JWT = re.compile(r"(?<![\w-])eyJ[\w-]{6,}\.[\w-]{2,}\.[\w-]*", re.ASCII)
EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}(?:@|%40)(?:[^\W_][\w-]{0,62}\.){1,8}(?!(?:png|jpe?g|svg|webp)\b)[^\W\d_]{2,24}"
)

# The prefixes that issuers put on their keys so that scanners can find them.
KEY_PREFIX = re.compile(
    r"""
    gh[pousr]_ | github_pat_ | gl(?:pat|dt|rt|ptt|sa)[-_] | xox[abeprs]- | xapp- | [sr]k_(?:live|test)_
    | sk-(?:ant-|proj-)? | AIza | ya29\. | GOCSPX- | npm_ | pypi- | hf_ | do[opr]_v1_ | shp(?:at|ca|pa|ss)_
    | whsec_ | SG\. | hv[bs]\. | dckr_pat_ | lin_api_ | ntn_ | PMAK- | A[KS]IA(?=[A-Z0-9]{16}\b)
    """,
    re.VERBOSE,
)
_KEY = re.compile(rf"(?<![A-Za-z0-9])(?:{KEY_PREFIX.pattern})([\w-]{{16,}}(?:\.[\w-]{{16,}})?)", re.X | re.A)
_FORMATS = {
    "private key": re.compile(r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----\s*((?:[^-]|-(?!----))++)"),
    "URL password": re.compile(r"://[^\s/:@]{0,128}:([^\s/@]{1,256})@"),
    "authorization value": re.compile(r"\b(?:Bearer|Basic) (?![A-Za-z][a-z-]*\b)([\w.~+/=-]{8,})"),
    "curl password": re.compile(
        r"\bcurl [^\n]{0,200}?(?<= )(?:-u|--user) ?[\"']?[^\s:]{0,128}:([^\s\"'$]++)"
    ),
    "SQL password": re.compile(r"\b(?:IDENTIFIED BY|PASSWORD) '([^'\n]{1,256})'"),
    "password hash": re.compile(r"\$(?:2[aby]|argon2i?d?|scrypt|[56])\$([\w./+$=,]{20,})"),
    "webhook URL": re.compile(
        r"(?://hooks\.[\w.]{1,64}/\w{1,16}/\w{1,24}/\w{1,24}|/webhooks/\d+)/([\w-]{24,})"
    ),
}
_URL_USER = re.compile(r"://([^\s/:@]{16,256})(?::[^\s/@]{0,256})?@")
_CARD = re.compile(r"(?<![\w.-])[2-6][0-9]{3}(?:[ -]?[0-9]){10,12}(?![\w-]|\.[0-9])", re.ASCII)

# Each pattern gives a name and the value that stands under it.
_NAME = r"[A-Za-z_][\w.\[\]-]{0,63}"
_START = r"(?<![\w.\[\]-])-{0,2}"
_QUOTED = r"""\\*["']((?:[^"'\n\\]|\\++(?!["'])){1,4096}+)\\*["']"""  # perhaps inside a quoted text itself
_XML_TEXT = r"(?:<!\[CDATA\[)?((?:[^<\]]|\](?!\]>))++)(?:\]\]>)?</"
_NAMED = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"""{_START}({_NAME})=([^\s&;#"'<>,?\\]++)""",  # a query, a cookie, an environment, an option
        rf"""{_START}({_NAME})\\{{0,8}}["']?[ \t]{{0,40}}+(?:=>|[:=])\s{{0,40}}+{_QUOTED}""",  # JSON, GraphQL
        rf"""{_START}({_NAME}): (?![A-Za-z][a-z]{{0,10}}\b(?![_-]))([^\s"']{{6,}}+)""",  # a log
        rf"""^[ \t-]*+({_NAME})[ \t]++=[ \t]*+([^\s"'][^\r\n]*+)""",  # INI
        rf"""(?<=\n)[ \t-]*+({_NAME}):[ \t]++([^\s"'|>]++)\r?$""",  # YAML
        rf"""(?<!\S)--({_NAME}) ++["']?([^\s"'-][^\s"']*+)""",  # a command line
        rf"""(?:name|key)=["']({_NAME})["']\s+(?:value|content)={_QUOTED}""",  # HTML, XML
        rf"""name=["']({_NAME})["']>{_XML_TEXT}""",
        rf"<(?:\w{{1,32}}:)?({_NAME})(?:\s[^<>]{{0,512}}+)?>{_XML_TEXT}",
    )
]
_YAML_BLOCK = re.compile(rf"^( *+)({_NAME}): *[|>][+-]?\r?\n((?:\1 [^\n]*+\n?)++)", re.MULTILINE)
_TITLE = r'"?[A-Za-z_][\w .-]{0,63}+"?'
_TABLE_HEAD = re.compile(rf"\ufeff?({_TITLE}([,;\t]){_TITLE}(?:\2{_TITLE})*+)\r?\n")
_CELLS = {  # by separator: a quoted cell or a plain one, and what ends it
    sign: re.compile(rf'(?:"((?:[^"]|"")*+)"|([^{sign}\r\n]*+))({sign}|\r?\n|\Z)') for sign in ",;\t"
}
_WORD = re.compile(r"\S+")
_PHONE = re.compile(r"(?<![\w+])\+[1-9](?:[ .()-]{0,2}[0-9]){7,14}(?!\w)|\(\d{3}\) ?\d{3}-\d{4}\b", re.ASCII)
_IPV4 = re.compile(r"(?<![\w.])(?<![A-Za-z]/)(?:\d{1,3}\.){3}\d{1,3}(?!\.?\w)", re.ASCII)
_IPV6 = re.compile(r"(?<![\w:])(?:[0-9A-Fa-f]{0,4}:){2,7}[0-9A-Fa-f]{1,4}(?![\w:])")
_SHORTEST = 5


class Found(NamedTuple):
    start: int
    end: int
    value: str  # percent-decoded, where the text had it encoded
    place: str  # the format, or the name that it stood under
    secrecy: Secrecy | None = None  # of that name; a format needs none


def secrets_in(text: str) -> Iterator[Found]:
    if len(text) < _SHORTEST:
        return
    if "eyJ" in text:
        yield from (Found(*match.span(), match[0], "JWT") for match in JWT.finditer(text))
    if len(text) >= 19:
        for match in _KEY.finditer(text):
            if not re.fullmatch(r"[a-z]*(?:[_-][a-z]*[0-9]{0,4})*", match[1][:200]):  # words are no key
                yield Found(*match.span(), match[0], "API key")
    for place, pattern in _FORMATS.items():
        for match in pattern.finditer(text):
            value = match[1].rstrip()
            yield Found(match.start(1), match.start(1) + len(value), unquote(value), place)
    for match in _URL_USER.finditer(text):
        if is_opaque(match[1]):
            yield Found(*match.span(1), unquote(match[1]), "URL user")
    for match in _CARD.finditer(text):
        if is_card_number(match[0]):
            yield Found(*match.span(), match[0], CARD_NUMBER)
    if any(sign in text for sign in ("=", ": ", "<", '"', "'", "--")):
        yield from _named_in(text)
    if "\n" in text:
        yield from _in_columns(text)


def _named_in(text: str) -> Iterator[Found]:
    for pattern in _NAMED:
        for match in pattern.finditer(text):
            # `{token}` and `$TOKEN` are placeholders.
            if (secrecy := parameter_suspicion(match[1])) and not match[2].startswith(("{", "$")):
                value = match[2].strip()
                start = text.index(value, match.start(2))
                yield Found(start, start + len(value), unquote(value), match[1], secrecy)
    for block in _YAML_BLOCK.finditer(text):
        if (secrecy := parameter_suspicion(block[2])) and "-----BEGIN" not in block[3]:
            for word in _WORD.finditer(text, *block.span(3)):
                yield Found(*word.span(), word[0], block[2], secrecy)


def _in_columns(text: str) -> Iterator[Found]:
    """In CSV, the first line names what stands below it."""
    if not (head := _TABLE_HEAD.match(text)):
        return
    separator = head[2]
    titles = [title.strip('"') for title in head[1].split(separator)]
    secrecies = [parameter_suspicion(title) for title in titles]
    if not any(secrecies):
        return
    position, column = head.end(), 0
    while position < len(text) and (cell := _CELLS[separator].match(text, position)):
        group = 2 if cell[1] is None else 1
        if column < len(titles) and secrecies[column] and cell[group]:
            yield Found(*cell.span(group), cell[group], titles[column], secrecies[column])
        position, column = cell.end(), column + 1 if cell[3] == separator else 0


def personal_data_in(text: str) -> Iterator[Found]:
    if "@" in text or "%40" in text:
        yield from (
            Found(*match.span(), unquote(match[0]), "e-mail address") for match in EMAIL.finditer(text)
        )
    yield from (Found(*match.span(), match[0], "phone number") for match in _PHONE.finditer(text))
    for pattern in (_IPV4, _IPV6):
        for match in pattern.finditer(text):
            address = ip_address(match[0])
            if address and not (address.is_loopback or address.is_unspecified or address.is_reserved):
                yield Found(*match.span(), match[0], "IP address")


def ip_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
