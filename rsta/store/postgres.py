"""The log in a PostgreSQL database, which any number of replicas can share."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown
from sqlalchemy.exc import SQLAlchemyError

from rsta.store.backends import PATIENCE, Beside, driver_of
from rsta.store.schema import metadata

_MOST_CONNECTIONS = 12
# A server that has vanished must fail a request within seconds; the system's own defaults take a quarter of an hour.
_DEFAULTS = {
    "application_name": "rsta",
    "client_encoding": "utf8",
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
_OURS = int.from_bytes(b"rsta")
_WRITERS, _DECIDERS, _TRAINER = (f"{_OURS}, {number}" for number in range(3))
_APPEND = f"pg_advisory_xact_lock_shared({_WRITERS})"
# A replica that freezes in a transaction must not keep the others waiting for good.
_BOUNDED = f"SET LOCAL lock_timeout = '{PATIENCE}s'; SET LOCAL idle_in_transaction_session_timeout = '60s';"
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED;"
_OPENINGS: dict[Beside, str] = {
    "any": f"{_BEGIN} {_BOUNDED} SELECT {_APPEND}",
    "appenders": f"{_BEGIN} {_BOUNDED} SELECT {_APPEND}; SELECT pg_advisory_xact_lock({_DECIDERS})",
    "none": f"{_BEGIN} SELECT pg_advisory_xact_lock({_WRITERS})",
}


class Postgres:
    """The `Backend` for PostgreSQL."""

    errors: tuple[type[Exception], ...] = (psycopg.Error,)
    elsewhere = "Check that the server runs, and that RSTA_DATABASE_URL names a database that is empty or rsta's."
    to_check = "the database server and its disk"

    def __init__(self, url: sa.URL) -> None:
        self.engine = sa.create_engine(
            url.update_query_dict({name: value for name, value in _DEFAULTS.items() if name not in url.query}),
            isolation_level="AUTOCOMMIT",  # a read then takes one round trip, and transactions are opened below
            # Behind a pooler such as PgBouncer, nothing that is kept in a session outlasts a transaction.
            connect_args={"prepare_threshold": None},
            pool_pre_ping=True,
            pool_size=_MOST_CONNECTIONS,
            max_overflow=0,
            pool_timeout=PATIENCE,
            pool_use_lifo=True,
        )
        sa.event.listen(self.engine, "connect", _prepare)
        # Those who would only wait for the database's lock wait here, without holding a connection.
        self._decider = threading.Lock()
        self._trainer: sa.Connection | None = None

    def adopt(self, connection: sa.Connection) -> None:
        pass

    @contextmanager
    def scanning(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield connection.execution_options(stream_results=True, max_row_buffer=500)

    @contextmanager
    def writing(self, flush: bool, beside: Beside) -> Iterator[sa.Connection]:
        """Always flushed: a restart of the database is far likelier than a power cut."""
        with ExitStack() as stack:
            if beside == "appenders":
                if not self._decider.acquire(timeout=PATIENCE):
                    raise psycopg.OperationalError("other writes are taking too long")
                stack.callback(self._decider.release)
            connection = stack.enter_context(self.engine.begin())
            driver_of(connection).execute(_OPENINGS[beside])
            yield connection

    def is_the_trainer(self) -> bool:
        """The lock belongs to a transaction that stays open, since a pooler would lend a session's lock to others."""
        try:
            if self._trainer is None:
                self._trainer = self.engine.connect()
                self._trainer.exec_driver_sql(f"{_BEGIN} SET LOCAL idle_in_transaction_session_timeout = 0")
            if self._trainer.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({_TRAINER})").scalar():
                return True
        except SQLAlchemyError:
            self._leave_training()
            raise
        self._leave_training()
        return False

    def size(self, connection: sa.Connection) -> int:
        sizes = (sa.func.pg_total_relation_size(sa.func.to_regclass(name)) for name in metadata.tables)
        return sum(connection.execute(sa.select(*sizes)).one())

    def forget_deleted(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"VACUUM {', '.join(metadata.tables)}")

    def _leave_training(self) -> None:
        if self._trainer:
            with suppress(SQLAlchemyError):  # if the server has gone, so has the lock
                self._trainer.close()
        self._trainer = None

    def close(self) -> None:
        self._leave_training()
        self.engine.dispose()


class _Text(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL. JSON escapes it, so only a bare id or name gets the stand-in."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\N{SYMBOL FOR NULL}"))


def _prepare(connection: psycopg.Connection[Any], _: Any) -> None:
    connection.adapters.register_dumper(str, _Text)
