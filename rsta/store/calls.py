"""The gateway's own record of calls. A write is in it before it is sent."""

import json
import zlib
from collections.abc import Generator
from dataclasses import asdict, replace
from typing import Any

import sqlalchemy as sa

from rsta.core.approvals import call_key
from rsta.core.calls import CallAudit, CallStatus, LoggedCall, Verdict
from rsta.core.redaction import Masks, Redactor
from rsta.core.replies import Reply
from rsta.core.slates import Call
from rsta.core.state import Step
from rsta.core.tools import Effect
from rsta.core.values import compact
from rsta.store.approvals import release
from rsta.store.damage import decoding, undamaged
from rsta.store.database import Database
from rsta.store.masking import masked_audit
from rsta.store.messages import event_of, store_events
from rsta.store.schema import calls, messages
from rsta.store.statements import Prepared
from rsta.store.tallies import drop_tallies
from rsta.store.transactions import reads

_PLAIN = [column for column in calls.c if column.name not in ("context", "reply")]
_WITH_STEPS = sa.select(*_PLAIN, messages.c.body).outerjoin(messages, messages.c.hash == calls.c.step_hash)
_OF_TRAJECTORY = Prepared(_WITH_STEPS.where(calls.c.trajectory_id == sa.bindparam("id")).order_by(calls.c.id))
_BY_ID = _WITH_STEPS.where(calls.c.id == sa.bindparam("id"))
_BY_KEY = _WITH_STEPS.where(calls.c.idempotency == sa.bindparam("key"))
_SETTLED = ("step_hash", "reply", "retry_at")
_INSERT = Prepared(calls.insert().returning(calls.c.id), *(c.name for c in calls.c if c.name not in ("id", *_SETTLED)))
_THIS_CALL = calls.update().where(calls.c.id == sa.bindparam("call"))
_SETTLE = Prepared(_THIS_CALL, "status", "settled_at", *_SETTLED)


def add_call(
    connection: sa.Connection,
    trajectory_id: str,
    call: Call,
    audit: CallAudit,
    masks: Masks,
    *,
    effect: Effect | None,
    status: CallStatus,
    verdict: Verdict,
    times: tuple[float, float],
    idempotency: str | None = None,
) -> int:
    """Logs a call that `masks` has hidden, and its audit, which is masked here. Gives the call's id.

    `times` are when it came, and when it was settled or must be.
    """
    audit = masked_audit(audit, masks)
    row = {
        "trajectory_id": trajectory_id,
        "created_at": times[0],
        "settled_at": times[1],
        "object": call.object,
        "parameters": compact(call.parameters),
        "effect": effect,
        "status": status,
        "verdict": verdict,
        "context": compact({key: value for key, value in vars(audit).items() if value not in (None, "", [])}),
        "idempotency": idempotency,
    }
    return int(_INSERT.rows(connection, row)[0].id)


def add_invalid_call(
    database: Database, trajectory_id: str, call: Call, seen: CallAudit, now: float, redactor: Redactor
) -> str:
    """Logs, masked, a call that was refused before any rule saw it. Gives the `call_key` of what was logged."""
    masks = redactor.masks()
    call = Call(object=masks.hide(call.object), parameters=masks.hide(call.parameters))
    with database.writing() as connection:
        add_call(
            connection,
            trajectory_id,
            call,
            seen,
            masks,
            effect=None,
            status="refused",
            verdict="invalid",
            times=(now, now),
        )
    return call_key(call.object, call.parameters)


def settle_call(
    database: Database, id: int, step: Step, reply: Reply, now: float, redactor: Redactor, *, keep: bool
) -> None:
    """Logs, masked, how a call went, and gives back the approvals and totals of one that did nothing.

    With `keep`, the whole reply is stored, to be given again.
    """
    masks = redactor.masks()
    step = replace(step, parameters=masks.hide(step.parameters), result=masks.hide(step.result))
    logged = Reply(**masks.hide(asdict(reply))) if keep else reply
    # If a power cut loses this, the call counts as unknown, which is safe.
    with database.writing(flush=False) as connection:
        _put_reply(connection, id, step, logged, now, keep=keep)
        if reply.status == "unsent":
            release(connection, id)
        if reply.status in ("unsent", "failed"):
            drop_tallies(connection, id)


