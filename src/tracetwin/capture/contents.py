"""The bodies of a HAR entry, wherever and however its producer kept them."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote_plus

from tracetwin.capture import forms
from tracetwin.capture.bodies import (
    GUARD_HEADER,
    decode_body,
    decode_text,
    guard_header,
    is_json_lines,
    is_json_lines_type,
    media_type,
)
from tracetwin.capture.compression import decompressed, has_compression_header
from tracetwin.capture.headers import joined
from tracetwin.capture.limits import MAX_BODY_BYTES
from tracetwin.capture.members import named_at, number_at, object_at, text_at, value_of
from tracetwin.capture.source import Source
from tracetwin.core.messages import is_json_type
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, UnusableJsonError, check_storable, quoted
from tracetwin.values.limits import MIB

NOT_KEPT = "that the recorder did not keep (record again, saving the HAR with content)"
CUT = "that the recorder cut short (raise its body limit and record again)"
NO_SIDE_FILE = "whose side file is not in the HAR's folder"
UNUSABLE = "that cannot be used"

_FIREFOX_BODY_LIMIT = MIB
_ENCODED = re.compile(r"(?:[\w.~*+!'()-]|%[0-9A-Fa-f]{2})*", re.ASCII)
_FORMS = (forms.URLENCODED, forms.MULTIPART)


@dataclass(frozen=True, slots=True)
class Content:
    body: Json
    content_type: str
    problem: str = ""  # why the body is UNKNOWN
    detail: str = ""  # the recorder's comment, or the cause
    headers: dict[str, str] = field(default_factory=dict)  # what is needed to send it as it came
    raw: bytes | None = None  # of a whole body that is UNKNOWN

    @property
    def is_json(self) -> bool:
        if isinstance(self.body, dict | list):
            return media_type(self.content_type) not in _FORMS
        return is_json_type(self.content_type) or is_json_lines_type(self.content_type)


def declared_type(content: JsonObject, headers: dict[str, str]) -> str:
    """The header is what was sent. `mimeType` may lack its parameters, or be the browser's guess."""
    declared = headers.get("content-type") or joined([("type", text_at(content, "mimeType"))])["type"]
    return "" if declared == "x-unknown" else declared


def request_content(request: JsonObject, headers: dict[str, str], source: Source) -> Content:
    posted = object_at(request, "postData")
    content_type = declared_type(posted, headers)
    if _has_content(posted):
        return _read(posted, content_type, headers, source)
    size = max(number_at(request, "bodySize"), number_at(headers, "content-length"))
    if parameters := named_at(posted, "params"):
        return _from_parameters(parameters, content_type, size)
    if size > 0:
        return _not_kept(posted, content_type)
    return Content(ABSENT, "")


def response_content(response: JsonObject, headers: dict[str, str], source: Source) -> Content:
    content = object_at(response, "content")
    content_type = declared_type(content, headers)
    if _has_content(content):
        read = _read(content, content_type, headers, source)
        if read.raw and is_json_lines(lines := read.raw.decode(errors="replace")):  # as Docker streams them
            return Content(lines, content_type, headers={GUARD_HEADER: ""})
        if read.body is UNKNOWN and number_at(response, "status") >= 400:
            # Frameworks label an error as JSON and then write a sentence.
            plain = _read(content, "text/plain", headers, source)
            if isinstance(plain.body, str) and not plain.body.lstrip().startswith(("{", "[")):
                return plain
        return read
    length, size = number_at(headers, "content-length"), number_at(content, "size")
    # Chrome gives size 0 for a body that it no longer holds.
    unstated = length < 0 and is_json_type(content_type) and content.get("text") is None
    if size > 0 or (length > 0 and "content-encoding" not in headers) or unstated:
        return _not_kept(content, content_type)
    return Content(ABSENT, content_type)


def _has_content(content: JsonObject) -> bool:
    return bool(content.get("text") or text_at(content, "_file"))


def _not_kept(content: JsonObject, content_type: str) -> Content:
    comment = text_at(content, "comment")
    return Content(UNKNOWN, content_type, NOT_KEPT, quoted(comment, 120) if comment else "")


