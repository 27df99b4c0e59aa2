"""A signal kept in a table file."""

import logging
import threading

from rsta.config.signals import Signal
from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject
from rsta.files.tables import Table, column_name, read_table

logger = logging.getLogger(__name__)


class KeyedRows:
    """Rows by key. A key is found as written, else in any letter case."""

    def __init__(self, table: Table, key: str, where: str) -> None:
        self.columns = table.columns
        self.skipped = table.skipped
        self._rows: dict[str, JsonObject] = {}
        column = column_name(key)
        for row, line in zip(table.rows, table.lines, strict=True):
            if self._rows.setdefault(row[column], row) != row:
                raise ConfigError(
                    f"{where}, line {line}: {key} {row[column]!r} has an earlier, different row. Keep one."
                )
        self._folded = {name.casefold(): row for name, row in self._rows.items()}

    def get(self, key: str) -> JsonObject | None:
        return self._rows.get(key) or self._folded.get(key.strip().casefold())


class FileSignal:
    """Read again when the file changes. A broken file leaves the last good copy in use."""

    def __init__(self, signal: Signal) -> None:
        self._signal = signal
        self._lock = threading.Lock()
        self._stamp = self._file_stamp()
        self.rows = self._read()
        self.trouble: str | None = None

    def _file_stamp(self) -> tuple[int, ...]:
        try:
            status = self._signal.file.stat()
        except OSError:
            return ()
        return status.st_mtime_ns, status.st_size, status.st_ino

    def _read(self) -> KeyedRows:
        signal = self._signal
        table = read_table(signal.file, keys=[signal.key], decimal=signal.decimal, sheet=signal.sheet)
        for row in table.skipped[:10]:
            logger.warning("%s, %s is skipped: %s", signal.file, row.name, row.reason)
        return KeyedRows(table, signal.key, str(signal.file))

    def refresh(self) -> None:
        with self._lock:
            if (stamp := self._file_stamp()) == self._stamp:
                return
            self._stamp = stamp
            try:
                self.rows, self.trouble = self._read(), None
            except ConfigError as error:
                self.trouble = str(error)
                logger.warning("The last good copy stays in use. %s", error)

    def lookup(self, key: str) -> JsonObject | None:
        return self.rows.get(key)
