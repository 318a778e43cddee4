"""The AgentEnv protocol: a card, and JSON-RPC methods that get, replace and reset the state."""

from tracetwin.core.errors import StateError
from tracetwin.engine.episode import Episode
from tracetwin.serve import rpc
from tracetwin.serve.data_parts import document_in
from tracetwin.serve.rpc import Message, RpcError
from tracetwin.serve.settings import Settings
from tracetwin.serve.wire import Response, json_response
from tracetwin.values.data import JsonObject, quoted

CARD_PATH = "/.well-known/agent-env.json"
RPC_PATH = "/agentenv"
MCP_PATH = "/mcp"

_METHODS = ("data/reset", "data/add", "data/get")
_FAILED = -32000


def card(name: str) -> JsonObject:
    """Clients append its paths to the URL that they were given, so they hold no episode's prefix."""
    return {
        "name": name,
        "protocolVersion": "1.0",
        "url": RPC_PATH,
        "preferredTransport": "JSONRPC",
        "additionalInterfaces": [{"url": MCP_PATH, "transport": "mcp"}],
        "capabilities": {"operations": _METHODS},
    }


def answer_rpc(episode: Episode, raw: bytes, settings: Settings) -> Response:
    """The protocol sends its errors with status 200."""
    value = None
    try:
        value, flaw = rpc.decode(raw)
        message = rpc.read_message(value, flaw)
        return json_response(rpc.result(message.id, _perform(episode, message, settings)))
    except RpcError as error:
        return json_response(error.reply(rpc.id_of(value)))


def _perform(episode: Episode, message: Message, settings: Settings) -> JsonObject:
    if message.method not in _METHODS:
        text = f"There is no method {quoted(message.method)}. The methods: {', '.join(_METHODS)}."
        raise RpcError(rpc.METHOD_NOT_FOUND, text)
    if not isinstance(message.params, dict):
        raise _invalid('"params" must be an object.')
    if message.method == "data/get":
        return {"parts": [{"kind": "data", "data": episode.state()}]}
    if message.method == "data/reset":
        episode.reset()
        return {}
    parts = message.params.get("parts")
    if not (isinstance(parts, list) and parts and all(isinstance(part, dict) for part in parts)):
        raise _invalid('data/add needs "parts", an array of one or more objects.')
    try:
        if message.flaw:
            raise StateError(f"The state document cannot be kept: {message.flaw}.")
        episode.load(document_in(parts, settings))
    except StateError as error:
        raise RpcError(_FAILED, str(error), {"code": "add_failed"}) from None
    return {}


def _invalid(detail: str) -> RpcError:
    return RpcError(rpc.INVALID_PARAMS, "invalid_request", {"detail": detail})
