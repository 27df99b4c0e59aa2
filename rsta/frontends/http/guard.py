"""Refuses requests from other sites, without a token, or past a limit, on every route."""

import logging
import re
import time
from typing import NamedTuple

import anyio
from mcp.types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rsta.core.authority import CALLER, LOCAL
from rsta.core.errors import MissingRoleError, StoreError, retry_after
from rsta.core.telemetry.metrics import count
from rsta.frontends.http.rates import Rates
from rsta.frontends.http.shutdown import Traffic
from rsta.frontends.http.sites import Sites
from rsta.frontends.http.tokens import RESOURCE_METADATA, Tokens, UnauthenticatedError

logger = logging.getLogger("rsta.requests")

PROBES = ("/healthz", "/readyz")
SLACK_PATH = "/slack/actions"
DOCS_FILES = "/docs/files"
"""The script and style of the page at /docs, so that it needs no other site."""
MAX_BODY, _MAX_FORM = 16 * 2**20, 2**20
_BODY_SECONDS = 60
_ROUTE_START = re.compile(r"/(?:mcp|a2a|console|confirm|slack|v1/(?:run/)?[a-z]{1,20})\b")
_OPEN_PATHS = (
    *PROBES,
    "/.well-known/agent-card.json",
    "/docs",
    "/openapi.json",
    RESOURCE_METADATA,
    f"{RESOURCE_METADATA}/mcp",
)
_AGENTS_PATHS = ("/mcp", "/a2a")
_REASONS = {403: "origin", 408: "slow", 413: "size", 421: "host", 429: "rate", 503: "unavailable"}


class _Refusal(NamedTuple):
    status: int
    reason: str
    headers: dict[str, str] | None = None


class Guard:
    """The middleware that checks each request's site, token, size and rate."""

    def __init__(self, app: ASGIApp, sites: Sites, tokens: Tokens, rates: Rates, traffic: Traffic) -> None:
        self._app, self._sites, self._tokens, self._rates, self._traffic = app, sites, tokens, rates, traffic

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers, start, statuses = Headers(scope=scope), time.monotonic(), []

        async def sending(message: Message) -> None:
            statuses.append(message.get("status"))
            await send(message)

        # A stream of notices never ends by itself, so a shutdown does not wait for it.
        ends = scope["method"] == "POST" and headers.get("mcp-method") != "subscriptions/listen"
        with self._traffic.request(counted=ends):
            body = await self._refusal(scope, headers) or await _body(scope, headers, receive)
            if isinstance(body, _Refusal):
                count(
                    "refusals", reason="token" if "WWW-Authenticate" in (body.headers or {}) else _REASONS[body.status]
                )
                await _response(scope["path"], body)(scope, receive, sending)
            elif body is not None:
                await self._app(scope, replaying(body, receive), sending)
        if scope["path"] not in PROBES and logger.isEnabledFor(logging.INFO):
            facts = {"method": scope["method"], "route": _route(scope), "status": next(iter(statuses), None)}
            facts |= {
                "ms": round(1000 * (time.monotonic() - start), 1),
                "caller": getattr(scope.get(CALLER), "id", None),
            }
            logger.info("request", extra={"facts": facts})

    async def _refusal(self, scope: Scope, headers: Headers) -> _Refusal | None:
        path = scope["path"]
        if not self._sites.has_host(headers.get("host", "")) and path not in PROBES:
            remedy = "Use 127.0.0.1 or localhost, or add it to `http.hosts`."
            return _Refusal(421, f"rsta does not answer under this Host. {remedy}")
        if "origin" in headers and not self._sites.has_origin(headers["origin"]):
            return _Refusal(403, "Pages from other sites may not call rsta, unless `http.origins` names them.")
        if path in _OPEN_PATHS:
            return None
        if self._traffic.draining:
            reason = "This process is shutting down, and did nothing. Try again in 1 s."
            return _Refusal(503, reason, {"Retry-After": "1", "Connection": "close"})
        if _is_a_page(path):
            caller_id = f"(pages) {(scope.get('client') or [''])[0]}"
        else:
            try:
                caller = scope[CALLER] = await self._tokens.caller(headers.get("authorization", ""))
            except UnauthenticatedError as error:
                return _Refusal(401, str(error), self._tokens.challenge())
            except StoreError as error:
                return _Refusal(503, str(error), retry_after(error))
            # An OAuth client asks its issuer for more only on this status, which no tool's result can carry.
            if path in _AGENTS_PATHS and caller and caller.id.startswith("jwt:") and "agent" not in caller.roles:
                return _Refusal(403, str(MissingRoleError("agent")), self._tokens.challenge("agent"))
            caller_id = caller.id if caller else LOCAL
        if wait := self._rates.wait_for(caller_id):
            reason = f"This caller may send {self._rates.limits.rate:g} requests a second, so nothing was done."
            return _Refusal(429, f"{reason} Try again in {wait} s.", {"Retry-After": str(wait)})
        return None


def _route(scope: Scope) -> str | None:
    """Never the whole path, which may be a secret link or name a principal."""
    if route := getattr(scope.get("route"), "path", None):
        return f"{scope.get('root_path', '')}{route}"
    return found[0] if (found := _ROUTE_START.match(scope["path"])) else None


def _is_a_page(path: str) -> bool:
    """These check who is there by themselves, or hold nothing private."""
    return path in ("/", "/console", SLACK_PATH) or path.startswith(("/console/", "/confirm/", f"{DOCS_FILES}/"))


async def _body(scope: Scope, headers: Headers, receive: Receive) -> bytes | _Refusal | None:
    """None if the client has gone."""
    most, length = MAX_BODY if CALLER in scope else _MAX_FORM, headers.get("content-length", "")
    size, body = int(length[:20]) if length.isdecimal() else 0, bytearray()
    with anyio.move_on_after(_BODY_SECONDS):
        while max(size, len(body)) <= most:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            if not message.get("more_body") and len(body) <= most:
                return bytes(body)
        remedy = "Shorten long results, continue by `trajectory_id`, and serve large tool lists with --tools."
        return _Refusal(413, f"The body is over {most // 2**20} MiB. {remedy}")
    return _Refusal(408, f"The body did not arrive within {_BODY_SECONDS} s. Send it again.", {"Connection": "close"})


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives a body that was already read, and after it whatever comes."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _response(path: str, refusal: _Refusal) -> JSONResponse:
    """MCP and A2A clients pass a reason on only if it comes as a JSON-RPC error."""
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": refusal.reason}}
    return JSONResponse(error if path in _AGENTS_PATHS else {"detail": refusal.reason}, refusal.status, refusal.headers)
