"""Passes over whole tables, for joining outcomes and trying rules. Run the lazy ones within `Database.scanning`."""

import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from rsta.store.damage import undamaged
from rsta.store.decisions import Body, unpack
from rsta.store.schema import calls, contents, messages, slates, trajectories
from rsta.store.transactions import reads

_AT_ONCE = 500


class ScannedSlate(NamedTuple):
    """One slate as a pass over the whole log reads it."""

    trajectory_id: str
    created_at: float
    body: Body


def existing_trajectories(connection: sa.Connection, ids: Iterable[str]) -> set[str]:
    """Those of these ids that are logged, as they are written or in lower case."""
    found: set[str] = set()
    remaining = iter(ids)
    while some := list(islice(remaining, _AT_ONCE)):
        spellings = {*some, *map(str.lower, some)}
        found.update(connection.scalars(sa.select(trajectories.c.id).where(trajectories.c.id.in_(spellings))))
    return found


def stored_steps(connection: sa.Connection) -> Iterable[Any]:
    """The hash and the JSON text of each call with its result."""
    return connection.execute(
        sa.select(messages.c.hash, messages.c.body).where(messages.c.body.startswith('{"object"'))
    )


def valid_calls(connection: sa.Connection) -> Iterable[Any]:
    """Of each call that the rules saw: its trajectory, object, parameters as JSON, effect, status and step's hash."""
    columns = (calls.c[name] for name in ("trajectory_id", "object", "parameters", "effect", "status", "step_hash"))
    return connection.execute(sa.select(*columns).where(calls.c.verdict != "invalid"))


def event_hashes(connection: sa.Connection) -> Iterator[tuple[str, list[str]]]:
    """Each trajectory's id, with the hashes of its events."""
    for id, memory in connection.execute(sa.select(trajectories.c.id, trajectories.c.memory)):
        yield id, json.loads(memory)["messages"]


def slates_since(connection: sa.Connection, since: float) -> Iterator[ScannedSlate]:
    """Oldest first, without their features and events."""
    columns = sa.select(slates.c.id, slates.c.trajectory_id, slates.c.created_at, slates.c.decision)
    rows = connection.execute(columns.where(slates.c.created_at >= since).order_by(slates.c.created_at))
    return undamaged(connection, rows, lambda row: ScannedSlate(row.trajectory_id, row.created_at, unpack(row)))


@reads
def latest_catalogs(connection: sa.Connection, most: int) -> list[str]:
    """The hashes of the catalogs that slates chose among, newest first."""
    hashes = sa.select(slates.c.catalog_hash).group_by(slates.c.catalog_hash)
    return list(connection.scalars(hashes.order_by(sa.func.max(slates.c.created_at).desc()).limit(most)))


def catalog_of(connection: sa.Connection, trajectory_id: str) -> str | None:
    """The hash of the catalog of a trajectory's latest slate."""
    query = sa.select(slates.c.catalog_hash).where(slates.c.trajectory_id == trajectory_id)
    latest: str | None = connection.scalar(query.order_by(slates.c.created_at.desc()).limit(1))
    return latest


def effects_in(connection: sa.Connection, catalog_hash: str | None) -> dict[str, str]:
    """Each tool's effect as a logged catalog had it, so that no configuration is needed."""
    body = connection.scalar(sa.select(contents.c.body).where(contents.c.hash == catalog_hash))
    tools = json.loads(zlib.decompress(body))["tools"] if body else []
    return {tool["definition"].get("name"): tool["effect"] for tool in tools}
