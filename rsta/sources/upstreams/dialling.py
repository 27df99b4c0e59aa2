"""Finds the transport and protocol family that a server speaks."""

from collections.abc import Callable
from pathlib import Path

from rsta.config.servers import Server
from rsta.sources.upstreams.faults import ClosedError, NotMcpError, RpcError, StatusError, UnsentError, UpstreamError
from rsta.sources.upstreams.session import Session
from rsta.sources.upstreams.sse import SseWire
from rsta.sources.upstreams.stdio import StdioWire
from rsta.sources.upstreams.streamable import StreamableWire
from rsta.sources.upstreams.web import Web
from rsta.sources.upstreams.wire import Wire


class Dialler:
    """Opens a session with an MCP server, over whichever transport it speaks."""

    def __init__(self, server: Server, folder: Path, web: Web, on_change: Callable[[], None]) -> None:
        self.session: Session | None = None
        """Set from the start of an attempt, so that one which is cut short can be closed."""
        self._server, self._folder, self._web, self._on_change = server, folder, web, on_change
        transport = server.stated_transport or ("stdio" if server.command else "http")
        self._ways: list[tuple[str, str]] = [(transport, "legacy" if transport == "sse" else server.protocol)]
        if self._ways == [("stdio", "auto")]:  # Some old servers crash on the modern probe.
            self._ways.append(("stdio", "legacy"))
        if server.url and not server.stated_transport and server.protocol != "modern":
            self._ways.append(("sse", "legacy"))
        self._hung = False

    async def dial(self) -> Session:
        """The caller sets the deadline. Raises the first way's error, since the others are only guesses."""
        ways = self._ways
        if self._hung and ways[0][1] == "auto":  # And some hang on it.
            ways, self._hung = [(ways[0][0], "legacy")], False
        else:
            self._hung = True
        errors = []
        for transport, family in ways:
            await self.hang_up()
            self.session = Session(self._wire(transport), self._on_change)
            try:
                await self.session.open(family)
            except UpstreamError as error:
                errors.append(error)
                if not self._may_want_another_way(error):
                    break
            else:
                self._hung = False
                return self.session
        self._hung = False
        raise errors[0]

    def _may_want_another_way(self, error: UpstreamError) -> bool:
        if self._server.command:
            return bool(self.session and self.session.wire.ended) or not isinstance(error, UnsentError)
        if isinstance(error, StatusError):
            return not error.denied
        return isinstance(error, RpcError | NotMcpError | ClosedError)

    def _wire(self, transport: str) -> Wire:
        if transport == "stdio":
            return StdioWire(self._server, self._folder)
        return (SseWire if transport == "sse" else StreamableWire)(self._server.url or "", self._web)

    async def hang_up(self) -> None:
        if self.session:
            await self.session.close()
            self.session = None
