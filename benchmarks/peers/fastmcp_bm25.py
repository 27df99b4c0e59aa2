"""FastMCP's BM25 tool search on stdio or HTTP: python fastmcp_bm25.py TOOL_LIST K [--port N]"""

import json
import sys
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.server.transforms.search import BM25SearchTransform
from fastmcp.tools import Tool


def main(path: Path, k: int, port: int | None) -> None:
    server = FastMCP("fastmcp-bm25", transforms=[BM25SearchTransform(max_results=k)])
    for tool in json.loads(path.read_bytes())["tools"]:
        server.add_tool(Tool(name=tool["name"], description=tool.get("description"), parameters=tool["inputSchema"]))
    http = {"transport": "http", "host": "127.0.0.1", "port": port} if port else {}
    server.run(show_banner=False, log_level="ERROR", **http)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[-1]) if "--port" in sys.argv else None)
