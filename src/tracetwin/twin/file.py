"""The twin file: indented JSON, with a format version and no code.

A part is an object whose `$` member names its rule. `{"$": "absent"}` and `{"$": "unknown"}` are the blanks.
A recorded member whose name starts with `$` gets one more.

Rules refer to types, cells and each other in more ways than a loader could check. So a checksum turns
away a file that was edited or badly merged, which would otherwise fail, or mislead, in a later call.
"""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec

from tracetwin.core.errors import TwinFileError
from tracetwin.core.parts import Part
from tracetwin.language.kinds import every_kind
from tracetwin.twin.migrations import migrated
from tracetwin.twin.model import Model
from tracetwin.twin.relation_migrations import prepared
from tracetwin.values.data import Blank, Json, JsonObject, dumps, quoted
from tracetwin.values.files import write_atomically

FORMAT_VERSION = 2

_MARK = "tracetwin"
_CHECKSUM = "checksum"
_BLANKS = {blank.value: blank for blank in Blank}


def save_model(model: Model, path: Path) -> None:
    try:
        write_atomically(path, encode_model(model))
    except OSError as error:
        raise TwinFileError(f"Cannot write {path}: {error.strerror}.") from None


def load_model(path: Path) -> Model:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise TwinFileError(f"Cannot read {path}: {error.strerror}.") from None
    return decode_model(content, str(path))


def is_twin_file(path: Path) -> bool:
    """Whether a file starts as a twin does. A pipe is never one, since looking would use it up."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return f'"{_MARK}":'.encode() in file.read(24)
    except OSError:
        return False  # whoever reads it next says why it cannot be read


def encode_model(model: Model) -> bytes:
    content = _plain(model)
    document = {_MARK: FORMAT_VERSION, _CHECKSUM: checksum(content)} | content
    return msgspec.json.format(json.dumps(document, ensure_ascii=False).encode(), indent=1) + b"\n"


def decode_model(content: bytes, name: str = "The twin") -> Model:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise TwinFileError(f"{name} is not a twin file, or is cut short: {error}.") from None
    version = document.get(_MARK) if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise TwinFileError(f"{name} is not a twin file. Make one with `tracetwin build`.")
    if version > FORMAT_VERSION:
        raise TwinFileError(
            f"{name} has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade tracetwin."
        )
    try:
        if document.get(_CHECKSUM) != checksum(document):
            raise ValueError("it was changed after it was built")
        model = msgspec.convert(_revived(prepared(document) if version == 1 else document, version), Model)
        _check_links(model)
    except (msgspec.ValidationError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise TwinFileError(f"{name} is damaged: {error}. Build it again.") from None
    return model


def checksum(document: JsonObject) -> str:
    """Of the values and not the bytes, so that other line ends or indentation do no harm."""
    content = {name: value for name, value in document.items() if name not in (_MARK, _CHECKSUM)}
    return hashlib.sha256(dumps(content).encode()).hexdigest()


def _plain(value: Any) -> Json:
    if isinstance(value, dict):
        return {
            "$" + name if name.startswith("$") else name: _plain(member) for name, member in value.items()
        }
    if isinstance(value, list | tuple):
        return [_plain(element) for element in value]
    if isinstance(value, Blank):
        return {"$": value.value}
    if not dataclasses.is_dataclass(value):
        return value
    members: JsonObject = {"$": type(value).__name__} if isinstance(value, Part) else {}
    for member in dataclasses.fields(value):
        if not member.metadata.get("stored", True):
            continue
        held = getattr(value, member.name)
        if not (type(held) is type(member.default) and held == member.default):
            members[member.name] = _plain(held)
    return members


def _revived(value: Json, version: int) -> Any:
    if isinstance(value, list):
        elements = (_revived(element, version) for element in value)
        # A node of format 1 may have become several.
        return [part for element in elements for part in (element if type(element) is tuple else (element,))]
    if not isinstance(value, dict):
        return value
    members = {
        name.removeprefix("$"): _revived(member, version) for name, member in value.items() if name != "$"
    }
    if "$" not in value:
        return members
    if value["$"] in _BLANKS:
        return _BLANKS[value["$"]]
    if version == 1 and (node := migrated(value["$"], members)) is not None:
        return node
    if not dataclasses.is_dataclass(kind := every_kind().get(value["$"])):
        raise ValueError(f"it names the unknown rule {quoted(value['$'])}")
    return msgspec.convert(members, kind)


def _check_links(model: Model) -> None:
    tools, types = {route.tool for route in model.routes}, model.schema.types
    references = model.schema.references
    ordinals = [
        *(ordinal for route in model.routes for ordinal in route.ordinals),
        *(recording.ordinal for recording in model.recordings),
    ]
    problems = {
        "a verdict and a route do not match": tools != {verdict.tool for verdict in model.verdicts},
        "an operation has no route": any(operation.tool not in tools for operation in model.operations),
        "an operation has no type": any(operation.type not in types for operation in model.operations),
        "a row has no type": any(row.type not in types for row in model.rows),
        "a reference has no type": any(
            not {reference.type, reference.target} <= types.keys() for reference in references
        ),
        "it cites an exchange that it lacks": any(not 0 <= n < len(model.exchanges) for n in ordinals),
    }
    for problem, found in problems.items():
        if found:
            raise ValueError(problem)
