"""Ratel's own search tool, with its default BM25, on stdio: python ratel_bm25.py TOOL_LIST

Ratel's Python package is a library, so the MCP SDK's low-level server carries it. No output schema is declared,
which spares Ratel the time that the client would take to check each result.
"""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from ratel_ai import ExecutableTool, ToolCatalog, search_capabilities_tool


async def main(path: Path) -> None:
    catalog = ToolCatalog()
    await catalog.register(
        ExecutableTool(
            id=tool["name"],
            name=tool["name"],
            description=tool.get("description") or "",
            input_schema=tool["inputSchema"],
            execute=lambda _: None,
        )
        for tool in json.loads(path.read_bytes())["tools"]
    )
    search = search_capabilities_tool(catalog)
    listed = types.Tool(name=search.name, description=search.description, input_schema=search.input_schema)

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[listed])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        found = await search.execute(params.arguments)
        return types.CallToolResult(content=[types.TextContent(text=json.dumps(found))], structured_content=found)

    server = Server("ratel-bm25", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
