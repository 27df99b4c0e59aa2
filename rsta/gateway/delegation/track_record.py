"""How trajectories have ended after each way of delegating a tool. It follows the log, with no training run."""

import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from rsta.core.utility import Weights
from rsta.store.database import Database
from rsta.store.endings import endings
from rsta.store.hand_offs import latest_heads

WINDOW = 2_000
_FRESH_SECONDS, _REST_SECONDS = 1.0, 60.0
_CHANGE, _SHORTEST, _LEAST_SPREAD = 4.0, 5, 0.2
"""A shift of so many standard errors, over at least so many outcomes, voids those before it."""
_LATEST_TRIES = 30


@dataclass
class DelegateRecord:
    """How one way of delegating one tool has turned out."""

    rewards: list[float] = field(default_factory=list)
    """Utility in completed tasks, oldest first. Only a hand-off that was done has one."""
    answered: list[bool] = field(default_factory=list)
    pending: int = 0
    """Hand-offs that are open, or whose outcome has not come."""

    @property
    def availability(self) -> float:
        latest = self.answered[-_LATEST_TRIES:]
        return (sum(latest) + 3) / (len(latest) + 3)


@dataclass
class Snapshot:
    """The delegates' records and workloads at one moment."""

    records: dict[str, dict[str, DelegateRecord]] = field(default_factory=dict)
    """By tool and way."""
    load: Counter[str] = field(default_factory=Counter)
    resting: set[str] = field(default_factory=set)
    """Those who could not be reached a moment ago."""


class TrackRecord:
    """Keeps the delegates' records up to date from the log."""

    def __init__(self, database: Database, weights: Weights) -> None:
        self._database, self._weights, self._lock = database, weights, threading.Lock()
        self._rewards: dict[str, tuple[float, float | None]] = {}
        self._snapshot, self._fresh_until = Snapshot(), 0.0

    def changed(self) -> None:
        """Other processes' changes show within a second."""
        self._fresh_until = 0.0

    def current(self, now: float) -> Snapshot:
        with self._lock:
            if time.monotonic() >= self._fresh_until:
                self._fresh_until = time.monotonic() + _FRESH_SECONDS
                self._snapshot = self._read(now)
            return self._snapshot

    def _read(self, now: float) -> Snapshot:
        heads, stamps = latest_heads(self._database, WINDOW)
        new = [id for id, at in stamps.items() if self._rewards.get(id, (None,))[0] != at]
        for id, ending in endings(self._database, self._weights, new).items() if new else ():
            reward = ending.utility and min(max(ending.utility / self._weights.completion, -2.0), 2.0)
            self._rewards[id] = stamps[id], reward
        self._rewards = {id: known for id, known in self._rewards.items() if id in stamps}
        found, counted = Snapshot(defaultdict(lambda: defaultdict(DelegateRecord))), set()
        for trajectory_id, tool, way, status, until, absent in heads:
            record, reward = found.records[tool][way], self._rewards.get(trajectory_id, (0.0, None))[1]
            if status == "open" and until >= now:
                found.load.update(way.split()[1:])
                record.pending += 1
                continue
            record.answered.append(status == "done")
            if absent and until > now - _REST_SECONDS:
                found.resting.update(absent.split())
            if status == "done" and (trajectory_id, tool, way) not in counted:
                counted.add((trajectory_id, tool, way))
                record.rewards += [] if reward is None else [reward]
                record.pending += reward is None
        for record in (record for ways in found.records.values() for record in ways.values()):
            record.rewards = since_the_last_change(record.rewards)
        return found


def since_the_last_change(rewards: list[float]) -> list[float]:
    """The rewards since their level last shifted, so that an old record does not count."""
    while len(rewards) >= 3 * _SHORTEST:
        values, before = np.array(rewards), np.arange(_SHORTEST, len(rewards) - _SHORTEST + 1)
        sums, after = np.cumsum(values)[before - 1], len(values) - before
        error = max(float(values.std()), _LEAST_SPREAD) * np.sqrt(1 / before + 1 / after)
        shifts = np.abs(sums / before - (values.sum() - sums) / after) / error
        if shifts.max() < _CHANGE:
            break
        rewards = rewards[before[shifts.argmax()] :]
    return rewards
