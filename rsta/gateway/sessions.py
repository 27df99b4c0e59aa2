"""An agent behind passthrough names no trajectory, so its calls are grouped into one for it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from rsta.core.state import Trajectory

IDLE_SECONDS, MOST_CALLS = 1_800, 1_000
_MOST_SESSIONS = 10_000


@dataclass(slots=True)
class _Session:
    trajectory: Trajectory
    last_used: float
    calls: int = 0


class Sessions:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: OrderedDict[Hashable, _Session] = OrderedDict()

    def trajectory(self, key: Hashable, now: float, start: Callable[[], Trajectory]) -> Trajectory:
        with self._lock:
            session = self._open.get(key)
            if session is None or now - session.last_used > IDLE_SECONDS or session.calls >= MOST_CALLS:
                session = self._open[key] = _Session(start(), now)
            session.last_used, session.calls = now, session.calls + 1
            self._open.move_to_end(key)
            if len(self._open) > _MOST_SESSIONS:
                self._open.popitem(last=False)
            return session.trajectory
