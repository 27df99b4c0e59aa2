"""A signal that a query gives key by key."""

from pathlib import Path

from rsta.config.signals import Signal
from rsta.core.values import JsonObject
from rsta.sources.signals.lookups import BadRowError
from rsta.sources.tables.sql import ReadOnlyDatabase
from rsta.sources.tables.tables import Table


class KeyQuery:
    """Looks up a signal's rows by a SQL query that takes the key."""

    def __init__(self, signal: Signal, folder: Path) -> None:
        self._signal = signal
        self._database = ReadOnlyDatabase(signal.url or "", folder)

    def read(self, key: str | None) -> Table:
        signal = self._signal
        text = [signal.key] if signal.key else []
        return self._database.read(signal.sql or "", keys=(), text=text, decimal=signal.decimal, bound={"key": key})

    def lookup(self, key: str) -> JsonObject | None:
        table = self.read(key)
        if table.skipped or any(row != table.rows[0] for row in table.rows):
            raise BadRowError("the query gives several different rows for one key. Aggregate them, or add a LIMIT.")
        return table.rows[0] if table.rows else None

    def close(self) -> None:
        self._database.close()
