"""What calls have added to the running totals."""

from collections.abc import Iterable

import sqlalchemy as sa

from rsta.core.standing import Tally
from rsta.traces.schema import tallies

_SUM = sa.select(sa.func.coalesce(sa.func.sum(tallies.c.amount), 0.0)).where(
    tallies.c.definition == sa.bindparam("definition"),
    tallies.c.key == sa.bindparam("key"),
    tallies.c.created_at > sa.bindparam("since"),
)
_SUM_WITNESSED = _SUM.where(tallies.c.witnessed)
_OF_SOURCE = sa.select(tallies.c.definition).where(tallies.c.source == sa.bindparam("source"))


def total(connection: sa.Connection, definition: str, key: str, since: float, *, witnessed_only: bool) -> float:
    values = {"definition": definition, "key": key, "since": since}
    return float(connection.execute(_SUM_WITNESSED if witnessed_only else _SUM, values).scalar_one())


def add_tallies(connection: sa.Connection, source: int | str, found: Iterable[Tally], at: float) -> None:
    """`source` is the id of a call that the gateway saw, or a hash for one that was only reported. Each counts once."""
    if found := list(found):
        counted = set(connection.scalars(_OF_SOURCE, {"source": str(source)}))
        common = {"source": str(source), "created_at": at, "witnessed": isinstance(source, int)}
        for tally in (tally for tally in found if tally.definition not in counted):
            row = {"definition": tally.definition, "key": tally.key, "amount": tally.amount}
            connection.execute(tallies.insert(), common | row)


def drop_tallies(connection: sa.Connection, call_id: int) -> None:
    connection.execute(tallies.delete().where(tallies.c.source == str(call_id)))


def counted_until(connection: sa.Connection, definition: str) -> float:
    latest = sa.select(sa.func.max(tallies.c.created_at)).where(tallies.c.definition == definition, tallies.c.witnessed)
    return connection.scalar(latest) or 0.0
