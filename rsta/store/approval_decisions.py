"""Decisions on requests for approval. Each is kept, also one that came too late to change anything."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

import sqlalchemy as sa

from rsta.core.approvals import Approval, ApprovalDecision, Channel
from rsta.core.errors import NotFoundError
from rsta.core.grants import Grant
from rsta.store.approvals import find_request
from rsta.store.damage import decoding, undamaged
from rsta.store.grants import add_grant, find_grant
from rsta.store.schema import approval_decisions, approvals
from rsta.store.transactions import reads, writes

MAX_DECISIONS = 100
"""Beyond so many on one request, those that change nothing are not kept."""


@writes
def decide(
    connection: sa.Connection,
    id: str,
    clock: Callable[[], float],
    *,
    yes: bool,
    by: str,
    channel: Channel,
    reason: str | None = None,
    grant: Grant | None = None,
) -> tuple[Approval, Grant | None]:
    """Decides a request as it stands once no other write is under way. Gives it as it stood, and the grant as stored.

    `grant` is added only if the request is then approved, and only once.
    """
    request = find_request(connection, id, now := clock())
    add_decision(connection, request, now, yes=yes, by=by, channel=channel, reason=reason)
    if grant is None or not yes or request.status not in ("pending", "approved"):
        return request, None
    with suppress(NotFoundError):
        return request, find_grant(connection, grant.id, now)
    add_grant(connection, grant)
    return request, grant


def add_decision(
    connection: sa.Connection,
    request: Approval,
    now: float,
    *,
    yes: bool,
    by: str,
    channel: Channel,
    reason: str | None,
    grant_id: str | None = None,
) -> None:
    """For a request that was read in this transaction. A retry changes nothing, and is not kept twice.

    An approval can be rejected until it is used, though not by a link, which answers once. A rejection is final.
    """
    counts = request.status == "pending" or (request.status == "approved" and not yes and channel != "link")
    decided = {"decided_at": now, "decided_by": by, "channel": channel, "reason": reason or None}
    if counts:
        # The call gets as long as the decision had.
        expires_at = now + request.expires_at - (request.decided_at or request.created_at)
        change = {"status": "approved" if yes else "rejected", "expires_at": expires_at, "announce_at": None}
        connection.execute(
            approvals.update().where(approvals.c.id == request.id), decided | change | {"grant_id": grant_id}
        )
    else:
        before = decisions_on(connection, [request.id])[request.id]
        own = [(one.yes, one.reason) for one in before if one.decided_by == by]
        if own[-1:] == [(yes, reason or None)] or len(before) >= MAX_DECISIONS:
            return
    row = {"approval_id": request.id, "trajectory_id": request.trajectory_id, "yes": yes, "counted": counts}
    connection.execute(approval_decisions.insert(), decided | row)


@reads
def decisions_on(connection: sa.Connection, ids: Sequence[str]) -> dict[str, list[ApprovalDecision]]:
    """By request, in order. A request without any gives an empty list."""
    query = sa.select(approval_decisions).where(approval_decisions.c.approval_id.in_(ids))
    found = defaultdict(list)
    for decision in undamaged(connection, connection.execute(query.order_by(approval_decisions.c.id)), decision_of):
        found[decision.approval_id].append(decision)
    return found


def decision_of(row: sa.Row[*tuple[object, ...]]) -> ApprovalDecision:
    """Decodes a row of `approval_decisions`."""
    with decoding(approval_decisions, row.id):
        return ApprovalDecision.model_validate(row, from_attributes=True)
