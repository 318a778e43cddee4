"""The state document that the parts of a `data/add` carry: inline, in a local file, or behind a URL."""

import base64
import http.client
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tracetwin.capture.urls import origin_of
from tracetwin.core.errors import StateError
from tracetwin.engine.documents import DOCUMENT_DEPTH
from tracetwin.serve.settings import Settings
from tracetwin.values.data import Json, JsonObject, UnusableJsonError, loads, quoted
from tracetwin.values.limits import MAX_STATE_BYTES, MIB

_FETCH_SECONDS = 30
_MAX_PARTS = 64
_SECTIONS = ("entities", "documents", "unknown")


def document_in(parts: list[JsonObject], settings: Settings) -> Json:
    """Several parts make one document, with the entities of all."""
    if len(parts) > _MAX_PARTS:
        raise StateError(f"data/add takes at most {_MAX_PARTS} parts.")
    documents, room = [], MAX_STATE_BYTES
    for index, part in enumerate(parts):
        if part.get("kind") == "data":
            documents.append(part.get("data"))
            continue
        content = _content(part, settings)
        room -= len(content)
        if room < 0:
            raise StateError(f"The state document is larger than the limit of {MAX_STATE_BYTES // MIB} MiB.")
        try:
            documents.append(loads(content, max_depth=DOCUMENT_DEPTH))
        except UnusableJsonError as error:
            raise StateError(f"parts[{index}] holds no state document: {error}.") from None
    return documents[0] if len(documents) == 1 else _joined(documents)


def _joined(documents: list[Json]) -> JsonObject:
    joined: JsonObject = {}
    for index, document in enumerate(documents):
        sections = [name for name in _SECTIONS if name in document] if isinstance(document, dict) else []
        if not sections or not all(isinstance(document[name], list) for name in sections):
            raise StateError(f'parts[{index}] must be an object with arrays of "entities" and "documents".')
        joined |= document | {name: joined.get(name, []) + document[name] for name in sections}
    return joined


def _content(part: JsonObject, settings: Settings) -> bytes:
    text, file = part.get("text"), part.get("file")
    if part.get("kind") == "text" and isinstance(text, str):
        return text.encode()
    if part.get("kind") == "file" and isinstance(file, dict):
        if isinstance(file.get("bytes"), str):
            try:
                return base64.b64decode(file["bytes"], validate=True)
            except ValueError:
                raise StateError('A file part\'s "bytes" must be base64.') from None
        if isinstance(uri := file.get("uri"), str):
            return _read(uri, settings) if uri.startswith("file:") else _fetch(uri, settings)
    raise StateError('A part is of the kind "data", "text", or "file" with "bytes" or a "uri".')


def _read(uri: str, settings: Settings) -> bytes:
    folder = settings.data_dir
    try:
        parts = urlsplit(uri)
        named = Path(url2pathname(parts.path))
        # AgentEnv always says /data, which outside a container is another folder.
        path = (folder / named.name if folder and named.parent == Path("/data") else named).resolve()
        allowed = path.is_relative_to(folder.resolve()) if folder else settings.loopback
        if not allowed or parts.netloc not in ("", "localhost"):
            raise StateError(f"{quoted(uri)} lies outside the folder that --data-dir names.")
        if not path.is_file():  # a pipe or a device might never end
            raise StateError(f"{quoted(uri)} is not a file.")
        with path.open("rb") as file:
            return file.read(MAX_STATE_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        raise StateError(f"{quoted(uri)} cannot be read: {_cause(error)}.") from None


def _fetch(uri: str, settings: Settings) -> bytes:
    """Follows no redirect, which could lead away from the allowed origin."""
    origin = origin_of(uri)
    if origin is None or origin not in map(origin_of, settings.fetch_origins):
        raise StateError(f"{quoted(uri)} is not fetched. Allow its origin with --allow-fetch.")
    parts = urlsplit(uri)
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    try:
        with closing(connect(urlsplit(origin).netloc, timeout=_FETCH_SECONDS)) as connection:
            connection.request("GET", (parts.path or "/") + (f"?{parts.query}" if parts.query else ""))
            response = connection.getresponse()
            if response.status != 200:
                raise StateError(f"{quoted(uri)} answered {response.status}.")
            return response.read(MAX_STATE_BYTES + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise StateError(f"{quoted(uri)} cannot be fetched: {_cause(error)}.") from None


def _cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or type(error).__name__
