"""Plays the episodes of `rsta play --http --port PORT` from a shell, one command for each call.

    python benchmarks/play.py PORT tools [PAGE]               the instructions, and the tools with their schemas
    python benchmarks/play.py PORT next_task                  the user's request
    python benchmarks/play.py PORT TOOL '{"name": "value"}'   any other call; `-` reads its arguments from stdin

When the tools change, it prints those that are new and names those that are gone. It needs only the standard library.
"""

import json
import sys
from http.client import HTTPConnection
from typing import Any

_VERSION = "2026-07-28"
_PAGE = 24_000
"""Characters. A model's shell often cuts longer output short."""
_META = {
    "io.modelcontextprotocol/protocolVersion": _VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": {"name": "shell", "version": "1"},
}


def send(port: int, method: str, **params: Any) -> Any:
    """The result of one MCP request."""
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
    headers |= {"mcp-protocol-version": _VERSION, "mcp-method": method}
    headers |= {"mcp-name": params["name"]} if "name" in params else {}
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": _META}}
    connection = HTTPConnection("127.0.0.1", port)
    try:
        connection.request("POST", "/mcp", json.dumps(request), headers)
        body = connection.getresponse().read()
    except (OSError, ValueError) as error:
        raise SystemExit(f"No answer from port {port} ({error}). Is `rsta play --http` running there?") from None
    finally:
        connection.close()
    events = [line[5:] for line in body.splitlines() if line.startswith(b"data:")]
    answer = json.loads(events[-1] if events else body)
    if "error" in answer:
        raise SystemExit(answer["error"]["message"])
    return answer["result"]


def tools_at(port: int) -> dict[str, str]:
    """By name, each tool as one line of what a model would read."""
    return {
        tool["name"]: json.dumps(
            {key: tool.get(key) for key in ("name", "description", "inputSchema")},
            separators=(",", ":"),
            ensure_ascii=False,
        )
        for tool in send(port, "tools/list")["tools"]
    }


def print_tools(port: int, page: int) -> None:
    pages = [send(port, "server/discover")["instructions"] + "\n"]
    for line in tools_at(port).values():
        if len(pages[-1]) + len(line) > _PAGE:
            pages.append(line)
        else:
            pages[-1] += f"\n{line}"
    if not 1 <= page <= len(pages):
        raise SystemExit(f"There are only the pages 1 to {len(pages)}.")
    print(pages[page - 1])
    if page < len(pages):
        print(f"That is page {page} of {len(pages)}. For the next: tools {page + 1}")


def call(port: int, name: str, text: str) -> None:
    try:
        arguments = json.loads(sys.stdin.read() if text == "-" else text)
    except ValueError as error:
        raise SystemExit(f"The arguments are no JSON ({error}), and nothing was sent.") from None
    if not isinstance(arguments, dict):
        raise SystemExit('The arguments must be an object, as in \'{"name": "value"}\'. Nothing was sent.')
    before = tools_at(port)
    result = send(port, "tools/call", name=name, arguments=arguments)
    answer, *notices = (block["text"] for block in result["content"])
    print(f"Error: {answer}" if result.get("isError") else answer)
    if notices:
        after = tools_at(port)
        if gone := [name for name in before if name not in after]:
            print(f"These tools are gone: {', '.join(gone)}.")
        if new := "\n".join(line for name, line in after.items() if before.get(name) != line):
            print(f"New tools:\n{new}" if len(new) <= _PAGE else "Many tools are new. List them with: tools")


def main(arguments: list[str]) -> None:
    match arguments:
        case [port, "tools", *page] if "".join([port, *page]).isdecimal():
            print_tools(int(port), int(page[0]) if page else 1)
        case [port, name, *rest] if port.isdecimal() and len(rest) <= 1:
            call(int(port), name, rest[0] if rest else "{}")
        case _:
            raise SystemExit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
