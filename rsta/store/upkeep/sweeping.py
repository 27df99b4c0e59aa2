"""Removes the messages, offers and catalogs that nothing refers to any more. Trajectories share them by content."""

import zlib
from itertools import islice

import sqlalchemy as sa
from pydantic_core import from_json

from rsta.store.damage import decoding, skipping_damage, undamaged
from rsta.store.database import Database
from rsta.store.log import memory_of
from rsta.store.schema import calls, contents, messages, slates, trajectories
from rsta.store.upkeep.copying import BATCH, Progress

_PER_TRANSACTION = 50_000
_SWEPT = {messages: sa.true(), contents: contents.c.kind.in_(["offer", "catalog"])}


class _Unused:
    """Starts from every hash, and strikes out those in use. A trajectory is read again only if it has changed."""

    def __init__(self, connection: sa.Connection) -> None:
        self.hashes = {t: set(connection.scalars(sa.select(t.c.hash).where(which))) for t, which in _SWEPT.items()}
        self._revisions: dict[str, int] = {}

    def update(self, connection: sa.Connection, progress: Progress) -> None:
        self.hashes[messages].difference_update(connection.scalars(sa.select(calls.c.step_hash)))
        current = connection.execute(sa.select(trajectories.c.id, trajectories.c.revision))
        changed = {id: revision for id, revision in current if self._revisions.get(id) != revision}
        self._revisions |= changed
        ids = list(changed)
        for start in range(0, len(ids), BATCH):
            if not any(self.hashes.values()):
                return
            self._strike_out(connection, ids[start : start + BATCH])
            progress("Finding what is still in use", min(start + BATCH, len(ids)), len(ids))

    def _strike_out(self, connection: sa.Connection, ids: list[str]) -> None:
        rows = connection.execute(sa.select(trajectories.c.id, trajectories.c.memory).where(trajectories.c.id.in_(ids)))
        for memory in undamaged(connection, rows, memory_of):
            self.hashes[messages].difference_update(memory["messages"])
            self.hashes[contents].discard(memory["offered"])
        # A transcript that was replaced lives on in the slates that saw it.
        seen = sa.select(slates.c.id, slates.c.catalog_hash, slates.c.decision).where(slates.c.trajectory_id.in_(ids))
        for id, catalog_hash, decision in connection.execute(seen):
            self.hashes[contents].discard(catalog_hash)
            with skipping_damage(connection), decoding(slates, id):
                self.hashes[messages].difference_update(from_json(zlib.decompress(decision))["messages"])


def sweep(database: Database, progress: Progress) -> dict[str, int]:
    """The long search holds no lock. Writers wait only while it catches up and deletes."""
    with database.scanning() as connection:
        unused = _Unused(connection)
        unused.update(connection, progress)
    counts = {table.name: 0 for table in _SWEPT}
    for table, hashes in unused.hashes.items():
        while hashes:
            with database.reading() as connection:
                unused.update(connection, lambda *_: None)
            with database.writing(beside="none") as connection:
                unused.update(connection, lambda *_: None)
                some = list(islice(hashes, _PER_TRANSACTION))
                for start in range(0, len(some), BATCH):
                    connection.execute(table.delete().where(table.c.hash.in_(some[start : start + BATCH])))
            hashes.difference_update(some)
            counts[table.name] += len(some)
    return counts
