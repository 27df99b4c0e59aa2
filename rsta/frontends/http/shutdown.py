"""On a signal to stop, finishes the requests under way and turns new ones away."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

import uvicorn


class Traffic:
    """Counts the requests under way, so that a shutdown can wait for them.

    For one event loop.
    """

    def __init__(self) -> None:
        self.under_way, self.draining = 0, False

    @contextmanager
    def request(self, *, counted: bool) -> Iterator[None]:
        counted = counted and not self.draining
        self.under_way += counted
        try:
            yield
        finally:
            self.under_way -= counted


class DrainingServer(uvicorn.Server):
    """A uvicorn server that finishes its requests before it stops.

    uvicorn hears of the signal only afterwards, since it would at once cut off the answers that go by SSE.
    """

    def __init__(self, config: uvicorn.Config, traffic: Traffic, grace: float, end_waits: Callable[[], None]) -> None:
        super().__init__(config)
        self._traffic, self._grace, self._end_waits = traffic, grace, end_waits
        self._stop: tuple[int, float] | None = None

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second signal ends the wait."""
        self._stop = sig, time.monotonic() + (0 if self._traffic.draining else self._grace)
        self._traffic.draining = True

    async def on_tick(self, counter: int) -> bool:
        if self._stop:
            self._end_waits()
        if self._stop and not (self._traffic.under_way and time.monotonic() < self._stop[1]):
            super().handle_exit(self._stop[0], None)
        return await super().on_tick(counter)
