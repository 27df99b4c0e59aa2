"""Keeps held calls open until their requests are decided.

A waiting call is only an object in memory, and only its own client's request can send it again. So once that request
has ended, nothing is left that could run it.
"""

import asyncio
import math
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError
from concurrent.futures import wait as wait_for_futures
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field, replace

from rsta.core.approvals import Approval
from rsta.core.errors import StoreError
from rsta.store.database import Database
from rsta.store.waiting import News, add_cancellation, news_mark, news_of

MOST_WAITING = 2_000
"""In one process. Further held calls are answered at once."""
_POLL, _THOROUGH_POLL = 0.2, 30.0
_CLOCK_SKEW = 1.0
_LONGEST_SILENCE = 10.0


@dataclass(eq=False)
class Wait:
    """One held call that waits for its requests. `began` and `deadline` are by `time.monotonic`."""

    began: float
    deadline: float
    arrived_at: float
    cancellation_key: str | None = None
    """For a call whose cancellation may reach another replica."""
    requests: Sequence[str] = ()
    expires_at: float = math.inf
    grants_tried: set[str] = field(default_factory=set)
    woken: Future[None] = field(default_factory=Future)
    given_up: bool = False

    @classmethod
    def of(cls, seconds: float, arrived_at: float, cancellation_key: str | None) -> "Wait":
        """For a call that has just come."""
        return cls(began := time.monotonic(), began + seconds, arrived_at, cancellation_key)

    def on(self, requests: Sequence[Approval]) -> "Wait":
        """The rest of the time, for these requests."""
        expires_at = min(request.expires_at for request in requests)
        return replace(self, requests=[request.id for request in requests], expires_at=expires_at, woken=Future())

    def wake(self) -> None:
        with suppress(InvalidStateError):
            self.woken.set_result(None)

    def give_up(self) -> None:
        """The call is then not sent again, whatever is decided."""
        self.given_up = True
        self.wake()

    def is_cancelled(self, news: News) -> bool:
        cancelled_at = news.cancelled_at.get(self.cancellation_key or "")
        return cancelled_at is not None and cancelled_at > self.arrived_at - _CLOCK_SKEW

    def has_expired(self, news: News) -> bool:
        return any(news.statuses.get(id) == "expired" for id in self.requests)

    def is_decided(self, news: News) -> bool:
        """Whether putting the call to the rules again may now end otherwise."""
        statuses = [news.statuses.get(id) for id in self.requests]
        return all(statuses) or "rejected" in statuses or bool(self.new_grants(news))

    def new_grants(self, news: News) -> set[str]:
        return {grant for id in self.requests for grant in news.grants.get(id, ())} - self.grants_tried


class WaitingRoom:
    """Wakes waiting calls. One thread polls the log for them all, and only while there are any."""

    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database, self._clock = database, clock
        self._waits: set[Wait] = set()
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._newcomers: list[Wait] = []
        self._is_polling = False

    def block(self, wait: Wait) -> None:
        """Waits on the caller's own thread."""
        with self.holding(wait):
            wait_for_futures([wait.woken], max(0.0, wait.deadline - time.monotonic()))

    @contextmanager
    def holding(self, wait: Wait) -> Iterator[None]:
        """Within it, `wait` is woken when there is news for it."""
        with self._lock:
            if self._closed.is_set() or len(self._waits) >= MOST_WAITING:
                wait.give_up()
            else:
                self._waits.add(wait)
                self._newcomers.append(wait)
                if not self._is_polling:
                    self._is_polling = True
                    threading.Thread(target=self._poll, name="rsta-waiting", daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                self._waits.discard(wait)

    def why_not_resumed(self, wait: Wait) -> str | None:
        """After a wait: a sentence for the agent, or None if the call should now be put to the rules again."""
        ended = "The wait for a decision has ended, and this call will not run by itself."
        if wait.given_up or self._closed.is_set():
            return ended
        try:
            news = self._news([wait])
        except StoreError:
            return ended
        if wait.is_cancelled(news):
            return ended
        if wait.has_expired(news):
            return "But that request has now expired; sending the call again opens a new one."
        if not wait.is_decided(news):
            return f"No decision came within {wait.deadline - wait.began:g} s, and this call will not run by itself."
        wait.grants_tried |= wait.new_grants(news)
        return None

    def cancel(self, key: str) -> None:
        """Ends the wait of the calls with this `cancellation_key`, on every replica."""
        add_cancellation(self._database, key, self._clock())

    def close(self) -> None:
        """Ends every wait, so that each client gets its answer before the process stops."""
        with self._lock:
            self._closed.set()
            waits = list(self._waits)
        for wait in waits:
            wait.give_up()

    def _poll(self) -> None:
        mark, looked_at = None, 0.0
        while not self._closed.wait(_POLL):
            with self._lock:
                waits, due, self._newcomers = list(self._waits), self._newcomers, []
                if not waits:
                    self._is_polling = False
                    return
            try:
                # A request that lapses, because its call ran without it, moves no mark.
                if (latest := news_mark(self._database)) != mark or time.monotonic() - looked_at > _THOROUGH_POLL:
                    mark, looked_at, due = latest, time.monotonic(), waits
                now = self._clock()
                self._wake_if_over([*due, *(wait for wait in waits if wait.expires_at <= now)])
            except StoreError:  # it has been reported, and the calls wait on
                mark = None

    def _wake_if_over(self, waits: Sequence[Wait]) -> None:
        news = self._news(waits) if waits else News()
        for wait in waits:
            if wait.is_cancelled(news) or wait.has_expired(news) or wait.is_decided(news):
                wait.wake()

    def _news(self, waits: Sequence[Wait]) -> News:
        ids = {id for wait in waits for id in wait.requests}
        keys = {wait.cancellation_key for wait in waits if wait.cancellation_key}
        return news_of(self._database, ids, keys, self._clock())


@asynccontextmanager
async def waited(
    room: WaitingRoom,
    wait: Wait,
    turn: AbstractAsyncContextManager[object],
    hung_up: Callable[[], Awaitable[None]] | None,
    report: Callable[[float], Awaitable[None]] | None = None,
) -> AsyncIterator[None]:
    """Waits on the event loop, and is entered once the call may be resumed and has its `turn`.

    `hung_up` returns when the client has gone. `report` gets the seconds waited: at once, and then ever less often.
    """

    async def give_up_on_hang_up() -> None:
        if hung_up:
            await hung_up()
            wait.give_up()

    watcher = asyncio.ensure_future(give_up_on_hang_up())
    woken, pause = asyncio.wrap_future(wait.woken), 1.0
    try:
        with room.holding(wait):
            while not woken.done() and (left := wait.deadline - time.monotonic()) > 0:
                if report:
                    await report(time.monotonic() - wait.began)
                await asyncio.wait([woken], timeout=min(pause, left) if report else left)
                pause = min(2 * pause, _LONGEST_SILENCE)
        async with turn:
            yield
    finally:
        watcher.cancel()
        woken.cancel()
