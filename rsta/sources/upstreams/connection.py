"""One lasting connection to an MCP server, shared by all callers, with its tools kept up to date."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rsta.config.servers import Server
from rsta.core.replies import CallWatch, Reply
from rsta.core.tools import Tool
from rsta.core.values import Json, JsonObject
from rsta.sources.upstreams.dialling import Dialler
from rsta.sources.upstreams.faults import (
    ClosedError,
    NotMcpError,
    RpcError,
    SessionLostError,
    UnsentError,
    UpstreamError,
)
from rsta.sources.upstreams.loop import Loop, Tasks, unless_cancelled
from rsta.sources.upstreams.readers import is_reader, normal_uri
from rsta.sources.upstreams.results import failure, fetched, plain, tool_result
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
FIRST_START_SECONDS, _LONGEST_START = 60.0, 300.0
_MOST_LINKS = 1_000


@dataclass(frozen=True)
class _Request:
    tool: Tool
    method: str
    params: JsonObject
    headers: dict[str, str]
    watch: CallWatch | None


class Connection:
    """The `Runner` for an MCP server: it connects, reconnects, lists and calls.

    Attributes without an underscore may be read from any thread.
    """

    def __init__(
        self, name: str, server: Server, folder: Path, adopt: Callable[[list[Json]], Mapping[str, Tool]]
    ) -> None:
        """`adopt` gets each new list of tools, and gives back those that may run, by their name in the catalog."""
        self.call_timeout = server.call_timeout
        self.fault: UpstreamError | None = None
        self.settled = threading.Event()
        """Clear while the first list, or one that replaces a list in doubt, is on its way."""
        self.capabilities: JsonObject = {}
        self.instructions = ""
        self.links: dict[str, None] = {}
        """The latest addresses that results have linked to, which the server need not list."""
        self.on_news: Callable[[str], None] = lambda _: None
        """Gets "resources" or "prompts" when that list has changed. It must not block."""
        # A launcher such as npx downloads the server on its first start, and would begin anew if it were stopped.
        self._start_seconds = server.timeout if "timeout" in server.model_fields_set else FIRST_START_SECONDS
        self._name, self._server, self._adopt = name, server, adopt
        self._secrets = Secrets(server, server.url, server.env, server.args)
        self._web = Web(server, self._secrets)
        self._dialler = Dialler(server, folder, self._web, self._doubt)
        self._session: Session | None = None
        self._entries: list[Json] | None = None
        self._tools: Mapping[str, Tool] = {}
        self._spellings: dict[str, str] = {}
        """How the server writes those of its addresses that are not in normal form. It may compare them as text."""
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

    def run(self, tool: Tool, arguments: JsonObject, principal_id: str | None, watch: CallWatch | None = None) -> Reply:
        own = tool.name.removeprefix(f"{self._name}.")
        if is_reader(tool):
            method, params = own, dict(arguments)
            if "uri" in params:
                params["uri"] = self._spellings.get(params["uri"], params["uri"])
        else:
            method, params = "tools/call", {"name": own, "arguments": arguments}
        meta, headers = self._on_behalf_of(principal_id)
        call = self._call(_Request(tool, method, params | meta, headers, watch))
        return self._secrets.hidden_in(self.loop.call(call, reads=tool.effect == "read"))

    def entries(self, method: str, principal_id: str | None) -> list[Json]:
        """The server's resources, templates or prompts, as it lists them now. Blocks. Empty if it does not answer."""
        listed = self.loop.call(self._entries_of(method, *self._on_behalf_of(principal_id)), reads=True).structured
        return listed if isinstance(listed, list) else []

    def _on_behalf_of(self, principal_id: str | None) -> tuple[JsonObject, dict[str, str]]:
        """The parameters and the headers that name the trace and the principal."""
        meta = trace_parent()
        headers = meta | self._web.naming(principal_id)
        if self._server.principal_meta and principal_id is not None:
            meta["rsta/principal"] = principal_id
        return {"_meta": meta} if meta else {}, headers

    async def _entries_of(self, method: str, params: JsonObject, headers: dict[str, str]) -> Reply:
        try:
            async with asyncio.timeout(self._server.timeout):
                await self._until_ready()
                entries, _ = await self._usable_session().entries(method, params, headers)
        except (UpstreamError, TimeoutError) as error:
            cause = error.cause if isinstance(error, UpstreamError) else "did not answer in time"
            logger.warning("The server %r %s, so it is left out of %s.", self._name, cause, method)
            return Reply("failed")
        for entry in entries:
            if isinstance(entry, dict) and isinstance(entry.get("uri"), str):
                self._note_spelling(entry["uri"])
        return Reply("ran", structured=plain(entries))

    def _note_spelling(self, uri: str) -> None:
        with suppress(ValueError):
            if (normal := normal_uri(uri)) != uri:
                self._spellings[normal] = uri

    async def _call(self, request: _Request) -> Reply:
        deadline = asyncio.get_running_loop().time() + self.call_timeout
        self._calls += 1
        try:
            try:
                result = await self._attempt(request, deadline)
            except SessionLostError:  # The server turned it away unread.
                result = await self._attempt(request, deadline)
        except UpstreamError as error:
            reply = failure(self._name, error, reads=request.tool.effect == "read")
            if isinstance(error, RpcError) and is_reader(request.tool):
                return replace(reply, structured={"code": error.code, "message": plain(error.said)})
            if self.fault and reply.status == "unsent":
                return replace(reply, retry_after=_WANTED_PAUSE)
            return reply
        finally:
            self._calls -= 1
        reply = fetched(self._name, result) if is_reader(request.tool) else tool_result(self._name, result)
        self._note_links(reply)
        return reply

    def _note_links(self, reply: Reply) -> None:
        for block in reply.content:
            match block:
                case {"type": "resource_link", "uri": uri} | {"type": "resource", "resource": {"uri": uri}}:
                    self.links[uri] = None
                    self._note_spelling(uri)
        while len(self.links) > _MOST_LINKS:
            del self.links[next(iter(self.links))]

    async def _until_ready(self) -> None:
        self._check_expiry()
        while not self._ready.is_set():
            await self._ready.wait()

    def _usable_session(self) -> Session:
        if self.fault:
            self._wanted.set()
            raise UnsentError(f"is down: it {self.fault.cause}")
        if self._session is None or not self._ready.is_set():
            raise UnsentError("has not listed its tools yet")
        return self._session

    async def _attempt(self, request: _Request, deadline: float) -> Json:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                await self._until_ready()
        session, tool, watch = self._usable_session(), request.tool, request.watch
        # The rules were applied to the tool as its caller knew it.
        listed = tool if is_reader(tool) else self._tools.get(tool.name)
        if listed is None or listed.effect != tool.effect:
            raise UnsentError("has just changed or withdrawn this tool, so look at it again")
        schema, on_progress = listed.definition["inputSchema"], watch.on_progress if watch else None
        try:
            async with asyncio.timeout_at(deadline):
                call = session.call(request.method, request.params, schema, request.headers, on_progress)
                return await unless_cancelled(call, watch)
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
        remedy = "Check that it runs and speaks MCP, or raise its `timeout`."
        late = UpstreamError(f"did not list its tools within {self._server.timeout:g} s", remedy)
        starts = bool(self._server.command) and (self._session is None or self._session.wire.ended is not None)
        # Callers stop waiting at `timeout`, while a process that is still starting is left to go on.
        report = asyncio.get_running_loop().call_later(self._server.timeout, self._settle, late)
        try:
            async with asyncio.timeout(max(self._server.timeout, self._start_seconds if starts else 0)):
                try:
                    await self._list()
                except SessionLostError:
                    await self._list()
        except TimeoutError:
            if starts:
                self._start_seconds = min(self._start_seconds * 2, _LONGEST_START)
            raise late from None
        except UpstreamError:
            raise
        except Exception as error:  # Supervision must go on, and the text may quote a secret.
            logger.error("Listing the tools of %s ended in an unforeseen %s.", self._name, type(error).__name__)
            raise NotMcpError from None
        finally:
            report.cancel()
        self._settle(None)

    async def _list(self) -> None:
        if self._session is None or self._session.wire.ended:
            self._session = None
            self._session = await self._dialler.dial()
            self._session.wire.on_end = self._ended
            self._session.on_news = lambda kind: self.on_news(kind)
            self.capabilities, self.instructions = self._session.capabilities, plain(self._session.instructions)
        same = 0
        # A change announced during a listing may be missing from it. But some servers announce one at every listing.
        while same < _SAME_LISTS:
            self._doubted = False
            entries, lifetime = await self._session.entries("tools/list")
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
