"""Form bodies as objects: `tags[]=a&tags[]=b&user[name]=c` is {"tags": ["a", "b"], "user": {"name": "c"}}.

A file in a multipart form is an object with `filename`, `content_type`, and either `text` or `base64`.
"""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator
from email.message import Message
from email.utils import collapse_rfc2231_value

from tracetwin.values.data import Json, JsonObject, UnusableJsonError, as_text, check_storable, quoted
from tracetwin.values.limits import MAX_DEPTH
from tracetwin.values.text import format_query, parse_query

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"

_BRACKETED = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])+)")
_FILE_SHAPES = ({"filename", "content_type", "text"}, {"filename", "content_type", "base64"})


def parameter(header_value: str, name: str) -> str | None:
    """A parameter of a header, such as a media type's charset."""
    if name not in header_value.lower():
        return None
    message = Message()
    message["x"] = header_value
    try:
        value = message.get_param(name, header="x")
        return None if value is None else collapse_rfc2231_value(value)
    except (ValueError, TypeError):
        return None


def nest(pairs: Iterable[tuple[str, Json]]) -> JsonObject:
    """The object that a form's fields spell. A repeated name gives an array."""
    form: JsonObject = {}
    for name, value in pairs:
        match = _BRACKETED.fullmatch(name)
        steps = [match[1], *match[2][1:-1].split("][")] if match else [name]
        if len(steps) > MAX_DEPTH:
            raise UnusableJsonError(f"it nests deeper than {MAX_DEPTH} levels")
        _place(form, steps, value, name)
    nested = {name: _with_arrays(member) for name, member in form.items()}
    check_storable(nested)
    return nested


def _place(form: JsonObject, steps: list[str], value: Json, name: str) -> None:
    step, rest = steps[0], steps[1:]
    if not rest:
        if step not in form:
            form[step] = value
        elif isinstance(form[step], list):
            form[step].append(value)
        else:
            form[step] = [form[step], value]
        return
    inner = form.setdefault(step, {} if rest[0] else [])
    if not isinstance(inner, dict if rest[0] else list):
        raise UnusableJsonError(f"the form field {quoted(name)} clashes with an earlier one")
    if isinstance(inner, dict):
        _place(inner, rest, value, name)
    elif len(rest) == 1:
        inner.append(value)
    else:
        # In `rows[][name]`, a member that the last row already has starts the next row.
        if not inner or not isinstance(inner[-1], dict) or (rest[1] in inner[-1] and "" not in rest[2:]):
            inner.append({})
        _place(inner[-1], rest[1:], value, name)


def _with_arrays(value: Json) -> Json:
    """Objects whose members are 0, 1, 2 and so on become arrays."""
    if isinstance(value, list):
        return [_with_arrays(element) for element in value]
    if not isinstance(value, dict):
        return value
    members = {name: _with_arrays(member) for name, member in value.items()}
    indexes = [str(index) for index in range(len(members))]
    return [members[index] for index in indexes] if members.keys() == set(indexes) else members


def _fields(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict) and set(value) not in _FILE_SHAPES:
        for member, inner in value.items():
            yield from _fields(f"{name}[{member}]" if name else member, inner)
    elif isinstance(value, list):
        indexed = any(isinstance(element, dict | list) for element in value)
        for index, element in enumerate(value):
            yield from _fields(f"{name}[{index if indexed else ''}]", element)
    else:
        yield name, "" if value is None else value


def decode_urlencoded(text: str) -> JsonObject:
    return nest(parse_query(text))


def encode_urlencoded(form: JsonObject) -> bytes:
    return format_query(tuple((name, as_text(value)) for name, value in _fields("", form))).encode()


def file_field(filename: str, content_type: str, content: bytes) -> JsonObject:
    described = {"filename": filename, "content_type": content_type or "application/octet-stream"}
    try:
        return described | {"text": content.decode()}
    except UnicodeDecodeError:
        return described | {"base64": base64.b64encode(content).decode()}


def decode_multipart(content_type: str, raw: bytes) -> JsonObject:
    declared = parameter(content_type, "boundary")
    delimiter = f"--{declared}".encode(errors="replace") if declared else raw.partition(b"\n")[0].strip()
    newline = b"\r\n" if delimiter + b"\r\n" in raw else b"\n"
    pieces = (newline + raw).split(newline + delimiter)
    if not delimiter.startswith(b"--") or len(pieces) < 2 or not pieces[-1].startswith(b"--"):
        raise UnusableJsonError("it is not a whole multipart form")
    return nest(_decode_part(part, newline) for part in pieces[1:-1])


def _decode_part(part: bytes, newline: bytes) -> tuple[str, Json]:
    head, _, content = part.partition(newline * 2)
    lines = (line.partition(":") for line in head.decode(errors="replace").split("\n"))
    headers = {name.strip().lower(): value.strip() for name, _, value in lines}
    disposition = headers.get("content-disposition", "")
    name, filename = parameter(disposition, "name"), parameter(disposition, "filename")
    if name is None:
        raise UnusableJsonError("a part of the multipart form has no name")
    field = file_field(filename or "", headers.get("content-type", ""), content)
    return name, field.get("text", field) if filename is None else field


def encode_multipart(content_type: str, form: JsonObject) -> bytes:
    parts = [_encode_part(name, value) for name, value in _fields("", form)]
    boundary = parameter(content_type, "boundary") or hashlib.sha256(b"".join(parts)).hexdigest()[:32]
    delimiter = f"--{boundary}".encode()
    return b"".join(delimiter + b"\r\n" + part + b"\r\n" for part in parts) + delimiter + b"--\r\n"


def _encode_part(name: str, value: Json) -> bytes:
    head = f'Content-Disposition: form-data; name="{_escaped(name)}"'
    if not isinstance(value, dict):
        return f"{head}\r\n\r\n{as_text(value)}".encode()
    head += f'; filename="{_escaped(value["filename"])}"\r\nContent-Type: {_escaped(value["content_type"])}'
    try:
        content = as_text(value["text"]).encode() if "text" in value else base64.b64decode(value["base64"])
    except (ValueError, TypeError):
        raise UnusableJsonError(f"the file in {quoted(name)} is not in base64") from None
    return f"{head}\r\n\r\n".encode() + content


def _escaped(value: Json) -> str:
    return as_text(value).replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")
