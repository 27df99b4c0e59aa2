"""One FastAPI app: MCP at /mcp, REST under /v1, and their docs."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings

from rsta.core.errors import NotFoundError, RequestError, StoreError
from rsta.core.requests import Outcome, RankRequest, advice
from rsta.http.guard import MAX_BODY, Guard
from rsta.http.routes import router
from rsta.service import Service


def build_app(service: Service, server: Server[Any]) -> FastAPI:
    # `Guard` checks Host and Origin for every route, this one included.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp = server.streamable_http_app(max_request_body_size=MAX_BODY, transport_security=unchecked)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with server.session_manager.run():
            yield

    app = FastAPI(
        title="rsta",
        summary="Tells an acting agent what to do next.",
        version=version("rsta"),
        lifespan=lifespan,
        telemetry={"exclude": _untraced, "operation_spans": False, "logs": False},
    )
    app.include_router(router(service))
    app.router.add_route("/mcp", mcp, include_in_schema=False)  # type: ignore[arg-type]
    app.add_middleware(Guard)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(RequestError, _refused)
    app.add_exception_handler(StoreError, _refused)
    return app


def _untraced(scope: Mapping[str, Any]) -> bool:
    """An MCP call carries its trace in `_meta`; without the header as well, its HTTP span would be a stray trace."""
    has_header = any(name == b"traceparent" for name, _ in scope["headers"])
    return bool(scope["path"] == "/healthz" or (scope["path"] == "/mcp" and not has_header))


async def _refused(request: Request, error: Exception) -> JSONResponse:
    status = 404 if isinstance(error, NotFoundError) else 503 if isinstance(error, StoreError) else 422
    return JSONResponse({"detail": str(error)}, status, {"Retry-After": "1"} if status == 503 else None)


async def _invalid(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    if not isinstance(error.body, dict):
        return JSONResponse({"detail": "Send a JSON object, with the header Content-Type: application/json."}, 400)
    problems = [problem | {"loc": problem["loc"][1:]} for problem in error.errors()]
    kind = Outcome if request.url.path.endswith("/outcomes") else RankRequest
    return JSONResponse({"detail": advice(kind, problems)}, 422)
