"""Handles rows that cannot be decoded. A reader of many rows skips and names them; a reader of one says so."""

import logging
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from rsta.core.errors import StoreError

logger = logging.getLogger(__name__)

_Row = TypeVar("_Row")
_Read = TypeVar("_Read")
_SIGNS_OF_DAMAGE = (zlib.error, ValueError, TypeError, LookupError, AttributeError, RecursionError)
_already_named: WeakKeyDictionary[sa.Engine, set[str]] = WeakKeyDictionary()


class DamagedRowError(StoreError):
    """A row of the log does not hold what rsta wrote."""

    def __init__(self, table: sa.Table, id: object) -> None:
        self.row = f"row {id} of the log's table `{table.name}`"
        super().__init__(f"The {self.row} is damaged. The operator can restore it from a backup.")


@contextmanager
def decoding(table: sa.Table, id: object) -> Iterator[None]:
    """Turns a failure to decode this row into a DamagedRowError. The cause is dropped, since it may quote signals."""
    try:
        yield
    except _SIGNS_OF_DAMAGE:
        raise DamagedRowError(table, id) from None


@contextmanager
def skipping_damage(connection: sa.Connection) -> Iterator[None]:
    """Leaves the block at a damaged row, and warns of each such row once."""
    try:
        yield
    except DamagedRowError as error:
        named = _already_named.setdefault(connection.engine, set())
        if error.row not in named:
            named.add(error.row)
            logger.warning("Skipped the damaged %s.", error.row)


def undamaged(connection: sa.Connection, rows: Iterable[_Row], read: Callable[[_Row], _Read]) -> Iterator[_Read]:
    """What `read` makes of each row that it can decode."""
    for row in rows:
        found: list[_Read] = []
        with skipping_damage(connection):
            found.append(read(row))
        yield from found
