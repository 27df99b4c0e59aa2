"""Writes down that requests have expired, so that a clock which is set back cannot revive them."""

import time

from rsta.store.approvals import expire_due
from rsta.store.transactions import Transaction


class ExpiryWatch:
    """Marks requests as expired in the log.

    Also knows how much time has really passed, for a request that expired while nobody looked.
    """

    def __init__(self, now: float) -> None:
        self._last = now, time.monotonic()

    def sweep(self, connection: Transaction, now: float) -> None:
        """Within a writing transaction."""
        (then, steady_then), steady = self._last, time.monotonic()
        expire_due(connection, max(now, then + steady - steady_then))
        self._last = now, steady
