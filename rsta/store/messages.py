"""Stores each utterance and call once, by content."""

import json
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import sqlalchemy as sa

from rsta.core.state import Event, event_from_json
from rsta.store.damage import decoding
from rsta.store.schema import contents, messages
from rsta.store.statements import Prepared, insert_once

_HASHES: sa.BindParameter[list[str]] = sa.bindparam("hashes", expanding=True)
_KNOWN = {table: sa.select(table.c.hash).where(table.c.hash.in_(_HASHES)) for table in (messages, contents)}
_BODIES = sa.select(messages.c.hash, messages.c.body).where(messages.c.hash.in_(_HASHES))
_INSERT = insert_once(messages)
_FEW, _MOST_PREPARED = 2, 16


@lru_cache(maxsize=4_096)
def event_of(hash: str, body: str | None) -> Event:
    """The event in a stored message. Raises DamagedRowError."""
    with decoding(messages, hash):
        return event_from_json(json.loads(body or ""))


def load_events(connection: sa.Connection, hashes: Sequence[str]) -> tuple[Event, ...]:
    """The events with these hashes, in that order."""
    bodies = {row.hash: row.body for row in connection.execute(_BODIES, {"hashes": list(hashes)})}
    return tuple(event_of(hash, bodies.get(hash)) for hash in hashes)


def absent(connection: sa.Connection, table: sa.Table, hashes: Iterable[str]) -> set[str]:
    """Those of the hashes that a table does not have."""
    wanted = set(hashes)
    if 0 < len(wanted) <= _MOST_PREPARED:
        numbered = {f"hash{at}": hash for at, hash in enumerate(wanted)}
        return wanted - {row.hash for row in _known(table, len(wanted)).rows(connection, numbered)}
    return wanted - set(connection.scalars(_KNOWN[table], {"hashes": list(wanted)}))


@cache
def _known(table: sa.Table, count: int) -> Prepared:
    return Prepared(sa.select(table.c.hash).where(table.c.hash.in_([sa.bindparam(f"hash{at}") for at in range(count)])))


def store_events(connection: sa.Connection, events: Iterable[Event]) -> None:
    """Stores each event that the log does not have yet."""
    bodies = {event.key: event.body for event in events}
    # In one order, so that two transactions never wait for each other.
    for hash in sorted(absent(connection, messages, bodies) if len(bodies) > _FEW else bodies):
        _INSERT.rows(connection, {"hash": hash, "body": bodies[hash]})
