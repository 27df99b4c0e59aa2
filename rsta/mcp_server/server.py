"""rsta as an MCP server: its own tools, and all that it passes through."""

import logging
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Any

import anyio.to_thread
from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.context import ServerRequestContext
from mcp.server.models import InitializationOptions

from rsta.candidates.summary import summarize
from rsta.core.errors import ConfigError, RequestError, RstaError, did_you_mean
from rsta.core.values import compact, shorten
from rsta.gateway.names import Names, own_names
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.changes import Changes
from rsta.mcp_server.definitions import instructions, own_tools, passed_tool
from rsta.mcp_server.greeting import Greeting
from rsta.mcp_server.noting import FOR_THE_REST, INSTRUCTIONS, lists_upstream_tools, needs_own_tools, noted_tools
from rsta.mcp_server.resources import Resources
from rsta.mcp_server.running import Answer, Running, caller_of
from rsta.mcp_server.streams import arguments_of
from rsta.service import Service

logger = logging.getLogger(__name__)


def failure(tool: str, error: Exception) -> types.CallToolResult:
    message = str(error)
    if not isinstance(error, RstaError) or isinstance(error, ConfigError):
        logger.error("%s failed", shorten(tool, 80), exc_info=error)
        message = "rsta failed on this request. The server's log has the cause; tell its operator."
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


class RstaServer(Server[Any]):
    def __init__(self, service: Service, lanes: ThreadPools) -> None:
        sources = service.sources
        self._service, self._lanes, self._running = service, lanes, Running(lanes.calls)
        self._passes = sources.can_run and service.config.passes_through
        self._changes = Changes(sources) if self._passes or sources.servers else None
        self._greeting = Greeting(sources, self._own_instructions)
        self._own = self._own_tools()
        super().__init__(
            "rsta",
            version=version("rsta"),
            instructions=self._own_instructions(),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=self._changes.listen if self._changes else None,
            **Resources(service, lanes.calls, self._changes).handlers(),
        )
        self.middleware.append(self._greeting)

    def create_initialization_options(
        self, notification_options: NotificationOptions | None = None, *others: Any, **named: Any
    ) -> InitializationOptions:
        tells = self._changes is not None
        ours = NotificationOptions(prompts_changed=tells, resources_changed=tells, tools_changed=tells)
        return super().create_initialization_options(notification_options or ours, *others, **named)

    def _own_instructions(self) -> str:
        if lists_upstream_tools(self._service):
            return f"{INSTRUCTIONS} {FOR_THE_REST}" if needs_own_tools(self._service) else INSTRUCTIONS
        sources, passes_all = self._service.sources, self._service.config.expose == "passthrough"
        return instructions(summarize(sources), runs=sources.can_run, passes_all=passes_all)

    def _own_tools(self) -> list[types.Tool]:
        sources, delegates = self._service.sources, bool(self._service.config.delegates)
        return own_tools(summarize(sources) + self._greeting.missed(), runs=sources.can_run, delegates=delegates)

    async def _list_tools(self, context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        if not self._service.sources.can_run:
            return types.ListToolsResult(tools=self._own)
        if self._changes:
            self._changes.watch(context, "tools")
        return types.ListToolsResult(tools=await anyio.to_thread.run_sync(self._all_tools))

    def _all_tools(self) -> list[types.Tool]:
        """Waits for the servers that are starting, so that an agent is told what they offer."""
        names = self._service.executor.targets.names()
        self._own = self._own_tools()
        if self._service.config.expose != "notes":
            return [*_passed_tools(names), *self._own]
        if not lists_upstream_tools(self._service):
            asked_for = (passed_tool(name, one.definition) for name, one in names.listed.items() if one.passthrough)
            return [*asked_for, *self._own]
        tools = noted_tools(names, self._service.config)
        if not tools or needs_own_tools(self._service):
            return [*tools, *self._own]
        if missed := self._greeting.missed():
            tools[0].description = f"{tools[0].description or ''}{missed}"
        return tools

    async def _call_tool(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Answer:
        try:
            return await self._dispatch(self._service.for_caller(caller_of(context)), context, params)
        except Exception as error:
            return failure(params.name, error)

    async def _dispatch(
        self, service: Service, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> Answer:
        is_own = params.name in own_names(delegates=bool(service.config.delegates))
        if params.name in ("run_read", "run_action") or (self._passes and not is_own):
            return await self._running.answer(service, context, params)
        if not is_own:
            name, names = shorten(params.name, 80), [tool.name for tool in self._own]
            where = "with run_read or run_action" if service.sources.can_run else "where they live"
            known = f"rsta's tools are {', '.join(names)}; the tools in a slate you call {where}."
            raise RequestError(f"Unknown tool {name}.{did_you_mean(name, names)} {known}")
        lane = {"rank_actions": self._lanes.ranking, "hand_off": self._lanes.calls}.get(params.name, self._lanes.brief)
        answer = await lane.run(partial(getattr(service, params.name), **arguments_of(params)))
        content = answer.model_dump(mode="json")
        return types.CallToolResult(content=[types.TextContent(text=compact(content))], structured_content=content)


@lru_cache(maxsize=1)
def _passed_tools(names: Names) -> list[types.Tool]:
    return [passed_tool(name, tool.definition) for name, tool in names.listed.items()]
