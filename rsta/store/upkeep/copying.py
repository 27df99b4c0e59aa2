"""Copies one log into an empty one, in a single transaction."""

from collections.abc import Callable
from typing import TypeAlias

import sqlalchemy as sa

from rsta.core.errors import RequestError, StoreError
from rsta.store.calls import as_meant
from rsta.store.database import Database
from rsta.store.schema import metadata
from rsta.store.transactions import reads

Progress: TypeAlias = Callable[[str, int, int], None]
BATCH = 500


@reads
def row_counts(connection: sa.Connection) -> dict[str, int]:
    return {
        table.name: connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
        for table in metadata.sorted_tables
    }


def copy(source: Database, target: Database, progress: Progress) -> dict[str, int]:
    """The rows copied, by table. What the source gains meanwhile is not among them."""
    with source.scanning() as reading, target.writing(beside="none") as writing:
        if used := [name for name, rows in row_counts(writing).items() if rows]:
            raise RequestError(
                f"{target.name} already holds {used[0]}. Copy into an empty database; nothing was changed."
            )
        counts, done = row_counts(reading), 0
        for table in metadata.sorted_tables:
            for rows in reading.execute(sa.select(*map(as_meant, table.c))).mappings().partitions(BATCH):
                writing.execute(table.insert(), list(map(dict, rows)))
                progress("Copying rows", done := done + len(rows), sum(counts.values()))
            if target.is_on_a_server and (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                writing.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
            if target.is_on_a_server:
                # Until it has statistics, PostgreSQL reads every trajectory to find one.
                writing.exec_driver_sql(f"ANALYZE {table.name}")
        if row_counts(writing) != counts:
            raise StoreError(f"{target.name} did not take every row, so the copy was undone. Check its triggers.")
    return counts
