"""JSON-RPC with one server, whatever carries it.

The SDK's transports are not used for this: they do not tell a request that never left from one whose answer was lost.
docs/development.md has the cases.
"""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count

from rsta.core.values import Json, JsonObject
from rsta.sources.upstreams.faults import NotMcpError, RpcError, UnsentError, UpstreamError
from rsta.sources.upstreams.loop import Tasks

_NOTICE_SECONDS = 5
NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
"""The methods that do a caller's work, and the parameter that says which."""
# rsta offers none of these, but some servers ask regardless.
_ANSWERS: dict[str, JsonObject] = {"ping": {}, "roots/list": {"roots": []}, "elicitation/create": {"action": "decline"}}


class Wire(ABC):
    """Base of the transports: matches JSON-RPC answers to their requests."""

    def __init__(self) -> None:
        self.on_notice: Callable[[str, Json], None] = lambda method, params: None
        self.on_end: Callable[[], None] = lambda: None
        self.ended: UpstreamError | None = None
        self.version: str | None = None
        self.modern = False
        self.tasks = Tasks()
        self._ids = count(1)
        self._pending: dict[str, asyncio.Future[Json]] = {}

    @abstractmethod
    async def open(self) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def send(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        """The answer to a request goes to `receive`, now or later."""

    def start_request(self, message: JsonObject, headers: Mapping[str, str]) -> asyncio.Task[None] | None:
        """Gives the task that carries it, if it needs one."""
        return self.tasks.start(self._carry(message, headers))

    def cancels_by_hanging_up(self) -> bool:
        return False

    async def request(self, method: str, params: JsonObject, headers: Mapping[str, str] | None = None) -> Json:
        """Being cancelled tells the server to stop."""
        if self.ended:
            raise UnsentError(self.ended.cause, self.ended.remedy)
        id = next(self._ids)
        answer = self._pending[str(id)] = asyncio.get_running_loop().create_future()
        carrier = None
        try:
            carrier = self.start_request(
                {"jsonrpc": "2.0", "id": id, "method": method, "params": params}, headers or {}
            )
            return await answer
        except asyncio.CancelledError:
            if carrier:
                carrier.cancel()
            if method in NAMED_BY and not (self.ended or self.cancels_by_hanging_up()):
                reason = {"requestId": id, "reason": "rsta no longer waits for the answer."}
                self._tell({"method": "notifications/cancelled", "params": reason})
            raise
        finally:
            del self._pending[str(id)]

    async def _carry(self, message: JsonObject, headers: Mapping[str, str]) -> None:
        try:
            await self.send(message, headers)
        except UpstreamError as error:
            self.fail(message["id"], error)
        except Exception:  # Whatever it was, its caller must not be left waiting.
            self.fail(message["id"], NotMcpError())

    def _tell(self, message: JsonObject) -> None:
        async def deliver() -> None:
            with suppress(UpstreamError, TimeoutError):
                async with asyncio.timeout(_NOTICE_SECONDS):
                    await self.send({"jsonrpc": "2.0", **message}, {})

        self.tasks.start(deliver())

    def receive(self, message: Json, asked: Json = None) -> None:
        """`asked` is the id of the request that this came back on, where the transport knows it."""
        for each in message if isinstance(message, list) else [message]:
            if not isinstance(each, dict):
                continue
            if isinstance(method := each.get("method"), str):
                if each.get("id") is None:
                    self.on_notice(method, each.get("params"))
                elif method in _ANSWERS:
                    self._tell({"id": each["id"], "result": _ANSWERS[method]})
                else:
                    self._tell({"id": each["id"], "error": {"code": -32601, "message": "rsta does not offer this."}})
            elif each.get("error") is not None:
                self.fail(asked or each.get("id"), RpcError(each["error"]))
            elif "result" in each and (answer := self.awaited(asked or each.get("id"))):
                answer.set_result(each["result"])

    def awaited(self, id: Json) -> asyncio.Future[Json] | None:
        """Some servers echo an id as text or as a float."""
        answer = self._pending.get(str(id).removesuffix(".0"))
        return None if answer is None or answer.done() else answer

    def fail(self, id: Json, error: UpstreamError) -> None:
        if answer := self.awaited(id):
            answer.set_exception(error)

    def end(self, error: UpstreamError, *, spare_requests: bool = False) -> None:
        if self.ended is None:
            self.ended = error
            self.on_end()
        for id in () if spare_requests else list(self._pending):
            self.fail(id, error)


def encoded(message: Json) -> bytes:
    """A message as JSON bytes. Raises UnsentError if it is not plain JSON."""
    try:
        return json.dumps(message, separators=(",", ":"), allow_nan=False).encode()
    except (ValueError, TypeError, RecursionError):
        raise UnsentError("takes only plain JSON, which these arguments are not") from None


def decoded(text: str | bytes) -> Json:
    """Takes NaN, raw control characters and bad UTF-8. None if it is no JSON even so."""
    try:
        return json.loads(text if isinstance(text, str) else text.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