def _read(content: JsonObject, content_type: str, headers: dict[str, str], source: Source) -> Content:
    stored: str | bytes | None = ""
    try:
        stored = _stored(content, source)
        if stored is None:
            return Content(UNKNOWN, content_type, NO_SIDE_FILE, quoted(content["_file"]))
        if isinstance(stored, bytes):
            stored = _inflated(stored, headers.get("content-encoding", ""), source)
        if len(stored) > MAX_BODY_BYTES:
            raise UnusableJsonError(f"it is larger than {MAX_BODY_BYTES // MIB} MiB")
        if isinstance(stored, bytes):
            body, start = decode_body(content_type, stored), stored[:16].decode(errors="replace")
        else:
            body, start = decode_text(content_type, stored), stored[:16]
    except UnusableJsonError as error:
        if stored and str(error).startswith("it is not") and _is_short(stored, content):
            return Content(UNKNOWN, content_type, CUT)
        raw = stored.encode() if isinstance(stored, str) else stored
        is_whole = raw and len(raw) <= MAX_BODY_BYTES
        return Content(UNKNOWN, content_type, UNUSABLE, str(error), raw=raw if is_whole else None)
    if not isinstance(body, dict | list):
        cut = len(stored) == _FIREFOX_BODY_LIMIT and _is_short(stored, content)
        return Content(UNKNOWN, content_type, CUT) if cut else Content(body, content_type)
    if not content_type or (media_type(content_type) in _FORMS and start.lstrip().startswith(("{", "["))):
        content_type = "application/json"
    return Content(body, content_type, headers=guard_header(start))


def _stored(content: JsonObject, source: Source) -> str | bytes | None:
    text = content.get("text")
    if not text:
        return source.side_file(content["_file"])
    if not isinstance(text, str):
        raise UnusableJsonError('its "text" is not a string')
    if "base64" in (text_at(content, "encoding").lower(), text_at(content, "_encoding").lower()):
        with suppress(ValueError):  # some recorders mark every body so, even those that they keep as text
            return _from_base64(text)
    try:
        check_storable(text)
    except UnusableJsonError:
        raise UnusableJsonError("it holds bytes that are not UTF-8; save the HAR as UTF-8") from None
    return text


def _from_base64(text: str) -> bytes:
    digits = re.sub(r"[\r\n]", "", text).rstrip("=")
    return base64.b64decode(digits + "=" * (-len(digits) % 4), altchars="-_", validate=True)


def _inflated(raw: bytes, encoding: str, source: Source) -> bytes:
    """Some proxies keep the bytes of the wire. The bytes decide, since the header stays either way."""
    if not has_compression_header(raw) and encoding.lower() != "deflate":  # which may have no header
        return raw
    try:
        inflated = decompressed("deflate", raw, MAX_BODY_BYTES)
    except UnusableJsonError:
        return raw
    source.count_unpacked(len(inflated))
    return inflated


def _is_short(stored: str | bytes, content: JsonObject) -> bool:
    return number_at(content, "size") > len(stored.encode() if isinstance(stored, str) else stored)


def _from_parameters(parameters: list[JsonObject], content_type: str, size: float) -> Content:
    try:
        if is_json_type(content_type) and len(parameters) == 1 and not value_of(parameters[0]):
            # Proxyman reads every body as a form, so JSON becomes the name of its only field.
            return Content(decode_text(content_type, parameters[0]["name"]), content_type)
        fields = [(parameter["name"], _field(parameter)) for parameter in parameters]
        is_plain = all(isinstance(value, str) for _, value in fields)
        is_urlencoded = is_plain and media_type(content_type) != forms.MULTIPART
        form = forms.nest(decoded_pairs(fields, size) if is_urlencoded else fields)
    except UnusableJsonError as error:
        return Content(UNKNOWN, content_type, UNUSABLE, str(error))
    return Content(form, content_type or forms.URLENCODED)


def decoded_pairs(pairs: list[tuple[str, str]], size: float = -1) -> list[tuple[str, str]]:
    """Chrome lists parameters as they were sent, and Firefox decoded. `size` is that of what was sent."""
    if not all(_ENCODED.fullmatch(text) for pair in pairs for text in pair):
        return pairs
    sent = "&".join(map("=".join, pairs))
    if len(sent) == size if size > 0 else "%" in sent:
        return [(unquote_plus(name), unquote_plus(value)) for name, value in pairs]
    return pairs


def _field(parameter: JsonObject) -> Json:
    if filename := text_at(parameter, "fileName"):
        content = value_of(parameter).encode(errors="replace")
        return forms.file_field(filename, text_at(parameter, "contentType"), content)
    return value_of(parameter)
