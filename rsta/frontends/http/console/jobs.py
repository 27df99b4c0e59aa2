"""Work that may take longer than a page should. The page reloads itself until the result is there."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

_T = TypeVar("_T")
_FIRST_WAIT, _MOST_KEPT = 0.05, 32


@dataclass(frozen=True)
class Finished(Generic[_T]):
    """A job's result, with when it was begun and how many seconds it took."""

    begun: float
    took: float
    outcome: Future[_T]


class Jobs(Generic[_T]):
    """Runs the console's slow work in the background, one job at a time, and keeps the results.

    A page waits for a job that took at most `patience` seconds the last time, and for that long.
    `kept_for` says how long a result lasts, given how long it took to make.
    """

    def __init__(self, patience: float, kept_for: Callable[[float], float]) -> None:
        self._patience, self._kept_for, self._lock = patience, kept_for, threading.Lock()
        self._done: dict[Hashable, Finished[_T]] = {}
        self._running: Future[_T] | None = None

    def result(self, key: Hashable, work: Callable[[], _T]) -> tuple[float, _T] | None:
        """With the time at which it was begun. An old one stands in while a new one is made. An error is told once."""
        with self._lock:
            last = self._done.get(key)
            stale = last is None or time.time() - last.begun >= self._kept_for(last.took)
            if stale and not self._running:
                self._running = Future()
                threading.Thread(target=self._run, args=(key, work, self._running), daemon=True).start()
            running = self._running
        if stale and running and (last is None or last.took <= self._patience):
            wait([running], self._patience if last else _FIRST_WAIT)
        with self._lock:
            if (found := self._done.get(key)) and found.outcome.exception():
                del self._done[key]
        return (found.begun, found.outcome.result()) if found else None

    def _run(self, key: Hashable, work: Callable[[], _T], running: Future[_T]) -> None:
        begun, settle = time.time(), running.set_result
        try:
            outcome = work()
        except Exception as error:
            outcome, settle = error, running.set_exception  # type: ignore[assignment]
        with self._lock:
            settle(outcome)
            self._done = dict([*self._done.items(), (key, Finished(begun, time.time() - begun, running))][-_MOST_KEPT:])
            self._running = None
