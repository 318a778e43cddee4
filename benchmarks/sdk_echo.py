"""The MCP SDK's low-level server with one echo tool, in its cheapest mode: stateless, with JSON replies."""

import sys
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server


async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool(name="echo", input_schema={"type": "object"})])


async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=(params.arguments or {})["text"])])


server = Server("echo", on_list_tools=list_tools, on_call_tool=call_tool)
application = server.streamable_http_app(json_response=True, stateless_http=True)
uvicorn.run(application, port=int(sys.argv[1]), log_level="error", access_log=False)
