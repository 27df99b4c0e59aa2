"""Who is signed in to the console. The browser holds a secret of its own, so a stolen cookie is no key."""

import json
import secrets

import sqlalchemy as sa

from rsta.core.authority import Caller
from rsta.core.values import compact
from rsta.store.database import Database
from rsta.store.keys import secret_hash
from rsta.store.schema import keys, sign_ins


class SignIns:
    """Begins, checks and ends sign-ins to the console."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, caller: Caller, key: str | None, now: float, expires_at: float) -> str:
        """With a `key`, it ends when that one does."""
        secret, fields = secrets.token_urlsafe(32), vars(caller) | {"roles": sorted(caller.roles)}
        row = {"hash": secret_hash(secret), "key_hash": key and secret_hash(key), "caller": compact(fields)}
        with self._database.writing() as connection:
            connection.execute(sign_ins.delete().where(sign_ins.c.expires_at <= now))
            connection.execute(sign_ins.insert(), row | {"expires_at": expires_at})
        return secret

    def caller(self, secret: str, now: float) -> Caller | None:
        key_holds = keys.c.revoked_at.is_(None) & (keys.c.expires_at.is_(None) | (keys.c.expires_at > now))
        query = sa.select(sign_ins.c.caller).outerjoin(keys, keys.c.hash == sign_ins.c.key_hash)
        with self._database.reading() as connection:
            stored = connection.scalar(
                query.where(sign_ins.c.hash == secret_hash(secret), sign_ins.c.expires_at > now, key_holds)
            )
        if stored is None:
            return None
        one = json.loads(stored)
        return Caller(one["id"], frozenset(one["roles"]), one["principal"], (*one["acts_for"],), (*one["delegates"],))

    def end(self, secret: str) -> None:
        with self._database.writing() as connection:
            connection.execute(sign_ins.delete().where(sign_ins.c.hash == secret_hash(secret)))
