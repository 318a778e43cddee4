"""Finding and replacing the secrets of exchanges."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, unquote, urlsplit

from tracetwin.capture.cookies import split_cookies
from tracetwin.capture.scrubbing import looks, names, surroundings
from tracetwin.capture.scrubbing.credentials import UnscrubbedCapture
from tracetwin.capture.scrubbing.known import Known
from tracetwin.capture.scrubbing.names import Fields, Secrecy
from tracetwin.capture.scrubbing.patterns import CARD_NUMBER, Found, personal_data_in, secrets_in
from tracetwin.capture.scrubbing.public import public_values
from tracetwin.capture.scrubbing.standins import stand_in
from tracetwin.core.messages import Capture, Exchange
from tracetwin.values.data import UNKNOWN, Json, as_text, is_scalar, quoted
from tracetwin.values.text import decode_segment

Trail = tuple[str, ...]  # the names from the root down to a value

_NO_SECRET = re.compile(r"[\s*•x]*|true|false|null|none|undefined|\W?(redacted|filtered|hidden)\W?", re.I)
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) (?=\S+\Z)")
_SYMBOL = re.compile(r"[A-Z]{1,5}|[0-9]{1,3}|yes|no")  # a currency's or a count's "token"
_DIGEST = re.compile(r"[\w+/=-]{16,}")
_SMALLEST_CODE = 100


def scrub(
    captures: list[Capture], *, add: Sequence[str] = (), keep: Sequence[str] = (), personal: bool = False
) -> list[Capture]:
    """The captures with stand-ins for their secrets. A value has the same stand-in in all of them.

    `add` names further fields to replace and `keep` fields to leave. `personal` also replaces e-mail
    addresses, phone numbers and IP addresses. A capture that was already scrubbed of all that stays as it is.
    """
    hosts = [urlsplit(capture.origin).hostname or "" for capture in captures]
    scrubber = Scrubber(add=add, keep=keep, personal=personal, hosts=hosts)
    wanted = frozenset(["secrets", *["personal"] * personal, *(f"field {name}" for name in add)])
    fresh = iter(scrubber.scrub([capture for capture in captures if not wanted <= capture.scrubbed_of]))
    return [
        capture
        if wanted <= capture.scrubbed_of
        else replace(next(fresh), scrubbed_of=wanted | capture.scrubbed_of)
        for capture in captures
    ]


class Scrubber:
    """A walk replaces the known secrets and adds those that it finds. Walks repeat until none is new."""

    def __init__(
        self,
        *,
        add: Sequence[str] = (),
        keep: Sequence[str] = (),
        personal: bool = False,
        hosts: Sequence[str] = (),
    ) -> None:
        self._added, self._kept = Fields(add), Fields(keep)
        self._personal = personal
        self._hosts = hosts  # the application's own addresses, by which its links are known
        self._known = Known()
        self._public: set[str] = set()
        self._found: dict[str, set[str]] = {}  # by place
        self._texts: dict[str, str] = {}  # already rewritten; most texts recur
        self._status: int | None = None  # of the answer whose body is being walked

    def scrub(self, captures: list[Capture]) -> list[Capture]:
        for capture in captures:
            self._public.update(public_values(capture.exchanges))
        carried = [self._carried(capture) for capture in captures]
        while True:
            known = len(self._known)
            scrubbed = list(map(self._capture, captures, carried))
            if len(self._known) == known:
                return scrubbed

    def text(self, text: str) -> str:
        """A text with the secrets inside it replaced."""
        if text not in self._texts:
            found = [*secrets_in(text), *(personal_data_in(text) if self._personal else ())]
            spans = [
                (finding.start, finding.end, self._respelled(finding, text))
                for finding in found
                if self._counts(finding)
            ]
            self._texts[text] = _spliced(text, [*spans, *self._known.occurrences(text)])
        return self._texts[text]

    def header(self, name: str, value: str) -> str:
        if name == "set-cookie":
            return ", ".join(map(self._cookie, split_cookies(value)))
        secrecy = names.secrecy(name) if names.is_credential_header(name) else Secrecy.NONE
        return as_text(self._value(value, (name,), secrecy, "header"))

    def _cookie(self, cookie: str) -> str:
        """No value stays. But one that is no credential, such as a user's name, does stay in the data."""
        pair, semicolon, attributes = cookie.partition(";")
        name, _, written = pair.partition("=")
        value = unquote(written.strip('"'))
        if (name,) in self._kept or _NO_SECRET.fullmatch(value):
            return cookie
        new = self._replace(value, f"cookie {name}") if value in self._known else stand_in(value, 0)
        return f"{name}={quote(new, safe='=')}{semicolon}{attributes}"

    def _carried(self, capture: Capture) -> dict[str, set[str]]:
        """The secrets among what the capture's headers and cookies carried, by place."""
        self._found = {}
        for place, value in capture.credentials if isinstance(capture, UnscrubbedCapture) else ():
            name = place.partition(" ")[2]
            if (name,) not in self._kept and self._is_secret(value, names.carried_secrecy(name)):
                self._replace(value, place)
        return self._found

    def _capture(self, capture: Capture, carried: dict[str, set[str]]) -> Capture:
        self._found, self._texts = carried, {}
        exchanges = tuple(map(self._exchange, capture.exchanges))
        counts = Counter(capture.scrubbed)
        for place, values in sorted(self._found.items()):
            counts[quoted(self._replace_known(place))[1:-1]] += len(values)  # a name may itself be a secret
        left_out = {self._replace_known(reason): count for reason, count in capture.left_out.items()}
        revalidated = tuple(replace(call, path=self._path(call.path)) for call in capture.revalidated)
        return Capture(
            capture.origin,
            exchanges,
            left_out,
            dict(counts),
            revalidated,
            capture.resets,
            capture.slash_redirects,
        )

    def _exchange(self, exchange: Exchange) -> Exchange:
        call, answer = exchange.call, exchange.answer
        of_sent, of_answered = surroundings.of_bodies(call)
        call = replace(
            call,
            path=self._path(call.path),
            query=tuple(self._parameter(name, value) for name, value in call.query),
            body=self._value(call.body, (), of_sent),
            headers=self._headers(call.headers),
            other_headers=self._headers(call.other_headers),
            raw=self.binary(call.raw) if call.raw and call.body is UNKNOWN else None,
        )
        headers = self._headers(answer.headers)
        self._status = answer.status
        body = self._value(answer.body, (), of_answered)
        self._status = None
        if "etag" in headers and ("etag",) not in self._kept and body != answer.body:
            # An ETag is often a digest of the body, against which a guess at its secret could be tested.
            for digest in _DIGEST.findall(answer.headers["etag"]):
                self._replace(digest, "header etag of a body with a secret")
        return replace(exchange, call=call, answer=replace(answer, body=body, headers=headers))

    def binary(self, raw: bytes) -> bytes:
        """Whatever the format, a secret in it is most likely plain ASCII."""
        return self.text(raw.decode("latin-1")).encode("latin-1", errors="replace")

    def _path(self, path: str) -> str:
        segments = path.split("/")
        return "/".join(map(self._segment, ["", *segments], segments))

    def _segment(self, before: str, segment: str) -> str:
        decoded = decode_segment(segment)
        is_named = names.secrecy(before) >= Secrecy.TOKEN and (before,) not in self._kept
        if is_named and self._is_secret(decoded, Secrecy.IF_OPAQUE):
            new = self._replace(decoded, f"path after {before}")
        else:
            new = self.text(decoded)
        return segment if new == decoded else quote(new, safe=";=:,+" + "@" * ("@" in segment))

    def _parameter(self, name: str, value: str) -> tuple[str, str]:
        trail = tuple(step for step in re.split(r"[\[\]]", name) if step) or (name,)
        return self.text(name), self._value(value, trail, names.parameter_suspicion(trail[-1]), "query")

    def _headers(self, headers: dict[str, str]) -> dict[str, str]:
        return {name: self.header(name, value) for name, value in headers.items()}

    def _value(
        self, value: Json, trail: Trail, secrecy: Secrecy, part: str = "body", added: bool = False
    ) -> Json:
        if trail in self._kept:
            return value
        added = added or trail in self._added
        if isinstance(value, list):
            return [
                self._value(element, trail, max(secrecy, own), part, added)
                for element, own in zip(value, surroundings.of_elements(value), strict=True)
            ]
        if isinstance(value, dict):
            members = {}
            for name, member in value.items():
                label, own = surroundings.of_member(name, value, trail, secrecy)
                members[self.text(name)] = self._value(member, (*trail, label), own, part, added)
            return members
        if isinstance(value, bool) or not is_scalar(value) or value == "":
            return value
        if not (added or secrecy or self._personal):
            return self.text(value) if isinstance(value, str) else value
        if (
            added
            or (secrecy and self._is_secret(value, secrecy, *trail[-1:]))
            or self._is_phone(value, trail)
        ):
            new = self._replace(as_text(value), f"{part} {trail[-1]}" if trail else part)
            return new if isinstance(value, str) else _number(new, value)
        if not isinstance(value, str):
            return value
        # A version such as 2.10.4.1 is not an IP address.
        is_version = self._personal and trail and "version" in names.squashed(trail[-1])
        return self._replace_known(value) if is_version else self.text(value)

    def _is_secret(self, value: Json, secrecy: Secrecy, name: str = "") -> bool:
        if looks.is_ordinary_for(name, value):
            return False
        if not isinstance(value, str):
            return secrecy is Secrecy.ALWAYS and isinstance(value, int) and value >= _SMALLEST_CODE
        if _NO_SECRET.fullmatch(value) or ((self._status or 0) >= 400 and " " in value):
            return False  # an error's "password" member says what is wrong with it
        if value.startswith(("http://", "https://", "-----BEGIN")):
            return False  # only a part of it is secret, which its format shows
        if self._status and value not in self._known and looks.is_caption_for(name, value):
            return False
        if secrecy is Secrecy.ALWAYS:
            return True
        if value in self._public:
            return False
        if secrecy is Secrecy.UNLESS_WORDS:
            return value in self._known or not looks.reads_as_words(value)
        return not _SYMBOL.fullmatch(value) if secrecy is Secrecy.TOKEN else looks.is_opaque(value)

    def _is_phone(self, value: Json, trail: Trail) -> bool:
        return self._personal and any(map(names.is_phone, trail[-2:])) and _digits(as_text(value)) >= 6

    def _counts(self, found: Found) -> bool:
        if (found.place,) in self._kept or found.value in self._hosts:
            return False
        if found.place == CARD_NUMBER:
            return found.value not in self._public
        return found.secrecy is None or self._is_secret(found.value, found.secrecy, found.place)

    def _respelled(self, found: Found, text: str) -> str:
        new = self._replace(found.value, found.place if found.secrecy is None else f"text {found.place}")
        return new if text[found.start : found.end] == found.value else quote(new, safe="")

    def _replace(self, secret: str, place: str) -> str:
        scheme = _SCHEME.match(secret)
        start = scheme.end() if scheme else 0
        self._found.setdefault(place, set()).add(secret[start:])
        return secret[:start] + self._known.stand_in_for(secret[start:])

    def _replace_known(self, text: str) -> str:
        return _spliced(text, list(self._known.occurrences(text)))


def _digits(text: str) -> int:
    return sum(char.isdecimal() for char in text)


def _number(text: str, like: float) -> float:
    try:
        return type(like)(text)
    except ValueError:
        return 0  # one written with an exponent has no shape to keep


def _spliced(text: str, spans: list[tuple[int, int, str]]) -> str:
    """The text with each span replaced. Of two that overlap, the earlier and then the longer wins."""
    pieces, done = [], 0
    for start, end, new in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], new]
        done = max(done, end)
    return "".join(pieces) + text[done:]
