"""Reading an OpenAPI document, version 2 or 3, for what it suggests. No reference outside it is followed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tracetwin.core.errors import CaptureError
from tracetwin.core.route import Route
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, is_scalar

_METHODS = ("get", "post", "put", "patch", "delete")
_PARAMETER = re.compile(r"\{([^{}/+]+)\}")
_FORM = "application/x-www-form-urlencoded"
_DEEPEST = 4  # schemas may hold themselves
_MOST_SCHEMAS = 2000  # of one operation


@dataclass(frozen=True)
class Described:
    """An operation. A slot is `/path/NAME`, `/query/NAME`, or `/body` and a pointer into it."""

    route: Route
    description: str = ""
    slots: dict[str, JsonObject] = field(default_factory=dict)  # each with its JSON Schema
    required: tuple[str, ...] = ()
    fixed: JsonObject = field(default_factory=dict)  # the body and headers that every call starts from
    shows: str = ""  # the name of the type that it answers with


def read_document(path: Path) -> JsonObject:
    """The document as JSON values, from JSON or YAML."""
    import yaml

    try:
        text = path.read_text(encoding="utf-8-sig")
        document = json.loads(text) if text.lstrip().startswith("{") else _from_yaml(text)
    except OSError as error:
        raise CaptureError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, TypeError, RecursionError, yaml.YAMLError) as error:
        raise CaptureError(
            f"{path} is neither JSON nor YAML: {' '.join(str(error).split())[:200]}."
        ) from None
    if not isinstance(document, dict) or not ({"openapi", "swagger"} & document.keys()):
        raise CaptureError(f'{path} is not an OpenAPI document: it has no "openapi" or "swagger" member.')
    if not isinstance(document.get("paths"), dict):
        raise CaptureError(f'{path} describes no routes: it has no "paths".')
    return document


def operations_in(document: JsonObject) -> list[Described]:
    found = []
    for path, item in document["paths"].items():
        item = _followed(document, item)
        for method in _METHODS if path.startswith("/") else ():
            if isinstance(item.get(method), dict):
                found.append(_Operation(document, item, item[method]).described(method.upper(), path))
    return found


def _from_yaml(text: str) -> Json:
    import yaml

    loaded, budget = yaml.safe_load(text), 20 * len(text) + 1000

    def plain(value: Json) -> Json:
        """Dates and numbers as names become text. Aliases may not multiply the document without end."""
        nonlocal budget
        if (budget := budget - 1) < 0:
            raise ValueError("its aliases expand too far")
        if isinstance(value, dict):
            return {str(name): plain(member) for name, member in value.items()}
        if isinstance(value, list):
            return list(map(plain, value))
        return value if value is None or is_scalar(value) else str(value)

    return plain(loaded)


def _followed(document: JsonObject, value: Json) -> JsonObject:
    """What a reference into the document leads to. Any other, and anything but an object, says nothing."""
    for _ in range(10):
        target = value.get("$ref") if isinstance(value, dict) else None
        if not isinstance(target, str):
            return value if isinstance(value, dict) else {}
        value = pointers.get(document, unquote(target[1:])) if target.startswith("#/") else {}
    return {}


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


class _Operation:
    def __init__(self, document: JsonObject, item: JsonObject, operation: JsonObject) -> None:
        self._document, self._item, self._operation = document, item, operation
        self._schemas_left = _MOST_SCHEMAS

    def described(self, method: str, path: str) -> Described:
        template = self._base_path() + path
        names = tuple(_PARAMETER.findall(template))
        slots: dict[str, JsonObject] = {pointers.child("/path", name): {} for name in names}
        required = list(slots)
        fixed: JsonObject = {}
        body, media_type = self._request_body()
        for parameter in self._parameters():
            place, name = parameter.get("in"), str(parameter.get("name"))
            schema = self._schema(parameter.get("schema", parameter))
            if isinstance(parameter.get("description"), str):
                schema["description"] = parameter["description"]
            if place == "body":
                body = schema
            elif place == "formData":
                body, media_type = {"type": "object"}, _FORM
            if place in ("query", "formData") or (place == "path" and name in names):
                slot = pointers.child("/body" if place == "formData" else f"/{place}", name)
                slots[slot] = schema
                required += [slot] if parameter.get("required") and place != "path" else []
        if body.get("type") == "object":
            fixed = {"body": {}} | ({"headers": {"content-type": _FORM}} if media_type == _FORM else {})
            slots |= dict(member_slots("/body", body))
            required += [pointers.child("/body", name) for name in body.get("required", ())]
        texts = (self._operation.get(member) for member in ("summary", "description"))
        description = next((text for text in texts if isinstance(text, str) and text), "")
        route = Route(f"{method} {template}", method, template, names)
        return Described(route, description, slots, tuple(required), fixed)

    def _base_path(self) -> str:
        server = next(iter(_listed(self._document.get("servers"))), None)
        base = server.get("url") if isinstance(server, dict) else self._document.get("basePath")
        try:
            path = urlsplit(base).path.rstrip("/") if isinstance(base, str) else ""
        except ValueError:
            return ""
        return path if path.startswith("/") and "{" not in path else ""

    def _parameters(self) -> Iterator[JsonObject]:
        for holder in (self._item, self._operation):
            yield from (_followed(self._document, value) for value in _listed(holder.get("parameters")))

    def _request_body(self) -> tuple[JsonObject, str]:
        content = _followed(self._document, self._operation.get("requestBody")).get("content")
        usable = (
            [name for name in content if "json" in name or name == _FORM] if isinstance(content, dict) else []
        )
        if not isinstance(content, dict) or not usable:
            return {}, ""
        media_type = min(usable, key=lambda name: name == _FORM)
        return self._schema(_followed(self._document, content[media_type]).get("schema")), media_type

    def _schema(self, given: Json, depth: int = 0) -> JsonObject:
        """A plain schema: no references, one type, `allOf` merged, and of alternatives the first."""
        self._schemas_left -= 1
        given = _followed(self._document, given) if depth <= _DEEPEST and self._schemas_left > 0 else {}
        alternatives = [*_listed(given.get("oneOf")), *_listed(given.get("anyOf"))]
        parts = [
            *_listed(given.get("allOf")),
            *[part for part in alternatives if part != {"type": "null"}][:1],
        ]
        members = given.get("properties") if isinstance(given.get("properties"), dict) else {}
        properties = {name: self._schema(member, depth + 1) for name, member in (members or {}).items()}
        required = _listed(given.get("required"))
        schema: JsonObject = {}
        for part in (self._schema(part, depth + 1) for part in parts):
            schema |= part
            properties, required = (
                part.get("properties", {}) | properties,
                [*part.get("required", ()), *required],
            )
        types = [
            name for name in _listed(given.get("type")) or [given.get("type")] if name not in (None, "null")
        ]
        schema |= {"type": str(types[0])} if types else {}
        schema |= {
            name: given[name]
            for name in ("default", "example", "minimum", "maximum")
            if is_scalar(given.get(name))
        }
        schema |= {
            name: given[name] for name in ("format", "description") if isinstance(given.get(name), str)
        }
        schema |= {"readOnly": True} if given.get("readOnly") is True else {}
        if choices := list(filter(is_scalar, _listed(given.get("enum")))):
            schema["enum"] = choices
        if "items" in given:
            schema |= {"type": "array", "items": self._schema(given["items"], depth + 1)}
        if properties := {name: member for name, member in properties.items() if not member.get("readOnly")}:
            wanted = [name for name in properties if name in required]
            schema |= {"type": "object", "properties": properties, "required": wanted}
        return schema


def member_slots(slot: str, schema: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    """The slots inside one, with `*` for the elements of an array."""
    inner = {pointers.child(slot, name): member for name, member in schema.get("properties", {}).items()}
    for at, member in (inner | ({f"{slot}/*": schema["items"]} if "items" in schema else {})).items():
        yield at, member
        yield from member_slots(at, member)
