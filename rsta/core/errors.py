"""Errors whose message names the cause and the remedy, and is safe to show."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class RstaError(Exception):
    """Base of every error that rsta raises on purpose."""


class RequestError(RstaError):
    """The caller can fix the request and send it again."""


class NotFoundError(RequestError):
    """The request names a trajectory, slate or tool that does not exist."""


class ForbiddenError(RequestError):
    """The caller's token does not allow this."""


class MissingRoleError(ForbiddenError):
    """The caller's token lacks the role that an operation needs."""

    def __init__(self, role: str) -> None:
        super().__init__(
            f"This needs a token with the role {role}: a key from `rsta keys`, or a JWT whose roles claim names it."
        )
        self.role = role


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


@contextmanager
def explaining_missing_openmp() -> Iterator[None]:
    """LightGBM's wheels lack the OpenMP runtime, and its import then ends in the system loader's own message."""
    try:
        yield
    except OSError as error:
        remedies = {"libomp": "`brew install libomp`", "libgomp": "`apt-get install libgomp1`, or the like"}
        for library, remedy in remedies.items():
            if f"{library}." in str(error):
                raise ConfigError(f"LightGBM needs the library {library}, which is missing. Run {remedy}.") from None
        raise


def retry_after(error: Exception) -> dict[str, str]:
    """As an HTTP header."""
    return {"Retry-After": str(error.seconds if isinstance(error, BusyError) else 1)}


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence with a leading space that suggests the closest known word, or "" if none is close."""
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower, n=1, cutoff=cutoff)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""
