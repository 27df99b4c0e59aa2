"""Bearer keys. Only their hashes are kept; a key is random enough to need no slow hash."""

import hashlib
import json
import secrets

import sqlalchemy as sa

from rsta.core.authority import Caller
from rsta.core.errors import NotFoundError, did_you_mean
from rsta.core.values import JsonObject, compact, shorten
from rsta.store.damage import decoding, undamaged
from rsta.store.database import Database
from rsta.store.schema import keys

PREFIX = "rsta_"
_SHOWN = 12
_BY_HASH = sa.select(keys).where(keys.c.hash == sa.bindparam("hash"))
_ANY = sa.select(keys.c.hash).limit(1)


def secret_hash(secret: str) -> str:
    """The hash under which a key or another random secret is stored."""
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()


class Keys:
    """Creates, checks and revokes bearer keys.

    Keys of one name are one caller, so that a key can be replaced without losing trajectories and approvals.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, authority: JsonObject, now: float, expires_at: float | None) -> JsonObject:
        """The only time that the key itself is known."""
        secret = PREFIX + secrets.token_urlsafe(32)
        row = {"hash": secret_hash(secret), "name": name, "authority": compact(authority), "created_at": now}
        with self._database.writing() as connection:
            connection.execute(keys.insert(), row | {"expires_at": expires_at})
            return _entry(connection.execute(_BY_HASH, {"hash": row["hash"]}).one(), now) | {"key": secret}

    def caller(self, secret: str, now: float) -> Caller | None:
        with self._database.reading() as connection:
            row = connection.execute(_BY_HASH, {"hash": secret_hash(secret)}).first()
        if row is None or (entry := _entry(row, now))["status"] != "active":
            return None
        return _holder(entry)

    def approver_named(self, name: str, now: float) -> Caller | None:
        """The holder of the newest active key of this name that may decide requests."""
        active = (entry for entry in reversed(self.listed(now)) if (entry["name"], entry["status"]) == (name, "active"))
        return next((_holder(entry) for entry in active if {"approver", "operator"} & set(entry["roles"])), None)

    def exist(self) -> bool:
        """Revoked ones too: revoking the last key must not open the door."""
        with self._database.reading() as connection:
            return connection.scalar(_ANY) is not None

    def listed(self, now: float) -> list[JsonObject]:
        with self._database.reading() as connection:
            rows = connection.execute(sa.select(keys).order_by(keys.c.created_at))
            return list(undamaged(connection, rows, lambda row: _entry(row, now)))

    def revoke(self, name_or_id: str, now: float) -> list[JsonObject]:
        named = (keys.c.name == name_or_id) | (sa.func.substr(keys.c.hash, 1, _SHOWN) == name_or_id)
        with self._database.writing() as connection:
            connection.execute(keys.update().where(named, keys.c.revoked_at.is_(None)), {"revoked_at": now})
        known = self.listed(now)
        if revoked := [entry for entry in known if name_or_id in (entry["id"], entry["name"])]:
            return revoked
        suggestion = did_you_mean(name_or_id, (entry["name"] for entry in known))
        raise NotFoundError(f"There is no key {shorten(name_or_id, 12)}.{suggestion} `rsta keys list` shows them.")


def _holder(entry: JsonObject) -> Caller:
    roles, acts_for, delegates = frozenset(entry["roles"]), tuple(entry["acts_for"]), tuple(entry["delegates"])
    return Caller(f"key:{entry['name']}", roles, entry["principal"], acts_for, delegates)


def _entry(row: sa.Row[*tuple[object, ...]], now: float) -> JsonObject:
    expired = row.expires_at is not None and row.expires_at <= now
    with decoding(keys, row.hash[:_SHOWN]):
        authority = {**json.loads(row.authority)}
    return {
        "id": row.hash[:_SHOWN],
        "name": row.name,
        "status": "revoked" if row.revoked_at is not None else "expired" if expired else "active",
        **authority,
        "created_at": row.created_at,
        "expires_at": row.expires_at,
    }
