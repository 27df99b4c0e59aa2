"""Grants, and what has been spent of each."""

import json
from collections.abc import Callable
from itertools import islice

import sqlalchemy as sa

from rsta.core.errors import NotFoundError
from rsta.core.grants import Grant
from rsta.core.values import JsonObject, shorten
from rsta.store.approvals import holder_of
from rsta.store.damage import decoding, undamaged
from rsta.store.schema import grants
from rsta.store.statements import Prepared
from rsta.store.transactions import reads, writes

_COLUMNS = {column.name for column in grants.c} - {"holder", "terms"}
_IN_FORCE = (grants.c.status == "active") & (grants.c.until > sa.bindparam("now"))
_OF_HOLDER = Prepared(
    sa.select(grants).where(grants.c.holder == sa.bindparam("holder"), _IN_FORCE).order_by(grants.c.created_at)
)


def add_grant(connection: sa.Connection, grant: Grant) -> None:
    row = grant.model_dump(mode="json", include=_COLUMNS) | {"terms": grant.model_dump_json(exclude=_COLUMNS)}
    connection.execute(grants.insert(), row | {"holder": holder_of(grant.caller_id, {"id": grant.principal_id})})


@reads
def grants_in_force(connection: sa.Connection, holder: str, trajectory_id: str, now: float) -> list[Grant]:
    """Those that a call of this holder in this trajectory may use, oldest first."""
    rows = _OF_HOLDER.rows(connection, {"holder": holder, "now": now})
    found = undamaged(connection, rows, lambda row: _grant(row, now))
    return [grant for grant in found if grant.scope == "principal" or grant.trajectory_id == trajectory_id]


@reads
def find_grant(connection: sa.Connection, id: str, now: float) -> Grant:
    """The grant with this id. Raises NotFoundError."""
    row = connection.execute(sa.select(grants).where(grants.c.id == id)).first()
    if row is None:
        raise NotFoundError(f"There is no grant {shorten(id, 60)}. `rsta grants list` shows their ids.")
    return _grant(row, now)


@reads
def newest_grants(
    connection: sa.Connection, now: float, wanted: Callable[[Grant], bool], *, active_only: bool, limit: int
) -> list[Grant]:
    """The first so many that are `wanted`, newest first."""
    query = sa.select(grants).where(_IN_FORCE if active_only else sa.true()).order_by(grants.c.created_at.desc())
    with connection.execute(query, {"now": now}) as rows:
        return list(islice(filter(wanted, undamaged(connection, rows, lambda row: _grant(row, now))), limit))


def spend(connection: sa.Connection, grant: Grant, parameters: JsonObject) -> None:
    """Counts a call that the grant covers, in the transaction that read the grant."""
    change = {"calls": grant.calls + 1, "spent": str(grant.spent_after(parameters))}
    connection.execute(grants.update().where(grants.c.id == grant.id), change)


@writes
def revoke_grant(connection: sa.Connection, id: str, now: float, by: str) -> Grant:
    """A retry changes nothing."""
    active = (grants.c.id == id) & (grants.c.status == "active")
    connection.execute(grants.update().where(active), {"status": "revoked", "revoked_at": now, "revoked_by": by})
    return find_grant(connection, id, now)


def _grant(row: sa.Row[*tuple[object, ...]], now: float) -> Grant:
    with decoding(grants, row.id):
        fields = json.loads(row.terms) | {name: getattr(row, name) for name in _COLUMNS}
        if row.status == "active" and row.until <= now:
            fields["status"] = "expired"
        return Grant(**fields)
