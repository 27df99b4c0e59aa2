"""What calls have added to the running totals."""

from collections.abc import Iterable

import sqlalchemy as sa

from rsta.core.ledger import TotalIncrement
from rsta.store.schema import tallies
from rsta.store.statements import Prepared
from rsta.store.transactions import reads, writes

_SUM = sa.select(sa.func.coalesce(sa.func.sum(tallies.c.amount), 0.0).label("sum")).where(
    tallies.c.definition == sa.bindparam("definition"),
    tallies.c.key == sa.bindparam("key"),
    tallies.c.created_at > sa.bindparam("since"),
)
_SUMS = {False: Prepared(_SUM), True: Prepared(_SUM.where(tallies.c.witnessed))}
_OF_SOURCE = Prepared(sa.select(tallies.c.definition).where(tallies.c.source == sa.bindparam("source")))
_INSERT = Prepared(tallies.insert().inline(), *tallies.c.keys())


@reads
def total(connection: sa.Connection, definition: str, key: str, since: float, *, witnessed_only: bool) -> float:
    """The sum of one running total for one key, since a moment."""
    values = {"definition": definition, "key": key, "since": since}
    return float(_SUMS[witnessed_only].rows(connection, values)[0].sum)


def add_tallies(connection: sa.Connection, source: int | str, found: Iterable[TotalIncrement], at: float) -> None:
    """`source` is the id of a call that the gateway saw, or a hash for one that was only reported. Each counts once."""
    if found := list(found):
        counted = {row.definition for row in _OF_SOURCE.rows(connection, {"source": str(source)})}
        common = {"source": str(source), "created_at": at, "witnessed": isinstance(source, int)}
        for tally in (tally for tally in found if tally.definition not in counted):
            row = {"definition": tally.definition, "key": tally.key, "amount": tally.amount}
            _INSERT.rows(connection, common | row)


@writes
def add_reported(connection: sa.Connection, calls: Iterable[tuple[str, list[TotalIncrement], float]]) -> None:
    """Counts calls that were made elsewhere. Each is its source, what it adds, and its time."""
    for source, amounts, at in calls:
        add_tallies(connection, source, amounts, at)


def drop_tallies(connection: sa.Connection, call_id: int) -> None:
    """Takes back what a call added to the running totals."""
    connection.execute(tallies.delete().where(tallies.c.source == str(call_id)))


def counted_until(connection: sa.Connection, definition: str) -> float:
    """When the gateway last added to a running total; 0 if never."""
    latest = sa.select(sa.func.max(tallies.c.created_at)).where(tallies.c.definition == definition, tallies.c.witnessed)
    return connection.scalar(latest) or 0.0
