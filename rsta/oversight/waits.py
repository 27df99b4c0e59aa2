"""Works out how long a `wait` rule goes on matching, by trying it at later times."""

import math

from rsta.config.expressions import EvaluationError, Expression
from rsta.config.rules import Rule
from rsta.core.values import canonical
from rsta.oversight.context import CallContext

_HOUR, _HORIZON = 3_600, 8 * 86_400


def wait_seconds(rule: Rule, call: CallContext) -> int:
    """How long until a rule lets a call go, if that can be told; else the rule's `retry_after`."""
    when, otherwise = rule.when, math.ceil(rule.retry_after)
    # A time that follows from a private value would give the value away.
    if when is None or when.lookups or when.reads("signals", "item") or not when.reads("now", "totals", "steps"):
        return otherwise
    about = [call.tool.name, call.act.object, call.arguments] if when.reads("args", "object", "totals") else []
    key, known = canonical([rule.name, *about]), call.rule_context.waits
    if key not in known:
        known[key] = _first_free(when, call) or otherwise
    return known[key]


def _first_free(when: Expression, call: CallContext) -> int | None:
    def matches(seconds: int) -> bool:
        try:
            return any(CallContext(call.act, call.tool, call.rule_context.later(seconds)).evaluate(when))
        except EvaluationError:
            return True

    held = 0
    for free in _trials(when, call):
        if not matches(free):
            while free - held > 1:
                middle = (held + free) // 2
                held, free = (middle, free) if matches(middle) else (held, middle)
            return free
        held = free
    return None


def _trials(when: Expression, call: CallContext) -> list[int]:
    """Totals only fall and steps only age, but opening hours come and go, so the clock is tried hour by hour."""
    config = call.rule_context.config
    horizon = math.ceil(max([_HORIZON, *(config.totals[name].within + 1 for name in call.totals_read(when))]))
    growing = [*(4**power for power in range(1, 20) if 4**power < horizon), horizon]
    hourly = range(_HOUR, _HORIZON, _HOUR) if when.reads("now") and config.clock is None else ()
    return sorted({*growing, *hourly})
