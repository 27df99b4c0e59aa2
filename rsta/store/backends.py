"""What the log needs of a kind of database."""

from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol, TypeAlias

import sqlalchemy as sa

PATIENCE = 10
"""Seconds that a request waits for a lock or a connection."""

Beside: TypeAlias = Literal["any", "appenders", "none"]
"""The writers that a transaction may run beside.

`any`: it only adds rows, or guards its own update. Such a writer is an appender.
`appenders`: it decides from what it reads, so no other that decides may run.
`none`: it deletes rows that appenders take for granted, or changes the tables.
"""


class Backend(Protocol):
    """What differs between SQLite and PostgreSQL."""

    engine: sa.Engine
    errors: tuple[type[Exception], ...]
    """The driver's."""
    elsewhere: str
    """The remedy if the database is no log."""
    to_check: str

    def adopt(self, connection: sa.Connection) -> None:
        """Called once the database is known to be empty or a log."""

    def scanning(self) -> AbstractContextManager[sa.Connection]: ...

    def writing(self, flush: bool, beside: Beside) -> AbstractContextManager[sa.Connection]: ...

    def is_the_trainer(self) -> bool:
        """True in one process at a time, until that one closes the log or dies."""

    def size(self, connection: sa.Connection) -> int: ...

    def forget_deleted(self, connection: sa.Connection) -> None:
        """Drops the copies of deleted rows that the database keeps, as far as it can without stopping writers."""

    def close(self) -> None: ...


def driver_of(connection: sa.Connection) -> Any:
    """The driver's own connection, beneath SQLAlchemy's."""
    return connection.connection.driver_connection
