"""Play one dialogue over every surface, and demand the same answers and the same state from each.

    answers = same_everywhere(twin, ("POST", "/posts", {"title": "Tide"}), ("GET", "/posts/7"))

A step is the arguments of `Episode.request`: method, target, and perhaps a body and headers.
"""

from contextlib import ExitStack

import httpx

from tracetwin.capture import GUARD_HEADER, call_headers, decode_body, encode_body
from tracetwin.core.messages import Call
from tracetwin.routes import to_arguments
from tracetwin.testing.transport import Transport
from tracetwin.values.data import ABSENT, Blank, equal
from tracetwin.values.text import parse_query

_OF_THE_WIRE = (
    "content-type",
    "content-length",
    "cache-control",
    "tracetwin-refusal",
    "tracetwin-source",
    GUARD_HEADER,
)


def client_of(episode, base_url=None):
    """An HTTP client. At the recorded origin, which is the default, links come back as they were recorded."""
    return httpx.Client(transport=Transport(episode), base_url=base_url or episode._model.origin)


def rpc(client, path, method, params=None, **more):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
    return client.post(path, json=message, **more).json()


def same_everywhere(twin, *steps, **options):
    """The answers, as Python gives them. `options` are those of `Twin.episode`."""
    episodes = direct, by_tool, over_http, over_mcp = [twin.episode(**options) for _ in range(4)]
    answers = []
    with ExitStack() as stack:
        http, mcp = (stack.enter_context(client_of(episode)) for episode in (over_http, over_mcp))
        for step in steps:
            answers.append(answer := direct.request(*step))
            expected = _essence(answer)
            _assert_same("HTTP", step, _over_http(http, *step), expected)
            if use := _as_tool_call(by_tool, *step):
                if _is_the_callers_fault(by_tool, use, answer):
                    expected = [400, "bad-arguments"]
                _assert_same("A tool", step, _essence(by_tool.call(*use)), expected)
                _assert_same("MCP", step, _over_mcp(mcp, *use), expected)
            else:  # no tool can say it, so these two keep in step by their routes
                by_tool.request(*step)
                over_mcp.request(*step)
    assert all(equal(episode.state(), direct.state()) for episode in episodes), "The states differ."
    return answers


def _is_the_callers_fault(episode, use, answer):
    tool = episode._tools[use[0]]
    return (tool.strict or (answer.refusal and answer.status == 501)) and tool.breach(use[1])


def _assert_same(surface, step, found, expected):
    assert equal(found, expected), f"{surface} answers {step} with {found}, and Python with {expected}."


def _essence(answer):
    if answer.refusal:
        return [answer.status, answer.refusal.code]
    return _summary(answer.status, answer.source, answer.content_type, answer.body, answer.headers)


def _summary(status, source, content_type, body, headers):
    headers = {name: value for name, value in headers.items() if name not in _OF_THE_WIRE}
    return [status, source, content_type, None if isinstance(body, Blank) else body, headers]


def _over_http(client, method, target, body=ABSENT, headers=None):
    sent = httpx.Headers(headers)
    if body is not ABSENT:
        sent.setdefault("content-type", "application/json")
    content = encode_body(sent.get("content-type", ""), body)
    response = client.request(method, target, content=content, headers=sent)
    source, content_type = response.headers["tracetwin-source"], response.headers.get("content-type", "")
    if source == "refused":
        return [response.status_code, response.json()["code"]]
    received = decode_body(content_type, response.content)
    return _summary(response.status_code, source, content_type, received, response.headers)


def _as_tool_call(episode, method, target, body=ABSENT, headers=None):
    path, _, query = target.partition("?")
    call = Call(method, path, parse_query(query), body, call_headers((headers or {}).items()))
    match = episode._model.router.match(call)
    tool = episode._tools.get(match[0].tool) if match else None
    if tool is None or call.headers.keys() - {"content-type", *tool.headers}:
        return None
    arguments = to_arguments(tool.route, call, query=tool.query, headers=tool.headers)
    if tool.defaults and tool.to_call(arguments).body != body:
        return None
    return (tool.name, arguments) if arguments.keys() <= tool.input_schema["properties"].keys() else None


def _over_mcp(client, name, arguments):
    result = rpc(client, "/mcp", "tools/call", {"name": name, "arguments": arguments})["result"]
    content = result["structuredContent"]
    if result["isError"]:
        return [content["error"]["status"], content["error"]["code"]]
    source, headers = content["state"]["source"], content.get("headers", {})
    return _summary(content["status"], source, content["content_type"], content["body"], headers)
