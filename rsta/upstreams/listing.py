"""Asks an MCP server for its tools."""

import logging
import ssl
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from rsta.config.servers import Server, Transport
from rsta.core.errors import RstaError
from rsta.core.values import Json, JsonObject, compact
from rsta.upstreams.transports import open_streams

MAX_PAGES = 10_000

# The SDK logs addresses and whatever a server sent, either of which may hold a secret.
_listing: ContextVar[bool] = ContextVar("listing", default=False)
for _logger in ("client", "httpx2", "mcp.client.sse", "mcp.client.stdio", "mcp.client.streamable_http"):
    logging.getLogger(_logger).addFilter(lambda _: not _listing.get())


class UpstreamError(RstaError):
    """A server cannot be used. The message quotes neither its settings nor its answers, which may hold secrets."""


class _EndlessError(Exception):
    pass


def list_server(name: str, server: Server, folder: Path) -> list[JsonObject]:
    """The server's tools as it sent them, named `name.tool`; none if it is disabled.

    Blocks, so it needs a thread without an event loop. Stopping a server can take a few seconds past its `timeout`.
    """
    if server.disabled:
        return []
    entries = anyio.run(_list, name, server, folder)
    return [_named(name, entry) for entry in entries]


def _named(server: str, entry: Json) -> Json:
    if not isinstance(entry, dict):
        return entry
    # In a tool list `function` wraps a whole definition, whose name would escape the prefix.
    entry = {key: value for key, value in entry.items() if key != "function"}
    name = entry.get("name")
    return entry | {"name": f"{server}.{name}"} if isinstance(name, str) and name.strip() else entry


async def _list(name: str, server: Server, folder: Path) -> list[Json]:
    _listing.set(True)
    problem = ""
    with anyio.move_on_after(server.timeout) as deadline:
        for transport, mode in _ways(server):
            attempt = _Attempt(server)
            await attempt.run(transport, mode, folder)
            if attempt.tools is not None:
                return attempt.tools
            problem = attempt.problem() if attempt.connected or not problem else problem
            if not attempt.was_turned_down():
                break
    if attempt.tools is not None:  # Only the goodbye was late.
        return attempt.tools
    if deadline.cancelled_caught and (attempt.connected or not problem):
        problem = (
            f"did not list its tools within {server.timeout:g} s. "
            "Check that it runs and speaks MCP, or raise its `timeout`."
        )
    raise UpstreamError(f"The server {name!r} {problem}")


def _ways(server: Server) -> list[tuple[Transport, str]]:
    """The handshake comes first: new servers decline it cleanly, but some old ones hang or crash on the new probe."""
    transport = server.stated_transport or ("stdio" if server.command else "http")
    ways = [(transport, "legacy"), (transport, "auto")]
    return [*ways, ("sse", "legacy")] if server.url and not server.stated_transport else ways


class _Attempt:
    """One connection, and how it went."""

    def __init__(self, server: Server) -> None:
        self.connected = False
        self.tools: list[Json] | None = None
        self._server = server
        self._entries: dict[str, Json] = {}
        self._errors: list[BaseException] = []
        self._status = 0

    async def run(self, transport: Transport, mode: str, folder: Path) -> None:
        streams = open_streams(self._server, transport, folder, self._note_status)
        try:
            async with Client(streams, mode=mode, middleware=[self._take_tools], cache=None) as client:
                self.connected, self._status = True, 0
                await self._follow_pages(client)
                self.tools = list(self._entries.values())
        except Exception as error:  # The SDK, its HTTP client and the system share no base class.
            self._errors = list(_causes(error))

    def was_turned_down(self) -> bool:
        """Whether the server is there, but wants to be spoken to in another way."""
        error = self._error(MCPError)
        declined = error is not None and not isinstance(error, ConnectionClosedError)
        return declined and not self.connected and self._status not in (401, 403)

    def problem(self) -> str:
        if self._error(_EndlessError):
            return f"lists more than {MAX_PAGES:,} pages of tools. Correct its paging, or remove it."
        if self._status in (401, 403):
            return f"refused access (HTTP {self._status}). Check the credentials in its `headers` or `url`."
        if self._error(ssl.SSLError):
            return "has no TLS connection that can be trusted. Check its `url` and its certificate."
        if self._server.url and self._error(httpx2.TransportError, httpx2.InvalidURL):
            return "cannot be reached. Check its `url`, and that it is running."
        if self._status:
            return f"answered with HTTP {self._status}. Check that its `url` is the MCP endpoint, and see its log."
        if self._error(ConnectionClosedError):
            if self._server.url:
                return "closed the connection before it listed its tools. See its log."
            return "exited before it listed its tools. See what it wrote to stderr, and check its `args` and `env`."
        if error := self._error(MCPError):
            return f"answered with the MCP error {error.code}. Check that it is an MCP server, and see its log."
        if self._server.command and (error := self._error(OSError)):
            remedy = "Check its `command` and `cwd`; arguments belong in `args`."
            return f"cannot be started: {error.strerror}. {remedy}"
        return "gave an answer that is not MCP. Check that it is an MCP server, and see its log."

    async def _follow_pages(self, client: Client) -> None:
        cursors: set[str] = set()
        cursor = None
        while len(cursors) < MAX_PAGES:
            try:
                cursor = (await client.list_tools(cursor=cursor)).next_cursor
            except MCPError as error:
                if error.code == types.METHOD_NOT_FOUND and client.server_capabilities.tools is None:
                    return
                raise
            if not cursor or cursor in cursors:
                return
            cursors.add(cursor)
        raise _EndlessError

    async def _take_tools(self, message: Any, call_next: Any) -> Any:
        """Takes the tools out before the SDK validates the page, since it rejects all of them for one bad one."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        self._entries.update((compact(entry), entry) for entry in result["tools"])
        return result | {"tools": []}

    def _note_status(self, status: int) -> None:
        if status >= 300 and (self._status < 400 or status in (401, 403)):
            self._status = status
        elif self._status < 400:  # A redirect that was followed is no fault.
            self._status = 0

    def _error(self, *kinds: type[BaseException]) -> Any:
        return next((error for error in self._errors if isinstance(error, kinds)), None)


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    for cause in filter(None, inner):
        yield from _causes(cause)
