"""Reads a few trajectories of a log of any size. Each query keeps to an index."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from rsta.core.errors import NotFoundError
from rsta.core.state import Utterance
from rsta.core.values import shorten
from rsta.store.damage import skipping_damage, undamaged
from rsta.store.log import memory_of
from rsta.store.messages import load_events
from rsta.store.schema import approvals, slates, trajectories
from rsta.store.transactions import reads

_FIRST_MESSAGES = 4


class Listed(NamedTuple):
    """One trajectory as a line of a list."""

    id: str
    created_at: float
    caller_id: str
    principal_id: str | None
    task: str
    slates: int
    imported: bool


@reads
def newest(connection: sa.Connection, most: int, search: str = "", after: str = "") -> list[Listed]:
    """`search` is the id of a trajectory, a slate or a principal; `after` that of the last one on the page before."""
    query, place = sa.select(trajectories), sa.tuple_(trajectories.c.created_at, trajectories.c.id)
    if search:
        of_slate = connection.scalar(sa.select(slates.c.trajectory_id).where(slates.c.id == search.partition(".")[0]))
        query = query.where((trajectories.c.id == (of_slate or search)) | (trajectories.c.principal_id == search))
    if after:
        query = query.where(place < sa.tuple_(sa.literal(one_listed(connection, after).created_at), sa.literal(after)))
    ordered = query.order_by(trajectories.c.created_at.desc(), trajectories.c.id.desc())
    return _listed(connection, connection.execute(ordered.limit(most)).all())


@reads
def one_listed(connection: sa.Connection, id: str) -> Listed:
    """One trajectory as a line of a list. Raises NotFoundError."""
    if not (rows := connection.execute(sa.select(trajectories).where(trajectories.c.id == id)).all()):
        raise NotFoundError(f"The log has no trajectory {shorten(id, 60)}. It may have been pruned.")
    return _listed(connection, rows)[0]


def _listed(connection: sa.Connection, rows: Sequence[sa.Row[*tuple[object, ...]]]) -> list[Listed]:
    counts = _counts(connection, slates, [row.id for row in rows])

    def task(row: sa.Row[*tuple[object, ...]]) -> str:
        with skipping_damage(connection):
            memory = memory_of(row)
            events = () if memory["task"] else load_events(connection, memory["messages"][:_FIRST_MESSAGES])
            said = (one.text for one in events if isinstance(one, Utterance) and one.speaker == "principal")
            return str(memory["task"] or next(filter(None, said), ""))
        return "(damaged)"

    return [
        Listed(row.id, row.created_at, row.caller_id, row.principal_id, task(row), counts.get(row.id, 0), row.imported)
        for row in rows
    ]


def _counts(connection: sa.Connection, table: sa.Table, ids: Sequence[str]) -> dict[str, int]:
    query = sa.select(table.c.trajectory_id, sa.func.count()).where(table.c.trajectory_id.in_(ids))
    return {row[0]: row[1] for row in connection.execute(query.group_by(table.c.trajectory_id))}


@reads
def sample(connection: sa.Connection, start: float, end: float, most: int) -> tuple[int, list[str]]:
    """How many began in the period, and some of them. Past its prefix an id is random, so its order is a fair draw."""
    within = (trajectories.c.created_at >= start) & (trajectories.c.created_at < end)
    drawn = sa.select(trajectories.c.id).where(within).order_by(sa.func.substr(trajectories.c.id, 3)).limit(most)
    return connection.execute(sa.select(sa.func.count()).where(within)).scalar_one(), list(connection.scalars(drawn))


@reads
def interruptions(connection: sa.Connection, ids: Sequence[str]) -> tuple[int, int]:
    """The questions that led a slate, and the requests that the gateway opened."""
    rows = connection.execute(sa.select(trajectories.c.id, trajectories.c.memory).where(trajectories.c.id.in_(ids)))
    asked = sum(len(memory["questions"]) for memory in undamaged(connection, rows, memory_of))
    return asked, sum(_counts(connection, approvals, ids).values())
