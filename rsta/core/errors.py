"""Errors whose message names the cause and the remedy, and is safe to show."""

from collections.abc import Iterable
from difflib import get_close_matches


class RstaError(Exception):
    """Base of every error that rsta raises on purpose."""


class RequestError(RstaError):
    """The caller can fix the request and send it again."""


class NotFoundError(RequestError):
    """The request names a trajectory, slate or tool that does not exist."""


class ForbiddenError(RequestError):
    """The caller's token does not allow this."""


class ConflictError(RequestError):
    """The approval has already been decided, used or has expired."""


class ConfigError(RstaError):
    """The configuration, or a file it names, cannot be used. May quote the file, so it is for the operator only."""


class PluginError(ConfigError):
    """A ranker, stage or source of the user's own returned something else than it should."""


class StoreError(RstaError):
    """The log cannot be read or written, so nothing was acknowledged."""


class BusyError(StoreError):
    """There was no room for the request, so nothing was done."""

    def __init__(self, cause: str, seconds: int) -> None:
        super().__init__(f"{cause}, and did nothing. Try again in {seconds} s.")
        self.seconds = seconds


def retry_after(error: Exception) -> dict[str, str]:
    """As an HTTP header."""
    return {"Retry-After": str(error.seconds if isinstance(error, BusyError) else 1)}


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence with a leading space that suggests the closest known word, or "" if none is close."""
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""
