"""Access tokens by the client credentials grant.

The MCP SDK's provider does not serve: it finds its token endpoint only through an MCP server's metadata.
"""

import asyncio
import json
import math
import re
import time
from collections.abc import Awaitable, Callable
from urllib.parse import quote

import httpx2

from rsta.config.upstreams import OAuth
from rsta.sources.upstreams.faults import UnsentError, UpstreamError
from rsta.sources.upstreams.secrets import Secrets

_EARLY_SECONDS = 60
_PAUSE_AFTER_FAILURE = 1.0
_TOKEN = re.compile(r"[!-~]+")


class OAuthTokens:
    """Fetches an upstream's access token, and keeps it until it expires."""

    def __init__(
        self, settings: OAuth, secrets: Secrets, post: Callable[[httpx2.Request], Awaitable[tuple[int, bytes]]]
    ) -> None:
        self._settings, self._secrets, self._post = settings, secrets, post
        self._methods: list[str] = [settings.auth_method] if settings.auth_method else ["basic", "post"]
        self._lock = asyncio.Lock()
        self._token = ""
        self._renew_at = self._expires_at = self._failed_at = -math.inf
        self._failure = ""

    async def get(self, refused: str | None = None) -> str:
        """Callers that were refused with the same token share one renewal."""
        async with self._lock:
            if refused == self._token:
                self._renew_at = self._expires_at = -math.inf
            now = time.monotonic()
            if now >= self._renew_at and now >= self._failed_at + _PAUSE_AFTER_FAILURE:
                try:
                    await self._renew()
                    return self._token
                except UpstreamError as error:
                    self._failed_at, self._failure = time.monotonic(), error.cause
            if now >= self._expires_at:
                cause = f"needs an OAuth token, but the token endpoint {self._failure}"
                raise UnsentError(cause, "Check its `oauth` settings.")
            return self._token

    async def _renew(self) -> None:
        asked_at = time.monotonic()
        for method in self._methods:
            status, body = await self._post(self._request(method))
            if status not in (400, 401):
                break
        if status >= 300:
            raise UpstreamError(f"answered with HTTP {status}")
        try:
            answer = json.loads(body)
            token, lifetime = answer["access_token"], float(answer.get("expires_in") or math.inf)
            if not _TOKEN.fullmatch(token):
                raise ValueError
        except (ValueError, TypeError, KeyError):
            raise UpstreamError("gave no token") from None
        self._methods, self._token = [method], token
        self._secrets.tokens.append(token)
        self._expires_at = asked_at + lifetime
        self._renew_at = self._expires_at - min(_EARLY_SECONDS, lifetime / 2)

    def _request(self, method: str) -> httpx2.Request:
        settings = self._settings
        asked = {"scope": settings.scope, "audience": settings.audience, "resource": settings.resource}
        form = {"grant_type": "client_credentials"} | {key: value for key, value in asked.items() if value}
        if method == "post":
            form |= {"client_id": settings.client_id, "client_secret": settings.client_secret}
        request = httpx2.Request("POST", settings.token_url, data=form, headers={"Accept": "application/json"})
        if method == "post":
            return request
        # RFC 6749 has both encoded first.
        basic = httpx2.BasicAuth(quote(settings.client_id, safe=""), quote(settings.client_secret, safe=""))
        return next(basic.auth_flow(request))
