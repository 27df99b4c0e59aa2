"""Runs the service's work off the event loop, with a bound on what may wait for it."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

import anyio
import anyio.to_thread

from rsta.config.limits import Limits
from rsta.core.errors import BusyError
from rsta.core.telemetry.metrics import count

MOST_CALLS = 256
_T = TypeVar("_T")


class ThreadPool:
    """Runs work on a bounded number of threads, and refuses it when too much is waiting.

    For one event loop.
    """

    def __init__(self, threads: int, waiting: float) -> None:
        self._threads, self._room = anyio.CapacityLimiter(threads), threads + waiting
        self._taken, self._seconds = 0, 0.0
        self.resuming = anyio.Semaphore(max(1, threads // 4))
        """Calls whose wait is over take turns here, so that a thousand approvals at once overload nothing."""

    async def run(self, work: Callable[[], _T]) -> _T:
        if self._taken >= self._room:
            count("refusals", reason="overload")
            raise BusyError("rsta is overloaded", max(1, min(math.ceil(self._seconds), 30)))
        self._taken, start = self._taken + 1, time.monotonic()
        try:
            return await anyio.to_thread.run_sync(work, limiter=self._threads)
        finally:
            self._taken -= 1
            self._seconds += 0.1 * (time.monotonic() - start - self._seconds)


class ThreadPools:
    """The thread pools for ranking, for upstream calls and for brief operations.

    Apart, so that slow upstreams cannot starve ranking, and neither makes an outcome wait.
    """

    def __init__(self, limits: Limits, *, sheds: bool) -> None:
        waiting = limits.waiting if sheds else math.inf
        self.ranking, self.calls, self.brief = (
            ThreadPool(limits.ranking, waiting),
            ThreadPool(MOST_CALLS, waiting),
            ThreadPool(8, waiting),
        )