def _put_reply(connection: sa.Connection, id: int, step: Step, reply: Reply, now: float, *, keep: bool) -> None:
    row: dict[str, object] = {"call": id, "status": reply.status, "settled_at": now}
    row["retry_at"] = now + reply.retry_after if reply.retry_after else None
    if reply.status == "unsent":
        connection.execute(_THIS_CALL, {"call": id, "idempotency": None})
        row |= {"step_hash": None, "reply": None}
    else:
        store_events(connection, [step])
        row["step_hash"] = step.key
        row["reply"] = zlib.compress(compact(asdict(reply)).encode(), 1) if keep else None
    _SETTLE.rows(connection, row)


def as_meant(column: sa.Column[Any]) -> sa.ColumnElement[Any]:
    """Any column of the log, for copying it out. In SQLite, early releases gave unsent calls a number as reply."""
    if column is calls.c.step_hash or column is calls.c.reply:
        return sa.case((calls.c.status != "unsent", column)).label(column.name)
    return column


@reads
def calls_of(connection: sa.Connection, trajectory_id: str, now: float) -> list[LoggedCall]:
    """None is skipped if damaged, since rules judge by them."""
    return [_logged(row, now) for row in _OF_TRAJECTORY.rows(connection, {"id": trajectory_id})]


@reads
def call_by_id(connection: sa.Connection, id: int, now: float) -> LoggedCall:
    return _logged(connection.execute(_BY_ID, {"id": id}).one(), now)


def call_by_key(connection: sa.Connection, idempotency: str, now: float) -> LoggedCall | None:
    """The call that holds an idempotency key, if one does."""
    row = connection.execute(_BY_KEY, {"key": idempotency}).first()
    return None if row is None else _logged(row, now)


@reads
def audit_of(connection: sa.Connection, id: int) -> CallAudit:
    """What the rules saw and said of a logged call."""
    return _audit(connection.execute(sa.select(calls.c.id, calls.c.context).where(calls.c.id == id)).one())


@reads
def kept_reply(connection: sa.Connection, id: int) -> Reply | None:
    """The whole reply to a call, if it was kept to be given again."""
    packed = connection.scalar(sa.select(as_meant(calls.c.reply)).where(calls.c.id == id))
    with decoding(calls, id):
        return Reply(**json.loads(zlib.decompress(packed))) if packed else None


def calls_since(
    connection: sa.Connection, since: float, now: float, *, newest_first: bool = False
) -> Generator[tuple[LoggedCall, CallAudit]]:
    """The calls settled since a moment, each with its audit."""
    query = _WITH_STEPS.add_columns(calls.c.context).where(calls.c.settled_at >= since)
    with connection.execute(query.order_by(calls.c.id.desc() if newest_first else calls.c.id)) as rows:
        yield from undamaged(connection, rows, lambda row: (_logged(row, now), _audit(row)))


def _audit(row: sa.Row[*tuple[object, ...]]) -> CallAudit:
    with decoding(calls, row.id):
        return CallAudit(**json.loads(row.context))


def _logged(row: sa.Row[*tuple[object, ...]], now: float) -> LoggedCall:
    with decoding(calls, row.id):
        parameters, status = {**json.loads(row.parameters)}, row.status
    step = event_of(row.step_hash, row.body) if row.body else None
    if status == "running" and row.settled_at < now:
        status, step = "unknown", Step(row.object, parameters)
    assert step is None or isinstance(step, Step)
    return LoggedCall(
        row.id,
        row.trajectory_id,
        row.created_at,
        row.settled_at,
        row.object,
        parameters,
        row.effect,
        status,
        row.verdict,
        step,
    )
