"""Deletes whole trajectories, by age or by principal, while servers go on."""

import json
import secrets
from collections import Counter
from collections.abc import Mapping

import sqlalchemy as sa

from rsta.core.values import compact
from rsta.store.database import Database
from rsta.store.memories import Memories
from rsta.store.schema import (
    approval_decisions,
    approvals,
    calls,
    grants,
    hand_offs,
    keys,
    outcomes,
    sessions,
    sign_ins,
    slates,
    tallies,
    trajectories,
)
from rsta.store.upkeep.copying import Progress
from rsta.store.upkeep.sweeping import sweep

_AT_ONCE = 200
_OWNED = (approval_decisions, grants, approvals, hand_offs, sessions, outcomes, slates, calls)


def prune(
    database: Database, before: float, now: float, windows: Mapping[str, float], progress: Progress, *, dry_run: bool
) -> dict[str, int]:
    """Those in which nothing has happened since `before`. `windows` are the running totals' seconds, by definition."""

    def has(table: sa.Table, condition: sa.ColumnElement[bool]) -> sa.Exists:
        return sa.exists().where(table.c.trajectory_id == trajectories.c.id, condition)

    idle = sa.and_(
        trajectories.c.created_at < before,
        trajectories.c.updated_at < before,
        ~has(calls, calls.c.settled_at >= before),
        ~has(hand_offs, hand_offs.c.until >= before),
        ~has(outcomes, outcomes.c.created_at >= before),
        ~has(approvals, (approvals.c.decided_at >= before) | (approvals.c.expires_at > now)),
        ~has(approval_decisions, approval_decisions.c.decided_at >= before),
        ~has(grants, grants.c.until >= before),
    )
    counts = _delete(database, idle, progress, dry_run)
    if not dry_run:
        with database.writing() as connection:
            for definition, seconds in windows.items():
                over = tallies.c.created_at < min(before, now - seconds)
                connection.execute(tallies.delete().where(tallies.c.definition == definition, over))
    return counts


def erase(database: Database, principal_id: str, now: float, progress: Progress, *, dry_run: bool) -> dict[str, int]:
    """Keys that are fixed to the principal are revoked and emptied. Deleting the last would open the door."""
    with database.reading() if dry_run else database.writing() as connection:
        own = [row.hash for row in connection.execute(sa.select(keys)) if _names(row.authority, principal_id)]
        signed_in = [row.hash for row in connection.execute(sa.select(sign_ins)) if _names(row.caller, principal_id)]
        if not dry_run:
            nobody = compact({"roles": [], "principal": {}, "acts_for": [], "delegates": []})
            emptied = {"name": "(erased)", "authority": nobody, "revoked_at": now}
            connection.execute(keys.update().where(keys.c.hash.in_(own)), emptied)
            connection.execute(sign_ins.delete().where(sign_ins.c.hash.in_(signed_in)))
    counts = _delete(database, trajectories.c.principal_id == principal_id, progress, dry_run) | {"keys": len(own)}
    profile = Memories(database, principal_id)
    return counts | {"memories": len(profile.all()) if dry_run else profile.erase()}


def _names(authority: str, principal_id: str) -> bool:
    try:
        id = (json.loads(authority).get("principal") or {}).get("id")
    except (ValueError, AttributeError):  # damaged, so nobody can sign in with it
        return False
    return id is not None and str(id) == principal_id


def _delete(database: Database, which: sa.ColumnElement[bool], progress: Progress, dry_run: bool) -> dict[str, int]:
    """In short transactions, each of whole trajectories. What an interrupted run leaves, the next one removes."""
    chosen = sa.select(trajectories.c.id).where(which)
    counts = Counter(dict.fromkeys(("trajectories", "slates", "outcomes", "calls", "approvals", "grants"), 0))
    with database.reading() as connection:
        ids = list(connection.scalars(chosen))
    for start in range(0, len(ids), _AT_ONCE):
        with database.reading() if dry_run else database.writing(beside="none") as connection:
            some = list(connection.scalars(chosen.where(trajectories.c.id.in_(ids[start : start + _AT_ONCE]))))
            counts["trajectories"] += len(some)
            for table in (table for table in _OWNED if table.name in counts):
                owned = sa.select(sa.func.count()).where(table.c.trajectory_id.in_(some))
                counts[table.name] += connection.execute(owned).scalar_one()
            if not dry_run:
                _delete_these(connection, some)
        progress("Deleting trajectories", min(start + _AT_ONCE, len(ids)), len(ids))
    return dict(counts) | ({} if dry_run else sweep(database, progress))


def _delete_these(connection: sa.Connection, ids: list[str]) -> None:
    own_calls = calls.c.trajectory_id.in_(ids)
    used = approvals.c.call_id.in_(sa.select(calls.c.id).where(own_calls))
    connection.execute(approvals.update().where(used), {"call_id": None})
    # Running totals must not drop. SQLite reuses the id of a deleted call, which would then seem counted already.
    counted = tallies.c.source.in_(sa.select(sa.cast(calls.c.id, sa.String)).where(own_calls))
    connection.execute(tallies.update().where(counted).values(source=tallies.c.source + f"-{secrets.token_hex(6)}"))
    for table in _OWNED:
        connection.execute(table.delete().where(table.c.trajectory_id.in_(ids)))
    connection.execute(trajectories.delete().where(trajectories.c.id.in_(ids)))
