"""Tells clients of both protocol families when the tools, resources or prompts behind rsta have changed."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ResourcesListChanged,
    ServerEvent,
    ToolsListChanged,
)

from rsta.candidates.sources import Sources
from rsta.mcp_server.running import is_modern, session_of

_MOST_WATCHERS = 1_000
_EVENTS: dict[str, ServerEvent] = {
    "tools": ToolsListChanged(),
    "resources": ResourcesListChanged(),
    "prompts": PromptsListChanged(),
}
_NOTICES = {
    "tools": ServerSession.send_tool_list_changed,
    "resources": ServerSession.send_resource_list_changed,
    "prompts": ServerSession.send_prompt_list_changed,
}


class Changes:
    def __init__(self, sources: Sources) -> None:
        self._bus = InMemorySubscriptionBus()
        self._handler = ListenHandler(self._bus)
        self._sessions: dict[str, dict[str | None, ServerSession]] = {kind: {} for kind in _EVENTS}
        self._loop: asyncio.AbstractEventLoop | None = None
        # New tools may be those of a server that has just come up, with its resources and prompts.
        sources.subscribe(partial(self._changed, *_EVENTS))
        for server in sources.servers:
            server.runner.on_news = self._changed

    def watch(self, context: ServerRequestContext[Any], kind: str) -> None:
        """Only a client that has this kind of list needs to hear that it changed."""
        self._loop = asyncio.get_running_loop()
        if not is_modern(context):
            sessions = self._sessions[kind]
            sessions[session_of(context)] = context.session
            if len(sessions) > _MOST_WATCHERS:
                del sessions[next(iter(sessions))]

    async def listen(
        self, context: ServerRequestContext[Any], params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        self._loop = asyncio.get_running_loop()
        return await self._handler(context, params)

    def _changed(self, *kinds: str) -> None:
        if self._loop and self._loop.is_running():
            asyncio.run_coroutine_threadsafe(self._announce(kinds), self._loop)

    async def _announce(self, kinds: tuple[str, ...]) -> None:
        for kind in kinds:
            await self._bus.publish(_EVENTS[kind])
            for session in list(self._sessions[kind].values()):
                with suppress(Exception), anyio.move_on_after(1):  # a client may have gone in any of several ways
                    await _NOTICES[kind](session)
