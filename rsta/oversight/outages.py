"""What a tool's health says of its next call, and of waiting instead."""

import math

from rsta.core.ledger import Health
from rsta.oversight.context import CallContext

FAILING = "failing"
_FORGIVEN = 2
"""A first failure is usually a wrong argument, which the next call mends."""
_ALMOST_SURE = 0.99
_PAUSE_HOLDS, _OUTAGE_ENDS = 0.9, 0.25


def _pause(health: Health, call: CallContext) -> float:
    return health.retry_at - call.rule_context.state.now


def failure_chance(health: Health, call: CallContext) -> float:
    """The chance that a call fails, going by how its tool's latest calls went."""
    if _pause(health, call) > 0:
        return _ALMOST_SURE
    by_rate = max(0.0, health.error_rate - _FORGIVEN / health.calls)
    by_run = 1 - 0.25 ** max(0, health.failures_in_a_row - _FORGIVEN)
    return min(_ALMOST_SURE, max(by_rate, by_run))


def failure_reason(health: Health, call: CallContext) -> str:
    """The public reason why a call is expected to fail."""
    return "Its server has asked for a pause" if _pause(health, call) > 0 else "It has been failing"


def recovery(health: Health, call: CallContext) -> tuple[int, float]:
    """How many seconds to wait, and the chance that the tool works then."""
    pause = _pause(health, call)
    return (math.ceil(pause), _PAUSE_HOLDS) if pause > 0 else (60, _OUTAGE_ENDS)
