"""What calls that wait for a decision ask of the log. It is all that replicas share, so it is polled."""

from collections.abc import Collection
from dataclasses import dataclass, field

import sqlalchemy as sa

from rsta.store.schema import approval_decisions, approvals, cancellations, grants
from rsta.store.transactions import reads, writes

_CANCELLATIONS_LAST = 7_200.0
"""Seconds; longer than any call may wait."""
_NEWEST = sa.select(
    *(
        sa.select(sa.func.max(column)).scalar_subquery()
        for column in (approval_decisions.c.id, grants.c.created_at, cancellations.c.created_at)
    )
)


@dataclass(frozen=True)
class News:
    """What has happened that waiting calls care about."""

    statuses: dict[str, str] = field(default_factory=dict)
    """Of the requests that are no longer pending."""
    grants: dict[str, set[str]] = field(default_factory=dict)
    """By pending request, the grants in force that its caller and principal have got since it was opened."""
    cancelled_at: dict[str, float] = field(default_factory=dict)
    """By the key of a cancellation."""


@reads
def news_mark(connection: sa.Connection) -> tuple[object, ...]:
    """Changes with each decision, grant and cancellation. Far cheaper than `news_of`."""
    return tuple(connection.execute(_NEWEST).one())


@reads
def news_of(connection: sa.Connection, ids: Collection[str], keys: Collection[str], now: float) -> News:
    """For these requests and keys of cancellations."""
    news, asked = News(), approvals.c.id.in_(ids)
    status = sa.case((approvals.c.status == "pending", "expired"), else_=approvals.c.status)
    over = (approvals.c.status != "pending") | (approvals.c.expires_at <= now)
    for id, current in connection.execute(sa.select(approvals.c.id, status).where(asked, over)):
        news.statuses[id] = current
    newer = (grants.c.holder == approvals.c.holder) & (grants.c.created_at > approvals.c.created_at)
    in_force = (grants.c.status == "active") & (grants.c.until > now)
    for id, grant_id in connection.execute(sa.select(approvals.c.id, grants.c.id).where(asked, ~over, newer, in_force)):
        news.grants.setdefault(id, set()).add(grant_id)
    # Last, so that no decision is seen without a cancellation that came before it.
    if keys:
        latest = sa.select(cancellations.c.key, cancellations.c.created_at).where(cancellations.c.key.in_(keys))
        news.cancelled_at.update((row[0], row[1]) for row in connection.execute(latest))
    return news


@writes
def add_cancellation(connection: sa.Connection, key: str, now: float) -> None:
    """Also forgets those that no call can be waiting on any more."""
    outdated = (cancellations.c.key == key) | (cancellations.c.created_at < now - _CANCELLATIONS_LAST)
    connection.execute(cancellations.delete().where(outdated))
    connection.execute(cancellations.insert(), {"key": key, "created_at": now})
