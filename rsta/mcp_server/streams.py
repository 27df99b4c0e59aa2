"""Serves on stdio, and gets past the SDK's parser the calls that it would refuse without saying why."""

import io
import json
import sys
from contextlib import suppress
from typing import Any

import anyio
import pydantic_core
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from rsta.core.errors import RequestError
from rsta.core.requests import UNREADABLE
from rsta.core.values import JsonObject

_PACKED = "rsta/packedArguments"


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


def arguments_of(params: types.CallToolRequestParams) -> JsonObject:
    arguments = params.arguments or {}
    if _PACKED not in arguments:
        return arguments
    try:
        return {**json.loads(arguments[_PACKED])}
    except (ValueError, TypeError, RecursionError):
        raise RequestError(UNREADABLE) from None
