"""Each principal's memories. Every statement names the principal, so none can reach another's."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import sqlalchemy as sa

from rsta.core.memories import Memory
from rsta.core.values import digest
from rsta.store.damage import decoding
from rsta.store.database import Database
from rsta.store.schema import memories

MOST = {"working": 1, "episodic": 1_000, "semantic": 500, "procedural": 100}
"""Past these the oldest go, but never a hard limit."""


def owner_of(principal_id: str) -> str:
    """The key under which a principal's memories are stored."""
    return digest(principal_id)


class Memories:
    """The stored memories of one principal."""

    def __init__(self, database: Database, principal_id: str) -> None:
        self._database, self.owner = database, owner_of(principal_id)
        self._own = memories.c.owner == self.owner

    def all(self) -> list[Memory]:
        """Oldest first."""
        with self._database.reading() as connection:
            return self._read(connection)

    def _read(self, connection: sa.Connection) -> list[Memory]:
        """None is skipped if damaged, since it may be a hard limit such as an allergy."""
        rows = connection.execute(sa.select(memories.c.id, memories.c.body).where(self._own))
        return sorted((_parsed(id, body) for id, body in rows), key=lambda one: (one.time, one.id))

    def change(self, added: Sequence[Memory] = (), removed: Collection[str] = ()) -> None:
        if not added and not removed:
            return
        fresh = {one.id: one for one in added}
        with self._database.writing() as connection:
            kept = [one for one in self._read(connection) if one.id not in fresh and one.id not in removed]
            gone = [*fresh, *removed]
            for kind, most in MOST.items():
                over = sum(one.kind == kind for one in (*kept, *fresh.values())) - most
                old = [one.id for one in kept if one.kind == kind and one.topic not in ("avoids", "diet")]
                gone += old[: max(0, over)]
            connection.execute(memories.delete().where(self._own, memories.c.id.in_(gone)))
            if fresh:
                rows = [{"owner": self.owner, "id": id, "body": one.model_dump_json()} for id, one in fresh.items()]
                connection.execute(memories.insert(), rows)

    def erase(self) -> int:
        """Also clears what earlier deletions left in free pages."""
        with self._database.writing() as connection:
            erased = connection.execute(memories.delete().where(self._own)).rowcount
        self._database.forget_deleted()
        return erased


@lru_cache(maxsize=4_096)
def _parsed(id: str, body: str) -> Memory:
    with decoding(memories, id):
        return Memory.model_validate_json(body)
