"""Refuses requests from other sites, without a token, or over the size limit, on every route."""

from mcp.types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rsta.core.authority import CALLER
from rsta.core.errors import StoreError
from rsta.http.sites import Sites
from rsta.http.tokens import Tokens, UnauthenticatedError

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
MAX_BODY = 16 * 1024 * 1024
_OPEN_PATHS = ("/healthz", "/docs", "/openapi.json", RESOURCE_METADATA, f"{RESOURCE_METADATA}/mcp")
_TOO_LARGE = (
    f"The body is over {MAX_BODY // 2**20} MiB. Shorten long results, continue by `trajectory_id`, "
    "and serve large tool lists with --tools."
)


class Guard:
    def __init__(self, app: ASGIApp, sites: Sites, tokens: Tokens, address: str) -> None:
        self._app, self._sites, self._tokens = app, sites, tokens
        pointer = f' resource_metadata="{address}{RESOURCE_METADATA}/mcp"' if tokens.auth else ""
        self._headers = {401: {"WWW-Authenticate": f"Bearer{pointer}"}, 503: {"Retry-After": "1"}}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        refusal, body, more = await self._refusal(scope), bytearray(), True
        while more and not refusal:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
            refusal = (413, _TOO_LARGE) if len(body) > MAX_BODY else None
        if refusal:
            await _response(scope["path"], *refusal, self._headers.get(refusal[0]))(scope, receive, send)
        else:
            await self._app(scope, replaying(bytes(body), receive), send)

    async def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, path = Headers(scope=scope), scope["path"]
        if not self._sites.has_host(headers.get("host", "")):
            return 421, "rsta does not answer under this Host. Use 127.0.0.1 or localhost, or add it to `http.hosts`."
        if "origin" in headers and not self._sites.has_origin(headers["origin"]):
            return 403, "Pages from other sites may not call rsta, unless `http.origins` names them."
        if path not in _OPEN_PATHS and not path.startswith("/confirm/"):
            try:
                scope[CALLER] = await self._tokens.caller(headers.get("authorization", ""))
            except (UnauthenticatedError, StoreError) as error:
                return 401 if isinstance(error, UnauthenticatedError) else 503, str(error)
        length = headers.get("content-length", "")
        return (413, _TOO_LARGE) if length.isdecimal() and int(length) > MAX_BODY else None


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives a body that was already read, and after it whatever comes."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _response(path: str, status: int, reason: str, headers: dict[str, str] | None) -> JSONResponse:
    """MCP clients pass a reason on only if it comes as a JSON-RPC error."""
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": reason}}
    return JSONResponse(error if path == "/mcp" else {"detail": reason}, status, headers)
