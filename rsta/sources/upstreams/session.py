"""MCP over one wire: agreeing on a protocol family, listing, calling, and hearing of changes."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import count

from rsta.core.values import Json, JsonObject, compact
from rsta.sources.upstreams.faults import NotMcpError, RpcError, StatusError, UnsentError, UpstreamError
from rsta.sources.upstreams.loop import Tasks
from rsta.sources.upstreams.stdio import StdioWire
from rsta.sources.upstreams.streamable import StreamableWire
from rsta.sources.upstreams.wire import NAMED_BY, Wire

LEGACY, MODERN = "2025-11-25", "2026-07-28"
MAX_PAGES = 10_000
_METHOD_NOT_FOUND = -32601
_LISTEN_SECONDS = 1.0
_STEADY_SECONDS = 5.0
_FIRST_RETRY, _LONGEST_RETRY = 0.05, 1.0
LIST_KEYS = {
    "tools/list": "tools",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "prompts/list": "prompts",
}
"""Where the answer to each method has its entries."""


class Session:
    """An MCP session with one server."""

    def __init__(self, wire: Wire, on_change: Callable[[], None]) -> None:
        """`on_change` is called when the tools may have changed, before any later answer is delivered."""
        self.wire = wire
        self.announces = False
        """Whether the server has promised to tell of changes, and has a way to."""
        self.capabilities: JsonObject = {}
        self.instructions = ""
        self.on_news: Callable[[str], None] = lambda _: None
        """Gets "resources" or "prompts" when that list has changed."""
        self._on_change = on_change
        self._tokens = count(1)
        self._progress: dict[str, Callable[[JsonObject], None]] = {}
        self._tasks = Tasks()
        self._listening = asyncio.Event()
        wire.on_notice = self._notice

    async def open(self, family: str) -> None:
        """A server that has both families announces changes in only one, and its SDK's own way is the modern."""
        await self.wire.open()
        if family == "auto" and isinstance(self.wire, StdioWire):
            greeting = await self._greet_both()
        elif family == "legacy":
            greeting = await self._initialize()
        else:
            try:
                greeting = await self._discover()
            except UpstreamError as error:
                if family == "modern" or (isinstance(error, StatusError) and error.status == 401):
                    raise
                greeting = await self._initialize()
        if isinstance(capabilities := greeting.get("capabilities"), dict):
            self.capabilities = capabilities
        if isinstance(instructions := greeting.get("instructions"), str):
            self.instructions = instructions
        self.wire.modern = "protocolVersion" not in greeting
        self.wire.version = MODERN if self.wire.modern else greeting["protocolVersion"]
        promised = "tools" in self._announced()
        if not self.wire.modern:
            with suppress(StatusError):
                await self.wire.send({"jsonrpc": "2.0", "method": "notifications/initialized"}, {})
        if self._announced() if self.wire.modern else isinstance(self.wire, StreamableWire):
            self._tasks.start(self._keep_listening(promised))
            # Before listing, so that no change falls between the two.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._listening.wait(), _LISTEN_SECONDS)
            self._listening.set()
        else:
            self.announces = promised

    def _announced(self) -> list[str]:
        """The lists whose changes the server promises to tell of."""
        offered = {kind: self.capabilities.get(kind) for kind in ("tools", "resources", "prompts")}
        return [kind for kind, how in offered.items() if isinstance(how, dict) and how.get("listChanged") is True]

    async def _discover(self) -> JsonObject:
        found = await self.wire.request("server/discover", *_enveloped("server/discover", {}, {}))
        if not isinstance(found, dict) or MODERN not in str(found.get("supportedVersions")):
            raise NotMcpError
        return {key: found.get(key) for key in ("capabilities", "instructions")}

    async def _initialize(self) -> JsonObject:
        hello = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": _client()}
        found = await self.wire.request("initialize", hello)
        if not isinstance(found, dict):
            raise NotMcpError
        stated = found.get("protocolVersion")
        usable = isinstance(stated, str) and stated.isascii() and stated.isprintable()
        return found | {"protocolVersion": stated if usable else LEGACY}

    async def _greet_both(self) -> JsonObject:
        """Both at once, since some old servers ignore what they do not know. The first request decides the family."""
        greetings = [self._tasks.start(self._discover()), self._tasks.start(self._initialize())]
        try:
            while waiting := [greeting for greeting in greetings if not greeting.done()]:
                done, _ = await asyncio.wait(waiting, timeout=1, return_when=asyncio.FIRST_COMPLETED)
                for greeting in greetings:
                    if greeting.done() and not greeting.exception():
                        return dict(greeting.result())
                if not done:  # An old Python server that has choked on the probe exits only when it reads a line.
                    self._tasks.start(self.wire.request("ping", {}))
            return dict(greetings[1].result())
        finally:
            await self._tasks.cancel()

    async def _keep_listening(self, promised: bool) -> None:
        def opened() -> None:
            self.announces = promised
            self._opened()

        pause = 0.0
        while not self.wire.ended:
            began, refused = time.monotonic(), False
            try:
                if isinstance(self.wire, StreamableWire) and not self.wire.modern:
                    await self.wire.listen(opened)
                else:
                    wanted = {f"{kind}ListChanged": True for kind in self._announced()}
                    await self._request("subscriptions/listen", {"notifications": wanted})
            except UpstreamError as error:
                refused = isinstance(error, RpcError) or (isinstance(error, StatusError) and error.status < 500)
            was_heard, self.announces = self.announces, False
            self._listening.set()
            if was_heard:
                self._on_change()
            steady = time.monotonic() - began > _STEADY_SECONDS
            pause = 60 if refused else 0.1 if steady else min(30, max(0.1, pause * 2))
            await asyncio.sleep(pause)

    def _opened(self) -> None:
        if self._listening.is_set():  # A change may have gone unheard meanwhile.
            self._on_change()
        self._listening.set()

    def _notice(self, method: str, params: Json) -> None:
        if method == "notifications/tools/list_changed":
            self._on_change()
        elif method in ("notifications/resources/list_changed", "notifications/prompts/list_changed"):
            self.on_news(method.split("/")[1])
        elif method == "notifications/progress" and isinstance(params, dict):
            if report := self._progress.get(str(params.get("progressToken"))):
                report(params)
        elif method == "notifications/subscriptions/acknowledged":
            granted = params.get("notifications") if isinstance(params, dict) else None
            self.announces = isinstance(granted, dict) and granted.get("toolsListChanged") is True
            self._opened()

    async def entries(
        self, method: str, params: JsonObject | None = None, headers: Mapping[str, str] | None = None
    ) -> tuple[list[Json], float]:
        """All pages of one of the `LIST_KEYS`, as they were sent, and the seconds for which they are said to hold."""
        key, lifetime = LIST_KEYS[method], math.inf
        entries: dict[str, Json] = {}
        cursors: set[str] = set()
        place: JsonObject = {}
        while len(cursors) < MAX_PAGES:
            try:
                page = await self._request(method, (params or {}) | place, headers)
            except RpcError as error:
                has_none = error.code == _METHOD_NOT_FOUND and self.capabilities.get(key) is None
                # An empty cursor is a cursor, but some servers mean the end by it, and refuse to get it back.
                if has_none or place.get("cursor") == "":
                    return list(entries.values()), lifetime
                raise
            if not isinstance(page, dict) or not isinstance(page.get(key), list):
                raise NotMcpError
            entries.update((compact(entry), entry) for entry in page[key])
            # Zero is what a server says that has not thought about it.
            if isinstance(ttl := page.get("ttlMs"), int | float) and 0 < ttl < 1e12:
                lifetime = min(lifetime, ttl / 1000)
            cursor = page.get("nextCursor")
            if not (cursor or cursor == "") or str(cursor) in cursors:
                return list(entries.values()), lifetime
            cursors.add(str(cursor))
            place = {"cursor": cursor}
        raise UpstreamError(f"lists more than {MAX_PAGES:,} pages of {key}", "Correct its paging, or remove it.")

    async def call(
        self,
        method: str,
        params: JsonObject,
        schema: JsonObject,
        headers: Mapping[str, str],
        on_progress: Callable[[JsonObject], None] | None,
    ) -> Json:
        """The last answer to one of the methods in `NAMED_BY`. The caller sets the deadline."""
        if self.wire.modern and isinstance(self.wire, StreamableWire):
            from mcp.shared.inbound import encode_header_value, mcp_param_headers, x_mcp_header_map

            mirrored = mcp_param_headers(x_mcp_header_map(schema), params.get("arguments", {}))
            named = {"mcp-name": encode_header_value(params[NAMED_BY[method]])}
            headers = {**{name.lower(): value for name, value in mirrored.items()}, **named, **headers}
        # A token of rsta's own, since two clients may choose the same one.
        token = f"rsta-{next(self._tokens)}"
        if on_progress:
            self._progress[token] = on_progress
            params = params | {"_meta": params.get("_meta", {}) | {"progressToken": token}}
        try:
            return await self._rounds(method, params, headers)
        finally:
            self._progress.pop(token, None)

    async def _rounds(self, method: str, params: JsonObject, headers: Mapping[str, str]) -> Json:
        """An `input_required` that asks nothing means: send the request again, with this `requestState`."""
        result, pause = await self._request(method, params, headers), _FIRST_RETRY
        while (state := _state_to_return(result)) is not None:
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_RETRY)
            try:
                result = await self._request(method, params | {"requestState": state}, headers)
            except UnsentError as error:  # The first round did arrive, and may have begun the work.
                raise UpstreamError(error.cause, error.remedy) from None
        return result

    async def _request(self, method: str, params: JsonObject, headers: Mapping[str, str] | None = None) -> Json:
        if self.wire.modern:
            params, headers = _enveloped(method, params, headers or {})
        return await self.wire.request(method, params, headers)

    async def close(self) -> None:
        self.wire.on_end = self._on_change = lambda: None
        await self._tasks.cancel()
        await self.wire.close()


def _state_to_return(result: Json) -> str | None:
    match result:
        case {"resultType": "input_required", "requestState": str(state)} if not result.get("inputRequests"):
            return state
    return None


def _enveloped(method: str, params: JsonObject, headers: Mapping[str, str]) -> tuple[JsonObject, dict[str, str]]:
    about = {"protocolVersion": MODERN, "clientInfo": _client(), "clientCapabilities": {}}
    meta = params.get("_meta", {}) | {f"io.modelcontextprotocol/{key}": value for key, value in about.items()}
    return params | {"_meta": meta}, {**headers, "mcp-protocol-version": MODERN, "mcp-method": method}


@cache
def _client() -> JsonObject:
    return {"name": "rsta", "version": version("rsta")}
