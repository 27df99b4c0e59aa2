"""Opens the log's database, brings it up to date, and runs transactions that are on disk when they end."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import SQLAlchemyError

from rsta.core.errors import StoreError
from rsta.store.backends import Backend, Beside
from rsta.store.cautions import warn_if_copied
from rsta.store.places import Place, log_place, name_of
from rsta.store.schema import contents
from rsta.store.sqlite import Sqlite

logger = logging.getLogger(__name__)

HEAD = "0006"
MIGRATIONS = Path(__file__).parent / "migrations"
_MIGRATING = threading.Lock()  # Alembic keeps its context in module globals
_PROBE_BYTES = 64 * 1024
_REPEAT_SECONDS = 10


class Database:
    """The log's database, and the transactions on it."""

    def __init__(self, place: Place) -> None:
        self.place, self.name = place, name_of(place)
        if isinstance(place, Path):
            warn_if_copied(place)
        self._backend = backend = _backend_for(place)
        self._errors: tuple[type[Exception], ...] = (SQLAlchemyError, *backend.errors)
        self._write_failed, self._reported = False, ("", 0.0)
        failures: tuple[type[Exception], ...] = (*self._errors, StoreError)
        try:
            self.format_found = self._open()
            """Before any migration. None if the database was empty."""
        except failures as error:
            self.close()
            unusable = f"cannot be used as a log ({self._cause(error)}). {backend.elsewhere}"
            raise StoreError(f"{self.name} {error if isinstance(error, StoreError) else unusable}") from None

    @property
    def is_on_a_server(self) -> bool:
        return not isinstance(self.place, Path)

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._explained(), self._backend.engine.connect() as connection:
            yield connection

    @contextmanager
    def scanning(self) -> Iterator[sa.Connection]:
        """For long reads: all see the log as of one moment, and rows come as they are needed."""
        with self._explained(), self._backend.scanning() as connection:
            yield connection

    @contextmanager
    def writing(self, *, flush: bool = True, beside: Beside = "appenders") -> Iterator[sa.Connection]:
        """Without `flush`, what is written survives the end of the process, but perhaps not a power cut."""
        try:
            with self._explained(), self._backend.writing(flush, beside) as connection:
                yield connection
        except StoreError:
            self._write_failed = True
            raise

    def check(self) -> None:
        """Raises StoreError unless a slate could be recorded. A full disk shows only in a write."""
        if not self._write_failed:
            with self.reading() as connection:
                connection.execute(sa.select(contents.c.hash).limit(1))
            return
        probe = {"hash": secrets.token_hex(16), "kind": "probe", "body": secrets.token_bytes(_PROBE_BYTES)}
        with self.writing(beside="any") as connection:
            connection.execute(contents.insert(), probe)
        with self.writing(beside="any") as connection:
            connection.execute(contents.delete().where(contents.c.kind == "probe"))
        self._write_failed = False

    def is_the_trainer(self) -> bool:
        """True in one process at a time, until that one closes the log or dies."""
        with self._explained():
            return self._backend.is_the_trainer()

    def size(self) -> int:
        """In bytes."""
        with self.reading() as connection:
            return self._backend.size(connection)

    def forget_deleted(self) -> None:
        with self.reading() as connection:
            self._backend.forget_deleted(connection)

    def close(self) -> None:
        self._backend.close()

    def _open(self) -> str | None:
        """Writes nothing, not even the journal mode, until it is known to be empty or a log that it can read."""
        with self._backend.engine.connect() as connection:
            tables = set(sa.inspect(connection).get_table_names())
            ours = {"alembic_version", "slates", "trajectories"} <= tables
            revision: str | None = (
                connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if ours else None
            )
            if tables and not revision:
                raise StoreError(f"is another program's database. {self._backend.elsewhere}")
            if revision and revision > HEAD:
                raise StoreError(f"has format {revision}, from a newer rsta. Upgrade rsta; nothing was changed.")
            self._backend.adopt(connection)
        if revision != HEAD:
            self._migrate()
        return revision

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config

        # Servers that start together queue here, and the later ones find nothing left to do.
        with _MIGRATING, self._backend.writing(True, "none") as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")

    def _cause(self, error: BaseException) -> str:
        """SQLAlchemy's own message quotes the statement's values, which hold signals, and so do a server's details."""
        own = error if isinstance(error, self._backend.errors) else getattr(error, "orig", None)
        return str(own or type(error).__name__).partition("\n")[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            cause, (last, at) = self._cause(error), self._reported
            if cause != last or time.monotonic() - at > _REPEAT_SECONDS:
                self._reported = cause, time.monotonic()
                logger.error("The log failed: %s", cause)
            # A server's words name its address and account, and it may have committed before it went away.
            what = "now" if self.is_on_a_server else f"({cause}), so nothing was recorded"
            remedy = f"Try again; if it lasts, the operator should check {self._backend.to_check}."
            raise StoreError(f"The log cannot be used {what}. {remedy}") from None


def _backend_for(place: Place) -> Backend:
    if isinstance(place, Path):
        return Sqlite(place)
    try:
        from rsta.store.postgres import Postgres
    except ImportError:
        raise StoreError("PostgreSQL needs psycopg. Install rsta with its extra `postgres`.") from None
    return Postgres(place)


def opened() -> AbstractContextManager[Database]:
    """The log that the environment names, made if need be."""
    return closing(Database(log_place()))


def opened_if_any() -> AbstractContextManager[Database | None]:
    """Opens the log, or gives None rather than create one."""
    return nullcontext() if isinstance(place := log_place(), Path) and not place.exists() else opened()


def opened_existing() -> AbstractContextManager[Database]:
    """Opens the log. Raises StoreError rather than create one."""
    if isinstance(place := log_place(), Path) and not place.exists():
        raise StoreError(f"There is no log at {place}. Set RSTA_DATA_DIR or RSTA_DATABASE_URL as the server has it.")
    return opened()
