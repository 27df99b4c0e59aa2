"""HTTP to one upstream: its credentials, its redirects, and whether a failed request got there."""

import asyncio
import math
import ssl
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from email.utils import mktime_tz, parsedate_tz
from functools import cache, cached_property
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import quote

import httpx2

from rsta.config.upstreams import Upstream
from rsta.sources.upstreams import faults
from rsta.sources.upstreams.faults import ClosedError, StatusError, TooLargeError, UnsentError, UpstreamError
from rsta.sources.upstreams.oauth import OAuthTokens
from rsta.sources.upstreams.secrets import Secrets

_MAX_REDIRECTS = 5
_MAX_ERROR_CHARACTERS = 20_000
# Many servers close an idle connection after 5 s, and a write that meets the closing cannot be repeated.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=4)
_NEVER_SENT = (
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
    httpx2.ProxyError,
    httpx2.UnsupportedProtocol,
    httpx2.InvalidURL,
)


class Web:
    """The HTTP client of one upstream."""

    def __init__(self, settings: Upstream, secrets: Secrets) -> None:
        self._settings = settings
        self._headers = {name.lower(): value.strip() for name, value in settings.headers.items()}
        self._tokens = OAuthTokens(settings.oauth, secrets, self._fetch_token) if settings.oauth else None
        # Well within the call's own time, so that a host that is not there gives `unsent` rather than `unknown`.
        self._connect_seconds = min(10, settings.call_timeout / 2)

    @cached_property
    def _client(self) -> httpx2.AsyncClient:
        # Callers share this client, so a cookie that one of them earns must not be kept.
        no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
        timeout = httpx2.Timeout(None, connect=self._connect_seconds)
        return httpx2.AsyncClient(timeout=timeout, limits=_LIMITS, cookies=no_cookies, verify=trust())

    def naming(self, principal_id: str | None) -> dict[str, str]:
        """Percent-encoded, so that any id is one header value and no two ids are the same value."""
        name = self._settings.principal_header
        if name is None or principal_id is None:
            return {}
        return {name.lower(): quote(principal_id, safe="@:|/+=", errors="surrogatepass")}

    @asynccontextmanager
    async def open(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> AsyncIterator[httpx2.Response]:
        """The response, not yet read. `headers` have lower-case names, and yield to the configured ones."""
        merged = {"user-agent": "rsta", "accept-encoding": "gzip", **headers, **self._headers}
        if "cookie" in headers and "cookie" in self._headers:
            own = {pair.partition("=")[0].strip() for pair in self._headers["cookie"].split(";")}
            added = [pair for pair in headers["cookie"].split("; ") if pair.partition("=")[0] not in own]
            merged["cookie"] = "; ".join([self._headers["cookie"], *added])
        with _translated():
            response = await self._follow(method, httpx2.URL(url), merged, body)
            try:
                yield response
            finally:
                await response.aclose()

    async def _follow(
        self, method: str, url: httpx2.URL, headers: dict[str, str], body: bytes | None
    ) -> httpx2.Response:
        response = await self._authorised(method, url, headers, body)
        for _ in range(_MAX_REDIRECTS):
            target = response.next_request
            # Any other redirect of a write may mean that it is done, so it is neither repeated nor made a GET.
            repeatable = method in ("GET", "HEAD") or response.status_code in (307, 308)
            if target is None or not repeatable or not same_origin(url, target.url):
                break
            await response.aclose()
            response = await self._authorised(method, target.url.copy_with(userinfo=url.userinfo), headers, body)
        return response

    async def _authorised(
        self, method: str, url: httpx2.URL, headers: dict[str, str], body: bytes | None
    ) -> httpx2.Response:
        async def send(token: str | None) -> httpx2.Response:
            sent = headers | {"authorization": f"Bearer {token}"} if token else headers
            return await self._client.send(httpx2.Request(method, url, headers=sent, content=body), stream=True)

        if self._tokens is None:
            return await send(None)
        response = await send(token := await self._tokens.get())
        if response.status_code != 401:
            return response
        await response.aclose()
        return await send(await self._tokens.get(refused=token))

    async def _fetch_token(self, request: httpx2.Request) -> tuple[int, bytes]:
        try:
            async with asyncio.timeout(self._connect_seconds):
                with _translated():
                    response = await self._client.send(request, stream=True)
                    try:
                        return response.status_code, await read(response)
                    finally:
                        await response.aclose()
        except TimeoutError:
            raise UpstreamError("did not answer in time") from None

    async def close(self) -> None:
        if "_client" in vars(self):
            await self._client.aclose()


@cache
def trust() -> ssl.SSLContext:
    """Shared, since reading the certificates takes tens of milliseconds."""
    return httpx2.create_ssl_context()


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except _NEVER_SENT as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLError):
            cause = cause.__cause__ or cause.__context__
        if cause:
            remedy = "Check its `url` and its certificate."
            raise UnsentError("has no TLS connection that can be trusted", remedy) from None
        raise UnsentError("cannot be reached", "Check its `url`, and that it is running.") from None
    except httpx2.SSEError:
        raise TooLargeError from None
    except (httpx2.HTTPError, httpx2.StreamError, OSError):
        raise ClosedError("closed the connection", "See its log.") from None


def same_origin(url: httpx2.URL, other: httpx2.URL) -> bool:
    return (url.scheme, url.host, url.port) == (other.scheme, other.host, other.port)


def media_type(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


async def read(response: httpx2.Response) -> bytes:
    """A response's body. Raises TooLargeError past the limit."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > faults.MAX_BYTES:
            raise TooLargeError
    return bytes(body)


def status_error(response: httpx2.Response, body: bytes) -> StatusError:
    """The error for an HTTP status, with the start of the body and any pause that is asked for."""
    said = body.decode("utf-8", "replace")[:_MAX_ERROR_CHARACTERS].strip()
    return StatusError(response.status_code, said, _pause(response.headers.get("retry-after", "")))


def _pause(header: str) -> float | None:
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(header)) else float(header)
    except (ValueError, OverflowError):
        return None
    return max(0.0, seconds) if math.isfinite(seconds) else None
