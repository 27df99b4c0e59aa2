"""Typed tables from a SQL query, on a connection that cannot write."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

import sqlalchemy
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError, StatementError

from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.values import shorten
from rsta.sources.tables.numerals import Mark
from rsta.sources.tables.tables import Table, table_from_records

_HAVE_READ_ONLY_TRANSACTIONS = ("postgresql", "mysql", "mariadb", "oracle")


class UnreachableError(ConfigError):
    """The database is down or busy, so the same query may work later."""


def read_query(
    url: str, query: str, *, folder: Path, keys: Sequence[str], text: Sequence[str] = (), decimal: Mark | None = None
) -> Table:
    """As `read_table`. A relative SQLite path starts at `folder`. No error quotes the URL, which may hold a secret."""
    with closing(ReadOnlyDatabase(url, folder)) as database:
        return database.read(query, keys=keys, text=text, decimal=decimal)


class ReadOnlyDatabase:
    """Runs queries on a user's database, which it cannot change.

    For repeated queries, from any thread.
    """

    def __init__(self, url: str, folder: Path) -> None:
        try:
            self._engine = _engine(sqlalchemy.make_url(url), folder)
        except ImportError as error:
            raise ConfigError(f"the database driver is not installed. Run `pip install {error.name}`.") from None
        except (ArgumentError, ValueError):
            raise ConfigError(
                "`url` is not a database URL that SQLAlchemy knows. "
                "Write it like sqlite:///shop.db or postgresql://user:password@host/shop."
            ) from None

    def read(
        self,
        query: str,
        *,
        keys: Sequence[str],
        text: Sequence[str] = (),
        decimal: Mark | None = None,
        bound: Mapping[str, object] | None = None,
    ) -> Table:
        try:
            connection = self._engine.connect()
        except SQLAlchemyError as error:
            raise UnreachableError(f"the database cannot be reached: {self._cause(error)}.") from None
        try:
            with connection:  # never committed
                if self._engine.name in _HAVE_READ_ONLY_TRANSACTIONS:
                    connection.exec_driver_sql("SET TRANSACTION READ ONLY")
                with connection.execute(sqlalchemy.text(query), bound) as result:
                    if not result.returns_rows:
                        raise ConfigError("the query gives no rows. Write a SELECT.")
                    columns = list(result.keys())
                    records = (dict(zip(columns, row, strict=True)) for row in result)
                    return table_from_records(
                        records, name="the query's result", keys=keys, text=text, decimal=decimal, columns=columns
                    )
        except SQLAlchemyError as error:
            cause = self._cause(error)
            if isinstance(error, DBAPIError) and (error.connection_invalidated or "is locked" in cause):
                raise UnreachableError(f"the database cannot be reached: {cause}.") from None
            raise ConfigError(f"the query failed: {cause}. Give one SELECT that this database can run.") from None

    def _cause(self, error: SQLAlchemyError) -> str:
        """The driver's words, since SQLAlchemy's add the statement and its values."""
        cause = str(error.orig if isinstance(error, StatementError) else error)
        password = self._engine.url.password
        return shorten(cause.replace(password, "***") if password else cause, 200).rstrip(".")

    def close(self) -> None:
        self._engine.dispose()


def _engine(url: sqlalchemy.URL, folder: Path) -> sqlalchemy.Engine:
    if url.get_backend_name() != "sqlite":
        return sqlalchemy.create_engine(url, pool_pre_ping=True)
    if not url.database or url.database == ":memory:":
        raise ConfigError("`url` names no SQLite file. Write it like sqlite:///shop.db, with three slashes.")
    path = (folder / Path(url.database.removeprefix("file:")).expanduser()).absolute()
    if not path.is_file():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        raise ConfigError(f"there is no database {path}.{did_you_mean(path.name, beside)}")

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        connection.execute("PRAGMA query_only = ON")
        return connection

    # No pool, so that a file that was replaced is opened anew.
    return sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=sqlalchemy.NullPool)
