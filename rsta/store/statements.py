"""Statements that run on every call. SQLAlchemy only compiles them: its execution costs more than such a query."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa


class Prepared:
    """A statement that is compiled once and then run by the driver.

    Only for values that the driver takes and gives as they are: text, numbers and bytes.
    """

    def __init__(self, statement: sa.ClauseElement, *columns: str) -> None:
        """`columns` are those that an insert or update sets."""
        self._statement, self._columns = statement, list(columns)
        self._compiled: dict[str, tuple[str, dict[str, Any], list[str] | None]] = {}

    def rows(self, connection: sa.Connection, values: Mapping[str, object]) -> list[Any]:
        dialect = connection.dialect
        if dialect.name not in self._compiled:
            made: Any = self._statement.compile(dialect=dialect, column_keys=self._columns)
            # A value that the caller leaves out must fail, not be stored as SQLAlchemy's marker for "required".
            constants = {name: value for name, value in made.params.items() if not made.binds[name].required}
            self._compiled[dialect.name] = made.string, constants, made.positiontup
        text, constants, order = self._compiled[dialect.name]
        given = {**constants, **values}
        cursor = connection.connection.cursor()
        try:
            cursor.execute(text, given if order is None else [given[name] for name in order])
            names = [column[0] for column in cursor.description or ()]
            return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in cursor.fetchall()] if names else []
        finally:
            cursor.close()


def insert_once(table: sa.Table) -> Prepared:
    """For a table that is keyed by content, where another replica may be adding the same row."""
    names = table.c.keys()
    values = ", ".join(f":{name}" for name in names)
    return Prepared(sa.text(f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({values}) ON CONFLICT DO NOTHING"))
