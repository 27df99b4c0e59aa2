"""The service as MCP tools."""

import io
import json
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
import anyio.to_thread
import pydantic_core
from mcp import types
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import BaseModel

from rsta.core.errors import ConfigError, RequestError, RstaError, did_you_mean
from rsta.core.requests import UNREADABLE, DescribeRequest, Outcome, RankRequest
from rsta.core.slates import Description, Receipt, Slate
from rsta.core.values import Json, JsonObject, compact, shorten
from rsta.service import Service

logger = logging.getLogger(__name__)

_PACKED = "rsta/packedArguments"
_RANK = """\
Get the best next steps for a task, best first, with parameters filled in from what was said and seen. \
Call it before each step: first with `task`; then with the returned `trajectory_id`, the calls you made in \
`observed`, and the user's new words in `said`. You make the calls yourself. Follow each step's `mode`: \
act = call `object` (for an item, `tool`) with `parameters`, adding any `missing`; \
verify = run this check first, for the call in `guards`; \
ask = put `question` to the user; escalate = get approval from `delegate`; sandbox = do it as a dry run; \
defer = wait; abstain = say that it cannot or may not be done; finish = stop. \
Never make an `act` that lists `requires`. If no step suits, raise `k`, or name your own call in `proposed`. """
_DESCRIBE = "Get the full description and input schema of one tool or item, by the `object` of a step."
_REPORT = "When the task is over, report once how it ended. It is safe to retry."
_INSTRUCTIONS = """\
rsta recommends your next step, using rules and facts that only the service has. Call rank_actions at the start \
of a task and after each result or answer, and report_outcome at the end. """


def build_server(service: Service, abilities: str) -> Server[Any]:
    operations: dict[str, Callable[..., BaseModel]] = {
        "rank_actions": service.rank_actions,
        "describe_action": service.describe_action,
        "report_outcome": service.report_outcome,
    }
    listed = [
        _tool("rank_actions", _RANK + abilities, RankRequest, Slate, read_only=True),
        _tool("describe_action", _DESCRIBE, DescribeRequest, Description, read_only=True),
        _tool("report_outcome", _REPORT, Outcome, Receipt, read_only=False),
    ]

    async def list_tools(context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in operations:
            name = shorten(params.name, 80)
            known = f"rsta's tools are {', '.join(operations)}; the tools in a slate you call where they live."
            return _error(f"Unknown tool {name}.{did_you_mean(name, operations)} {known}")
        try:
            answer = await anyio.to_thread.run_sync(partial(operations[params.name], **_arguments(params)))
        except Exception as error:
            if isinstance(error, RstaError) and not isinstance(error, ConfigError):
                return _error(str(error))
            logger.exception("%s failed", params.name)
            return _error("rsta failed on this request. The server's log has the cause; tell its operator.")
        content = answer.model_dump(mode="json")
        return types.CallToolResult(content=[types.TextContent(text=compact(content))], structured_content=content)

    return Server(
        "rsta",
        version=version("rsta"),
        instructions=_INSTRUCTIONS + abilities,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve_stdio(server: Server[Any]) -> None:
    """While it runs, the SDK points the process's own stdout at stderr, so that no library can corrupt the stream."""
    stdin = _Lines(open(sys.stdin.fileno(), "rb", closefd=False), "utf-8", "replace")  # noqa: SIM115
    async with anyio.wrap_file(stdin) as lines, stdio_server(lines) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def parseable(message: bytes) -> bytes:
    """A tool call that the SDK's parser would refuse, with its arguments packed into one string; others unchanged.

    Half a surrogate pair, which a client makes by cutting a text short, or deep nesting would get a bare "Parse error".
    Packed, they reach the service, which names the argument or sets the one tool aside.
    """
    try:
        pydantic_core.from_json(message)
    except ValueError:
        with suppress(ValueError, RecursionError):
            match call := json.loads(message):
                case {"method": "tools/call", "params": {"arguments": dict(arguments)} as params}:
                    params["arguments"] = {_PACKED: json.dumps(arguments)}
                    return json.dumps(call).encode()
    return message


class _Lines(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return parseable(super().readline(size).encode()).decode()


def _arguments(params: types.CallToolRequestParams) -> JsonObject:
    arguments = params.arguments or {}
    if _PACKED not in arguments:
        return arguments
    try:
        return {**json.loads(arguments[_PACKED])}
    except (ValueError, TypeError, RecursionError):
        raise RequestError(UNREADABLE) from None


def _error(message: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)


def _tool(name: str, text: str, takes: type[BaseModel], gives: type[BaseModel], *, read_only: bool) -> types.Tool:
    arguments, result = takes.model_json_schema(), gives.model_json_schema(mode="serialization")
    # Python clients check every result against this schema, slowly, so it stops at the top level.
    fields = {key: {"type": field.get("type", "object")} for key, field in result["properties"].items()}
    return types.Tool(
        name=name,
        description=text,
        input_schema=_plain(arguments, arguments.get("$defs", {})),
        output_schema={"type": "object", "properties": fields, "required": result["required"]},
        annotations=types.ToolAnnotations(
            read_only_hint=read_only,
            destructive_hint=False,
            idempotent_hint=name != "rank_actions",
            open_world_hint=False,
        ),
    )


def _plain(schema: JsonObject, definitions: JsonObject) -> JsonObject:
    """Without references, titles and unions with null, which several model providers reject."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rsplit("/", 1)[-1]], definitions)
    if "anyOf" in schema and "default" in schema:
        schema = schema["anyOf"][0] | {key: value for key, value in schema.items() if key != "anyOf"}
    plain: dict[str, Json] = {k: v for k, v in schema.items() if k not in ("title", "$defs", "maxItems", "maxLength")}
    if not plain.get("default", True):
        del plain["default"]
    if "properties" in plain:
        plain["properties"] = {key: _plain(inner, definitions) for key, inner in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions) or {"type": "object"}
    return plain
