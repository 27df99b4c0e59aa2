"""The thread on which one upstream is spoken to. Each has its own, so that a huge answer holds up no other."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TypeVar

from rsta.core.replies import CallWatch, Reply
from rsta.sources.upstreams.faults import GivenUpError, UnsentError, UpstreamError
from rsta.sources.upstreams.results import failure

logger = logging.getLogger(__name__)

_THREAD = "rsta-upstream"
_CLOSING_SECONDS = 5.0
_T = TypeVar("_T")

# The HTTP client logs addresses and headers, either of which may hold a secret.
for _name in ("httpx2", *(f"httpcore2.{part}" for part in ("connection", "http11", "http2", "proxy", "socks"))):
    logging.getLogger(_name).addFilter(lambda record: record.threadName != _THREAD)


class Loop:
    """An event loop on a thread of its own, which other threads give work to."""

    def __init__(self, name: str, clean_up: Callable[[], Awaitable[None]]) -> None:
        """The thread starts with the first piece of work. `clean_up` runs on it last."""
        self._name, self._clean_up = name, clean_up
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = threading.Thread(target=self._serve, name=_THREAD, daemon=True)
        self._stopping = asyncio.Event()
        self._stopped = False

    def soon(self, callback: Callable[[], object]) -> None:
        with self._lock:
            if loop := self._running():
                loop.call_soon_threadsafe(callback)

    def call(self, work: Coroutine[Any, Any, Reply], *, reads: bool) -> Reply:
        """Blocks, and never raises. `work` keeps its own deadline."""
        with self._lock:
            if (loop := self._running()) is None:
                work.close()
                return failure(self._name, UnsentError("is disconnected, since rsta is stopping"), reads=reads)
            future = asyncio.run_coroutine_threadsafe(work, loop)
        try:
            return future.result()
        except CancelledError:
            return failure(self._name, UpstreamError("had not answered when rsta stopped"), reads=reads)
        except Exception as error:  # Only its type is told, since its text may quote a secret.
            logger.error("A call to %s ended in an unforeseen %s.", self._name, type(error).__name__)
            return failure(self._name, UpstreamError("gave an answer that rsta cannot handle"), reads=reads)

    def stop(self) -> None:
        """Returns at once, so that several upstreams can end side by side."""
        with self._lock:
            if self._loop and not self._stopped:
                self._loop.call_soon_threadsafe(self._stopping.set)
            self._stopped = True

    def join(self) -> None:
        if self._loop:
            self._thread.join(_CLOSING_SECONDS)

    def _running(self) -> asyncio.AbstractEventLoop | None:
        if self._loop is None and not self._stopped:
            self._loop = asyncio.new_event_loop()
            self._thread.start()
        return None if self._stopped else self._loop

    def _serve(self) -> None:
        loop = self._loop
        assert loop
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(self._until_stopped())

    async def _until_stopped(self) -> None:
        await self._stopping.wait()
        await self._clean_up()


async def unless_cancelled(work: Coroutine[Any, Any, _T], watch: CallWatch | None) -> _T:
    """Ends `work` as soon as the client gives the call up: with UnsentError if it had not begun, else GivenUpError."""
    if watch is None:
        return await work
    if watch.cancelled.done():
        work.close()
        raise UnsentError("was not asked, since the call was cancelled")
    loop, waiting = asyncio.get_running_loop(), True

    def stop() -> None:
        if waiting and not scope.expired():
            scope.reschedule(loop.time())

    def on_cancel(_: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(stop)

    try:
        async with asyncio.timeout(None) as scope:
            watch.cancelled.add_done_callback(on_cancel)
            return await work
    except TimeoutError:
        raise GivenUpError from None
    finally:
        waiting = False


class Tasks:
    """Work in the background. The event loop itself holds its tasks only weakly."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        with suppress(asyncio.CancelledError):
            task.exception()  # or asyncio would log it, with whatever it quotes

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
