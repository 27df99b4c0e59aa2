"""FastMCP's BM25 tool search on stdio: python fastmcp_bm25.py TOOL_LIST K"""

import json
import sys
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.server.transforms.search import BM25SearchTransform
from fastmcp.tools import Tool


def main(path: Path, k: int) -> None:
    server = FastMCP("fastmcp-bm25", transforms=[BM25SearchTransform(max_results=k)])
    for tool in json.loads(path.read_bytes())["tools"]:
        server.add_tool(Tool(name=tool["name"], description=tool.get("description"), parameters=tool["inputSchema"]))
    server.run(show_banner=False, log_level="ERROR")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
