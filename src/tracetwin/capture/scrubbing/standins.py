"""Stand-ins. One is drawn from its serial number and the original's shape, and from nothing else.

A shape is a format, a length and an alphabet. It is not the kind of character at each position: that pattern
is a fingerprint, against which a guess at a long key could be confirmed.
"""

import base64
import hashlib
import ipaddress
import re
import string

from tracetwin.capture.scrubbing.looks import is_card_number, passes_luhn
from tracetwin.capture.scrubbing.patterns import EMAIL, JWT, KEY_PREFIX, ip_address
from tracetwin.values.clocks import SECOND, read_clock
from tracetwin.values.data import Json, as_text, dumps, loads
from tracetwin.values.ids import alphabet, is_uuid

_LABEL = re.compile(r"(?:[a-z]{2,5}_(?:live_|test_)?|[a-z]{1,2}[:.])(?=[A-Za-z0-9]{20,}\Z)")
_NUMBER = re.compile(r"[+(-]?[0-9][0-9 ().-]*")
_GROUPED = re.compile(r"[A-Z0-9]{4,8}(?:-[A-Z0-9]{4,8})+")
_TEST_NETWORKS = {4: ipaddress.ip_network("198.18.0.0/15"), 6: ipaddress.ip_network("2001:db8::/32")}
_YEAR_2001 = 10**9
_YEAR_2100 = 4_102_444_800


def stand_in(original: str, serial: int) -> str:
    if JWT.fullmatch(original):
        return _jwt(original, serial)
    if EMAIL.fullmatch(original):
        return f"person{serial}@example.com"
    if address := ip_address(original):
        network = _TEST_NETWORKS[address.version]
        return str(network[serial % network.num_addresses])
    if is_uuid(original):
        digits = _drawn("0123456789abcdef", 30, serial)
        uuid = f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-8{digits[15:18]}-{digits[18:]}"
        return uuid.upper() if original.isupper() else uuid
    if (clock := read_clock(original)) and not clock[1].style.startswith("epoch"):
        return as_text(clock[1].spell((_YEAR_2001 + serial % 30_000 * 86_400) * SECOND))
    if is_card_number(original):
        return _card_number(original, serial)
    if _NUMBER.fullmatch(original):
        return _refilled(original, "123456789", serial)
    if _GROUPED.fullmatch(original):
        return _refilled(original, alphabet([original]), serial)
    prefix = KEY_PREFIX.match(original) or _LABEL.match(original)
    start = prefix.end() if prefix and len(original) - prefix.end() >= 16 else 0
    end = max(len(original.rstrip("=")), len(original) - 2)
    return original[:start] + _like(original[start:end], serial) + original[end:]


def _drawn(characters: str, length: int, serial: int) -> str:
    noise = hashlib.shake_256(f"stand-in {serial}".encode()).digest(length)
    return "".join(characters[byte % len(characters)] for byte in noise)


def _like(text: str, serial: int) -> str:
    """As long as the text, from its alphabet, and with each of that alphabet's kinds of character."""
    characters = alphabet([text]) or string.ascii_lowercase
    kinds = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
    present = filter(None, ("".join(char for char in kind if char in characters) for kind in kinds))
    start = "".join(_drawn(kind, 1, serial) for kind in present)
    return (start + _drawn(characters, len(text), serial)[len(start) :])[: len(text)]


def _refilled(text: str, characters: str, serial: int) -> str:
    """The text's punctuation, with new letters and digits."""
    drawn = _drawn(characters, len(text), serial)
    return "".join(new if old.isalnum() else old for old, new in zip(text, drawn, strict=True))


def _card_number(original: str, serial: int) -> str:
    """Of the same brand and with a right check digit, so that a client's own validation passes."""
    start = original[:2] + _refilled(original[2:-1], string.digits, serial)
    return next(start + digit for digit in string.digits if passes_luhn(start + digit))


def _jwt(original: str, serial: int) -> str:
    """A token that a client can decode, with the same claim names, and that has not expired."""
    _, payload, signature = original.split(".")
    try:
        claims = loads(base64.urlsafe_b64decode(payload + "=="))
    except ValueError:
        claims = {}
    times = {"exp": _YEAR_2100, "iat": _YEAR_2001, "nbf": _YEAR_2001}
    names = claims if isinstance(claims, dict) else {}
    parts = [{"alg": "HS256", "typ": "JWT"}, {name: times.get(name) or _blank(names[name]) for name in names}]
    encoded = [base64.urlsafe_b64encode(dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, _drawn(string.ascii_letters + string.digits, len(signature) or 43, serial)])


def _blank(claim: Json) -> Json:
    return "stand-in" if isinstance(claim, str) else type(claim)()
