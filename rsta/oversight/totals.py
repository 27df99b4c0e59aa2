"""What a call adds to a running total, and under which key."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress

from rsta.config.expressions import EvaluationError
from rsta.config.rules import Rule
from rsta.config.totals import Total
from rsta.core.ledger import TotalIncrement
from rsta.core.spelling import folded_key
from rsta.core.tools import Tool
from rsta.core.values import JsonObject, canonical, digest


def tally(
    total: Total, tool: Tool, arguments: JsonObject, principal: JsonObject, rules: Sequence[Rule]
) -> TotalIncrement:
    """The amount is 0 for a call that the total does not count. Raises EvaluationError."""
    variables = {"args": tool.with_defaults(arguments), "object": tool.name, "principal": principal}
    # "Bob" and " bob" are one payee to most upstreams, so a new spelling must not start a new total.
    key = [folded_key(part.evaluate(variables)) for part in total.by]
    rehearsal = any(rule.takes_for_dry_run(tool, arguments) for rule in rules)
    counts = total.covers(tool.name) and not rehearsal and (total.when is None or total.when.evaluate(variables))
    amount = 0.0 if not counts else 1.0 if total.sum is None else total.sum.evaluate(variables)
    if not math.isfinite(amount):
        raise EvaluationError("the amount is not a finite number")
    # A negative amount would buy room for the next call.
    return TotalIncrement(total.definition, digest(canonical(key)), max(0.0, amount))


def tallies(
    totals: Iterable[Total], tool: Tool, arguments: JsonObject, principal: JsonObject, rules: Sequence[Rule]
) -> list[TotalIncrement]:
    """What one call adds to each running total that covers it."""
    found = {}
    for total in totals:
        with suppress(EvaluationError):  # a rule that reads this total has held the call, and a person let it pass
            if total.covers(tool.name):
                found[total.definition] = tally(total, tool, arguments, principal, rules)
    return [one for one in found.values() if one.amount]
