"""Work that may take longer than a page should. The page reloads itself until the result is there."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

_T = TypeVar("_T")
_PATIENCE, _MOST_KEPT = 0.05, 32


class Jobs(Generic[_T]):
    """Runs the console's slow work in the background, and keeps the results.

    One runs at a time.
    """

    def __init__(self, fresh_for: float) -> None:
        self._fresh_for, self._lock = fresh_for, threading.Lock()
        self._done: dict[Hashable, tuple[float, Future[_T]]] = {}
        self._running: Future[_T] | None = None

    def result(self, key: Hashable, work: Callable[[], _T]) -> tuple[float, _T] | None:
        """With the time at which it was begun. An old one stands in while a new one is made. An error is told once."""
        with self._lock:
            stale = key not in self._done or time.time() - self._done[key][0] > self._fresh_for
            if stale and not self._running:
                self._running = Future()
                threading.Thread(target=self._run, args=(key, work, self._running), daemon=True).start()
            running = self._running
        if stale and running:
            wait([running], _PATIENCE)
        with self._lock:
            if (found := self._done.get(key)) and found[1].exception():
                del self._done[key]
        return found and (found[0], found[1].result())

    def _run(self, key: Hashable, work: Callable[[], _T], running: Future[_T]) -> None:
        begun, settle = time.time(), running.set_result
        try:
            outcome = work()
        except Exception as error:
            outcome, settle = error, running.set_exception  # type: ignore[assignment]
        with self._lock:
            settle(outcome)
            self._done = dict([*self._done.items(), (key, (begun, running))][-_MOST_KEPT:])
            self._running = None
