"""Answers the two methods that an agent uses."""

import logging
from functools import partial
from importlib.metadata import version
from typing import Any, NoReturn

import anyio.to_thread
from mcp import MCPError, types
from mcp.server import NotificationOptions, Server
from mcp.server.context import ServerRequestContext
from mcp.server.models import InitializationOptions

from rsta.candidates.summary import abilities
from rsta.core.authority import CALLER
from rsta.core.errors import ConfigError, RequestError, RstaError, did_you_mean
from rsta.core.values import compact, shorten
from rsta.gateway.names import own_names
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.changes import Changes
from rsta.mcp_server.definitions import instructions, own_tools, passed_tool
from rsta.mcp_server.running import Answer, Running
from rsta.mcp_server.streams import arguments_of
from rsta.service import Service

logger = logging.getLogger(__name__)


async def _list_resources(context: ServerRequestContext[Any], params: Any) -> types.ListResourcesResult:
    return types.ListResourcesResult(resources=[])


async def _list_resource_templates(
    context: ServerRequestContext[Any], params: Any
) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _read_resource(context: ServerRequestContext[Any], params: types.ReadResourceRequestParams) -> NoReturn:
    raise MCPError(types.INVALID_PARAMS, "rsta has no resources, only tools.", {"uri": params.uri})


async def _list_prompts(context: ServerRequestContext[Any], params: Any) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[])


async def _get_prompt(context: ServerRequestContext[Any], params: Any) -> NoReturn:
    raise MCPError(types.INVALID_PARAMS, "rsta has no prompts, only tools.")


def failure(tool: str, error: Exception) -> types.CallToolResult:
    message = str(error)
    if not isinstance(error, RstaError) or isinstance(error, ConfigError):
        logger.error("%s failed", shorten(tool, 80), exc_info=error)
        message = "rsta failed on this request. The server's log has the cause; tell its operator."
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


class RstaServer(Server[Any]):
    def __init__(self, service: Service, lanes: ThreadPools) -> None:
        runs, passes_all = service.sources.can_run, service.config.expose == "passthrough"
        known = abilities(service.sources)
        self._service, self._own = service, own_tools(known, runs=runs, delegates=bool(service.config.delegates))
        self._lanes, self._running = lanes, Running(lanes.calls)
        self._changes = Changes(service.sources) if runs and service.config.passes_through else None
        super().__init__(
            "rsta",
            version=version("rsta"),
            instructions=instructions(known, runs=runs, passes_all=passes_all),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            # There are none, but the conformance suite asks whatever a server declares.
            on_list_resources=_list_resources,
            on_list_resource_templates=_list_resource_templates,
            on_read_resource=_read_resource,
            on_list_prompts=_list_prompts,
            on_get_prompt=_get_prompt,
            on_subscriptions_listen=self._changes.listen if self._changes else None,
        )

    def create_initialization_options(
        self, notification_options: NotificationOptions | None = None, *others: Any, **named: Any
    ) -> InitializationOptions:
        ours = NotificationOptions(tools_changed=self._changes is not None)
        return super().create_initialization_options(notification_options or ours, *others, **named)

    async def _list_tools(self, context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        if not self._service.sources.can_run:
            return types.ListToolsResult(tools=self._own)
        if self._changes:
            self._changes.watch(context)
        # Servers list their tools after the handshake, so only now can an agent be told what they offer.
        names = await anyio.to_thread.run_sync(self._service.executor.targets.names)
        self._own = own_tools(
            abilities(self._service.sources), runs=True, delegates=bool(self._service.config.delegates)
        )
        passed = [passed_tool(name, tool.definition) for name, tool in names.listed.items()]
        return types.ListToolsResult(tools=passed + self._own)

    async def _call_tool(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Answer:
        try:
            # Over HTTP the guard has put the caller there; if it somehow has not, this fails rather than trusts.
            service = self._service.for_caller(None if context.request is None else context.request.scope[CALLER])
            return await self._dispatch(service, context, params)
        except Exception as error:
            return failure(params.name, error)

    async def _dispatch(
        self, service: Service, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> Answer:
        is_own = params.name in own_names(delegates=bool(service.config.delegates))
        if params.name in ("run_read", "run_action") or (self._changes and not is_own):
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
