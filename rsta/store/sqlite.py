"""The log in an SQLite file, which the processes of one machine can share."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy.exc import OperationalError

from rsta.core.errors import StoreError
from rsta.store.backends import PATIENCE, Beside, driver_of


class Sqlite:
    """The `Backend` for SQLite."""

    errors: tuple[type[Exception], ...] = (sqlite3.Error,)
    elsewhere = "Move it away, or keep state elsewhere with RSTA_DATA_DIR or RSTA_DATABASE_URL."
    to_check = "the disk and the state folder"

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not path.exists():
                path.touch(mode=0o600)  # it holds conversations and private signals
        except OSError as error:
            raise StoreError(f"Cannot keep state in {path.parent} ({error.strerror}). Set RSTA_DATA_DIR.") from None
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(url, connect_args={"timeout": PATIENCE}, max_overflow=-1)
        sa.event.listen(self.engine, "connect", _prepare)
        # SQLite makes a second writer poll; within one process a lock hands over at once.
        self._writer = threading.Lock()
        self._writing: sa.Connection | None = None
        self._trainer = FileLock(f"{path}.training")

    def adopt(self, connection: sa.Connection) -> None:
        """The file keeps this mode, so one connection sets it for all."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL").close()
                return
            except OperationalError as error:  # this pragma ignores the busy timeout
                if "locked" not in str(error.orig) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def scanning(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            driver_of(connection).execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self, flush: bool, beside: Beside) -> Iterator[sa.Connection]:
        """There is one writer at a time in any case."""
        if not self._writer.acquire(timeout=PATIENCE):
            raise sqlite3.OperationalError("database is locked")
        try:
            connection = self._writing = self._writing or self.engine.connect()
            try:
                with connection.begin():
                    driver_of(connection).execute(f"PRAGMA synchronous={'FULL' if flush else 'NORMAL'}")
                    driver_of(connection).execute("BEGIN IMMEDIATE")
                    yield connection
            except BaseException:
                if not connection.invalidated:
                    driver_of(connection).rollback()  # a commit that failed may have left the transaction open
                raise
        finally:
            self._writer.release()

    def is_the_trainer(self) -> bool:
        try:
            return self._trainer.is_locked or bool(self._trainer.acquire(blocking=False))
        except Timeout:
            return False

    def size(self, connection: sa.Connection) -> int:
        pages, size = connection.exec_driver_sql("SELECT * FROM pragma_page_count(), pragma_page_size()").one()
        return int(pages * size)

    def forget_deleted(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def close(self) -> None:
        # A write that hangs must not hold up the exit.
        if self._writing and self._writer.acquire(timeout=1):
            self._writing.close()
            self._writing = None
            self._writer.release()
        self._trainer.release(force=True)
        self.engine.dispose()


def _prepare(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # the driver's own BEGIN leaves out schema changes
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA secure_delete=ON")
