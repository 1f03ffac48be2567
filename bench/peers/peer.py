"""The benchmark's peer on the official Python SDK. Usage: peer.py ROOT (stdio | json) TOOLS"""

import json
import socket
import sys
from pathlib import Path

import anyio
import mcp_types as types
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

ROOT, STYLE = Path(sys.argv[1]), sys.argv[2]
TOOLS = [types.Tool.model_validate(tool) for tool in json.loads(Path(sys.argv[3]).read_text())]


async def list_tools(*_: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=TOOLS)


async def cat(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
    real = (ROOT / (params.arguments or {})["path"]).resolve()
    if not real.is_relative_to(ROOT):
        raise ValueError("outside the root")
    return types.CallToolResult(content=[types.TextContent(text=real.read_text())])


server = Server("peer", on_list_tools=list_tools, on_call_tool=cat)


async def serve_stdio() -> None:
    async with stdio_server() as (requests, replies):
        await server.run(requests, replies, server.create_initialization_options())


if STYLE == "stdio":
    anyio.run(serve_stdio, backend_options={"use_uvloop": True})
else:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    app = server.streamable_http_app(json_response=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
