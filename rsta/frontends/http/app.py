"""One FastAPI app: MCP at /mcp, REST under /v1, and their docs."""

import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio.to_thread
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from rsta.core.authority import CALLER
from rsta.core.errors import ConfigError, MissingRoleError, RequestError, StoreError, retry_after
from rsta.core.requests import UNREADABLE, HandOffRequest, Outcome, RankRequest, RunRequest, advice
from rsta.frontends.http.approvals import Decision, Decisions, approval_routes
from rsta.frontends.http.attribution import attribution_routes
from rsta.frontends.http.confirmations import confirmation_routes
from rsta.frontends.http.console.app import build_console
from rsta.frontends.http.console.pages import ROOT, see
from rsta.frontends.http.grants import NewGrant, grant_routes
from rsta.frontends.http.guard import DOCS_FILES, MAX_BODY, PROBES, Guard, replaying
from rsta.frontends.http.memory import memory_routes
from rsta.frontends.http.outcomes import outcome_routes
from rsta.frontends.http.probes import probe_routes
from rsta.frontends.http.rates import Rates
from rsta.frontends.http.routes import router, status_of
from rsta.frontends.http.shutdown import Traffic
from rsta.frontends.http.sites import Sites
from rsta.frontends.http.slack import slack_routes
from rsta.frontends.http.tokens import RESOURCE_METADATA, Tokens
from rsta.gateway.thread_pools import ThreadPools
from rsta.mcp_server.running import key_cancelled_by
from rsta.service import Service
from rsta.store.log import Log

_BODIES: dict[str, Any] = {"rank": RankRequest, "outcomes": Outcome, "read": RunRequest, "action": RunRequest}
_BODIES |= {"hand-offs": HandOffRequest, "decisions": Decisions, "grants": NewGrant}


@dataclass(frozen=True)
class Front:
    """What stands between a connection and the service."""

    address: str
    """Where clients reach the app."""
    sites: Sites
    tokens: Tokens
    pools: ThreadPools
    traffic: Traffic
    stateless: bool


def build_app(service: Service, server: Server[Any], prepare: Callable[[bytes], bytes], front: Front) -> FastAPI:
    """`prepare` is given each MCP message before `server` is."""
    tokens, address = front.tokens, front.address
    tokens.address = address
    # `Guard` checks Host, Origin and size for every route, this one included; `prepare` may then lengthen a message.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp = server.streamable_http_app(
        max_request_body_size=8 * MAX_BODY, transport_security=unchecked, stateless_http=front.stateless
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with server.session_manager.run():
            yield

    app = FastAPIOffline(
        title="rsta",
        summary="Tells an acting agent what to do next.",
        version=version("rsta"),
        lifespan=lifespan,
        redoc_url=None,
        static_url=DOCS_FILES,
        telemetry={"exclude": _untraced, "operation_spans": False, "logs": False},
    )
    app.include_router(router(service, front.pools))
    app.include_router(probe_routes(service, front.traffic))
    app.include_router(approval_routes(service.approval_queue))
    app.include_router(grant_routes(service.approval_queue))
    app.include_router(slack_routes(service))
    app.include_router(confirmation_routes(service))
    app.include_router(outcome_routes(service))
    app.include_router(attribution_routes(Log(service.database)))
    app.include_router(memory_routes(service))
    if service.config.http.a2a:
        app.router.routes.extend(_a2a_routes(service, front))
    for path in ("/", ROOT):
        app.get(path, include_in_schema=False)(lambda: see("/"))
    app.mount(ROOT, build_console(service, tokens, front.pools, address))
    if tokens.auth:
        for path in (RESOURCE_METADATA, f"{RESOURCE_METADATA}/mcp"):
            app.get(path, include_in_schema=False)(lambda: tokens.metadata())
    app.router.add_route("/mcp", _Prepared(mcp, prepare, service, front), include_in_schema=False)  # type: ignore[arg-type]
    app.add_middleware(Guard, front.sites, tokens, Rates(service.config.limits), front.traffic)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(400, _unreadable)
    app.add_exception_handler(MissingRoleError, partial(_lacks_role, tokens))
    app.add_exception_handler(RequestError, _refused)
    app.add_exception_handler(StoreError, _refused)
    return app


def _a2a_routes(service: Service, front: Front) -> list[Route]:
    # The SDK's own tracing is deprecated, and rsta's spans cover the same work.
    os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
    try:
        from rsta.frontends.http.a2a import a2a_routes
    except ImportError:
        raise ConfigError("`http.a2a` needs a2a-sdk. Install rsta with its extra `a2a`.") from None
    return a2a_routes(service, front.pools, front.address)


class _Prepared:
    def __init__(self, app: ASGIApp, prepare: Callable[[bytes], bytes], service: Service, front: Front) -> None:
        self._app, self._prepare, self._service, self._front = app, prepare, service, front

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = await Request(scope, receive).body()
        # Without sessions the SDK drops a cancellation, and the call that it means may wait on another replica.
        waits = self._front.stateless and self._service.config.approvals.wait
        if waits and (key := key_cancelled_by(body, scope[CALLER])):
            await anyio.to_thread.run_sync(self._service.waiting_room.cancel, key)
        await self._app(scope, replaying(self._prepare(body), receive), send)


def _untraced(scope: Mapping[str, Any]) -> bool:
    """An MCP call carries its trace in `_meta`; without the header as well, its HTTP span would be a stray trace."""
    has_header = any(name == b"traceparent" for name, _ in scope["headers"])
    is_secret = scope["path"].startswith("/confirm/")
    return bool(is_secret or scope["path"] in PROBES or (scope["path"] == "/mcp" and not has_header))


async def _refused(request: Request, error: Exception) -> JSONResponse:
    status = status_of(error)
    return JSONResponse({"detail": str(error)}, status, retry_after(error) if status == 503 else None)


async def _lacks_role(tokens: Tokens, request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, MissingRoleError)
    return JSONResponse({"detail": str(error)}, 403, tokens.challenge(error.role))


async def _unreadable(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": UNREADABLE}, 400)


async def _invalid(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    if (first := error.errors()[0])["type"] == "json_invalid":
        return JSONResponse({"detail": f"The body is not JSON: correct it at character {first['loc'][-1]}."}, 400)
    in_body = first["loc"][0] == "body" and request.url.path.startswith("/v1/")
    if in_body and not isinstance(error.body, dict):
        return JSONResponse({"detail": "Send a JSON object, with the header Content-Type: application/json."}, 400)
    problems = [problem | {"loc": problem["loc"][1:]} for problem in error.errors()]
    kind = _BODIES.get(request.url.path.rsplit("/", 1)[-1], Decision)
    return JSONResponse({"detail": advice(kind, problems)}, 422)
