"""Reads the log trajectory by trajectory, for learning. Only one is in memory at a time."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

import sqlalchemy as sa

from rsta.core.calls import LoggedCall
from rsta.core.state import Event
from rsta.core.values import JsonObject, digest
from rsta.store.calls import audit_of, calls_of
from rsta.store.damage import undamaged
from rsta.store.decisions import LoggedDecision, unpack
from rsta.store.log import Log, memory_of
from rsta.store.messages import event_of
from rsta.store.schema import approvals, calls, messages, outcomes, slates, trajectories
from rsta.store.statements import Prepared

_MEMORY = Prepared(sa.select(trajectories.c.id, trajectories.c.memory).where(trajectories.c.id == sa.bindparam("id")))
_MESSAGE = Prepared(sa.select(messages.c.body).where(messages.c.hash == sa.bindparam("hash")))
_SLATES = Prepared(sa.select(slates).where(slates.c.trajectory_id == sa.bindparam("id")).order_by(slates.c.created_at))
_REQUESTS = sa.select(approvals.c.call_key).where(approvals.c.trajectory_id == sa.bindparam("id"))
_REJECTED = Prepared(_REQUESTS.where(approvals.c.status == "rejected"))


@dataclass(frozen=True, slots=True)
class Heading:
    """What identifies a trajectory: its id, its start and the key of its task."""

    id: str
    created_at: float
    task_key: str | None


@dataclass(frozen=True)
class Recorded:
    """All that the log holds of one trajectory's events, decisions and calls."""

    heading: Heading
    events: tuple[Event, ...]
    decisions: list[LoggedDecision]
    calls: list[LoggedCall]
    rejected: set[str]
    """The `call_key` of each call that a person turned down."""
    principal: JsonObject = field(default_factory=dict)
    signals: dict[int, JsonObject] = field(default_factory=dict)
    """By its id, the signals of each write that ran at the gateway."""


def headings(log: Log, only: str | None = None) -> list[Heading]:
    """Newest first. Trajectories of one instant come in an order that says nothing of them."""
    query = sa.select(trajectories.c.id, trajectories.c.created_at, trajectories.c.task_key)
    with log.database.reading() as connection:
        found = [Heading(*row) for row in connection.execute(query.where(trajectories.c.id == only) if only else query)]
    return sorted(found, key=lambda heading: (-heading.created_at, digest(heading.id)))


def last_active(log: Log) -> dict[str, float]:
    """By trajectory. One that was imported, or that anyone but a judge has reported on, counts as long over."""
    latest_calls = sa.select(calls.c.trajectory_id, sa.func.max(calls.c.settled_at)).group_by(calls.c.trajectory_id)
    with log.database.reading() as connection:
        rows = connection.execute(
            sa.select(trajectories.c.id, trajectories.c.updated_at, trajectories.c.imported)
        ).all()
        called = {row[0]: row[1] for row in connection.execute(latest_calls)}
        over = set(connection.scalars(sa.select(outcomes.c.trajectory_id).where(outcomes.c.source != "judge")))
    return {id: 0.0 if imported or id in over else max(at, called.get(id, 0.0)) for id, at, imported in rows}


def tools_seen(log: Log) -> set[str]:
    """Those of the latest slates' catalogs, and those that ran at the gateway."""
    with log.database.reading() as connection:
        hashes = set(
            connection.scalars(sa.select(slates.c.catalog_hash).order_by(slates.c.created_at.desc()).limit(200))
        )
        ran = set(connection.scalars(sa.select(calls.c.object).where(calls.c.status == "ran").distinct()))
        catalogs = list(undamaged(connection, hashes, log.content))
    return ran | {tool["definition"]["name"] for text in catalogs for tool in json.loads(text)["tools"]}


def recorded(log: Log, wanted: Iterable[Heading], now: float) -> Iterator[Recorded]:
    """Leaves out a damaged slate, and a trajectory whose own row, messages or calls are damaged."""
    with log.database.reading() as connection:
        yield from undamaged(connection, wanted, _Reader(log, connection, now).read)


def one_recorded(log: Log, heading: Heading, now: float) -> Recorded:
    """Raises DamagedRowError where `recorded` would leave it out."""
    with log.database.reading() as connection:
        return _Reader(log, connection, now).read(heading)


class _Reader:
    def __init__(self, log: Log, connection: sa.Connection, now: float) -> None:
        self._connection, self._now = connection, now
        self._feature_names = cache(lambda hash: json.loads(log.content(hash)))

    def read(self, heading: Heading) -> Recorded:
        connection, which, event = self._connection, {"id": heading.id}, cache(self._event)

        def decision(row: object) -> LoggedDecision:
            body = unpack(row)
            return body.decision(row, tuple(map(event, body.messages)), self._feature_names(body.feature_names_hash))

        memory = memory_of(_MEMORY.rows(connection, which)[0])
        events = tuple(map(event, memory["messages"]))
        decisions = list(undamaged(connection, _SLATES.rows(connection, which), decision))
        made = calls_of(connection, heading.id, self._now)
        rejected = {row.call_key for row in _REJECTED.rows(connection, which)} if made else set()
        signals = {
            call.id: audit_of(connection, call.id).signals
            for call in made
            if call.status == "ran" and call.effect != "read"
        }
        return Recorded(heading, events, decisions, made, rejected, memory["principal"], signals)

    def _event(self, hash: str) -> Event:
        rows = _MESSAGE.rows(self._connection, {"hash": hash})
        return event_of(hash, rows[0].body if rows else None)


def lessons(log: Log, since: float = 0.0) -> int:
    """How many outcomes and calls that went wrong the log has."""
    count = sa.select(sa.func.count())
    counts = (
        count.where(outcomes.c.created_at > since),
        count.where(calls.c.status.in_(["failed", "refused"]), calls.c.settled_at > since),
        count.where(approvals.c.status == "rejected", approvals.c.decided_at > since),
    )
    with log.database.reading() as connection:
        return sum(connection.execute(count).scalar_one() for count in counts)


def shadow_agreement(log: Log, hash: str, most: int = 1_000) -> tuple[int, int]:
    """Of the latest slates that a model shadowed: how many there are, and how many it would have led the same way."""
    with log.database.reading() as connection:
        latest = sa.select(slates.c.id, slates.c.decision).order_by(slates.c.created_at.desc()).limit(most)
        bodies = undamaged(connection, connection.execute(latest), unpack)
        shadowed = [body for body in bodies if body.policy.shadow_hash == hash]
    best = (body.order[body.policy.drawn is not None] if body.order else None for body in shadowed)
    return len(shadowed), sum(body.policy.shadow_lead == lead for body, lead in zip(shadowed, best, strict=True))
