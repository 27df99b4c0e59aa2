"""Tells clients of both protocol families when the passed-through tools have changed."""

import asyncio
from contextlib import suppress
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from rsta.candidates.sources import Sources
from rsta.mcp_server.running import is_modern, session_of

_MOST_WATCHERS = 1_000


class Changes:
    def __init__(self, sources: Sources) -> None:
        self._bus = InMemorySubscriptionBus()
        self._handler = ListenHandler(self._bus)
        self._sessions: dict[str | None, ServerSession] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        sources.subscribe(self._changed)

    def watch(self, context: ServerRequestContext[Any]) -> None:
        """Only a client that has the list needs to hear that it changed."""
        self._loop = asyncio.get_running_loop()
        if not is_modern(context):
            self._sessions[session_of(context)] = context.session
            if len(self._sessions) > _MOST_WATCHERS:
                del self._sessions[next(iter(self._sessions))]

    async def listen(
        self, context: ServerRequestContext[Any], params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        self._loop = asyncio.get_running_loop()
        return await self._handler(context, params)

    def _changed(self) -> None:
        if self._loop and self._loop.is_running():
            asyncio.run_coroutine_threadsafe(self._announce(), self._loop)

    async def _announce(self) -> None:
        await self._bus.publish(ToolsListChanged())
        for session in list(self._sessions.values()):
            with suppress(Exception), anyio.move_on_after(1):  # a client may have gone in any of several ways
                await session.send_tool_list_changed()
