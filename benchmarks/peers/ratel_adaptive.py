"""Ratel's adaptive ranking. Reads {tools, requests, sequences} on stdin, and prints each sequence's first hits.

A sequence is a list of [query, tool]: a search, and the call that followed it and returned normally.
"""

import asyncio
import json
import sys
from typing import Any

from ratel_ai import ExecutableTool, IntentGraph, ToolCatalog


async def first_hits(tools: list[dict[str, Any]], sequence: list[list[str]], requests: list[str]) -> list[str | None]:
    catalog = ToolCatalog()
    await catalog.register(
        ExecutableTool(
            id=tool["name"],
            name=tool["name"],
            description=tool["description"],
            input_schema=tool["inputSchema"],
            execute=lambda _: {"ok": True},
        )
        for tool in tools
    )
    catalog.experimental_enable_adaptive_ranking(IntentGraph())
    for query, name in sequence:
        catalog.search(query, 5, origin="agent")
        await catalog.invoke(name, {})
    return [next((hit.tool_id for hit in catalog.search(request, 5)), None) for request in requests]


if __name__ == "__main__":
    given = json.load(sys.stdin)
    print(json.dumps([asyncio.run(first_hits(given["tools"], one, given["requests"])) for one in given["sequences"]]))
