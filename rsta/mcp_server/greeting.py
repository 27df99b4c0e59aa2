"""The instructions that a client gets when it connects: rsta's own, then each upstream server's."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import anyio.to_thread
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext

from rsta.candidates.sources import Sources
from rsta.sources.tools.tool_servers import ToolServer

WAIT_SECONDS = 4.0
"""From rsta's start. Clients give up on a server that is slow to greet them."""
_LONGEST_INSTRUCTIONS = 20_000


class Greeting:
    """Middleware, since the SDK fixes a server's instructions before any upstream has answered."""

    def __init__(self, sources: Sources, own: Callable[[], str]) -> None:
        self._sources, self._servers, self._own = sources, sources.servers, own
        self._deadline = time.monotonic() + WAIT_SECONDS
        self._missed: set[ToolServer] = set()

    async def __call__(self, ctx: ServerRequestContext[Any], call_next: CallNext) -> HandlerResult:
        result = await call_next(ctx)
        if ctx.method not in ("initialize", "server/discover") or not isinstance(result, dict):
            return result
        return result | {"instructions": await anyio.to_thread.run_sync(self._instructions)}

    def missed(self) -> str:
        """The instructions of servers that came up after some client was greeted. MCP cannot send them again."""
        return _instructions_of(server for server in self._servers if server in self._missed)

    def _instructions(self) -> str:
        self._sources.wait_for_servers(self._deadline)
        self._missed.update(server for server in self._servers if server.answered_at is None)
        return self._own() + _instructions_of(self._servers)


def _instructions_of(servers: Iterable[ToolServer]) -> str:
    """What the servers themselves tell an agent, each under its name."""
    return "".join(
        f"\n\nInstructions of the server {server.name}:\n{text[:_LONGEST_INSTRUCTIONS]}"
        for server in servers
        if (text := server.runner.instructions.strip())
    )
