"""Stores each utterance and call once, by content."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa

from rsta.core.state import Event, event_from_json
from rsta.store.damage import decoding
from rsta.store.schema import messages
from rsta.store.statements import Prepared, insert_once

_INSERT = insert_once(messages)
_FEW, _BATCH = 2, 256


@lru_cache(maxsize=4_096)
def event_of(hash: str, body: str | None) -> Event:
    """The event in a stored message. Raises DamagedRowError."""
    with decoding(messages, hash):
        return event_from_json(json.loads(body or ""))


def load_events(connection: sa.Connection, hashes: Sequence[str]) -> tuple[Event, ...]:
    """The events with these hashes, in that order."""
    bodies = {row.hash: row.body for row in _rows(connection, messages, ("hash", "body"), set(hashes))}
    return tuple(event_of(hash, bodies.get(hash)) for hash in hashes)


def absent(connection: sa.Connection, table: sa.Table, hashes: Iterable[str]) -> set[str]:
    """Those of the hashes that a table does not have."""
    wanted = set(hashes)
    return wanted - {row.hash for row in _rows(connection, table, ("hash",), wanted)}


def _rows(connection: sa.Connection, table: sa.Table, columns: tuple[str, ...], hashes: set[str]) -> Iterator[Any]:
    """Asks in batches whose sizes are powers of two, so that a few prepared statements serve for any number."""
    wanted = list(hashes)
    for start in range(0, len(wanted), _BATCH):
        batch = wanted[start : start + _BATCH]
        size = 1 << (len(batch) - 1).bit_length()
        values = {f"hash{at}": batch[at % len(batch)] for at in range(size)}
        yield from _by_hashes(table, columns, size).rows(connection, values)


@cache
def _by_hashes(table: sa.Table, columns: tuple[str, ...], count: int) -> Prepared:
    hashes = [sa.bindparam(f"hash{at}", type_=sa.String) for at in range(count)]
    return Prepared(sa.select(*table.c[columns]).where(table.c.hash.in_(hashes)))


def store_events(connection: sa.Connection, events: Iterable[Event]) -> None:
    """Stores each event that the log does not have yet."""
    bodies = {event.key: event.body for event in events}
    # In one order, so that two transactions never wait for each other.
    for hash in sorted(absent(connection, messages, bodies) if len(bodies) > _FEW else bodies):
        _INSERT.rows(connection, {"hash": hash, "body": bodies[hash]})
