"""A server on streamable HTTP, in either protocol family."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import httpx2

from rsta.core.values import Json, JsonObject
from rsta.sources.upstreams import faults
from rsta.sources.upstreams.faults import ClosedError, NotMcpError, SessionLostError, StatusError, UpstreamError
from rsta.sources.upstreams.web import Web, media_type, read, status_error
from rsta.sources.upstreams.wire import Wire, decoded, encoded

EVENTS = "text/event-stream"
_POSTING = {"accept": f"application/json, {EVENTS}", "content-type": "application/json"}
_GOODBYE_SECONDS = 1.0
_DRAIN_SECONDS = 1.0


@dataclass
class _Place:
    """Where a stream of events can be taken up again."""

    event_id: str = ""
    pause: float = 0.1


class StreamableWire(Wire):
    """Carries JSON-RPC over streamable HTTP."""

    def __init__(self, url: str, web: Web) -> None:
        super().__init__()
        self._url, self._web = url, web
        self._session: dict[str, str] = {}

    async def open(self) -> None:
        """Each request makes its own connection, or finds one in the pool."""

    def cancels_by_hanging_up(self) -> bool:
        return self.modern

    def _headers(self) -> dict[str, str]:
        return self._session | ({"mcp-protocol-version": self.version} if self.version else {})

    async def send(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        asked = message.get("id") if "method" in message else None
        place = _Place()
        try:
            async with self._web.open(
                "POST", self._url, {**_POSTING, **self._headers(), **headers}, encoded(message)
            ) as response:
                if message.get("method") == "initialize" and response.is_success:
                    self._keep_session(response)
                await self._take(response, asked, place)
        except ClosedError:
            if not place.event_id:
                raise
        # A server may hang up on a long call, and send the answer on a later GET.
        while self.awaited(asked):
            if not place.event_id or self.modern:
                raise ClosedError("closed the connection", "See its log.")
            await asyncio.sleep(place.pause)
            resuming = self._headers() | {"accept": EVENTS, "last-event-id": place.event_id}
            try:
                async with self._web.open("GET", self._url, resuming) as response:
                    if not response.is_success or media_type(response) != EVENTS:
                        raise NotMcpError
                    await self._take_events(response, asked, place)
            except UpstreamError:  # The call was sent, whatever became of this request.
                place.event_id = ""

    def _keep_session(self, response: httpx2.Response) -> None:
        if session := response.headers.get("mcp-session-id"):
            self._session["mcp-session-id"] = session
        # A load balancer finds the session's replica by them.
        if cookies := [cookie.partition(";")[0] for cookie in response.headers.get_list("set-cookie")]:
            self._session["cookie"] = "; ".join(cookies)

    async def _take(self, response: httpx2.Response, asked: Json, place: _Place) -> None:
        if response.is_success and media_type(response) == EVENTS and asked:
            await self._take_events(response, asked, place)
            return
        body = await read(response)
        message = decoded(body)
        if response.is_success:
            self.receive(message, asked)
            if self.awaited(asked):
                raise NotMcpError
            return
        answers = isinstance(message, dict) and "jsonrpc" in message and message.get("error") is not None
        self._check_session(response, b"" if answers and str(message.get("id")) == str(asked) else body)
        if not answers or response.status_code not in (400, 404, 500):
            raise status_error(response, body)
        self.receive(message, asked)

    def _check_session(self, response: httpx2.Response, body: bytes) -> None:
        """The specification says 404, but many servers say 400."""
        status = response.status_code
        if "mcp-session-id" in self._session and (status == 404 or (status == 400 and b"session" in body.lower())):
            self.end(SessionLostError(), spare_requests=True)
            raise SessionLostError

    async def _take_events(self, response: httpx2.Response, asked: Json, place: _Place) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as draining:
                async for event in httpx2.EventSource(response, max_event_size=faults.MAX_BYTES):
                    place.event_id = event.id or place.event_id
                    place.pause = place.pause if event.retry is None else max(0.05, event.retry / 1000)
                    self.receive(decoded(event.data), asked)
                    # Only a stream that is read to its end leaves its connection for the next call.
                    if asked and not self.awaited(asked) and draining.when() is None:
                        draining.reschedule(asyncio.get_running_loop().time() + _DRAIN_SECONDS)

    async def listen(self, opened: Callable[[], None]) -> None:
        """The legacy stream of what the server sends unasked, until it ends."""
        async with self._web.open("GET", self._url, self._headers() | {"accept": EVENTS}) as response:
            if not response.is_success or media_type(response) != EVENTS:
                raise StatusError(response.status_code)
            opened()
            await self._take_events(response, None, _Place())

    async def close(self) -> None:
        lost = isinstance(self.ended, SessionLostError)
        self.end(ClosedError("was disconnected"), spare_requests=lost)
        if lost:  # Each call still under way is about to learn whether it was run.
            return
        await self.tasks.cancel()
        if "mcp-session-id" in self._session:
            with suppress(UpstreamError, TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS), self._web.open("DELETE", self._url, self._headers()):
                    pass
