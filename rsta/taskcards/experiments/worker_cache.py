"""What a worker builds for one job, it keeps for the next."""

from collections.abc import Callable
from typing import Any, TypeVar

_Made = TypeVar("_Made")
_latest: list[tuple[object, Any]] = []


def kept(make: Callable[[Any], _Made], plan: object) -> _Made:
    """Only the latest is kept; the one before is closed."""
    if not _latest or _latest[0][0] != plan:
        put_away()
        _latest.append((plan, make(plan)))
    made: _Made = _latest[0][1]
    return made


def put_away() -> None:
    """Closes all that this process has kept."""
    while _latest:
        _latest.pop()[1].close()
