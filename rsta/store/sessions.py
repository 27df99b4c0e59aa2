"""Which trajectory takes the calls of an agent that names none."""

from typing import NamedTuple

import sqlalchemy as sa

from rsta.store.schema import calls, sessions
from rsta.store.statements import Prepared

_USE = Prepared(
    sa.select(sessions.c.trajectory_id, sa.func.count(calls.c.id).label("calls"))
    .add_columns(sa.func.coalesce(sa.func.max(calls.c.created_at), sessions.c.created_at).label("last_used"))
    .outerjoin(calls, calls.c.trajectory_id == sessions.c.trajectory_id)
    .where(sessions.c.key == sa.bindparam("key"))
    .group_by(sessions.c.trajectory_id, sessions.c.created_at)
)


class Use(NamedTuple):
    trajectory_id: str
    calls: int
    last_used: float


def use_of(connection: sa.Connection, key: str) -> Use | None:
    return next((Use(**vars(row)) for row in _USE.rows(connection, {"key": key})), None)


def begin_session(connection: sa.Connection, key: str, trajectory_id: str, now: float) -> None:
    connection.execute(sessions.delete().where(sessions.c.key == key))
    connection.execute(sessions.insert(), {"key": key, "trajectory_id": trajectory_id, "created_at": now})
