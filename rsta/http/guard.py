"""Refuses requests from other sites and bodies over the limit, on every route."""

import re

from mcp.types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 16 * 1024 * 1024
_LOOPBACK = r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?"
_TOO_LARGE = (
    f"The body is over {MAX_BODY // 2**20} MiB. Shorten long results, continue by `trajectory_id`, "
    "and serve large tool lists with --tools."
)


class Guard:
    """A web page can reach loopback through the operator's browser, under its own Host or Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        refusal, body, more = _refusal(Headers(scope=scope)), bytearray(), True
        while more and not refusal:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
            refusal = (413, _TOO_LARGE) if len(body) > MAX_BODY else None
        if refusal:
            await _response(scope["path"], *refusal)(scope, receive, send)
        else:
            await self._app(scope, replaying(bytes(body), receive), send)


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives a body that was already read, and after it whatever comes."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _response(path: str, status: int, reason: str) -> JSONResponse:
    """MCP clients pass a reason on only if it comes as a JSON-RPC error."""
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": reason}}
    return JSONResponse(error if path == "/mcp" else {"detail": reason}, status)


def _refusal(headers: Headers) -> tuple[int, str] | None:
    if not re.fullmatch(_LOOPBACK, headers.get("host", ""), re.IGNORECASE):
        return 421, "rsta answers on loopback only. Use 127.0.0.1 or localhost as the host."
    if "origin" in headers and not re.fullmatch(f"https?://{_LOOPBACK}", headers["origin"], re.IGNORECASE):
        return 403, "Pages from other sites may not call rsta."
    length = headers.get("content-length", "")
    return (413, _TOO_LARGE) if length.isdecimal() and int(length) > MAX_BODY else None
