"""Each tool's health, from the latest calls of every process that shares the log."""

import json
import re
import statistics
import threading
from collections import defaultdict, deque
from typing import NamedTuple

import sqlalchemy as sa

from rsta.core.ledger import Health
from rsta.store.damage import decoding, skipping_damage
from rsta.store.database import Database
from rsta.store.schema import calls, messages

WINDOW_SECONDS, WINDOW_CALLS = 600.0, 20
_MOST_ROWS = 5_000
_CALLERS_FAULT = re.compile(
    r"\b(?:not found|no such|there is no|does ?n[o']t exist|invalid|validation|is required|must be|already"
    r"|call was cancelled)\b",
    re.IGNORECASE,
)
_SETTLED = (
    sa.select(calls.c.id, calls.c.object, calls.c.status, calls.c.created_at, calls.c.settled_at, calls.c.retry_at)
    .add_columns(messages.c.hash, messages.c.body)
    .outerjoin(messages, (messages.c.hash == calls.c.step_hash) & (calls.c.status == "failed"))
    .where(calls.c.settled_at >= sa.bindparam("since"))
    .where(sa.or_(*(calls.c.status == status for status in ("ran", "failed", "unknown", "unsent"))))
    .order_by(calls.c.settled_at.desc())
    .limit(_MOST_ROWS)
)


class _Sample(NamedTuple):
    id: int
    at: float
    failed: bool
    seconds: float
    retry_at: float


class HealthWatch:
    """Works out each tool's current health from the log."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._read_until = 0.0
        self._samples: dict[str, deque[_Sample]] = defaultdict(lambda: deque(maxlen=WINDOW_CALLS))

    def current(self, now: float) -> dict[str, Health]:
        """A tool with no recent call has no entry, so one that nobody dares to call any more gets its chance again."""
        oldest = now - WINDOW_SECONDS
        with self._lock, self._database.reading() as connection:
            for row in reversed(connection.execute(_SETTLED, {"since": max(self._read_until, oldest)}).all()):
                samples, self._read_until = self._samples[row.object], row.settled_at
                # One agent's wrong ids must not make a tool look down to all.
                mistaken = row.body and _CALLERS_FAULT.search(_result_text(connection, row)[:500])
                if not mistaken and all(sample.id != row.id for sample in samples):
                    seconds = row.settled_at - row.created_at
                    samples.append(_Sample(row.id, row.settled_at, row.status != "ran", seconds, row.retry_at or 0.0))
            recent = {name: [s for s in samples if s.at > oldest] for name, samples in self._samples.items()}
        return {name: _health(samples) for name, samples in recent.items() if samples}


def _result_text(connection: sa.Connection, row: sa.Row[*tuple[object, ...]]) -> str:
    with skipping_damage(connection), decoding(messages, row.hash):
        return str(json.loads(row.body)["result"])
    return ""


def _health(samples: list[_Sample]) -> Health:
    return Health(
        calls=len(samples),
        error_rate=sum(sample.failed for sample in samples) / len(samples),
        failures_in_a_row=next((n for n, sample in enumerate(reversed(samples)) if not sample.failed), len(samples)),
        latency=statistics.median(sample.seconds for sample in samples),
        retry_at=samples[-1].retry_at,
    )
