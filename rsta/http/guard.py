"""Refuses requests from other sites and bodies over the limit, on every route."""

import re

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 16 * 1024 * 1024
_LOOPBACK = r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?"
_TOO_LARGE = (
    f"The body is over {MAX_BODY // 2**20} MiB. Serve large tool lists with --tools, and continue by `trajectory_id`."
)


class Guard:
    """A web page can reach loopback through the operator's browser, under its own Host or Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := _refusal(Headers(scope=scope))):
            await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
            return
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY:
                raise HTTPException(413, _TOO_LARGE)
            return message

        await self._app(scope, counting, send)


def _refusal(headers: Headers) -> tuple[int, str] | None:
    if not re.fullmatch(_LOOPBACK, headers.get("host", ""), re.IGNORECASE):
        return 421, "rsta answers on loopback only. Use 127.0.0.1 or localhost as the host."
    if "origin" in headers and not re.fullmatch(f"https?://{_LOOPBACK}", headers["origin"], re.IGNORECASE):
        return 403, "Pages from other sites may not call rsta."
    length = headers.get("content-length", "")
    return (413, _TOO_LARGE) if length.isdecimal() and int(length) > MAX_BODY else None
