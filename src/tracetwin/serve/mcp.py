"""The tools-only subset of MCP, with plain JSON replies and no sessions.

Up to 2025-11-25 a client opens with `initialize`. From 2026-07-28 there is no opening: each request names its
revision in `_meta`, and over HTTP repeats that, its method and its tool in headers.
"""

import base64
from collections.abc import Mapping
from functools import cached_property
from importlib.metadata import version

import msgspec

from tracetwin.engine.answering import unusable_body
from tracetwin.engine.catalog import Tool
from tracetwin.engine.episode import Episode
from tracetwin.serve import rpc
from tracetwin.serve.links import Links
from tracetwin.serve.rpc import Message, RpcError
from tracetwin.serve.tool_results import encode_tools, over_budget, tool_result
from tracetwin.serve.wire import Response, json_response
from tracetwin.values.data import Json, JsonObject, UnusableJsonError, quoted

OLD_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
NEW_REVISION = "2026-07-28"
REVISIONS = (NEW_REVISION, *reversed(OLD_REVISIONS))

_REVISION = "io.modelcontextprotocol/protocolVersion"
_CLIENT_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
_SERVER_INFO = "io.modelcontextprotocol/serverInfo"
_HEADER_MISMATCH = -32020
_UNSUPPORTED_REVISION = -32022
_NEVER_CACHE = {"ttlMs": 0, "cacheScope": "private"}
_MAX_BATCH = 100

Headers = Mapping[str, str] | None  # None over stdio


class Mcp:
    """Answers MCP messages for any episode that offers these tools."""

    def __init__(self, name: str, tools: Mapping[str, Tool]) -> None:
        self._info = {"name": name, "version": version("tracetwin")}
        self._tools = tools

    @cached_property
    def _encoded_tools(self) -> bytes:
        return encode_tools(self._tools.values())

    @property
    def budget_problem(self) -> str | None:
        return over_budget(self._encoded_tools)

    def handle(self, episode: Episode, raw: bytes, headers: Headers, links: Links) -> Response:
        try:
            value, flaw = rpc.decode(raw)
        except RpcError as error:
            return error_response(error)
        # Only 2025-03-26 has batches. It is also the revision of a client that names none.
        may_batch = (headers or {}).get("mcp-protocol-version", "2025-03-26") == "2025-03-26"
        if not (isinstance(value, list) and may_batch and 0 < len(value) <= _MAX_BATCH):
            return self._handle_one(episode, value, flaw, headers, links)
        responses = [self._handle_one(episode, message, flaw, headers, links) for message in value]
        replies = [msgspec.Raw(response.body) for response in responses if response.body]
        response = json_response(replies) if replies else Response(202)
        response.delay = sum(answered.delay for answered in responses)
        return response

    def _handle_one(
        self, episode: Episode, value: Json, flaw: UnusableJsonError | None, headers: Headers, links: Links
    ) -> Response:
        if isinstance(value, dict) and "method" not in value and value.keys() & {"result", "error"}:
            return Response(202)  # a reply, though this server asks nothing
        try:
            message = rpc.read_message(value, flaw)
            if message.id is None:
                return Response(202)
            if not isinstance(message.params, dict):
                raise RpcError(rpc.INVALID_PARAMS, '"params" must be an object.')
            new_style = _is_new_style(message, headers)
            if new_style:
                _check_envelope(message, headers)
            if message.method == "tools/call":
                result, delay = self._call(episode, message, links)
            else:
                result, delay = self._new(message) if new_style else self._old(message), 0.0
        except RpcError as error:
            return error_response(error, rpc.id_of(value))
        if new_style:
            result |= {"resultType": "complete", "_meta": {_SERVER_INFO: self._info}}
        response = json_response(rpc.result(message.id, result))
        response.delay = delay
        return response

    def _old(self, message: Message) -> JsonObject:
        if message.method == "initialize":
            asked = message.params.get("protocolVersion")
            agreed = asked if asked in OLD_REVISIONS else OLD_REVISIONS[-1]
            return {"protocolVersion": agreed, "capabilities": {"tools": {}}, "serverInfo": self._info}
        if message.method == "ping":
            return {}
        if message.method == "tools/list":
            return self._list()
        raise _no_method(message, 200)

    def _new(self, message: Message) -> JsonObject:
        if message.method == "server/discover":
            return {"supportedVersions": REVISIONS, "capabilities": {"tools": {}}} | _NEVER_CACHE
        if message.method == "tools/list":
            return self._list() | _NEVER_CACHE
        raise _no_method(message, 404)

    def _list(self) -> JsonObject:
        if problem := self.budget_problem:
            raise RpcError(rpc.INTERNAL_ERROR, problem, status=200)
        return {"tools": msgspec.Raw(self._encoded_tools)}

    def _call(self, episode: Episode, message: Message, links: Links) -> tuple[JsonObject, float]:
        name, arguments = message.params.get("name"), message.params.get("arguments")
        if not isinstance(name, str):
            raise RpcError(rpc.INVALID_PARAMS, 'tools/call needs the "name" of a tool.', status=200)
        if message.flaw:
            answer, delay = episode._refuse(name, None, unusable_body(message.flaw))
        else:
            answer, delay = episode._use(name, {} if arguments is None else links.inward(arguments))
        if answer.refusal and answer.refusal.code == "no-tool":
            raise RpcError(rpc.INVALID_PARAMS, answer.refusal.message, status=200)
        return tool_result(answer, links), delay


def error_response(error: RpcError, id: str | int | None = None) -> Response:
    """Where JSON-RPC has a null id, MCP has none."""
    reply = error.reply(id)
    if id is None:
        del reply["id"]
    return json_response(reply, error.status)


def _no_method(message: Message, status: int) -> RpcError:
    text = f"This server has no method {quoted(message.method)}. It offers tools only."
    return RpcError(rpc.METHOD_NOT_FOUND, text, status=status)


def _is_new_style(message: Message, headers: Headers) -> bool:
    meta = message.params.get("_meta")
    if isinstance(meta, dict) and _REVISION in meta:
        return meta[_REVISION] not in OLD_REVISIONS
    return bool(headers and headers.get("mcp-protocol-version", OLD_REVISIONS[0]) not in OLD_REVISIONS)


def _check_envelope(message: Message, headers: Headers) -> None:
    meta = message.params.get("_meta")
    meta = meta if isinstance(meta, dict) else {}
    revision = meta.get(_REVISION)
    if not isinstance(revision, str) or not isinstance(meta.get(_CLIENT_CAPABILITIES), dict):
        raise RpcError(rpc.INVALID_PARAMS, f"_meta needs {_REVISION} and {_CLIENT_CAPABILITIES}.")
    if headers is not None:
        _check_header(headers, "mcp-protocol-version", revision)
        _check_header(headers, "mcp-method", message.method)
        if message.method == "tools/call":
            _check_header(headers, "mcp-name", message.params.get("name"))
    if revision != NEW_REVISION:
        data = {"supported": REVISIONS, "requested": revision.encode(errors="replace").decode()}
        raise RpcError(_UNSUPPORTED_REVISION, f"The revision {quoted(revision)} is not served.", data)


def _check_header(headers: Mapping[str, str], name: str, expected: Json) -> None:
    sent = headers.get(name)
    if sent is None or _header_text(sent.strip()) != expected:
        message = f"The header {name} is {quoted(sent)}, but the body says {quoted(expected)}."
        raise RpcError(_HEADER_MISMATCH, message)


def _header_text(value: str) -> str:
    if not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        return base64.b64decode(value[len("=?base64?") : -2], validate=True).decode()
    except ValueError:
        return value
