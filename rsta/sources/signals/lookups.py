"""Signals that are asked key by key: cached, several at a time, and left alone while they are down."""

import logging
import threading
from collections import OrderedDict, deque
from collections.abc import Collection

from rsta.config.signals import Signal
from rsta.core.errors import RstaError
from rsta.core.protocols import SignalProvider
from rsta.core.values import JsonObject, shorten
from rsta.sources.signals.sources import DOWN, STALE, Answer, Backoff, Clock

logger = logging.getLogger(__name__)

WORKERS = 16
_MAX_CACHED = 20_000
_MAX_QUEUED = 2_000
_MAX_KEY_LENGTH = 500
_FAILURES_IN_AN_OUTAGE = 3


class BadRowError(RstaError):
    """The source is up, but has no usable answer for this key."""


class LookupSource:
    """A signal source that asks for each key as it is needed.

    Its threads are daemons that end when the queue is empty, so a look-up that hangs cannot delay an exit.
    """

    def __init__(
        self, name: str, signal: Signal, provider: SignalProvider, clock: Clock, columns: tuple[str, ...] | None = None
    ) -> None:
        self._name, self._signal, self._provider, self._clock = name, signal, provider, clock
        self.columns = columns
        self.trouble: str | None = None
        self._lock = threading.Lock()
        self._backoff = Backoff(clock)
        self._cached: OrderedDict[str, tuple[JsonObject | None, float]] = OrderedDict()
        self._pending: dict[str, threading.Event] = {}
        self._queue: deque[str] = deque()
        self._workers = self._failures = 0
        self._closed = False

    def request(self, keys: Collection[str], since: float) -> list[threading.Event]:
        with self._lock:
            if self._closed or self._backoff.paused:
                return []
            due = [key for key in keys if len(key) <= _MAX_KEY_LENGTH and self._age(key, since) > self._signal.cache]
            for key in due:
                if key not in self._pending and len(self._queue) < _MAX_QUEUED:
                    self._pending[key] = threading.Event()
                    self._queue.append(key)
                    if self._workers < WORKERS:
                        threading.Thread(target=self._work, name="rsta-signal", daemon=True).start()
                        self._workers += 1
            return [self._pending[key] for key in due if key in self._pending]

    def _age(self, key: str, since: float) -> float:
        return since - self._cached[key][1] if key in self._cached else float("inf")

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._queue:
                    self._workers -= 1
                    return
                key = self._queue.popleft()
            started = self._clock()
            try:
                row = self._provider.lookup(key)
            except BaseException as error:  # the operator's own code may raise anything, SystemExit included
                self._failed(key, error)
            else:
                self._found(key, row, started)

    def _found(self, key: str, row: JsonObject | None, started: float) -> None:
        with self._lock:
            now = self._clock()
            self._cached[key] = row, now
            self._cached.move_to_end(key)
            if len(self._cached) > _MAX_CACHED:
                self._cached.popitem(last=False)
            self._failures = 0
            if now - started <= self._signal.timeout:  # a late answer is worth keeping, but is no recovery
                self._backoff.reset()
                self.trouble = None
            self._pending.pop(key).set()

    def _failed(self, key: str, error: BaseException) -> None:
        with self._lock:
            self._note(shorten(str(error) if isinstance(error, RstaError) else f"{type(error).__name__}: {error}", 300))
            # One key that the source chokes on must not take the others down with it.
            if not isinstance(error, BadRowError):
                self._failures += 1
                if self._failures >= _FAILURES_IN_AN_OUTAGE:
                    self._backoff.fail()
                    self._drop_queue()
            self._pending.pop(key).set()

    def _note(self, trouble: str) -> None:
        if self.trouble is None and not self._closed:
            logger.warning("The signal %s failed: %s", self._name, trouble)
        self.trouble = trouble

    def _drop_queue(self) -> None:
        while self._queue:
            self._pending.pop(self._queue.popleft()).set()

    def too_slow(self) -> None:
        with self._lock:
            self._note(f"no answer within {self._signal.timeout:g} s.")
            self._backoff.fail()

    def answer(self, key: str, since: float) -> Answer:
        with self._lock:
            age = self._age(key, since)
            if age > self._signal.cache + self._signal.keep:
                return DOWN
            return Answer(self._cached[key][0], warning=STALE if age > self._signal.cache else None)

    def warning(self, since: float) -> str | None:
        return None

    def report(self) -> JsonObject:
        return {"rows": None, "skipped": [], "skipped_count": 0, "trouble": self.trouble}

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed = True
            self._drop_queue()
        if close := getattr(self._provider, "close", None):
            try:
                close()
            except Exception as error:  # the other signals and the log still have to close
                logger.warning("The signal %s did not close: %s", self._name, error)
