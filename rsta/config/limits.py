"""How much one process takes on over HTTP."""

from pydantic import Field

from rsta.config.rules import Section


class Limits(Section):
    """The `limits:` section: each caller's rate, and how many requests may run and wait."""

    rate: float = Field(default=200, gt=0, allow_inf_nan=False)
    """Requests a second, for each caller. Past it and `burst`, a request gets 429."""
    burst: int = Field(default=2_000, ge=1)
    """How many requests a caller may save up."""
    ranking: int = Field(default=8, ge=1, le=256)
    """Slates that are computed at once."""
    waiting: int = Field(default=128, ge=0)
    """Requests that wait for their turn, each among slates, calls and the rest. Past it, a request gets 503."""
