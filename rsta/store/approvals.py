"""Requests for approval. Each change of state is one guarded update, so two processes cannot both make it."""

import json
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress

import sqlalchemy as sa

from rsta.core.approvals import Approval, call_key
from rsta.core.errors import ConflictError, NotFoundError, StoreError
from rsta.core.values import JsonObject, canonical, compact, digest, shorten
from rsta.store.damage import decoding, undamaged
from rsta.store.database import Database
from rsta.store.schema import approvals, grants
from rsta.store.statements import Prepared
from rsta.store.transactions import reads, writes

_FIXED = {"kind", "object", "parameters", "rules", "reasons", "delegate", "accept", "caller_id", "principal_id"}
_CHANGING = Approval.model_fields.keys() - _FIXED
_NEWEST_FIRST = approvals.c.created_at.desc()
_UNUSED = (
    sa.select(approvals)
    .where(approvals.c.holder == sa.bindparam("holder"), approvals.c.expires_at > sa.bindparam("since"))
    .where(approvals.c.status != "used")
    .order_by(approvals.c.created_at)
)
_OF_HOLDER, _OF_CALL = Prepared(_UNUSED), Prepared(_UNUSED.where(approvals.c.call_key == sa.bindparam("key")))
_REQUEST_IS_DUE = sa.or_(approvals.c.status == "pending", approvals.c.status == "approved") & (
    approvals.c.expires_at <= sa.bindparam("now")
)
_GRANT_IS_DUE = (grants.c.status == "active") & (grants.c.until <= sa.bindparam("now"))
_EXPIRE_REQUESTS = Prepared(approvals.update().where(_REQUEST_IS_DUE), "status", "announce_at")
_EXPIRE_GRANTS = Prepared(grants.update().where(_GRANT_IS_DUE), "status")


def holder_of(caller_id: str, principal: JsonObject) -> str:
    """An approval serves one caller, for one principal."""
    return digest(canonical([caller_id, None if principal.get("id") is None else str(principal["id"])]))


def add_request(connection: sa.Connection, request: Approval) -> None:
    row = request.model_dump(include=set(_CHANGING)) | {
        "holder": holder_of(request.caller_id, {"id": request.principal_id}),
        "call_key": call_key(request.object, request.parameters),
        "request": request.model_dump_json(include=_FIXED),
        "rules": compact(request.rules),
    }
    connection.execute(approvals.insert(), row | request.model_dump(include={"kind", "delegate", "principal_id"}))


@reads
def unused_requests(connection: sa.Connection, holder: str, now: float, *, key: str | None = None) -> list[Approval]:
    """Oldest first. Those that expired within a day are kept, so that a slate can say so."""
    query = _OF_HOLDER if key is None else _OF_CALL
    rows = query.rows(connection, {"holder": holder, "since": now - 86_400, "key": key})
    return list(undamaged(connection, rows, lambda row: approval_of(row, now)))


def count_pending(connection: sa.Connection, holder: str, now: float) -> int:
    """How many of one holder's requests wait for a decision."""
    waiting = (approvals.c.holder == holder) & (approvals.c.expires_at > now) & (approvals.c.status == "pending")
    return connection.execute(sa.select(sa.func.count()).where(waiting)).scalar_one()


@reads
def find_request(connection: sa.Connection, id: str, now: float) -> Approval:
    """The request with this id. Raises NotFoundError."""
    row = connection.execute(sa.select(approvals).where(approvals.c.id == id)).first()
    if row is None:
        raise NotFoundError(f"There is no request {shorten(id, 60)}. `rsta approvals list` shows their ids.")
    return approval_of(row, now)


@reads
def requests_in(connection: sa.Connection, trajectory_id: str, now: float) -> list[Approval]:
    """All requests of one trajectory."""
    rows = connection.execute(sa.select(approvals).where(approvals.c.trajectory_id == trajectory_id))
    return list(undamaged(connection, rows, lambda row: approval_of(row, now)))


@reads
def request_by_link(connection: sa.Connection, link_hash: str, now: float) -> Approval | None:
    """The request that a confirmation link is for, by the link's hash."""
    row = connection.execute(sa.select(approvals).where(approvals.c.link_hash == link_hash)).first()
    return None if row is None else approval_of(row, now)


def all_requests(connection: sa.Connection, now: float, *, pending_only: bool) -> Generator[Approval]:
    """Newest first."""
    query = sa.select(approvals).order_by(_NEWEST_FIRST)
    if pending_only:
        query = query.where(approvals.c.status == "pending", approvals.c.expires_at > now)
    with connection.execute(query) as rows:
        yield from undamaged(connection, rows, lambda row: approval_of(row, now))


