"""Stores each utterance and call once, by content."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache

import sqlalchemy as sa

from rsta.core.state import Event, event_from_json
from rsta.traces.schema import contents, messages
from rsta.traces.statements import Prepared

_HASHES: sa.BindParameter[list[str]] = sa.bindparam("hashes", expanding=True)
_KNOWN = {table: sa.select(table.c.hash).where(table.c.hash.in_(_HASHES)) for table in (messages, contents)}
_BODIES = sa.select(messages.c.hash, messages.c.body).where(messages.c.hash.in_(_HASHES))
_INSERT = messages.insert()
_HAS_ONE = Prepared(sa.select(messages.c.hash).where(messages.c.hash == sa.bindparam("hash")))
_INSERT_ONE = Prepared(_INSERT, "hash", "body")


@lru_cache(maxsize=4_096)
def event_of(body: str) -> Event:
    return event_from_json(json.loads(body))


def load_events(connection: sa.Connection, hashes: Sequence[str]) -> tuple[Event, ...]:
    bodies = {row.hash: row.body for row in connection.execute(_BODIES, {"hashes": list(hashes)})}
    return tuple(event_of(bodies[hash]) for hash in hashes)


def absent(connection: sa.Connection, table: sa.Table, hashes: Iterable[str]) -> set[str]:
    wanted = set(hashes)
    return wanted - set(connection.scalars(_KNOWN[table], {"hashes": list(wanted)}))


def store_events(connection: sa.Connection, events: Iterable[Event]) -> None:
    bodies = {event.key: event.body for event in events}
    if new := absent(connection, messages, bodies):
        connection.execute(_INSERT, [{"hash": hash, "body": bodies[hash]} for hash in new])


def store_event(connection: sa.Connection, event: Event) -> None:
    if not _HAS_ONE.rows(connection, {"hash": event.key}):
        _INSERT_ONE.rows(connection, {"hash": event.key, "body": event.body})
