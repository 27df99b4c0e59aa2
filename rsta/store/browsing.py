"""Reads a few trajectories of a log of any size. Only a search for words reads beyond an index."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from rsta.core.errors import NotFoundError
from rsta.core.state import Utterance
from rsta.core.values import shorten
from rsta.store.damage import skipping_damage, undamaged
from rsta.store.log import memory_of
from rsta.store.messages import load_events
from rsta.store.schema import approvals, slates, trajectories
from rsta.store.transactions import reads

_FIRST_MESSAGES, _MOST_WORDS, _MOST_OWNERS = 4, 12, 200
_PART_OF_AN_ID = re.compile(r"(?:[sa]_[0-9a-f]{3,}|[0-9a-f]{6,})(?:\.\d+)?")


class Listed(NamedTuple):
    """One trajectory as a line of a list."""

    id: str
    created_at: float
    caller_id: str
    principal_id: str | None
    task: str
    slates: int
    imported: bool


class Selection(NamedTuple):
    """Which trajectories to list."""

    words: str = ""
    """Each must be part of the task, or of the id of the trajectory, its principal, caller, slates or requests."""
    since: float | None = None
    until: float | None = None


class Interruptions(NamedTuple):
    """The questions that led a slate of one trajectory, and the requests that were put to a person in it."""

    questions: int
    requests: int


@reads
def newest(connection: sa.Connection, wanted: Selection, most: int, after: str = "") -> list[tuple[Listed, bool]]:
    """Those that may be wanted, each with whether it is: SQL cannot read a task that is among the messages.

    `after` is the id of the last one that was read before.
    """
    query, words = sa.select(trajectories).where(_within(wanted)), wanted.words.split()[:_MOST_WORDS]
    if named := _named_by(connection, wanted.words):
        query, words = query.where(trajectories.c.id == named), []
    owners = {word: _owners(connection, word.lower()) for word in words}
    # Databases fold only ASCII alike, and JSON escapes quotes.
    for word in (word for word in words if word.isascii() and word.isprintable() and not set(word) & set('"\\')):
        texts = (trajectories.c[name] for name in ("id", "principal_id", "caller_id", "memory"))
        holds_it = sa.or_(*(text.icontains(word, autoescape=True) for text in texts))
        has_no_task = trajectories.c.memory.startswith('{"task":"",')
        query = query.where(holds_it | has_no_task | trajectories.c.id.in_(owners[word]))
    if after:
        last = sa.tuple_(sa.literal(one_listed(connection, after).created_at), sa.literal(after))
        query = query.where(sa.tuple_(trajectories.c.created_at, trajectories.c.id) < last)
    ordered = query.order_by(trajectories.c.created_at.desc(), trajectories.c.id.desc())

    def has_the_words(one: Listed) -> bool:
        text = f"{one.id} {one.principal_id or ''} {one.caller_id} {one.task}".casefold()
        return all(word.casefold() in text or one.id in owners[word] for word in words)

    return [(one, has_the_words(one)) for one in _listed(connection, connection.execute(ordered.limit(most)).all())]


@reads
def count_begun(connection: sa.Connection, period: Selection) -> int:
    """How many trajectories began in a period. Its words are not looked at."""
    return connection.execute(sa.select(sa.func.count(trajectories.c.id)).where(_within(period))).scalar_one()


def _within(period: Selection) -> sa.ColumnElement[bool]:
    return sa.and_(
        sa.true() if period.since is None else trajectories.c.created_at >= period.since,
        sa.true() if period.until is None else trajectories.c.created_at < period.until,
    )


def _named_by(connection: sa.Connection, id: str) -> str | None:
    """The trajectory that a whole id belongs to: its own, or that of a slate, a step or a request."""
    queries = (
        sa.select(trajectories.c.id).where(trajectories.c.id == id),
        sa.select(slates.c.trajectory_id).where(slates.c.id == id.partition(".")[0]),
        sa.select(approvals.c.trajectory_id).where(approvals.c.id == id),
    )
    return next(filter(None, map(connection.scalar, queries)), None) if id else None


def _owners(connection: sa.Connection, word: str) -> set[str]:
    """The trajectories of the slates and requests whose id holds a word."""
    found: set[str] = set()
    for table in (slates, approvals) if _PART_OF_AN_ID.fullmatch(word) else ():
        # The ids alone first, which their index holds.
        ids = sa.select(table.c.id).where(table.c.id.contains(word.partition(".")[0], autoescape=True))
        theirs = table.c.id.in_(connection.scalars(ids.limit(_MOST_OWNERS)).all())
        found.update(connection.scalars(sa.select(table.c.trajectory_id).where(theirs)))
    return found


@reads
def one_listed(connection: sa.Connection, id: str) -> Listed:
    """One trajectory as a line of a list. Raises NotFoundError."""
    if not (rows := connection.execute(sa.select(trajectories).where(trajectories.c.id == id)).all()):
        raise NotFoundError(f"The log has no trajectory {shorten(id, 60)}. It may have been pruned.")
    return _listed(connection, rows)[0]


def _listed(connection: sa.Connection, rows: Sequence[sa.Row[*tuple[object, ...]]]) -> list[Listed]:
    counts = _counts(connection, slates, [row.id for row in rows])

    def task(row: sa.Row[*tuple[object, ...]]) -> str:
        with skipping_damage(connection):
            memory = memory_of(row)
            events = () if memory["task"] else load_events(connection, memory["messages"][:_FIRST_MESSAGES])
            said = (one.text for one in events if isinstance(one, Utterance) and one.speaker == "principal")
            return str(memory["task"] or next(filter(None, said), ""))
        return "(damaged)"

    return [
        Listed(row.id, row.created_at, row.caller_id, row.principal_id, task(row), counts.get(row.id, 0), row.imported)
        for row in rows
    ]


def _counts(
    connection: sa.Connection, table: sa.Table, ids: Sequence[str], *only: sa.ColumnElement[bool]
) -> dict[str, int]:
    query = sa.select(table.c.trajectory_id, sa.func.count()).where(table.c.trajectory_id.in_(ids), *only)
    return {row[0]: row[1] for row in connection.execute(query.group_by(table.c.trajectory_id))}


@reads
def sample(connection: sa.Connection, start: float, end: float, most: int) -> tuple[int, list[str]]:
    """How many began in the period, and some of them. Past its prefix an id is random, so its order is a fair draw."""
    period = Selection(since=start, until=end)
    drawn = sa.select(trajectories.c.id).where(_within(period)).order_by(sa.func.substr(trajectories.c.id, 3))
    return count_begun(connection, period), list(connection.scalars(drawn.limit(most)))


@reads
def interruptions(connection: sa.Connection, ids: Sequence[str]) -> dict[str, Interruptions]:
    """How often a person was asked something, by trajectory."""
    rows = connection.execute(sa.select(trajectories.c.id, trajectories.c.memory).where(trajectories.c.id.in_(ids)))
    questions = dict(undamaged(connection, rows, lambda row: (row.id, len(memory_of(row)["questions"]))))
    requests = _counts(connection, approvals, ids, approvals.c.grant_id.is_(None))
    return {id: Interruptions(questions.get(id, 0), requests.get(id, 0)) for id in ids}
