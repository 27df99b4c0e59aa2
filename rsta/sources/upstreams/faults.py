"""How an exchange with an upstream fails. Messages go on from the upstream's name, and quote no setting or answer."""

from rsta.core.values import Json

MAX_BYTES = 32 << 20
"""Of one message or response body."""


class UpstreamError(Exception):
    """An exchange failed, and the upstream may have got the request."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy


class UnsentError(UpstreamError):
    """An exchange failed, and the upstream certainly did not act on the request."""


class SessionLostError(UnsentError):
    """The server no longer knows the session, so it refused the request."""

    def __init__(self) -> None:
        super().__init__("no longer knows rsta's session", "See its log.")


class ClosedError(UpstreamError):
    """The connection ended before the answer came."""


class GivenUpError(UpstreamError):
    """The call was cancelled before the answer came."""

    def __init__(self) -> None:
        super().__init__("had not answered when the call was cancelled")


class TooLargeError(UpstreamError):
    """The answer is past the limit on size."""

    def __init__(self) -> None:
        super().__init__(f"gave an answer of more than {MAX_BYTES >> 20} MiB", "Ask it for less at a time.")


class NotMcpError(UpstreamError):
    """What came back is not MCP."""

    def __init__(self) -> None:
        super().__init__("gave an answer that is not MCP", "Check that it is an MCP server, and see its log.")


class RpcError(UpstreamError):
    """The server answered with a JSON-RPC error."""

    def __init__(self, error: Json) -> None:
        fields = error if isinstance(error, dict) else {"message": error}
        self.code = fields["code"] if type(fields.get("code")) is int else None
        self.said: Json = fields.get("message", error)
        self.data: Json = fields.get("data")
        named = "an MCP error" if self.code is None else f"the MCP error {self.code}"
        super().__init__(f"answered with {named}", "Check that it is an MCP server, and see its log.")


class StatusError(UpstreamError):
    """The server answered with an HTTP error status."""

    def __init__(self, status: int, said: str = "", retry_after: float | None = None) -> None:
        self.status, self.said, self.retry_after = status, said, retry_after
        self.denied = status in (401, 403)
        if self.denied:
            remedy = "Check the credentials in its `headers`, `oauth` or `url`."
            super().__init__(f"refused access (HTTP {status})", remedy)
        else:
            remedy = "Check that its `url` is the MCP endpoint, and see its log."
            super().__init__(f"answered with HTTP {status}", remedy)
