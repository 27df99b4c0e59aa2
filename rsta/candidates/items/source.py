"""Keeps one source of items up to date. A source that cannot be read leaves the last good index in use."""

import hashlib
import logging
import time
from datetime import date
from pathlib import Path

from rsta.candidates.items.item_index import ItemIndex, MemoryIndex
from rsta.candidates.items.reading import read_items
from rsta.config.sources import SourceConfig
from rsta.core.errors import ConfigError
from rsta.core.files.reloading import Reloader, file_stamp
from rsta.core.values import canonical, compact, digest

logger = logging.getLogger(__name__)

MAX_IN_MEMORY = 20_000
_READ_AT_ONCE_BYTES = 1_000_000
_INDEX_FORMAT = 2


class _StoppedError(Exception):
    pass


class ItemSource:
    """The index of one file or query of items, read again when that changes."""

    def __init__(self, source: SourceConfig, folder: Path, cache: Path) -> None:
        """A small file is read here, so that a mistake in it stops start-up. Others are read in the background."""
        self.name = source.items.name if source.items else "the items query"
        self.index: ItemIndex | None = None
        self.progress = (0, 0)
        self._source, self._folder = source, folder
        self._settings = canonical([_INDEX_FORMAT, str(folder), source.model_dump(exclude={"cache"})])
        self._index_folder = cache / "items" / digest(self._settings)
        self._closed = False
        self._priced_on: date | None = None  # set where a sale starts or ends with the day
        stamp = self._current_stamp()
        if self._is_small(stamp):
            self._load()
            self._reloader = Reloader(self._load, self._report_failure, stamp)
        else:
            self._reloader = Reloader(self._load, self._report_failure)
            self.refresh()

    def _current_stamp(self) -> tuple[int, ...]:
        if self._source.items:
            return file_stamp(self._source.items)
        return (int(time.monotonic() / max(self._source.cache, 1e-3)),)

    def _is_small(self, stamp: tuple[int, ...]) -> bool:
        return bool(self._source.items) and (not stamp or stamp[0] <= _READ_AT_ONCE_BYTES)

    def refresh(self) -> None:
        stamp = self._current_stamp()
        self._reloader.refresh(
            stamp, is_due=lambda: self._priced_on not in (None, date.today()), in_background=not self._is_small(stamp)
        )

    @property
    def loading(self) -> bool:
        return self._reloader.reading is not None

    @property
    def trouble(self) -> str | None:
        return self._reloader.trouble

    def wait(self, seconds: float | None) -> None:
        self._reloader.wait(seconds)

    def close(self) -> None:
        self._closed = True
        self.wait(2)

    def _report_failure(self, error: BaseException) -> None:
        if not isinstance(error, _StoppedError):
            logger.warning("%s%s", "The last good items stay in use. " if self.index else "", error)

    def _load(self) -> None:
        self._priced_on = None
        version, serving = self._file_version(), self.index
        if self.index is None and (self._index_folder / "about.json").is_file():
            self._open_index()
        today = date.today()
        todays_version = digest(f"{version} {today}")
        if self.index and self.index.hash in (version, todays_version):
            self._priced_on = None if self.index.hash == version else today
            return
        items = read_items(self._source, self._folder, today)
        self._priced_on = today if items.dated else None
        if items.dated:
            version = todays_version
        for role in ("price", "stock", "permission"):
            if serving and (lost := getattr(serving.columns, role)) and not getattr(items.columns, role):
                raise ConfigError(f"{self.name} no longer has its {role} column {lost}. Restore it, or restart rsta.")
        for row in items.skipped[:10]:
            logger.warning("%s, %s is skipped: %s", self.name, row.name, row.reason)
        version = version or digest(self._settings + "".join(digest(compact(row)) for row in items.rows))
        if self.index and self.index.hash == version:
            return
        if len(items.rows) <= MAX_IN_MEMORY:
            index = MemoryIndex(items.rows, items.columns, items.skipped, version)
            index.catalog.build_indexes()
            (self._index_folder / "about.json").unlink(missing_ok=True)
            self.index = index
            return

        from filelock import FileLock

        from rsta.candidates.items.disk_index import indexed_version, update_index

        self._index_folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(self._index_folder / "lock"):
            if indexed_version(self._index_folder) != version:  # another process may just have done it
                update_index(self._index_folder, items, version, self._report)
        self._open_index()

    def _open_index(self) -> None:
        import shutil

        from rsta.candidates.items.disk_index import DiskIndex

        try:
            self.index = DiskIndex(self._index_folder)
        except (OSError, ValueError, KeyError, TypeError) as error:
            logger.warning("The cached index of %s is damaged, and is built again: %s", self.name, error)
            shutil.rmtree(self._index_folder, ignore_errors=True)

    def _file_version(self) -> str | None:
        if not self._source.items or not self._source.items.is_file():
            return None
        with self._source.items.open("rb") as file:
            return digest(self._settings + hashlib.file_digest(file, "blake2b").hexdigest())

    def _report(self, done: int, total: int) -> None:
        if self._closed:
            raise _StoppedError
        self.progress = done, total
