"""Bodies as bytes on the wire, and as values."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from tracetwin.capture import forms
from tracetwin.core.messages import Call, is_json_type
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Blank,
    Json,
    UnusableJsonError,
    check_storable,
    dumps,
    loads,
)

# An answer remembers in this header the line that stood before its JSON, to stop it running as a script.
# It is empty where the body is JSON lines under the type of plain JSON, and so is sent as it stands.
GUARD_HEADER = "tracetwin-json-guard"

_GUARD = re.compile(r"(\)\]\}',?|while ?\(1\);|for ?\(;;\);)\r?\n?")
_OPENS_JSON = re.compile(r"\s*[\[{]")
_JSON_LINES = re.compile(r".*[/+.-](nd-?json|ldjson|jsonl|json-?lines|json-seq|json-stream|stream\+json)")


def is_json_lines_type(content_type: str) -> bool:
    return _JSON_LINES.fullmatch(media_type(content_type)) is not None


def is_json_lines(text: str) -> bool:
    """Whether a text is several JSON documents, one to a line."""
    try:
        return len([loads(line) for line in text.split("\n") if line.strip()]) > 1
    except UnusableJsonError:
        return False


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def decode_body(content_type: str, raw: bytes) -> Json:
    """JSON as itself, a form as an object, other text as a string, and no bytes as ABSENT.

    Raises UnusableJsonError with the cause.
    """
    if raw and media_type(content_type) == forms.MULTIPART:
        return forms.decode_multipart(content_type, raw)
    return decode_text(content_type, text_of(content_type, raw))


def decode_text(content_type: str, text: str) -> Json:
    """As `decode_body`, for a body whose charset is already undone."""
    if not text:
        return ABSENT
    bare = text.removeprefix("\ufeff").removeprefix(guard_of(text))
    if is_json_type(content_type):
        return loads(bare) if bare.strip() else ABSENT
    if _OPENS_JSON.match(bare) and not is_json_lines_type(content_type):
        try:
            return loads(bare)  # `curl -d` and `fetch` label JSON as a form or as text
        except UnusableJsonError:
            pass
    if media_type(content_type) == forms.URLENCODED:
        return forms.decode_urlencoded(text)
    if media_type(content_type) == forms.MULTIPART:
        return forms.decode_multipart(content_type, text.encode(errors="replace"))
    return text


def text_of(content_type: str, raw: bytes) -> str:
    charset = forms.parameter(content_type, "charset") or "utf-8"
    try:
        try:
            text = raw.decode(charset)
        except LookupError:
            text = raw.decode()
        check_storable(text)
    except ValueError:
        raise UnusableJsonError("it is not text") from None
    return text


def guard_of(text: str) -> str:
    match = _GUARD.match(text)
    return match[0] if match else ""


def guard_header(text: str) -> dict[str, str]:
    guard = guard_of(text)
    return {GUARD_HEADER: quote(guard, safe="")} if guard else {}


def raw_body(call: Call) -> bytes:
    """The bytes that were sent, or else bytes that say the same."""
    return encode_body(call.headers.get("content-type", ""), call.body) if call.raw is None else call.raw


def read_sent_body(content_type: str, raw: bytes) -> Json:
    """As `decode_body`, but a file is UNKNOWN: only a body that is not what its type says is an error."""
    try:
        return decode_body(content_type, raw)
    except UnusableJsonError:
        if is_json_type(content_type) or media_type(content_type) == forms.MULTIPART:
            raise
        return UNKNOWN


def encode_body(content_type: str, body: Json, headers: Mapping[str, str] | None = None) -> bytes:
    """The bytes that `decode_body` reads as `body`. Given an answer's headers, it restores a guard line."""
    if isinstance(body, Blank):
        return b""
    if isinstance(body, dict) and media_type(content_type) == forms.URLENCODED:
        return forms.encode_urlencoded(body)
    if isinstance(body, dict) and media_type(content_type) == forms.MULTIPART:
        return forms.encode_multipart(content_type, body)
    guard = headers.get(GUARD_HEADER) if headers else None
    is_text = isinstance(body, str) and (guard == "" or not is_json_type(content_type))
    text = unquote(guard or "") + (body if is_text else dumps(body))
    if not text.isascii():
        try:
            return text.encode(forms.parameter(content_type, "charset") or "utf-8")
        except (LookupError, ValueError):
            pass
    return text.encode()
