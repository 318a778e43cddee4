"""Tools and their answers in MCP's shapes."""

from collections.abc import Iterable

import msgspec

from tracetwin.capture import GUARD_HEADER
from tracetwin.core.messages import Answer
from tracetwin.engine.catalog import Tool
from tracetwin.engine.faults import NO_ANSWER
from tracetwin.serve.links import Links
from tracetwin.values.data import Blank, JsonObject
from tracetwin.values.limits import DISCOVERY_BUDGET_BYTES, KIB


def encode_tools(tools: Iterable[Tool]) -> bytes:
    return msgspec.json.encode([_describe(tool) for tool in tools])


def over_budget(encoded_tools: bytes) -> str | None:
    if len(encoded_tools) <= DISCOVERY_BUDGET_BYTES:
        return None
    return (
        f"The tool list takes {len(encoded_tools) // KIB} KiB, and the discovery budget is "
        f"{DISCOVERY_BUDGET_BYTES // KIB} KiB. Choose a subset with --tools, such as --tools '*users*'."
    )


def tool_result(answer: Answer, links: Links) -> JsonObject:
    """The application's own errors are answers. Only a refusal, or silence, is a tool error."""
    if answer.refusal:
        return _error(answer.refusal.code, answer.refusal.message, answer.status, links)
    if answer.status == NO_ANSWER:
        return _error("no-answer", "The connection closed before an answer came.", NO_ANSWER, links)
    content = {
        "status": answer.status,
        "content_type": answer.content_type,
        "body": None if isinstance(answer.body, Blank) else answer.body,
        "replay": {"record_ordinal": answer.ordinal, "exact_match": answer.exact_match},
        "state": {"source": answer.source, **answer.provenance},
    }
    # Bodies and headers are rewritten apart, so that no link is rewritten twice.
    encoded = links.outward(msgspec.json.encode(content))
    if answer.headers:
        headers = links.outward_headers(answer.headers)
        headers.pop(GUARD_HEADER, None)
        encoded = b'%b,"headers":%b}' % (encoded[:-1], msgspec.json.encode(headers))
    return _result(encoded, is_error=False)


def _error(code: str, message: str, status: int, links: Links) -> JsonObject:
    error = {"error": {"code": code, "message": message, "status": status}}
    return _result(links.outward(msgspec.json.encode(error)), is_error=True)


def _result(encoded: bytes, *, is_error: bool) -> JsonObject:
    return {
        "content": [{"type": "text", "text": encoded.decode()}],
        "structuredContent": msgspec.Raw(encoded),
        "isError": is_error,
    }


def _describe(tool: Tool) -> JsonObject:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.input_schema,
        "annotations": {
            "readOnlyHint": tool.read_only,
            "destructiveHint": tool.destructive,
            "idempotentHint": tool.idempotent,
            "openWorldHint": False,
        },
    }
