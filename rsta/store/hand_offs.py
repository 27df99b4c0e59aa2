"""Reads and writes hand-offs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from rsta.core.errors import ConflictError
from rsta.core.hand_offs import Handed
from rsta.store.damage import decoding, undamaged
from rsta.store.database import Database
from rsta.store.schema import hand_offs, outcomes
from rsta.store.transactions import reads, writes

_BODY = TypeAdapter(Handed)
_HEADS = [hand_offs.c[name] for name in ("trajectory_id", "tool", "way", "status", "until", "absent")]


@writes
def open_hand_off(
    connection: sa.Connection, handed: Handed, capacities: Mapping[str, int | None], now: float
) -> Handed | None:
    """Adds it, or returns the earlier one of that id. Raises ConflictError if one of its delegates is full."""
    if earlier := hand_off_by_id(connection, handed.id):
        return earlier
    busy = busy_members(connection, now)
    if full := [name for name, most in capacities.items() if most is not None and busy.count(name) >= most]:
        raise ConflictError(f"{full[0]} has no room for more work now. Ask for a new slate.")
    save_hand_off(connection, handed, new=True)
    return None


def change_hand_off(
    database: Database, handed: Handed, change: Callable[[Handed], Handed], *, flush: bool = True
) -> Handed:
    """Applies `change` to the hand-off as it is in the log now, so that no other process's turn is lost."""
    with database.writing(flush=flush) as connection:
        current = hand_off_by_id(connection, handed.id) or handed
        if (changed := change(current)) is not current:
            save_hand_off(connection, changed)
    return changed


def save_hand_off(connection: sa.Connection, handed: Handed, *, new: bool = False) -> None:
    row = {"until": handed.until, "status": handed.status, "absent": " ".join(handed.absent)}
    row["body"] = _BODY.dump_json(handed).decode()
    if new:
        fixed = {name: getattr(handed, name) for name in ("id", "trajectory_id", "created_at", "tool")}
        connection.execute(hand_offs.insert(), row | fixed | {"way": handed.delegate.key})
    else:
        connection.execute(hand_offs.update().where(hand_offs.c.id == handed.id), row)


@reads
def hand_off_by_id(connection: sa.Connection, id: str) -> Handed | None:
    row = connection.execute(sa.select(hand_offs).where(hand_offs.c.id == id)).first() if id.isprintable() else None
    return None if row is None else _handed(row)


@reads
def hand_offs_of(connection: sa.Connection, trajectory_id: str) -> list[Handed]:
    query = sa.select(hand_offs).where(hand_offs.c.trajectory_id == trajectory_id)
    return list(undamaged(connection, connection.execute(query.order_by(hand_offs.c.created_at)), _handed))


@reads
def latest_done(connection: sa.Connection, most: int) -> list[Handed]:
    """Newest first."""
    query = sa.select(hand_offs).where(hand_offs.c.status == "done").order_by(hand_offs.c.created_at.desc())
    return list(undamaged(connection, connection.execute(query.limit(most)), _handed))


def _handed(row: sa.Row[*tuple[object, ...]]) -> Handed:
    with decoding(hand_offs, row.id):
        return _BODY.validate_json(row.body)


def busy_members(connection: sa.Connection, now: float) -> list[str]:
    """Each once for every open hand-off."""
    ways = connection.scalars(sa.select(hand_offs.c.way).where(hand_offs.c.until >= now, hand_offs.c.status == "open"))
    return [member for way in ways for member in way.split()[1:]]


@reads
def latest_heads(connection: sa.Connection, most: int) -> tuple[Sequence[sa.Row[*tuple[Any, ...]]], dict[str, float]]:
    """Oldest first, without their bodies; and by trajectory, when its latest outcome came."""
    latest = sa.select(*_HEADS).order_by(hand_offs.c.created_at.desc()).limit(most)
    theirs = outcomes.c.trajectory_id.in_(sa.select(latest.subquery().c.trajectory_id))
    reported = sa.select(outcomes.c.trajectory_id, sa.func.max(outcomes.c.created_at)).where(theirs)
    stamps = connection.execute(reported.group_by(outcomes.c.trajectory_id))
    return connection.execute(latest).all()[::-1], {row[0]: row[1] for row in stamps}
