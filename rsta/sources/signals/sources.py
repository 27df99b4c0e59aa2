"""What every kind of source has in common."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from threading import Event
from typing import Protocol, TypeAlias

from rsta.core.values import JsonObject

Clock: TypeAlias = Callable[[], float]

# What a call has in place of a row. They are text because the log stores them.
NO_ROW = "no row"
AWAITED = "key missing"
UNAVAILABLE = "unavailable"

_LONGEST_PAUSE = 30.0


@dataclass(frozen=True, slots=True)
class Answer:
    """What a signal source has for one key."""

    row: JsonObject | None = None
    known: bool = True
    """False if the source may have a row that cannot be had, so that no default may stand in."""
    warning: str | None = None
    """Continues "The signal NAME". Agents see it."""


STALE = "could not be refreshed; its last good copy is in use"
DOWN = Answer(known=False, warning="is unavailable, so the rules that need it hold their calls")


class SignalSource(Protocol):
    """Gives one signal's rows by key.

    No method blocks. `since` is when the decision began, so that its own look-ups are fresh whatever the cache.
    """

    @property
    def columns(self) -> tuple[str, ...] | None:
        """None if they are not known."""

    def request(self, keys: Collection[str], since: float) -> list[Event]:
        """Starts the work that these keys need, and gives what is worth waiting for."""

    def too_slow(self) -> None:
        """A decision has stopped waiting."""

    def answer(self, key: str, since: float) -> Answer: ...

    def warning(self, since: float) -> str | None:
        """What is wrong whatever the key."""

    def report(self) -> JsonObject: ...

    def close(self) -> None: ...


class Backoff:
    """Pauses of 1, 2, 4, ... seconds while something keeps failing."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._pause = 0.0
        self._until = float("-inf")

    @property
    def paused(self) -> bool:
        return self._clock() < self._until

    def fail(self) -> None:
        if not self.paused:  # the failures of one batch count once
            self._pause = min(max(1.0, 2 * self._pause), _LONGEST_PAUSE)
            self._until = self._clock() + self._pause

    def reset(self) -> None:
        self._pause, self._until = 0.0, float("-inf")
