"""Runs the operations of one OpenAPI source at its base URL."""

import asyncio
import base64
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote

import httpx2

from rsta.config.sources import SourceConfig
from rsta.core.replies import CallWatch, Reply
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, flaw
from rsta.sources.upstreams.api_requests import ApiRequest, build
from rsta.sources.upstreams.faults import TooLargeError, UnsentError, UpstreamError
from rsta.sources.upstreams.loop import Loop, unless_cancelled
from rsta.sources.upstreams.results import failure, plain, text_block
from rsta.sources.upstreams.secrets import Secrets
from rsta.sources.upstreams.tracing import trace_parent
from rsta.sources.upstreams.web import Web, media_type, read, status_error
from rsta.sources.upstreams.wire import decoded

_ACCEPT = {"accept": "application/json, */*;q=0.8"}


class Api:
    """The `Runner` for an OpenAPI source: it sends each call as an HTTP request."""

    def __init__(self, name: str, source: SourceConfig, own_tool: Callable[[str], Tool | None]) -> None:
        self.call_timeout = source.call_timeout
        self._name, self._source, self._own_tool = name, source, own_tool
        self._secrets = Secrets(source, source.base_url)
        self._web = Web(source, self._secrets)
        self.loop = Loop(name, self._web.close)

    def run(self, tool: Tool, arguments: JsonObject, principal_id: str | None, watch: CallWatch | None = None) -> Reply:
        reads = tool.effect == "read"
        try:
            # Method and path come from the document, never from the definition that a caller holds.
            if (own := self._own_tool(tool.name)) is None or own.effect != tool.effect:
                raise UnsentError("has just changed or withdrawn this operation, so look at it again")
            if flaw(arguments):
                raise UnsentError("takes only plain JSON, which these arguments are not")
            request = build(self._source.base_url or "", own.definition, arguments)
        except UnsentError as error:
            return failure(self._name, error, reads=reads)
        # Also when there is no principal, an argument cannot name one. Some servers read `_` in a name as `-`.
        kept = {name.lower().replace("_", "-") for name in (*self._source.headers, self._source.principal_header or "")}
        kept.discard("cookie")
        headers = {name: value for name, value in request.headers.items() if name.replace("_", "-") not in kept}
        request = replace(request, headers=_ACCEPT | headers | trace_parent() | self._web.naming(principal_id))
        # Hanging up would not stop a write, only lose its answer.
        call = self._watched(tool.name, request, reads, watch if reads else None)
        return self._secrets.hidden_in(self.loop.call(call, reads=reads))

    async def _watched(self, object: str, request: ApiRequest, reads: bool, watch: CallWatch | None) -> Reply:
        try:
            return await unless_cancelled(self._call(object, request, reads), watch)
        except UpstreamError as error:
            return failure(self._name, error, reads=reads)

    async def _call(self, object: str, request: ApiRequest, reads: bool) -> Reply:
        response = None
        try:
            async with (
                asyncio.timeout(self.call_timeout),
                self._web.open(request.method, request.url, request.headers, request.body) as response,
            ):
                body = await read(response)
        except TimeoutError:
            return failure(self._name, UpstreamError(f"did not answer within {self.call_timeout:g} s"), reads=reads)
        except UpstreamError as error:
            if isinstance(error, TooLargeError) and response and response.is_success and not reads:
                return Reply("ran", [text_block(f"HTTP {response.status_code}")], problem=f"{self._name} {error}.")
            return failure(self._name, error, reads=reads)
        if response.is_success or (response.status_code == 303 and not reads):
            return _result(object, response, body)
        if response.status_code < 400:
            cause = f"answered with a redirect (HTTP {response.status_code}) that rsta does not follow"
            return failure(self._name, UpstreamError(cause), reads=reads or response.status_code in (307, 308))
        reply = failure(self._name, status_error(response, body), reads=reads)
        return replace(reply, structured=plain(decoded(body))) if media_type(response).endswith("json") else reply


def _result(object: str, response: httpx2.Response, body: bytes) -> Reply:
    kind = media_type(response)
    if not body:
        return Reply("ran", [text_block(f"HTTP {response.status_code}")])
    if (text := _as_text(response, body)) is not None:
        value = decoded(text) if kind.endswith("json") or text.lstrip()[:1] in ("{", "[") else None
        return Reply("ran", [text_block(text)], plain(value) if flaw(value) else value)
    data = base64.b64encode(body).decode()
    if (family := kind.partition("/")[0]) in ("image", "audio"):
        return Reply("ran", [{"type": family, "data": data, "mimeType": kind}])
    # Not the request's own address, which may hold a key.
    uri = f"rsta://results/{quote(object, safe='')}"
    resource = {"uri": uri, "mimeType": kind or "application/octet-stream", "blob": data}
    return Reply("ran", [{"type": "resource", "resource": resource}])


def _as_text(response: httpx2.Response, body: bytes) -> str | None:
    kind = media_type(response)
    if kind.startswith("text/") or kind.endswith(("json", "xml", "yaml", "javascript", "urlencoded")):
        try:
            return str(plain(body.decode(response.charset_encoding or "utf-8", "replace"))).removeprefix("\ufeff")
        except LookupError:
            return body.decode("utf-8", "replace")
    try:
        return None if kind or b"\0" in body else body.decode()
    except UnicodeDecodeError:
        return None
