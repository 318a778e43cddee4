"""JSON-RPC 2.0, as MCP and the data plane use it."""

import json
from contextlib import suppress
from typing import NamedTuple

import msgspec

from tracetwin.values.data import Json, JsonObject, UnusableJsonError, loads
from tracetwin.values.limits import MAX_DEPTH

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

# A message wraps a body or a state document in levels of its own.
_MESSAGE_DEPTH = MAX_DEPTH + 12

# A decimal makes `int` fail, and so goes the slow way, which checks that it is kept exactly.
_WITHOUT_DECIMALS = msgspec.json.Decoder(float_hook=int)


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Json = None, *, status: int = 400) -> None:
        super().__init__(message)
        self.code, self.data, self.status = code, data, status

    def reply(self, id: Json) -> JsonObject:
        error = {"code": self.code, "message": str(self)} | ({} if self.data is None else {"data": self.data})
        return {"jsonrpc": "2.0", "id": id, "error": error}


class Message(NamedTuple):
    id: str | int | None  # None for a notification
    method: str
    params: Json
    flaw: UnusableJsonError | None  # why the values in it cannot be kept


def decode(raw: bytes) -> tuple[Json, UnusableJsonError | None]:
    """JSON that cannot be kept is still read, so that the refusal reaches the caller under its own id."""
    if _is_harmless(raw):
        with suppress(msgspec.DecodeError, ValueError):
            return _WITHOUT_DECIMALS.decode(raw), None
    try:
        return loads(raw, max_depth=_MESSAGE_DEPTH), None
    except UnusableJsonError as flaw:
        try:
            return json.loads(raw), flaw
        except (ValueError, RecursionError):
            raise RpcError(PARSE_ERROR, f"The message cannot be read: {flaw}.") from None


def _is_harmless(raw: bytes) -> bool:
    """Whether a message is too flat and plain to fail the checks that make `loads` slow."""
    return raw.count(b"{") + raw.count(b"[") < MAX_DEPTH and b"__proto__" not in raw and b"\\u" not in raw


def read_message(value: Json, flaw: UnusableJsonError | None) -> Message:
    if not isinstance(value, dict) or value.get("jsonrpc") != "2.0" or type(value.get("method")) is not str:
        raise RpcError(INVALID_REQUEST, 'Send one object with "jsonrpc": "2.0" and a "method".')
    if "id" in value and id_of(value) is None:
        raise RpcError(INVALID_REQUEST, 'An "id" is text or a whole number.')
    params = value.get("params")
    return Message(value.get("id"), value["method"], {} if params is None else params, flaw)


def id_of(value: Json) -> str | int | None:
    id = value.get("id") if isinstance(value, dict) else None
    return id if type(id) is int or (type(id) is str and id.isprintable()) else None


def result(id: Json, value: Json) -> JsonObject:
    return {"jsonrpc": "2.0", "id": id, "result": value}
