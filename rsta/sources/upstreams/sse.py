"""A server on the older HTTP transport: one stream of events, which names the address that takes requests."""

import asyncio
from collections.abc import Mapping

import httpx2

from rsta.core.values import JsonObject
from rsta.sources.upstreams import faults
from rsta.sources.upstreams.faults import (
    ClosedError,
    NotMcpError,
    SessionLostError,
    StatusError,
    UnsentError,
    UpstreamError,
)
from rsta.sources.upstreams.streamable import EVENTS
from rsta.sources.upstreams.web import Web, media_type, read, same_origin, status_error
from rsta.sources.upstreams.wire import Wire, decoded, encoded


class SseWire(Wire):
    """Carries JSON-RPC over HTTP with server-sent events."""

    def __init__(self, url: str, web: Web) -> None:
        super().__init__()
        self._url, self._web = url, web
        self._endpoint = ""
        self._opened = asyncio.Event()

    async def open(self) -> None:
        self.tasks.start(self._listen())
        await self._opened.wait()
        if self.ended:
            raise self.ended

    async def _listen(self) -> None:
        error: UpstreamError = ClosedError("closed the connection", "See its log.")
        try:
            async with self._web.open("GET", self._url, {"accept": EVENTS}) as response:
                if not response.is_success:
                    raise StatusError(response.status_code)
                if media_type(response) != EVENTS:
                    raise NotMcpError
                async for event in httpx2.EventSource(response, max_event_size=faults.MAX_BYTES):
                    if event.event == "endpoint":
                        self._take_endpoint(response.url, event.data)
                    else:
                        self.receive(decoded(event.data))
        except UpstreamError as caught:
            # Calls under way were sent, whatever ended the stream.
            error = error if self._endpoint and isinstance(caught, UnsentError) else caught
        finally:
            self.end(error)
            self._opened.set()

    def _take_endpoint(self, url: httpx2.URL, named: str) -> None:
        endpoint = url.join(named.strip())
        if not same_origin(url, endpoint):
            raise UpstreamError("wants its requests sent to another host", "Give that host's address as its `url`.")
        self._endpoint = str(endpoint)
        self._opened.set()

    async def send(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        headers = {"content-type": "application/json", **headers}
        async with self._web.open("POST", self._endpoint, headers, encoded(message)) as response:
            body = await read(response)
        if response.status_code == 404:
            self.end(SessionLostError(), spare_requests=True)
            raise SessionLostError
        if not response.is_success:
            raise status_error(response, body)

    async def close(self) -> None:
        self.end(ClosedError("was disconnected"))
        await self.tasks.cancel()
