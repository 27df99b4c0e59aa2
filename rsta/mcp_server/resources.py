"""Passes the upstream servers' resources and prompts. Each read goes through the gateway, as a call does."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.shared.uri_template import UriTemplate
from pydantic import BaseModel, ValidationError

from rsta.core.authority import Caller
from rsta.core.errors import RequestError, StoreError
from rsta.core.values import JsonObject, shorten
from rsta.gateway.executor import CallOptions
from rsta.gateway.thread_pools import ThreadPool
from rsta.mcp_server.changes import Changes
from rsta.mcp_server.running import Repeatable, Running, caller_of, given_in_meta
from rsta.service import Service
from rsta.sources.tools.tool_servers import ToolServer
from rsta.sources.upstreams.readers import GET_PROMPT, READ_RESOURCE

_Result = TypeVar("_Result", bound=BaseModel)


@dataclass(frozen=True)
class _Kind:
    """One of the three lists."""

    method: str
    reader: str
    key: str
    """The field that identifies an entry."""
    entry: type[BaseModel]


_RESOURCES = _Kind("resources/list", READ_RESOURCE, "uri", types.Resource)
_TEMPLATES = _Kind("resources/templates/list", READ_RESOURCE, "uriTemplate", types.ResourceTemplate)
_PROMPTS = _Kind("prompts/list", GET_PROMPT, "name", types.Prompt)


class Resources:
    """Lists are fetched for each request, since a server may show each principal its own."""

    def __init__(self, service: Service, lane: ThreadPool, changes: Changes | None) -> None:
        self._service, self._lane, self._changes = service, lane, changes
        self._running = Running(lane)
        self._known: dict[tuple[str, _Kind], list[str]] = {}
        """The keys that each server last listed. They only decide where a read goes."""

    def handlers(self) -> dict[str, Any]:
        """As the SDK's `Server` takes them."""
        return {
            "on_list_resources": self._list_resources,
            "on_list_resource_templates": self._list_templates,
            "on_read_resource": self._read,
            "on_list_prompts": self._list_prompts,
            "on_get_prompt": self._get_prompt,
        }

    async def _list_resources(self, context: ServerRequestContext[Any], params: Any) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=await self._listed(context, _RESOURCES))

    async def _list_templates(
        self, context: ServerRequestContext[Any], params: Any
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=await self._listed(context, _TEMPLATES))

    async def _list_prompts(self, context: ServerRequestContext[Any], params: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=await self._listed(context, _PROMPTS))

    async def _listed(self, context: ServerRequestContext[Any], kind: _Kind) -> list[Any]:
        """An entry that several servers have is listed for each, with the server's name in front."""
        if self._changes:
            self._changes.watch(context, kind.method.partition("/")[0])
        lists = await self._fetch(context, kind)
        uses = Counter(key for entries in lists.values() for key in entries)
        return [
            kind.entry.model_validate(entry | {kind.key: _prefix(server, kind) + key} if uses[key] > 1 else entry)
            for server, entries in lists.items()
            for key, entry in entries.items()
        ]

    async def _fetch(self, context: ServerRequestContext[Any], kind: _Kind) -> dict[ToolServer, dict[str, JsonObject]]:
        servers = await self._servers(context, kind)
        principal_id = (self._caller(context).verified({}) or {}).get("id")
        named = None if principal_id is None else str(principal_id)
        answers = await asyncio.gather(
            *(self._lane.run(partial(server.runner.entries, kind.method, named)) for server in servers)
        )
        lists = {}
        for server, entries in zip(servers, answers, strict=True):
            lists[server] = {entry[kind.key]: entry for entry in entries if _fits(kind.entry, entry)}
            if lists[server] or not server.trouble:  # What a lost server had must not be read from another.
                self._known[server.name, kind] = list(lists[server])
        return lists

    def _caller(self, context: ServerRequestContext[Any]) -> Caller:
        return caller_of(context) or Caller(principal=self._service.config.principal)

    async def _servers(self, context: ServerRequestContext[Any], kind: _Kind) -> list[ToolServer]:
        try:
            self._caller(context).require("agent")
        except RequestError as error:
            raise MCPError(types.INVALID_REQUEST, str(error)) from None
        await self._lane.run(self._service.sources.current)  # waits for servers that are starting
        return [server for server in self._service.sources.servers if server.reader(kind.reader)]

    async def _read(
        self, context: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        async def refresh() -> None:
            await asyncio.gather(self._fetch(context, _RESOURCES), self._fetch(context, _TEMPLATES))

        server, uri = await self._owner(context, _RESOURCES, params.uri, self._has_resource, refresh)
        result = await self._run(
            context, params, f"{server.name}.{READ_RESOURCE}", {"uri": uri}, types.ReadResourceResult
        )
        for part in result.contents if isinstance(result, types.ReadResourceResult) else ():
            if part.uri == uri:
                part.uri = params.uri
        return result

    async def _get_prompt(
        self, context: ServerRequestContext[Any], params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        def has(server: ToolServer, name: str) -> int:
            return name in self._known.get((server.name, _PROMPTS), ())

        server, name = await self._owner(context, _PROMPTS, params.name, has, partial(self._fetch, context, _PROMPTS))
        parameters = {"name": name, "arguments": params.arguments or {}}
        return await self._run(context, params, f"{server.name}.{GET_PROMPT}", parameters, types.GetPromptResult)

    def _has_resource(self, server: ToolServer, uri: str) -> int:
        """How surely the server has it: 2 if it is listed or linked, 1 if it fits a template, else 0."""
        if uri in server.runner.links or uri in self._known.get((server.name, _RESOURCES), ()):
            return 2
        return any(_matches(template, uri) for template in self._known.get((server.name, _TEMPLATES), ()))

    async def _owner(
        self,
        context: ServerRequestContext[Any],
        kind: _Kind,
        key: str,
        has: Callable[[ToolServer, str], int],
        refresh: Callable[[], Awaitable[object]],
    ) -> tuple[ToolServer, str]:
        """The server that a request means, and its own name for the thing. No server is tried on a guess."""
        servers = await self._servers(context, kind)
        if len(servers) > 1 and not any(has(server, key) for server in servers):
            await refresh()
        surest = max((has(server, key) for server in servers), default=0)
        for server in () if surest else servers:
            if key.startswith(prefix := _prefix(server, kind)):
                return server, key.removeprefix(prefix)
        owners = [server for server in servers if has(server, key) == surest]
        if len(owners) == 1:
            return owners[0], key
        shown = shorten(key, 200)
        if surest:
            problem = f"Several servers have {shown}. Name {' or '.join(_prefix(one, kind) + shown for one in owners)}."
        else:
            problem = f"No server behind rsta has {shown}. See {kind.method}."
        raise MCPError(types.INVALID_PARAMS, problem, {kind.key: key})

    async def _run(
        self,
        context: ServerRequestContext[Any],
        params: Repeatable,
        object: str,
        parameters: JsonObject,
        gives: type[_Result],
    ) -> _Result | types.InputRequiredResult:
        arguments = {"object": object, "parameters": parameters, "k": 0} | given_in_meta(params)
        service, options = (
            self._service.for_caller(caller_of(context)),
            CallOptions(read_only=True, passed_through=True),
        )
        try:
            executed = await self._running.execute(service, context, params, arguments, options)
        except RequestError as error:
            raise MCPError(types.INVALID_REQUEST, str(error)) from None
        except StoreError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        if isinstance(executed, types.InputRequiredResult):
            return executed
        run, answer = executed.run, executed.reply.structured if executed.reply else None
        about = {"rsta/run": run.model_dump(include={"status", "trajectory_id", "requires", "approval_id"})}
        if run.status == "ran":
            # No cache may answer for the gateway, or the next read would meet no rule.
            kept = {key: value for key, value in (answer or {}).items() if key not in ("ttlMs", "cacheScope")}
            with suppress(ValidationError):
                return gives.model_validate(kept | {"_meta": about})
            raise MCPError(types.INTERNAL_ERROR, f"{object} gave an answer that is not MCP.", about)
        if answer and answer.get("code") is not None:
            raise MCPError(answer["code"], str(answer["message"]), parameters | about)
        code = types.INTERNAL_ERROR if run.status == "failed" else types.INVALID_REQUEST
        raise MCPError(code, run.message or f"{object} failed.", about)


def _prefix(server: ToolServer, kind: _Kind) -> str:
    return f"{server.name}__" if kind is _PROMPTS else f"rsta://servers/{quote(server.name, safe='')}/"


def _fits(model: type[BaseModel], entry: object) -> bool:
    """One broken entry would make a client reject the whole list."""
    try:
        model.model_validate(entry, by_name=False)
    except ValidationError:
        return False
    return True


def _matches(template: str, uri: str) -> bool:
    try:
        return UriTemplate.parse(template).match(uri) is not None
    except ValueError:
        return False