def use(connection: sa.Connection, granted: Sequence[Approval], call_id: int) -> None:
    """Spends approvals on a call. Raises ConflictError if one has just been used or withdrawn."""
    for id in {request.id for request in granted}:
        unused = (approvals.c.id == id) & (approvals.c.status == "approved")
        if not connection.execute(approvals.update().where(unused), {"status": "used", "call_id": call_id}).rowcount:
            raise ConflictError(f"The approval {id} has just been used or withdrawn. Send the call again.")


def lapse(connection: sa.Connection, pending: Sequence[Approval], now: float) -> None:
    """Lets those of these requests expire now that are still pending."""
    for request in pending:
        undecided = (approvals.c.id == request.id) & (approvals.c.status == "pending")
        connection.execute(approvals.update().where(undecided), {"expires_at": now})


def expire_due(connection: sa.Connection, now: float) -> None:
    """Marks as expired the requests and grants whose time is up."""
    _EXPIRE_REQUESTS.rows(connection, {"now": now, "status": "expired", "announce_at": None})
    _EXPIRE_GRANTS.rows(connection, {"now": now, "status": "expired"})


def note_expiry(database: Database, now: float) -> None:
    """`expire_due` for a reader, which seldom has anything to write."""
    with database.reading() as connection:
        due = connection.scalar(
            sa.select(sa.exists().where(_REQUEST_IS_DUE) | sa.exists().where(_GRANT_IS_DUE)), {"now": now}
        )
    if due:
        with suppress(StoreError), database.writing() as connection:  # a full disk must not stop the reading
            expire_due(connection, now)


def release(connection: sa.Connection, call_id: int) -> None:
    """For a call that never left. What a grant approved is not kept, since it could outlast the grant."""
    status = sa.case((approvals.c.grant_id.is_(None), "approved"), else_="expired")
    connection.execute(approvals.update().where(approvals.c.call_id == call_id).values(status=status, call_id=None))


@writes
def announce_at(connection: sa.Connection, id: str, when: float | None, link_hash: str | None = None) -> None:
    """Sets when a pending request is next announced; None for never."""
    change = {"announce_at": when} | ({"link_hash": link_hash} if link_hash else {})
    connection.execute(approvals.update().where(approvals.c.id == id, approvals.c.status == "pending"), change)


@writes
def announce_once(connection: sa.Connection, ids: Sequence[str], now: float) -> None:
    """Makes these confirmations due to be announced. One that has a link has been announced, or is being."""
    fresh = approvals.c.id.in_(ids) & approvals.c.link_hash.is_(None) & approvals.c.announce_at.is_(None)
    connection.execute(approvals.update().where(fresh), {"announce_at": now})


@reads
def not_yet_told(connection: sa.Connection, id: str, destinations: Iterable[str]) -> list[str]:
    """Those of these destinations that have not taken a request."""
    told = connection.scalar(sa.select(approvals.c.announced).where(approvals.c.id == id)) or ""
    return [one for one in destinations if digest(id + one) not in told]


@writes
def note_told(connection: sa.Connection, id: str, destination: str) -> None:
    """Keeps only a hash, since a destination's address is often a secret."""
    told = sa.func.coalesce(approvals.c.announced, "") + f"{digest(id + destination)} "
    connection.execute(approvals.update().where(approvals.c.id == id).values(announced=told))


def claim_announcement(
    database: Database, clock: Callable[[], float], seconds: float, link_hash: Callable[[Approval], str | None]
) -> Approval | None:
    """The next request that is due to be announced. No other process gets it for so many seconds."""
    if to_announce(database, clock()) is None:  # most often so, and then no write need wait
        return None
    with database.writing() as connection:
        if request := to_announce(connection, now := clock()):
            announce_at(connection, request.id, now + seconds, link_hash(request))
        return request


@reads
def to_announce(connection: sa.Connection, now: float) -> Approval | None:
    """A pending request whose announcement is due, if there is one."""
    due = (approvals.c.announce_at <= now) & (approvals.c.status == "pending") & (approvals.c.expires_at > now)
    with connection.execute(sa.select(approvals).where(due).order_by(approvals.c.announce_at)) as rows:
        return next(undamaged(connection, rows, lambda row: approval_of(row, now)), None)


def approval_of(row: sa.Row[*tuple[object, ...]], now: float) -> Approval:
    """Decodes a row of `approvals`. One whose time is up is expired, whatever the row says."""
    with decoding(approvals, row.id):
        fields = json.loads(row.request) | {name: getattr(row, name) for name in _CHANGING}
        if row.status in ("pending", "approved") and row.expires_at <= now:
            fields["status"] = "expired"
        return Approval(**fields)
