"""Finds the trajectories that succeeded most recently, and tells when that may have changed."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from rsta.core.utility import Weights
from rsta.store.endings import endings
from rsta.store.schema import outcomes, slates, trajectories
from rsta.store.transactions import reads

_AT_ONCE = 500
_SECONDS = sa.cast(outcomes.c.created_at, sa.BigInteger)
_OF_TRAJECTORY = outcomes.c.trajectory_id == trajectories.c.id
_SUCCESSES = sa.select(
    sa.select(sa.func.max(outcomes.c.created_at)).where(_OF_TRAJECTORY, outcomes.c.success).scalar_subquery(),
    *(trajectories.c[name] for name in ("created_at", "id", "caller_id", "principal_id", "task_key")),
    sa.select(slates.c.catalog_hash).where(slates.c.trajectory_id == trajectories.c.id).limit(1).scalar_subquery(),
    sa.exists().where(_OF_TRAJECTORY, ~outcomes.c.success).label("disputed"),
).where(trajectories.c.id.in_(sa.bindparam("ids", expanding=True)))


class Success(NamedTuple):
    """A trajectory whose merged outcome is a success. They sort from oldest to newest."""

    reported_at: float
    started_at: float
    id: str
    caller_id: str
    principal_id: str | None
    task_key: str | None
    catalog_hash: str | None
    """None if it had no slate."""


class OutcomesMark(NamedTuple):
    """How the outcomes stood at one look."""

    latest: float = 0.0
    checksum: int = 0


@reads
def outcomes_since(connection: sa.Connection, mark: OutcomesMark, most: int) -> tuple[OutcomesMark, set[str] | None]:
    """The new mark, and the trajectories that were reported on since the old one.

    None in their place means that all must be read again: there are over `most`, or outcomes were deleted,
    replaced, or written by a machine whose clock is behind.
    """
    is_new = outcomes.c.created_at > mark.latest
    sums = sa.select(sa.func.max(outcomes.c.created_at), sa.func.sum(_SECONDS), sa.func.sum(_SECONDS).filter(is_new))
    latest, of_all, of_new = (value or 0 for value in connection.execute(sums).one())
    now = OutcomesMark(latest, int(of_all))
    if now == mark:
        return now, set()
    if not mark.checksum or of_all - of_new != mark.checksum:
        return now, None
    ids = connection.scalars(sa.select(outcomes.c.trajectory_id).where(is_new).limit(most + 1)).all()
    return now, set(ids) if len(ids) <= most else None


@reads
def latest_successes(connection: sa.Connection, most: int) -> list[Success]:
    """Among the latest `most` reports of a success."""
    latest = sa.select(outcomes.c.trajectory_id).where(outcomes.c.success).order_by(outcomes.c.created_at.desc())
    return successes_among(connection, set(connection.scalars(latest.limit(most))))


@reads
def successes_among(connection: sa.Connection, ids: Collection[str]) -> list[Success]:
    found: list[Success] = []
    listed = list(ids)
    for start in range(0, len(listed), _AT_ONCE):
        rows = connection.execute(_SUCCESSES, {"ids": listed[start : start + _AT_ONCE]})
        claimed = [row for row in rows if row[0] is not None]
        # Merging reads each report, and is needed only where one of them says that the task failed.
        disputed = [row.id for row in claimed if row.disputed]
        merged = endings(connection, Weights(), disputed) if disputed else {}
        upheld = {id for id, ending in merged.items() if ending.success}
        found += [Success(*row[:-1]) for row in claimed if not row.disputed or row.id in upheld]
    return found
