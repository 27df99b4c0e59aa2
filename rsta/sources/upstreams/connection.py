"""One lasting connection to an MCP server, shared by all callers, with its tools kept up to date."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rsta.config.servers import Server
from rsta.core.replies import Reply
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.sources.upstreams.dialling import Dialler
from rsta.sources.upstreams.faults import ClosedError, NotMcpError, SessionLostError, UnsentError, UpstreamError
from rsta.sources.upstreams.loop import Loop, Tasks
from rsta.sources.upstreams.results import failure, tool_result
from rsta.sources.upstreams.secrets import Secrets
from rsta.sources.upstreams.session import Session
from rsta.sources.upstreams.tracing import trace_parent
from rsta.sources.upstreams.web import Web

logger = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30.0
POLL_SECONDS = 30.0
_WANTED_PAUSE = 2.0
_STEADY_SECONDS = 30.0
_LISTS_BEFORE_RESTART = 5
_SAME_LISTS = 3


class Connection:
    """A `Runner`. Attributes without an underscore may be read from any thread."""

    def __init__(
        self, name: str, server: Server, folder: Path, adopt: Callable[[list[Json]], Mapping[str, Tool]]
    ) -> None:
        """`adopt` gets each new list of tools, and gives back those that may run, by their name in the catalog."""
        self.call_timeout = server.call_timeout
        self.fault: UpstreamError | None = None
        self.settled = threading.Event()
        """Clear while the first list, or one that replaces a list in doubt, is on its way."""
        self._name, self._server, self._adopt = name, server, adopt
        self._secrets = Secrets(server, server.url, server.env, server.args)
        self._web = Web(server, self._secrets)
        self._dialler = Dialler(server, folder, self._web, self._doubt)
        self._session: Session | None = None
        self._entries: list[Json] | None = None
        self._tools: Mapping[str, Tool] = {}
        self._expires_at = math.inf
        self._doubted, self._calls = False, 0
        self._ready, self._wake, self._wanted = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._tasks = Tasks()
        self.loop = Loop(name, self._close)

    def start(self) -> None:
        self.loop.soon(lambda: self._tasks.start(self._supervise()))

    def want(self) -> None:
        """Someone needs this server, so an expired list is renewed and a long pause is cut short."""
        if self.fault:
            self.loop.soon(self._wanted.set)
        elif time.monotonic() > self._expires_at:
            self.settled.clear()
            self.loop.soon(self._check_expiry)

    def run(self, tool: Tool, arguments: JsonObject, principal_id: str | None) -> Reply:
        meta = trace_parent()
        headers = meta | self._web.naming(principal_id)
        if self._server.principal_meta and principal_id is not None:
            meta["rsta/principal"] = principal_id
        params = {"name": tool.name.removeprefix(f"{self._name}."), "arguments": arguments}
        call = self._call(tool, params | {"_meta": meta} if meta else params, headers)
        return self._secrets.hidden_in(self.loop.call(call, reads=tool.effect == "read"))

    async def _call(self, tool: Tool, params: JsonObject, headers: dict[str, str]) -> Reply:
        deadline = asyncio.get_running_loop().time() + self.call_timeout
        self._calls += 1
        try:
            try:
                result = await self._attempt(tool, params, headers, deadline)
            except SessionLostError:  # The server turned it away unread.
                result = await self._attempt(tool, params, headers, deadline)
        except UpstreamError as error:
            reply = failure(self._name, error, reads=tool.effect == "read")
            if self.fault and reply.status == "unsent":
                return replace(reply, retry_after=_WANTED_PAUSE)
            return reply
        finally:
            self._calls -= 1
        return tool_result(self._name, result)

    async def _attempt(self, tool: Tool, params: JsonObject, headers: dict[str, str], deadline: float) -> Json:
        self._check_expiry()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                while not self._ready.is_set():
                    await self._ready.wait()
        if self.fault:
            self._wanted.set()
            raise UnsentError(f"is down: it {self.fault.cause}")
        if self._session is None or not self._ready.is_set():
            raise UnsentError("has not listed its tools yet")
        # The rules were applied to the tool as its caller knew it.
        if (listed := self._tools.get(tool.name)) is None or listed.effect != tool.effect:
            raise UnsentError("has just changed or withdrawn this tool, so look at it again")
        try:
            async with asyncio.timeout_at(deadline):
                return await self._session.call(params, listed.definition["inputSchema"], headers)
        except TimeoutError:
            raise UpstreamError(f"did not answer within {self.call_timeout:g} s") from None
        except (UnsentError, ClosedError):
            if self._server.url:  # It may be gone, or come back with other tools.
                self._doubt()
            raise

    def _check_expiry(self) -> None:
        if time.monotonic() > self._expires_at:
            self._expires_at = math.inf
            self._doubt()
        elif self._ready.is_set():
            self.settled.set()

    def _doubt(self) -> None:
        self._doubted = True
        self._wake.set()
        if self.fault is None:
            self._ready.clear()
            self.settled.clear()

    def _ended(self) -> None:
        error = self._session.wire.ended if self._session else None
        if isinstance(error, SessionLostError):
            self._doubt()
        elif error:
            self._settle(error)
            self._wake.set()

    def _settle(self, fault: UpstreamError | None) -> None:
        if fault and not self.fault:
            logger.warning("The server %r %s. %s", self._name, fault.cause, fault.remedy)
        self.fault = fault
        self._ready.set()
        self.settled.set()

    async def _supervise(self) -> None:
        failures, failed_at = 0, -math.inf
        while True:
            try:
                await self._refresh()
                await self._until_doubted()
            except UpstreamError as error:
                failures = 1 if time.monotonic() - failed_at > _STEADY_SECONDS + self._server.timeout else failures + 1
                self._settle(error)
                if not self._worth_keeping(failures):
                    self._session = None
                    await self._dialler.hang_up()
                await self._pause(min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** min(failures - 1, 20)))
                failed_at = time.monotonic()

    def _worth_keeping(self, failures: int) -> bool:
        """Restarting a server that is only busy would lose its state, and the calls under way."""
        if self._session is None or self._session.wire.ended or self._entries is None:
            return False
        stateless = self._session.wire.modern and self._server.url
        return bool(self._calls) or (failures < _LISTS_BEFORE_RESTART and not stateless)

    async def _refresh(self) -> None:
        try:
            async with asyncio.timeout(self._server.timeout):
                try:
                    await self._list()
                except SessionLostError:
                    await self._list()
        except TimeoutError:
            remedy = "Check that it runs and speaks MCP, or raise its `timeout`."
            raise UpstreamError(f"did not list its tools within {self._server.timeout:g} s", remedy) from None
        except UpstreamError:
            raise
        except Exception as error:  # Supervision must go on, and the text may quote a secret.
            logger.error("Listing the tools of %s ended in an unforeseen %s.", self._name, type(error).__name__)
            raise NotMcpError from None
        self._settle(None)

    async def _list(self) -> None:
        if self._session is None or self._session.wire.ended:
            self._session = None
            self._session = await self._dialler.dial()
            self._session.wire.on_end = self._ended
        same = 0
        # A change announced during a listing may be missing from it. But some servers announce one at every listing.
        while same < _SAME_LISTS:
            self._doubted = False
            entries, lifetime = await self._session.list_tools()
            same += 1
            if entries != self._entries:
                self._entries, self._tools, same = entries, self._adopt(entries), 0
            if not self._doubted:
                break
        if self._session.wire.ended:
            raise self._session.wire.ended
        self._expires_at = math.inf if self._session.announces else time.monotonic() + lifetime

    async def _until_doubted(self) -> None:
        """A server that promises no announcements is asked now and then, while its calls go on."""
        assert self._session
        self._wake.clear()
        while not self._wake.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), POLL_SECONDS)
            if not (self._session.announces or self._calls):
                break
        if (error := self._session.wire.ended) and not isinstance(error, SessionLostError):
            raise error

    async def _pause(self, seconds: float) -> None:
        self._wanted.clear()
        await asyncio.sleep(min(seconds, _WANTED_PAUSE))
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wanted.wait(), max(0, seconds - _WANTED_PAUSE))

    async def _close(self) -> None:
        self.fault = UnsentError("is disconnected, since rsta is stopping")
        self._settle(self.fault)
        await self._tasks.cancel()
        await self._dialler.hang_up()
        await self._web.close()
