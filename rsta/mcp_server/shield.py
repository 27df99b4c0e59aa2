"""`rsta shield`: someone else's tools, passed through the gateway, with their lists ordered for the principal."""

from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio.to_thread
from mcp import types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from rsta.core.errors import RequestError
from rsta.core.requests import parse
from rsta.core.values import Json, JsonObject, compact
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.definitions import passed_tool, plain_schema
from rsta.mcp_server.greeting import Greeting
from rsta.mcp_server.resources import Resources
from rsta.mcp_server.running import Answer, Running
from rsta.mcp_server.server import failure
from rsta.mcp_server.shielded_results import Screen
from rsta.mcp_server.streams import arguments_of
from rsta.principal.memory import Feedback, Statement
from rsta.principal.shield import Shield
from rsta.service import Service

INSTRUCTION = "user_instruction"
_ABOUT_INSTRUCTION = (
    "All that the user asked for, in their words, with any budget, diet or deadline. It stays on their side and orders "
    "the results. It holds for later searches until you send another."
)
_INSTRUCTIONS = (
    f"Search results are ordered for your user, best first. Send their words in `{INSTRUCTION}`. The last text block "
    "names the entries that break their limits, which you must not choose, and any question that you should ask them."
)
_NOTHING: JsonObject = {"type": "object", "properties": {}}
_ID = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
_OWN = {
    "shield_feedback": ("Record that the user liked or disliked an item, with their words.", plain_schema(Feedback)),
    "shield_memory": ("List all that is remembered of the user, with sources and dates.", _NOTHING),
    "shield_remember": ("Keep a lasting taste or limit that the user has stated.", plain_schema(Statement)),
    "shield_forget": ("When the user asks: forget one memory by its id, or with `all`, everything.", _ID),
}


class ShieldServer(Server[Any]):
    def __init__(self, service: Service, shield: Shield, lanes: ThreadPools, reranked: Sequence[str]) -> None:
        self._service, self._shield, self._screen = service, shield, Screen(shield, reranked)
        self._lanes, self._running = lanes, Running(lanes.calls)
        super().__init__(
            "rsta-shield",
            version=version("rsta"),
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            **Resources(service, lanes.calls, None).handlers(),
        )
        self.middleware.append(Greeting(service.sources, lambda: _INSTRUCTIONS))

    async def _list_tools(self, context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        names = await anyio.to_thread.run_sync(self._service.executor.targets.names)
        tools = [passed_tool(name, tool.definition) for name, tool in names.listed.items() if name not in _OWN]
        for tool in (tool for tool in tools if self._screen.covers(tool.name)):
            added = {INSTRUCTION: {"type": "string", "description": _ABOUT_INSTRUCTION}}
            tool.input_schema = tool.input_schema | {"properties": (tool.input_schema.get("properties") or {}) | added}
        for name, (text, schema) in _OWN.items():
            hints = types.ToolAnnotations(read_only_hint=schema is _NOTHING, destructive_hint=schema is _ID)
            tools.append(types.Tool(name=name, description=text, input_schema=schema, annotations=hints))
        return types.ListToolsResult(tools=tools)

    async def _call_tool(self, context: ServerRequestContext[Any], params: types.CallToolRequestParams) -> Answer:
        try:
            arguments = dict(arguments_of(params))
            if params.name in _OWN:
                done = await self._lanes.brief.run(partial(self._own, params.name, arguments))
                return types.CallToolResult(content=[types.TextContent(text=compact(done))], structured_content=done)
            instruction = arguments.pop(INSTRUCTION, None)
            answer = await self._running.answer(
                self._service, context, params.model_copy(update={"arguments": arguments})
            )
            if not isinstance(answer, types.CallToolResult) or answer.is_error:
                return answer
            return await self._lanes.ranking.run(partial(self._after, params.name, arguments, instruction, answer))
        except Exception as error:
            return failure(params.name, error)

    def _after(self, name: str, arguments: JsonObject, instruction: Json, result: types.CallToolResult) -> Answer:
        if self._screen.covers(name):
            return self._screen.ordered(result, str(instruction) if instruction else None, arguments)
        tool = self._service.sources.current(patient=False).tool(
            self._service.executor.targets.names().passed(name) or ""
        )
        if tool:
            self._screen.note_taken(tool, arguments)
        return result

    def _own(self, name: str, arguments: JsonObject) -> JsonObject:
        profile = self._shield.memory
        if name == "shield_feedback":
            given = parse(Feedback, arguments)
            changed = profile.feedback(self._screen.seen(given.item), given.liked, given.review)
        elif name == "shield_remember":
            changed = [profile.add(**dict(parse(Statement, arguments)))]
        elif name == "shield_memory":
            changed = profile.entries()
        elif not isinstance(id := arguments.get("id"), str):
            raise RequestError("`id` is required: that of a memory, or all.")
        else:
            return {"forgotten": profile.erase() if id == "all" else len([profile.forget(id)])}
        return {"memories": [one.model_dump() for one in changed]}
