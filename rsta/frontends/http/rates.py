"""Each caller's rate, as a bucket that refills."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

from rsta.config.limits import Limits

_MOST_CALLERS = 20_000


class Rates:
    """Tells how long each caller must wait before its next request.

    For one event loop.
    """

    def __init__(self, limits: Limits, clock: Callable[[], float] = time.monotonic) -> None:
        self.limits, self._clock = limits, clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def wait_for(self, caller_id: str) -> int:
        """Whole seconds until the caller may send again; 0 if this request is let in."""
        now, rate, burst = self._clock(), self.limits.rate, self.limits.burst
        left, at = self._buckets.pop(caller_id, (burst, now))
        left = min(burst, left + (now - at) * rate)
        self._buckets[caller_id] = left - (left >= 1), now
        if len(self._buckets) > _MOST_CALLERS:
            self._buckets.popitem(last=False)
        return 0 if left >= 1 else math.ceil((1 - left) / rate)
