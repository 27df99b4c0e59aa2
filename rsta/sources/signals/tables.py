"""Signals that are read as a whole: a file, or the result of a query."""

import logging
import re
import threading
from collections.abc import Callable, Collection

from rsta.config.signals import Signal
from rsta.core.errors import ConfigError
from rsta.core.files.reloading import Reloader, file_stamp
from rsta.core.spelling import folded_key
from rsta.core.values import JsonObject
from rsta.sources.signals.sources import DOWN, STALE, Answer, Backoff, Clock
from rsta.sources.tables.tables import Table, column_name

logger = logging.getLogger(__name__)

_NAMED = 50


class KeyedRows:
    """Rows by key. A key is found as written, else in any equal spelling."""

    def __init__(self, table: Table, signal: Signal) -> None:
        self.columns, self.skipped = table.columns, table.skipped
        self.by_key: dict[str, JsonObject] = {}
        column = column_name(signal.key or "")
        for row, line in zip(table.rows, table.lines, strict=True):
            if self.by_key.setdefault(row[column], row) != row:
                where = f"{signal.file}, line" if signal.file else "the query's result, row"
                raise ConfigError(f"{where} {line}: {column} {row[column]!r} has an earlier, different row. Keep one.")
        self._folded: dict[str, Answer | JsonObject] = {}
        for key, row in self.by_key.items():
            if self._folded.setdefault(folded_key(key), row) is not row:
                self._folded[folded_key(key)] = Answer(known=False)  # two rows differ only in spelling
        self._skipped_keys = set(map(folded_key, table.skipped_keys))
        self._skipped_text = folded_key(table.skipped_text)

    def get(self, key: str) -> Answer:
        folded = folded_key(key)
        if folded in self._skipped_keys:
            return Answer(known=False)
        if found := self.by_key.get(key) or self._folded.get(folded):
            return found if isinstance(found, Answer) else Answer(found)
        text = self._skipped_text
        return Answer(known=not (folded and folded in text and re.search(rf"(?<!\w){re.escape(folded)}(?!\w)", text)))


class TableSource:
    """A signal source that holds a whole file or query result in memory.

    Read again on a thread of its own: a file when it changes, a query when `cache` has passed.
    """

    def __init__(self, name: str, signal: Signal, read: Callable[[], Table], clock: Clock) -> None:
        self._name, self._signal, self._read, self._clock = name, signal, read, clock
        self.used: set[str] = set()
        """The columns that rsta.yaml names."""
        self._backoff = Backoff(clock)
        self._rows: KeyedRows | None = None
        self._read_at = float("-inf")
        self._reloader = Reloader(self._reload, self._report_failure)
        self._overdue: threading.Event | None = None  # the reading that a decision has stopped waiting for

    @property
    def error(self) -> BaseException | None:
        return self._reloader.error

    @property
    def columns(self) -> tuple[str, ...] | None:
        rows = self._rows
        # An empty JSON list has no columns but the key, which says nothing about the rows to come.
        return rows.columns if rows and (rows.by_key or len(rows.columns) > 1) else None

    def request(self, keys: Collection[str], since: float) -> list[threading.Event]:
        file = self._signal.file
        self._reloader.refresh(file_stamp(file) if file else (), is_due=lambda: self._is_due(since), in_background=True)
        reading = self._reloader.reading
        return [] if reading is None or reading is self._overdue else [reading]

    def _is_due(self, since: float) -> bool:
        return not self._signal.file and self._read_at + self._signal.cache < since and not self._backoff.paused

    def _reload(self) -> None:
        rows = self._checked(KeyedRows(self._read(), self._signal))
        if self._rows is None or self._rows.skipped != rows.skipped:
            for row in rows.skipped[:10]:
                logger.warning("%s, %s is skipped: %s", self._signal.file or self._name, row.name, row.reason)
        self._rows, self._read_at = rows, self._clock()
        self._backoff.reset()

    def _report_failure(self, error: BaseException) -> None:
        if self._rows and str(error) != str(self.error):
            logger.warning("The signal %s could not be read again: %s", self._name, error)
        self._backoff.fail()

    def _checked(self, rows: KeyedRows) -> KeyedRows:
        """Without its column, a field would be the default for every key."""
        if rows.by_key and self._rows and (lost := sorted(self.used - set(rows.columns))):
            raise ConfigError(f"it has no column {lost[0]!r} any more, which rsta.yaml uses. Put the column back.")
        return rows

    def too_slow(self) -> None:
        self._overdue = self._reloader.reading

    @property
    def _is_overdue(self) -> bool:
        return self._overdue is not None and not self._overdue.is_set()

    def _is_lost(self, since: float) -> bool:
        signal = self._signal
        return self._rows is None or (not signal.file and self._read_at + signal.cache + signal.keep < since)

    def answer(self, key: str, since: float) -> Answer:
        return DOWN if self._rows is None or self._is_lost(since) else self._rows.get(key)

    def warning(self, since: float) -> str | None:
        if self._rows is None or self._is_lost(since):
            return DOWN.warning
        if self.error or self._is_overdue:
            return STALE
        skipped = len(self._rows.skipped)
        return f"has {skipped} unreadable {'row' if skipped == 1 else 'rows'}" if skipped else None

    def report(self) -> JsonObject:
        rows, slow = self._rows, self._is_overdue
        return {
            "rows": rows and len(rows.by_key),
            "skipped": [{"name": row.name, "reason": row.reason} for row in (rows.skipped[:_NAMED] if rows else ())],
            "skipped_count": len(rows.skipped) if rows else 0,
            "trouble": str(self.error) if self.error else "it is still being read." if slow else None,
        }

    def close(self) -> None:
        """Nothing stays open between two readings."""
