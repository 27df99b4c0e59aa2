"""Opens the log's database, brings it up to date, and runs transactions that are on disk when they end."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, OperationalError, SQLAlchemyError

from rsta.config.folders import data_folder
from rsta.core.errors import StoreError

logger = logging.getLogger(__name__)

HEAD = "0003"
MIGRATIONS = Path(__file__).parent / "migrations"
_BUSY_SECONDS = 10
_MIGRATING = threading.Lock()  # Alembic keeps its context in module globals
_MOVE = "Move it away, or keep state elsewhere with RSTA_DATA_DIR or RSTA_DATABASE_URL."


def database_path(folder: Path | None = None) -> Path:
    url = os.environ.get("RSTA_DATABASE_URL")
    if folder or not url:
        return (folder or data_folder()) / "rsta.sqlite"
    try:
        parsed = sa.make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise StoreError("RSTA_DATABASE_URL must name an SQLite file, as in sqlite:////var/lib/rsta/rsta.sqlite.")
    return Path(str(parsed.database))


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not path.exists():
                path.touch(mode=0o600)  # it holds conversations and private signals
        except OSError as error:
            raise StoreError(f"Cannot keep state in {path.parent} ({error.strerror}). Set RSTA_DATA_DIR.") from None
        url = sa.URL.create("sqlite", database=str(path))
        self._engine = sa.create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)
        sa.event.listen(self._engine, "connect", _prepare)
        # SQLite makes a second writer poll; within one process a lock hands over at once.
        self._writer = threading.Lock()
        self._writing: sa.Connection | None = None
        try:
            self._open()
        except (SQLAlchemyError, StoreError) as error:
            self.close()
            problem = error if isinstance(error, StoreError) else f"cannot be used as a log ({_cause(error)}). {_MOVE}"
            raise StoreError(f"{path} {problem}") from None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with _explained(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, *, flush: bool = True) -> Iterator[sa.Connection]:
        """Without `flush`, what is written survives the end of the process, but perhaps not a power cut."""
        with self._writer, _explained():
            connection = self._writing = self._writing or self._engine.connect()
            with connection.begin():
                driver: Any = connection.connection.driver_connection
                driver.execute(f"PRAGMA synchronous={'FULL' if flush else 'NORMAL'}")
                driver.execute("BEGIN IMMEDIATE")
                yield connection

    def close(self) -> None:
        # A write that hangs must not hold up the exit.
        if self._writing and self._writer.acquire(timeout=1):
            self._writing.close()
            self._writing = None
            self._writer.release()
        self._engine.dispose()

    def _open(self) -> None:
        """Writes nothing, not even the journal mode, until the file is known to be empty or a log that it can read."""
        with self._engine.connect() as connection:
            tables = set(sa.inspect(connection).get_table_names())
            ours = {"alembic_version", "slates", "trajectories"} <= tables
            revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if ours else None
            if tables and not revision:
                raise StoreError(f"is another program's database. {_MOVE}")
            if revision and revision > HEAD:
                raise StoreError(f"has format {revision}, from a newer rsta. Upgrade rsta; nothing was changed.")
            _write_ahead(connection)
        if revision != HEAD:
            self._migrate()

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        # Servers that start together queue here, and the later ones find nothing left to do.
        with _MIGRATING, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")


def _prepare(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # the driver's own BEGIN leaves out schema changes
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")


def _write_ahead(connection: sa.Connection) -> None:
    """The file keeps this mode, so one connection sets it for all."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL").close()
            return
        except OperationalError as error:  # this pragma ignores the busy timeout
            if "locked" not in _cause(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _cause(error: SQLAlchemyError | sqlite3.Error) -> str:
    """SQLAlchemy's own message quotes the statement's values, which hold signals."""
    return str(error if isinstance(error, sqlite3.Error) else getattr(error, "orig", None) or type(error).__name__)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, sqlite3.Error) as error:
        cause = _cause(error)
        logger.error("The log failed: %s", cause)
        raise StoreError(
            f"The log cannot be used ({cause}), so nothing was recorded. Try again; "
            "if it lasts, the operator should check the disk and the state folder."
        ) from None
