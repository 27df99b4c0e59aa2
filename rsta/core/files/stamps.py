"""Tells cheaply whether a file has changed."""

from pathlib import Path


def file_stamp(path: Path) -> tuple[int, ...]:
    """The size first; empty if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
