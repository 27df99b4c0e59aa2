"""Reads a source again when it has changed, and keeps its last good copy when that fails."""

import threading
from collections.abc import Callable
from pathlib import Path


def file_stamp(path: Path) -> tuple[int, ...]:
    """A value that changes when the file does: its size first, and empty if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


class Reloader:
    """Runs a source's readings, one at a time, and remembers whether the latest one failed.

    `read` puts the new copy in use as its last act, so one that raises leaves the last good copy; `report` is then
    told why. `stamp` is that of a copy that has been read already.
    """

    def __init__(
        self, read: Callable[[], None], report: Callable[[BaseException], None], stamp: tuple[int, ...] | None = None
    ) -> None:
        self.error: BaseException | None = None
        self.reading: threading.Event | None = None
        """The reading that runs in the background, if one does. It is set when that ends."""
        self._read, self._report, self._stamp = read, report, stamp
        self._lock = threading.Lock()

    @property
    def trouble(self) -> str | None:
        return None if (error := self.error) is None else str(error)

    def refresh(
        self, stamp: tuple[int, ...] = (), *, is_due: Callable[[], bool] = lambda: False, in_background: bool = False
    ) -> bool:
        """Reads if the stamp is new or `is_due` says so, unless a reading is under way. True if it did, or began to."""
        with self._lock:
            if self.reading or (stamp == self._stamp and not is_due()):
                return False
            self._stamp = stamp
            if in_background:
                self.reading = done = threading.Event()
                threading.Thread(target=self._read_in_background, args=[done], name="rsta-reload", daemon=True).start()
            else:
                self._try_to_read()
            return True

    def wait(self, seconds: float | None) -> None:
        if reading := self.reading:
            reading.wait(seconds)

    def _read_in_background(self, done: threading.Event) -> None:
        try:
            self._try_to_read()
        finally:
            self.reading = None
            done.set()

    def _try_to_read(self) -> None:
        try:
            self._read()
        except (Exception, SystemExit) as error:  # a driver or a user's class may raise anything
            self._report(error)
            self.error = error
        else:
            self.error = None
