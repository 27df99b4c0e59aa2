"""Which trajectory takes the calls of an agent that names none."""

from collections.abc import Callable
from typing import NamedTuple

import sqlalchemy as sa

from rsta.store.database import Database
from rsta.store.schema import calls, sessions
from rsta.store.statements import Prepared
from rsta.store.transactions import reads

_USE = Prepared(
    sa.select(sessions.c.trajectory_id, sa.func.count(calls.c.id).label("calls"))
    .add_columns(sa.func.coalesce(sa.func.max(calls.c.created_at), sessions.c.created_at).label("last_used"))
    .outerjoin(calls, calls.c.trajectory_id == sessions.c.trajectory_id)
    .where(sessions.c.key == sa.bindparam("key"))
    .group_by(sessions.c.trajectory_id, sessions.c.created_at)
)


class Use(NamedTuple):
    """A session's current trajectory, with how often and how lately it was used."""

    trajectory_id: str
    calls: int
    last_used: float


@reads
def use_of(connection: sa.Connection, key: str) -> Use | None:
    """The trajectory that a session is using, if it has one."""
    return next((Use(**vars(row)) for row in _USE.rows(connection, {"key": key})), None)


def begin_session(
    database: Database, key: str, trajectory_id: str, now: float, still_open: Callable[[Use | None], str | None]
) -> str:
    """Returns the session's trajectory: this one, unless another process has just begun one that is `still_open`."""
    with database.writing(flush=False) as connection:
        if theirs := still_open(use_of(connection, key)):
            return theirs
        connection.execute(sessions.delete().where(sessions.c.key == key))
        connection.execute(sessions.insert(), {"key": key, "trajectory_id": trajectory_id, "created_at": now})
    return trajectory_id
