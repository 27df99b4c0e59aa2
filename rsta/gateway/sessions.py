"""An agent behind passthrough names no trajectory, so its calls are grouped into one for it."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial

from rsta.core.state import Trajectory
from rsta.store.log import Log
from rsta.store.sessions import Use, begin_session, use_of

IDLE_SECONDS, MOST_CALLS = 1_800, 1_000


class Sessions:
    """Groups the calls of an agent that names no trajectory into trajectories.

    They stand in the log, so that all replicas group alike.
    """

    def __init__(self, log: Log) -> None:
        self._database, self._starting = log.database, threading.Lock()
        # The rules need only its principal, which is fixed, and its calls, which the log keeps apart from it.
        self._load = lru_cache(maxsize=1_024)(log.trajectory)

    def trajectory(self, key: str, caller_id: str, now: float, start: Callable[[], Trajectory]) -> Trajectory:
        if not (id := self._open(key, now)):
            with self._starting:
                if not (id := self._open(key, now)):
                    id = begin_session(self._database, key, start().id, now, partial(_if_open, now=now))
        return self._load(id, caller_id)

    def _open(self, key: str, now: float) -> str | None:
        return _if_open(use_of(self._database, key), now)


def _if_open(use: Use | None, now: float) -> str | None:
    return use.trajectory_id if use and now - use.last_used <= IDLE_SECONDS and use.calls < MOST_CALLS else None
